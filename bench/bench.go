// Package bench compares devices, plain Go and programs in other languages on
// the same work. They take turns, so that each meets the same noise, and a time
// counts only if its result is right.
//
// [All] has the benchmarks of "guanaco bench". To time a kernel of your own,
// write a [Benchmark] for it, as the example does.
package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// A Benchmark is a piece of work that can be done at any size.
type Benchmark struct {
	Name string
	// Groups are the other names by which [Select] finds it.
	Groups []string
	// Sizes are the usual ones, in ascending order. A size is a number of
	// elements, or the side of a square or cube.
	Sizes []int
	// Time replaces the default of [Plan.Time].
	Time time.Duration
	// Tolerance is the relative difference that rounding may make to the checksum.
	Tolerance float64
	// Prepare makes the inputs for one contestant. It is not timed.
	Prepare func(s *Setup, size int) Work
}

// Work is a benchmark that is ready to run, any number of times.
type Work struct {
	// One run on a device enqueues Tasks, calls Run if there is one, and waits for the queue.
	Tasks []queue.Task
	Run   func()
	// Go is one run in plain Go, on [Array.Host]. If it is nil, plain Go sits out.
	Go func()
	// Reset, if there is one, comes before each run and is not timed.
	Reset func()
	// Checksum sums up the result of the last run. It is nil if there is none.
	Checksum func() float64
	// Slack is added to the difference that [Benchmark.Tolerance] allows. It is for
	// results in whole steps, such as counts, where rounding can tip a decision.
	Slack float64
	// Kernel is what [Benchmark.Compile] compiles.
	Kernel kernel.Kernel
	Cost
}

// A Cost is the least that one run must do. What is unknown is 0.
type Cost struct {
	// Items is the number of things to which the time should be proportional.
	Items float64 `json:"items,omitzero"`
	// Bytes counts each element once if it is read, and once if it is written.
	Bytes float64 `json:"bytes,omitzero"`
	// Flops counts operations in float32. A multiply-add is two.
	Flops float64 `json:"flops,omitzero"`
}

// Check runs the benchmark twice on a device, and returns an error unless that
// gives the result of plain Go.
func (b Benchmark) Check(ctx context.Context, dev *acc.Device, size int) error {
	_, err := b.Measure(ctx, size, Plan{Turns: 1, Time: time.Nanosecond}, PlainGo(), On(dev))
	return err
}

// Compile returns the code that a device makes of the benchmark's kernel, at the first of its sizes.
func (b Benchmark) Compile(ctx context.Context, dev *acc.Device) (code *acc.Code, err error) {
	size := 1
	if len(b.Sizes) > 0 {
		size = b.Sizes[0]
	}
	s := newSetup(ctx, dev)
	err = s.try(func() {
		k := b.Prepare(s, size).Kernel
		if k == nil {
			s.Check(fmt.Errorf("benchmark %s is not one kernel", b.Name))
		}
		code, err = dev.Compile(k)
		s.Check(err)
	})
	if closed := s.close(); err == nil {
		err = closed
	}
	return code, err
}
