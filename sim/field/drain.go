package field

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// A Drain weakens E between two steps, by a current that no particle carries.
//
// It can only take energy. At each node it takes no more than the field there,
// and the B that lies half a step ahead is made anew from what is left: with
// the old one, a drain near the Courant limit would amplify the shortest waves.
type Drain[T kernel.Float] struct {
	solver *Solver[T]
	change *grid.Store[T]
}

// NewDrain returns a drain on the solver's fields.
func NewDrain[T kernel.Float](r *device.Runner, s *Solver[T]) *Drain[T] {
	return &Drain[T]{s, grid.NewScratch[T](r, "drained field", s.grid, 3)}
}

// Follow readies the drain for the grid's new split.
func (d *Drain[T]) Follow() { d.change.Follow() }

// Take changes E by what deposit adds to three parts, as far as that weakens the E of
// felt. The charge that this displaces joins the background, so Gauss's law still holds.
func (d *Drain[T]) Take(felt grid.Array[T], deposit func(grid.Array[T])) {
	s, change := d.solver, d.change
	change.Clear(0, 3, change.Padded())
	deposit(change.Array)
	change.Sum(0, 3)
	limit, settle := d.kernels(felt)
	change.Launch(limit.Box, limit)
	for part := range 3 {
		change.Mirror(part, Offset(E+part))
	}
	change.FillGuards(0, 3)
	change.Launch(limit.Box, settle)
	s.Refresh(E, 3)
	s.Refresh(LeadingB, 3)
}

// Kernels returns those of [Drain.Take].
func (d *Drain[T]) Kernels() []kernel.Kernel {
	limit, settle := d.kernels(d.solver.Array)
	return []kernel.Kernel{limit, settle}
}

func (d *Drain[T]) kernels(felt grid.Array[T]) (limitDrain[T], settleDrain[T]) {
	s := d.solver
	k := settleDrain[T]{Fields: s.Array, Change: s.gauss(s.grid.Whole()), Curl: s.yee(true, 0.5)}
	k.Change.Fields, k.Curl.Fields, k.Curl.Layers = d.change.Array, d.change.Array, [3]layers[T]{}
	return limitDrain[T]{d.change.Array, felt, k.Change.Box}, k
}

// limitDrain keeps each change between nothing and the opposite of the field.
type limitDrain[T kernel.Float] struct {
	Change, Felt grid.Array[T]
	Box          grid.Box
}

func (k limitDrain[T]) Run(b kernel.Block) {
	changes, felt := k.Change.Data.In(b), k.Felt.Data.In(b)
	for at := range b.Elements3(k.Box.Bounds()) {
		for c := range 3 {
			if change := &changes[k.Change.Index(c, grid.Cell(at))]; *change != 0 {
				all := -felt[k.Felt.Index(E+c, grid.Cell(at))]
				*change = min(max(*change, min(all, 0)), max(all, 0))
			}
		}
	}
}

// settleDrain adds a change to E, and what follows from it to the background and to B.
type settleDrain[T kernel.Float] struct {
	Fields grid.Array[T]
	// The E of these two is the change.
	Change gauss[T]
	Curl   yee[T]
}

func (k settleDrain[T]) Run(b kernel.Block) {
	data, changes := k.Fields.Data.In(b), k.Change.Fields.Data.In(b)
	for at := range b.Elements3(k.Change.Box.Bounds()) {
		cell := grid.Cell(at)
		add := func(part int, x T) {
			if x != 0 { // as most of a box is
				grid.Accumulate(&data[k.Fields.Index(part, cell)], x)
			}
		}
		add(Background, k.Change.divergence(changes, cell))
		for c, curl := range k.Curl.curl(b, changes, cell) {
			add(E+c, changes[k.Change.Fields.Index(c, cell)])
			add(LeadingB+c, -curl)
		}
	}
}
