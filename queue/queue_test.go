package queue_test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/queue"
)

func TestTasksRunInOrderAndNeverOverlap(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *acc.Device, newQueue opener) {
		const goroutines, rounds = 4, 100
		q, x := newQueue(dev), alloc(t, dev, 1)
		var running atomic.Int32
		var next [goroutines]int // unguarded, so that -race sees any overlap too
		var group sync.WaitGroup
		for g := range goroutines {
			group.Go(func() {
				for i := range rounds {
					enqueue(q, queue.Blocks(2, bump{X: x.View()}), do(func() {
						if running.Add(1) != 1 || next[g] != i {
							t.Errorf("task %d of goroutine %d overlaps another or is out of order", i, g)
						}
						next[g]++
						running.Add(-1)
					}))
					if i%10 == 0 {
						is(t, q.Wait(t.Context()), nil)
					}
				}
			})
		}
		group.Wait()
		holds(t, q, x, 2*goroutines*rounds)
		same(t, next[:], slices.Repeat([]int{rounds}, goroutines))
	})
}

func TestHostFunctionSeesTheTasksBeforeIt(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *acc.Device, newQueue opener) {
		q, x, host := newQueue(dev), alloc(t, dev, 2), make([]int32, 2)
		enqueue(q, queue.Fill(x, 20), queue.Download(host, x), do(func() { host[1]++ }), queue.Upload(x, host))
		holds(t, q, x, 20, 21)
	})
}

func TestNonBlockingEnqueueReturnsAtOnce(t *testing.T) {
	q := queue.NonBlocking(open(t, "pool"))
	g, ran := hold(t, q), false
	must(t, q.Enqueue(do(func() { ran = true })))
	if ran || q.Empty() {
		t.Error("a task passed the gate")
	}
	g.open()
	must(t, q.Wait(t.Context()))
	if !ran || !q.Empty() {
		t.Error("Wait returned before the task ran")
	}
}

// blocks checks that Enqueue waits for the task, and for one ahead of it.
func blocks(t *testing.T, newQueue opener) {
	synctest.Test(t, func(t *testing.T) {
		dev, f := openFake(t)
		q, x, g := newQueue(dev), alloc(t, dev, 1), newGate()
		f.on("Sync", g.pass)
		first := later(func() error { return q.Enqueue(queue.Fill(x, 1)) })
		<-g.reached
		f.on("Sync", nil)
		second := later(func() error { return q.Enqueue(queue.Fill(x, 2)) })
		if synctest.Wait(); len(first)+len(second) > 0 || q.Empty() {
			t.Error("Enqueue returned while the device was stalled")
		}
		g.open()
		must(t, <-first)
		must(t, <-second)
		if !q.Empty() {
			t.Error("the queue is not empty")
		}
		holds(t, q, x, 2)
	})
}

func TestBlockingEnqueueWaits(t *testing.T) { blocks(t, queue.Blocking) }

func TestEnvironmentMakesEveryQueueBlocking(t *testing.T) {
	t.Setenv("GUANACO_BLOCKING", "1")
	blocks(t, queue.NonBlocking)

	t.Setenv("GUANACO_BLOCKING", "yes please")
	says(t, queue.NonBlocking(open(t, "fake")).Wait(t.Context()), "GUANACO_BLOCKING", "yes please")
}

func TestTaskSeesItsQueueAsNotEmpty(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *acc.Device, newQueue opener) {
		q, empty := newQueue(dev), true
		enqueue(q, do(func() { empty = q.Empty() }))
		must(t, q.Wait(t.Context()))
		if empty || !q.Empty() {
			t.Errorf("Empty is %v in a task and %v after it", empty, q.Empty())
		}
	})
}

func TestQueueDrainsWithoutWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dev, _ := openFake(t)
		q := queue.NonBlocking(dev)
		enqueue(q, queue.Zero(alloc(t, dev, 1)))
		if synctest.Wait(); !q.Empty() {
			t.Error("the queue is at rest but not empty")
		}
	})
}

