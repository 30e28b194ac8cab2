// Package queue runs kernels, copies and host functions on a device, in order.
//
// A [Task] describes one piece of work and a [Queue] runs it. Enqueue on a
// [Blocking] queue returns when the task is done, and on a [NonBlocking] one at
// once. An [Event] orders the tasks of different queues. [Run] is the short way
// to launch one kernel on plain slices.
//
// When a task fails or is refused, the queue skips the tasks behind it until a
// Wait has returned the error. So it is enough to check Wait.
package queue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/internal/device"
	"github.com/guanaco-hpc/guanaco/internal/timeline"
)

// ErrOwnTask is the error of a task that waits for its own queue, or closes it.
var ErrOwnTask = device.ErrOwnTask

// ErrStillRunning is wrapped by the error of a Close or Run that has given up on
// a kernel which cannot be stopped. The slices of its tasks may yet be written.
var ErrStillRunning = errors.New("a kernel that cannot be stopped is still running")

// A Queue runs tasks on one device, one at a time, in the order in which they
// were enqueued. Its methods may be called from several goroutines at once.
type Queue struct {
	device    *device.Device
	stream    backend.Stream
	blocking  bool
	output    io.Writer
	ctx       context.Context
	taskCtx   context.Context // ctx, marked as belonging to a task of this queue
	cancel    atomic.Uint32   // set when ctx ends, for kernels to poll
	stoppable bool            // kernels do poll it
	unwatch   func() bool
	start     func() // q.watch, which a go statement then starts without allocating
	release   sync.Once
	borrows   bool // the stream is one of the device's spares
	pool      device.Pool
	track     *timeline.Track // nil unless tracing

	// Tasks are numbered from 1. These change under mu, except for done.
	tail     atomic.Uint64 // the last task enqueued
	due      atomic.Uint64 // the first task that somebody waits for, or never
	failed   atomic.Bool   // failure != nil
	closed   atomic.Bool   // shut != nil
	overdue  atomic.Bool   // a Close has given up on a kernel
	done     atomic.Uint64 // the last task finished
	parallel atomic.Uint64 // the last launch of several blocks

	// userGoroutine is the goroutine that runs a Func or a Native, while it does.
	userGoroutine atomic.Uint64
	inFunc        atomic.Bool

	mu       sync.Mutex // guards the fields below; never held while a task runs
	pending  []entry
	active   bool      // some goroutine has the executor
	watching bool      // the queue's goroutine will look for tasks, and may claim it
	waiters  []*waiter // in no order
	spare    []*waiter
	hosted   uint64 // the last task that needs the queue's own goroutine
	failure  error  // the first since the last Wait
	failedAt uint64
	shut     error // why no more tasks are accepted
	late     error // the refusal of a task that came after that

	_ [64]byte // keeps the executor's writes off the enqueuers' cache lines
	executor

	_        [64]byte
	summoned atomic.Bool // somebody waits for tasks that only the watching goroutine can run
	_        [64]byte
}

// An Option adjusts a new queue.
type Option func(*Queue)

// WithContext gives the queue a context. When that ends, a running CPU kernel
// stops, the remaining tasks are skipped, and every wait on the queue returns.
func WithContext(ctx context.Context) Option { return func(q *Queue) { q.ctx = ctx } }

// WithOutput sends what compiled kernels print to w instead of standard output.
func WithOutput(w io.Writer) Option { return func(q *Queue) { q.output = w } }

// WithStream has the queue work on s, which the package of the device's backend
// has made, for instance from a native stream. The queue calls s.Close.
func WithStream(s backend.Stream) Option { return func(q *Queue) { q.stream = s } }

// Blocking returns a queue whose Enqueue waits for the task. If the device
// cannot give it a stream, every Enqueue and Wait says why, or else Close.
func Blocking(d *acc.Device, options ...Option) *Queue { return open(d, true, options) }

// NonBlocking returns a queue whose Enqueue does not wait, unless the
// environment has GUANACO_BLOCKING=1. It fails as [Blocking] does.
func NonBlocking(d *acc.Device, options ...Option) *Queue { return open(d, false, options) }

