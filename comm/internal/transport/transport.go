// Package transport is the interface between package comm and what carries its
// messages from one process to another.
//
// A transport only moves bytes, in order between each two ranks. Matching,
// communicators and collectives lie above it, so none of them uses up a tag or
// a context of the library below.
package transport

import "github.com/guanaco-hpc/guanaco/internal/gpudirect"

// Eager is the size in bytes up to which a message in host memory travels with
// its envelope, so that its sender does not wait for the receive.
const Eager = 16 << 10

// An Envelope says whom a message is from and which receive it is for.
type Envelope struct {
	Context uint64 // the communicator
	// Tag is the program's if it is not negative, and otherwise counts the
	// communicator's collectives.
	Tag  int64
	From int64
	Size int64 // in bytes
}

// Data is where a message comes from or goes to.
type Data struct {
	Host []byte
	// Device, if it is not 0, is an address in a CUDA device, and replaces Host.
	Device  uintptr
	Context gpudirect.Context
	Size    int
}

// A Completion is told once, on any goroutine, that a transfer has ended. It
// may start others.
type Completion interface{ Complete() }

// A Body is the content of a message that its sender still holds.
type Body interface {
	// Read moves the content to dst, which has the message's size.
	Read(dst Data, done Completion)
}

// An Inbox takes what arrives for a rank.
type Inbox interface {
	// Deliver hands over a message. If body is nil the content is inline, which
	// is valid only during the call.
	Deliver(e Envelope, inline []byte, body Body)
	// Fail says that the run has failed, and on which rank it first did.
	Fail(rank int, err error)
}

// A Place is where a rank stands in a run.
type Place struct {
	Rank, Size           int
	LocalRank, LocalSize int // among the ranks of its host
}

// A Transport joins this process to the others of a run. Any goroutine may call
// its methods at any time before Close.
type Transport interface {
	Place() Place
	// MaxTag is the largest tag that the library takes.
	MaxTag() int
	// TakesCUDA reports whether Data may be in a CUDA device.
	TakesCUDA() bool
	// Start lets messages and failures reach the Inbox.
	Start()
	// Send starts a message to another rank.
	Send(to int, e Envelope, src Data, done Completion)
	// Poll moves messages on, and reports whether any arrived or ended.
	Poll() bool
	// Abort passes the first failure that this rank knows of to the Inbox of
	// every other. When it returns, no Data is touched any more.
	Abort(rank int, err error)
	// Close ends this rank's part, and returns when all ranks have. After a
	// failure it ends the process, on all but rank 0.
	Close()
}

// Open starts the transport for a process that a launcher started. It is nil
// until package comm/mpi is linked.
var Open func(Launcher, Inbox) (Transport, error)
