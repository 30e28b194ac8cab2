// Package field solves Maxwell's equations on Yee's grid, with absorbers or
// conductors at the faces that are not periodic.
//
// Time is in steps. E is in mc/(eΔt) and B in m/(eΔt), for the electron's m and
// e, and charge density is in the unit that makes Gauss's law ∇·E = ρ when
// lengths are in cΔt.
package field

import (
	"embed"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

// The parts of a [Solver]'s store, between steps n and n+1. A vector takes three.
const (
	E          = 0  // at step n
	B          = 3  // at step n: the mean of its two half steps
	LeadingB   = 6  // at step n+½
	Background = 9  // the charge density that never moves, on the nodes
	Charge     = 10 // room for a density on the nodes
	parts      = 11
)

// Vectors is the number of parts, from [E], whose guards are kept up to date.
const Vectors = Background

// Offset returns where a component of E or B lies in its cell, in cells.
func Offset(part int) [3]float64 {
	var offset [3]float64
	for axis := range offset {
		if (axis == part%3) == (part < B) {
			offset[axis] = 0.5
		}
	}
	return offset
}

// A Solver holds the fields of a run and advances them.
type Solver[T kernel.Float] struct {
	*grid.Store[T]
	runner    *device.Runner
	grid      *grid.Grid
	method    Method
	absorbers [3]absorber[T]
}

// NewSolver returns a solver whose fields are zero.
func NewSolver[T kernel.Float](r *device.Runner, g *grid.Grid, m Method) *Solver[T] {
	shape := grid.Shape{Lattice: grid.All(g.Whole()), Parts: parts, Guard: g.Guard, Slides: true}
	s := &Solver[T]{Store: grid.NewStore[T](r, "fields", g, shape), runner: r, grid: g, method: m}
	for axis := range g.Dims {
		if g.Absorbs(axis, 0) || g.Absorbs(axis, 1) {
			s.absorbers[axis] = newAbsorber[T](r, g, axis)
		}
	}
	return s
}

// Impose sets the fields at step 0 from formulas for E and B, of which any may
// be nil, each times its scale.
func (s *Solver[T]) Impose(formulas [6]grid.Formula, scales [6]float64) {
	for part, f := range formulas {
		if f == nil {
			continue
		}
		s.Set(part, f, Offset(part), scales[part])
		if part >= B {
			s.Set(part-B+LeadingB, f, Offset(part), scales[part])
		}
	}
}

// Start readies the first step. Fields that are zero can do without it.
func (s *Solver[T]) Start() {
	s.startRefresh(E, 3, false)
	s.sweep(s.yee(true, 0.5))
	s.Refresh(B, 6)
}

// Step advances the fields by one step, with the given sources. The current of
// particles must have been taken from E, or be on its way from other ranks.
// Unless whole is set, the step saves time by leaving part [B] out of date. The
// guards of B are up to date after [grid.Store.Finish].
func (s *Solver[T]) Step(whole bool, sources []Sheet) {
	s.sweep(s.yee(false, 1))
	for _, sheet := range sources {
		if sheet.Part < B {
			s.add(sheet)
		}
	}
	sewn := len(sources) == 0
	s.startRefresh(E, 3, sewn)

	magnetic := s.yee(true, 1)
	magnetic.Whole = whole
	s.sweep(magnetic)
	for _, sheet := range sources {
		if sheet.Part >= B {
			s.add(sheet)
		}
	}
	if whole {
		s.startRefresh(B, 6, sewn)
	} else {
		s.startRefresh(LeadingB, 3, sewn)
	}
}

// sweep updates the interior while messages are under way, and then the cells that need them.
func (s *Solver[T]) sweep(k yee[T]) {
	k.Box = s.grid.Interior()
	s.Launch(k.Box, k)
	s.Finish()
	for k.Box = range s.grid.Own().Without(k.Box) {
		s.Launch(k.Box, k)
	}
}

// Refresh brings the guards of n parts, from first, up to date, after a change between steps.
func (s *Solver[T]) Refresh(first, n int) {
	s.startRefresh(first, n, false)
	s.Finish()
}

func (s *Solver[T]) startRefresh(first, n int, sewn bool) {
	for part := first; part < first+n; part++ {
		s.Mirror(part, Offset(part))
	}
	s.StartGuards(first, n, sewn)
}

// stores yields that of the fields and those of the absorbers.
func (s *Solver[T]) stores(yield func(*grid.Store[T]) bool) {
	more := yield(s.Store)
	for _, a := range s.absorbers {
		for _, history := range a.history {
			more = more && (history == nil || yield(history))
		}
	}
}

// Slide moves the fields one cell with the window.
func (s *Solver[T]) Slide() {
	for store := range s.stores {
		store.Slide()
	}
}

// Follow moves the fields to their ranks under the grid's new split.
func (s *Solver[T]) Follow() {
	for store := range s.stores {
		store.Follow()
	}
	s.Refresh(E, Vectors)
}

// Kernels returns those of [Solver.Step], [Solver.Neutralise] and [Solver.Measure], sources aside.
func (s *Solver[T]) Kernels() []kernel.Kernel {
	g := s.gauss(s.grid.Whole())
	return append(s.Store.Kernels(), s.yee(false, 1), s.yee(true, 1), neutralise[T]{g}, measure[T]{Gauss: g})
}
