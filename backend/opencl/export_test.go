//go:build opencl

package opencl

import (
	"errors"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/cgen"
)

// TargetOf lets a test make a device out to be weaker than it is.
func TargetOf(d backend.Device) *cgen.Target { return &d.(*device).target }

// Foreign makes cl_mem as another library might: one that kernels may only read,
// and a sub-buffer of the second half of one that has 8192 bytes.
func Foreign(context uintptr) (readOnly, half uintptr, err error) {
	readOnly, err1 := create("clCreateBuffer", cl.CreateBuffer, context, memReadOnly, 4, 0)
	whole, err2 := create("clCreateBuffer", cl.CreateBuffer, context, memReadWrite, 8192, 0)
	defer Release(whole)
	half, err = create("clCreateSubBuffer", cl.CreateSubBuffer, whole, 0, bufferCreateTypeRegion, uintptr(unsafe.Pointer(&[2]uintptr{4096, 4096})))
	return readOnly, half, errors.Join(err1, err2, err)
}

func Release(mem uintptr) { cl.ReleaseMemObject.Fast(mem) }

// OutOfOrderQueue makes a cl_command_queue as another library might.
func OutOfOrderQueue(context, id uintptr) (handle uintptr, release func(), err error) {
	handle, err = create("clCreateCommandQueue", cl.CreateCommandQueue, context, id, queueOutOfOrderExecModeEnable)
	return handle, func() { cl.ReleaseCommandQueue.Fast(handle) }, err
}
