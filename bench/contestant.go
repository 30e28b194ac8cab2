package bench

import (
	"context"
	"errors"
	"time"

	"github.com/guanaco-hpc/guanaco/acc"
)

// A Contestant is something that can run benchmarks. Get one from [On], [PlainGo] or [Program].
type Contestant struct {
	// Name is what results call it.
	Name string
	// Peak is what its results are shares of. See [MeasurePeak].
	Peak Peak

	properties acc.Properties
	yardstick  bool
	enter      func(ctx context.Context, b Benchmark, size int) (entry, error)
}

// An entry is a benchmark that one contestant has prepared.
type entry interface {
	// run does the work n times, and returns how long that took.
	run(n int) (time.Duration, error)
	// rest returns when the contestant has let go of the cores.
	rest()
	// outcome returns what is known after the last run.
	outcome() (outcome, error)
	close() error
}

type outcome struct {
	Cost
	checksum, slack float64
	hasResult       bool
}

// errAbsent is the answer of a contestant that has no form of a benchmark.
var errAbsent = errors.New("the contestant has no such benchmark")

// On returns a device as a contestant, under the name of its backend.
func On(dev *acc.Device) Contestant {
	p := dev.Properties()
	return Contestant{Name: p.Backend, properties: p, enter: func(ctx context.Context, b Benchmark, size int) (entry, error) {
		return enterLocal(newSetup(ctx, dev), b, size)
	}}
}

// PlainGo returns the contestant that calls [Work.Go], on one goroutine.
func PlainGo() Contestant {
	enter := func(ctx context.Context, b Benchmark, size int) (entry, error) {
		host, err := acc.Open("serial", 0, acc.Config{})
		if err != nil {
			return nil, err
		}
		s := newSetup(ctx, host)
		s.plain = true
		s.Defer(host.Close)
		return enterLocal(s, b, size)
	}
	return Contestant{Name: "go", properties: acc.Properties{Workers: 1}, yardstick: true, enter: enter}
}

// A local is an entry in this process.
type local struct {
	*Setup
	work Work
}

func enterLocal(s *Setup, b Benchmark, size int) (entry, error) {
	l := &local{Setup: s}
	err := s.try(func() { l.work = b.Prepare(s, size) })
	if err == nil && s.plain && l.work.Go == nil {
		err = errAbsent
	}
	if err != nil {
		_ = s.close() // after a failure it has nothing to add
		return nil, err
	}
	return l, nil
}

func (l *local) run(n int) (took time.Duration, err error) {
	err = l.try(func() {
		if l.work.Reset == nil {
			took = l.time(n)
			return
		}
		for range n {
			l.work.Reset()
			l.wait()
			took += l.time(1)
		}
	})
	return took, err
}

func (l *local) time(n int) time.Duration {
	start := time.Now()
	for range n {
		if l.plain {
			l.work.Go()
			continue
		}
		l.Enqueue(l.work.Tasks...)
		if l.work.Run != nil {
			l.work.Run()
		}
		l.wait()
	}
	return time.Since(start)
}

func (l *local) rest() {}

func (l *local) outcome() (o outcome, err error) {
	o = outcome{Cost: l.work.Cost, slack: l.work.Slack, hasResult: l.work.Checksum != nil}
	if o.hasResult {
		err = l.try(func() { o.checksum = l.work.Checksum() })
	}
	return o, err
}
