package particle

import "github.com/guanaco-hpc/guanaco/kernel"

// deliver brings each tile the particles that the outboxes hold for it.
type deliver[T kernel.Float] struct {
	Tiling tiling
	Store  store[T]
	Epoch  int32
	// Sources is the number of outboxes that may hold some. It is not a constant,
	// since nothing is gained by unrolling the loops over them.
	Sources int
}

func (k deliver[T]) Run(b kernel.Block) {
	l, t, pool := k.Tiling.Layout, k.Tiling.tile(b.Index()), k.Store.open(b)
	state := &k.Store.Tiles.In(b)[t.slot]
	if state.Delivered == k.Epoch || pool.stalled(pool.species+1) {
		return
	}
	var offered int
	for source := range k.Sources {
		offered += int(k.outbox(b, t, source).Count)
	}
	bins := k.Store.bins(b, t)
	if offered > 0 {
		pages := offered/pool.page + min(offered, l.rows())
		if !pool.claim(pages, receiving) {
			return
		}
		state.Count += k.receive(b, t, pool, bins)
		pool.release(pages)
	}
	if state.Occupied == k.Epoch {
		for g := range b.Groups(l.rows()) {
			bins[g.Index()] = pool.trim(bins[g.Index()])
		}
	}
	state.Delivered = k.Epoch
}

// outbox returns one of those from which a tile receives. The particles in it
// that are bound for the tile have left their own in direction source/Groups.
func (k deliver[T]) outbox(b kernel.Block, t tile, source int) chain {
	l := k.Tiling.Layout
	direction, far := source/l.Groups, 1
	if direction == l.directions()/2 {
		far = 0
	}
	var from [3]stretch
	for axis := range l.Dims {
		from[axis] = k.Tiling.stretch(axis, t.position[axis]+1-direction%3)
		direction /= 3
	}
	return k.Store.Outboxes.In(b)[(k.Tiling.slot(from[0], from[1], from[2])*l.Groups+source%l.Groups)*2+far]
}

// receive appends the tile's arrivals to its bins and returns their number.
func (k deliver[T]) receive(b kernel.Block, t tile, pool pool[T], bins []chain) int32 {
	l := k.Tiling.Layout
	var received int32
	for g := range b.Groups(1) {
		s := newSorter(b, l, pool.items, pool, bins)
		for source := range k.Sources {
			for at := k.outbox(b, t, source).begin(); at.left > 0; at = pool.next(at) {
				first, n := pool.span(at)
				if s.room() < n {
					received += s.flush(g)
				}
				s.offer(g, first, n, source/l.Groups)
			}
		}
		received += s.flush(g)
	}
	return received
}
