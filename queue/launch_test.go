package queue_test

import (
	"context"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

func TestBlocksAreAsManyAsAskedFor(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *acc.Device, newQueue opener) {
		q, x := newQueue(dev), alloc(t, dev, 3)
		enqueue(q, queue.Blocks(0, bump{x.View(), 0}), queue.Blocks(1001, bump{x.View(), 1}), queue.Over(0, bump{x.View(), 2}))
		holds(t, q, x, 0, 1001, 1)
	})
}

func TestTaskHoldsACopyOfItsKernel(t *testing.T) {
	for _, name := range []string{"debug", "serial", "fake"} {
		dev := open(t, name)
		q, x := queue.Blocking(dev), alloc(t, dev, 2)
		k := &bump{X: x.View()}
		task := queue.Blocks(1, k)
		k.At = 1
		enqueue(q, task)
		holds(t, q, x, 1, 0)
	}
}

func TestPlainSlicesGoInAndComeOutIfWritten(t *testing.T) {
	dev, f := openFake(t)
	q, x, y := queue.NonBlocking(dev), []float32{1, 2, 3}, []float32{10, 20, 30}
	task := queue.Over(len(y), Saxpy{2, x, y})
	enqueue(q, task, task, queue.Over(0, Saxpy{}))
	must(t, q.Wait(t.Context()))
	same(t, y, []float32{14, 28, 42})
	same(t, []int{f.count("Upload"), f.count("Download"), int(dev.Usage().Live)}, []int{4, 2, 0})
}

func TestOverlappingSlicesOverlapOnTheDevice(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *acc.Device, newQueue opener) {
		q, all := newQueue(dev), []int32{0, 1, 2, 3, 4, 5, 6, 7, 8}
		enqueue(q, queue.Blocks(1, relay{A: all[3:5], B: all[1:4], Out: all[5:8]}))
		must(t, q.Wait(t.Context()))
		same(t, all, []int32{0, 1, 2, 103, 104, 1, 2, 103, 8})
	})
}

func TestStagingOutOfMemoryFailsTheLaunch(t *testing.T) {
	dev, f := openFake(t)
	f.on("Alloc", func() error {
		f.on("Alloc", func() error { return acc.ErrOutOfMemory })
		return nil
	})
	q := queue.Blocking(dev)
	enqueue(q, queue.Over(1, Saxpy{1, []float32{1}, []float32{1}}))
	is(t, q.Wait(t.Context()), acc.ErrOutOfMemory)
	same(t, []int{f.count("Launch"), int(dev.Usage().Live)}, []int{0, 0})
}

func TestPrintfComesOutEvenIfTheKernelFails(t *testing.T) {
	var output strings.Builder
	q, x := queue.NonBlocking(open(t, "fake"), queue.WithOutput(&output)), make([]int32, 2)
	enqueue(q, queue.Blocks(1, talk{x, 1}), queue.Blocks(1, talk{x, 2}), queue.Blocks(1, talk{x, 0}))
	says(t, q.Wait(t.Context()), "out of range [2]")
	same(t, []string{output.String()}, []string{"at 1\nat 2\n"})
	same(t, x, []int32{0, 1})
}

func TestRunReportsFailureAndCancellation(t *testing.T) {
	t.Cleanup(closeDefault)
	y := []float32{1, 1}
	err, site := queue.Run(t.Context(), 2, Saxpy{X: y[:1], Y: y}), here()
	says(t, err, site, "out of range [1] with length 1")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	is(t, queue.Run(ctx, 2, Saxpy{1, y, y}), context.Canceled)
	same(t, y, []float32{1, 1})

	t.Setenv("GUANACO_BACKEND", "abacus")
	closeDefault()
	says(t, queue.Run(t.Context(), 1, empty{}), "abacus")
}

func closeDefault() {
	if dev, err := acc.Default(); err == nil {
		dev.Close()
	}
}

func TestEnqueueingAllocatesNothing(t *testing.T) {
	for kind, newQueue := range kinds {
		dev := open(t, "pool")
		var e queue.Event
		q, x, host := newQueue(dev), alloc(t, dev, 1<<16), make([]int32, 1<<16)
		rows := kernel.NewView2(x.View(), kernel.Index2{X: 3, Y: 9}, 5)
		var g queue.Graph
		g.Add(queue.Blocks(1, empty{}))
		g.Add(queue.Zero(x))
		for _, task := range []queue.Task{
			g.Task(), queue.Fill2(rows, 1),
			queue.Blocks(1, empty{}), queue.Blocks(8, bump{X: x.View()}), queue.Upload(x, host), queue.Download(host, x),
			queue.Fill(x, 1), queue.Record(&e), queue.Await(&e), do(func() {}),
		} {
			allocations := testing.AllocsPerRun(100, func() {
				enqueue(q, task)
				must(t, q.Wait(context.Background()))
			})
			if allocations > 0 {
				t.Errorf("%s: %v takes %v allocations", kind, task, allocations)
			}
		}
	}
}

func TestACopyIsBuiltInOneAllocation(t *testing.T) {
	dev := open(t, "serial")
	x, y := alloc(t, dev, 1), alloc(t, dev, 1)
	if n := testing.AllocsPerRun(100, func() { queue.Copy(x, y) }); n > 1 {
		t.Errorf("it takes %v", n)
	}
}

func BenchmarkLaunch(b *testing.B) {
	for _, c := range []struct {
		name     string
		newQueue opener
		wait     bool
	}{{"blocking", queue.Blocking, false}, {"queued", queue.NonBlocking, false}, {"queued and waited for", queue.NonBlocking, true}} {
		b.Run(c.name, func(b *testing.B) {
			q, task := c.newQueue(open(b, "pool")), queue.Blocks(1, empty{})
			b.ReportAllocs()
			for i := 1; b.Loop(); i++ {
				if _ = q.Enqueue(task); c.wait || i%1024 == 0 {
					must(b, q.Wait(context.Background()))
				}
			}
		})
	}
}

func BenchmarkBuildAndLaunch(b *testing.B) {
	dev := open(b, "serial")
	q, x := queue.Blocking(dev), alloc(b, dev, 1)
	b.ReportAllocs()
	for b.Loop() {
		_ = q.Enqueue(queue.Over(1, bump{X: x.View()}))
	}
	must(b, q.Wait(context.Background()))
}
