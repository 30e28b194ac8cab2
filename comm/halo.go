package comm

import (
	"context"
	"errors"
	"fmt"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm/internal/pack"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// A HaloLayout says how the parts of a field lie on the ranks. Its axes are X, Y and Z.
type HaloLayout struct {
	// Ranks is how many parts there are along each axis, and 0 counts as 1. Ranks
	// are numbered with X running fastest.
	Ranks [3]int
	// Width is how many cells at each end of an axis belong to the neighbour there.
	Width [3]int
	// Periodic joins the ends of an axis. Otherwise the outer halos are left alone.
	Periodic [3]bool
}

// neighbour returns the rank that lies a step of -1, 0 or 1 along each axis from another.
func (l HaloLayout) neighbour(rank int, step [3]int) (int, bool) {
	found, stride := 0, 1
	for axis, n := range l.Ranks {
		n = max(n, 1)
		at := rank/stride%n + step[axis]
		if step[axis] != 0 && l.Width[axis] == 0 || (at < 0 || at == n) && !l.Periodic[axis] {
			return 0, false
		}
		found += (at + n) % n * stride
		stride *= n
	}
	return found, true
}

// box returns the cells on one side of a part: of its halo, or of its own next to that.
func (l HaloLayout) box(size, side [3]int, halo bool) pack.Box {
	var lo, hi [3]int
	for axis, width := range l.Width {
		lo[axis], hi[axis] = width, size[axis]-width
		if side[axis] < 0 {
			hi[axis] = lo[axis] + width
		} else if side[axis] > 0 {
			lo[axis] = hi[axis] - width
		}
		if halo {
			lo[axis] += side[axis] * width
			hi[axis] += side[axis] * width
		}
	}
	return pack.Box{Lo: kernel.Index3{X: lo[0], Y: lo[1], Z: lo[2]}, Hi: kernel.Index3{X: hi[0], Y: hi[1], Z: hi[2]}}
}

// A Halo fills the rim of each rank's part of a field from its neighbours, across
// faces, edges and corners. One goroutine at a time may use it.
type Halo[T any] struct {
	port    *Port
	tag     int
	size    kernel.Index3
	out, in haloSide[T]

	field    kernel.View3[T]
	requests []*Request // the receives and then the sends
	started  bool
}

// A haloSide is the messages that go out, or those that come in.
type haloSide[T any] struct {
	peers  []int
	boxes  []pack.Box
	cells  int
	table  *acc.Buffer[pack.Box]
	buffer *acc.Buffer[T]
}

func (s *haloSide[T]) add(peer int, box pack.Box) {
	box.Offset = s.cells
	s.peers, s.boxes, s.cells = append(s.peers, peer), append(s.boxes, box), s.cells+box.Len()
}

func (s *haloSide[T]) allocate(p *Port) (err error) {
	if s.table, err = acc.Alloc[pack.Box](p.queue.Device(), len(s.boxes)); err != nil {
		return err
	}
	if s.buffer, err = acc.Alloc[T](p.queue.Device(), s.cells); err != nil {
		return err
	}
	return p.copy(queue.Upload(s.table, s.boxes))
}

func (s *haloSide[T]) message(i int) kernel.View[T] {
	return s.buffer.View().Slice(s.boxes[i].Offset, s.boxes[i].Offset+s.boxes[i].Len())
}

func (s *haloSide[T]) kernel(field kernel.View3[T]) pack.Pack[T] {
	return pack.Pack[T]{Field: field, Boxes: s.table.View(), Buffer: s.buffer.View()}
}

// NewHalo prepares exchanges under a tag for a part of that size, halos
// included. Neighbours along one axis must have the same size along the others.
func NewHalo[T any](p *Port, tag int, layout HaloLayout, size kernel.Index3) (*Halo[T], error) {
	cells, parts := [3]int{size.X, size.Y, size.Z}, 1
	for axis, width := range layout.Width {
		if width < 0 || cells[axis] < max(3*width, 1) {
			return nil, fmt.Errorf("comm: %d cells along %c cannot hold two halos of %d and as many of their own", cells[axis], "XYZ"[axis], width)
		}
		parts *= max(layout.Ranks[axis], 1)
	}
	if parts != p.comm.Size() {
		return nil, fmt.Errorf("comm: a halo's layout has %v parts, and there are %d ranks", layout.Ranks, p.comm.Size())
	}
	h := &Halo[T]{port: p, tag: tag, size: size}
	// Senders and receivers list messages by the way that they travel, so one
	// tag serves even where a rank is the neighbour on several sides.
	for i := range 27 {
		way := [3]int{i%3 - 1, i/3%3 - 1, i/9 - 1}
		if way == [3]int{} {
			continue
		}
		if to, ok := layout.neighbour(p.comm.Rank(), way); ok {
			h.out.add(to, layout.box(cells, way, false))
		}
		back := [3]int{-way[0], -way[1], -way[2]}
		if from, ok := layout.neighbour(p.comm.Rank(), back); ok {
			h.in.add(from, layout.box(cells, back, true))
		}
	}
	if err := errors.Join(h.out.allocate(p), h.in.allocate(p)); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// Start packs the field behind the tasks in the port's queue, waits for that,
// and starts the messages. Kernels enqueued before [Halo.Wait] run beside them,
// and may use every cell but those of the halo.
func (h *Halo[T]) Start(field kernel.View3[T]) error {
	if h.out.buffer == nil {
		return ErrClosed
	}
	if h.started {
		return errors.New("comm: a halo exchange starts before the last has been waited for")
	}
	if field.Size() != h.size {
		return fmt.Errorf("comm: a halo for fields of %v cells is given one of %v", h.size, field.Size())
	}
	_ = h.port.queue.Enqueue(queue.Over(h.out.cells, h.out.kernel(field))) // Wait reports any error.
	if err := h.port.queue.Wait(context.Background()); err != nil {
		return err
	}
	h.field, h.requests, h.started = field, h.requests[:0], true
	for i, from := range h.in.peers {
		h.requests = append(h.requests, startReceive(h.port, from, h.tag, h.in.message(i), nil))
	}
	for i, to := range h.out.peers {
		h.requests = append(h.requests, startSend(h.port, to, h.tag, h.out.message(i), false, nil))
	}
	return nil
}

// Wait waits for the messages, and enqueues the kernel that fills the halo.
func (h *Halo[T]) Wait() error {
	if !h.started {
		return errors.New("comm: no halo exchange has started")
	}
	h.started = false
	if err := WaitAll(h.requests...); err != nil {
		return err
	}
	if h.in.buffer == nil {
		return ErrClosed
	}
	for i, box := range h.in.boxes {
		if err := h.requests[i].filled(box.Len()); err != nil {
			return err
		}
	}
	return h.port.queue.Enqueue(queue.Over(h.in.cells, pack.Unpack[T](h.in.kernel(h.field))))
}

// Close frees the halo's buffers, once the tasks on them have run.
func (h *Halo[T]) Close() error { return errors.Join(h.out.free(), h.in.free()) }

func (s *haloSide[T]) free() (err error) {
	if s.table != nil {
		err = s.table.Free()
	}
	if s.buffer != nil {
		err = errors.Join(err, s.buffer.Free())
	}
	s.table, s.buffer = nil, nil
	return err
}
