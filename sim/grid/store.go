package grid

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// align is the number of elements that rows are padded to, so that a row starts on a cache line.
const align = 16

// A Shape says what a [Store] holds.
type Shape struct {
	// Parts quantities lie on a lattice, with Guard more points on each side.
	Lattice
	Parts, Guard int
	// Slides is set if the values stay in the lab frame under a window.
	Slides bool
}

// A Store owns the memory of an [Array] for this rank's share of a lattice. The
// window slides the array through that memory, which is zero wherever the array is not.
type Store[T kernel.Float] struct {
	Array[T]
	runner *device.Runner
	name   string
	grid   *Grid
	shape  Shape
	split  Split // for which it is laid out
	cells  Box   // this rank's points
	padded Box   // and their guards
	// The array takes length elements, of which the first is Data[start].
	start, length int
	// reach is where [Store.NotFinite] gets its answer.
	reach kernel.View[int32]
	// filling and summing are the routes of [Store.StartGuards] and [Store.StartSums].
	filling, summing []route
	post             post[T]
}

// NewStore allocates one that checkpoints hold under the name, which no other may have.
func NewStore[T kernel.Float](r *device.Runner, name string, g *Grid, shape Shape) *Store[T] {
	s := NewUnsaved[T](r, name, g, shape)
	r.KeepDivided(name, s)
	return s
}

// NewScratch allocates quantities on the whole grid, with guards, that neither slide nor are saved.
func NewScratch[T kernel.Float](r *device.Runner, name string, g *Grid, parts int) *Store[T] {
	return NewUnsaved[T](r, name, g, Shape{Lattice: All(g.Whole()), Parts: parts, Guard: g.Guard})
}

// NewUnsaved allocates one that checkpoints leave out.
func NewUnsaved[T kernel.Float](r *device.Runner, name string, g *Grid, shape Shape) *Store[T] {
	s := &Store[T]{runner: r, name: name, grid: g, shape: shape, split: g.Split, cells: shape.Points(g.Own())}
	if s.padded = s.cells; s.cells.Count() == 0 {
		return s
	}
	for axis := range g.Dims {
		s.padded = s.padded.Range(axis, s.cells.Lo[axis]-shape.Guard, s.cells.Hi[axis]+shape.Guard)
	}
	size := s.padded.Size()
	if s.Row = size[0]; s.Row > align/2 {
		s.Row = (s.Row + align - 1) / align * align
	}
	s.Plane = s.Row * size[1]
	s.Part = (s.Plane*size[2]+align-1)/align*align | align // an odd number of lines spreads the parts over the cache's sets
	s.length = align + shape.Parts*s.Part
	var slack int
	if shape.Slides && g.Window.Sign != 0 {
		// The array is copied back after it has slid through an eighth of its length.
		stride := s.Stride(g.Window.Axis)
		slack = max(s.length/8/stride, 1) * stride
	}
	if g.Window.Sign < 0 {
		s.start = slack
	}
	s.Origin = s.start + align - s.cells.Lo[0] - s.padded.Lo[1]*s.Row - s.padded.Lo[2]*s.Plane
	s.Data = device.Alloc[T](r, name, s.length+slack)
	if shape.Guard > 0 {
		s.planGuards()
	}
	return s
}

// Free releases the memory.
func (s *Store[T]) Free() {
	for _, view := range [...]kernel.View[T]{s.Data, s.post.out, s.post.in} {
		device.Free(s.runner, view)
	}
	device.Free(s.runner, s.reach)
}

// Padded returns this rank's cells and their guards.
func (s *Store[T]) Padded() Box { return s.padded }

// shareOf returns the points that a rank has under a split.
func (s *Store[T]) shareOf(split Split, rank int) Box {
	return s.shape.Points(split.share(s.grid.Whole(), rank))
}

