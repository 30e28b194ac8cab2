package particle

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/shape"
)

// A piece is a straight part of a particle's path that stays in one assignment
// cell, so that it touches a fixed set of nodes. Along an axis that the run
// lacks, from is 0 and to is the distance moved, in units of cΔt.
type piece[T kernel.Float] struct {
	from, to [3]T
	charge   T
}

// A path is a particle's move in one step, in one piece or two.
type path[T kernel.Float] struct {
	first, second piece[T]
	// step is the way from the first piece's cell to the second's: -1, 0 or 1 along each axis.
	step [3]int32
	// moves is false for a particle at rest, as much of a cold plasma is.
	moves bool
}

// split cuts a move where it leaves its cell. A move that crosses several
// faces goes by the edge or corner where they meet. If it crosses none, the
// second piece starts and ends where the first ends.
func split[T kernel.Float](dims int, place, move [3]T, charge T) path[T] {
	p := path[T]{first: piece[T]{from: place, charge: charge}, second: piece[T]{charge: charge}}
	var end [3]T
	var beyond, across T // distances along the axes on which a face is crossed
	for axis := range dims {
		move[axis] = snap(move[axis])
		end[axis] = place[axis] + move[axis]
		p.second.to[axis] = end[axis]
		if end[axis] < 0 {
			p.step[axis], p.second.to[axis] = -1, end[axis]+1
			beyond, across = beyond-end[axis], across-move[axis]
		}
		if end[axis] > 1 {
			p.step[axis], p.second.to[axis] = 1, end[axis]-1
			beyond, across = beyond+p.second.to[axis], across+move[axis]
		}
	}
	const tiny = 1e-30
	late := beyond / (across + tiny) // the share of the step that the second piece takes
	if late > 1 {
		late = 1 // an end just past 1 was rounded up; the pieces must still meet inside the cell
	}
	for axis := range 3 {
		rest := late * move[axis]
		p.moves = p.moves || move[axis] != 0
		switch {
		case axis >= dims:
			p.first.to[axis], p.second.to[axis] = move[axis]-rest, rest
		case p.step[axis] < 0:
			p.first.to[axis], p.second.from[axis] = 0, 1
		case p.step[axis] > 0:
			p.first.to[axis], p.second.from[axis] = 1, 0
		default:
			p.first.to[axis] = end[axis] - snap(rest)
			p.second.from[axis] = p.first.to[axis]
		}
	}
	return p
}

// A stencil is the nodes that a deposit touches: those of one assignment cell
// or, if wide, of two along each axis.
type stencil struct {
	layout
	wide bool
}

// extent returns the number of nodes along each axis that get component c of
// the current or, for c = -1, charge.
func (s stencil) extent(c int) (extent [3]int) {
	for axis := range extent {
		if extent[axis] = s.order(axis, c == axis) + 1; s.wide && axis < s.Dims {
			extent[axis]++
		}
	}
	return extent
}

// valuesBefore returns the number of values in the first c components of a current.
func (s stencil) valuesBefore(c int) int {
	var n int
	for earlier := range c {
		extent := s.extent(earlier)
		n += extent[0] * extent[1] * extent[2]
	}
	return n
}

// A flow is a charge's move as the nodes of a stencil see it along each axis:
// its weights at the start, and the share of it that passes each midpoint.
type flow[T kernel.Float] struct {
	stencil     stencil
	start, flux [3]shape.Weights[T]
	charge      T
}

func (p piece[T]) flow(l layout) flow[T] {
	f := flow[T]{stencil: stencil{layout: l}, charge: p.charge}
	for axis := range 3 {
		if axis < l.Dims {
			f.start[axis], f.flux[axis] = shape.At(l.Order, p.from[axis]), shape.Flux(l.Order, p.from[axis], p.to[axis])
		} else {
			f.start[axis][0], f.flux[axis][0] = 1, p.to[axis]
		}
	}
	return f
}

