package particle

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/rand"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
	"github.com/guanaco-hpc/guanaco/sim/profile"
	"github.com/guanaco-hpc/guanaco/sim/shape"
)

// load fills a box of cells with particles. Sites follow from their cells alone,
// so each bin looks through the cells that it overlaps for its own: once to
// count them, and once more when it has the pages.
type load[T kernel.Float] struct {
	Tiling tiling
	Store  store[T]
	Source Source
	Frame  frame
	Box    grid.Box
	Epoch  int32
	// Lines is the number of lines of cells that a row overlaps. It is not a
	// constant, since nothing is gained by unrolling the loops over them.
	Lines int
	// Table takes the place of the source's Density, unless its Counts are 0.
	Table table
}

// A table is a [profile.Table] on the device.
type table struct {
	Counts [3]int `kernel:"const"`
	Data   kernel.View[float64]
}

func newTable(r *device.Runner, s Species) table {
	t, ok := s.Source.Density.(profile.Table)
	if !ok {
		return table{}
	}
	return table{t.Counts, device.Upload(r, s.Name+" density table", t.Data)}
}

// overhang is 1 if assignment cells straddle the grid's cells, else 0.
func (l layout) overhang() int { return 1 - l.Order%2 }

// sites returns the number of sites in a line.
func (k load[T]) sites() int {
	return (k.Tiling.Layout.Tile[0] + k.Tiling.Layout.overhang()) * k.Source.PerCell
}

func (k load[T]) Run(b kernel.Block) {
	if k.Table.Counts != [3]int{} {
		k.Source.Density = profile.Table{Counts: k.Table.Counts, Data: k.Table.Data.In(b)}
	}
	l, t, pool := k.Tiling.Layout, k.Tiling.tile(b.Index()), k.Store.open(b)
	state := &k.Store.Tiles.In(b)[t.slot]
	if state.Done == k.Epoch {
		return
	}
	bins, counts := k.Store.bins(b, t), k.Store.Incoming.In(b)[t.slot*l.rows():]
	if state.Counted != k.Epoch {
		k.count(b, t, counts, &pool.statuses[pool.species])
		state.Counted = k.Epoch
	}
	pages, incoming := pool.needs(b, bins, counts, l.rows())
	if incoming > 0 {
		if !pool.claim(pages, sending) {
			return
		}
		for g := range b.Groups(l.rows()) {
			if row := g.Index(); counts[row] > 0 {
				bins[row] = k.fill(b, g, t, pool, pool.extend(bins[row], pool.pagesToAdd(bins[row], counts[row])))
			}
		}
		state.Count += int32(incoming)
		pool.release(pages)
	}
	state.Done = k.Epoch
}

// count writes how many particles each row is to load, and reports on their formulas.
func (k load[T]) count(b kernel.Block, t tile, counts []int32, report *status) {
	var peak float64
	for g := range b.Groups(t.layout.rows()) {
		var count int32
		for n := range k.Lines {
			line, inBox := k.line(t, g.Index(), n)
			if !inBox {
				continue
			}
			for i := range g.Lanes(k.sites()) {
				if c := k.candidate(t, line, int32(i)); c.invalid {
					kernel.AtomicMax(&report.Invalid, ^c.index)
				} else if c.loads {
					count++
					peak = max(peak, c.density)
				}
			}
		}
		counts[g.Index()] = count
	}
	kernel.AtomicMax(&report.Peak, peak)
}

// needs returns how many more pages a tile's bins need for counts more particles, and the sum of those.
func (p pool[T]) needs(b kernel.Block, bins []chain, counts []int32, rows int) (pages, incoming int) {
	for g := range b.Groups(rows) {
		pages += p.pagesToAdd(bins[g.Index()], counts[g.Index()])
		incoming += int(counts[g.Index()])
	}
	return pages, incoming
}

// pagesToAdd returns how many more pages c needs for n more particles.
func (p pool[T]) pagesToAdd(c chain, n int32) int {
	return ceilDiv(int(c.Count)+int(n), p.page) - ceilDiv(int(c.Count), p.page)
}

// fill returns the bin of the group's row with its new particles.
func (k load[T]) fill(b kernel.Block, g kernel.Group, t tile, pool pool[T], bin chain) chain {
	born := newList[T](b, format{Dims: t.layout.Dims, IDs: true}, maxPage)
	for n := range k.Lines {
		line, inBox := k.line(t, g.Index(), n)
		for first := 0; inBox && first < k.sites(); first += maxPage {
			for i := range g.Lanes(min(k.sites()-first, maxPage)) {
				if c := k.candidate(t, line, int32(first+i)); c.loads {
					born.add(c.particle)
				}
			}
			// Few sites are the row's own, so the costly part waits until they lie together.
			if k.Source.Thermal.Warm || k.Source.Spread != [3]float64{} {
				for i := range g.Lanes(born.size()) {
					born.items.set(i, k.heat(born.items.get(i)))
				}
			}
			bin = pool.drain(g, bin, born, 1)
		}
	}
	return bin
}

