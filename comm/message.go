package comm

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/comm/internal/transport"
	"github.com/guanaco-hpc/guanaco/internal/core"
	"github.com/guanaco-hpc/guanaco/internal/device"
)

// StartSend starts to send data to a rank, which may be this one. The tag is
// from 0 to [Comm.MaxTag]: a constant for each kind of message, not a counter.
func StartSend[T any](c *Comm, to, tag int, data []T) *Request {
	r, err := newMessage[T](c, to, tag)
	if err != nil {
		return r.refuse(err)
	}
	r.data = hostData(data)
	c.rank.send(r)
	return r
}

// StartReceive starts to receive into data the next message with the tag from a
// rank. A shorter message is fine, and [Request.Len] tells its length. A longer
// one is an error.
func StartReceive[T any](c *Comm, from, tag int, data []T) *Request {
	r, err := newMessage[T](c, from, tag)
	if err != nil {
		return r.refuse(err)
	}
	r.data = hostData(data)
	c.rank.receive(r)
	return r
}

// Receive waits for the next message with the tag from a rank, whatever its
// length, and returns it in a new slice.
func Receive[T any](c *Comm, from, tag int) ([]T, error) {
	r, err := newMessage[T](c, from, tag)
	if err != nil {
		return nil, err
	}
	r.anySize = true
	c.rank.receive(r)
	return received[T](r)
}

// received waits for a receive of any size and returns what it allocated.
func received[T any](r *Request) ([]T, error) {
	if err := r.Wait(); err != nil || r.Len() == 0 {
		return nil, err
	}
	return elements[T](r.data.Host), nil
}

// newMessage returns a request that has not started, and why it must not.
func newMessage[T any](c *Comm, peer, tag int) (*Request, error) {
	r := newRequest[T](c, peer, int64(tag))
	if tag < 0 || tag > c.MaxTag() {
		return r, fmt.Errorf("comm: tag %d is outside 0 to %d", tag, c.MaxTag())
	}
	return r, check[T](c, peer)
}

func newRequest[T any](c *Comm, peer int, tag int64) *Request {
	return &Request{world: c.rank.world, address: address{c.context, tag}, peer: peer, elemSize: sizeOf[T]()}
}

// check says why c cannot exchange elements of type T with a rank.
func check[T any](c *Comm, peer int) error {
	if peer < 0 || peer >= c.Size() {
		return fmt.Errorf("comm: there is no rank %d among %d", peer, c.Size())
	}
	t := reflect.TypeFor[T]()
	if t.Size() == 0 {
		return fmt.Errorf("comm: elements of type %v have no size", t)
	}
	if !pointerFree(t) {
		return fmt.Errorf("comm: elements of type %v hold pointers, which mean nothing on another rank", t)
	}
	return c.usable()
}

// plain remembers whether each type is free of pointers, since finding out allocates.
var plain sync.Map

func pointerFree(t reflect.Type) bool {
	free, ok := plain.Load(t)
	if !ok {
		free, _ = plain.LoadOrStore(t, core.IsPlain(t))
	}
	return free.(bool)
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

func hostData[T any](s []T) transport.Data {
	bytes := device.Bytes(s)
	return transport.Data{Host: bytes, Size: len(bytes)}
}

// elements views aligned bytes as elements.
func elements[T any](bytes []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/sizeOf[T]())
}
