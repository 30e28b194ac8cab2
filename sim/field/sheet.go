package field

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/grid"
)

// A Sheet is a source in one plane of cells. In a step it adds Profile to a
// component of E or B, taken at the lab coordinate Depth along Axis. The
// profile's fields are arguments of the kernel, so they may change at every step.
type Sheet struct {
	Part        int
	Axis, Plane int
	Profile     grid.Formula
	Depth       float64
}

func (s *Solver[T]) add(sheet Sheet) {
	g := s.grid
	k := inject[T]{Fields: s.Array, Part: sheet.Part, Box: g.Whole().Plane(sheet.Axis, sheet.Plane), Profile: sheet.Profile, Places: g.Places(Offset(sheet.Part))}
	k.Places.First[sheet.Axis], k.Places.Step[sheet.Axis] = sheet.Depth, 0
	// What lies in a conducting face stays zero. In an upper one it is outside the box anyway.
	for axis, offset := range Offset(sheet.Part) {
		if offset == 0 && !g.Periodic[axis] {
			k.Box.Lo[axis] = max(k.Box.Lo[axis], 1)
		}
	}
	k.Box = k.Box.Within(g.Own())
	s.Launch(k.Box, k)
}

type inject[T kernel.Float] struct {
	Fields  grid.Array[T]
	Part    int
	Box     grid.Box
	Profile grid.Formula
	Places  grid.Places
}

func (k inject[T]) Run(b kernel.Block) {
	data := k.Fields.Data.In(b)
	for at := range b.Elements3(k.Box.Bounds()) {
		cell := grid.Cell(at)
		value := T(k.Profile.At(k.Places.Of(cell)))
		if k.Part < B {
			data[k.Fields.Index(k.Part, cell)] += value
			continue
		}
		data[k.Fields.Index(k.Part-B+LeadingB, cell)] += value
		data[k.Fields.Index(k.Part, cell)] += 0.5 * value
	}
}
