package field

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// A Filter smooths what particles deposit with the binomial weights ¼, ½, ¼
// along each axis. Current and charge are smoothed alike, so charge is conserved.
type Filter[T kernel.Float] struct {
	raw  *grid.Store[T]
	grid *grid.Grid
}

// NewFilter returns a filter for the quantities of a grid.
func NewFilter[T kernel.Float](r *device.Runner, g *grid.Grid) *Filter[T] {
	return &Filter[T]{grid.NewScratch[T](r, "raw current", g, 3), g}
}

// Follow readies the filter for the grid's new split.
func (f *Filter[T]) Follow() { f.raw.Follow() }

// Add adds to target, in a box, the smoothed result of deposit. That is three
// parts that lie as those of E do, or one on the nodes.
func (f *Filter[T]) Add(target grid.Array[T], parts int, box grid.Box, deposit func(grid.Array[T], grid.Box)) {
	wider, cleared := f.grid.Whole(), f.raw.Padded()
	for axis := range f.grid.Dims {
		if !f.grid.Periodic[axis] {
			wider = wider.Range(axis, max(box.Lo[axis]-1, 0), min(box.Hi[axis]+1, wider.Hi[axis]))
			// The plane of an upper face is a guard, which may hold the image of an earlier part.
			cleared = cleared.Range(axis, wider.Lo[axis], wider.Hi[axis]+1)
		}
	}
	f.raw.Clear(0, parts, cleared)
	deposit(f.raw.Array, wider)
	f.raw.Sum(0, parts)
	for part := range parts {
		var offset [3]float64
		if parts > 1 {
			offset = Offset(E + part)
		}
		f.raw.Mirror(part, offset)
	}
	f.raw.FillGuards(0, parts)
	box = box.Within(f.grid.Own())
	f.raw.Launch(box, smooth[T]{f.grid.Dims, parts, f.raw.Array, target, box})
}

type smooth[T kernel.Float] struct {
	Dims        int `kernel:"const"`
	Parts       int
	Raw, Target grid.Array[T]
	Box         grid.Box
}

func (k smooth[T]) Run(b kernel.Block) {
	raw, target := k.Raw.Data.In(b), k.Target.Data.In(b)
	for at := range b.Elements3(k.Box.Bounds()) {
		for part := range k.Parts {
			grid.Accumulate(&target[k.Target.Index(part, grid.Cell(at))], k.mean(raw, k.Raw.Index(part, grid.Cell(at)), k.Dims))
		}
	}
}

// mean returns element i smoothed along the first so many axes.
func (k smooth[T]) mean(raw []T, i, axes int) T {
	if axes == 0 {
		return raw[i]
	}
	next := k.Raw.Stride(axes - 1)
	return 0.5*k.mean(raw, i, axes-1) + 0.25*(k.mean(raw, i-next, axes-1)+k.mean(raw, i+next, axes-1))
}
