package comm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sync"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm/internal/transport"
	"github.com/guanaco-hpc/guanaco/internal/device"
	"github.com/guanaco-hpc/guanaco/internal/gpudirect"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// A Port sends and receives the memory of a queue's device, in that queue's
// order. Memory that the host can address is used in place. A CUDA-aware MPI is
// given device pointers. All else is staged through pinned memory, which the port reuses.
type Port struct {
	comm  *Comm
	queue *queue.Queue

	mu sync.Mutex // guards the fields below
	// copies stages beside the kernels of queue. It is made at its first use.
	copies *queue.Queue
	idle   []*acc.Pinned[byte]
	sent   []*Request // by tasks, which do not wait for them
	closed bool
}

// NewPort joins a communicator and a queue.
func NewPort(c *Comm, q *queue.Queue) *Port { return &Port{comm: c, queue: q} }

// Close waits for what [SendTask] has sent, and frees the pinned memory. Call it
// after the queue's last Wait.
func (p *Port) Close() error {
	p.mu.Lock()
	sent := p.sent
	p.sent = nil
	p.mu.Unlock()
	err := WaitAll(sent...)

	p.mu.Lock()
	defer p.mu.Unlock()
	for _, pinned := range p.idle {
		err = errors.Join(err, pinned.Free())
	}
	if p.copies != nil {
		err = errors.Join(err, p.copies.Close())
	}
	p.idle, p.copies, p.closed = nil, nil, true
	return err
}

// StartSendView is [StartSend] for device memory. It first waits for the tasks
// in the port's queue, whose failure becomes its own. Kernels enqueued after it
// run beside the transfer, and must not write src until it has been waited for.
func StartSendView[T any](p *Port, to, tag int, src kernel.View[T]) *Request {
	return startSend(p, to, tag, src, false, p.queue.Wait(context.Background()))
}

// StartReceiveView is [StartReceive] for device memory, and starts as
// [StartSendView] does. Tasks enqueued after the request's Wait see the message.
func StartReceiveView[T any](p *Port, from, tag int, dst kernel.View[T]) *Request {
	return startReceive(p, from, tag, dst, p.queue.Wait(context.Background()))
}

// startSend sends src, or a copy of it, unless what came before has failed.
func startSend[T any](p *Port, to, tag int, src kernel.View[T], copied bool, before error) *Request {
	r, err := newMessage[T](p.comm, to, tag)
	if err = cmp.Or(before, err); err == nil {
		err = p.locate(r, device.SpanOf(src), copied, p.takesCUDA(to))
	}
	if s := r.device; err == nil && s != nil && s.pinned != nil {
		err = p.copy(queue.Download(elements[T](r.data.Host), acc.Part[T](src)))
	}
	if err != nil {
		return r.refuse(err)
	}
	p.comm.rank.send(r)
	return r
}

func startReceive[T any](p *Port, from, tag int, dst kernel.View[T], before error) *Request {
	r, err := newMessage[T](p.comm, from, tag)
	if err = cmp.Or(before, err); err == nil {
		err = p.locate(r, device.SpanOf(dst), false, p.takesCUDA(from))
	}
	if err != nil {
		return r.refuse(err)
	}
	if s := r.device; s != nil && (s.pinned != nil || r.data.Device != 0) {
		s.upload = func(host []byte) error {
			data := elements[T](host)
			return p.copy(queue.Upload(acc.Part[T](dst.Slice(0, len(data))), data))
		}
	}
	p.comm.rank.receive(r)
	return r
}

// locate sets the memory that a request's message comes from or goes to: pinned
// memory if staged is set, and if direct is, perhaps a device pointer.
func (p *Port) locate(r *Request, span device.Span, staged, direct bool) error {
	if span.Len == 0 {
		return nil
	}
	if span.Buffer.Device() != (*device.Device)(p.queue.Device()) {
		return fmt.Errorf("comm: %w", acc.ErrWrongDevice)
	}
	if err := span.Buffer.Retain(); err != nil {
		return fmt.Errorf("comm: %w", err)
	}
	r.device = &staging{port: p, buffer: span.Buffer}
	size := span.Size()
	if host := span.View().Host; host != nil && !staged {
		r.data = transport.Data{Host: unsafe.Slice((*byte)(host), size), Size: size}
		return nil
	}
	if memory, ok := span.Buffer.Memory().(gpudirect.Memory); ok && !staged && direct {
		if address, within := memory.Direct(); address != 0 {
			r.data = transport.Data{Device: address + uintptr(span.View().Offset), Context: within, Size: size}
			return nil
		}
	}
	pinned, err := p.borrow(size)
	if err != nil {
		return err
	}
	r.device.pinned, r.data = pinned, hostData(pinned.Data[:size])
	return nil
}

func (p *Port) takesCUDA(peer int) bool {
	remote := p.comm.rank.world.remote
	return remote != nil && peer != p.comm.Rank() && remote.TakesCUDA()
}

// borrow returns at least size bytes of pinned memory. Sizes are rounded up to
// a power of two, so messages that grow slowly leave few blocks behind.
func (p *Port) borrow(size int) (*acc.Pinned[byte], error) {
	size = 1 << max(12, bits.Len(uint(size-1)))
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, ErrClosed
	}
	if i := slices.IndexFunc(p.idle, func(b *acc.Pinned[byte]) bool { return len(b.Data) == size }); i >= 0 {
		return take(&p.idle, i), nil
	}
	return acc.AllocPinned[byte](p.queue.Device(), size)
}

// copy runs a copy between pinned memory and the device.
func (p *Port) copy(t queue.Task) error {
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return ErrClosed
	}
	if p.copies == nil {
		p.copies = queue.Blocking(p.queue.Device())
	}
	copies := p.copies
	p.mu.Unlock()
	err := copies.Enqueue(t)
	return cmp.Or(copies.Wait(context.Background()), err)
}

// A staging is what a request holds of a device.
type staging struct {
	port   *Port
	buffer *device.Buffer          // retained
	pinned *acc.Pinned[byte]       // nil if the buffer is used in place
	upload func(host []byte) error // nil unless what arrives in host memory must go on to the device

	once sync.Once
	err  error
}

// finish follows the end of the request, which err tells.
func (s *staging) finish(r *Request, err error) error {
	if s == nil {
		return err
	}
	s.once.Do(func() {
		if err == nil && s.upload != nil && r.data.Device == 0 {
			err = s.upload(r.data.Host)
		}
		if s.pinned != nil {
			err = cmp.Or(err, s.port.giveBack(s.pinned))
		}
		s.err = cmp.Or(err, s.buffer.Release())
	})
	return s.err
}

func (p *Port) giveBack(pinned *acc.Pinned[byte]) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return pinned.Free()
	}
	p.idle = append(p.idle, pinned)
	return nil
}
