package particle

import "github.com/guanaco-hpc/guanaco/kernel"

// A chain is the particles of a bin or an outbox. Pages are numbered from 1, and 0 is none.
type chain struct {
	Count int32
	// Tail is the page of the last particle. Any that are linked after it are spare.
	Head, Tail int32
}

// A tileState is what a species records of a tile. An epoch numbers one
// operation on the plasma; a tile that has done its share skips the repeat that
// follows a shortage of pages.
type tileState struct {
	// It has Count particles. Movers changed rows in its last push.
	Count, Movers int32
	// These are the last epochs in which the tile counted what it is to add,
	// was loaded or pushed, had particles to push, and received them.
	Counted, Done, Occupied, Delivered int32
	// So many travellers are Arriving, in a list of which Newcomer is the first.
	Arriving int32
	Newcomer uint32
}

// The phases in which a tile can find too few pages.
const (
	sending = iota
	receiving
)

// A status is the state of a species' pool, and what its kernels tell the host.
type status struct {
	// Free is the number of pages on the stack, of which Taken have been handed
	// out and Claimed are promised to running blocks. Returned pages wait in a
	// list of their own, so that no block takes one that another still reads.
	Free, Taken, Claimed, Returned int32
	// Short is the largest claim that was refused in each phase, and Wanted the sum of them all.
	Short  [2]int32
	Wanted int64
	// Pushed counts particles.
	Pushed int64
	// Invalid is the complement of the first site at which a formula failed, or 0.
	Invalid uint64
	// Peak is the highest density loaded.
	Peak float64
}

// A store is a kernel's handle on the particles of one species.
type store[T kernel.Float] struct {
	Format  format `kernel:"const"`
	Words   [3]kernel.View[uint32]
	Fine, U [3]kernel.View[T]
	Weight  kernel.View[T]
	Even    T // takes the place of Weight, if the format says so
	ID      kernel.View[uint64]
	Freed   kernel.View[int32]
	// Links has the page that follows each in its chain.
	Links, Stack, Returned kernel.View[int32]
	// Bins has a chain for each row of each tile. Outboxes has two for each group
	// of each tile: of particles that stay in the tile, and that leave it.
	Bins, Outboxes kernel.View[chain]
	// Incoming has the number of particles that load has counted for each bin.
	Incoming kernel.View[int32]
	Tiles    kernel.View[tileState]
	// Statuses has an element for every species, of which this is number Species.
	Statuses kernel.View[status]
	Species  int
}

// A pool is a store within a kernel.
type pool[T kernel.Float] struct {
	items                  columns[T]
	links, stack, returned []int32
	statuses               []status
	species, page          int
}

func (s store[T]) open(b kernel.Block) pool[T] {
	c := columns[T]{format: s.Format, weight: s.Weight.In(b), even: s.Even, id: s.ID.In(b), freed: s.Freed.In(b)}
	for axis := range 3 {
		c.words[axis], c.fine[axis], c.u[axis] = s.Words[axis].In(b), s.Fine[axis].In(b), s.U[axis].In(b)
	}
	return pool[T]{c, s.Links.In(b), s.Stack.In(b), s.Returned.In(b), s.Statuses.In(b), s.Species, s.Format.Page}
}

// stalled reports whether a tile of one of the first n species could not send its particles.
func (p pool[T]) stalled(n int) bool {
	var short int32
	for species := range n {
		short |= p.statuses[species].Short[sending]
	}
	return short != 0
}

// claim reports whether the block may take up to n pages, until it calls
// release. A block claims before it changes anything, so one that is refused
// can run again when the host has grown the pool, with the same result.
func (p pool[T]) claim(n, phase int) bool {
	s := &p.statuses[p.species]
	claimed := kernel.AtomicAdd(&s.Claimed, int32(n))
	if int(claimed)+n+int(kernel.AtomicAdd(&s.Taken, 0)) <= int(s.Free) {
		return true
	}
	p.release(n)
	kernel.AtomicMax(&s.Short[phase], int32(max(n, 1)))
	kernel.AtomicAdd(&s.Wanted, int64(n))
	return false
}

func (p pool[T]) release(n int) { kernel.AtomicAdd(&p.statuses[p.species].Claimed, int32(-n)) }

// spare returns the first page of c that holds no particle, or 0.
func (p pool[T]) spare(c chain) int32 {
	if c.Tail == 0 {
		return c.Head
	}
	return p.links[c.Tail]
}

