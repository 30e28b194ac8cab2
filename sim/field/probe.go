package field

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/grid"
)

// A Probe is a kernel's handle on E and B at a whole step, whatever their
// precision. It is a field of the kernel, and is good until the next step.
type Probe interface {
	// At returns the fields at a place in the lab frame, in metres, each component
	// interpolated linearly from where it lies. inside is true for this rank's share
	// of the box. The fields are also there up to a cell beyond that, and so at each
	// of the rank's particles. Elsewhere, and outside the box, they are 0.
	At(b kernel.Block, place [3]float64) (electric, magnetic [3]float64, inside bool)
}

// Probe returns the fields, times a unit for E and one for B.
func (s *Solver[T]) Probe(electric, magnetic float64) Probe {
	const rounding = 1e-6 // cells, so that a place on a face of the box is inside
	g := s.grid
	p := probe[T]{Dims: g.Dims, Fields: s.Array, Size: g.Size, Units: [2]float64{electric, magnetic}}
	for axis := range p.Dims {
		p.Corner[axis], p.Box[axis] = g.Lab(axis, 0), span{-rounding, float64(g.Cells[axis]) + rounding}
		lo, hi := float64(g.Own().Lo[axis]), float64(g.Own().Hi[axis])
		p.Own[axis], p.Reach[axis], p.Cells[axis] = span{lo, hi}, span{lo - 1.5, hi + 1}, float64(g.Cells[axis])
		if lo == 0 {
			p.Own[axis].Lo = p.Box[axis].Lo
		}
		if hi == p.Cells[axis] {
			p.Own[axis].Hi = p.Box[axis].Hi
		}
		if !g.Periodic[axis] {
			p.Cells[axis] = 0
		}
	}
	return p
}

// A span is the coordinates from Lo up to but not including Hi, in cells.
type span struct{ Lo, Hi float64 }

func (s span) has(at float64) bool { return at >= s.Lo && at < s.Hi }

type probe[T kernel.Float] struct {
	Dims   int `kernel:"const"`
	Fields grid.Array[T]
	// Reach is as far as the guards serve.
	Box, Own, Reach [3]span
	// Cells is the period of each axis, or 0.
	Cells, Corner, Size [3]float64
	Units               [2]float64
}

func (p probe[T]) At(b kernel.Block, place [3]float64) (electric, magnetic [3]float64, inside bool) {
	inside, known := true, true
	for axis := range p.Dims {
		at := (place[axis] - p.Corner[axis]) / p.Size[axis]
		inside, known = inside && p.Own[axis].has(at), known && p.Box[axis].has(at)
		if at >= p.Reach[axis].Hi {
			at -= p.Cells[axis]
		} else if at < p.Reach[axis].Lo {
			at += p.Cells[axis]
		}
		place[axis], known = at, known && p.Reach[axis].has(at)
	}
	if known {
		for c := range 3 {
			electric[c], magnetic[c] = p.Units[0]*p.interpolate(b, E+c, place), p.Units[1]*p.interpolate(b, B+c, place)
		}
	}
	return electric, magnetic, inside
}

// interpolate returns one component at a place that is given in cells.
func (p probe[T]) interpolate(b kernel.Block, part int, place [3]float64) float64 {
	var cell [3]int
	for axis := range p.Dims {
		at := place[axis] - Offset(part)[axis]
		below := kernel.Floor(at)
		cell[axis], place[axis] = int(below), at-below
	}
	return p.blend(p.Fields.Data.In(b), p.Fields.Index(part, cell), place, p.Dims)
}

// blend interpolates from element i along the first so many axes.
func (p probe[T]) blend(data []T, i int, share [3]float64, axes int) float64 {
	if axes == 0 {
		return float64(data[i])
	}
	axis := axes - 1
	return (1-share[axis])*p.blend(data, i, share, axis) + share[axis]*p.blend(data, i+p.Fields.Stride(axis), share, axis)
}
