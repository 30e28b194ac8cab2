package opencl

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
)

// A Kernel is a hand-written OpenCL C kernel, built for one device.
type Kernel struct {
	entry  *entry
	device *device
	name   string
	params int
}

// Build compiles OpenCL C with the given compiler options, and returns its
// kernel of that name. A syntax error comes back with the compiler's log.
func Build(dev backend.Device, source, name string, options ...string) (*Kernel, error) {
	d, err := own[*device]("device", dev)
	if err != nil {
		return nil, err
	}
	e, err := d.build(source, name, options)
	if err != nil {
		return nil, fmt.Errorf("OpenCL kernel %s: %w", name, err)
	}
	info := inquire("clGetKernelInfo", cl.GetKernelInfo, e.handle)
	k := &Kernel{entry: e, device: d, name: name, params: int(info.number(kernelNumArgs))}
	if info.err != nil {
		return nil, errors.Join(info.err, e.Close())
	}
	return k, nil
}

// Close releases the kernel. Launches that have been issued still run, and later ones fail.
func (k *Kernel) Close() error { return k.entry.Close() }

// A Buffer argument stands for one of the buffers named to queue.Native, from 0.
// A part of a buffer must start at a multiple of the device's base alignment.
type Buffer int

// A Local argument asks for so many bytes of local memory.
type Local int

// Launch returns an operation, for queue.Native, that runs the kernel over one
// to three axes of work-items. A nil local size lets the driver choose. Each
// argument is a [Buffer], a [Local], or a value of fixed size such as an int32,
// a float64 or an array of them.
func (k *Kernel) Launch(global, local []int, args ...any) backend.Operation {
	return func(str backend.Stream, views []backend.View) error {
		if err := k.launch(str, views, global, local, args); err != nil {
			return fmt.Errorf("OpenCL kernel %s: %w", k.name, err)
		}
		return nil
	}
}

func (k *Kernel) launch(str backend.Stream, views []backend.View, global, local []int, args []any) error {
	s, ok := str.(*stream)
	if !ok || s.device != k.device {
		return fmt.Errorf("queue: %w", ErrForeign)
	}
	if len(args) != k.params {
		return fmt.Errorf("it takes %d arguments, not %d", k.params, len(args))
	}
	globalSize, localSize := sizes(global), sizes(local)
	if globalSize == nil || len(local) > 0 && len(localSize) != len(global) {
		return fmt.Errorf("global size %v and local size %v must be positive, on the same one to three axes", global, local)
	}
	k.entry.mu.Lock()
	defer k.entry.mu.Unlock()
	if k.entry.handle == 0 {
		return errClosed
	}
	for i, arg := range args {
		var err error
		switch arg := arg.(type) {
		case Buffer:
			if arg < 0 || int(arg) >= len(views) {
				return fmt.Errorf("argument %d is buffer %d, and queue.Native was given %d", i, arg, len(views))
			}
			var handle uintptr
			if handle, err = k.device.subBuffer(views[arg]); err == nil {
				if handle != 0 {
					defer cl.ReleaseMemObject.Fast(handle) // once the launch holds it
				}
				err = s.setBuffer(k.entry, i, handle)
			}
		case Local:
			err = check("clSetKernelArg", cl.SetKernelArg.Fast(k.entry.handle, uintptr(i), uintptr(max(arg, 0)), 0))
		default:
			var value []byte
			if value, err = binary.Append(nil, binary.LittleEndian, arg); err != nil {
				return fmt.Errorf("argument %d is a %T, which has no fixed size; use a type such as int32", i, arg)
			}
			err = setArg(k.entry, i, value)
		}
		if err != nil {
			return err
		}
	}
	return k.entry.enqueue(s.queue, globalSize, localSize)
}

// sizes converts one to three positive sizes, and returns nil for anything else.
func sizes(axes []int) []uintptr {
	if len(axes) < 1 || len(axes) > 3 {
		return nil
	}
	converted := onHeap[uintptr](len(axes))
	for i, n := range axes {
		if n < 1 {
			return nil
		}
		converted[i] = uintptr(n)
	}
	return converted
}

// subBuffer returns a new reference to a cl_mem of just the view's bytes, or 0 if it has none.
// OpenCL leaves the result open if a kernel writes one of two that overlap.
func (d *device) subBuffer(v backend.View) (uintptr, error) {
	handle := handleOf(v.Memory)
	if handle == 0 {
		return 0, nil
	}
	if v.Offset == 0 && (v.Len+3)&^3 >= v.Memory.(*memory).size {
		return handle, check("clRetainMemObject", cl.RetainMemObject.Fast(handle))
	}
	// A wrapped buffer may be a sub-buffer, which cannot have any of its own.
	info := inquire("clGetMemObjectInfo", cl.GetMemObjectInfo, handle)
	whole, region := cmp.Or(info.number(memAssociatedMemObject), handle), [2]uintptr{info.number(memOffset) + uintptr(v.Offset), uintptr(v.Len)}
	switch {
	case info.err != nil:
		return 0, info.err
	case v.Offset%d.alignment != 0:
		return 0, fmt.Errorf("a part of a buffer starts at byte %d, and this device needs a multiple of %d", v.Offset, d.alignment)
	}
	return create("clCreateSubBuffer", cl.CreateSubBuffer, whole, 0, bufferCreateTypeRegion, uintptr(unsafe.Pointer(&region)))
}
