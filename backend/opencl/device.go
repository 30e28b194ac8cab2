package opencl

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/cgen"
)

type device struct {
	*hardware
	target  cgen.Target
	context uintptr
	// zeroing is the command queue that clears new buffers.
	zeroing uintptr
	// allocated counts the bytes of the buffers that Alloc made and that are not yet freed.
	allocated atomic.Int64
}

// newDevice takes over one reference to the context.
func newDevice(h *hardware, context uintptr) (backend.Device, error) {
	d := &device{hardware: h, context: context}
	var err error
	if d.target, err = h.defaults(); err == nil {
		d.zeroing, err = d.newQueue()
	}
	if err != nil {
		return nil, errors.Join(err, check("clReleaseContext", cl.ReleaseContext.Fast(context)))
	}
	return d, nil
}

func (d *device) newQueue() (uintptr, error) {
	return create("clCreateCommandQueue", cl.CreateCommandQueue, d.context, d.id, 0)
}

func (d *device) Properties() backend.Properties { return d.properties(d.target) }

func (d *device) Close() error {
	return errors.Join(
		check("clReleaseCommandQueue", cl.ReleaseCommandQueue.Fast(d.zeroing)),
		check("clReleaseContext", cl.ReleaseContext.Fast(d.context)))
}

type memory struct {
	device *device
	handle uintptr
	size   int
	// wrapped is set for a buffer made elsewhere, which device.allocated does not count.
	wrapped bool
	// mapping is held while the buffer is mapped. OpenCL forbids a second mapping
	// for writing, and PoCL mixes up any two, and then returns a wild address.
	mapping sync.Mutex
}

func (d *device) Alloc(size int) (backend.Memory, error) {
	m, err := d.alloc(size)
	if err != nil {
		return nil, fmt.Errorf("%d bytes, with %d of %d in use and at most %d in one buffer: %w",
			size, d.allocated.Load(), d.memoryBytes, d.maxAlloc, err)
	}
	return m, nil
}

func (d *device) alloc(size int) (*memory, error) {
	if int64(size) > d.maxAlloc {
		return nil, backend.ErrOutOfMemory
	}
	size = (size + 3) &^ 3 // for the updates of bytes that cgen makes through words
	// A CPU driver's allocations always succeed, and the system kills the process later.
	if d.allocated.Add(int64(size)) > d.memoryBytes {
		d.allocated.Add(-int64(size))
		return nil, backend.ErrOutOfMemory
	}
	handle, err := create("clCreateBuffer", cl.CreateBuffer, d.context, memReadWrite, uintptr(size), 0)
	if err != nil {
		d.allocated.Add(-int64(size))
		return nil, err
	}
	m := &memory{device: d, handle: handle, size: size}
	// A driver allocates at first use, so this is also where a lack of memory shows.
	if err = fill(d.zeroing, handle, 0, size, make([]byte, 4)); err == nil {
		err = check("clFinish", cl.Finish.Fast(d.zeroing))
	}
	if err != nil {
		return nil, errors.Join(err, m.Free())
	}
	return m, nil
}

// fill repeats a pattern whose length is a power of two, up to maxPattern.
func fill(queue, buffer uintptr, offset, size int, pattern []byte) error {
	return check("clEnqueueFillBuffer", cl.EnqueueFillBuffer.Call(queue, buffer,
		uintptr(unsafe.Pointer(&pattern[0])), uintptr(len(pattern)), uintptr(offset), uintptr(size), 0, 0, 0))
}

const maxPattern = 128

func (m *memory) Host() unsafe.Pointer { return nil }

// Size lets acc.Wrap refuse a length that the buffer does not have.
func (m *memory) Size() int { return m.size }

func (m *memory) Free() error {
	if !m.wrapped {
		m.device.allocated.Add(-int64(m.size))
	}
	return check("clReleaseMemObject", cl.ReleaseMemObject.Fast(m.handle))
}

// handleOf returns the cl_mem of one of this backend's memories, or 0 for nil.
func handleOf(m backend.Memory) uintptr {
	if m == nil {
		return 0
	}
	return m.(*memory).handle
}
