package backendtest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/backendtest/internal/cases"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
	"github.com/guanaco-hpc/guanaco/queue"
)

type deviceTest struct {
	name string
	run  func(*testing.T, *acc.Device)
}

var queueTests = []deviceTest{
	{"new buffers are zero", testZeroed},
	{"copies", testCopies},
	{"fills", testFills},
	{"order", testOrder},
	{"events", testEvents},
	{"events across devices", testEventsAcrossDevices},
	{"graphs", testGraph},
	{"trace", testTrace},
	{"tuning", testTuning},
	{"failures travel", testFailureTravels},
	{"many queues", testManyQueues},
	{"large buffers", testLargeBuffers},
	{"out of memory", testOutOfMemory},
	{"printf", testPrintf},
	{"cancel", testCancel},
}

func newQueue(t *testing.T, dev *acc.Device, options ...queue.Option) *queue.Queue {
	q := queue.NonBlocking(dev, options...)
	t.Cleanup(func() { _ = q.Close() }) // each test has taken its errors from Wait
	return q
}

func alloc[T any](t *testing.T, dev *acc.Device, n int) *acc.Buffer[T] {
	t.Helper()
	b, err := acc.Alloc[T](dev, n)
	must(t, err)
	t.Cleanup(func() { must(t, b.Free()) })
	return b
}

func enqueue(q *queue.Queue, tasks ...queue.Task) {
	for _, task := range tasks {
		_ = q.Enqueue(task) // an error reaches Wait too
	}
}

// expect waits for the queue and checks what a buffer then holds.
func expect[T comparable](t *testing.T, q *queue.Queue, b *acc.Buffer[T], want []T) {
	t.Helper()
	got := make([]T, b.Len())
	enqueue(q, queue.Download(got, b))
	must(t, q.Wait(t.Context()))
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("element %d of %d is %v, want %v", i, len(want), got[i], want[i])
		}
	}
}

// increment adds 1 to each element.
func increment(b *acc.Buffer[int32]) queue.Task { return queue.Blocks(3, cases.Faulty{X: b.View()}) }

func repeated[T any](x T, n int) []T { return slices.Repeat([]T{x}, n) }

func testFault(t *testing.T, dev *acc.Device, f cases.Fault) {
	q, x, after := newQueue(t, dev), alloc[int32](t, dev, cases.FaultyLength), alloc[int32](t, dev, 50)
	skipped := true
	enqueue(q,
		increment(after),
		queue.Blocks(3, cases.Faulty{Kind: f.Kind, Bad: f.Bad, X: x.View()}),
		increment(after),
		queue.Func(func(context.Context) error { skipped = false; return nil }),
	)
	err := q.Wait(t.Context())
	if err == nil {
		t.Fatal("the launch did not fail")
	}
	place, readErr := f.Place()
	must(t, readErr)
	for _, part := range []string{"cases.Faulty", place + ":", f.Text} {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error does not say %q: %v", part, err)
		}
	}
	if fault, ok := errors.AsType[*ir.FaultError](err); !ok {
		t.Errorf("the error is no *ir.FaultError: %v", err)
	} else if f.Limit != 0 && (fault.Index != int64(f.Bad) || fault.Limit != int64(f.Limit)) {
		t.Errorf("index and limit are %d and %d, want %d and %d", fault.Index, fault.Limit, f.Bad, f.Limit)
	}
	if !skipped {
		t.Error("a host task behind the failure ran")
	}
	// The launch behind the failure did nothing, and the queue works again.
	enqueue(q, increment(after))
	expect(t, q, after, repeated[int32](2, after.Len()))
}

func testZeroed(t *testing.T, dev *acc.Device) {
	q := newQueue(t, dev)
	for _, n := range []int{0, 1, 1000, 1000, 300_001, 300_001} {
		b, err := acc.Alloc[uint8](dev, n)
		must(t, err)
		expect(t, q, b, make([]uint8, n))
		enqueue(q, queue.Fill(b, 0xff))
		must(t, q.Wait(t.Context()))
		must(t, b.Free())
	}
}

