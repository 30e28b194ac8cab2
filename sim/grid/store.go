package grid

import (
	"github.com/guanaco-hpc/guanaco/internal/boxes"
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
	// These are the transfers of [Store.StartGuards], [Store.StartSums] and [Store.Slide].
	filling, summing, sliding boxes.Plan
	post                      post[T]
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
		s.planSlide()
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
	s.discard(s.filling, s.summing, s.sliding)
	device.Free(s.runner, s.Data)
	device.Free(s.runner, s.reach)
}

// Padded returns this rank's cells and their guards.
func (s *Store[T]) Padded() Box { return s.padded }

// shareOf returns the points that a rank has under a split.
func (s *Store[T]) shareOf(split Split, rank int) Box {
	return s.shape.Points(split.share(s.grid.Whole(), rank))
}

// planSlide has each rank hand the one behind it that one's new cells and guards.
func (s *Store[T]) planSlide() {
	axis, guard := s.grid.Window.Axis, s.shape.Guard
	lo, hi := s.cells.Lo[axis], s.cells.Hi[axis]
	back, out, in := 0, s.padded.Range(axis, lo, lo+guard+1), s.padded.Range(axis, hi-1, hi+guard)
	if s.grid.Window.Sign < 0 {
		back, out, in = 1, s.padded.Range(axis, hi-1-guard, hi), s.padded.Range(axis, lo-guard, lo+1)
	}
	if peer, ok := s.grid.Across(axis, back); ok && s.shareOf(s.split, peer).Count() > 0 {
		s.sliding.Out.Add(peer, out)
	}
	if peer, ok := s.grid.Across(axis, 1-back); ok && s.shareOf(s.split, peer).Count() > 0 {
		s.sliding.In.Add(peer, in)
	}
}

// Slide moves the array one cell with the window. The cells that enter the box are zero.
func (s *Store[T]) Slide() {
	if s.cells.Count() == 0 {
		return
	}
	s.send(s.Array, transfer{plan: &s.sliding, n: s.shape.Parts})

	axis, sign, slack := s.grid.Window.Axis, s.grid.Window.Sign, s.Data.Len()-s.length
	leaving, home := s.cells.Lo[axis], 0
	if sign < 0 {
		leaving, home = s.cells.Hi[axis]-1, slack
	}
	if s.sliding.Out.Cells > 0 { // then the cells that leave stay on as guards
		leaving -= sign * s.shape.Guard
	}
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
	var plan boxes.Plan
	for peer := range s.split.owners(old.split.share(g.Whole(), s.split.Rank)) {
		plan.Out.Add(peer, old.cells.Within(s.shareOf(s.split, peer)))
	}
	for peer := range old.split.owners(g.Own()) {
		plan.In.Add(peer, s.cells.Within(s.shareOf(old.split, peer)))
	}
	for part := range s.shape.Parts {
		s.send(old.Array, transfer{plan: &plan, first: part, n: 1})
		s.Finish()
	}
	old.Free()
	s.discard(plan) // The buffers of those messages are far larger than guards need.
}

// Kernels returns those of [Store.Clear], [Store.FillGuards] and [Store.NotFinite].
func (s *Store[T]) Kernels() []kernel.Kernel {
	kernels := []kernel.Kernel{erase[T]{}, wrap[T]{Guard: s.shape.Guard}, findNotFinite[T]{}}
	if s.filling.Out.Cells > 0 {
		kernels = append(kernels, boxes.Pack[T]{}, boxes.Unpack[T]{}, add[T]{})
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
