// Package core holds what package kernel shares with the compiler and the
// backends, and what programs outside this module must not be able to make.
package core

import (
	"errors"
	"reflect"
	"sync/atomic"
	"unsafe"
)

// A View is all that a kernel.View holds, whatever its element type.
type View struct {
	// Owner is the buffer that the view lies in, and nil for the zero View.
	Owner Owner
	// Offset, from the start of the buffer, and Len are in elements.
	Offset, Len int
}

// IsPlain reports whether values of t hold no pointers, and so may be the elements of a view.
func IsPlain(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return IsPlain(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !IsPlain(field.Type) {
				return false
			}
		}
		return true
	}
	return reflect.Bool <= t.Kind() && t.Kind() <= reflect.Complex128
}

// An Owner is a buffer on some device.
type Owner interface {
	// Host returns the buffer's first byte, or nil if Go code cannot address it.
	Host() unsafe.Pointer
}

// A Block is the state behind kernel.Block when Go itself runs a kernel.
type Block struct {
	Index, Count int
	GroupWidth   int
	// Seed, unless 0, shuffles the order of each parallel loop.
	Seed uint64
	// Cancel, unless nil, stops the kernel once it is not 0.
	Cancel *atomic.Uint32
}

// ErrCanceled is the failure of a launch that its cancel flag has stopped.
var ErrCanceled = errors.New("kernel canceled")

// Poll panics with [ErrCanceled] if the kernel is to stop. Only a panic leaves
// the loops that the kernel has put around a parallel one.
func (b *Block) Poll() {
	if b.Cancel != nil && b.Cancel.Load() != 0 {
		panic(ErrCanceled)
	}
}

// Options is kernel.Options.
type Options struct {
	// Unchecked leaves out index and slice checks. An index out of range then
	// corrupts memory.
	Unchecked bool
	// FastMath allows hardware approximations of division and square roots,
	// flushing denormals to zero, and any result from NaN or infinite operands.
	FastMath bool
}
