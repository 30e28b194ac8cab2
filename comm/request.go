package comm

import (
	"sync/atomic"

	"github.com/guanaco-hpc/guanaco/comm/internal/transport"
	"github.com/guanaco-hpc/guanaco/internal/spin"
)

// eagerPolls is how often a waiter polls a transport itself before it takes
// turns with the other waiters.
const eagerPolls = 64

// A Request is a send, a receive or a collective that has started. Its memory
// must be left alone until Wait has returned, or Test has returned true. If it
// could not start, they say why. A nil Request is complete.
type Request struct {
	world *world
	address
	peer     int
	data     transport.Data
	elemSize int
	anySize  bool // whether a receive allocates for whatever comes
	err      error

	// then, if it is set, is told of the completion in place of any waiter.
	then transport.Completion
	// device is what is left to do for a request on device memory.
	device *staging

	done atomic.Bool
	wake atomic.Pointer[chan struct{}] // made by the first waiter to park
}

// rung stands in Request.wake once the request is complete.
var rung = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

func (r *Request) complete() {
	if r.then != nil {
		r.then.Complete()
		return
	}
	r.done.Store(true)
	if wake := r.wake.Swap(&rung); wake != nil {
		close(*wake)
	}
}

// refuse completes a request that could not start.
func (r *Request) refuse(err error) *Request {
	r.err = err
	r.complete()
	return r
}

func (r *Request) ended() bool { return r.done.Load() || r.world.failure.Load() != nil }

// Test reports whether the request has ended, and if so how. It does not wait
// for other ranks.
func (r *Request) Test() (bool, error) {
	if r == nil {
		return true, nil
	}
	if remote := r.world.remote; remote != nil && !r.ended() {
		remote.Poll()
	}
	if !r.ended() {
		return false, nil
	}
	return true, r.outcome()
}

// Wait waits until the request has ended or the run has failed. It may be called again.
func (r *Request) Wait() error {
	if r == nil {
		return nil
	}
	if remote := r.world.remote; remote != nil {
		r.poll(remote)
	} else if !spin.Busy(r.world.spin, r.ended) {
		select {
		case <-r.bell():
		case <-r.world.failed:
		}
	}
	return r.outcome()
}

// poll drives the transport until the request ends. Of many waiters one polls
// for all, and the others park.
func (r *Request) poll(remote transport.Transport) {
	for range eagerPolls {
		if r.ended() {
			return
		}
		remote.Poll()
	}
	if r.takeTurn() {
		transport.PollUntil(remote, r.ended)
		<-r.world.driver
	}
}

// takeTurn reports whether the caller became the one who polls before the request ended.
func (r *Request) takeTurn() bool {
	select {
	case r.world.driver <- struct{}{}:
		return true
	default:
	}
	select {
	case r.world.driver <- struct{}{}:
		return true
	case <-r.bell():
	case <-r.world.failed:
	}
	return false
}

// bell returns a channel that closes when the request completes.
func (r *Request) bell() <-chan struct{} {
	wake := make(chan struct{})
	r.wake.CompareAndSwap(nil, &wake)
	return *r.wake.Load()
}

func (r *Request) outcome() error {
	if r.done.Load() {
		return r.device.finish(r, r.err)
	}
	return r.device.finish(r, r.world.err())
}

// Len returns the number of elements of a message that has been sent or
// received, and 0 until then.
func (r *Request) Len() int {
	if r == nil || !r.done.Load() || r.err != nil {
		return 0
	}
	return r.data.Size / r.elemSize
}

// WaitAll waits for all the requests and returns the first error among them.
func WaitAll(requests ...*Request) error {
	var first error
	for _, r := range requests {
		if err := r.Wait(); first == nil {
			first = err
		}
	}
	return first
}
