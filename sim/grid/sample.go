package grid

import "github.com/guanaco-hpc/guanaco/kernel"

// Set makes one part scale times a formula, taken offset cells from each cell's corner.
func (s *Store[T]) Set(part int, f Formula, offset [3]float64, scale float64) {
	s.Launch(s.cells, tabulate[T]{s.From(part), f, s.cells, s.grid.Places(offset), scale})
}

type tabulate[T kernel.Float] struct {
	Array   Array[T]
	Formula Formula `kernel:"const"`
	Box     Box
	Places  Places
	Scale   float64
}

func (k tabulate[T]) Run(b kernel.Block) {
	data := k.Array.Data.In(b)
	for at := range b.Elements3(k.Box.Bounds()) {
		data[k.Array.Index(0, Cell(at))] = T(k.Scale * k.Formula.At(k.Places.Of(Cell(at))))
	}
}

// Add adds scale times one part of an array to the first of a store on any lattice.
func Add[T kernel.Float](s *Store[float64], from Array[T], scale float64) {
	s.Launch(s.cells, sum[T]{from, s.shape.Lattice, s.cells, scale, s.Array})
}

type sum[T kernel.Float] struct {
	From    Array[T]
	Lattice Lattice
	Points  Box
	Scale   float64
	Sums    Array[float64]
}

func (k sum[T]) Run(b kernel.Block) {
	data, sums := k.From.Data.In(b), k.Sums.Data.In(b)
	for at := range b.Elements3(k.Points.Bounds()) {
		cell := k.Lattice.Lo
		for axis, i := range Cell(at) {
			cell[axis] += (i - cell[axis]) * k.Lattice.Stride[axis]
		}
		Accumulate(&sums[k.Sums.Index(0, Cell(at))], k.Scale*float64(data[k.From.Index(0, cell)]))
	}
}
