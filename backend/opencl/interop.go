package opencl

import (
	"errors"
	"fmt"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/internal/dynlib"
)

// ErrForeign is the error for a device, memory or stream of another backend or context.
var ErrForeign = errors.New("it does not belong to this OpenCL device")

func own[T any](what string, x any) (T, error) {
	mine, ok := x.(T)
	if !ok {
		return mine, fmt.Errorf("%s %T: %w", what, x, ErrForeign)
	}
	return mine, nil
}

// Handles returns the cl_context and cl_device_id of what acc.Device.Backend
// returns. They are valid until the device is closed.
func Handles(dev backend.Device) (context, id uintptr, err error) {
	d, err := own[*device]("device", dev)
	if err != nil {
		return 0, 0, err
	}
	return d.context, d.id, nil
}

// Mem returns the cl_mem of what acc.Buffer.Memory returns. It is valid until the buffer is freed.
func Mem(mem backend.Memory) (uintptr, error) {
	m, err := own[*memory]("memory", mem)
	if err != nil {
		return 0, err
	}
	return m.handle, nil
}

// CommandQueue returns the cl_command_queue of a stream. To keep its place among
// a queue's tasks, work must be enqueued on it from a [backend.Operation].
func CommandQueue(str backend.Stream) (uintptr, error) {
	s, err := own[*stream]("stream", str)
	if err != nil {
		return 0, err
	}
	return s.queue, nil
}

// WrapContext returns a device, for acc.Adopt, that works in a cl_context made
// elsewhere, on one of its cl_device_id. Like the other wrappers it takes a
// reference of its own, so the caller still releases the handle.
func WrapContext(context, id uintptr) (backend.Device, error) {
	if err := load(); err != nil {
		return nil, err
	}
	var h *hardware
	var err error
	if dynlib.Guard(func() { h, err = describe(id) }); err != nil {
		return nil, err
	}
	if err := check("clRetainContext", cl.RetainContext.Fast(context)); err != nil {
		return nil, err
	}
	return newDevice(h, context)
}

// WrapMem returns a memory, for acc.Wrap, of a cl_mem buffer in the device's
// context, which kernels may both read and write. Those that update its bytes or
// 16-bit elements touch whole words, so for them its size must be a multiple of 4.
func WrapMem(dev backend.Device, handle uintptr) (backend.Memory, error) {
	d, err := own[*device]("device", dev)
	if err != nil {
		return nil, err
	}
	info := inquire("clGetMemObjectInfo", cl.GetMemObjectInfo, handle)
	context, size := info.number(memContext), int(info.number(memSize))
	kind, flags := info.number(memType), info.number(memFlags)
	switch {
	case info.err != nil:
		return nil, info.err
	case context != d.context:
		return nil, fmt.Errorf("cl_mem: %w", ErrForeign)
	case kind != memObjectBuffer || flags&(memReadOnly|memWriteOnly) != 0: // OpenCL would not report their misuse
		return nil, errors.New("the cl_mem is not a buffer made with CL_MEM_READ_WRITE")
	}
	if err := check("clRetainMemObject", cl.RetainMemObject.Fast(handle)); err != nil {
		return nil, err
	}
	return &memory{device: d, handle: handle, size: size, wrapped: true}, nil
}

// WrapCommandQueue returns a stream, for queue.WithStream, that works in an
// in-order cl_command_queue of the device.
func WrapCommandQueue(dev backend.Device, handle uintptr) (backend.Stream, error) {
	d, err := own[*device]("device", dev)
	if err != nil {
		return nil, err
	}
	info := inquire("clGetCommandQueueInfo", cl.GetCommandQueueInfo, handle)
	switch context, id, properties := info.number(queueContext), info.number(queueDevice), info.number(queueProperties); {
	case info.err != nil:
		return nil, info.err
	case context != d.context || id != d.id:
		return nil, fmt.Errorf("cl_command_queue: %w", ErrForeign)
	case properties&queueOutOfOrderExecModeEnable != 0:
		return nil, errors.New("the cl_command_queue runs out of order, and a queue's tasks must not")
	}
	if err := check("clRetainCommandQueue", cl.RetainCommandQueue.Fast(handle)); err != nil {
		return nil, err
	}
	return d.newStream(handle)
}
