package queue_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
	"github.com/guanaco-hpc/guanaco/queue"
)

// The tag large raises these.
var mixedOperations, closedKernels = 20_000, 400

const (
	crowd       = 64
	mixedLength = 8
)

// A market is what the goroutines of the mixed load share.
type market struct {
	queues  []*queue.Queue // on which nothing fails
	events  [8]queue.Event
	counter map[*acc.Device]*acc.Buffer[int32]
}

// A trader is one of those goroutines. It knows what its buffer must hold.
type trader struct {
	*market
	random *rand.Rand
	queue  *queue.Queue // the last to be given work on buffer
	buffer *acc.Buffer[int32]
	want   []int32
	bumps  map[*acc.Device]int32
	moved  queue.Event
}

func (t *trader) pick() *queue.Queue { return t.queues[t.random.IntN(len(t.queues))] }

func (t *trader) step(ctx context.Context) error {
	q, at := t.queue, t.random.IntN(mixedLength)
	switch t.random.IntN(14) {
	case 0, 1:
		t.want[at] += 2
		return q.Enqueue(queue.Blocks(2, bump{t.buffer.View(), at}))
	case 2:
		t.want[at] = t.random.Int32N(1000)
		return q.Enqueue(queue.Fill(t.buffer.Slice(at, at+1), t.want[at]))
	case 3:
		t.want[at] = t.random.Int32N(1000)
		return q.Enqueue(queue.Upload(t.buffer.Slice(at, at+1), []int32{t.want[at]}))
	case 4:
		return t.verify(ctx)
	case 5:
		return t.move(ctx, t.pick())
	case 6:
		other := t.pick()
		t.bumps[other.Device()]++
		return other.Enqueue(queue.Blocks(1, bump{t.counter[other.Device()].View(), 0}))
	case 7:
		return t.pick().Enqueue(queue.Record(&t.events[at]))
	case 8:
		return t.pick().Enqueue(queue.Await(&t.events[at]))
	case 9:
		return t.events[at].Wait(ctx)
	case 10:
		var g queue.Graph
		g.Add(queue.Zero(t.buffer.Slice(at, at+1)))
		g.Add(do(func() {}))
		g.Add(queue.Blocks(1, bump{t.buffer.View(), at}))
		t.want[at] = 1
		return q.Enqueue(g.Task())
	case 11:
		scratch, err := queue.Alloc[int32](q, mixedLength)
		if err != nil {
			return err
		}
		t.want[0] = 0
		return errors.Join(q.Enqueue(queue.Copy(t.buffer.Slice(0, 1), scratch.Slice(at, at+1))), q.Enqueue(queue.Fill(scratch, 9)), scratch.Free())
	case 12:
		return t.pick().Trim()
	}
	return t.fault()
}

func (t *trader) verify(ctx context.Context) error {
	got := make([]int32, mixedLength)
	if err := errors.Join(t.queue.Enqueue(queue.Download(got, t.buffer)), t.queue.Wait(ctx)); err != nil || slices.Equal(got, t.want) {
		return err
	}
	return fmt.Errorf("the buffer holds %v, want %v", got, t.want)
}

// move takes the data to a new buffer and queue, and frees the old buffer while the copy is pending.
func (t *trader) move(ctx context.Context, to *queue.Queue) error {
	from, old := t.queue, t.buffer
	fresh, err := acc.Alloc[int32](to.Device(), mixedLength)
	if err != nil {
		return err
	}
	t.queue, t.buffer = to, fresh
	return errors.Join(from.EnqueueContext(ctx, queue.Record(&t.moved)), to.Enqueue(queue.Await(&t.moved)), to.Enqueue(queue.Copy(fresh, old)), old.Free())
}

// fault opens a queue, has a kernel fail on it, and closes it.
func (t *trader) fault() error {
	dev := t.pick().Device()
	q := queue.NonBlocking(dev)
	enqueue(q, queue.Blocks(2, bump{t.counter[dev].View(), -1}))
	if err := q.Close(); !errors.As(err, new(*ir.FaultError)) {
		return errors.Join(errors.New("the kernel did not fault"), err)
	}
	return nil
}