func open(d *acc.Device, blocking bool, options []Option) *Queue {
	q := &Queue{device: (*device.Device)(d), blocking: blocking, output: os.Stdout, ctx: context.Background()}
	for _, option := range options {
		option(q)
	}
	q.taskCtx = context.WithValue(q.ctx, taskKey{q}, true)
	q.unwatch = context.AfterFunc(q.ctx, func() { q.cancel.Store(1) })
	q.start = q.watch
	q.due.Store(never)
	if err := q.attach(); err != nil {
		err = fmt.Errorf("opening a queue: %w", err)
		q.release.Do(func() { err = errors.Join(err, q.dispose(false)) })
		q.shut, q.late, q.failure = err, err, err
		q.failed.Store(true)
		q.closed.Store(true)
	}
	return q
}

func (q *Queue) attach() error {
	if setting := os.Getenv("GUANACO_BLOCKING"); setting != "" {
		forced, err := strconv.ParseBool(setting)
		if err != nil {
			return fmt.Errorf("GUANACO_BLOCKING=%q: want 1 or 0", setting)
		}
		q.blocking = q.blocking || forced
	}
	if q.device == nil {
		return errors.New("the device is nil")
	}
	p := q.device.Properties()
	q.stoppable = !p.Asynchronous && p.Engine != backend.EngineGo
	if err := q.openTrace(); err != nil {
		return err
	}
	return q.device.Attach(member{q}, func() error {
		if q.stream != nil {
			return nil
		}
		obtain := q.device.Driver().NewStream
		if q.borrows {
			obtain = q.device.BorrowStream
		}
		stream, err := obtain()
		if err == nil {
			q.stream = stream
		}
		return err
	})
}

// A member is a queue as its device sees it.
type member struct{ *Queue }

func (m member) Inside() bool { return m.onTaskGoroutine() }

// Device returns the device that the queue works on.
func (q *Queue) Device() *acc.Device { return (*acc.Device)(q.device) }

// Stream returns the backend's own stream, from which that backend's package can
// give native handles. To issue work on it, use [Native].
func (q *Queue) Stream() backend.Stream { return q.stream }

// Empty reports whether every task enqueued so far has finished.
func (q *Queue) Empty() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.done.Load() == q.tail.Load()
}

// Enqueue validates a task, compiles its kernel if it is new, and appends it. On
// a blocking queue it then waits, and returns the failure of the task or of the
// earlier one that made the queue skip it. Called by one of the queue's own
// tasks, it never waits. Any error also reaches the next Wait.
func (q *Queue) Enqueue(t Task) error { return q.EnqueueContext(context.Background(), t) }

// EnqueueContext is [Queue.Enqueue] with a context. If that is, or derives from,
// the context that the queue gave a task, the call counts as that task's own. If
// it ends, the call stops waiting for earlier tasks and host functions.
func (q *Queue) EnqueueContext(ctx context.Context, t Task) error {
	e := q.admit(t)

	q.mu.Lock()
	// Telling a task's goroutine from others is slow, so ask only if it matters.
	own := (q.blocking || len(q.waiters) > 0 || q.shut != nil) && q.inside(ctx)
	if q.shut != nil && (!own || q.done.Load() == q.tail.Load()) {
		err := e.task.failed(q.shut)
		q.late = err
		q.mu.Unlock()
		return errors.Join(err, e.releaseBuffers())
	}
	id := q.tail.Load()
	if e.refusal == nil && e.plan != nil {
		for _, part := range e.plan.entries {
			id++
			q.number(&part, id)
			q.pending = append(q.pending, part)
		}
	}
	id++
	q.number(&e, id)
	if own {
		// Whoever waits for a task waits for those that it adds.
		q.extendWaits(id)
	}
	q.tail.Store(id)

	wait := q.blocking && !own
	if wait && !q.active && len(q.pending) == 0 && q.hosted < id && q.mayRunHere() {
		q.active = true
		q.mu.Unlock()
		return firstOf(e.refusal, q.runHere(e))
	}
	q.pending = append(q.pending, e)
	if !wait {
		q.dispatch()
		q.mu.Unlock()
		return firstOf(e.refusal, context.Cause(q.ctx))
	}
	return firstOf(e.refusal, q.unlockAndWait(ctx, false))
}

// number gives an entry its place in the queue. The caller holds q.mu.
func (q *Queue) number(e *entry, id uint64) {
	e.id = id
	if e.blocks > 1 {
		q.parallel.Store(id)
	}
	if c := e.task.class; c.onHost() || c == nativeClass {
		q.hosted = id
	}
	e.bindEvent(q)
}

func firstOf(a, b error) error {
	if a != nil {
		return a
	}
	return b
}