func TestTaskEnqueuesWithoutWaitingAndCannotWait(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *acc.Device, newQueue opener) {
		q := newQueue(dev)
		var order []int
		note := func(i int) queue.Task { return do(func() { order = append(order, i) }) }
		enqueue(q, queue.Func(func(ctx context.Context) error {
			// From its own goroutine.
			is(t, q.Enqueue(note(2)), nil)
			is(t, q.Wait(context.Background()), queue.ErrOwnTask)
			is(t, q.Close(), queue.ErrOwnTask)
			is(t, dev.Close(), queue.ErrOwnTask)
			// With its context.
			derived, cancel := context.WithCancel(ctx)
			defer cancel()
			is(t, <-later(func() error { return q.EnqueueContext(derived, note(3)) }), nil)
			is(t, <-later(func() error { return q.Wait(derived) }), queue.ErrOwnTask)
			order = append(order, 1)
			return nil
		}))
		must(t, q.Wait(t.Context()))
		same(t, order, []int{1, 2, 3})
	})
}

func TestWaitAndCloseCoverWhatTasksEnqueue(t *testing.T) {
	for _, wait := range []func(*queue.Queue) error{
		func(q *queue.Queue) error { return q.Wait(context.Background()) },
		(*queue.Queue).Close,
	} {
		synctest.Test(t, func(t *testing.T) {
			q := queue.NonBlocking(open(t, "fake"))
			g := hold(t, q)
			enqueue(q, do(func() { enqueue(q, boom()) }))
			result := later(func() error { return wait(q) })
			synctest.Wait()
			g.open()
			says(t, <-result, errBoom.Error())
		})
	}
}

func TestWaitIgnoresLaterTasksOfOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := queue.NonBlocking(open(t, "fake"))
		first, second := hold(t, q), newGate()
		result := later(func() error { return q.Wait(t.Context()) })
		synctest.Wait()
		enqueue(q, second.task())
		first.open()
		must(t, <-result)
		second.open()
	})
}

func TestTaskMayWaitForAnotherQueue(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *acc.Device, newQueue opener) {
		q, other, x := newQueue(dev), newQueue(dev), alloc(t, dev, 1)
		enqueue(q, queue.Func(func(ctx context.Context) error {
			enqueue(other, queue.Fill(x, 7))
			return other.Wait(ctx)
		}))
		holds(t, q, x, 7)
	})
}

func TestContextEndsACycle(t *testing.T) {
	for kind, newQueue := range kinds {
		t.Run(kind, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				q, ran := newQueue(open(t, "fake"), queue.WithContext(ctx)), false
				result := later(func() error {
					enqueue(q,
						queue.Func(func(context.Context) error { return <-later(func() error { return q.Wait(context.Background()) }) }),
						do(func() { ran = true }))
					return q.Wait(context.Background())
				})
				if synctest.Wait(); len(result) > 0 {
					t.Fatal("there is no cycle")
				}
				cancel()
				is(t, <-result, context.Canceled)
				is(t, q.Enqueue(do(func() { ran = true })), context.Canceled)
				is(t, q.Close(), context.Canceled)
				if ran {
					t.Error("a task ran after the context had ended")
				}
			})
		})
	}
}

func TestContextEndsACycleThroughClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		dev, _ := openFake(t)
		q, closed := queue.NonBlocking(dev, queue.WithContext(ctx)), make(chan error)
		enqueue(q, do(func() { closed <- <-later(dev.Close) }))
		synctest.Wait()
		cancel()
		says(t, <-closed, "still running", context.Canceled.Error())
	})
}

