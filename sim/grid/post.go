package grid

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// A route is the boxes of cells that go to one rank in one message, and those that come from it in another.
type route struct {
	peer    int
	out, in []Box
}

// A transfer takes n parts, from first, along some routes. mode says what becomes of them there.
type transfer struct {
	routes   []route
	first, n int
	mode     mode
}

// A post holds the messages of a store, of which one transfer at a time is under way.
type post[T kernel.Float] struct {
	out, in kernel.View[T]
	transfer
}

// send starts a transfer from an array to this store on other ranks.
func (s *Store[T]) send(from Array[T], t transfer) {
	count := func(boxes []Box) (n int) {
		for _, box := range boxes {
			n += t.n * box.Count()
		}
		return n
	}
	var out, in int
	for _, r := range t.routes {
		out, in = out+count(r.out), in+count(r.in)
	}
	p := &s.post
	p.transfer = t
	device.Reserve(s.runner, "cells to send", &p.out, out)
	device.Reserve(s.runner, "cells received", &p.in, in)
	out, in = 0, 0
	for _, r := range t.routes {
		if n := count(r.in); n > 0 {
			device.Receive(s.runner, r.peer, device.Cells, p.in, in, n)
			in += n
		}
	}
	for _, r := range t.routes {
		out = s.ferry(ferry[T]{Mode: packing, Array: from.From(t.first), Parts: t.n, Packed: p.out, First: out}, r.out...)
	}
	out = 0
	for _, r := range t.routes {
		if n := count(r.out); n > 0 {
			device.Send(s.runner, r.peer, device.Cells, p.out, out, n)
			out += n
		}
	}
}

// Finish waits for the transfer that is under way, if any, and puts what it brings in place.
func (s *Store[T]) Finish() {
	p := &s.post
	if p.routes == nil || !s.runner.Await(device.Cells) {
		return
	}
	var in int
	for _, r := range p.routes {
		in = s.ferry(ferry[T]{Mode: p.mode, Array: s.From(p.first), Parts: p.n, Packed: p.in, First: in}, r.in...)
	}
	p.routes = nil
}

// ferry runs k on boxes that follow each other in its Packed, and returns where they end.
func (s *Store[T]) ferry(k ferry[T], boxes ...Box) int {
	for _, k.Box = range boxes {
		s.Launch(k.Box, k)
		k.First += k.Parts * k.Box.Count()
	}
	return k.First
}

// A mode is one way in which [ferry] moves values.
type mode int

const (
	packing mode = iota
	unpacking
	adding
)

// ferry moves a box of cells between an array and Packed, where they lie from
// First, part after part, with x running fastest.
type ferry[T kernel.Float] struct {
	Mode   mode `kernel:"const"`
	Array  Array[T]
	Parts  int
	Box    Box
	Packed kernel.View[T]
	First  int
}

func (k ferry[T]) Run(b kernel.Block) {
	data, packed := k.Array.Data.In(b), k.Packed.In(b)
	for at := range b.Elements3(k.Box.Bounds()) {
		for part := range k.Parts {
			i, j := k.Array.Index(part, Cell(at)), k.First+part*k.Box.Count()+k.Box.index(Cell(at))
			switch k.Mode {
			case packing:
				packed[j] = data[i]
			case unpacking:
				data[i] = packed[j]
			case adding:
				Accumulate(&data[i], packed[j])
			}
		}
	}
}

// Accumulate adds to an element that no other item touches, which spares a GPU the atomic of +=.
func Accumulate[T kernel.Float](element *T, x T) {
	old := *element
	*element = old + x
}
