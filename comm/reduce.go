package comm

import (
	"cmp"
	"fmt"
	"math/bits"
	"sync/atomic"
)

// An Op combines two numbers.
type Op int

// Integers wrap. Min and Max of a NaN are NaN.
const (
	Sum Op = iota
	Min
	Max
)

// Number is what can be reduced.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// AllReduce replaces each of the values by op over that element on all ranks.
// Every rank gets the same bits, and so does every run on as many ranks.
func AllReduce[T Number](c *Comm, op Op, values []T) error {
	return StartAllReduce(c, op, values).Wait()
}

// StartAllReduce starts an [AllReduce]. Several may be under way at once, and
// be waited for in any order.
func StartAllReduce[T Number](c *Comm, op Op, values []T) *Request {
	r := &reduction[T]{rank: c.rank, op: op, values: values}
	r.world, r.address, r.elemSize = c.rank.world, address{c.context, c.nextCollective()}, sizeOf[T]()
	if op < Sum || op > Max {
		return r.refuse(fmt.Errorf("comm: there is no operation %d", op))
	}
	if err := c.usable(); err != nil {
		return r.refuse(err)
	}
	if len(values) <= len(r.few) {
		r.theirs = r.few[:len(values)]
	} else if c.Size() > 1 {
		r.theirs = make([]T, len(values))
	}
	r.data = hostData(values)
	r.advance()
	return &r.Request
}

// Barrier returns when every rank has called it.
func Barrier(c *Comm) error { return AllReduce[int](c, Sum, nil) }

// A reduction goes by recursive doubling among the largest power of two of the
// ranks. Each of the others hands its values to one of those first, and gets
// the result last. Whichever goroutine ends a round starts the next, so a
// reduction moves on while its owner waits for something else.
type reduction[T Number] struct {
	Request
	rank           *rank
	op             Op
	values, theirs []T
	few            [8]T

	rounds  int // how many have started
	round   round
	out, in Request
	pending atomic.Int32 // the round's messages, and one for the goroutine that starts them
}

// A round is an exchange with one peer.
type round struct {
	peer                   int
	send, receive, replace bool
}

// plan returns round i of a rank, which may be empty, or false after the last.
func plan(rank, size, i int) (round, bool) {
	doublings := bits.Len(uint(size)) - 1
	core := 1 << doublings
	extra, host := rank >= core, rank+core < size
	switch {
	case i == 0:
		return round{peer: rank ^ core, send: extra, receive: host}, true
	case i <= doublings:
		return round{peer: rank ^ 1<<(i-1), send: !extra, receive: !extra}, true
	default:
		return round{peer: rank ^ core, send: host, receive: extra, replace: true}, i == doublings+1
	}
}

// Complete notes the end of one of the round's messages.
func (r *reduction[T]) Complete() {
	if r.pending.Add(-1) == 0 {
		r.advance()
	}
}

func (r *reduction[T]) advance() {
	for {
		if r.round.receive {
			r.absorb()
		}
		var more bool
		if r.round, more = plan(r.rank.Rank, r.rank.Size, r.rounds); !more || r.err != nil {
			r.complete()
			return
		}
		r.rounds++
		r.pending.Store(1)
		if r.round.receive {
			r.rank.receive(r.prepare(&r.in, r.theirs))
		}
		if r.round.send {
			r.rank.send(r.prepare(&r.out, r.values))
		}
		if r.pending.Add(-1) != 0 {
			return
		}
	}
}

func (r *reduction[T]) prepare(m *Request, data []T) *Request {
	r.pending.Add(1)
	m.address, m.peer, m.data, m.elemSize, m.then = r.address, r.round.peer, hostData(data), r.elemSize, r
	return m
}

func (r *reduction[T]) absorb() {
	if r.in.data.Size != r.data.Size {
		r.err = fmt.Errorf("comm: this rank reduces %d bytes and rank %d reduces %d", r.data.Size, r.round.peer, r.in.data.Size)
	}
	if r.err = cmp.Or(r.err, r.in.err); r.err != nil {
		return
	}
	if r.round.replace {
		copy(r.values, r.theirs)
		return
	}
	// Both ranks run the same instructions on the same operands, whose order picks among NaNs.
	low, high := r.values, r.theirs
	if r.round.peer < r.rank.Rank {
		low, high = high, low
	}
	combine(r.op, r.values, low, high)
}

func combine[T Number](op Op, dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	switch op {
	case Sum:
		for i := range dst {
			dst[i] = a[i] + b[i]
		}
	case Min:
		for i := range dst {
			dst[i] = min(a[i], b[i])
		}
	case Max:
		for i := range dst {
			dst[i] = max(a[i], b[i])
		}
	}
}
