// Package pic has the benchmarks that run the particle-in-cell code. They are
// apart from package bench, so that it does not depend on package sim.
package pic

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/bench"
	"github.com/guanaco-hpc/guanaco/examples"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/deck"
	"github.com/guanaco-hpc/guanaco/sim/formula"
)

// All returns the benchmarks of the group "pic". A size is the number of cells
// across the box. An item is the step of a particle or, in a vacuum, of a cell.
func All() []bench.Benchmark {
	one := func(name string, prepare func(*bench.Setup, int) bench.Work, sizes ...int) bench.Benchmark {
		return bench.Benchmark{Name: name, Groups: []string{"pic", "default"}, Sizes: sizes, Tolerance: 1e-3, Prepare: prepare}
	}
	return []bench.Benchmark{
		one("thermal", steps(thermal, 3), 16, 64),
		one("vacuum", steps(vacuum, 16), 32, 128),
		one("wakefield", steps(wakefield, 32), 40, 160),
		one("pic-start", start, 16),
	}
}

// example reads one of the example decks, with other numbers of cells.
func example(s *bench.Setup, name string, cells []int, set ...string) sim.Config {
	text, err := fs.ReadFile(examples.Decks(), name)
	s.Check(err)
	d, err := deck.Read(name, bytes.NewReader(text), deck.Overrides{Cells: cells, Set: set})
	s.Check(err)
	return d.Config
}

func thermal(s *bench.Setup, n int) sim.Config { return example(s, "thermal.toml", []int{n, n, n}) }

// vacuum is a standing wave.
func vacuum(s *bench.Setup, n int) sim.Config {
	c := thermal(s, n)
	c.Species = nil
	c.InitialField[sim.Ez] = formula.MustParse(fmt.Sprintf("1e9 * sin(2 * pi * x / %g)", float64(n)*c.Grid.CellSize[0]))
	return c
}

// wakefield has the box full of plasma and moving from the start, as it is for most of the deck's run.
func wakefield(s *bench.Setup, n int) sim.Config {
	return example(s, "wakefield-2d.toml", []int{n, 768}, "species.e.density=1e25", "window.start_time=0", "laser.0.plane=14e-6")
}

// A run is a simulation that can be started again.
type run struct {
	*bench.Setup
	config sim.Config
	sim    *sim.Simulation
}

// load starts the simulation on a device, and takes the step that compiles.
func (r *run) load(dev *acc.Device) {
	r.Check(r.close())
	var err error
	r.sim, err = sim.New(r.Context, dev, r.config)
	r.Check(err)
	r.Check(r.sim.Advance(r.Context, 1))
}

func (r *run) close() (err error) {
	if r.sim != nil {
		err, r.sim = r.sim.Close(), nil
	}
	return err
}

// energy is the checksum. There is no plain Go to compare it with, so Gauss's law must hold too.
func (r *run) energy() float64 {
	e, err := r.sim.Energies(r.Context)
	r.Check(err)
	total := e.Electric + e.Magnetic
	for _, s := range e.Species {
		total += s.Kinetic
	}
	if sound := total > 0 && e.GaussResidual < 1e-3; !sound {
		r.Check(fmt.Errorf("the energy is %g, and Gauss's law is off by %g", total, e.GaussResidual))
	}
	return total
}

// steps times the same steps of a simulation again and again.
func steps(configure func(*bench.Setup, int) sim.Config, count int) func(*bench.Setup, int) bench.Work {
	return func(s *bench.Setup, size int) bench.Work {
		r := &run{Setup: s, config: configure(s, size)}
		s.Defer(r.close)
		items := float64(count)
		for _, cells := range r.config.Grid.Cells {
			items *= float64(cells)
		}
		for _, species := range r.config.Species { // there is at most one
			items *= float64(max(species.PerCell, 1))
			for _, along := range species.Lattice {
				items *= float64(along)
			}
		}
		return bench.Work{
			Reset:    func() { r.load(s.Device) },
			Run:      func() { s.Check(r.sim.Advance(s.Context, count)) },
			Checksum: r.energy, Cost: bench.Cost{Items: items},
		}
	}
}

// start times the way from opening a device to the end of the first step. A
// device with a disk cache compiles nothing after the first run.
func start(s *bench.Setup, size int) bench.Work {
	r, p := &run{Setup: s, config: thermal(s, size)}, s.Device.Properties()
	var fresh *acc.Device
	closeFresh := func() error {
		if fresh == nil {
			return nil
		}
		return errors.Join(r.close(), fresh.Close())
	}
	s.Defer(closeFresh)
	return bench.Work{Reset: func() { s.Check(closeFresh()) }, Checksum: r.energy, Run: func() {
		var err error
		fresh, err = acc.Open(p.Backend, p.Index, acc.Config{Workers: p.Workers})
		s.Check(err)
		r.load(fresh)
	}}
}
