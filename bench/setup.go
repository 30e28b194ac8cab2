package bench

import (
	"context"
	"errors"
	"slices"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// A Setup owns the queue and the memory of one benchmark for one contestant. As
// with testing.T, a failure does not return: it ends that contestant's part.
type Setup struct {
	Context context.Context
	Device  *acc.Device
	Queue   *queue.Queue

	plain    bool // the contestant is plain Go
	deferred []func() error
}

func newSetup(ctx context.Context, dev *acc.Device) *Setup {
	// Each device gets the kind of queue that adds least to its work.
	open := queue.Blocking
	if dev.Properties().Asynchronous {
		open = queue.NonBlocking
	}
	return &Setup{Context: ctx, Device: dev, Queue: open(dev, queue.WithContext(ctx))}
}

// A failure is what Check panics with.
type failure struct{ error }

// Check fails the benchmark for this contestant, unless err is nil.
func (s *Setup) Check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// try calls f and waits for the queue.
func (s *Setup) try(f func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.error
		default:
			panic(r)
		}
	}()
	f()
	s.wait()
	return nil
}

// Enqueue appends tasks to the queue.
func (s *Setup) Enqueue(tasks ...queue.Task) {
	for _, task := range tasks {
		s.Check(s.Queue.Enqueue(task))
	}
}

func (s *Setup) wait() { s.Check(s.Queue.Wait(s.Context)) }

// Defer has f called when the benchmark is over, in the order of Go's defer.
func (s *Setup) Defer(f func() error) { s.deferred = append(s.deferred, f) }

func (s *Setup) close() error {
	err := s.Queue.Close()
	for _, f := range slices.Backward(s.deferred) {
		err = errors.Join(err, f())
	}
	return err
}

// An Array is memory of a contestant's, which lasts as long as its [Setup].
type Array[T any] struct {
	View kernel.View[T]
	// Host is the same elements, for [Work.Go]. It is nil for other contestants.
	Host  []T
	setup *Setup
}

// Zeros returns an array of n zeros.
func Zeros[T any](s *Setup, n int) Array[T] {
	buffer, err := acc.Alloc[T](s.Device, n)
	s.Check(err)
	s.Defer(buffer.Free)
	a := Array[T]{View: buffer.View(), setup: s}
	if s.plain && n > 0 {
		// Plain Go gets the same kind of pages as a CPU backend, so only the code differs.
		memory, err := buffer.Memory()
		s.Check(err)
		a.Host = unsafe.Slice((*T)(memory.Host()), n)
	}
	return a
}

// Filled returns an array that holds x n times.
func Filled[T any](s *Setup, n int, x T) Array[T] {
	a := Zeros[T](s, n)
	s.Enqueue(queue.Fill(a.Part(), x))
	return a
}

// Make returns the array of at(0) to at(n-1), which it calls in that order.
func Make[T any](s *Setup, n int, at func(i int) T) Array[T] {
	a := Zeros[T](s, n)
	a.inPieces(func(first int, piece []T, part acc.Part[T]) {
		for i := range piece {
			piece[i] = at(first + i)
		}
		s.Enqueue(queue.Upload(part, piece))
		s.wait()
	})
	return a
}

// Part returns the array as a copy or an algorithm takes it.
func (a Array[T]) Part() acc.Part[T] { return acc.Part[T](a.View) }

// All downloads the elements and yields them with their indices, as slices.All does.
func (a Array[T]) All(yield func(int, T) bool) {
	more := true
	a.inPieces(func(first int, piece []T, part acc.Part[T]) {
		a.setup.Enqueue(queue.Download(piece, part))
		a.setup.wait()
		for i := 0; more && i < len(piece); i++ {
			more = yield(first+i, piece[i])
		}
	})
}

// inPieces walks the array with a host slice that fits the caches.
func (a Array[T]) inPieces(visit func(first int, piece []T, part acc.Part[T])) {
	n := a.View.Len()
	piece := make([]T, min(n, 1<<16))
	for first := 0; first < n; first += len(piece) {
		piece = piece[:min(len(piece), n-first)]
		visit(first, piece, acc.Part[T](a.View.Slice(first, first+len(piece))))
	}
}
