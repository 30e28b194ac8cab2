package sim

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/sim/checkpoint"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// WithRanks divides the box among the ranks of c, each of which calls [New] with
// the same arguments and a device of its own. counts is the number of ranks along
// each axis, or nil to have them chosen. The cuts between ranks start out evenly
// spaced, and move to even out the work.
func WithRanks(c *comm.Comm, counts []int) Option {
	return func(o *options) { o.comm, o.counts = c, counts }
}

// Split returns how many ranks [WithRanks] puts along each axis, or why it cannot.
func (c Config) Split(ranks int, counts []int) ([]int, error) {
	cells := c.Grid.Cells
	if counts == nil {
		if counts, _ = c.cheapestSplit(ranks, nil); counts == nil {
			return nil, fmt.Errorf("%d ranks cannot divide %v cells so that each has %d or more along a divided axis", ranks, cells, grid.MinShare)
		}
	}
	if len(counts) != len(cells) {
		return nil, fmt.Errorf("there are ranks along %d axes, and the box has %d", len(counts), len(cells))
	}
	product := 1
	for axis, n := range counts {
		if most := mostRanks(cells[axis]); n < 1 || n > most {
			return nil, fmt.Errorf("%d ranks cannot divide the %d cells along %v; there may be 1 to %d", n, cells[axis], Axis(axis), most)
		}
		product *= n
	}
	if product != ranks {
		return nil, fmt.Errorf("%v along the axes makes %d ranks, and there are %d", counts, product, ranks)
	}
	return counts, nil
}

func mostRanks(cells int) int { return max(cells/grid.MinShare, 1) }

// cheapestSplit completes the counts of the first axes, with so many ranks left
// for the others, so that the cuts cost least. It returns nil if there is no way.
func (c Config) cheapestSplit(ranks int, counts []int) (best []int, least float64) {
	axis, least := len(counts), math.Inf(1)
	if axis == len(c.Grid.Cells) {
		if ranks == 1 {
			return counts, 0
		}
		return nil, least
	}
	// A cut across x takes a cell from each row, and one across the window's axis is also crossed by whole planes.
	area := 1 / float64(c.Grid.Cells[axis])
	if axis == 0 {
		area *= 3
	}
	if c.Window != nil && c.Window.Direction.Axis == Axis(axis) {
		area *= 2
	}
	for n := 1; n <= min(ranks, mostRanks(c.Grid.Cells[axis])); n++ {
		if ranks%n != 0 {
			continue
		}
		split, cost := c.cheapestSplit(ranks/n, append(slices.Clip(counts), n))
		if n > 1 {
			cost += area * float64(n)
		}
		if cost < least {
			best, least = split, cost
		}
	}
	return best, least
}

// geometry returns the grid of the options' rank, as a run starts.
func (o options) geometry(c Config) (*grid.Grid, error) {
	counts, err := c.Split(o.comm.Size(), o.counts)
	if err != nil {
		return nil, err
	}
	ranks := [3]int{1, 1, 1}
	copy(ranks[:], counts)
	g := c.geometry(ranks, o.comm.Rank())
	if own := g.Own().Count(); own > maxShare {
		return nil, &ConfigError{"grid.cells", fmt.Sprintf("gives a rank %d cells, and one device holds at most %d; use more ranks", own, maxShare)}
	}
	return g, device.CheckTags(o.comm)
}

// maxShare is the most cells that a rank may have.
const maxShare = 1 << 30

// Comm returns the ranks that [WithRanks] gave, or a single one. The run's own messages never meet those sent on it.
func (s *Simulation) Comm() *comm.Comm { return s.comm }

// Share returns the cells that this rank has at the present step.
func (s *Simulation) Share() Region { return Region(s.grid.Own()) }

// ended returns an error on every rank if the context of any has ended.
func (s *Simulation) ended(ctx context.Context) error {
	var stop device.Poll
	if s.runner.Vote(&stop, ctx.Err() != nil); s.runner.Count(&stop) {
		return stopped(ctx)
	}
	return nil
}

// stopped returns the error of a call that this rank's context has ended, or another's.
func stopped(ctx context.Context) error { return cmp.Or(ctx.Err(), context.Canceled) }

// balancePeriod is the number of steps between the looks that a run takes at the work of its ranks.
const balancePeriod = 64

// balance moves the cuts if that evens out the work. It counts cells and
// particles, and no time, so a run is the same whenever it is repeated.
func (s *Simulation) balance() error {
	if s.runner.Ranks() == 1 {
		return nil
	}
	if split, better := s.grid.Balanced(s.runner, s.engine.loads()); better && s.affords(split) {
		return s.recut(split.Cuts)
	}
	return nil
}

// affords reports whether every rank has room for its cells under a split, beside
// those that it has. Particles only become more even.
func (s *Simulation) affords(split grid.Split) bool {
	g := *s.grid
	g.Split = split
	planner := device.Planner(s.device.Properties())
	newEngine(planner, s.config, s.figures, &g)
	var lacks device.Poll
	s.runner.Vote(&lacks, g.Own().Count() > maxShare || CheckFit(s.device, planner.Total()) != nil)
	return !s.runner.Count(&lacks)
}

func (s *Simulation) recut(cuts [3][]int) error {
	if err := s.runner.Wait(); err != nil {
		return err
	}
	old := s.grid.Split
	s.grid.Split.Cuts = cuts
	for _, m := range s.means {
		m.sums.Follow()
	}
	return s.engine.follow(old)
}

// cuts is their state. A restart takes them up if it has as many ranks along
// each axis, and so goes on exactly as the first run would have.
type cuts struct{ *Simulation }

func (c cuts) Save(w io.Writer) error { return checkpoint.Value(c.grid.Split.Cuts).Save(w) }

func (c cuts) Restore(r io.Reader, size int64) error {
	var saved [3][]int
	if err := checkpoint.Value(&saved).Restore(r, size); err != nil || c.runner.Ranks() == 1 || !c.grid.Fits(saved) {
		return err
	}
	return c.recut(saved)
}
