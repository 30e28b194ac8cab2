package mpi

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/comm/internal/transport"
	"github.com/guanaco-hpc/guanaco/internal/device"
	"github.com/guanaco-hpc/guanaco/internal/dynlib"
	"github.com/guanaco-hpc/guanaco/internal/gpudirect"
)

const (
	// ringSize is how many packets may be arriving at once.
	ringSize = 8
	// maxSpare bounds the packets that are kept for reuse.
	maxSpare = 64
)

// What a packet is.
const (
	kindInline   = iota // a message with its content
	kindBody            // a message whose content follows by itself
	kindFailed          // the text of the failure of the rank in Tag
	kindDone            // to rank 0: the sender has closed
	kindFinished        // from rank 0: all have
)

type header struct {
	transport.Envelope
	kind int64
}

// A packet is an envelope as it travels: only as much as is in use.
type packet struct {
	header
	content [transport.Eager]byte
}

// A link is the transport. Every message is a packet with MPI's tag 0 on one
// communicator, and perhaps a body on another, so the library sees two
// communicators and no collective, however many the program has.
//
// All calls of the library are made under one lock and none of them blocks,
// which is why MPI_THREAD_SERIALIZED is enough.
type link struct {
	*library
	inbox             transport.Inbox
	place             transport.Place
	maxTag            int
	cuda              bool
	funneled          bool // whether only the main thread may call the library
	envelopes, bodies uintptr
	jobs              chan func()
	jobDone           chan struct{}
	ending

	// polling is held through a Poll, which keeps deliveries in order. It guards
	// the fields below, and is taken before mu.
	polling  sync.Mutex
	ring     [ringSize]*packet
	arrived  [ringSize]bool
	posted   int // how many packets have begun to arrive, in all
	consumed int // and how many of those have been delivered
	ended    []transport.Completion

	mu       sync.Mutex // guards the fields below, and every call of the library
	handles  []byte     // the requests of ops, as MPI_Testsome takes them
	ops      []op
	indices  []int32
	spare    [][]byte
	unprobed []*body // oldest first
	unread   map[*body]struct{}
	// discarding is set when no receive will come for a body any more.
	discarding bool
	stopped    bool              // whether the library may no longer be called
	context    gpudirect.Context // is current in every call while onDevice is not 0
	onDevice   int               // how many ops there are on device memory
	out        struct {          // the library writes these, so they must not be on a stack
		request, message uint64
		number           int32
	}
}

// An op is a request that the library has yet to complete. It keeps its memory alive.
type op struct {
	packet []byte // that is being sent
	slot   int    // 1 more than the place in the ring, or 0
	data   transport.Data
	done   transport.Completion // may be nil
}

func newLink(lib *library, inbox transport.Inbox) *link {
	t := &link{library: lib, inbox: inbox, jobs: make(chan func()), jobDone: make(chan struct{}), unread: map[*body]struct{}{}}
	for i := range t.ring {
		t.ring[i] = new(packet)
	}
	t.closed = make(chan struct{})
	return t
}

func (t *link) Place() transport.Place { return t.place }
func (t *link) MaxTag() int            { return t.maxTag }
func (t *link) TakesCUDA() bool        { return t.cuda }

// call calls the library where and how it may be, and reports whether that
// went well. If not, the run fails. The caller holds mu.
func (t *link) call(f dynlib.Func, args ...uintptr) bool {
	if t.stopped {
		return false
	}
	var err error
	if t.funneled || t.onDevice > 0 {
		err = t.callSlowly(f, slices.Clone(args))
	} else {
		err = t.check(f, f.Fast(args...))
	}
	if err != nil && !t.broken.Swap(true) {
		go t.inbox.Fail(t.place.Rank, err)
	}
	return err == nil
}

func (t *link) callSlowly(f dynlib.Func, args []uintptr) (err error) {
	call := func() error { return t.check(f, f.Fast(args...)) }
	inContext := func() {
		if t.onDevice > 0 {
			err = t.context.Within(call)
		} else {
			err = call()
		}
	}
	if t.funneled {
		t.onMainThread(inContext)
	} else {
		inContext()
	}
	return err
}

// begin calls a function whose last argument is t.request(), and tracks the
// request that it makes. The caller holds mu.
func (t *link) begin(o op, f dynlib.Func, args ...uintptr) {
	if o.data.Device != 0 {
		t.context = o.data.Context
		t.onDevice++
	}
	if t.call(f, args...) {
		t.ops = append(t.ops, o)
		t.handles = append(t.handles, unsafe.Slice((*byte)(unsafe.Pointer(&t.out.request)), t.RequestBytes)...)
	} else if o.data.Device != 0 {
		t.onDevice--
	}
}

