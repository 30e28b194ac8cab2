package queue

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/guanaco-hpc/guanaco/internal/device"
	"github.com/guanaco-hpc/guanaco/internal/spin"
)

const (
	never = math.MaxUint64
	// grace is how long Close waits for a task after the queue's context has ended.
	grace = 5 * time.Second
)

// A waiter is a goroutine that waits for a task and all before it.
type waiter struct {
	target uint64
	// reports is set for Wait and Close, after which the failure is forgotten.
	reports bool
	failure error      // one that an earlier wait has taken
	result  chan error // has room for the one result
	// present is set while the waiter's own goroutine publishes. If that ends the
	// wait, it is cleared and the result is left in failure, which is quicker.
	present bool
}

// Wait waits for the tasks enqueued before the call, and for any that those
// enqueue, and returns the first failure among them. The queue then runs tasks
// again. If ctx or the queue's context ends first, Wait returns the cause; a task
// may then still be running, and its failure is kept for the next Wait or Close.
//
// Wait is quickest with a context that cannot end, or with the queue's own on a
// CPU: it then runs the kernels and copies that have not begun itself.
func (q *Queue) Wait(ctx context.Context) error {
	if q.inside(ctx) {
		return ErrOwnTask
	}
	q.mu.Lock()
	return q.unlockAndWait(ctx, true)
}

// unlockAndWait waits for the last task enqueued. The caller holds q.mu.
func (q *Queue) unlockAndWait(ctx context.Context, reports bool) error {
	w := q.addWaiter(reports)
	over := false
	if q.mayHelp(ctx.Done()) && q.help(w) {
		w.present = true
		_ = q.handBack() // w reports it.
		over, w.present = !w.present, false
	} else {
		q.dispatch()
	}
	err := w.failure
	if !over {
		q.mu.Unlock()
		err = q.await(ctx, w)
		q.mu.Lock()
	}
	defer q.mu.Unlock()
	q.spare = append(q.spare, w)
	if reports {
		return firstOf(err, q.late)
	}
	return err
}

// await returns the result of a wait, or why it was given up.
func (q *Queue) await(ctx context.Context, w *waiter) error {
	// Spinning behind a parallel launch would take a core from it.
	if len(w.result) > 0 || q.parallel.Load() <= q.done.Load() && spin.Until(func() bool { return len(w.result) > 0 }) {
		return <-w.result
	}
	select {
	case err := <-w.result:
		return err
	case <-ctx.Done():
		return q.giveUp(w, context.Cause(ctx))
	case <-q.ctx.Done():
		return q.giveUp(w, context.Cause(q.ctx))
	}
}

// addWaiter starts a wait for the last task enqueued. The caller holds q.mu.
func (q *Queue) addWaiter(reports bool) *waiter {
	var w *waiter
	if n := len(q.spare); n > 0 {
		w, q.spare = q.spare[n-1], q.spare[:n-1]
	} else {
		w = &waiter{result: make(chan error, 1)}
	}
	w.target, w.reports, w.failure = q.tail.Load(), reports, nil
	q.waiters = append(q.waiters, w)
	// The executor stores done and then loads due; here the order is the
	// reverse, so at least one side sees that the wait is over. Both store by Swap,
	// since an emulator of arm64 may let a load overtake a plain atomic store.
	q.updateDue()
	q.wake()
	return w
}

// giveUp ends a wait with cause, unless its result has come.
func (q *Queue) giveUp(w *waiter, cause error) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.waiters, w)
	if i < 0 {
		return <-w.result
	}
	q.waiters = slices.Delete(q.waiters, i, i+1)
	q.updateDue()
	return cause
}

// wake ends the waits whose tasks are done. The caller holds q.mu.
func (q *Queue) wake() {
	done := q.done.Load()
	if done < q.due.Load() {
		return
	}
	reported := false
	q.waiters = slices.DeleteFunc(q.waiters, func(w *waiter) bool {
		if w.target > done {
			return false
		}
		reported = reported || w.reports
		if w.failure = firstOf(w.failure, q.failure); w.present {
			w.present = false
		} else {
			w.result <- w.failure
		}
		return true
	})
	q.updateDue()
	if reported && q.failure != nil {
		// A wait that is still under way covers the failed task too.
		for _, w := range q.waiters {
			if w.reports {
				w.failure = firstOf(w.failure, q.failure)
			}
		}
		q.failure = nil
		q.failed.Store(false)
	}
}

