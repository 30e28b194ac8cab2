package field

import (
	"slices"

	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// gauss holds what it takes to compare the divergence of E with the charge.
type gauss[T kernel.Float] struct {
	Dims    int `kernel:"const"`
	Fields  grid.Array[T]
	Courant [3]T
	Box     grid.Box
}

func (s *Solver[T]) gauss(box grid.Box) gauss[T] {
	c := s.grid.Courant
	return gauss[T]{s.grid.Dims, s.Array, [3]T{T(c[0]), T(c[1]), T(c[2])}, box.Within(s.grid.Own())}
}

// divergence returns that of E at a node.
func (g gauss[T]) divergence(data []T, node [3]int) T {
	var divergence T
	for axis := range g.Dims {
		i := g.Fields.Index(E+axis, node)
		divergence += g.Courant[axis] * (data[i] - data[i-g.Fields.Stride(axis)])
	}
	return divergence
}

// excess returns the divergence, less part Charge.
func (g gauss[T]) excess(data []T, node [3]int) T {
	return g.divergence(data, node) - data[g.Fields.Index(Charge, node)]
}

// Neutralise makes the background in a box whatever Gauss's law asks for beside part [Charge].
func (s *Solver[T]) Neutralise(box grid.Box) {
	g := s.gauss(box)
	s.Launch(g.Box, neutralise[T]{g})
}

type neutralise[T kernel.Float] struct{ Gauss gauss[T] }

func (k neutralise[T]) Run(b kernel.Block) {
	g := k.Gauss
	data := g.Fields.Data.In(b)
	for at := range b.Elements3(g.Box.Bounds()) {
		data[g.Fields.Index(Background, grid.Cell(at))] = g.excess(data, grid.Cell(at))
	}
}

// Totals are figures of the whole box.
type Totals struct {
	// Electric and Magnetic are the sums of E² and B² over the cells.
	Electric, Magnetic float64
	// Residual is the largest error in Gauss's law, given parts [Charge] and [Background].
	Residual float64
}

// cellsPerSum fixes the division of the sums, which would otherwise depend on the number of workers.
const cellsPerSum = 1 << 14

// Measure waits for the device and returns the totals. The residual leaves out
// the walls and absorbers, and the planes of nodes that exempt lists for each axis.
func (s *Solver[T]) Measure(exempt [3][]int) (Totals, error) {
	k := measure[T]{Gauss: s.gauss(s.grid.Whole())}
	for axis, n := range s.grid.Cells {
		counted := make([]T, n)
		for i := range counted {
			inWall := i == 0 && !s.grid.Periodic[axis]
			if !inWall && depth(s.grid, axis, i) == 0 && !slices.Contains(exempt[axis], i) {
				counted[i] = 1
			}
		}
		k.Counted[axis] = device.Upload(s.runner, "planes to measure", counted)
		defer device.Free(s.runner, k.Counted[axis])
	}
	blocks := (k.Gauss.Box.Count() + cellsPerSum - 1) / cellsPerSum
	k.Partial = device.Alloc[Totals](s.runner, "field totals", blocks)
	defer device.Free(s.runner, k.Partial)
	s.runner.Enqueue(queue.Blocks(blocks, k))
	partial := device.Download(s.runner, k.Partial)
	if err := s.runner.Wait(); err != nil {
		return Totals{}, err
	}
	var sum Totals
	for _, p := range partial {
		sum = Totals{sum.Electric + p.Electric, sum.Magnetic + p.Magnetic, max(sum.Residual, p.Residual)}
	}
	device.Reduce(s.runner, comm.Sum, &sum.Electric, &sum.Magnetic)
	device.Reduce(s.runner, comm.Max, &sum.Residual)
	return sum, s.runner.Wait()
}

type measure[T kernel.Float] struct {
	Gauss gauss[T]
	// Counted is 1 for each plane of nodes that has a share in the residual, else 0.
	Counted [3]kernel.View[T]
	Partial kernel.View[Totals] // of each block
}

func (k measure[T]) Run(b kernel.Block) {
	g := k.Gauss
	data := g.Fields.Data.In(b)
	var electric, magnetic float64
	var residual T
	for at := range b.Elements3(g.Box.Bounds()) {
		cell := grid.Cell(at)
		miss := kernel.Abs(g.excess(data, cell) - data[g.Fields.Index(Background, cell)])
		for c := range 3 {
			e, h := float64(data[g.Fields.Index(E+c, cell)]), float64(data[g.Fields.Index(B+c, cell)])
			electric += e * e
			magnetic += h * h
			miss *= k.Counted[c].In(b)[cell[c]]
		}
		residual = max(residual, miss)
	}
	k.Partial.In(b)[b.Index()] = Totals{electric, magnetic, float64(residual)}
}
