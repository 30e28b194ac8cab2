// Package sim is an electromagnetic particle-in-cell code in one, two or three
// dimensions, whose kernels run on any device.
//
// A [Config] describes a run and [New] loads it. The fields live on Yee's grid.
// Particles are B-splines whose current conserves charge; [Numerics]
// chooses the methods. The charge of a plasma that is loaded is cancelled,
// node by node, by a background that never moves.
package sim

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"golang.org/x/sync/errgroup"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/checkpoint"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// A Simulation is a run on one device, or one rank's part in a run on many. It is
// not safe for concurrent use. After any error but a context's or a bad
// argument's, only Close is of use.
//
// All ranks call its methods in the same order and with the same arguments. If
// the context of one has ended, the call returns a context's error on them all.
// A rank returns any other error from the function of [comm.Run], which ends the rest.
type Simulation struct {
	config  Config
	figures Figures
	device  *acc.Device
	comm    *comm.Comm
	runner  *device.Runner
	grid    *grid.Grid
	engine  engine
	means   []*Mean
	step    int
}

// An engine is the part of a simulation that depends on its precision.
type engine interface {
	visitable
	start() error
	resume()
	// advance takes the run from the given step to the next. Unless observed is
	// set, it may leave undone what only diagnostics need.
	advance(step int, observed bool) error
	// agree sums up over the ranks what they have counted by themselves.
	agree()
	loads() []grid.Load
	follow(old grid.Split) error
	energies() (Energies, error)
	particles(species int, visit func(Particle)) error
	checkFinite(step int, both bool) error
	accumulate(q Quantity, box grid.Box, sums *grid.Store[float64])
	particleMemory(steps int) Memory
	stored(species int) (int, error)
	particleSteps() int64
	kernels() []kernel.Kernel
}

// New loads a run on dev, at step 0. A fault in c, or a formula that gives an
// impossible value, makes a [*ConfigError]. What c refers to must not change
// until the run is closed.
func New(ctx context.Context, dev *acc.Device, c Config, with ...Option) (*Simulation, error) {
	o := newOptions(with)
	figures, err := c.Figures()
	if err != nil {
		return nil, err
	}
	g, err := o.geometry(c)
	if err != nil {
		return nil, err
	}
	if p := dev.Properties(); !p.Float64 {
		return nil, fmt.Errorf("%s has no float64, which formulas and diagnostics need", p.Name)
	}
	if err := CheckFit(dev, c.memory(dev.Properties(), figures, g, 0).Total()); err != nil {
		return nil, err
	}
	if o.Ranks, err = o.comm.Dup(); err != nil {
		return nil, err
	}
	s := &Simulation{config: c, figures: figures, device: dev, comm: o.comm, runner: device.NewRunner(dev, o.Options), grid: g}
	if err := s.finish(s.begin(ctx, o)); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Simulation) begin(ctx context.Context, o options) error {
	if err := s.ended(ctx); err != nil {
		return err
	}
	s.runner.Keep("set-up", s.config.settings())
	s.runner.Keep("step", checkpoint.Value(&s.step))
	s.runner.Keep("window", checkpoint.Value(&s.grid.Window.Corner))
	s.runner.Keep("cuts", cuts{s})
	s.engine = newEngine(s.runner, s.config, s.figures, s.grid)
	if err := compile(s.device, s.Kernels()); err != nil {
		return err
	}
	if s.figures.NominalParticles > manyParticles {
		debug.FreeOSMemory()
	}
	if o.restart {
		return s.restore(o.from)
	}
	if err := s.engine.start(); err != nil {
		return err
	}
	s.engine.agree()
	return s.balance()
}

func newEngine(r *device.Runner, c Config, figures Figures, g *grid.Grid) engine {
	if c.Numerics.Precision == Float64 {
		return newRun[float64](r, c, figures, g)
	}
	return newRun[float32](r, c, figures, g)
}

// manyParticles is the size of run from which it pays to hand the compiler's
// garbage back before they load, rather than have it add to the peak.
const manyParticles = 1 << 20

