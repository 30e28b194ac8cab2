package queue

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/internal/device"
	"github.com/guanaco-hpc/guanaco/internal/spin"
)

// maxFlight bounds the tasks, and so the buffers, held for an asynchronous stream.
const maxFlight = 1024

// An executor is the state of whichever goroutine runs the queue's tasks: one
// that exists while there is work, or the caller of Wait or a blocking Enqueue.
//
// A task or a driver may panic or end that goroutine. So the state is brought up
// to date before each such call, and another goroutine can carry on from it.
type executor struct {
	batch []entry // taken from pending
	next  int     // in batch

	issued   uint64  // the last task begun
	last     *task   // that task, until it is done
	flight   []entry // begun and not yet done
	unsynced bool    // the stream has been given work since its last Sync
	launched bool    // some of that work is a kernel
	urgent   bool    // the last task must be done before another begins
	record   *record // to complete when it is
	scratch  []*device.Buffer
	began    time.Time // the last task, if it is traced

	goroutine uint64 // 0 until it is needed
	launch    backend.Launch
	box       backend.Box
}

// run works through the queue until it is empty and gives up the executor. It
// reports whether its goroutine is then to watch for more.
func (q *Queue) run() (watch bool) {
	q.goroutine = 0
	retired := false
	defer func() {
		if !retired {
			_ = q.abort(recover()) // Wait reports it.
		}
	}()
	for !retired {
		if !q.step() {
			retired, watch = q.retire()
		}
	}
	return watch
}

// step does the next thing that is due, and reports whether there was one.
func (q *Queue) step() bool {
	// Taking tasks comes first: a wait that began before one of them was
	// enqueued is then sure to be seen before that task runs.
	if q.next == len(q.batch) && q.tail.Load() > q.issued {
		q.mu.Lock()
		q.take()
		q.mu.Unlock()
	}
	switch {
	case q.advance():
	case q.done.Load() == q.issued:
		return false
	case q.blocking || !q.linger():
		q.urgent = true
	}
	return true
}

// take makes the pending tasks the batch. The caller holds q.mu.
func (q *Queue) take() { q.batch, q.pending, q.next = q.pending, q.batch[:0], 0 }

// advance settles the tasks in flight if it must, or else begins the next of the
// batch, and reports whether it did either.
func (q *Queue) advance() bool {
	more, unfinished := q.next < len(q.batch), q.done.Load() < q.issued
	switch {
	case unfinished && (q.mustSettle() || more && q.batch[q.next].task.class.onHost()):
		q.settle()
		q.publish()
	case more:
		e := q.batch[q.next]
		q.batch[q.next] = entry{}
		q.next++
		q.execute(e)
	default:
		return false
	}
	return true
}

func (q *Queue) mustSettle() bool {
	return !q.unsynced || q.urgent || !q.device.Properties().Asynchronous ||
		len(q.flight) >= maxFlight || q.issued >= q.due.Load()
}

// linger reports whether a task or a wait turns up soon. Draining a GPU between
// the tasks of a burst would cost more.
func (q *Queue) linger() bool {
	stirred := func() bool { return q.tail.Load() > q.issued || q.issued >= q.due.Load() }
	spin.Until(func() bool { return stirred() || q.closed.Load() })
	return stirred()
}

// abort fails the last task, under which the executor's goroutine has panicked
// or is exiting, and hands the executor to a new one.
func (q *Queue) abort(cause any) error {
	q.userGoroutine.Store(0)
	q.inFunc.Store(false)
	err := errors.New("it called runtime.Goexit")
	if cause != nil {
		err = &PanicError{Value: cause, Stack: debug.Stack()}
	}
	err = q.last.failed(err)
	q.fail(q.issued, err)
	q.urgent = true
	go func() {
		if q.run() {
			q.watch()
		}
	}()
	return err
}

// execute issues a task or skips it.
func (q *Queue) execute(e entry) {
	q.issued, q.last = e.id, e.task
	q.flight = append(q.flight, e)
	if e.task.class == recordClass && e.record != nil {
		q.record, q.urgent = e.record, true
	}
	if q.track != nil {
		// The host's clock can time only a task that is alone on the stream.
		q.began, q.urgent = time.Now(), true
	}
	switch {
	case e.refusal != nil:
		q.fail(e.id, e.refusal)
	case q.failed.Load():
	case q.ctx.Err() != nil:
		q.fail(e.id, e.task.failed(context.Cause(q.ctx)))
	default:
		if err := e.task.work.issue(q, &q.flight[len(q.flight)-1]); err != nil {
			q.fail(e.id, e.task.failed(err))
		}
	}
}

// onStream returns the stream, for work that a Sync must follow.
func (q *Queue) onStream() backend.Stream {
	q.unsynced = true
	return q.stream
}

// asUser calls code that may call the queue back.
func (q *Queue) asUser(f func() error) error {
	if q.goroutine == 0 {
		q.goroutine = goroutineID()
	}
	q.userGoroutine.Store(q.goroutine)
	err := f()
	q.userGoroutine.Store(0)
	return err
}

// fail records the failure of a task, unless an earlier task has failed.
func (q *Queue) fail(id uint64, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.failure == nil || id < q.failedAt {
		q.failure, q.failedAt = err, id
		q.failed.Store(true)
	}
}

// sync waits for the stream, and lays any failure at the task that caused it.
func (q *Queue) sync() {
	if !q.unsynced {
		return
	}
	q.unsynced, q.launched = false, false
	err := q.stream.Sync()
	if err == nil {
		return
	}
	i := -1
	if launch, ok := errors.AsType[*backend.LaunchError](err); ok {
		i = slices.IndexFunc(q.flight, func(e entry) bool { return e.id == launch.ID })
	}
	if i < 0 {
		if i = 0; len(q.flight) > 1 {
			err = fmt.Errorf("the device cannot tell which of %d tasks from this one on failed: %w", len(q.flight), err)
		}
	}
	q.fail(q.flight[i].id, q.flight[i].task.failed(err))
}

// settle waits for the tasks in flight and lets go of what they held.
func (q *Queue) settle() {
	q.sync()
	if q.track != nil && len(q.flight) > 0 {
		q.trace(&q.flight[0])
	}
	for n := len(q.flight); n > 0; n-- {
		e := q.flight[n-1]
		q.flight[n-1], q.flight = entry{}, q.flight[:n-1]
		if e.task.class == awaitClass && e.record != nil {
			e.record.release()
		}
		if err := e.releaseBuffers(); err != nil {
			q.fail(e.id, e.task.failed(err))
		}
	}
	for n := len(q.scratch); n > 0; n-- {
		b := q.scratch[n-1]
		q.scratch[n-1], q.scratch = nil, q.scratch[:n-1]
		if err := b.Free(); err != nil {
			q.fail(q.issued, q.last.failed(err))
		}
	}
	q.urgent, q.last = false, nil
}

// publish makes it known that the settled tasks are done.
func (q *Queue) publish() {
	if q.record == nil {
		if q.done.Swap(q.issued); q.issued < q.due.Load() {
			return
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.publishLocked()
}

func (q *Queue) publishLocked() {
	if q.record != nil {
		q.record.complete(q.failure)
		q.record = nil
	}
	q.done.Store(q.issued)
	q.wake()
}
