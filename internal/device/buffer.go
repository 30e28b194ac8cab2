package device

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/internal/core"
	"github.com/guanaco-hpc/guanaco/kernel"
)

// A Buffer is device memory with a count of the tasks that use it. It is the
// core.Owner of every view.
type Buffer struct {
	*allocation
	host   unsafe.Pointer
	onHost bool
	lease  *lease       // nil unless the buffer is from a pool
	state  atomic.Int64 // use for each enqueued task, plus freed
}

const freed, use = 1, 2

// An allocation is the part of a buffer that its device lists. Keeping the two
// apart lets the garbage collector notice a buffer that was never freed.
type allocation struct {
	device *Device
	memory backend.Memory // nil if there is none on the device
	size   int            // of the device's own memory
}

// Alloc returns size zeroed bytes, for which it empties the pools if it must.
func (d *Device) Alloc(size int) (*Buffer, error) {
	b, err := d.alloc(size)
	if !errors.Is(err, backend.ErrOutOfMemory) {
		return b, err
	}
	before, _ := d.Usage()
	d.mu.Lock()
	queues := slices.Clone(d.queues)
	d.mu.Unlock()
	for _, q := range queues {
		if err := q.Trim(); err != nil {
			return nil, err
		}
	}
	if live, _ := d.Usage(); live >= before {
		return nil, err
	}
	return d.alloc(size)
}

func (d *Device) alloc(size int) (*Buffer, error) {
	return d.newBuffer(size, func() (backend.Memory, error) {
		live, _ := d.Usage()
		if total := d.properties.MemoryBytes; total > 0 && int64(size) > total-live {
			return nil, fmt.Errorf("%w: %d bytes asked for, with %d of %d in use", backend.ErrOutOfMemory, size, live, total)
		}
		if size == 0 {
			return nil, nil
		}
		return d.driver.Alloc(size)
	})
}

// Wrap takes charge of size bytes that the backend made some other way.
func (d *Device) Wrap(m backend.Memory, size int) (*Buffer, error) {
	if s, ok := m.(backend.Sizer); ok && s.Size() < size {
		return nil, fmt.Errorf("that is %d bytes, and the memory has %d", size, s.Size())
	}
	if d.holds(m) {
		return nil, errors.New("the memory belongs to another buffer, which may free it: take a Slice of that one")
	}
	return d.newBuffer(size, func() (backend.Memory, error) { return m, nil })
}

func (d *Device) holds(m backend.Memory) bool {
	if !reflect.ValueOf(m).Comparable() {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for a := range d.allocations {
		if a.memory == m {
			return true
		}
	}
	return false
}

func (d *Device) newBuffer(size int, obtain func() (backend.Memory, error)) (*Buffer, error) {
	b := &Buffer{allocation: &allocation{device: d, size: size}}
	err := d.Use(func() (err error) {
		if b.memory, err = obtain(); err != nil || b.memory == nil {
			return err
		}
		b.host = b.memory.Host()
		d.mu.Lock()
		defer d.mu.Unlock()
		d.allocations[b.allocation] = struct{}{}
		d.live += int64(size)
		d.peak = max(d.peak, d.live)
		return nil
	})
	if err != nil {
		return nil, err
	}
	// Nobody is left to hear of a failure.
	runtime.AddCleanup(b, func(a *allocation) { _ = a.free() }, b.allocation)
	return b, nil
}

// Usage returns the bytes that buffers hold now, and the most that they have held.
func (d *Device) Usage() (live, peak int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.live, d.peak
}

// free returns the memory to the backend, unless that has been done.
func (a *allocation) free() error {
	if err := a.device.Use(a.freeInUse); !errors.Is(err, ErrClosed) {
		return err
	}
	return nil
}

func (a *allocation) freeInUse() error {
	d := a.device
	d.mu.Lock()
	_, held := d.allocations[a]
	if held {
		delete(d.allocations, a)
		d.live -= int64(a.size)
	}
	d.mu.Unlock()
	if !held {
		return nil
	}
	return a.memory.Free()
}

// Host implements core.Owner.
func (b *Buffer) Host() unsafe.Pointer { return b.host }

// Device returns the device that the buffer is on.
func (b *Buffer) Device() *Device { return b.device }

// Memory returns the backend's allocation, which is nil for an empty buffer.
func (b *Buffer) Memory() backend.Memory { return b.memory }

// Retain keeps the memory until Release, or fails if Free has been called.
func (b *Buffer) Retain() error {
	if b.state.Add(use)&freed != 0 {
		return errors.Join(ErrFreed, b.Release())
	}
	return nil
}

// Release undoes Retain, and completes a Free that had to wait for it.
func (b *Buffer) Release() error {
	if b.state.Add(-use) == freed {
		return b.dispose()
	}
	return nil
}

// dispose follows the last use of a buffer that has been freed.
func (b *Buffer) dispose() error {
	if b.lease != nil {
		return b.lease.end()
	}
	return b.free()
}

// Free releases the memory as soon as no task uses it.
func (b *Buffer) Free() error {
	switch old := b.state.Or(freed); {
	case old&freed != 0:
		return ErrFreed
	case old == 0:
		return b.dispose()
	case b.lease != nil && !b.lease.strayed.Load():
		return b.lease.offer()
	}
	return nil
}

// View returns a view of the first n elements of b.
func View[T any](b *Buffer, n int) kernel.View[T] {
	v := core.View{Owner: b, Len: n}
	return *(*kernel.View[T])(unsafe.Pointer(&v))
}

// A Span is a range of a buffer, whatever its element type.
type Span struct {
	Buffer *Buffer // nil for the zero View
	// Offset and Len are in elements.
	Offset, Len, ElemSize int
}

// SpanOf returns the range that a view covers.
func SpanOf[T any](view kernel.View[T]) Span {
	v := *(*core.View)(unsafe.Pointer(&view))
	b, _ := v.Owner.(*Buffer)
	return Span{Buffer: b, Offset: v.Offset, Len: v.Len, ElemSize: int(unsafe.Sizeof(*new(T)))}
}

// Size returns the length in bytes.
func (s Span) Size() int { return s.Len * s.ElemSize }

// View returns the range as a backend sees it.
func (s Span) View() backend.View {
	if s.Len == 0 {
		return backend.View{}
	}
	v := backend.View{Memory: s.Buffer.memory, Offset: s.Offset * s.ElemSize, Len: s.Len}
	if s.Buffer.host != nil {
		v.Host = unsafe.Add(s.Buffer.host, v.Offset)
	}
	return v
}
