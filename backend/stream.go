package backend

import (
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/kernel"
)

// A Stream does work in the order in which it was issued. One queue owns it and
// makes one call at a time, though not always from the same goroutine.
//
// A method may return before its work is done. Programs, memories and the host
// bytes of Upload and Download stay valid until the next Sync returns; any other
// argument only during the call. Offsets and sizes are in bytes, and no size is 0.
type Stream interface {
	Launch(l *Launch) error
	Upload(dst Memory, offset int, src []byte) error
	Download(dst []byte, src Memory, offset int) error
	// Copy copies between ranges that do not overlap. Unless the stream is a
	// [PeerCopier], both are on its device.
	Copy(dst Memory, dstOffset int, src Memory, srcOffset, size int) error
	// Fill repeats pattern, which may have any length. Offset and size are
	// multiples of that length.
	Fill(dst Memory, offset, size int, pattern []byte) error
	// Sync waits for all that was issued and returns the first failure since
	// the last Sync, as a [*LaunchError] if it knows the launch. Kernels behind
	// a failed one must do nothing, and those issued after Sync must run again.
	Sync() error
	Close() error
}

// A Launch is one run of a program.
type Launch struct {
	// ID numbers the launch for a [LaunchError]. It is at least 1, and rises
	// along a stream.
	ID      uint64
	Program Program
	// Blocks is from 1 to 2^31 - 1.
	Blocks int
	// Scalars and Views are as the program's ir.Kernel lists them. A scalar is
	// encoded as ir.Instr.Bits is.
	Scalars []uint64
	Views   []View
	// Kernel is the Go value, for a device whose engine is [EngineGo].
	Kernel kernel.Kernel
	// Cancel becomes non-zero when the queue's context ends. A device that can
	// then stop the kernel returns any error.
	Cancel *atomic.Uint32
}

// A View is a range of elements that a kernel is given.
type View struct {
	// Memory is nil if the view is empty or, on a device with
	// [Properties.HostMemory], a plain slice.
	Memory Memory
	// Offset is in bytes from the start of Memory, and Len in elements.
	Offset, Len int
	// Host is the first element, if Go code can address it.
	Host unsafe.Pointer
}

// A LaunchError is a failure that came to light after its launch was issued.
type LaunchError struct {
	ID uint64 // of the [Launch]
	// Err is an *ir.FaultError if one of the kernel's own checks failed.
	Err error
}

func (e *LaunchError) Error() string { return e.Err.Error() }
func (e *LaunchError) Unwrap() error { return e.Err }

// An Operation is work in a backend's own terms, such as a hand-written kernel
// or a library call. It issues that work on s, whose concrete type offers the
// native handles. Views are the buffers that were named to queue.Native, as
// views of bytes.
type Operation func(s Stream, views []View) error

// A Timer is a [Stream] with device events. Without it, events use the host's clock.
type Timer interface {
	// Timestamp records a device event behind all that was issued, waits for
	// it, and returns its time since an origin that the device's streams share.
	// It leaves the failures of launches to Sync.
	Timestamp() (time.Duration, error)
}

// A PeerCopier is a [Stream] whose Copy can reach the memory of other devices.
type PeerCopier interface {
	// Reaches reports whether one side of a Copy may be on the device, which
	// may belong to any backend. It may be called at any time.
	Reaches(peer Device) bool
}
