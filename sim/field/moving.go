package field

import (
	"fmt"
	"math"

	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// The parts of the conjugate gradient method's store.
const (
	potential = iota
	residual
	search
	curvature
	poissonParts
)

// MovingBytes is what [Solver.AddMoving] needs for each cell while it runs.
const MovingBytes = poissonParts * 8

// poissonTolerance is the residual, over the charge, at which the potential is good enough.
const poissonTolerance = 1e-9

// AddMoving adds to the fields at step 0 those of a rigid charge, scale times
// part [Charge], that has always moved along axis with u = γv/c. It solves
// Poisson's equation in the charge's frame, with the potential 0 on each face
// that is not periodic. If all are, a uniform background cancels the charge.
func (s *Solver[T]) AddMoving(scale float64, axis int, u float64) error {
	g := s.grid
	work := grid.NewScratch[float64](s.runner, "potential", g, poissonParts)
	defer work.Free()
	k := poisson[T]{Dims: g.Dims, Work: work.Array, Charge: s.From(Charge), Box: g.Whole()}
	var cells int
	for a := range g.Dims {
		k.Weights[a], cells = g.Courant[a]*g.Courant[a], cells+g.Cells[a]
		if !g.Periodic[a] {
			k.Box.Lo[a] = 1
		}
	}
	k.Weights[axis] /= 1 + u*u
	periodic := k.Box == g.Whole()
	k.Box = k.Box.Within(g.Own())
	k.Partial = device.Alloc[float64](s.runner, "potential's sums", (k.Box.Count()+cellsPerSum-1)/cellsPerSum)
	defer device.Free(s.runner, k.Partial)

	var mean float64
	if periodic {
		mean = s.iterate(k, adding, scale, 0) / float64(g.Whole().Count())
	}
	square := s.iterate(k, starting, scale, mean)
	goal, previous := square*poissonTolerance*poissonTolerance, math.Inf(1)
	// The method takes a few iterations for each cell along the box, and more on flat cells.
	for left := 200 * cells; square > goal; left-- {
		if left == 0 {
			return fmt.Errorf("its field is not found in %d iterations", 200*cells)
		}
		s.iterate(k, turning, square/previous, 0)
		work.FillGuards(search, 1)
		previous, square = square, s.iterate(k, descending, square/s.iterate(k, bending, 0, 0), 0)
	}
	work.FillGuards(potential, 1)
	s.Launch(g.Own(), derive[T]{g.Dims, axis, work.Array, s.Array, g.Own(), g.Courant, u / math.Hypot(1, u), 1 / (1 + u*u)})
	return nil
}

// A stage is one sweep over the nodes.
type stage int

const (
	adding     stage = iota // sums Factor times the charge
	starting                // makes that, less Mean, the residual, and sums its square
	turning                 // makes the search direction the residual plus Factor times itself
	bending                 // applies the operator to it, and sums the product of the two
	descending              // goes Factor times along it, and sums the residual's square
)

// iterate waits for one stage and returns its sum, which is 0 after a failure.
func (s *Solver[T]) iterate(k poisson[T], stage stage, factor, mean float64) (sum float64) {
	k.Stage, k.Factor, k.Mean = stage, factor, mean
	s.runner.Enqueue(queue.Blocks(k.Partial.Len(), k))
	partial := device.Download(s.runner, k.Partial)
	if s.runner.Wait() != nil {
		return 0
	}
	for _, p := range partial {
		sum += p
	}
	device.Reduce(s.runner, comm.Sum, &sum)
	return sum
}

type poisson[T kernel.Float] struct {
	Dims         int   `kernel:"const"`
	Stage        stage `kernel:"const"`
	Work         grid.Array[float64]
	Charge       grid.Array[T]
	Box          grid.Box
	Weights      [3]float64 // of the second difference along each axis
	Factor, Mean float64
	Partial      kernel.View[float64] // of each block
}

func (k poisson[T]) Run(b kernel.Block) {
	var sum float64
	for at := range b.Elements3(k.Box.Bounds()) {
		sum += k.visit(k.Work.Data.In(b), k.Charge.Data.In(b), grid.Cell(at))
	}
	k.Partial.In(b)[b.Index()] = sum
}

// visit does the stage at one node and returns its term of the sum.
func (k poisson[T]) visit(w []float64, charge []T, node [3]int) float64 {
	phi, r, p, q := k.Work.Index(potential, node), k.Work.Index(residual, node), k.Work.Index(search, node), k.Work.Index(curvature, node)
	switch k.Stage {
	case adding:
		return k.Factor * float64(charge[k.Charge.Index(0, node)])
	case starting:
		w[r] = k.Factor*float64(charge[k.Charge.Index(0, node)]) - k.Mean
	case turning:
		w[p] = w[r] + k.Factor*w[p]
		return 0
	case bending:
		var bend float64
		for axis := range k.Dims {
			next := k.Work.Stride(axis)
			bend += k.Weights[axis] * (w[p] - w[p-next] + (w[p] - w[p+next]))
		}
		w[q] = bend
		return bend * w[p]
	case descending:
		w[phi], w[r] = w[phi]+k.Factor*w[p], w[r]-k.Factor*w[q]
	}
	return w[r] * w[r]
}

// derive adds the fields of a potential φ that moves along Axis, and of the vector potential βφ.
type derive[T kernel.Float] struct {
	Dims    int `kernel:"const"`
	Axis    int `kernel:"const"`
	Work    grid.Array[float64]
	Fields  grid.Array[T]
	Box     grid.Box
	Courant [3]float64
	// Flattening is 1/γ².
	Beta, Flattening float64
}

func (k derive[T]) Run(b kernel.Block) {
	w, data := k.Work.Data.In(b), k.Fields.Data.In(b)
	var ahead int
	if k.Axis < k.Dims {
		ahead = k.Work.Stride(k.Axis)
	}
	for at := range b.Elements3(k.Box.Bounds()) {
		cell := grid.Cell(at)
		i := k.Work.Index(potential, cell)
		for axis := range k.Dims {
			next := k.Work.Stride(axis)
			e := k.Courant[axis] * (w[i] - w[i+next])
			if axis == k.Axis {
				data[k.Fields.Index(E+axis, cell)] += T(k.Flattening * e)
				continue
			}
			data[k.Fields.Index(E+axis, cell)] += T(e)
			// B = β × E lies half a cell further along the motion.
			magnetic := T(k.Beta * (e + k.Courant[axis]*(w[i+ahead]-w[i+ahead+next])) / 2)
			if axis != (k.Axis+1)%3 {
				magnetic = -magnetic
			}
			data[k.Fields.Index(B+3-axis-k.Axis, cell)] += magnetic
			data[k.Fields.Index(LeadingB+3-axis-k.Axis, cell)] += magnetic
		}
	}
}
