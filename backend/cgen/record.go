package cgen

import "unsafe"

// A Record is the device memory in which the launches of one queue report a
// failed check. It starts zeroed. The first failure is kept, and later launches
// do nothing until the backend zeroes the record again.
//
// Each launch has a ticket, which must be one more, modulo 2^32, than that of
// the launch that ran before it with the same record.
type Record struct {
	// A launch reads the flag that its ticket's parity names and sets only the
	// other, so that all its threads agree on whether to start.
	_ [2]uint32
	// Failed is not 0 once a launch has failed, and Ticket says which.
	Failed, Ticket      uint32
	Fault, Index, Limit int64
	// Mirror, in CUDA, may be the address of a second Record that gets those five
	// in place of this one. If that is in the host's memory, it needs no copying back.
	Mirror uint64
}

// RecordBytes is the size of a [Record], which has one layout on host and device.
const RecordBytes = int(unsafe.Sizeof(Record{}))
