package grid

import (
	"github.com/guanaco-hpc/guanaco/internal/boxes"
	"github.com/guanaco-hpc/guanaco/kernel"
)

// A Box is the cells from Lo up to but not including Hi.
type Box = boxes.Box

// An Array is a kernel's handle on the quantities of a [Store].
type Array[T kernel.Float] = boxes.Array[T]

// Cell returns an index of [kernel.Block.Elements3] as an array.
func Cell(at kernel.Index3) [3]int { return [3]int{at.X, at.Y, at.Z} }

// Accumulate adds to an element that no other item touches, which spares a GPU the atomic of +=.
func Accumulate[T kernel.Float](element *T, x T) {
	old := *element
	*element = old + x
}

// A Lattice is the first cell of a box and every Stride-th from it. Its points
// are numbered from Lo, so those of a lattice with every cell are the cells.
type Lattice struct {
	Box
	Stride [3]int
}

// All returns the lattice of every cell of a box.
func All(box Box) Lattice { return Lattice{box, [3]int{1, 1, 1}} }

// Points returns those that lie in a box of cells.
func (l Lattice) Points(cells Box) Box {
	points := l.Within(cells)
	for axis, stride := range l.Stride {
		first := l.Lo[axis]
		points = points.Range(axis, first+(points.Lo[axis]-first+stride-1)/stride, first+(points.Hi[axis]-first+stride-1)/stride)
	}
	return points
}
