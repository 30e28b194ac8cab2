package comm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/internal/device"
	"github.com/guanaco-hpc/guanaco/queue"
)

// SendTask returns a task, for the port's queue, that sends a copy of src. It
// does not wait for the receive, so ranks may all send first. [Port.Close] does.
//
// The buffers of this task, of [ReceiveTask] and of [AllReduceTask] must not be
// freed until it has run.
func SendTask[T any](p *Port, to, tag int, src acc.Range[T]) queue.Task {
	return queue.Func(func(context.Context) error {
		return p.keep(startSend(p, to, tag, src.View(), true, nil))
	})
}

// keep adds a send to those that nobody waits for, and ends those that are done.
func (p *Port) keep(r *Request) (err error) {
	p.mu.Lock()
	sent := p.sent
	p.sent = nil
	p.mu.Unlock()
	sent = slices.DeleteFunc(append(sent, r), func(r *Request) bool {
		done, failure := r.Test()
		err = cmp.Or(err, failure)
		return done
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sent = append(sent, p.sent...)
	return err
}

// ReceiveTask returns a task that holds the port's queue until a message has filled dst.
func ReceiveTask[T any](p *Port, from, tag int, dst acc.Range[T]) queue.Task {
	return queue.Func(func(context.Context) error {
		r := startReceive(p, from, tag, dst.View(), nil)
		if err := r.Wait(); err != nil {
			return err
		}
		return r.filled(dst.View().Len())
	})
}

// filled says whether a receive that has ended got n elements.
func (r *Request) filled(n int) error {
	if r.Len() != n {
		return fmt.Errorf("comm: rank %d sent %d elements, where %d are expected", r.peer, r.Len(), n)
	}
	return nil
}

// AllReduceTask returns a task that does an [AllReduce] of device memory, on the
// host. It takes its turn among the communicator's collectives when it runs, so
// a program that calls others meanwhile gives the port a communicator of its own.
func AllReduceTask[T Number](p *Port, op Op, values acc.Range[T]) queue.Task {
	return queue.Func(func(context.Context) error {
		var r Request
		err := p.locate(&r, device.SpanOf(values.View()), false, false)
		host, staged := elements[T](r.data.Host), r.device != nil && r.device.pinned != nil
		if err == nil && staged {
			err = p.copy(queue.Download(host, values))
			r.device.upload = func([]byte) error { return p.copy(queue.Upload(values, host)) }
		}
		if err == nil {
			err = AllReduce(p.comm, op, host)
		}
		return r.device.finish(&r, err)
	})
}
