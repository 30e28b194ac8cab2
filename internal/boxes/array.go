package boxes

import "github.com/guanaco-hpc/guanaco/kernel"

// An Array is a kernel's handle on several quantities, its parts, each with a
// value per cell. Cells are contiguous along x.
type Array[T any] struct {
	Data kernel.View[T]
	// Origin is where cell 0 of the first part would lie. Row, Plane and
	// Part are the distances to the next cell along y, along z, and in the next part.
	Origin, Row, Plane, Part int
}

// Index returns where a cell of one part lies in Data.
func (a Array[T]) Index(part int, cell [3]int) int {
	return a.Origin + part*a.Part + cell[2]*a.Plane + cell[1]*a.Row + cell[0]
}

// Stride returns the distance to the next cell along axis.
func (a Array[T]) Stride(axis int) int { return [3]int{1, a.Row, a.Plane}[axis] }

// From returns the array whose first part is the given one of a.
func (a Array[T]) From(part int) Array[T] {
	a.Origin += part * a.Part
	return a
}
