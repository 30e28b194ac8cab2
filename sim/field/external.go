package field

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// An External field is given by formulas. Particles feel it, and the solver does not.
type External[T kernel.Float] struct {
	sum     *grid.Store[T]
	grid    *grid.Grid
	signals [6]grid.Signal
	scales  [6]float64
}

// NewExternal takes formulas for E and B, of which any may be nil, each times its scale.
func NewExternal[T kernel.Float](r *device.Runner, g *grid.Grid, signals [6]grid.Signal, scales [6]float64) *External[T] {
	return &External[T]{grid.NewScratch[T](r, "felt fields", g, 6), g, signals, scales}
}

// Follow readies the field for the grid's new split.
func (e *External[T]) Follow() { e.sum.Follow() }

// Plus returns the sum of E and B in fields and the external ones at a time,
// guards included. It lasts until the next call.
func (e *External[T]) Plus(fields grid.Array[T], time float64) grid.Array[T] {
	k := superpose[T]{Signals: e.signals, Scales: e.scales, Time: time, Fields: fields, Sum: e.sum.Array, Box: e.sum.Padded(), Cells: e.grid.Cells}
	for part := range k.Places {
		k.Places[part] = e.grid.Places(Offset(part))
	}
	e.sum.Launch(k.Box, k)
	e.sum.FillGuards(0, 6)
	return k.Sum
}

type superpose[T kernel.Float] struct {
	Signals     [6]grid.Signal `kernel:"const"`
	Scales      [6]float64
	Places      [6]grid.Places
	Time        float64
	Fields, Sum grid.Array[T]
	Box         grid.Box
	Cells       [3]int
}

func (k superpose[T]) Run(b kernel.Block) {
	fields, sum := k.Fields.Data.In(b), k.Sum.Data.In(b)
	for at := range b.Elements3(k.Box.Bounds()) {
		cell := grid.Cell(at)
		var guard bool
		for axis, i := range cell {
			guard = guard || i < 0 || i >= k.Cells[axis]
		}
		for part := range 6 {
			value := fields[k.Fields.Index(part, cell)]
			if k.Signals[part] != nil {
				x, y, z := k.Places[part].Of(cell)
				// A formula need have no value beyond the box, as sqrt(x) has none before 0.
				if given := k.Signals[part].AtTime(x, y, z, k.Time); !guard || !kernel.IsNaN(given) && !kernel.IsInf(given, 0) {
					value += T(k.Scales[part] * given)
				}
			}
			sum[k.Sum.Index(part, cell)] = value
		}
	}
}