// flow returns that of the whole path, on the stencil that starts at the lower of its cells.
func (p path[T]) flow(l layout) flow[T] {
	f, second := p.first.flow(l), p.second.flow(l)
	f.stencil.wide = true
	for axis := range 3 {
		f.start[axis], f.flux[axis] = f.start[axis].Later(p.step[axis] < 0), f.flux[axis].Later(p.step[axis] < 0)
		for i, share := range second.flux[axis].Later(p.step[axis] > 0) {
			f.flux[axis][i] += share
		}
	}
	return f
}

// current writes the charge that flows past each point, by Esirkepov's
// decomposition: component after component, with x running fastest.
func (f flow[T]) current(values []T) {
	l, flux, mean := f.stencil, f.flux, f.start
	var change [3]shape.Weights[T]
	for axis := range l.Dims {
		nodes := l.extent(-1)[axis]
		change[axis] = shape.Change(nodes-1, flux[axis])
		for i := range nodes {
			mean[axis][i] += 0.5 * change[axis][i]
		}
	}
	for c := range 3 {
		u, v := (c+1)%3, (c+2)%3
		extent := l.extent(c)
		for k := range extent[2] {
			for j := range extent[1] {
				for i := range extent[0] {
					at := [3]int{i, j, k}
					// The mean over the step of the product of the two weights across the flow.
					across := mean[u][at[u]] * mean[v][at[v]]
					if u < l.Dims && v < l.Dims {
						across += change[u][at[u]] * (1.0 / 12) * change[v][at[v]]
					}
					values[l.valuesBefore(c)+(k*extent[1]+j)*extent[0]+i] = f.charge * flux[c][at[c]] * across
				}
			}
		}
	}
}

// tileSums are what the particles of one tile deposit, in the block's memory.
type tileSums[T kernel.Float] struct {
	layout layout
	values []T // parts of a deposit patch
}

func newTileSums[T kernel.Float](b kernel.Block, l layout, parts int) tileSums[T] {
	return tileSums[T]{l, kernel.Shared[T](b, parts*l.depositPatch().count())}
}

// add adds a box of values to one part, from the node with index first.
func (s tileSums[T]) add(part int, first int32, extent [3]int, values []T) {
	l, p := s.layout, s.layout.depositPatch()
	// The clamp changes nothing, but spares each row an index check.
	last := p.first([3]int32{int32(l.Tile[0] - 1 + p.margin[0]), int32(l.Tile[1] - 1 + p.margin[1]), int32(l.Tile[2] - 1 + p.margin[2])})
	s.addBox(part, int(min(max(first, 0), last)), extent, values)
}

func (s tileSums[T]) addBox(part, first int, extent [3]int, values []T) {
	p := s.layout.depositPatch()
	for k := range extent[2] {
		for j := range extent[1] {
			row := (k*extent[1] + j) * extent[0]
			kernel.AddTo(s.values[first+p.index(part, 0, j, k):], values[row:row+extent[0]])
		}
	}
}

// addCurrent deposits a flow whose first node has index first.
func (s tileSums[T]) addCurrent(b kernel.Block, first int32, f flow[T]) {
	l := f.stencil
	values := kernel.Local[T](b, l.valuesBefore(3))
	f.current(values)
	for c := range 3 {
		s.add(c, first, l.extent(c), values[l.valuesBefore(c):])
	}
}

// spread deposits an amount at a place in a cell of the tile: of component c of a current or, for c = -1, of charge.
func (s tileSums[T]) spread(b kernel.Block, c int, cell [3]int32, place [3]T, amount T) {
	l := s.layout
	extent := l.cellStencil().extent(c)
	x, y, z := shape.At(extent[0]-1, place[0]), shape.At(extent[1]-1, place[1]), shape.At(extent[2]-1, place[2])
	values := kernel.Local[T](b, extent[0]*extent[1]*extent[2])
	for k := range extent[2] {
		for j := range extent[1] {
			for i := range extent[0] {
				values[(k*extent[1]+j)*extent[0]+i] = amount * z[k] * y[j] * x[i]
			}
		}
	}
	s.add(max(c, 0), l.depositPatch().first(cell), extent, values)
}

