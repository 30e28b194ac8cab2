package grid

import (
	"github.com/guanaco-hpc/guanaco/internal/boxes"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// A transfer takes n parts, from first, where a plan says. There they replace
// what the cells hold, or are added to it.
type transfer struct {
	plan     *boxes.Plan
	first, n int
	adds     bool
}

// A post holds the messages of a store, of which one transfer at a time is under way.
type post[T kernel.Float] struct {
	out, in kernel.View[T]
	transfer
}

// send starts a transfer from an array to this store on other ranks.
func (s *Store[T]) send(from Array[T], t transfer) {
	p, out, in := &s.post, &t.plan.Out, &t.plan.In
	if out.Cells+in.Cells == 0 {
		return
	}
	p.transfer = t
	device.Reserve(s.runner, "cells to send", &p.out, t.n*out.Cells)
	device.Reserve(s.runner, "cells received", &p.in, t.n*in.Cells)
	for _, m := range in.Messages {
		device.Receive(s.runner, m.Peer, device.Cells, p.in, t.n*m.First, t.n*m.N)
	}
	if out.Cells > 0 {
		s.runner.Enqueue(queue.Over(out.Cells, boxes.Pack[T](s.move(out, from.From(t.first), t.n, p.out))))
	}
	for _, m := range out.Messages {
		device.Send(s.runner, m.Peer, device.Cells, p.out, t.n*m.First, t.n*m.N)
	}
}

// Finish waits for the transfer that is under way, if any, and puts what it brings in place.
func (s *Store[T]) Finish() {
	p := &s.post
	if p.plan == nil {
		return
	}
	in := &p.plan.In
	m := s.move(in, s.From(p.first), p.n, p.in)
	if p.plan = nil; !s.runner.Await(device.Cells) || in.Cells == 0 {
		return
	}
	if !p.adds {
		s.runner.Enqueue(queue.Over(in.Cells, boxes.Unpack[T](m)))
		return
	}
	// The cells at an edge get sums from several ranks, which must take turns.
	for i, slot := range in.Boxes {
		m.Boxes = in.Table.Slice(i, i+1)
		s.Launch(slot.Box, add[T](m))
	}
}

// move pairs the boxes of a side with a buffer. Their table goes to the device at its first use.
func (s *Store[T]) move(side *boxes.Side, a Array[T], parts int, buffer kernel.View[T]) boxes.Move[T] {
	if side.Table.Len() == 0 {
		side.Table = device.Upload(s.runner, "boxes of cells", side.Boxes)
	}
	return boxes.Move[T]{Array: a, Parts: parts, Boxes: side.Table, Buffer: buffer}
}

// discard frees the buffers of the post, and the tables of some plans.
func (s *Store[T]) discard(plans ...boxes.Plan) {
	device.Free(s.runner, s.post.out)
	device.Free(s.runner, s.post.in)
	s.post = post[T]{}
	for _, p := range plans {
		device.Free(s.runner, p.Out.Table)
		device.Free(s.runner, p.In.Table)
	}
}

// add is [boxes.Unpack] for sums.
type add[T kernel.Float] boxes.Move[T]

func (k add[T]) Run(b kernel.Block) {
	boxes.Move[T](k).Each(b, func(inArray, inBuffer *T) { Accumulate(inArray, *inBuffer) })
}