// extendWaits moves every wait on to a later task. The caller holds q.mu.
func (q *Queue) extendWaits(id uint64) {
	for _, w := range q.waiters {
		w.target = id
	}
	q.updateDue()
}

func (q *Queue) updateDue() {
	due := uint64(never)
	for _, w := range q.waiters {
		due = min(due, w.target)
	}
	q.due.Swap(due)
}

// Close waits for the queue's tasks, releases its stream, and returns any
// failure that no Wait has reported. Closing again does nothing.
//
// If the queue's context has ended, Close waits five seconds for the running task,
// so that host slices are free afterwards. A task that takes longer is left behind,
// and that is an error. For a kernel it is [ErrStillRunning], and the queue and its
// device then keep what they hold until a Close finds that the kernel has ended.
func (q *Queue) Close() error {
	if q.onTaskGoroutine() {
		return fmt.Errorf("closing a queue: %w", ErrOwnTask)
	}
	q.mu.Lock()
	if q.shut == nil {
		q.shut = fmt.Errorf("the queue is %w", device.ErrClosed)
		q.closed.Store(true)
	}
	w := q.addWaiter(true)
	q.dispatch()
	q.mu.Unlock()

	idle, err := q.drain(w)
	if !idle {
		return err
	}
	q.release.Do(func() {
		defer q.device.Detach(member{q})
		if closeErr := q.dispose(err == nil); closeErr != nil {
			err = errors.Join(err, closeErr)
		}
	})
	return err
}

// drain ends the wait of Close, and reports whether the stream has no work left.
func (q *Queue) drain(w *waiter) (idle bool, err error) {
	select {
	case err := <-w.result:
		return true, err
	case <-q.ctx.Done():
	}
	if !q.overdue.Load() {
		select {
		case err := <-w.result:
			return true, err
		case <-time.After(grace):
		}
	}
	// Before a Func the stream is idle, and behind it all is now skipped.
	if q.inFunc.Load() {
		return true, q.giveUp(w, fmt.Errorf("closing a queue: a host function is still running: %w", context.Cause(q.ctx)))
	}
	q.overdue.Store(true)
	err = q.giveUp(w, fmt.Errorf("closing a queue: %w: %w", ErrStillRunning, context.Cause(q.ctx)))
	return q.Empty(), err
}

// dispose releases what the queue holds. Sound says that its tasks went well.
func (q *Queue) dispose(sound bool) error {
	q.unwatch()
	if q.track != nil {
		q.track.Close()
	}
	switch {
	case q.stream == nil:
		return nil
	case q.device == nil:
		return q.stream.Close()
	}
	return errors.Join(q.pool.Close(), q.device.Use(func() error { return q.device.ReturnStream(q.stream, sound && q.borrows) }))
}

// A taskKey marks the context that a queue gives its host functions.
type taskKey struct{ queue *Queue }

// inside reports whether a call comes from one of the queue's tasks.
func (q *Queue) inside(ctx context.Context) bool {
	return ctx.Value(taskKey{q}) != nil || q.onTaskGoroutine()
}

func (q *Queue) onTaskGoroutine() bool {
	id := q.userGoroutine.Load()
	return id != 0 && id == goroutineID()
}

var stackHeads = sync.Pool{New: func() any { return new([32]byte) }}

// goroutineID reads N from the "goroutine N [" that a stack trace starts with.
// It takes microseconds.
func goroutineID() uint64 {
	head := stackHeads.Get().(*[32]byte)
	defer stackHeads.Put(head)
	digits, _, _ := bytes.Cut(head[len("goroutine "):runtime.Stack(head[:], false)], []byte(" "))
	var id uint64
	for _, digit := range digits {
		id = 10*id + uint64(digit-'0')
	}
	return id
}