// Slide moves the array one cell with the window. The cells that enter the box are zero.
func (s *Store[T]) Slide() {
	if s.cells.Count() == 0 {
		return
	}
	// A rank hands the one behind it that one's new cells and guards.
	axis, sign, guard := s.grid.Window.Axis, s.grid.Window.Sign, s.shape.Guard
	lo, hi, back, home, slack := s.cells.Lo[axis], s.cells.Hi[axis], 0, 0, s.Data.Len()-s.length
	leaving, out, in := lo, s.padded.Range(axis, lo, lo+guard+1), s.padded.Range(axis, hi-1, hi+guard)
	if sign < 0 {
		back, home = 1, slack
		leaving, out, in = hi-1, s.padded.Range(axis, hi-1-guard, hi), s.padded.Range(axis, lo-guard, lo+1)
	}
	var routes []route
	if peer, ok := s.grid.Across(axis, back); ok && s.shareOf(s.split, peer).Count() > 0 {
		routes, leaving = append(routes, route{peer: peer, out: []Box{out}}), leaving-sign*guard
	}
	if peer, ok := s.grid.Across(axis, 1-back); ok && s.shareOf(s.split, peer).Count() > 0 {
		routes = append(routes, route{peer: peer, in: []Box{in}})
	}
	s.send(s.Array, transfer{routes, 0, s.shape.Parts, unpacking})

	s.Clear(0, s.shape.Parts, s.padded.Plane(axis, leaving))
	step := sign * s.Stride(axis)
	if next := s.start + step; next < 0 || next > slack {
		device.Move(s.runner, s.name, &s.Data, s.Data.Len(), s.start, s.start+s.length, home)
		step += home - s.start
	}
	s.start += step
	s.Origin += step
	s.Finish()
}

// Follow lays the store out for the grid's new split, and moves the cells, but not the guards, to their new ranks.
func (s *Store[T]) Follow() {
	old, g := *s, s.grid
	*s = *NewUnsaved[T](s.runner, s.name, g, s.shape)
	var routes []route
	for peer := range s.split.owners(old.split.share(g.Whole(), s.split.Rank)) {
		routes = append(routes, route{peer: peer, out: []Box{old.cells.Within(s.shareOf(s.split, peer))}})
	}
	for peer := range old.split.owners(g.Own()) {
		routes = append(routes, route{peer: peer, in: []Box{s.cells.Within(s.shareOf(old.split, peer))}})
	}
	for part := range s.shape.Parts {
		s.send(old.Array, transfer{routes, part, 1, unpacking})
		s.Finish()
	}
	// The buffers of those messages are far larger than guards need.
	old.Free()
	device.Free(s.runner, s.post.out)
	device.Free(s.runner, s.post.in)
	s.post = post[T]{}
}

// Kernels returns those of [Store.Clear], [Store.FillGuards] and [Store.NotFinite].
func (s *Store[T]) Kernels() []kernel.Kernel {
	kernels := []kernel.Kernel{erase[T]{}, wrap[T]{Guard: s.shape.Guard}, findNotFinite[T]{}}
	if s.filling != nil {
		kernels = append(kernels, ferry[T]{Mode: packing}, ferry[T]{Mode: unpacking}, ferry[T]{Mode: adding})
	}
	return kernels
}

// Launch runs a kernel that visits a box of cells, unless that is empty.
func (s *Store[T]) Launch(box Box, k kernel.Kernel) {
	if n := box.Count(); n > 0 {
		s.runner.Enqueue(queue.Over(n, k))
	}
}

// Clear zeroes n parts, from first, in what this rank has of a box, guards included.
func (s *Store[T]) Clear(first, n int, box Box) {
	box = box.Within(s.padded)
	s.Launch(box, erase[T]{s.From(first), n, box})
}

type erase[T kernel.Float] struct {
	Array Array[T]
	Parts int
	Box   Box
}

func (k erase[T]) Run(b kernel.Block) {
	data := k.Array.Data.In(b)
	for at := range b.Elements3(k.Box.Bounds()) {
		for part := range k.Parts {
			data[k.Array.Index(part, Cell(at))] = 0
		}
	}
}
