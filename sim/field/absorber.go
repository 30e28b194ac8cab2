package field

import (
	"math"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// AbsorberCells is the thickness of an absorber: a convolutional perfectly
// matched layer with κ = 1, inside the box.
const AbsorberCells = 12

// Rates are per time that light takes to cross a cell.
const (
	// The conductivity σ falls from its peak at the face as a power of the depth.
	grading          = 4
	peakConductivity = 0.8 * (grading + 1)
	// shift is α. Without it a layer is infinitely thick to a static field, and the
	// noise of a plasma in it builds fields without bound. Its price is that waves
	// longer than about 600 cells are absorbed less well.
	shift = 0.01
)

// conductivity returns σ at a number of cells into a layer.
func conductivity(depth float64) float64 {
	return peakConductivity * math.Pow(max(depth, 0)/AbsorberCells, grading)
}

// depth returns how many cells a plane of nodes lies inside an absorber, or 0.
func depth(g *grid.Grid, axis, plane int) int {
	var deepest int
	for side, distance := range [2]int{plane, g.Cells[axis] - plane} {
		if g.Absorbs(axis, side) {
			deepest = max(deepest, AbsorberCells-distance)
		}
	}
	return deepest
}

// An absorber is the pair of layers across one axis. The zero absorber is that of an axis with none.
type absorber[T kernel.Float] struct {
	// history has, for each layer, a part for each of two slopes, for E and then
	// for B. It is nil at a face that does not absorb.
	history     [2]*grid.Store[T]
	decay, gain [2]kernel.View[T] // for E and for B
	share       kernel.View[T]
	upper       int // the first plane of the upper layer
}

func newAbsorber[T kernel.Float](r *device.Runner, g *grid.Grid, axis int) absorber[T] {
	name := "absorber " + "xyz"[axis:axis+1]
	a := absorber[T]{upper: g.Cells[axis] - AbsorberCells}
	for side, first := range [2]int{0, a.upper} {
		if g.Absorbs(axis, side) {
			layer := grid.All(g.Whole().Range(axis, first, first+AbsorberCells))
			a.history[side] = grid.NewStore[T](r, name+[2]string{", lower", ", upper"}[side], g, grid.Shape{Lattice: layer, Parts: 4, Slides: true})
		}
	}
	for field := range a.decay {
		decay, gain := make([]T, 2*AbsorberCells), make([]T, 2*AbsorberCells)
		for i := range decay {
			sigma := conductivity(math.Abs(float64(i) + 0.5*float64(field) - AbsorberCells))
			loss := math.Expm1(-(sigma + shift) * g.Courant[axis])
			decay[i], gain[i] = T(1+loss), T(loss*sigma/(sigma+shift))
			if sigma == 0 {
				decay[i] = 0 // this plane is outside the layer, though a window slides history into it
			}
		}
		a.decay[field], a.gain[field] = device.Upload(r, name+" decay", decay), device.Upload(r, name+" gain", gain)
	}
	a.share = device.Tabulate(r, name+" share", g.Cells[axis]+1, func(i int) T {
		return T(shift / (shift + conductivity(float64(depth(g, axis, i)))))
	})
	return a
}

// CurrentShares returns, for each axis, the share of the particles' current that
// acts at each plane of nodes, the upper face included. An empty view means all
// of it. To a static field a cell of a layer is 1 + σ/α times as wide, so the
// plasma in it must count as that much thinner, or it heats without bound.
// Plasma that the window carries through a layer has no time for that.
func (s *Solver[T]) CurrentShares() [3]kernel.View[T] {
	var shares [3]kernel.View[T]
	for axis, a := range s.absorbers {
		if s.grid.Window.Corner[axis] == 0 {
			shares[axis] = a.share
		}
	}
	return shares
}

// layers is what the update of one field needs of an absorber.
type layers[T kernel.Float] struct {
	History [2]grid.Array[T]
	// A step leaves Decay of the history and adds Gain of the slope, in each plane
	// of the lower layer and then of the upper, which starts at plane Upper.
	Decay, Gain kernel.View[T]
	Upper       int
	Sides       [2]bool `kernel:"const"`
}

func (a absorber[T]) layers(magnetic bool) layers[T] {
	var field int
	if magnetic {
		field = 1
	}
	l := layers[T]{Decay: a.decay[field], Gain: a.gain[field], Upper: a.upper}
	for side, history := range a.history {
		if history != nil {
			l.History[side], l.Sides[side] = history.From(2*field), true
		}
	}
	return l
}

// stretch returns two slopes along an axis as the layers change them.
func (l layers[T]) stretch(b kernel.Block, slopes [2]T, axis int, cell [3]int) [2]T {
	if l.Sides[0] && cell[axis] < AbsorberCells {
		slopes = l.convolve(b, slopes, l.History[0], cell[axis], cell)
	}
	if l.Sides[1] && cell[axis] >= l.Upper {
		slopes = l.convolve(b, slopes, l.History[1], AbsorberCells+cell[axis]-l.Upper, cell)
	}
	return slopes
}

func (l layers[T]) convolve(b kernel.Block, slopes [2]T, array grid.Array[T], plane int, cell [3]int) [2]T {
	history, decay, gain := array.Data.In(b), l.Decay.In(b)[plane], l.Gain.In(b)[plane]
	for c, slope := range slopes {
		i := array.Index(c, cell)
		past := decay*history[i] + gain*slope
		history[i], slopes[c] = past, slope+past
	}
	return slopes
}
