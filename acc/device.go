// Package acc opens accelerators and allocates memory on them.
//
// A [Device] is a CPU or a GPU as one backend drives it, and a [Buffer] is an
// array in its memory. Package queue runs kernels and copies on a device. All
// methods may be called from several goroutines at once.
package acc

import (
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/internal/device"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/compile"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// The errors that operations on devices, buffers and queues wrap.
var (
	ErrClosed      = device.ErrClosed
	ErrFreed       = device.ErrFreed
	ErrWrongDevice = device.ErrWrongDevice
	ErrOutOfMemory = backend.ErrOutOfMemory
)

// Properties describe a device.
type Properties = backend.Properties

// The values of Properties.Kind.
const (
	CPU = backend.CPU
	GPU = backend.GPU
)

// A Device is an open accelerator.
type Device device.Device

func (d *Device) state() *device.Device { return (*device.Device)(d) }

// Properties describes the device.
func (d *Device) Properties() Properties { return *d.state().Properties() }

// String names the device by backend and index.
func (d *Device) String() string { return d.state().String() }

// Usage is how many bytes a device's buffers hold.
type Usage struct{ Live, Peak int64 }

// Usage returns the memory in use now, and the most since the device was opened.
func (d *Device) Usage() Usage {
	live, peak := d.state().Usage()
	return Usage{live, peak}
}

// MemoryInfo returns how many bytes are free on the device, and how many it has.
// For a CPU on Linux, both respect the limits of the process's control groups.
// Both are 0 if the size of the memory is unknown.
func (d *Device) MemoryInfo() (free, total int64, err error) { return d.state().MemoryInfo() }

// Code is what a device made of a kernel.
type Code struct {
	Kernel kernel.Kernel
	// IR is shared with the device and must not be changed.
	IR      *ir.Kernel
	program *device.Program
}

// Listing returns the backend's code: assembly, OpenCL C or CUDA C. On a CPU that
// takes longer than compiling did. It is empty once the device has been closed.
func (c *Code) Listing() (text string) {
	_ = c.program.Device.Use(func() error {
		text = c.program.Code.Listing()
		return nil
	})
	return text
}

// Compile returns the code that a launch of k would run, compiling it if no
// launch has. The views of k may be empty, or on any device.
func (d *Device) Compile(k kernel.Kernel) (*Code, error) {
	b, err := compile.Bind(k)
	if err != nil {
		return nil, err
	}
	p, err := d.state().Program(b)
	if err == nil { // A closed device may still have the program.
		err = d.state().Use(func() error { return nil })
	}
	if err != nil {
		return nil, err
	}
	return &Code{k, p.IR, p}, nil
}

// Backend returns the backend's own device, from which that backend's package
// can give native handles. It is valid until Close.
func (d *Device) Backend() backend.Device { return d.state().Driver() }

// Close drains and closes the device's queues, frees its buffers and stops its
// goroutines. Its error includes any failure that no Wait has reported. Closing
// again does nothing.
func (d *Device) Close() error { return d.state().Close() }