func testCopies(t *testing.T, dev *acc.Device) {
	q := newQueue(t, dev)
	for _, n := range []int{0, 1, 17, 300_001} {
		data := make([]uint16, n)
		for i := range data {
			data[i] = uint16(i*7 + 1)
		}
		a, b, back := alloc[uint16](t, dev, n+5), alloc[uint16](t, dev, 2*n+9), make([]uint16, n)
		enqueue(q,
			queue.Upload(a.Slice(3, 3+n), data),
			queue.Copy(b.Slice(1, 1+n), a.Slice(3, 3+n)),
			queue.Copy(b.Slice(n+8, 2*n+8), b.Slice(1, 1+n)),
			queue.Download(back, b.Slice(n+8, 2*n+8)),
		)
		expect(t, q, b, slices.Concat(make([]uint16, 1), data, make([]uint16, 7), data, make([]uint16, 1)))
		if !slices.Equal(back, data) {
			t.Errorf("%d elements came back changed from a part of a buffer", n)
		}
	}
}

func testFills(t *testing.T, dev *acc.Device) {
	testFill(t, dev, uint8(0xa5))
	testFill(t, dev, int16(-300))
	testFill(t, dev, float32(1.5))
	testFill(t, dev, 0x0123456789abcdef)
	testFill(t, dev, [3]uint8{1, 2, 3})
	testFill(t, dev, [3]int32{1, 2, 3})
	testFill(t, dev, [2]int64{-1, 2})
	testFill(t, dev, [67]int32{5: 1, 66: 2})
}

func testFill[T comparable](t *testing.T, dev *acc.Device, x T) {
	t.Helper()
	var zero T
	q, b := newQueue(t, dev), alloc[T](t, dev, 1003)
	enqueue(q, queue.Fill(b.Slice(1, 1001), x), queue.Zero(b.Slice(500, 503)), queue.Fill(b.Slice(0, 0), x))
	expect(t, q, b, slices.Concat(repeated(zero, 1), repeated(x, 499), repeated(zero, 3), repeated(x, 498), repeated(zero, 2)))
}

func testOrder(t *testing.T, dev *acc.Device) {
	const n, rounds = 300, 20
	q, a, b, host := newQueue(t, dev), alloc[int32](t, dev, n), alloc[int32](t, dev, n), make([]int32, n)
	double := queue.Func(func(context.Context) error {
		for i := range host {
			host[i] *= 2
		}
		return nil
	})
	want := int32(0)
	for range rounds {
		enqueue(q, increment(a), queue.Copy(b, a), queue.Fill(a, -1), increment(b), queue.Download(host, b), double, queue.Upload(a, host))
		want = (want + 2) * 2
	}
	expect(t, q, a, repeated(want, n))
}

func testEvents(t *testing.T, dev *acc.Device) {
	const n = 1000
	first, second, x, y := newQueue(t, dev), newQueue(t, dev), alloc[int32](t, dev, n), alloc[int32](t, dev, n)
	var start, ready, copied queue.Event
	enqueue(first, queue.Record(&start))
	for range 10 {
		enqueue(first, queue.Await(&copied), increment(x), queue.Record(&ready))
		enqueue(second, queue.Await(&ready), increment(x), queue.Copy(y, x), queue.Record(&copied))
	}
	expect(t, second, y, repeated[int32](20, n))
	must(t, first.Wait(t.Context()))
	elapsed, err := ready.Since(&start)
	must(t, err)
	if elapsed < 0 {
		t.Errorf("an event came %v before one ahead of it", -elapsed)
	}
}

func testFailureTravels(t *testing.T, dev *acc.Device) {
	failing, waiting, apart := newQueue(t, dev), newQueue(t, dev), newQueue(t, dev)
	x, y, z := alloc[int32](t, dev, cases.FaultyLength), alloc[int32](t, dev, 9), alloc[int32](t, dev, 9)
	fault := cases.Faults()[0]
	var failed queue.Event
	enqueue(failing, queue.Blocks(3, cases.Faulty{Kind: fault.Kind, Bad: fault.Bad, X: x.View()}), queue.Record(&failed))
	enqueue(waiting, queue.Await(&failed), increment(y))
	if err := waiting.Wait(t.Context()); err == nil || !strings.Contains(err.Error(), fault.Text) {
		t.Errorf("the queue that waited for a failed launch reports: %v", err)
	}
	enqueue(apart, increment(z))
	expect(t, apart, z, repeated[int32](1, z.Len()))
	expect(t, apart, y, make([]int32, y.Len()))
	if failing.Wait(t.Context()) == nil {
		t.Error("the queue whose launch failed reports success")
	}
}