// compile compiles kernels side by side, which their launches would do in turn.
func compile(dev *acc.Device, kernels []kernel.Kernel) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, k := range kernels {
		group.Go(func() error {
			_, err := dev.Compile(k)
			return err
		})
	}
	return group.Wait()
}

// finish waits for the device. An error, its own or the given one, ends the run.
func (s *Simulation) finish(err error) error {
	s.runner.Fail(err)
	return s.runner.Wait()
}

// Advance takes the given number of steps. If ctx ends, it returns ctx's error
// at the end of a step, from which the run can go on. A formula that gives an
// impossible value where the window loads makes a [*ConfigError], and fields
// that are no longer finite a [*NotFiniteError].
func (s *Simulation) Advance(ctx context.Context, steps int) error {
	if err := s.ended(ctx); err != nil {
		return err
	}
	s.runner.Resume()
	// The ranks vote during one step on whether the next is the last.
	var stop device.Poll
	var stopping bool
	for left := steps; left > 0 && !stopping; left-- {
		ended := ctx.Err() != nil
		if stopping = s.runner.Count(&stop) || ended && s.runner.Ranks() == 1; !stopping && left > 1 {
			s.runner.Vote(&stop, ended)
		}
		if err := s.takeStep(left == 1 || stopping); err != nil {
			return s.finish(err)
		}
	}
	s.engine.agree()
	if err := s.finish(nil); err != nil || !stopping {
		return err
	}
	return stopped(ctx)
}

func (s *Simulation) takeStep(observed bool) error {
	if err := s.engine.advance(s.step, observed); err != nil {
		return err
	}
	if s.step++; s.step%finitePeriod == 0 {
		if err := s.engine.checkFinite(s.step, false); err != nil {
			return err
		}
	}
	if s.step%balancePeriod == 0 {
		return s.balance()
	}
	return nil
}

// Step returns the number of steps taken.
func (s *Simulation) Step() int { return s.step }

// Time returns the simulated time in seconds.
func (s *Simulation) Time() float64 { return float64(s.step) * s.config.dt() }

// ParticleSteps returns the sum, over the steps taken, of the number of macro particles moved.
func (s *Simulation) ParticleSteps() int64 { return s.engine.particleSteps() }

// Energies measures the box. It costs about as much as a step.
func (s *Simulation) Energies(ctx context.Context) (Energies, error) {
	if err := s.ended(ctx); err != nil {
		return Energies{}, err
	}
	e, err := s.engine.energies()
	e.Step, e.Time = s.step, s.Time()
	return e, err
}

// Bounds returns the corners of a region in the lab frame, in m, at the present step.
func (s *Simulation) Bounds(r Region) (lo, hi [3]float64) {
	return s.grid.Place(r.Lo, [3]float64{}), s.grid.Place(r.Hi, [3]float64{})
}

// Particles returns every macro particle of a species, in no particular order. Only rank 0 gets them.
func (s *Simulation) Particles(ctx context.Context, species string) ([]Particle, error) {
	var all []Particle
	err := s.EachParticle(ctx, species, func(p Particle) { all = append(all, p) })
	return all, err
}

// Stored returns a bound on the number of macro particles of a species, at next to no
// cost. It is exact, but for those that a window has just left behind.
func (s *Simulation) Stored(species string) (int, error) {
	i, err := s.find(species)
	if err != nil {
		return 0, err
	}
	return s.engine.stored(i)
}

// EachParticle visits what [Simulation.Particles] returns, without holding it all.
func (s *Simulation) EachParticle(ctx context.Context, species string, visit func(Particle)) error {
	i, err := s.find(species)
	if err != nil {
		return err
	}
	if err := s.ended(ctx); err != nil {
		return err
	}
	return s.engine.particles(i, visit)
}

func (s *Simulation) find(species string) (int, error) {
	i := s.config.speciesIndex(species)
	if i < 0 {
		return 0, fmt.Errorf("there is no species %q", species)
	}
	return i, nil
}

// Kernels returns the kernels that step and measure the run, to be compiled
// and looked at. Launching one would corrupt the run.
func (s *Simulation) Kernels() []kernel.Kernel { return s.engine.kernels() }

// Close frees the run's memory. It leaves the device open.
func (s *Simulation) Close() error { return s.runner.Close() }
