// Package comm lets the ranks of a program exchange messages: goroutines of one
// process, or processes that an MPI launcher started. [Run] starts either kind,
// and nothing else differs between them. To run under a launcher, a program
// imports the transport:
//
//	import _ "github.com/guanaco-hpc/guanaco/comm/mpi"
//
// Messages are slices of any type that holds no pointers, or, through a [Port],
// device memory. Those from one rank to another with one tag arrive in order. A
// send may last until its receive has started, so start both before waiting.
//
// Every rank must call a communicator's collectives in the same order.
// Goroutines that each run their own take a communicator each, from [Comm.Dup].
// Everything else may be called from any number of goroutines at once.
package comm

import (
	"errors"
	"sync/atomic"
)

// ErrClosed is the error of a call on a communicator, port or halo that has been closed.
var ErrClosed = errors.New("comm: already closed")

// A Comm is one rank's end of a communicator: a space of messages in which all
// the ranks of a run take part.
type Comm struct {
	rank        *rank
	context     uint64
	collectives atomic.Int64 // how many have started
	closed      atomic.Bool
}

// Rank returns the number of this rank, from 0.
func (c *Comm) Rank() int { return c.rank.Rank }

// Size returns the number of ranks.
func (c *Comm) Size() int { return c.rank.Size }

// LocalRank numbers this rank among those of its host, for instance to pick a GPU.
func (c *Comm) LocalRank() int { return c.rank.LocalRank }

// LocalSize returns the number of ranks on this host.
func (c *Comm) LocalSize() int { return c.rank.LocalSize }

// Host returns the name of the machine that this rank runs on.
func (c *Comm) Host() string { return hostname() }

// InProcess reports whether all the ranks are in this process, and so share its
// cores and its signals.
func (c *Comm) InProcess() bool { return c.rank.world.remote == nil }

// MaxTag returns the largest tag that a message may have: the 32767 that every
// MPI allows, unless the library's bound or GUANACO_MAX_TAG is lower.
func (c *Comm) MaxTag() int { return c.rank.world.maxTag }

// Dup returns a communicator of the same ranks whose messages and collectives
// never meet those of c. It is a collective. There is no limit on their number.
func (c *Comm) Dup() (*Comm, error) {
	// Rank 0 alone counts, so that Dups of different communicators may overlap.
	context, err := Broadcast(c, 0, []uint64{c.rank.contexts.Add(1)})
	if err != nil {
		return nil, err
	}
	return &Comm{rank: c.rank, context: context[0]}, nil
}

// Close makes later calls on c fail. What has started goes on. It is not a collective.
func (c *Comm) Close() error {
	c.closed.Store(true)
	return nil
}

// Abort fails the run as if this rank's function had returned err.
func (c *Comm) Abort(err error) {
	if err == nil {
		err = errors.New("aborted")
	}
	c.rank.abort(err)
}

// Err returns the failure that has ended the run, or nil.
func (c *Comm) Err() error { return c.rank.world.err() }

func (c *Comm) usable() error {
	if c.closed.Load() {
		return ErrClosed
	}
	return c.Err()
}
