// Package device runs the tasks and messages of one rank of a simulation in order, and owns its buffers.
package device

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
	"github.com/guanaco-hpc/guanaco/sim/checkpoint"
)

// A Runner is a queue and the buffers that its tasks use. Its first failure is
// final: every later call does nothing, and [Runner.Wait] reports that failure.
type Runner struct {
	device     *acc.Device
	properties acc.Properties
	queue      *queue.Queue
	log        io.Writer
	buffers    map[any]buffer // by their whole View
	allocated  int            // how many there have been
	err        error

	ranks  *comm.Comm
	port   *comm.Port
	flying [tags][]*comm.Request

	kept []section
	// From a restart until its first step, restoring is set, and rank 0 has the file.
	restoring bool
	from      *checkpoint.File

	// Planned has the size in bytes of each buffer that was asked of a [Planner].
	Planned []int64
}

type buffer struct {
	number int
	name   string
	bytes  int64
	free   func() error
}

// Options say how a runner works. The zero value is the default.
type Options struct {
	// Log gets a line for each buffer that is allocated or freed.
	Log   io.Writer
	Queue func(*acc.Device, ...queue.Option) *queue.Queue
	// Ranks is a communicator that nothing else uses.
	Ranks *comm.Comm
}

// NewRunner returns a runner on dev.
func NewRunner(dev *acc.Device, o Options) *Runner {
	if o.Queue == nil {
		// A CPU gains nothing from handing its tasks to another goroutine.
		if o.Queue = queue.Blocking; dev.Properties().Asynchronous {
			o.Queue = queue.NonBlocking
		}
	}
	if o.Ranks == nil {
		o.Ranks = comm.Single()
	}
	r := &Runner{device: dev, properties: dev.Properties(), queue: o.Queue(dev), log: o.Log, buffers: map[any]buffer{}, ranks: o.Ranks}
	r.port = comm.NewPort(r.ranks, r.queue)
	return r
}

var errPlanning = errors.New("the run is only being planned")

// Planner returns a runner without a device, which notes what would be allocated
// and otherwise acts as one that has failed.
func Planner(p acc.Properties) *Runner {
	return &Runner{properties: p, err: errPlanning, ranks: comm.Single()}
}

// Total returns the sum of Planned.
func (r *Runner) Total() (bytes int64) {
	for _, n := range r.Planned {
		bytes += n
	}
	return bytes
}

// Properties describes the device.
func (r *Runner) Properties() acc.Properties { return r.properties }

// Fail records err, unless it is nil or there was an earlier failure.
func (r *Runner) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// Enqueue adds a task to the queue.
func (r *Runner) Enqueue(task queue.Task) {
	if r.err == nil {
		r.err = r.queue.Enqueue(task)
	}
}

// Wait returns when the queue is empty. It cannot be cancelled, because a step
// that was left half done would be of no use.
func (r *Runner) Wait() error {
	r.Fail(r.queue.Wait(context.Background()))
	return r.err
}

// Close drains the queue and frees every buffer.
func (r *Runner) Close() error {
	if r.buffers == nil {
		return nil
	}
	r.ground()
	errs := []error{r.queue.Close(), r.port.Close()}
	for _, b := range slices.SortedFunc(maps.Values(r.buffers), func(a, b buffer) int { return cmp.Compare(a.number, b.number) }) {
		errs = append(errs, r.free(b))
	}
	r.buffers, r.err = nil, acc.ErrClosed
	return errors.Join(errs...)
}

func (r *Runner) free(b buffer) error {
	r.note("free", b)
	return b.free()
}

// note logs what happens to a buffer. A log that fails is no reason to stop a run.
func (r *Runner) note(event string, b buffer) {
	if r.log != nil {
		fmt.Fprintf(r.log, "%s buffer %d: %s, %d bytes\n", event, b.number, b.name, b.bytes)
	}
}

// Alloc returns n zeroed elements, or the empty view after a failure. Logs and errors call them by name.
func Alloc[T any](r *Runner, name string, n int) kernel.View[T] {
	bytes := int64(n) * int64(unsafe.Sizeof(*new(T)))
	if errors.Is(r.err, errPlanning) {
		r.Planned = append(r.Planned, bytes)
	}
	if r.err != nil || n == 0 {
		return kernel.View[T]{}
	}
	memory, err := acc.Alloc[T](r.device, n)
	if err != nil {
		r.err = fmt.Errorf("%s: %w", name, err)
		return kernel.View[T]{}
	}
	r.allocated++
	b := buffer{r.allocated, name, bytes, memory.Free}
	r.buffers[memory.View()] = b
	r.note("allocate", b)
	return memory.View()
}

// Free releases what [Alloc] returned, once the tasks so far are done with it.
func Free[T any](r *Runner, view kernel.View[T]) {
	if b, ok := r.buffers[view]; ok && r.Wait() == nil {
		delete(r.buffers, view)
		r.Fail(r.free(b))
	}
}

// Move replaces *view by n zeroed elements, into which it copies the old
// elements from lo up to hi, at index to.
func Move[T any](r *Runner, name string, view *kernel.View[T], n, lo, hi, to int) {
	old, fresh := *view, Alloc[T](r, name, n)
	if r.err != nil {
		return
	}
	if hi > lo {
		r.Enqueue(queue.Copy(acc.Part[T](fresh.Slice(to, to+hi-lo)), acc.Part[T](old.Slice(lo, hi))))
	}
	*view = fresh
	Free(r, old)
}

// Grow lengthens *view to n elements.
func Grow[T any](r *Runner, name string, view *kernel.View[T], n int) {
	Move(r, name, view, n, 0, view.Len(), 0)
}

// Reserve gives *view at least n elements. If it has to replace it, the elements are lost.
func Reserve[T any](r *Runner, name string, view *kernel.View[T], n int) {
	if n > view.Len() {
		Free(r, *view)
		*view = Alloc[T](r, name, n+n/4)
	}
}

// Upload returns a copy of values on the device. The caller must not change them.
func Upload[T any](r *Runner, name string, values []T) kernel.View[T] {
	view := Alloc[T](r, name, len(values))
	Set(r, view, 0, values)
	return view
}

// Tabulate is [Upload] for the values of f at 0 up to n, which it makes only if the device has room for them.
func Tabulate[T any](r *Runner, name string, n int, f func(i int) T) kernel.View[T] {
	view := Alloc[T](r, name, n)
	values := make([]T, view.Len())
	for i := range values {
		values[i] = f(i)
	}
	Set(r, view, 0, values)
	return view
}

// Set copies values into a view, from index at. The caller must not change them.
func Set[T any](r *Runner, view kernel.View[T], at int, values []T) {
	if r.err == nil && len(values) > 0 {
		r.Enqueue(queue.Upload(acc.Part[T](view.Slice(at, at+len(values))), values))
	}
}

// Download returns a slice that holds the elements of view once Wait has succeeded.
func Download[T any](r *Runner, view kernel.View[T]) []T {
	values := make([]T, view.Len())
	if len(values) > 0 {
		r.Enqueue(queue.Download(values, acc.Part[T](view)))
	}
	return values
}
