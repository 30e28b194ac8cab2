package comm

import (
	"context"
	"errors"
	"fmt"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/internal/boxes"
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

// A Halo fills the rim of each rank's part of a field from its neighbours, across
// faces, edges and corners. Kernels move the cells, so the package that declares
// T must call [kernel.Register]. One goroutine at a time may use it.
type Halo[T any] struct {
	port    *Port
	tag     int
	size    kernel.Index3
	out, in haloSide[T]
	closed  bool

	field    kernel.View3[T]
	requests []*Request // the receives and then the sends
	started  bool
}

// A haloSide is the messages that go out, or those that come in, with their memory.
type haloSide[T any] struct {
	boxes.Side
	buffer kernel.View[T]
	frees  []func() error
}

func (s *haloSide[T]) allocate(p *Port) error {
	table, err := acc.Alloc[boxes.Slot](p.queue.Device(), len(s.Boxes))
	if err != nil {
		return err
	}
	s.Table, s.frees = table.View(), append(s.frees, table.Free)
	buffer, err := acc.Alloc[T](p.queue.Device(), s.Cells)
	if err != nil {
		return err
	}
	s.buffer, s.frees = buffer.View(), append(s.frees, buffer.Free)
	return p.copy(queue.Upload(table, s.Boxes))
}

func (s *haloSide[T]) move(field kernel.View3[T]) boxes.Move[T] {
	array := boxes.Array[T]{Data: field.Flat(), Row: field.Layout().RowPitch, Plane: field.Layout().PlanePitch}
	return boxes.Move[T]{Array: array, Parts: 1, Boxes: s.Table, Buffer: s.buffer}
}

// NewHalo prepares exchanges under a tag for a part of that size, halos
// included. Neighbours along one axis must have the same size along the others.
func NewHalo[T any](p *Port, tag int, layout HaloLayout, size kernel.Index3) (*Halo[T], error) {
	cells, ranks := [3]int{size.X, size.Y, size.Z}, boxes.Layout{Periodic: layout.Periodic}
	var own boxes.Box
	for axis, width := range layout.Width {
		if width < 0 || cells[axis] < max(3*width, 1) {
			return nil, fmt.Errorf("comm: %d cells along %c cannot hold two halos of %d and as many of their own", cells[axis], "XYZ"[axis], width)
		}
		own, ranks.Ranks[axis] = own.Range(axis, width, cells[axis]-width), max(layout.Ranks[axis], 1)
	}
	if (boxes.Box{Hi: ranks.Ranks}).Count() != p.comm.Size() {
		return nil, fmt.Errorf("comm: a halo's layout has %v parts, and there are %d ranks", layout.Ranks, p.comm.Size())
	}
	plan := ranks.Rim(p.comm.Rank(), own, own, layout.Width)
	h := &Halo[T]{port: p, tag: tag, size: size}
	h.out.Side, h.in.Side = plan.Out, plan.In
	if err := errors.Join(h.out.allocate(p), h.in.allocate(p)); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// Start packs the field behind the tasks in the port's queue, waits for that,
// and starts the messages. Kernels enqueued before [Halo.Wait] run beside them,
// and may use every cell but those of the halo.
func (h *Halo[T]) Start(field kernel.View3[T]) error {
	if h.closed {
		return ErrClosed
	}
	if h.started {
		return errors.New("comm: a halo exchange starts before the last has been waited for")
	}
	if field.Size() != h.size {
		return fmt.Errorf("comm: a halo for fields of %v cells is given one of %v", h.size, field.Size())
	}
	_ = h.port.queue.Enqueue(queue.Over(h.out.Cells, boxes.Pack[T](h.out.move(field)))) // Wait reports any error.
	if err := h.port.queue.Wait(context.Background()); err != nil {
		return err
	}
	h.field, h.requests, h.started = field, h.requests[:0], true
	for _, m := range h.in.Messages {
		h.requests = append(h.requests, startReceive(h.port, m.Peer, h.tag, h.in.buffer.Slice(m.First, m.First+m.N), nil))
	}
	for _, m := range h.out.Messages {
		h.requests = append(h.requests, startSend(h.port, m.Peer, h.tag, h.out.buffer.Slice(m.First, m.First+m.N), false, nil))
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
	if h.closed {
		return ErrClosed
	}
	for i, m := range h.in.Messages {
		if err := h.requests[i].filled(m.N); err != nil {
			return err
		}
	}
	return h.port.queue.Enqueue(queue.Over(h.in.Cells, boxes.Unpack[T](h.in.move(h.field))))
}

// Close frees the halo's buffers, once the tasks on them have run.
func (h *Halo[T]) Close() (err error) {
	if h.closed {
		return nil
	}
	h.closed = true
	for _, free := range append(h.out.frees, h.in.frees...) {
		err = errors.Join(err, free())
	}
	return err
}
