package mpi

import (
	"sync/atomic"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/comm/internal/transport"
)

// pieceSize is the most bytes in one message of MPI's, whose counts have 32 bits.
const pieceSize = 1 << 30

func pieces(size int) int { return (size + pieceSize - 1) / pieceSize }

// piece returns the address and size of part i of some data.
func piece(d transport.Data, i int) (address, size uintptr) {
	address = d.Device
	if address == 0 {
		address = uintptr(unsafe.Pointer(&d.Host[0]))
	}
	return address + uintptr(i*pieceSize), uintptr(min(pieceSize, d.Size-i*pieceSize))
}

// bodyTag is the program's tag, or 0 for a collective. Bodies are told apart by
// their order; the tag only shows an MPI profiler which is which.
func bodyTag(e transport.Envelope) uintptr { return uintptr(max(e.Tag, 0)) }

// A countdown completes when all the pieces of a body have.
type countdown struct {
	left atomic.Int64
	done transport.Completion
}

func afterAll(n int, done transport.Completion) transport.Completion {
	if n == 1 || done == nil {
		return done
	}
	c := &countdown{done: done}
	c.left.Store(int64(n))
	return c
}

func (c *countdown) Complete() {
	if c.left.Add(-1) == 0 {
		c.done.Complete()
	}
}

// sendBody starts the pieces of a message. The caller holds mu.
func (t *link) sendBody(to int, e transport.Envelope, src transport.Data, done transport.Completion) {
	n := pieces(src.Size)
	done = afterAll(n, done)
	for i := range n {
		address, size := piece(src, i)
		t.begin(op{data: src, done: done}, t.Isend, address, size, t.Byte, uintptr(to), bodyTag(e), t.bodies, t.request())
	}
}

// A body is the content of a message whose envelope has arrived. Matched probes
// claim bodies in the order of their envelopes, and move no data. So each can be
// received whenever its receive comes, straight into place, with no tag of its own.
//
// The link's mu guards it.
type body struct {
	link *link
	transport.Envelope
	messages []uint64 // the library's handle for each piece that has been claimed
	dst      transport.Data
	done     transport.Completion
}

func (b *body) claimed() bool { return len(b.messages) == pieces(int(b.Size)) }

func (t *link) announce(e transport.Envelope) *body {
	t.mu.Lock()
	defer t.mu.Unlock()
	b := &body{link: t, Envelope: e}
	t.unprobed = append(t.unprobed, b)
	t.unread[b] = struct{}{}
	if t.discarding {
		t.discard()
	}
	return b
}

// Read implements [transport.Body].
func (b *body) Read(dst transport.Data, done transport.Completion) {
	b.link.mu.Lock()
	defer b.link.mu.Unlock()
	b.link.read(b, dst, done)
}

// discard receives and drops the bodies that have no receive, now and from now
// on, so that their senders end. The caller holds mu.
func (t *link) discard() {
	t.discarding = true
	for b := range t.unread {
		t.read(b, transport.Data{Host: make([]byte, b.Size), Size: int(b.Size)}, nil)
	}
}

// read gives a body its place, unless it has been discarded. The caller holds mu.
func (t *link) read(b *body, dst transport.Data, done transport.Completion) {
	if _, ok := t.unread[b]; !ok {
		return
	}
	delete(t.unread, b)
	if b.dst, b.done = dst, done; b.claimed() {
		t.receive(b)
	} else {
		t.probe()
	}
}

// probe claims the bodies that have reached the library. The caller holds mu.
func (t *link) probe() {
	for len(t.unprobed) > 0 {
		b := t.unprobed[0]
		if !t.claim(uintptr(b.From), bodyTag(b.Envelope), t.bodies) {
			return
		}
		if b.messages = append(b.messages, t.out.message); !b.claimed() {
			continue
		}
		t.unprobed[0], t.unprobed = nil, t.unprobed[1:]
		if _, unread := t.unread[b]; !unread {
			t.receive(b)
		}
	}
}

// receive starts a body that is claimed and has its place. The caller holds mu.
func (t *link) receive(b *body) {
	done := afterAll(len(b.messages), b.done)
	for i := range b.messages {
		address, size := piece(b.dst, i)
		t.begin(op{data: b.dst, done: done}, t.Imrecv, address, size, t.Byte, uintptr(unsafe.Pointer(&b.messages[i])), t.request())
	}
}