func (t *link) request() uintptr { return uintptr(unsafe.Pointer(&t.out.request)) }

// Send implements [transport.Transport].
func (t *link) Send(to int, e transport.Envelope, src transport.Data, done transport.Completion) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.failure.Load() != nil:
	case src.Device == 0 && src.Size <= transport.Eager:
		// It ends only when the library says so, which may need the sender to poll.
		t.post(to, kindInline, e, src.Host, done)
	default:
		t.sendBody(to, e, src, done)
		t.post(to, kindBody, e, nil, nil)
	}
}

// post sends a packet. The caller holds mu.
func (t *link) post(to int, kind int64, e transport.Envelope, content []byte, done transport.Completion) {
	var p []byte
	if n := len(t.spare); n > 0 {
		p, t.spare = t.spare[n-1], t.spare[:n-1]
	}
	p = append(append(p[:0], device.Bytes([]header{{e, kind}})...), content...)
	t.begin(op{packet: p, done: done}, t.Isend, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), t.Byte, uintptr(to), 0, t.envelopes, t.request())
}

// Poll implements [transport.Transport].
func (t *link) Poll() bool {
	if !t.polling.TryLock() {
		return false
	}
	defer t.polling.Unlock()

	t.mu.Lock()
	// Receives from any source that stand posted would save a call, but MPICH 5.0
	// over UCX never completes one that matches a half-arrived message.
	for ; t.posted < t.consumed+ringSize && t.claim(uintptr(t.AnySource), 0, t.envelopes); t.posted++ {
		slot := t.posted % ringSize
		t.begin(op{slot: slot + 1}, t.Imrecv, uintptr(unsafe.Pointer(t.ring[slot])), unsafe.Sizeof(packet{}), t.Byte,
			uintptr(unsafe.Pointer(&t.out.message)), t.request())
	}
	t.probe()
	progressed := t.test()
	t.mu.Unlock()

	for i, done := range t.ended {
		t.ended[i] = nil
		done.Complete()
	}
	t.ended = t.ended[:0]
	for ; t.arrived[t.consumed%ringSize]; t.consumed++ {
		t.arrived[t.consumed%ringSize] = false
		t.deliver(t.ring[t.consumed%ringSize])
	}
	return progressed
}

// claim reports whether a message has come, and takes it out of the library's
// matching into t.out.message. The caller holds mu.
func (t *link) claim(from, tag, communicator uintptr) bool {
	return t.call(t.Improbe, from, tag, communicator, uintptr(unsafe.Pointer(&t.out.number)),
		uintptr(unsafe.Pointer(&t.out.message)), uintptr(t.StatusIgnore)) && t.out.number != 0
}

// test notes and forgets the ops that have ended. The caller holds both locks.
func (t *link) test() bool {
	n := len(t.ops)
	t.indices = slices.Grow(t.indices[:0], n)[:n]
	if n == 0 || !t.call(t.Testsome, uintptr(n), uintptr(unsafe.Pointer(&t.handles[0])),
		uintptr(unsafe.Pointer(&t.out.number)), uintptr(unsafe.Pointer(&t.indices[0])), uintptr(t.StatusesIgnore)) || t.out.number <= 0 {
		return false
	}
	// The last op takes the place of each, so the highest go first.
	indices, size := t.indices[:t.out.number], int(t.RequestBytes)
	slices.Sort(indices)
	for _, i := range slices.Backward(indices) {
		t.retire(t.ops[i])
		n--
		t.ops[i], t.ops[n] = t.ops[n], op{}
		copy(t.handles[int(i)*size:], t.handles[n*size:(n+1)*size])
	}
	t.ops, t.handles = t.ops[:n], t.handles[:n*size]
	return true
}

func (t *link) retire(o op) {
	if o.slot != 0 {
		t.arrived[o.slot-1] = true
	}
	if o.packet != nil && len(t.spare) < maxSpare {
		t.spare = append(t.spare, o.packet)
	}
	if o.data.Device != 0 {
		t.onDevice--
	}
	if o.done != nil {
		t.ended = append(t.ended, o.done)
	}
}

// deliver acts on a packet that has arrived. The caller holds polling.
func (t *link) deliver(p *packet) {
	switch p.kind {
	case kindInline:
		t.inbox.Deliver(p.Envelope, p.content[:p.Size], nil)
	case kindBody:
		t.inbox.Deliver(p.Envelope, nil, t.announce(p.Envelope))
	default:
		t.hear(p)
	}
}
