// Package backend defines the interfaces that a backend implements, and the
// registry through which package acc finds it.
//
// Programs use packages acc and queue, which do the validation, locking,
// lifetime and caching for every backend. So a backend may take for granted
// that ranges are in bounds, that its handles are its own and still open, and
// that everything made from a [Device] is closed or freed once, before the
// device is, with no work left that uses it.
//
// A backend calls [Register] from init, and a program links it with a blank import.
package backend

import (
	"errors"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// ErrOutOfMemory is wrapped by the error of an allocation that does not fit.
var ErrOutOfMemory = errors.New("out of memory")

// A Driver finds and opens the devices of one backend. If a library that it
// needs is missing, its errors say what to install.
type Driver interface {
	// Devices describes each device, in the order of their indices.
	Devices() ([]Properties, error)
	// Open opens a device; index is within what Devices returned. A device may
	// be open several times at once.
	Open(index int, c Config) (Device, error)
}

// Config is how a device is to be opened.
type Config struct {
	// Workers is the number of threads on a device that lets one choose, or 0
	// for its default.
	Workers int
}

// A Kind is a class of hardware.
type Kind uint8

// The kinds of device.
const (
	CPU Kind = iota
	GPU
)

// String returns "CPU" or "GPU".
func (k Kind) String() string { return [...]string{"CPU", "GPU"}[k] }

// Properties describe a device.
type Properties struct {
	Backend string // the name given to [Register]
	Index   int    // among the backend's devices
	Name    string // of the hardware
	// Engine is what kernels become, such as "avx512" or "sm_90". It is
	// [EngineGo] if the device calls their Go method.
	Engine string
	Kind   Kind
	// Workers is the number of threads, or of compute units, that run blocks.
	Workers int
	// GroupWidth, a power of two, is the value of kernel.Block.GroupWidth.
	GroupWidth int
	// SharedBytes is how much memory the arrays of one block should stay within.
	SharedBytes int
	// MemoryBytes is the size of the device's memory, or 0 if it is unknown.
	MemoryBytes int64
	// Float64 is set if kernels may use float64. If not, Compile refuses one that does.
	Float64 bool
	// HostMemory is set if kernels can address Go's memory. If not, the queue
	// copies a kernel's plain slices to the device and back.
	HostMemory bool
	// Asynchronous is set if a [Stream] returns before its work is done. The
	// queue then issues many tasks between calls of Sync, rather than one.
	Asynchronous bool
}

// EngineGo is the engine of a device that calls a kernel's Go method.
const EngineGo = "go"

// A Device is an open device. Its methods, and those of its memories and
// programs, may be called from several goroutines at once.
type Device interface {
	Properties() Properties
	// Alloc returns size bytes, at least 1, that every stream sees as zero.
	Alloc(size int) (Memory, error)
	// Compile translates a kernel, which it must not change, or says why the
	// device cannot run it.
	Compile(k *ir.Kernel) (Program, error)
	NewStream() (Stream, error)
	Close() error
}

// A Memory is one allocation on a device.
type Memory interface {
	// Host returns the first byte, or nil if Go code cannot address it.
	Host() unsafe.Pointer
	Free() error
}

// A Sizer is a [Memory] that knows its length in bytes, so that acc.Wrap can
// refuse a buffer that would reach past its end.
type Sizer interface{ Size() int }

// A Program is a kernel compiled for a device.
type Program interface {
	// Blocks returns how many blocks, at least 1, suit a range of n >= 0
	// elements. It is called for each launch, even one that is then refused
	// because the device has closed, so it must be plain arithmetic.
	Blocks(n int) int
	// Listing returns the generated code for people to read.
	Listing() string
	Close() error
}
