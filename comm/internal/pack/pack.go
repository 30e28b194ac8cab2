// Package pack holds the kernels that move the rim of a field to and from messages.
package pack

import (
	"embed"

	"github.com/guanaco-hpc/guanaco/kernel"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

// A Box is cells of a field, from Lo up to Hi, which lie densely in a buffer from Offset on.
type Box struct {
	Lo, Hi kernel.Index3
	Offset int
}

// Len returns the number of cells.
func (x Box) Len() int { return (x.Hi.X - x.Lo.X) * (x.Hi.Y - x.Lo.Y) * (x.Hi.Z - x.Lo.Z) }

func (x Box) index(p kernel.Index3) int {
	return x.Offset + ((p.Z-x.Lo.Z)*(x.Hi.Y-x.Lo.Y)+p.Y-x.Lo.Y)*(x.Hi.X-x.Lo.X) + p.X - x.Lo.X
}

// Pack copies boxes of a field to a buffer.
type Pack[T any] struct {
	Field  kernel.View3[T]
	Boxes  kernel.View[Box]
	Buffer kernel.View[T]
}

// Run implements [kernel.Kernel].
func (k Pack[T]) Run(b kernel.Block) {
	field, buffer := k.Field.In(b), k.Buffer.In(b)
	for _, box := range k.Boxes.In(b) {
		for p := range b.Elements3(box.Lo, box.Hi) {
			buffer[box.index(p)] = field.At(p.X, p.Y, p.Z)
		}
	}
}

// Unpack copies the other way.
type Unpack[T any] Pack[T]

// Run implements [kernel.Kernel].
func (k Unpack[T]) Run(b kernel.Block) {
	field, buffer := k.Field.In(b), k.Buffer.In(b)
	for _, box := range k.Boxes.In(b) {
		for p := range b.Elements3(box.Lo, box.Hi) {
			field.Set(p.X, p.Y, p.Z, buffer[box.index(p)])
		}
	}
}
