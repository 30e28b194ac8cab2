package kernel

import (
	"fmt"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/internal/core"
)

// A View is a kernel's handle on elements of a device buffer. The zero View is empty.
type View[T any] struct {
	// Without T among the fields, a view could be converted to one of larger
	// elements, which would reach past its buffer.
	_    [0]*T
	view core.View
}

// Len returns the number of elements.
func (v View[T]) Len() int { return v.view.Len }

// In returns the elements. Host code has no Block, so it cannot touch device memory.
func (v View[T]) In(b Block) []T {
	if b.state == nil {
		panic("kernel: View.In called outside a kernel")
	}
	if v.view.Len == 0 {
		return nil
	}
	return unsafe.Slice((*T)(v.view.Owner.Host()), v.view.Offset+v.view.Len)[v.view.Offset:]
}

// Slice returns the view of elements lo to hi, exclusive. It is for host code,
// and panics as slicing does; a kernel slices the result of [View.In].
func (v View[T]) Slice(lo, hi int) View[T] {
	if lo < 0 || hi < lo || hi > v.view.Len {
		panic(fmt.Sprintf("kernel: View.Slice(%d, %d) out of range with length %d", lo, hi, v.view.Len))
	}
	v.view.Offset, v.view.Len = v.view.Offset+lo, hi-lo
	return v
}

// Shared returns n zeroed elements that the items of the block share or, when
// called in a Groups loop, the lanes of that group. n must follow from
// constants and the kernel's fields; the code is compiled for each value.
func Shared[T any](_ Block, n int) []T { return make([]T, n) }

// Local returns n zeroed elements that belong to the code that calls it: in a
// parallel loop, to that item alone. n must be a constant to the compiler. If
// every index is one too, the elements are registers.
func Local[T any](_ Block, n int) []T { return make([]T, n) }

// AddTo adds values to the first elements of dst. Items may add to the same or
// overlapping places at once. The length of values must be a constant to the
// compiler, which makes a few whole-row additions of it on a CPU.
func AddTo[T Number](dst, values []T) {
	dst = dst[:len(values):len(dst)]
	const unrolled = 64 // the compiler leaves a longer loop a loop
	for run := range (len(values) + unrolled - 1) / unrolled {
		for i, v := range values[run*unrolled : min((run+1)*unrolled, len(values))] {
			dst[run*unrolled+i] += v
		}
	}
}

// Prefetch hints that s[i] will be needed soon. It never changes a result, and i
// may be out of range. The CPU backends act on it where s lies in a view.
func Prefetch[T any](s []T, i int) { _, _ = s, i }
