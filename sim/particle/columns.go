package particle

import (
	"unsafe"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/pusher"
)

// A particle is one macro particle in a kernel's registers.
type particle[T kernel.Float] struct {
	place  [3]T // in its assignment cell, from 0 to 1
	u      pusher.Vector[T]
	weight T
	tag    int32 // see [layout.tag]
	id     uint64
	freed  int32 // the electrons that an ion has lost since it was loaded
}

// A format says which attributes a species stores, and how many particles make a page.
type format struct {
	Dims int
	IDs  bool
	Ions bool // which have freed
	// Even particles all have one weight, which is not stored.
	Even bool
	Page int // a power of two
	// Words is the length of a [traveller].
	Words int
}

// A place is stored as a whole number of quanta, with room for 1 itself. That
// is what a float32 resolves in the far half of a cell, and leaves bits of a
// word for the tag.
const (
	quanta    = 1 << 24
	placeBits = 25
	placeMask = 1<<placeBits - 1
	tagBits   = 32 - placeBits // along each axis
)

// tagShare returns the bits of a tag that the word of one axis holds.
func tagShare(tag int32, axis int) uint32 { return uint32(tag>>(tagBits*axis)) << placeBits }

// wide reports whether T resolves less than a quantum everywhere in a cell.
func wide[T kernel.Float]() bool { return unsafe.Sizeof(T(0)) > 4 }

// snap rounds a distance within a cell to what can be stored. The current must
// be that of the stored path, or charge would not be conserved.
func snap[T kernel.Float](x T) T {
	if wide[T]() {
		return x
	}
	return kernel.RoundToEven(x*quanta) * (1.0 / quanta)
}

// columns are particles with an array for each attribute.
type columns[T kernel.Float] struct {
	format format
	words  [3][]uint32 // place and tag
	fine   [3][]T      // if T is wide, the rest of the place
	u      [3][]T
	weight []T
	even   T // the weight, if the format is even
	id     []uint64
	freed  []int32
}

// A record is a particle as it is stored.
type record[T kernel.Float] struct {
	words   [3]uint32
	fine, u [3]T
	weight  T
	id      uint64
	freed   int32
}

func (c columns[T]) read(i int) record[T] {
	r := record[T]{u: [3]T{c.u[0][i], c.u[1][i], c.u[2][i]}, weight: c.even}
	if !c.format.Even {
		r.weight = c.weight[i]
	}
	for axis := range c.format.Dims {
		if r.words[axis] = c.words[axis][i]; wide[T]() {
			r.fine[axis] = c.fine[axis][i]
		}
	}
	if c.format.IDs {
		r.id = c.id[i]
	}
	if c.format.Ions {
		r.freed = c.freed[i]
	}
	return r
}

func (c columns[T]) write(i int, r record[T]) {
	for axis := range c.format.Dims {
		if c.words[axis][i] = r.words[axis]; wide[T]() {
			c.fine[axis][i] = r.fine[axis]
		}
	}
	c.u[0][i], c.u[1][i], c.u[2][i] = r.u[0], r.u[1], r.u[2]
	if !c.format.Even {
		c.weight[i] = r.weight
	}
	if c.format.IDs {
		c.id[i] = r.id
	}
	if c.format.Ions {
		c.freed[i] = r.freed
	}
}

func (c columns[T]) tag(i int) int32 {
	var tag int32
	for axis := range c.format.Dims {
		tag |= int32(c.words[axis][i]>>placeBits) << (tagBits * axis)
	}
	return tag
}

func (c columns[T]) get(i int) particle[T] {
	p := c.read(i).particle(c.format.Dims)
	p.tag = c.tag(i)
	return p
}

// particle returns the record's, without its tag.
func (r record[T]) particle(dims int) particle[T] {
	p := particle[T]{u: r.u, weight: r.weight, id: r.id, freed: r.freed}
	for axis := range dims {
		if p.place[axis] = T(int32(r.words[axis]&placeMask)) * (1.0 / quanta); wide[T]() {
			p.place[axis] += r.fine[axis]
		}
	}
	return p
}

func (c columns[T]) set(i int, p particle[T]) {
	r := record[T]{u: p.u, weight: p.weight, id: p.id, freed: p.freed}
	for axis := range c.format.Dims {
		whole := int32(p.place[axis]*quanta) & placeMask // the mask keeps a NaN out of the tag
		r.words[axis] = tagShare(p.tag, axis) | uint32(whole)
		r.fine[axis] = p.place[axis] - T(whole)*(1.0/quanta)
	}
	c.write(i, r)
}

// perLine returns how many elements a cache line holds.
func perLine[E any]() int {
	var element E
	return 64 / int(unsafe.Sizeof(element))
}

// prefetch starts to bring n particles into the cache, from first. A format of no axes has only ids and freed.
func (c columns[T]) prefetch(first, n int) {
	for axis := range 3 {
		prefetch(c.words[axis], axis < c.format.Dims, first, n)
		prefetch(c.fine[axis], axis < c.format.Dims && wide[T](), first, n)
		prefetch(c.u[axis], c.format.Dims > 0, first, n)
	}
	prefetch(c.weight, c.format.Dims > 0 && !c.format.Even, first, n)
	prefetch(c.id, c.format.IDs, first, n)
	prefetch(c.freed, c.format.Ions, first, n)
}

func prefetch[E any](attribute []E, stored bool, first, n int) {
	for line := 0; stored && line < n/perLine[E](); line++ {
		kernel.Prefetch(attribute, first+line*perLine[E]())
	}
}

// A list collects particles in the memory of a block or group. It does not know the weight of even ones.
type list[T kernel.Float] struct {
	items  columns[T]
	length []int32 // one element
}

func newList[T kernel.Float](b kernel.Block, f format, capacity int) list[T] {
	c := columns[T]{format: f}
	if !f.Even {
		c.weight = kernel.Shared[T](b, capacity)
	}
	for axis := range 3 {
		c.u[axis] = kernel.Shared[T](b, capacity)
	}
	for axis := range f.Dims {
		if c.words[axis] = kernel.Shared[uint32](b, capacity); wide[T]() {
			c.fine[axis] = kernel.Shared[T](b, capacity)
		}
	}
	if f.IDs {
		c.id = kernel.Shared[uint64](b, capacity)
	}
	if f.Ions {
		c.freed = kernel.Shared[int32](b, capacity)
	}
	return list[T]{c, kernel.Shared[int32](b, 1)}
}

func (l list[T]) add(p particle[T]) { l.items.set(int(kernel.Next(&l.length[0])), p) }

func (l list[T]) size() int { return int(l.length[0]) }

// take removes as many whole batches as there are from the end of the list, and
// returns where they lie. batch is a power of two.
func (l list[T]) take(batch int) (first, n int) {
	length := l.size()
	first = length & (batch - 1)
	l.length[0] = int32(first)
	return first, length - first
}
