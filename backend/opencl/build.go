package opencl

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/internal/diskcache"
	"github.com/guanaco-hpc/guanaco/internal/dynlib"
)

// An entry is a built cl_kernel.
type entry struct {
	// mu guards the kernel's arguments, from the first that is set until the launch is enqueued.
	mu     sync.Mutex
	handle uintptr
}

// oclgrindBuilds is held during a build on Oclgrind, which two at once would crash.
var oclgrindBuilds sync.Mutex

// build returns the named kernel of a source, from the disk cache if it can.
func (d *device) build(source, name string, options []string) (e *entry, err error) {
	key := diskcache.Key{Source: source, Options: options, Compiler: d.platformName + "; " + d.versions, Target: d.name}
	if d.isPoCLOnCPU() {
		key.Compiler += os.Getenv(methodEnv)
	}
	// The key does not cover the files that a source includes.
	cached := !strings.Contains(source+strings.Join(options, " "), "include") && diskcache.Enabled()
	if d.isOclgrind() {
		oclgrindBuilds.Lock()
		defer oclgrindBuilds.Unlock()
	}
	dynlib.Guard(func() {
		if binary, ok := diskcache.Get(key); ok && cached {
			if e, err = d.fromBinary(binary, name, options); err == nil {
				return
			}
		}
		var binary []byte
		if e, binary, err = d.fromSource(source, name, options, cached); len(binary) > 0 {
			diskcache.Put(key, binary)
		}
	})
	return e, err
}

func (d *device) fromSource(source, name string, options []string, wantBinary bool) (e *entry, binary []byte, err error) {
	text := []*byte{dynlib.CString(source)}
	program, err := create("clCreateProgramWithSource", cl.CreateProgramWithSource, d.context, 1, uintptr(unsafe.Pointer(&text[0])), 0)
	if err != nil {
		return nil, nil, err
	}
	defer cl.ReleaseProgram.Fast(program) // the kernel keeps it alive
	if e, err = d.link(program, name, options); err == nil && wantBinary {
		binary = binaryOf(program)
	}
	return e, binary, err
}

func (d *device) fromBinary(binary []byte, name string, options []string) (*entry, error) {
	id, size, data := d.id, uintptr(len(binary)), unsafe.SliceData(binary)
	program, err := create("clCreateProgramWithBinary", cl.CreateProgramWithBinary, d.context,
		1, uintptr(unsafe.Pointer(&id)), uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&data)), 0)
	if err != nil {
		return nil, err
	}
	defer cl.ReleaseProgram.Fast(program)
	return d.link(program, name, options)
}

// link builds a program and makes one of its kernels.
func (d *device) link(program uintptr, name string, options []string) (*entry, error) {
	id := d.id
	status := cl.BuildProgram.Call(program, 1, uintptr(unsafe.Pointer(&id)), uintptr(unsafe.Pointer(dynlib.CString(strings.Join(options, " ")))), 0, 0)
	if err := check("clBuildProgram", status); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, inquire("clGetProgramBuildInfo", cl.GetProgramBuildInfo, program, id).text(programBuildLog))
	}
	handle, err := create("clCreateKernel", cl.CreateKernel, program, uintptr(unsafe.Pointer(dynlib.CString(name))))
	if err != nil {
		return nil, err
	}
	return &entry{handle: handle}, nil
}

// binaryOf returns a built program's binary, or nil if the driver gives none or
// the program's context has several devices.
func binaryOf(program uintptr) []byte {
	info := inquire("clGetProgramInfo", cl.GetProgramInfo, program)
	if info.number(programNumDevices) != 1 {
		return nil
	}
	binary := onHeap[byte](int(info.number(programBinarySizes)))
	data := unsafe.SliceData(binary)
	if len(binary) == 0 || int32(cl.GetProgramInfo.Call(program, programBinaries, unsafe.Sizeof(data), uintptr(unsafe.Pointer(&data)), 0)) != 0 {
		return nil
	}
	return binary
}

// setArg sets one argument to heap memory, which OpenCL copies.
func setArg[T any](e *entry, index int, value []T) error {
	status := cl.SetKernelArg.Fast(e.handle, uintptr(index), uintptr(len(value))*unsafe.Sizeof(value[0]), address(value))
	runtime.KeepAlive(value)
	if err := check("clSetKernelArg", status); err != nil {
		return fmt.Errorf("argument %d: %w", index, err)
	}
	return nil
}

// enqueue launches the kernel over sizes on the heap. A nil local lets the driver choose.
func (e *entry) enqueue(queue uintptr, global, local []uintptr) error {
	status := cl.EnqueueNDRangeKernel.Fast(queue, e.handle, uintptr(len(global)), 0, address(global), address(local), 0, 0, 0)
	runtime.KeepAlive(global)
	runtime.KeepAlive(local)
	return check("clEnqueueNDRangeKernel", status)
}

var errClosed = errors.New("the OpenCL kernel is closed")

func (e *entry) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.handle == 0 {
		return errClosed
	}
	handle := e.handle
	e.handle = 0
	return check("clReleaseKernel", cl.ReleaseKernel.Fast(handle))
}
