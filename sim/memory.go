package sim

import (
	"fmt"
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/sim/field"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// Memory is an estimate of what a run's buffers take at their peak, in bytes.
// It leaves out any particles that a window keeps beyond those it would load.
type Memory struct {
	// Grid is for the fields, the absorbers and the tiles.
	Grid int64
	// Particles is for the macro particles, with room for them to move.
	Particles int64
	// Count is their number, when the box is fullest.
	Count int64
	// Freed is what the electrons would add if every ion lost all that it can. It is no part of the total.
	Freed int64
}

// Total returns the sum of the parts.
func (m Memory) Total() int64 { return m.Grid + m.Particles }

// Memory estimates what a run of that many steps needs on a device, without touching
// the device. Given [WithRanks], that is for this rank's first share, and it sends no message.
func (c Config) Memory(p acc.Properties, steps int, with ...Option) (Memory, error) {
	figures, err := c.Figures()
	if err != nil {
		return Memory{}, err
	}
	g, err := newOptions(with).geometry(c)
	if err != nil {
		return Memory{}, err
	}
	return c.memory(p, figures, g, steps), nil
}

func (c Config) memory(p acc.Properties, figures Figures, g *grid.Grid, steps int) Memory {
	planner := device.Planner(p)
	m := newEngine(planner, c, figures, g).particleMemory(steps)
	m.Grid = planner.Total()
	var passing int64
	if c.Window != nil && steps > 0 {
		passing = slices.Max(planner.Planned) // the fields exist twice while they move back
	}
	for _, s := range c.Species {
		if b, ok := s.beam(); ok {
			axis, u, _ := s.course(b)
			passing = max(passing, field.MovingBytes(g, axis, u))
		}
	}
	m.Grid += passing
	return m
}

func (r *run[T]) particleMemory(steps int) (m Memory) {
	// The box is looked at in this many more places along the window's path.
	const stops = 8
	var travel float64
	if w := r.grid.Window; w.Sign != 0 {
		travel = float64(w.Sign * r.travel(steps))
	}
	for i, s := range r.config.Species {
		if s.Density == nil {
			continue
		}
		first := r.loadedShare(s, 0)
		most := first
		for stop := 1; stop <= stops && travel != 0; stop++ {
			most = max(most, r.loadedShare(s, travel*float64(stop)/stops))
		}
		cells := most * float64(r.grid.Own().Count())
		perCell := float64(r.config.Species[r.config.placer(i)].perCell())
		count, bytes := int64(cells*perCell), r.plasma.Estimate(i, cells, perCell, most > first)
		if z := s.Ionization; z != nil {
			m.Freed += r.plasma.Estimate(r.config.speciesIndex(z.Electrons), cells, perCell*(float64(len(z.Energies))-s.chargeState()), true)
		}
		m.Count, m.Particles = m.Count+count, m.Particles+bytes
	}
	return m
}

// loadedShare returns the share of this rank's cells in which a species would load, once the window has moved some cells.
func (r *run[T]) loadedShare(s Species, travel float64) float64 {
	const samples = 1 << 10
	var moved [3]float64
	moved[r.grid.Window.Axis] = travel
	own := r.grid.Own()
	var loaded int
	for i := range samples {
		offset := moved
		for axis, share := range Scatter(i) {
			offset[axis] += share * float64(own.Size()[axis])
		}
		at := r.grid.Place(own.Lo, offset)
		if n := s.Density.At(at[X], at[Y], at[Z]); n > 0 && n >= s.MinDensity {
			loaded++
		}
	}
	return float64(loaded) / samples
}

// Scatter returns point i of a sequence that fills the unit cube evenly. It
// covers each axis as finely as all three together, and misses the round numbers
// where sin(x)/x is 0/0.
func Scatter(i int) (point [3]float64) {
	for axis, stride := range [3]float64{math.Phi - 1, math.Sqrt2 - 1, math.Sqrt(3) - 1} {
		_, point[axis] = math.Modf(float64(i+1) * stride)
	}
	return point
}

// CheckFit returns an error that wraps [acc.ErrOutOfMemory] if a device has fewer bytes free than a run needs.
func CheckFit(dev *acc.Device, need int64) error {
	free, total, err := dev.MemoryInfo()
	if err != nil || total == 0 || need <= free {
		return err
	}
	return fmt.Errorf("%w: the run needs about %.3g GB, and %v has %.3g GB free of %.3g; use fewer cells or particles, or float32",
		acc.ErrOutOfMemory, float64(need)/1e9, dev, float64(free)/1e9, float64(total)/1e9)
}