// A depositor takes the paths of one group's particles to the tile's sums.
type depositor[T kernel.Float] struct {
	sums tileSums[T]
	// If the layout sums by cell, cells has the current of the first pieces in each
	// cell of the row, and waiting has the other pieces until they make a full batch.
	cells   []T
	waiting list[T]
}

func newDepositor[T kernel.Float](b kernel.Block, sums tileSums[T], page int) depositor[T] {
	d := depositor[T]{sums: sums}
	if l := sums.layout; l.sumsByCell() {
		d.cells = kernel.Shared[T](b, l.Tile[0]*l.cellValues())
		d.waiting = newList[T](b, format{Dims: l.Dims}, page+l.Batch-1)
	}
	return d
}

func (l layout) cellStencil() stencil { return stencil{layout: l} }

func (l layout) sumsByCell() bool { return l.ByCell && !l.Esirkepov }

// cellValues is the length of a piece's current, padded to whole cache lines.
func (l layout) cellValues() int { return ceilDiv(l.cellStencil().valuesBefore(3), 16) * 16 }

// add deposits the path of a particle that starts in a cell of the current row.
// A sparse row is not worth the sums by cell, and needs no [depositor.endRow].
func (d depositor[T]) add(b kernel.Block, cell [3]int32, p path[T], sparse bool) {
	l := d.sums.layout
	switch {
	case !p.moves:
		return
	case l.Esirkepov:
		for axis, step := range p.step {
			cell[axis] += min(step, 0)
		}
		d.sums.addCurrent(b, l.depositPatch().first(cell), p.flow(l))
		return
	case l.ByCell && !sparse:
		values := kernel.Local[T](b, l.cellStencil().valuesBefore(3))
		p.first.flow(l).current(values)
		kernel.AddTo(d.cells[int(cell[0])*l.cellValues():], values)
	default:
		d.addPiece(b, cell, p.first)
	}
	if p.step[0]|p.step[1]|p.step[2] != 0 {
		d.addPiece(b, [3]int32{cell[0] + p.step[0], cell[1] + p.step[1], cell[2] + p.step[2]}, p.second)
	}
}

func (d depositor[T]) addPiece(b kernel.Block, cell [3]int32, p piece[T]) {
	l := d.sums.layout
	if first := l.depositPatch().first(cell); l.ByCell {
		// A piece has as many numbers as a particle, so it can wait in a list of them.
		d.waiting.add(particle[T]{place: p.from, u: p.to, weight: p.charge, tag: first})
	} else {
		d.sums.addCurrent(b, first, p.flow(l))
	}
}

// drain deposits the whole batches of pieces.
func (d depositor[T]) drain(b kernel.Block, g kernel.Group, batch int) {
	if !d.sums.layout.sumsByCell() {
		return
	}
	first, n := d.waiting.take(batch)
	for i := range g.Lanes(n) {
		p := d.waiting.items.get(first + i)
		d.sums.addCurrent(b, p.tag, piece[T]{p.place, p.u, p.weight}.flow(d.sums.layout))
	}
}

// endRow moves the current of the row's cells to the tile's sums.
func (d depositor[T]) endRow(b kernel.Block, g kernel.Group, start [3]int32) {
	l := d.sums.layout.cellStencil()
	if !l.sumsByCell() {
		return
	}
	p := l.depositPatch()
	for cell := range g.Lanes(l.Tile[0]) {
		values := kernel.Local[T](b, l.valuesBefore(3))
		for first := 0; first < len(values); first += 64 { // the most that the compiler copies in registers
			copy(values[first:], d.cells[cell*l.cellValues()+first:][:min(len(values)-first, 64)])
		}
		for c := range 3 {
			d.sums.addBox(c, int(p.first(start))+cell, l.extent(c), values[l.valuesBefore(c):])
		}
	}
	for i := range g.Lanes(len(d.cells)) {
		d.cells[i] = 0
	}
}
