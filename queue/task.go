package queue

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/internal/device"
)

// A Task is a piece of work for a queue. It may be enqueued any number of times,
// on any queues of its buffers' device, and that allocates nothing. If it was
// made from bad arguments, Enqueue says so.
type Task struct{ task *task }

// String says what the task does.
func (t Task) String() string { return t.orZero().work.String() }

func (t Task) orZero() *task {
	if t.task == nil {
		return zeroTask
	}
	return t.task
}

var zeroTask = &task{work: hostFunc(nil), err: errors.New("it is the zero Task")}

type task struct {
	work    work
	class   class
	site    [1]uintptr        // the call that made it
	err     error             // why it can never run
	buffers []*device.Buffer  // distinct
	few     [4]*device.Buffer // room for buffers, which spares most tasks an allocation
}

// A work is what one kind of task does.
type work interface {
	fmt.Stringer
	// issue does the work, or starts it on the queue's stream.
	issue(q *Queue, e *entry) error
}

// A class is what the queue must know of a kind of task.
type class uint8

const (
	deviceClass class = iota
	hostClass
	nativeClass
	recordClass
	awaitClass
)

// onHost reports whether a task takes the host for as long as it likes. The
// tasks before it are settled first.
func (c class) onHost() bool { return c == hostClass || c == awaitClass }

// made completes a task. Only the exported function that was asked for it calls this.
func made(t *task) Task {
	runtime.Callers(3, t.site[:])
	return Task{t}
}

// uses notes that the task needs a buffer, which may be nil.
func (t *task) uses(b *device.Buffer) {
	if t.buffers == nil {
		t.buffers = t.few[:0]
	}
	if b != nil && !slices.Contains(t.buffers, b) {
		t.buffers = append(t.buffers, b)
	}
}

var errNilBuffer = errors.New("a buffer is nil")

// span notes that the task needs a range, and locates it.
func (t *task) span(m acc.Memory) device.Span {
	if m == nil {
		t.err = errNilBuffer
		return device.Span{}
	}
	s := m.Span()
	t.uses(s.Buffer)
	return s
}

// place returns where the task was made.
func (t *task) place() (file string, line int) {
	frame, _ := runtime.CallersFrames(t.site[:]).Next()
	return frame.File, frame.Line
}

func (t *task) failed(err error) error {
	file, line := t.place()
	return &TaskError{Task: t.work.String(), File: file, Line: line, Err: err}
}

// A TaskError is the failure or refusal of a task.
type TaskError struct {
	Task string // what the task does
	File string // where it was made
	Line int
	// Err is the cause: an *ir.FaultError if a kernel failed a check, a
	// *compile.Error if it was refused, or what a host function returned.
	Err error
}

func (e *TaskError) Error() string {
	if e.File == "" {
		return fmt.Sprintf("%s: %v", e.Task, e.Err)
	}
	return fmt.Sprintf("%s (made at %s:%d): %v", e.Task, e.File, e.Line, e.Err)
}

func (e *TaskError) Unwrap() error { return e.Err }

// A PanicError is the cause of a [TaskError] when a host function or a driver panicked.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v\n\n%s", e.Value, e.Stack) }

// Unwrap returns the value of the panic, if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// An entry is one enqueueing of a task.
type entry struct {
	task *task
	id   uint64
	// refusal is why the task may not run. If it is nil, the entry has retained
	// the task's buffers, unless it is part of a graph.
	refusal error
	part    bool
	plan    *plan           // of a graph
	program *device.Program // of a launch
	blocks  int
	record  *record // of a Record, or of an Await that has something to wait for
}

// admit validates a task for this queue.
func (q *Queue) admit(t Task) entry {
	e := entry{task: t.orZero()}
	if err := q.prepare(&e); err != nil {
		e.refusal = e.task.failed(err)
	}
	return e
}

func (q *Queue) prepare(e *entry) error {
	if q.stream == nil || q.device == nil {
		return q.shut // set before the queue was handed out
	}
	if err := e.prepare(q.device); err != nil {
		return err
	}
	for i, b := range e.task.buffers {
		b.UsedBy(&q.pool)
		if err := b.Retain(); err != nil {
			return errors.Join(err, releaseAll(e.task.buffers[:i]))
		}
	}
	return nil
}

// prepare does the part of validation that holds for every queue of a device.
func (e *entry) prepare(d *device.Device) error {
	t := e.task
	if t.err != nil {
		return t.err
	}
	if r, ok := t.work.(*replay); ok {
		return r.prepare(d, e)
	}
	for _, b := range t.buffers {
		if b.Device() != d && !t.spans(d) {
			return fmt.Errorf("%w (%v; the queue is on %v, opened separately)", acc.ErrWrongDevice, b.Device(), d)
		}
	}
	if l, ok := t.work.(*launch); ok {
		return l.prepare(d, e)
	}
	return nil
}

func (e *entry) releaseBuffers() error {
	if e.refusal == nil && !e.part {
		return releaseAll(e.task.buffers)
	}
	return nil
}

func releaseAll(buffers []*device.Buffer) (first error) {
	for _, b := range buffers {
		first = firstOf(first, b.Release())
	}
	return first
}

// Func returns a task that calls f when the tasks before it have finished, on a
// goroutine of the queue's. The context is the queue's. An error, a panic or
// runtime.Goexit fails the task.
func Func(f func(ctx context.Context) error) Task {
	t := &task{work: hostFunc(f), class: hostClass}
	if f == nil {
		t.err = errors.New("the function is nil")
	}
	return made(t)
}

type hostFunc func(context.Context) error

func (hostFunc) String() string { return "host function" }

func (f hostFunc) issue(q *Queue, _ *entry) error {
	q.inFunc.Store(true)
	err := q.asUser(func() error { return f(q.taskCtx) })
	q.inFunc.Store(false)
	return err
}

// Native returns a task that has op issue work of the backend's own, such as a
// hand-written kernel, in order with the queue's other tasks. The buffers are
// validated and kept alive as a kernel's are, and passed to op.
func Native(op backend.Operation, buffers ...acc.Memory) Task {
	n := &native{op: op}
	t := &task{work: n, class: nativeClass}
	if op == nil {
		t.err = errors.New("the operation is nil")
	}
	for _, b := range buffers {
		s := t.span(b)
		if s.Len > 0 && s.Buffer.Memory() == nil && !s.Buffer.Device().Properties().HostMemory {
			t.err = errors.New("a buffer is host memory that the device cannot address: copy it to one from acc.Alloc")
		}
		view := s.View()
		view.Len = s.Size()
		n.views = append(n.views, view)
	}
	return made(t)
}

type native struct {
	op    backend.Operation
	views []backend.View
}

func (*native) String() string { return "native operation" }

func (n *native) issue(q *Queue, _ *entry) error {
	// Foreign code does not look for the faults of kernels before it, so it
	// could not be skipped behind one that the host has yet to hear of.
	if q.launched && !q.hostTurn() {
		return nil
	}
	return q.asUser(func() error { return n.op(q.onStream(), n.views) })
}
