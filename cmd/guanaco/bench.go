package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/bench"
	"github.com/guanaco-hpc/guanaco/bench/pic"
)

type benchCmd struct {
	Names    []string    `arg:"" optional:"" name:"name" predictor:"benchmark" default:"default" help:"Benchmarks, such as triad, dot and sort, or groups. The default is streams, kernels, algorithms, latency, compile, scaling and pic. The other groups are newcomer, algo, copies, math32 and math64."`
	List     bool        `help:"List the benchmarks with their groups and sizes, and run nothing."`
	Backends []string    `name:"backend" predictor:"backend" placeholder:"A,B" help:"Backends to compare (default: the default one)."`
	Within   withinFlags `embed:""`
	Peers    []string    `name:"peer" placeholder:"PROGRAM" sep:"none" type:"existingfile" help:"A program in another language to compare with."`
	NoGo     bool        `help:"Leave out plain Go, which is the yardstick and gives the right results."`
	NoPeak   bool        `help:"Do not measure each device's bandwidth and arithmetic first."`

	Sizes  []string      `name:"size" placeholder:"small,large,N" help:"Sizes to run (default: all the usual ones)."`
	Turns  int           `placeholder:"N" help:"Turns of each contestant (default: 6)."`
	Time   time.Duration `placeholder:"150ms" help:"How long each contestant runs at each size."`
	Report reportFlags   `embed:""`
}

func (*benchCmd) Help() string {
	return "Example:\n\n    guanaco bench kernels --backend serial,pool --size large --chart kernels.png"
}

// scaling is the benchmark that the pool backend runs with more and more workers.
const scaling = "scaling"

func benchCatalog() ([]bench.Benchmark, error) {
	b, err := bench.Lookup("nbody") // which is all arithmetic
	b.Name, b.Groups, b.Sizes = scaling, []string{"default"}, []int{16384}
	return slices.Concat(bench.All(), []bench.Benchmark{b}, pic.All()), err
}

func (c *benchCmd) Run(ctx context.Context, con *console) (err error) {
	all, err := benchCatalog()
	if err != nil {
		return err
	}
	if c.List {
		return listBenchmarks(con.out, all)
	}
	chosen, err := c.choose(all)
	if err != nil {
		return usageError{err}
	}
	report, err := c.Report.start(con)
	if err != nil {
		return usageError{err}
	}
	m := &match{benchCmd: c}
	defer func() { err = errors.Join(err, m.close()) }()
	if err := m.enter(); err != nil {
		return err
	}
	// One benchmark that a device cannot run does not cost the user the other results.
	failures := []error{m.introduce(ctx, report), report.heading()}
	for _, b := range chosen {
		if ctx.Err() == nil {
			failures = append(failures, m.play(ctx, b, report))
		}
	}
	return errors.Join(append(failures, ctx.Err(), report.finish(chosen))...)
}

// choose returns the benchmarks to run, each with the sizes to run it at.
func (c *benchCmd) choose(all []bench.Benchmark) ([]bench.Benchmark, error) {
	if c.Turns < 0 || c.Time < 0 {
		return nil, errors.New("--turns and --time cannot be negative")
	}
	chosen, err := bench.Select(all, c.Names...)
	if err != nil {
		return nil, fmt.Errorf(`%w; "guanaco bench --list" shows them`, err)
	}
	if len(c.Sizes) == 0 {
		return chosen, nil
	}
	for i, b := range chosen {
		var sizes []int
		for _, word := range c.Sizes {
			size, usual := map[string]int{"small": b.Sizes[0], "large": b.Sizes[len(b.Sizes)-1]}[word]
			if !usual {
				if size, err = strconv.Atoi(word); err != nil || size < 1 {
					return nil, fmt.Errorf("--size takes small, large or a number above 0, not %q", word)
				}
			}
			sizes = append(sizes, size)
		}
		slices.Sort(sizes)
		chosen[i].Sizes = slices.Compact(sizes)
	}
	return chosen, nil
}

// A match is the contestants of one command.
type match struct {
	*benchCmd
	devices []*acc.Device
	// contestants ends with one for each of the devices.
	contestants []bench.Contestant
}

func (m *match) enter() error {
	if !m.NoGo {
		m.contestants = append(m.contestants, bench.PlainGo())
	}
	for _, path := range m.Peers {
		m.contestants = append(m.contestants, bench.Program(path))
	}
	if len(m.Backends) == 0 {
		m.Backends = []string{""}
	}
	for _, backend := range m.Backends {
		dev, err := m.Within.open(backend)
		if err != nil {
			return err
		}
		m.devices, m.contestants = append(m.devices, dev), append(m.contestants, bench.On(dev))
	}
	return nil
}

// introduce describes each device, with its peak.
func (m *match) introduce(ctx context.Context, report *benchReport) (failed error) {
	for i, dev := range m.devices {
		c := &m.contestants[len(m.contestants)-len(m.devices)+i]
		if !m.NoPeak {
			var err error
			c.Peak, err = bench.MeasurePeak(ctx, dev)
			failed = errors.Join(failed, err)
		}
		report.device(dev.Properties(), c.Peak)
	}
	return failed
}

func (m *match) play(ctx context.Context, b bench.Benchmark, report *benchReport) (failed error) {
	if b.Name == scaling {
		pools, err := m.pools()
		defer func() { failed = errors.Join(failed, pools.close()) }()
		if err != nil {
			return err
		}
		m = pools
	}
	for _, size := range b.Sizes {
		results, err := b.Measure(ctx, size, bench.Plan{Turns: m.Turns, Time: m.Time}, m.contestants...)
		if ctx.Err() != nil {
			break
		}
		failed = errors.Join(failed, err, report.add(results))
	}
	return failed
}

// pools returns a match of the pool backend with 1, 2, 4 and so on up to all its
// workers. It is empty if that backend is not in this one.
func (m *match) pools() (*match, error) {
	pools := &match{benchCmd: m.benchCmd}
	i := slices.IndexFunc(m.devices, func(d *acc.Device) bool { return d.Properties().Backend == "pool" })
	if i < 0 {
		return pools, nil
	}
	most := m.devices[i].Properties().Workers
	for workers := 1; workers < 2*most; workers *= 2 {
		dev, err := acc.Open("pool", 0, acc.Config{Workers: min(workers, most)})
		if err != nil {
			return pools, err
		}
		c := bench.On(dev)
		c.Name = fmt.Sprint("pool×", min(workers, most))
		pools.devices, pools.contestants = append(pools.devices, dev), append(pools.contestants, c)
	}
	return pools, nil
}

func (m *match) close() (err error) {
	for _, dev := range m.devices {
		err = errors.Join(err, dev.Close())
	}
	return err
}
