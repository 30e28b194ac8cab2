package particle

import "github.com/guanaco-hpc/guanaco/kernel"

// This file has the kernels that turn particles into travellers and back.

// emigrate takes the particles that leave the rank from the outboxes, to a
// stretch of Words for each neighbour. It changes no outbox, so it can first run only to count.
type emigrate[T kernel.Float] struct {
	Tiling tiling
	Store  store[T]
	// Peers has the number of the neighbour that lies in each of [boxes.Ways].
	Peers kernel.View[int32]
	// Ends has, for each neighbour and then each of so many Species, where its words end so far.
	Ends    kernel.View[int64]
	Species int
	// Words is empty for a count.
	Words kernel.View[uint32]
}

func (k emigrate[T]) Run(b kernel.Block) {
	l, f, pool := k.Tiling.Layout, k.Store.Format, k.Store.open(b)
	peers, ends, words := k.Peers.In(b), k.Ends.In(b), k.Words.In(b)
	for block := b.Index(); block < k.Tiling.Span.Count(); block += b.Count() {
		t := k.Tiling.tile(block)
		if !t.foreign([3]int32{-1, -1, -1}) && !t.foreign([3]int32{int32(t.size[0]), int32(t.size[1]), int32(t.size[2])}) {
			continue
		}
		for g := range b.Groups(l.Groups) {
			for at := k.Store.Outboxes.In(b)[(t.slot*l.Groups+g.Index())*2+1].begin(); at.left > 0; at = pool.next(at) {
				first, n := pool.span(at)
				for i := range g.Lanes(n) {
					cell, leaves := l.exit(pool.items.tag(first + i))
					if !leaves {
						continue
					}
					peer := peers[13+t.beyond(0, cell[0])+3*t.beyond(1, cell[1])+9*t.beyond(2, cell[2])]
					if to := kernel.AtomicAdd(&ends[int(peer)*k.Species+pool.species], int64(f.Words)); len(words) > 0 {
						depart(k.Tiling.Rings, t, cell, pool.items.read(first+i)).write(f, words, int(to))
					}
				}
			}
		}
	}
}

// unload copies the particles of some tiles, from First, to Words, bin by bin in the order in which they are stored.
type unload[T kernel.Float] struct {
	Tiling tiling
	Store  store[T]
	First  int
	// Starts has the place in Words for each tile.
	Starts kernel.View[int64]
	Words  kernel.View[uint32]
	// Release returns the tiles' pages to the pool, after which the tiles are of no use.
	Release bool
}

func (k unload[T]) Run(b kernel.Block) {
	l, f, t, pool := k.Tiling.Layout, k.Store.Format, k.Tiling.tile(k.First+b.Index()), k.Store.open(b)
	bins, words := k.Store.bins(b, t), k.Words.In(b)
	for g := range b.Groups(1) {
		to := int(k.Starts.In(b)[b.Index()])
		for row := range bins {
			for at := bins[row].begin(); at.left > 0; at = pool.next(at) {
				first, n := pool.span(at)
				for i := range g.Lanes(n) {
					cell := l.cell(l.rowStart(row), pool.items.tag(first+i))
					depart(k.Tiling.Rings, t, cell, pool.items.read(first+i)).write(f, words, to+i*f.Words)
				}
				to += n * f.Words
			}
		}
	}
	if !k.Release {
		return
	}
	for g := range b.Groups(l.rows()) {
		pool.trim(bins[g.Index()].rewound())
	}
	for g := range b.Groups(2 * l.Groups) {
		pool.trim(k.Store.Outboxes.In(b)[t.slot*2*l.Groups+g.Index()].rewound())
	}
}

// enlist puts each of Count travellers, from First in Words, on its tile's list,
// in their order if there is one block. In place of its cell a traveller then
// has a tag, and in its first word where the next on the list lies.
type enlist[T kernel.Float] struct {
	Tiling       tiling
	Store        store[T]
	Words        kernel.View[uint32]
	First, Count int
}

func (k enlist[T]) Run(b kernel.Block) {
	l, f, words, tiles := k.Tiling.Layout, k.Store.Format, k.Words.In(b), k.Store.Tiles.In(b)
	for i := range b.Elements(k.Count) {
		at := k.First + (k.Count-1-i)*f.Words
		slot, cell := k.Tiling.locate(readTraveller[T](f, words, at).cell)
		for axis := range l.Dims {
			word := words[at+l.Dims+axis]
			words[at+l.Dims+axis] = word | tagShare(l.tag(0, cell), axis)
		}
		words[at] = kernel.AtomicSwap(&tiles[slot].Newcomer, uint32(at))
		kernel.AtomicAdd(&tiles[slot].Arriving, 1)
	}
}

// admit takes the travellers on each tile's list to its bins.
type admit[T kernel.Float] struct {
	Tiling tiling
	Store  store[T]
	Words  kernel.View[uint32]
}

func (k admit[T]) Run(b kernel.Block) {
	l, f, t, pool := k.Tiling.Layout, k.Store.Format, k.Tiling.tile(b.Index()), k.Store.open(b)
	state, words := &k.Store.Tiles.In(b)[t.slot], k.Words.In(b)
	arriving := int(state.Arriving)
	pages := arriving/pool.page + min(arriving, l.rows())
	if arriving == 0 || !pool.claim(pages, receiving) {
		return
	}
	l.Arrivals = maxPage
	for g := range b.Groups(1) {
		places, batch := kernel.Shared[uint32](b, l.Arrivals), newList[T](b, f, l.Arrivals).items
		s, next := newSorter(b, l, batch, pool, k.Store.bins(b, t)), state.Newcomer
		for left := arriving; left > 0; left -= l.Arrivals {
			n := min(left, l.Arrivals)
			for i := range n {
				places[i], next = next, words[next]
			}
			for i := range g.Lanes(n) {
				batch.write(i, readTraveller[T](f, words, int(places[i])).record)
			}
			s.offer(g, 0, n, 0)
			s.flush(g)
		}
	}
	state.Count, state.Arriving = state.Count+int32(arriving), 0
	pool.release(pages)
}
