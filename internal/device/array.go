package device

import (
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/internal/core"
	"github.com/guanaco-hpc/guanaco/kernel"
)

// An Array is a buffer with its element type: the state behind acc.Buffer.
type Array[T any] struct{ view kernel.View[T] }

// View returns all the elements.
func (a *Array[T]) View() kernel.View[T] { return a.view }

// NewArray validates a request for n elements and has obtain supply their bytes.
func NewArray[T any](d *Device, n int, obtain func(size int) (*Buffer, error)) (*Array[T], error) {
	t := reflect.TypeFor[T]()
	if d == nil {
		return nil, fmt.Errorf("allocating %d × %v: the device is nil", n, t)
	}
	var b *Buffer
	var err error
	switch size := int(t.Size()); {
	case !core.IsPlain(t):
		err = errors.New("the type holds pointers: use numbers, bools, and arrays and structs of them")
	case size == 0:
		err = errors.New("the type is empty")
	case n < 0:
		err = errors.New("the length is negative")
	case n > math.MaxInt/size:
		err = ErrUnaddressable
	default:
		b, err = obtain(n * size)
	}
	if err != nil {
		return nil, fmt.Errorf("allocating %d × %v on %v: %w", n, t, d, err)
	}
	return &Array[T]{View[T](b, n)}, nil
}

// ErrUnaddressable is the error of a size that overflows.
var ErrUnaddressable = fmt.Errorf("%w: that is more than can be addressed", backend.ErrOutOfMemory)
