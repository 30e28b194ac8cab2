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
	"github.com/guanaco-hpc/guanaco/comm"
	_ "github.com/guanaco-hpc/guanaco/comm/mpi"
)

// deviceFlags choose the one device that a command runs on.
type deviceFlags struct {
	Backend string      `placeholder:"NAME" predictor:"backend" help:"Backend to run on (default: GUANACO_BACKEND, else the one that the build tags name)."`
	Within  withinFlags `embed:""`
}

func (f deviceFlags) open() (*acc.Device, error) { return f.Within.open(f.Backend) }

// forRank returns the flags for a rank's device, and how many ranks have that
// device. Unless one is named, those of a host are dealt to its ranks in turn,
// from the default on.
func (f deviceFlags) forRank(c *comm.Comm) (flags deviceFlags, sharers int, err error) {
	first, err := f.describe()
	if err != nil || f.Within.Device != nil {
		return f, c.LocalSize(), err
	}
	devices, err := acc.Devices(first.Backend)
	if err != nil {
		return f, 0, err
	}
	n := len(devices)
	f.Within.Device = new((first.Index + c.LocalRank()) % n)
	return f, (c.LocalSize() - c.LocalRank()%n + n - 1) / n, nil
}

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

const mib = 1 << 20

type devicesCmd struct {
	Memtest bool        `help:"Test the memory of each rank's device instead."`
	Ranks   int         `placeholder:"N" help:"Ranks to test with, over the devices of this host (default: those of an MPI launcher, else one)."`
	Size    int64       `placeholder:"MIB" help:"How much each rank tests (default: 90 % of what is free on a GPU, and up to 1024 MiB on a CPU)."`
	Device  deviceFlags `embed:""`
}

// Help adds an example to "guanaco devices --help".
func (*devicesCmd) Help() string { return "Example:\n\n    guanaco devices" }

func (c *devicesCmd) Run(ctx context.Context, con *console) error {
	if c.Memtest {
		return comm.Run(ctx, c.Ranks, func(ctx context.Context, ranks *comm.Comm) error { return c.memtest(ctx, con, ranks) })
	}
	return listDevices(con)
}

// memtest has rank 0 print a line for each rank. A rank with a fault lets the
// others finish, so that one run finds all the bad devices of a job.
func (c *devicesCmd) memtest(ctx context.Context, con *console, ranks *comm.Comm) (err error) {
	flags, sharers, err := c.Device.forRank(ranks)
	if err != nil {
		return err
	}
	dev, err := flags.open()
	if err != nil {
		return fmt.Errorf("on %s: %w", ranks.Host(), err)
	}
	defer func() { err = errors.Join(err, dev.Close()) }()
	size, err := c.sizeFor(dev, sharers)
	if err != nil {
		return fmt.Errorf("on %s: %w", ranks.Host(), err)
	}
	report := func(text string) error {
		lines, err := comm.Gather(ranks, 0, fmt.Appendf(nil, "rank %d on %s: %s\n", ranks.Rank(), ranks.Host(), text))
		if err == nil && ranks.Rank() == 0 {
			_, err = con.out.Write(slices.Concat(lines...))
		}
		return err
	}
	// No rank may allocate before all have seen how much is free.
	if err := cmp.Or(report(fmt.Sprintf("testing %d MiB on %v (%s)", size, dev, dev.Properties().Name)), comm.Barrier(ranks)); err != nil {
		return err
	}
	verdict, failed := "no fault found", []int{0}
	if err := memtest.Run(ctx, dev, size*mib); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		verdict, failed[0] = err.Error(), 1
	}
	if err := cmp.Or(report(verdict), comm.AllReduce(ranks, comm.Sum, failed)); err != nil || failed[0] == 0 || ranks.Rank() != 0 {
		return err
	}
	return fmt.Errorf("the memory test failed on %d of %d ranks", failed[0], ranks.Size())
}

// sizeFor returns how many MiB to test, for one of so many ranks on a device.
func (c *devicesCmd) sizeFor(dev *acc.Device, sharers int) (int64, error) {
	const mostOnCPU = 1024
	free, total, err := dev.MemoryInfo()
	if err != nil {
		return 0, err
	}
	free /= mib * int64(sharers)
	size := free * 9 / 10
	if dev.Properties().Kind == acc.CPU {
		size = min(size, mostOnCPU)
	}
	if size = cmp.Or(c.Size, size); size < 1 || size > math.MaxInt64/mib || total > 0 && size > free {
		return 0, usageError{fmt.Errorf("cannot test %d MiB: %v has %d MiB free for each of its ranks; choose a --size", size, dev, free)}
	}
	return size, nil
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
