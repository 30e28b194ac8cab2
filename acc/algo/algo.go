// Package algo has parallel algorithms on device buffers: fill, transform,
// reduce, scan, sort, compact and histogram.
//
// Each is made of ordinary kernels, and runs on every backend. A function that
// takes a context waits for the queue and returns a result. The others only
// enqueue work; their errors reach [queue.Queue.Wait] too. No result depends on
// the number of workers.
//
// An operator or function is a value with methods, which the kernels call. Its
// package must be registered with [kernel.Register]. Its fields are arguments,
// as a kernel's are.
package algo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

// A Function computes a U from a T.
type Function[T, U any] interface{ Apply(x T) U }

// A job enqueues the tasks of one algorithm, up to the first error.
type job struct {
	name    string
	queue   *queue.Queue
	err     error
	scratch []interface{ Free() error }
}

func (j *job) enqueue(t queue.Task) {
	if j.err == nil {
		j.err = j.queue.Enqueue(t)
	}
}

// fail puts err in the queue, so that the tasks that need this job are skipped.
func (j *job) fail(err error) {
	if j.err == nil {
		err = fmt.Errorf("algo.%s: %w", j.name, err)
		j.enqueue(queue.Func(func(context.Context) error { return err }))
		j.err = err
	}
}

// needLength fails unless a range has the length that it should.
func (j *job) needLength(name string, got, want int) {
	if got != want {
		j.fail(fmt.Errorf("%s has %d elements, not %d", name, got, want))
	}
}

// needApart fails if a range that is written shares memory with another.
func (j *job) needApart(names string, written, other acc.Memory) {
	a, b := written.Span(), other.Span()
	if a.Buffer == b.Buffer && max(a.Offset, b.Offset) < min(a.Offset+a.Len, b.Offset+b.Len) {
		j.fail(errors.New(names + " overlap"))
	}
}

// needInStep fails unless dst has the length of src, and is src or apart from it.
func (j *job) needInStep(dst, src acc.Memory) {
	j.needLength("dst", dst.Span().Len, src.Span().Len)
	if dst.Span() != src.Span() {
		j.needApart("dst and src", dst, src)
	}
}

// finish lets go of the scratch memory, which lasts until its tasks have run.
func (j *job) finish() error {
	for _, buffer := range j.scratch {
		if err := buffer.Free(); j.err == nil {
			j.err = err
		}
	}
	return j.err
}

// result finishes a job, waits for it and returns the one element of a view.
func result[T any](ctx context.Context, j *job, view kernel.View[T]) (T, error) {
	var none T
	host := make([]T, 1)
	j.enqueue(queue.Download(host, acc.Part[T](view)))
	refused := j.finish()
	if err := j.queue.Wait(ctx); err != nil {
		return none, err
	}
	return host[0], refused
}

// scratch returns n zeroed elements that last as long as the job, or none if it has failed.
func scratch[T any](j *job, n int) kernel.View[T] {
	if j.err != nil || n == 0 {
		return kernel.View[T]{}
	}
	buffer, err := queue.Alloc[T](j.queue, n)
	if err != nil {
		j.fail(err)
		return kernel.View[T]{}
	}
	j.scratch = append(j.scratch, buffer)
	return buffer.View()
}

func (j *job) onCPU() bool { return isCPU(j.queue.Device()) }

// isCPU picks the sizes of tiles and rows. Tests replace it, to run a GPU's anywhere.
var isCPU = func(d *acc.Device) bool { return d.Properties().Kind == acc.CPU }

// tilesOf returns how many tiles of a size cover n elements.
func tilesOf(n, size int) int { return (n + size - 1) / size }

func sizeOf[T any]() int {
	var element T
	return int(unsafe.Sizeof(element))
}

// readAhead is for a walk through s that has come to element i.
func readAhead[T any](s []T, i int) {
	const bytes = 8192
	kernel.Prefetch(s, i+bytes/max(1, sizeOf[T]()))
}

// tile returns the i-th tile of s, which may be short or empty.
func tile[T any](s []T, i, size int) []T {
	return s[min(i*size, len(s)):min((i+1)*size, len(s))]
}