// A line is the cells along x, one of up to four, whose sites may lie in a row.
type line struct {
	cell [3]int32 // in the box; x is unset
	// behind is 1 along an axis on which the line is the cell before the row's.
	behind [3]int32
}

// line returns number n of a row's lines, and whether it is to be loaded.
func (k load[T]) line(t tile, row, n int) (line, bool) {
	_, inBox := k.cell(t, 0, -1)
	inBox = inBox || t.origin[0] < k.Box.Hi[0] && t.origin[0]+t.size[0] > k.Box.Lo[0]
	start := t.layout.rowStart(row)
	var ln line
	for axis := 1; axis < t.layout.Dims; axis++ {
		ln.behind[axis] = int32(n >> (axis - 1) & 1)
		cell, ok := k.cell(t, axis, start[axis]-ln.behind[axis])
		ln.cell[axis], inBox = cell, inBox && ok && int(start[axis]) < t.size[axis] && t.beyond(axis, start[axis]) == 0
	}
	return ln, inBox
}

// cell takes a cell of the tile, or the one before it, to the box along one
// axis, and reports whether it is to be loaded.
func (k load[T]) cell(t tile, axis int, local int32) (int32, bool) {
	cell, r := int32(t.origin[axis])+local, k.Tiling.Rings[axis]
	if cell < 0 && r.Periodic {
		cell += int32(r.Cells)
	}
	return cell, cell >= int32(k.Box.Lo[axis]) && cell < int32(k.Box.Hi[axis])
}

// A candidate is what becomes of a site, as far as one row is concerned.
type candidate[T kernel.Float] struct {
	loads, invalid bool
	index          uint64 // among the sites of the box
	density        float64
	particle       particle[T]
}

// candidate looks at site i of a line. Successive sites lie in successive
// cells, since a vector of particles deposits fastest when their cells differ.
func (k load[T]) candidate(t tile, ln line, i int32) candidate[T] {
	l, s := t.layout, k.Source
	width := int32(l.Tile[0] + l.overhang())
	n, local := i/width, i%width-int32(l.overhang())
	x, inRow := k.cell(t, 0, local)
	ln.cell[0] = x
	at := locate[T](s, k.Frame, ln.cell, n)

	c := candidate[T]{particle: particle[T]{id: at.id}}
	for axis := range l.Dims {
		place, ahead := at.offset[axis]+T(shape.Shift(l.Order)), int32(0)
		if l.overhang() == 1 && at.offset[axis] >= 0.5 {
			place, ahead = at.offset[axis]-0.5, 1
		}
		c.particle.place[axis] = place
		if axis == 0 {
			c.particle.tag = local + ahead
			inRow = inRow && uint32(c.particle.tag) < uint32(t.size[0]) && t.beyond(0, c.particle.tag) == 0
		} else {
			inRow = inRow && ahead == ln.behind[axis]
		}
	}
	if !inRow {
		return c
	}
	density, valid, loads := s.density(at.lab)
	if loads {
		var u [3]float64
		u, valid = s.drift(at.lab)
		c.particle.u = [3]T{T(u[0]), T(u[1]), T(u[2])}
	}
	c.loads, c.invalid, c.density = loads && valid, !valid, density
	c.particle.weight = T(s.weight(density))
	rings := k.Tiling.Rings
	c.index = uint64(((int(ln.cell[2])*rings[1].Cells+int(ln.cell[1]))*rings[0].Cells+int(x))*s.PerCell + int(n))
	return c
}

// heat adds the thermal part of a particle's momentum.
func (k load[T]) heat(p particle[T]) particle[T] {
	s := k.Source
	if s.Thermal.Warm {
		u := s.momentum(p.id, [3]float64{float64(p.u[0]), float64(p.u[1]), float64(p.u[2])})
		p.u = [3]T{T(u[0]), T(u[1]), T(u[2])}
		return p
	}
	x, y := rand.Normal[T](rand.At(s.Seed, stream(s.Stream, momentumXY), p.id))
	z, _ := rand.Normal[T](rand.At(s.Seed, stream(s.Stream, momentumZ), p.id))
	p.u = p.u.Add([3]T{T(s.Spread[0]) * x, T(s.Spread[1]) * y, T(s.Spread[2]) * z})
	return p
}
