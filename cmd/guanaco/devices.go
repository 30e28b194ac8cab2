package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/acc/memtest"
)

// deviceFlags choose the one device that a command runs on.
type deviceFlags struct {
	Backend string      `placeholder:"NAME" predictor:"backend" help:"Backend to run on (default: GUANACO_BACKEND, else the one that the build tags name)."`
	Within  withinFlags `embed:""`
}

func (f deviceFlags) open() (*acc.Device, error) { return f.Within.open(f.Backend) }

// withinFlags choose a device, given its backend.
type withinFlags struct {
	Device  *int `placeholder:"INDEX" help:"Index of the device, as \"guanaco devices\" lists it."`
	Workers int  `placeholder:"N" help:"Threads of a CPU backend (default: one for each core)."`
}

// describe returns the properties of the device, without opening it.
func (f deviceFlags) describe() (acc.Properties, error) { return f.Within.describe(f.Backend) }

// describe finds a device of the named backend, or of the default one for "".
// Naming what is not there is the user's fault; a driver that does not start is not.
func (f withinFlags) describe(backend string) (acc.Properties, error) {
	index := 0
	if backend == "" {
		var err error
		if backend, index, err = acc.DefaultBackend(); err != nil {
			return acc.Properties{}, usageError{err}
		}
	}
	if f.Device != nil {
		index = *f.Device
	}
	devices, err := acc.Devices(backend)
	switch {
	case !slices.Contains(acc.Backends(), backend):
		return acc.Properties{}, usageError{err}
	case err != nil:
		return acc.Properties{}, err
	case index < 0 || index >= len(devices):
		return acc.Properties{}, usageError{fmt.Errorf("backend %s has no device %d; it has %d", backend, index, len(devices))}
	}
	return devices[index], nil
}

func (f withinFlags) open(backend string) (*acc.Device, error) {
	p, err := f.describe(backend)
	if err != nil {
		return nil, err
	}
	dev, err := acc.Open(p.Backend, p.Index, acc.Config{Workers: f.Workers})
	if err != nil && f.Workers < 0 {
		return nil, usageError{err}
	}
	return dev, err
}

type devicesCmd struct {
	Memtest bool        `help:"Test the memory of one device instead."`
	Size    int64       `placeholder:"MIB" help:"How much to test (default: 90 % of what is free on a GPU, and up to 1024 MiB on a CPU)."`
	Device  deviceFlags `embed:""`
}

// Help adds an example to "guanaco devices --help".
func (*devicesCmd) Help() string { return "Example:\n\n    guanaco devices" }

func (c *devicesCmd) Run(ctx context.Context, con *console) error {
	if c.Memtest {
		return c.memtest(ctx, con)
	}
	return listDevices(con)
}

func (c *devicesCmd) memtest(ctx context.Context, con *console) (err error) {
	const mib, mostOnCPU = 1 << 20, 1024
	dev, err := c.Device.open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dev.Close()) }()
	free, total, err := dev.MemoryInfo()
	if err != nil {
		return err
	}
	size := free / mib * 9 / 10
	if dev.Properties().Kind == acc.CPU {
		size = min(size, mostOnCPU)
	}
	if size = cmp.Or(c.Size, size); size < 1 || size > math.MaxInt64/mib || total > 0 && size > free/mib {
		return usageError{fmt.Errorf("cannot test %d MiB: %v reports %d MiB free; choose a --size", size, dev, free/mib)}
	}
	fmt.Fprintf(con.out, "testing %d MiB on %v (%s)\n", size, dev, dev.Properties().Name)
	if err := memtest.Run(ctx, dev, size*mib); err != nil {
		return err
	}
	_, err = fmt.Fprintln(con.out, "no fault found")
	return err
}

func listDevices(con *console) error {
	chosen, chosenIndex, err := acc.DefaultBackend()
	table := tabwriter.NewWriter(con.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tBACKEND\tDEVICE\tKIND\tENGINE\tWORKERS\tGROUP\tMEMORY\tFLOAT64\tNAME")
	var absent []string
	for _, backend := range acc.Backends() {
		devices, err := acc.Devices(backend)
		if err != nil {
			absent = append(absent, fmt.Sprintln(err))
		} else if len(devices) == 0 {
			absent = append(absent, fmt.Sprintln("backend", backend, "finds no device"))
		}
		for _, p := range devices {
			mark, memory := "", "-"
			if backend == chosen && p.Index == chosenIndex {
				mark = "*"
			}
			if p.MemoryBytes > 0 {
				memory = fmt.Sprintf("%.1f GiB", float64(p.MemoryBytes)/(1<<30))
			}
			fmt.Fprintf(table, "%s\t%s\t%d\t%v\t%s\t%d\t%d\t%s\t%t\t%s\n",
				mark, backend, p.Index, p.Kind, p.Engine, p.Workers, p.GroupWidth, memory, p.Float64, p.Name)
		}
	}
	fmt.Fprint(table, "\n", strings.Join(absent, ""))
	if err != nil {
		return errors.Join(table.Flush(), usageError{err})
	}
	fmt.Fprintf(table, "The default is %s, device %d (*).\n", chosen, chosenIndex)
	return table.Flush()
}
