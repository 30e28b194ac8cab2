package particle

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/shape"
)

// A Cloud is a kernel's handle on some particles, whatever their precision and
// storage. It is a field of the kernel, and is good until the next step.
type Cloud interface {
	// Blocks returns the number of blocks that the kernel must be launched with. It is at least 1.
	Blocks() int
	// Each visits the block's share of the particles, which does not depend on the
	// number of workers. It is a parallel loop, whose rules hold for visit.
	Each(b kernel.Block, visit func(Particle))
}

// Cloud returns the particles of a species, with their weights times scale.
func (p *Plasma[T]) Cloud(species int, scale float64) Cloud {
	return cloud[T]{p.tiling(), p.stores[species], p.describer(species, scale)}
}

// A cloud is a species, with a block for each tile.
type cloud[T kernel.Float] struct {
	Tiling    tiling
	Store     store[T]
	Describer describer[T]
}

func (c cloud[T]) Blocks() int { return c.Tiling.Span.Count() }

func (c cloud[T]) Each(b kernel.Block, visit func(Particle)) {
	t := c.Tiling.tile(b.Index())
	c.Store.each(b, t, func(cell [3]int32, p particle[T]) {
		if !outside(t, cell, p.place) {
			visit(c.Describer.describe(t, cell, p))
		}
	})
}

// each visits the particles of a tile in parallel, with those that the window has just passed.
func (s store[T]) each(b kernel.Block, t tile, visit func(cell [3]int32, p particle[T])) {
	l, pool := t.layout, s.open(b)
	for g := range b.Groups(l.rows()) {
		pool.eachPage(s.bins(b, t), g.Index(), 1, pool.items, func(first, n int) {
			for i := range g.Lanes(n) {
				p := pool.items.get(first + i)
				visit(l.cell(l.rowStart(g.Index()), p.tag), p)
			}
		})
	}
}

// A describer takes the particles of one species to the lab frame and to SI units.
type describer[T kernel.Float] struct {
	Frame frame
	// Period is the number of cells along each axis that is periodic, else 0.
	Period        [3]float64
	Scale, Charge float64
}

func (p *Plasma[T]) describer(species int, scale float64) describer[T] {
	d := describer[T]{Frame: newFrame(p.grid), Scale: scale, Charge: p.species[species].Charge}
	for axis, n := range p.grid.Cells {
		if p.grid.Periodic[axis] {
			d.Period[axis] = float64(n)
		}
	}
	return d
}

// describe takes a particle in a cell of the tile, or next to it.
func (d describer[T]) describe(t tile, cell [3]int32, p particle[T]) Particle {
	out := Particle{Weight: d.Scale * float64(p.weight), Charge: d.Charge + float64(p.freed), ID: p.id}
	for axis, u := range p.u {
		out.Momentum[axis] = float64(u)
	}
	for axis := range d.Frame.Dims {
		at := float64(t.origin[axis]) + float64(cell[axis]) + float64(p.place[axis]) - shape.Shift(t.layout.Order)
		if at < 0 {
			at += d.Period[axis]
		} else if at >= d.Period[axis] {
			at -= d.Period[axis]
		}
		out.Position[axis] = d.Frame.Origin[axis] + (float64(d.Frame.Corner[axis])+at)*d.Frame.Size[axis]
	}
	return out
}