func TestContextStopsARunningKernel(t *testing.T) {
	for _, name := range []string{"debug", "serial", "pool"} {
		for kind, newQueue := range kinds {
			t.Run(name+"/"+kind, func(t *testing.T) {
				const blocks = 1<<31 - 1
				dev := open(t, name)
				ctx, cancel := context.WithCancel(t.Context())
				q, x := newQueue(dev, queue.WithContext(ctx)), alloc(t, dev, 1)
				memory, err := x.Memory()
				must(t, err)
				count := (*atomic.Int32)(memory.Host())
				go func() {
					for count.Load() == 0 {
					}
					cancel()
				}()
				enqueue(q, queue.Blocks(blocks, bump{X: x.View()}))
				<-ctx.Done()
				is(t, q.Close(), context.Canceled)
				if count.Load() == blocks {
					t.Error("every block ran")
				}
			})
		}
	}
}

func TestContextEndsEveryWaitForAKernelThatCannotBeStopped(t *testing.T) {
	for kind, newQueue := range kinds {
		t.Run(kind, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dev, f := newFake()
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				q, x, kernel := newQueue(dev, queue.WithContext(ctx)), alloc(t, dev, 1), newGate()
				f.on("Sync", kernel.pass)
				enqueue(q, queue.Blocks(1, bump{X: x.View()}))
				is(t, q.Wait(t.Context()), context.DeadlineExceeded)
				must(t, x.Free())
				start := time.Now()
				for _, end := range []func() error{q.Close, dev.Close} {
					err := end()
					is(t, err, queue.ErrStillRunning)
					is(t, err, context.DeadlineExceeded)
				}
				if waited := time.Since(start); waited != 5*time.Second || f.count("Free")+f.count("Stream.Close")+f.count("Program.Close") > 0 {
					t.Errorf("after %v, the calls under a running kernel are %v", waited, f.calls)
				}
				kernel.open()
				synctest.Wait()
				if must(t, dev.Close()); f.count("Close") != 1 {
					t.Error("the device is open after its kernel has ended")
				}
			})
		})
	}
}

func TestWaitThatGivesUpLeavesTheFailure(t *testing.T) {
	q := queue.NonBlocking(open(t, "fake"))
	g := hold(t, q)
	enqueue(q, boom())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	is(t, q.Wait(ctx), context.Canceled)
	g.open()
	is(t, q.Wait(t.Context()), errBoom)
}

func TestLaunchesAreIssuedWithoutWaitingForEach(t *testing.T) {
	dev, f := openFake(t)
	q, x := queue.NonBlocking(dev), alloc(t, dev, 1)
	g := hold(t, q)
	enqueue(q, slices.Repeat([]queue.Task{queue.Blocks(1, bump{X: x.View()})}, 50)...)
	g.open()
	must(t, q.Wait(t.Context()))
	if launches, syncs := f.count("Launch"), f.count("Sync"); launches != 50 || syncs != 1 {
		t.Errorf("%d launches took %d calls of Sync", launches, syncs)
	}
}

func TestNativeOperationRunsInOrder(t *testing.T) {
	dev, f := openFake(t)
	stream, err := dev.Backend().NewStream()
	must(t, err)
	memory, err := f.Alloc(12)
	must(t, err)
	_, err = acc.Wrap[int32](dev, memory, 4)
	says(t, err, "16 bytes", "has 12")
	x, err := acc.Wrap[int32](dev, memory, 3)
	must(t, err)
	q := queue.NonBlocking(dev, queue.WithStream(stream))
	shift := queue.Native(func(s backend.Stream, v []backend.View) error {
		if s != stream || q.Stream() != stream || v[0].Memory != memory {
			t.Error("the operation was given other handles")
		}
		is(t, q.Wait(context.Background()), queue.ErrOwnTask)
		return s.Copy(v[1].Memory, v[1].Offset, v[0].Memory, v[0].Offset, v[1].Len)
	}, x, x.Slice(2, 3))
	enqueue(q, queue.Blocks(5, bump{X: x.View()}), shift, queue.Blocks(1, bump{x.View(), 2}))
	holds(t, q, x, 5, 0, 6)

	enqueue(q, queue.Blocks(1, bump{x.View(), 3}), shift)
	says(t, q.Wait(t.Context()), "out of range")
	holds(t, q, x, 5, 0, 6)
}
