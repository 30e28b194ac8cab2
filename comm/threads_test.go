package comm_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/guanaco-hpc/guanaco/comm"
)

// These are the faults that MPI programs with threads have had.
var threaded = []check{
	{"16 goroutines reduce megabytes beside busy ones", func(c *comm.Comm) error { return reduceBesideBusy(c, 16) }},
	{"64 goroutines reduce megabytes beside busy ones", func(c *comm.Comm) error { return reduceBesideBusy(c, 64) }},
	{"many goroutines start, test and wait at once", startTestAndWait},
	{"there are more communicators than MPICH has contexts", manyCommunicators},
}

func TestManyGoroutinesInProcess(t *testing.T) { inProcess(t, 2, threaded...) }

// onEach runs f on n goroutines, each with a communicator of its own.
func onEach(c *comm.Comm, n int, f func(i int, own *comm.Comm) error) error {
	errs := make([]error, n)
	var all sync.WaitGroup
	for i := range n {
		own, err := c.Dup()
		if errs[i] = err; err == nil {
			all.Go(func() { errs[i] = f(i, own) })
		}
	}
	all.Wait()
	return errors.Join(errs...)
}

func reduceBesideBusy(c *comm.Comm, goroutines int) error {
	var stop atomic.Bool
	var busy sync.WaitGroup
	defer busy.Wait()
	defer stop.Store(true)
	for range 2 {
		busy.Go(func() {
			for !stop.Load() {
				_ = series(0, 1000)
			}
		})
	}
	return onEach(c, goroutines, func(i int, own *comm.Comm) error {
		values := slices.Repeat([]int64{int64(i + c.Rank())}, 2<<20/8)
		if err := comm.AllReduce(own, comm.Sum, values); err != nil {
			return err
		}
		return errors.Join(same(slices.Min(values), slices.Max(values)), same(values[0], int64(c.Size()*i+c.Size()*(c.Size()-1)/2)))
	})
}

// startTestAndWait has 16 goroutines run 2400 reductions, some of which a second goroutine waits for too.
func startTestAndWait(c *comm.Comm) error {
	return onEach(c, 16, func(i int, own *comm.Comm) error {
		for round := range 150 {
			values := slices.Repeat([]int{i*round + c.Rank()}, 1+round%50/49*3000)
			r := comm.StartAllReduce(own, comm.Max, values)
			var second sync.WaitGroup
			var errs [3]error
			if round%5 == 0 {
				second.Go(func() { errs[0] = r.Wait() })
			}
			for range round % 4 {
				_, errs[1] = r.Test()
				runtime.Gosched()
			}
			errs[2] = r.Wait()
			second.Wait()
			if err := errors.Join(append(errs[:], same(values[len(values)-1], i*round+c.Size()-1))...); err != nil {
				return fmt.Errorf("round %d: %w", round, err)
			}
		}
		return nil
	})
}

func manyCommunicators(c *comm.Comm) (err error) {
	requests, values := make([]*comm.Request, 5000), make([]int, 5000)
	for i := range requests {
		if c, err = c.Dup(); err != nil {
			return err
		}
		values[i] = i
		requests[i] = comm.StartAllReduce(c, comm.Sum, values[i:i+1])
	}
	err = comm.WaitAll(requests...)
	for i, sum := range values {
		err = errors.Join(err, same(sum, i*c.Size()))
	}
	return err
}