// setSpare returns c with the given page, or none, after its last particle.
func (p pool[T]) setSpare(c chain, page int32) chain {
	if c.Tail == 0 {
		c.Head = page
	} else {
		p.links[c.Tail] = page
	}
	return c
}

// extend gives n spare pages to a chain that has none. Those of one call tend to be adjacent in memory.
func (p pool[T]) extend(c chain, n int) chain {
	s := &p.statuses[p.species]
	bottom := int(s.Free-kernel.AtomicAdd(&s.Taken, int32(n))) - n
	var next int32
	for i := range n {
		page := p.stack[bottom+i]
		p.links[page], next = next, page
	}
	return p.setSpare(c, next)
}

// trim returns the spare pages of a chain to the pool.
func (p pool[T]) trim(c chain) chain {
	first := p.spare(c)
	if first == 0 {
		return c
	}
	for page := first; page != 0; page = p.links[page] {
		p.returned[kernel.AtomicAdd(&p.statuses[p.species].Returned, 1)] = page
	}
	return p.setSpare(c, 0)
}

// rewound returns an empty chain whose spare pages are all those of c.
func (c chain) rewound() chain { return chain{Head: c.Head} }

// append returns c with n more particles, which start at from's element first.
func (p pool[T]) append(g kernel.Group, c chain, from columns[T], first, n int) chain {
	for n > 0 {
		used := int(c.Count) & (p.page - 1)
		if used == 0 {
			if p.spare(c) == 0 {
				c = p.extend(c, 1)
			}
			c.Tail = p.spare(c)
		}
		to, run := int(c.Tail)*p.page+used, min(n, p.page-used)
		for i := range g.Lanes(run) {
			p.items.write(to+i, from.read(first+i))
		}
		c.Count += int32(run)
		first, n = first+run, n-run
	}
	return c
}

// drain moves the whole batches of a list to the end of c.
func (p pool[T]) drain(g kernel.Group, c chain, l list[T], batch int) chain {
	first, n := l.take(batch)
	return p.append(g, c, l.items, first, n)
}

// A cursor walks the pages of a chain.
type cursor struct {
	page int32
	left int // particles in this page and those after it
}

func (c chain) begin() cursor { return cursor{c.Head, int(c.Count)} }

func (p pool[T]) next(c cursor) cursor { return cursor{p.links[c.page], c.left - p.page} }

// span returns the index of the first particle of the cursor's page, and how many it holds.
func (p pool[T]) span(c cursor) (first, n int) { return int(c.page) * p.page, min(c.left, p.page) }

// eachPage visits the pages of one of a tile's bins, with the index of each one's
// first particle and their number. A CPU does not foresee the next page by
// itself, so its link and the given attributes are prefetched. At the end that
// page is the first of the bin so many rows on.
func (p pool[T]) eachPage(bins []chain, row, rowsOn int, wanted columns[T], visit func(first, n int)) {
	for at := bins[row].begin(); at.left > 0; at = p.next(at) {
		first, n := p.span(at)
		ahead := p.next(at).page
		if at.left == n && row+rowsOn < len(bins) {
			ahead = bins[row+rowsOn].Head
		}
		kernel.Prefetch(p.links, int(ahead))
		wanted.prefetch(int(ahead)*p.page, p.page)
		visit(first, n)
	}
}

// bins returns those of a tile.
func (s store[T]) bins(b kernel.Block, t tile) []chain {
	return s.Bins.In(b)[t.slot*t.layout.rows():][:t.layout.rows()]
}

// settle ends an operation, in one block. It puts the returned pages on the
// stack, and then the new pages from First up to Last, and clears the status.
type settle struct {
	Stack, Returned kernel.View[int32]
	Statuses        kernel.View[status]
	Species         int
	First, Last     int
}

func (k settle) Run(b kernel.Block) {
	stack, returned, s := k.Stack.In(b), k.Returned.In(b), k.Statuses.In(b)[k.Species]
	top := int(s.Free - s.Taken)
	for i := range b.Threads(int(s.Returned)) {
		stack[top+i] = returned[i]
	}
	top += int(s.Returned)
	for i := range b.Threads(k.Last - k.First) {
		stack[top+i] = int32(k.Last - 1 - i)
	}
	k.Statuses.In(b)[k.Species] = status{Free: int32(top + k.Last - k.First)}
}
