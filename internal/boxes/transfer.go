// Package boxes moves boxes of cells between the arrays of different ranks. It
// says who is whose neighbour, which cells go in which message, and has the
// kernels that pack and unpack them. Its callers own the buffers and send the messages.
package boxes

import (
	"embed"

	"github.com/guanaco-hpc/guanaco/kernel"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

// A Plan is what one rank sends and receives in a transfer.
type Plan struct{ Out, In Side }

// A Side is boxes that follow each other in a buffer, and the messages that they
// make up. It counts cells, each of which takes an element for every part that is moved.
type Side struct {
	Messages []Message
	Boxes    []Slot
	Cells    int
	// Table is for the caller's copy of Boxes on the device.
	Table kernel.View[Slot]
}

// A Message is the N cells of a side, from First, that go to one rank or come from it.
type Message struct{ Peer, First, N int }

// A Slot is a box whose cells lie in a buffer from First on, part after part.
type Slot struct {
	Box
	First int
}

// Add appends a box, unless it is empty. Those that follow each other for one peer share a message.
func (s *Side) Add(peer int, box Box) {
	n := box.Count()
	if n == 0 {
		return
	}
	if len(s.Messages) == 0 || s.Messages[len(s.Messages)-1].Peer != peer {
		s.Messages = append(s.Messages, Message{Peer: peer, First: s.Cells})
	}
	s.Messages[len(s.Messages)-1].N += n
	s.Boxes, s.Cells = append(s.Boxes, Slot{box, s.Cells}), s.Cells+n
}

// A Move pairs boxes of an array's first parts with their places in a buffer.
type Move[T any] struct {
	Array  Array[T]
	Parts  int
	Boxes  kernel.View[Slot]
	Buffer kernel.View[T]
}

// Each visits a block's share of the pairs. Blocks do not wait for each other
// between boxes, so boxes that are written must not overlap.
func (m Move[T]) Each(b kernel.Block, visit func(inArray, inBuffer *T)) {
	data, buffer := m.Array.Data.In(b), m.Buffer.In(b)
	for _, box := range m.Boxes.In(b) {
		for at := range b.Elements3(box.Bounds()) {
			cell := [3]int{at.X, at.Y, at.Z}
			for part := range m.Parts {
				visit(&data[m.Array.Index(part, cell)], &buffer[m.Parts*box.First+part*box.Count()+box.Index(cell)])
			}
		}
	}
}

// Pack copies from the array to the buffer.
type Pack[T any] Move[T]

// Run implements [kernel.Kernel].
func (k Pack[T]) Run(b kernel.Block) {
	Move[T](k).Each(b, func(inArray, inBuffer *T) { *inBuffer = *inArray })
}

// Unpack copies the other way.
type Unpack[T any] Move[T]

// Run implements [kernel.Kernel].
func (k Unpack[T]) Run(b kernel.Block) {
	Move[T](k).Each(b, func(inArray, inBuffer *T) { *inArray = *inBuffer })
}
