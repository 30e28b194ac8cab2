package field

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/grid"
)

// A Probe is a kernel's handle on E and B at a whole step, whatever their
// precision. It is a field of the kernel, and is good until the next step.
type Probe interface {
	// At returns the fields at a place in the lab frame, in metres, each component
	// interpolated linearly from where it lies. Outside this rank's share of the box they are 0 and inside is false.
	At(b kernel.Block, place [3]float64) (electric, magnetic [3]float64, inside bool)
}

// Probe returns the fields, times a unit for E and one for B.
func (s *Solver[T]) Probe(electric, magnetic float64) Probe {
	const rounding = 1e-6 // cells, so that a place on a face of the box is inside
	own := s.grid.Own()
	p := probe[T]{Dims: s.grid.Dims, Fields: s.Array, Size: s.grid.Size, Units: [2]float64{electric, magnetic}}
	for axis := range p.Dims {
		p.Corner[axis] = s.grid.Lab(axis, 0)
		for side, face := range [2]int{own.Lo[axis], own.Hi[axis]} {
			p.Faces[axis][side] = float64(face)
			if face == side*s.grid.Cells[axis] {
				p.Faces[axis][side] += float64(2*side-1) * rounding
			}
		}
	}
	return p
}

type probe[T kernel.Float] struct {
	Dims         int `kernel:"const"`
	Fields       grid.Array[T]
	Faces        [3][2]float64 // in cells
	Corner, Size [3]float64
	Units        [2]float64
}

func (p probe[T]) At(b kernel.Block, place [3]float64) (electric, magnetic [3]float64, inside bool) {
	inside = true
	for axis := range p.Dims {
		place[axis] = (place[axis] - p.Corner[axis]) / p.Size[axis]
		inside = inside && place[axis] >= p.Faces[axis][0] && place[axis] < p.Faces[axis][1]
	}
	if inside {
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
