package field

import (
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// AddMoving adds to the fields at step 0 those of a rigid charge, part [Charge],
// that has always moved along axis with u = γv/c. It solves Poisson's equation
// in the charge's frame, with the potential 0 on each face that is not periodic.
// If all are, a uniform background cancels the charge.
func (s *Solver[T]) AddMoving(axis int, u float64) {
	m := restFrame(s.runner, s.grid, axis, u)
	defer m.free()
	add := func(courant [3]float64) {
		own := s.grid.Own()
		m[0].FillGuards(potential, 1)
		s.Launch(own, derive[T]{s.grid.Dims, axis, m[0].Array, s.Array, own, courant, u / math.Hypot(1, u), flattening(s.grid, axis, u)})
	}
	grid.Add(m[0].Store, s.From(Charge), 1)

	// In a box that is periodic across the motion, the potential of each plane's mean
	// charge grows as γ², and the rest would be lost in its rounding. So a fast charge,
	// for which some level is the line of those means, has their field found apart.
	line := slices.IndexFunc(m, func(l level) bool { return l.grid.Whole().Count() == s.grid.Cells[axis] })
	if line > 0 && m[line].grid.Cells[axis] == s.grid.Cells[axis] && m[line].weights[axis] > 0 {
		var along [3]float64
		along[axis] = s.grid.Courant[axis]
		m[:line+1].separate()
		m[line:].solve()
		m[:line+1].prolong(potential, 1)
		add(along)
	}
	m.solve()
	add(s.grid.Courant)
}

// MovingBytes returns what [Solver.AddMoving] needs on the device while it runs, messages aside.
func MovingBytes(g *grid.Grid, axis int, u float64) (total int64) {
	planner := device.Planner(acc.Properties{})
	restFrame(planner, g, axis, u)
	for _, bytes := range planner.Planned {
		total += bytes
	}
	return total
}

// restFrame returns the levels for a box whose cells are γ times as long along axis.
func restFrame(r *device.Runner, g *grid.Grid, axis int, u float64) multigrid {
	var weights [3]float64
	for a, c := range g.Courant {
		weights[a] = c * c
	}
	weights[axis] *= flattening(g, axis, u)
	return newMultigrid(r, *g, weights)
}

// flattening returns 1/γ², down to where its weight is lost in the rounding of the others. Less
// would change no field, and would magnify the rounding of each plane's mean charge without bound.
func flattening(g *grid.Grid, axis int, u float64) float64 {
	const rounding = 1e-16
	aspect := slices.Max(g.Courant[:g.Dims]) / g.Courant[axis]
	return max(1/(1+u*u), min(rounding*aspect*aspect, 1))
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