func TestMixedLoadFromManyGoroutinesLosesNothing(t *testing.T) {
	m := &market{counter: map[*acc.Device]*acc.Buffer[int32]{}}
	for _, name := range []string{"pool", "serial", "fake"} {
		dev := open(t, name)
		m.counter[dev] = alloc(t, dev, 1)
		// The fake's atomics hold within one queue only.
		if m.queues = append(m.queues, queue.NonBlocking(dev)); name != "fake" {
			m.queues = append(m.queues, queue.NonBlocking(dev), queue.Blocking(dev))
		}
	}
	traders := make([]*trader, crowd)
	var all sync.WaitGroup
	for i := range traders {
		q := m.queues[i%len(m.queues)]
		one := &trader{
			market: m, random: rand.New(rand.NewPCG(uint64(i), 8)), queue: q,
			buffer: alloc(t, q.Device(), mixedLength), want: make([]int32, mixedLength), bumps: map[*acc.Device]int32{},
		}
		traders[i] = one
		ctx := []context.Context{context.Background(), t.Context()}[i%2] // a wait runs tasks itself only under the first
		all.Go(func() {
			var err error
			for n := 0; n < mixedOperations/crowd && err == nil; n++ {
				err = one.step(ctx)
			}
			if err = errors.Join(err, one.verify(ctx), one.buffer.Free()); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	for _, q := range m.queues {
		must(t, q.Close())
	}
	for dev, counter := range m.counter {
		var want int32
		for _, one := range traders {
			want += one.bumps[dev]
		}
		holds(t, queue.Blocking(dev), counter, want)
		if live := dev.Usage().Live; live != 4 {
			t.Errorf("%v holds %d bytes, and only the counter is left", dev, live)
		}
	}
}

// distinct is another kernel, with arrays of other types, for each value of its fields.
type distinct struct {
	Table []int32 `kernel:"const"`
	N     int
	X     []int32
}

func (k distinct) Run(b kernel.Block) {
	s := kernel.Shared[int32](b, k.N)
	s[k.X[0]] = k.Table[0]
	k.X[0] = s[0]
}

func TestMemoryStaysFlatOverKernelsWhoseDevicesAreClosed(t *testing.T) {
	// A device that stays open, with a kernel of the same key, must not keep the others'.
	keeper := queue.Blocking(open(t, "pool"))
	must(t, keeper.Enqueue(queue.Blocks(1, distinct{[]int32{0}, 1, []int32{0}})))
	heapAfter := func(first, last int) int64 {
		for i := first; i < last; i++ {
			dev, err := acc.Open("pool", 0, acc.Config{Workers: 2})
			must(t, err)
			k := distinct{[]int32{int32(i % 2 * i)}, 2 + i, []int32{0}}
			must(t, errors.Join(queue.Blocking(dev).Enqueue(queue.Blocks(1, k)), dev.Close()))
			same(t, k.X, k.Table)
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // empties the pools of package sync
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const warm, slack = 50, 32 << 10 // under 100 bytes for each kernel, even in the short form
	before := heapAfter(0, warm)
	grown := heapAfter(warm, warm+closedKernels) - before
	if t.Logf("the heap grew by %d bytes over %d kernels", grown, closedKernels); grown > slack {
		t.Fail()
	}
}

func TestDevicesShareOneTranslationWhileAnyUsesIt(t *testing.T) {
	k := distinct{[]int32{7}, 3, nil}
	devices, codes := make([]*acc.Device, crowd), make([]*acc.Code, crowd)
	var all sync.WaitGroup
	for i := range devices {
		devices[i] = open(t, "pool")
		all.Go(func() {
			var err error
			if codes[i], err = devices[i].Compile(k); err != nil {
				t.Error(err)
			}
		})
	}
	if all.Wait(); t.Failed() {
		return
	}
	for i, dev := range devices {
		k.X = []int32{0}
		must(t, errors.Join(queue.Blocking(dev).Enqueue(queue.Blocks(1, k)), dev.Close()))
		if codes[i].IR != codes[0].IR || k.X[0] != 7 {
			t.Errorf("device %d has IR of its own, or gives %d once those before it are closed", i, k.X[0])
		}
	}
	again, err := open(t, "pool").Compile(k)
	if must(t, err); again.IR == codes[0].IR {
		t.Error("the IR outlived its devices")
	}
}
