package comm

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/guanaco-hpc/guanaco/comm/internal/transport"
)

// maxSpare bounds the buffers that a rank keeps for messages that come early.
const maxSpare = 64

// A rank matches the messages that arrive for it with its receives. The
// goroutine that brings the second of a pair moves the data.
type rank struct {
	transport.Place
	world    *world
	contexts atomic.Uint64 // the last that was given to a communicator

	mu       sync.Mutex // guards the fields below, and additions to moving
	sources  []source   // by sender
	spare    [][]byte
	isShut   bool
	returned bool
	moving   sync.WaitGroup // pairs whose data are being copied
}

// A source holds, oldest first, what one sender has not yet matched.
type source struct {
	receives []*Request
	early    []message
	returned bool // whether the sender, in this process, is done
}

type address struct {
	context uint64
	tag     int64
}

type message struct {
	address
	size   int
	inline []byte
	body   transport.Body // nil if the content is inline
}

func (r *rank) place(p transport.Place) {
	r.Place, r.sources = p, make([]source, p.Size)
}

// send starts the message that s describes.
func (r *rank) send(s *Request) {
	e := transport.Envelope{Context: s.context, Tag: s.tag, From: int64(r.Rank), Size: int64(s.data.Size)}
	to := r
	if s.peer != r.Rank {
		if remote := r.world.remote; remote != nil {
			remote.Send(s.peer, e, s.data, (*transfer)(s))
			return
		}
		to = r.world.ranks[s.peer]
	}
	if s.data.Size > transport.Eager {
		to.Deliver(e, nil, (*transfer)(s))
		return
	}
	to.Deliver(e, s.data.Host, nil)
	s.complete()
}

// A transfer is a request as a transport sees it.
type transfer Request

func (t *transfer) Complete() { (*Request)(t).complete() }

// Read makes a send the body of a message within the process.
func (t *transfer) Read(dst transport.Data, done transport.Completion) {
	copy(dst.Host, t.data.Host)
	t.Complete()
	done.Complete()
}

// Deliver implements [transport.Inbox].
func (r *rank) Deliver(e transport.Envelope, inline []byte, body transport.Body) {
	m := message{address{e.Context, e.Tag}, int(e.Size), inline, body}
	r.mu.Lock()
	if r.isShut {
		r.mu.Unlock()
		return
	}
	if r.returned {
		r.mu.Unlock()
		m.drop()
		return
	}
	from := &r.sources[e.From]
	if i := slices.IndexFunc(from.receives, func(q *Request) bool { return q.address == m.address }); i >= 0 {
		q := take(&from.receives, i)
		r.moving.Add(1)
		r.mu.Unlock()
		r.move(q, m)
		return
	}
	if m.inline = nil; len(inline) > 0 {
		if n := len(r.spare); n > 0 {
			m.inline = take(&r.spare, n-1)
		}
		m.inline = append(m.inline, inline...)
	}
	from.early = append(from.early, m)
	r.mu.Unlock()
}

// receive starts the receive that q describes.
func (r *rank) receive(q *Request) {
	r.mu.Lock()
	if r.isShut {
		r.mu.Unlock()
		return
	}
	from := &r.sources[q.peer]
	i := slices.IndexFunc(from.early, func(m message) bool { return m.address == q.address })
	if i < 0 && from.returned {
		r.mu.Unlock()
		q.abandon()
		return
	}
	if i < 0 {
		from.receives = append(from.receives, q)
		r.mu.Unlock()
		return
	}
	m := take(&from.early, i)
	r.moving.Add(1)
	r.mu.Unlock()
	r.move(q, m)
	if m.inline != nil {
		r.mu.Lock()
		if len(r.spare) < maxSpare {
			r.spare = append(r.spare, m.inline[:0])
		}
		r.mu.Unlock()
	}
}

// move gives a message to its receive.
func (r *rank) move(q *Request, m message) {
	defer r.moving.Done()
	switch {
	case m.size > q.data.Size && !q.anySize:
		q.err = fmt.Errorf("comm: a message of %d bytes from rank %d does not fit in its receive of %d", m.size, q.peer, q.data.Size)
	case m.size%q.elemSize != 0:
		q.err = fmt.Errorf("comm: a message of %d bytes from rank %d is no whole number of %d-byte elements", m.size, q.peer, q.elemSize)
	}
	// A refused message is still taken, so that its sender ends. Only a
	// body can go straight to a device.
	if q.anySize || q.err != nil || q.data.Device != 0 && m.body == nil {
		q.data = hostData(make([]uint64, (m.size+7)/8))
	}
	if q.data.Size = m.size; q.data.Device == 0 {
		q.data.Host = q.data.Host[:m.size]
	}
	if m.body != nil {
		m.body.Read(q.data, (*transfer)(q))
		return
	}
	copy(q.data.Host, m.inline)
	q.complete()
}

// retire follows the return of a rank in this process. So that no other waits
// for it for ever, what they send to it is dropped and what they expect of it fails.
func (r *rank) retire() {
	var unwanted []message
	var hopeless []*Request
	r.mu.Lock()
	r.returned = true
	for i := range r.sources {
		unwanted, r.sources[i].early = append(unwanted, r.sources[i].early...), nil
	}
	r.mu.Unlock()
	for _, other := range r.world.ranks {
		other.mu.Lock()
		if !other.isShut {
			from := &other.sources[r.Rank]
			hopeless = append(hopeless, from.receives...)
			from.receives, from.returned = nil, true
		}
		other.mu.Unlock()
	}
	for _, m := range unwanted {
		m.drop()
	}
	for _, q := range hopeless {
		q.abandon()
	}
}

func (m message) drop() {
	if send, ok := m.body.(*transfer); ok {
		send.Complete()
	}
}

func (r *Request) abandon() {
	r.refuse(fmt.Errorf("comm: rank %d has returned without sending what is waited for", r.peer))
}

// shut drops all that is unmatched or comes later, and waits for the copies under way.
func (r *rank) shut() {
	r.mu.Lock()
	r.isShut, r.sources = true, nil
	r.mu.Unlock()
	r.moving.Wait()
}

// take removes element i from a list and returns it.
func take[T any](list *[]T, i int) T {
	s := *list
	v := s[i]
	if i == 0 && len(s) > 32 { // so that a long backlog drains in linear time
		clear(s[:1])
		*list = s[1:]
	} else {
		*list = slices.Delete(s, i, i+1)
	}
	return v
}