func testManyQueues(t *testing.T, dev *acc.Device) {
	const n, launches = 200, 15
	var group errgroup.Group
	var buffers []*acc.Buffer[int32]
	for range 4 {
		q, x := newQueue(t, dev), alloc[int32](t, dev, n)
		buffers = append(buffers, x)
		group.Go(func() error {
			enqueue(q, repeated(increment(x), launches)...)
			return q.Wait(t.Context())
		})
	}
	must(t, group.Wait())
	for _, x := range buffers {
		expect(t, newQueue(t, dev), x, repeated[int32](launches, n))
	}
}

// testLargeBuffers works across 2 GiB and 4 GiB, where 32-bit indices and byte
// offsets wrap, on a device to which such a buffer costs little.
func testLargeBuffers(t *testing.T, dev *acc.Device) {
	edge := 1 << 12
	if p := dev.Properties(); p.HostMemory && p.MemoryBytes > 5<<30 || p.Kind == acc.GPU && p.MemoryBytes > 12<<30 {
		edge = 1 << 32
	}
	t.Logf("the buffers have just over %d bytes", edge)
	t.Run("uint8", func(t *testing.T) { testDistant[uint8](t, dev, edge) })
	t.Run("float32", func(t *testing.T) { testDistant[float32](t, dev, edge/4) })
}

func testDistant[T uint8 | float32](t *testing.T, dev *acc.Device, edge int) {
	q, large, small := newQueue(t, dev), alloc[T](t, dev, edge+64), alloc[T](t, dev, 64)
	want := make([]T, small.Len())
	for i := range want {
		want[i] = T(i + 1)
	}
	for _, at := range []int{edge/2 - 40, edge - 9} {
		enqueue(q, queue.Blocks(1, cases.Distant[T]{At: at, X: large.View()}), queue.Copy(small, large.Slice(at, at+64)))
		expect(t, q, small, want)
	}
}

func testOutOfMemory(t *testing.T, dev *acc.Device) {
	if _, err := acc.Alloc[uint8](dev, 1<<55); !errors.Is(err, acc.ErrOutOfMemory) {
		t.Errorf("allocating 32 PiB gave: %v", err)
	}
	q, x := newQueue(t, dev), alloc[int32](t, dev, 9)
	enqueue(q, increment(x))
	expect(t, q, x, repeated[int32](1, x.Len()))
}

func testPrintf(t *testing.T, dev *acc.Device) {
	file, err := os.Create(filepath.Join(t.TempDir(), "output"))
	must(t, err)
	defer file.Close()
	if dev.Properties().Engine == backend.EngineGo {
		// The Go method knows no queue, and prints to standard output.
		defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
		os.Stdout = file
	}
	q := newQueue(t, dev, queue.WithOutput(file))
	enqueue(q, queue.Blocks(2, cases.Talkative{Scale: 0.5}))
	must(t, q.Wait(t.Context()))
	text, err := os.ReadFile(file.Name())
	must(t, err)
	if got := strings.Join(slices.Sorted(strings.Lines(string(text))), ""); got != cases.TalkativeLines {
		t.Errorf("the kernel printed, sorted:\n%s\nwant:\n%s", got, cases.TalkativeLines)
	}
}

// testCancel stops endless kernels on a device that can. On one that cannot, it
// is given kernels that end.
func testCancel(t *testing.T, dev *acc.Device) {
	x := alloc[int32](t, dev, 20)
	p := dev.Properties()
	stoppable := !p.Asynchronous && p.Engine != backend.EngineGo
	for _, inItem := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		q := newQueue(t, dev, queue.WithContext(ctx))
		if !stoppable {
			enqueue(q, queue.Fill(x, 1))
		}
		// The delay only makes it likely that the kernel has begun; the outcome is the same if it has not.
		enqueue(q,
			queue.Func(func(context.Context) error { time.AfterFunc(50*time.Millisecond, cancel); return nil }),
			queue.Blocks(3, cases.Endless{InItem: inItem, X: x.View()}),
			queue.Func(func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }),
		)
		if err := q.Wait(t.Context()); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled queue reports: %v", err)
		}
		if err := q.Close(); errors.Is(err, queue.ErrStillRunning) {
			t.Fatal(err)
		}
	}
	q := newQueue(t, dev)
	enqueue(q, queue.Zero(x), increment(x))
	expect(t, q, x, repeated[int32](1, x.Len()))
}
