package particle

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/pusher"
)

// push moves the particles of a species by one step and deposits their current.
// Those that leave their row go to an outbox, unless the block can take them to
// their new bin itself. Those that leave the rank wait in an outbox for
// [emigrate], and those that leave the box are gone.
type push[T kernel.Float] struct {
	Tiling  tiling
	Store   store[T]
	Force   force[T]
	Patches patches[T]
	Epoch   int32
	Courant [3]T
	// Local is about how many particles that change rows within a tile its block
	// keeps in its own memory. It is 0 if the block has more than one group.
	Local int `kernel:"const"`
	// Gates is nil if the species has none.
	Gates witness[T]
}

func (k push[T]) Run(b kernel.Block) {
	l, t, pool := k.Tiling.Layout, k.Tiling.tile(b.Index()), k.Store.open(b)
	state, outboxes := &k.Store.Tiles.In(b)[t.slot], k.Store.Outboxes.In(b)[t.slot*2*l.Groups:]
	// Waiting for the earlier species keeps the order in which currents are summed.
	if state.Done == k.Epoch || pool.stalled(pool.species) {
		return
	}
	count := int(state.Count)
	if count == 0 {
		for g := range b.Groups(2 * l.Groups) {
			outboxes[g.Index()] = pool.trim(outboxes[g.Index()].rewound())
		}
		state.Movers, state.Done = 0, k.Epoch
		return
	}
	pages := count/pool.page + 2*l.Groups + min(count, l.rows())
	if !pool.claim(pages, sending) {
		return
	}

	fields, sums := k.Force.load(b, k.Tiling.Rings, t), newTileSums[T](b, l, 3)
	bins := k.Store.bins(b, t)
	next := k.Tiling.tile(b.Index() + 1)
	var stayed, delivered int32
	for g := range b.Groups(l.Groups) {
		m := k.newMover(b, t, pool, fields, sums)
		nearBox, farBox := outboxes[2*g.Index()].rewound(), outboxes[2*g.Index()+1].rewound()
		for row := g.Index(); row < l.rows(); row += l.Groups {
			bin, start := bins[row], l.rowStart(row)
			if bin.Count == 0 {
				continue
			}
			if l.ByCell {
				k.Force.foresee(b, next, row)
			}
			// The particles that stay are written over pages that have been read.
			kept, sparse := bin.rewound(), int(bin.Count) <= l.Batch/2
			pool.eachPage(bins, row, l.Groups, pool.items, func(first, n int) {
				m.accelerate(g, start, first, n)
				m.move(b, g, start, first, n, sparse)
				m.current.drain(b, g, l.Batch)
				kept = pool.drain(g, kept, m.staying, 1)
				farBox = pool.drain(g, farBox, m.far, l.Batch)
				if m.near.size() >= k.Local+l.Batch {
					nearBox = pool.drain(g, nearBox, m.near, 1)
				}
			})
			if !sparse {
				m.current.endRow(b, g, start)
			}
			bins[row] = kept
			stayed += kept.Count
		}
		m.current.drain(b, g, 1)
		if k.Local > 0 {
			delivered += m.deliver(b, g, bins)
		}
		outboxes[2*g.Index()] = pool.trim(nearBox)
		outboxes[2*g.Index()+1] = pool.trim(pool.drain(g, farBox, m.far, 1))
	}
	for c := range 3 {
		sums.fold(b, t, c, -1, c)
	}
	k.Patches.save(b, t, sums, k.Epoch)
	state.Count, state.Movers, state.Done, state.Occupied = stayed+delivered, int32(count)-stayed, k.Epoch, k.Epoch
	kernel.AtomicAdd(&pool.statuses[pool.species].Pushed, int64(count))
	pool.release(pages)
}

// A mover is what one group needs to push a page of particles.
type mover[T kernel.Float] struct {
	tile    tile
	pool    pool[T]
	courant [3]T
	fields  tileFields[T]
	current depositor[T]
	gates   witness[T]
	// moves has how many cells each particle of the page goes along each axis.
	moves [3][]T
	// The particles that stay in their row, in their tile, and in the box.
	staying, near, far list[T]
}

func (k push[T]) newMover(b kernel.Block, t tile, pool pool[T], fields tileFields[T], sums tileSums[T]) mover[T] {
	f, waiting := k.Store.Format, t.layout.Batch-1
	return mover[T]{
		tile: t, pool: pool, courant: k.Courant, fields: fields, gates: k.Gates,
		current: newDepositor(b, sums, f.Page),
		moves:   [3][]T{kernel.Shared[T](b, f.Page), kernel.Shared[T](b, f.Page), kernel.Shared[T](b, f.Page)},
		staying: newList[T](b, f, f.Page),
		near:    newList[T](b, f, f.Page+waiting+k.Local),
		far:     newList[T](b, f, f.Page+waiting),
	}
}

// accelerate updates the momenta of n particles, from first, of the row that
// starts at start. It ends in a long wait for roots and quotients; in a loop of
// its own, a CPU starts on the next vector meanwhile.
func (m mover[T]) accelerate(g kernel.Group, start [3]int32, first, n int) {
	for i := range g.Lanes(n) {
		p := m.pool.items.get(first + i)
		u := m.fields.accelerate(m.tile.layout.cell(start, p.tag), p)
		v := u.Scale(1 / pusher.Gamma(u))
		for axis := range 3 {
			m.pool.items.u[axis][first+i], m.moves[axis][i] = u[axis], m.courant[axis]*v[axis]
		}
	}
}

// move deposits the current of the particles that accelerate has seen, and puts
// each in the list that its new place calls for.
func (m mover[T]) move(b kernel.Block, g kernel.Group, start [3]int32, first, n int, sparse bool) {
	t, l := m.tile, m.tile.layout
	for i := range g.Lanes(n) {
		p := m.pool.items.get(first + i)
		cell := l.cell(start, p.tag)
		fromCell, from := cell, p.place
		if outside(t, cell, p.place) {
			m.report(b, fromCell, from, cell, p)
			continue // the window has passed it
		}
		move := [3]T{m.moves[0][i], m.moves[1][i], m.moves[2][i]}
		bounce(t, cell, &p, &move)
		path := split(l.Dims, p.place, move, m.fields.charge(p)*p.weight)
		m.current.add(b, cell, path, sparse)

		p.place = path.second.to
		for axis := range l.Dims {
			cell[axis] += path.step[axis]
		}
		m.report(b, fromCell, from, cell, p)
		if outside(t, cell, p.place) {
			continue
		}
		if path.step[1]|path.step[2] == 0 && uint32(cell[0]) < uint32(t.size[0]) && !t.foreign(cell) {
			p.tag = cell[0]
			m.staying.add(p)
			continue
		}
		tag, leaves := t.address(cell)
		if p.tag = tag; leaves {
			m.far.add(p)
		} else {
			m.near.add(p)
		}
	}
}

func (m mover[T]) report(b kernel.Block, fromCell [3]int32, from [3]T, cell [3]int32, p particle[T]) {
	if m.gates != nil {
		m.gates.see(b, m.tile, fromCell, from, cell, p)
	}
}

// deliver appends the particles that have changed rows within the tile to their
// bins, which must all have been pushed, and returns their number.
func (m mover[T]) deliver(b kernel.Block, g kernel.Group, bins []chain) int32 {
	l, n := m.tile.layout, m.near.size()
	s := newSorter(b, l, m.near.items, m.pool, bins)
	for first := 0; first < n; first += l.Arrivals {
		s.offer(g, first, min(n-first, l.Arrivals), l.directions()/2)
		s.flush(g)
	}
	return int32(n)
}
