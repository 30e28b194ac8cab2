package queue

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/internal/device"
	"github.com/guanaco-hpc/guanaco/internal/proflabel"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/compile"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// Over returns a task that launches k with as many blocks as suit a range of n
// elements on the device, and at least one. The task holds a copy of k's fields.
// A kernel whose blocks would repeat or overwrite each other's work gets one.
func Over(n int, k kernel.Kernel) Task { return made(newLaunch(n, false, k)) }

// Blocks returns a task that launches k with exactly n blocks, up to 2^31 - 1.
func Blocks(n int, k kernel.Kernel) Task { return made(newLaunch(n, true, k)) }

// Run launches k over n elements on the default device and waits for it. Plain
// slices in k are used in place on a CPU; for a GPU they are copied in, and out
// again if the kernel writes them. When ctx ends, Run stops the kernel or, failing
// that for five seconds, returns [ErrStillRunning].
func Run(ctx context.Context, n int, k kernel.Kernel) error {
	d, err := acc.Default()
	if err != nil {
		return err
	}
	q := Blocking(d, WithContext(ctx), func(q *Queue) { q.borrows = true })
	err = q.Enqueue(made(newLaunch(n, false, k)))
	closing := q.Close()
	if errors.Is(closing, ErrStillRunning) {
		return closing
	}
	return firstOf(err, closing)
}

type launch struct {
	task
	binding    *compile.Binding // nil if the kernel could not be bound
	n          int
	exact      bool // n counts blocks rather than elements
	views      []backend.View
	hostSlices bool
	program    atomic.Pointer[device.Program] // for the device that last took the task
}

func newLaunch(n int, exact bool, k kernel.Kernel) *task {
	l := &launch{n: n, exact: exact}
	l.work = l
	if k == nil {
		l.err = errors.New("the kernel is nil")
		return &l.task
	}
	if l.binding, l.err = compile.Bind(k); l.err != nil {
		return &l.task
	}
	switch {
	case n < 0:
		l.err = fmt.Errorf("the size of the launch is negative: %d", n)
	case exact && n > math.MaxInt32:
		l.err = fmt.Errorf("%d blocks are too many: the limit is %d", n, math.MaxInt32)
	}
	l.views = make([]backend.View, len(l.binding.Views))
	for i, v := range l.binding.Views {
		if b, ok := v.Owner.(*device.Buffer); ok {
			l.uses(b)
			l.views[i] = device.Span{Buffer: b, Offset: v.Offset, Len: v.Len, ElemSize: v.ElemSize}.View()
			if b.OnHost() {
				// Only its address tells whether it overlaps a slice, or another such buffer.
				l.binding.Views[i] = compile.View{Name: v.Name, Host: l.views[i].Host, Len: v.Len, ElemSize: v.ElemSize}
			}
		} else if v.Len > 0 {
			l.views[i] = backend.View{Host: v.Host, Len: v.Len}
		}
		l.hostSlices = l.hostSlices || v.Len > 0 && l.views[i].Memory == nil
	}
	return &l.task
}

func (l *launch) String() string {
	if l.binding == nil {
		return "launch"
	}
	return "launch of " + l.binding.Name
}

// prepare finds the code and the work division for a device.
func (l *launch) prepare(d *device.Device, e *entry) error {
	p := l.program.Load()
	if p == nil || p.Device != d {
		var err error
		if p, err = d.Program(l.binding); err != nil {
			return err
		}
		l.program.Store(p)
	}
	e.program, e.blocks = p, l.n
	if !l.exact {
		e.blocks = p.Blocks(l.n)
	}
	return nil
}

func (l *launch) issue(q *Queue, e *entry) error {
	if e.blocks == 0 {
		return nil
	}
	properties := q.device.Properties()
	stage := l.hostSlices && !properties.HostMemory
	log := len(e.program.IR.Prints) > 0 && properties.Engine != backend.EngineGo
	if stage || log {
		return l.issueStaged(q, e, stage, log)
	}
	return l.start(q, e, l.views)
}

func (l *launch) start(q *Queue, e *entry, views []backend.View) error {
	q.launch = backend.Launch{
		ID: e.id, Program: e.program.Code, Blocks: e.blocks,
		Scalars: l.binding.Scalars, Views: views, Kernel: l.binding.Kernel, Cancel: &q.cancel,
	}
	q.launched = true
	defer proflabel.Current().Apply()
	e.program.Labels.Apply()
	err := q.onStream().Launch(&q.launch)
	q.launch = backend.Launch{}
	if err != nil && q.cancel.Load() != 0 {
		if _, faulted := errors.AsType[*ir.FaultError](err); !faulted {
			return context.Cause(q.ctx)
		}
	}
	return err
}
