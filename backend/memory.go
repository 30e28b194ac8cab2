package backend

import "unsafe"

// This file holds the optional interfaces for memory. Packages acc and queue
// do without each of them, more slowly.

// A MemoryReporter is a [Device] that knows how much of its memory other
// programs have left.
type MemoryReporter interface {
	FreeBytes() (int64, error)
}

// A HostMapper is a [Device] whose kernels can work on Go's memory in place.
type HostMapper interface {
	// MapHost returns a memory that stands for host, and keeps host reachable
	// until Free. On a device without [Properties.HostMemory], it pins host,
	// which is then whole pages, and the memory is used only in launches and
	// operations.
	MapHost(host []byte) (Memory, error)
}

// Rows are one side of a strided copy: in Memory from Offset on or, if Memory
// is nil, on the host from Host on.
type Rows struct {
	Memory Memory
	Offset int
	Host   unsafe.Pointer
	// Pitch is the number of bytes from the start of one row to that of the next.
	Pitch int
}

// A RowCopier is a [Stream] that copies many rows in one call.
type RowCopier interface {
	// CopyRows copies n >= 2 rows of width bytes, at most either pitch. At
	// least one side is a memory, every memory is the stream's device's, and no
	// two rows overlap. If the error is [errors.ErrUnsupported], the queue
	// copies the rows one by one.
	CopyRows(dst, src Rows, width, n int) error
}

// A Box is a whole copy or fill: Planes planes of Rows rows of Width bytes, each
// at least 1. No two rows overlap. A side has its Host wherever Go can address it.
type Box struct {
	Dst, Src Rows
	// The plane pitches are the bytes from the start of one plane to that of the next.
	DstPlanePitch, SrcPlanePitch int
	// Pattern, unless it is nil, is repeated along each row, and Src is then the same as Dst.
	Pattern             []byte
	Width, Rows, Planes int
}

// A BoxMover is a [Stream] that does a copy or fill of any shape in one call.
type BoxMover interface {
	// MoveBox is given a box of which at least one side is a memory, and every
	// memory is the stream's device's. If the error is [errors.ErrUnsupported],
	// the queue moves the box a plane at a time.
	MoveBox(b *Box) error
}
