//go:build unix

package hostile

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend/serial"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/compile"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
	"github.com/guanaco-hpc/guanaco/queue"
)

// thorough is set under the tag large, to try every kernel with every pair of edges.
var thorough bool

// edges lie around the ends of the memory and of each integer type.
var edges = func() (all []int) {
	for _, n := range []int{0, length - items, length, 1 << 7, 1 << 31, 1 << 32, 1 << 62, math.MinInt} {
		all = append(all, n, n+1, n-1, n-4, n-20, -n, -n+4, -n+20)
	}
	slices.Sort(all)
	return slices.Compact(all)
}()

// pairs returns arguments: every pair of edges, or else those that cancel and some others.
func pairs(r *rand.Rand, others int) (list [][2]int) {
	for _, a := range edges {
		for _, b := range edges {
			if thorough || r.IntN(len(edges)*len(edges)) < others || (a == b || a == -b) && r.IntN(4) == 0 {
				list = append(list, [2]int{a, b})
			}
		}
	}
	return list
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func queueOn(t *testing.T, dev *acc.Device) *queue.Queue {
	t.Cleanup(func() { must(t, dev.Close()) })
	return queue.Blocking(dev)
}

// engines returns a queue for each instruction set that this machine runs.
func engines(t *testing.T) (queues []*queue.Queue) {
	for _, d := range serial.OpenEngines() {
		queues = append(queues, queueOn(t, acc.Adopt(d, acc.Config{})))
	}
	return queues
}

func oracle(t *testing.T) *queue.Queue {
	dev, err := acc.Open("debug", 0, acc.Config{})
	must(t, err)
	return queueOn(t, dev)
}

func launch(q *queue.Queue, blocks int, k kernel.Kernel) error {
	_ = q.Enqueue(queue.Blocks(blocks, k)) // Wait returns it too
	return q.Wait(context.Background())
}

// A fence is a page between two whose use ends the process.
type fence []byte

const guardByte = 0xA5

func newFence(t *testing.T) fence {
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 3*size, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	must(t, err)
	t.Cleanup(func() { must(t, unix.Munmap(pages)) })
	f := fence(pages[size : 2*size : 2*size])
	must(t, unix.Mprotect(f, unix.PROT_READ|unix.PROT_WRITE))
	for i := range f {
		f[i] = guardByte
	}
	return f
}

// within calls use with n elements, small numbers, at one end of the page. It
// fails the test if the rest of the page has changed.
func within[T kernel.Number](t *testing.T, f fence, n int, atEnd bool, use func([]T)) {
	size, at := n*int(unsafe.Sizeof(T(0))), 0
	if atEnd {
		at = len(f) - size
	}
	x := unsafe.Slice((*T)(unsafe.Pointer(&f[at])), n)
	use(counted(x))
	for i := range size {
		f[at+i] = guardByte
	}
	if f[0] != guardByte || !slices.Equal(f[1:], f[:len(f)-1]) {
		t.Fatal("the kernel has written outside its slice")
	}
}

func counted[T kernel.Number](x []T) []T {
	for i := range x {
		x[i] = T(i % 50)
	}
	return x
}

// A bench compares machine code with the Go method.
type bench struct {
	oracle  *queue.Queue
	engines []*queue.Queue
	fence   fence
	random  *rand.Rand
	// The launches that Go has failed and completed.
	faults, successes int
}

func newBench(t *testing.T) *bench {
	b := &bench{oracle: oracle(t), engines: engines(t), fence: newFence(t), random: rand.New(rand.NewPCG(1, 2))}
	t.Cleanup(func() {
		if t.Logf("%d launches fault and %d succeed", b.faults, b.successes); min(b.faults, b.successes) < 100 {
			t.Error("the arguments are one-sided")
		}
	})
	return b
}

// compare holds that a kernel fails exactly where Go does, and otherwise leaves what Go does.
func compare[T kernel.Number](t *testing.T, b *bench, blocks int, with func(x []T, sum []int) kernel.Kernel) {
	want, wantSum := counted(make([]T, length)), []int{0}
	wantErr := launch(b.oracle, blocks, with(want, wantSum))
	if _, faulted := errors.AsType[*ir.FaultError](wantErr); faulted {
		b.faults++
	} else {
		must(t, wantErr)
		b.successes++
	}
	for _, q := range b.engines {
		within(t, b.fence, length, b.random.IntN(2) == 0, func(x []T) {
			sum := []int{0}
			err := launch(q, blocks, with(x, sum))
			if _, faulted := errors.AsType[*ir.FaultError](err); wantErr != nil && faulted {
				return
			}
			if err != nil || wantErr != nil || !slices.Equal(x, want) || sum[0] != wantSum[0] {
				t.Fatalf("%s on %s:\n got %v, %v, %v\nwant %v, %v, %v", describe(with(nil, nil)), q.Device().Properties().Engine, err, sum, x, wantErr, wantSum, want)
			}
		})
	}
}

// describe leaves out the slices, of which one may be too long to print.
func describe(k kernel.Kernel) string {
	if s, ok := k.(fmt.Stringer); ok {
		return s.String()
	}
	return fmt.Sprintf("%#v", k)
}

func (k reach[T]) String() string {
	return fmt.Sprintf("%T %+v with A = %d, B = %d and a pad of %d", k, k.Shape, k.A, k.B, len(k.Pad))
}

func tryShape[T kernel.Number](t *testing.T, b *bench, s shape, pad int) {
	for _, p := range pairs(b.random, 30) {
		compare(t, b, 1, func(x []T, sum []int) kernel.Kernel { return reach[T]{s, p[0], p[1], x, sum, make([]struct{}, pad)} })
	}
}

func TestNoIndexOrDivisionGetsPastItsCheck(t *testing.T) {
	b := newBench(t)
	types := []func(*testing.T, *bench, shape, int){tryShape[uint8], tryShape[float32], tryShape[int64]}
	for index := range indices {
		for access := range accesses {
			for memory := range memories {
				// Each item of a Local array has its own, so its slot would show the order.
				if (thorough || (index+access)%memories == memory) && (memory != 2 || index > 2) {
					types[b.random.IntN(len(types))](t, b, shape{memory, index, access}, b.random.IntN(2)<<33)
				}
			}
		}
	}
}

func TestCounterThatWrapsAndStrideThatOverflowsAreCaught(t *testing.T) {
	b := newBench(t)
	for _, s := range []shape{{0, 0, 1}, {0, 1, 1}, {1, 0, 0}, {0, 8, 0}, {0, 22, 0}, {1, 22, 1}} {
		for _, pad := range []int{0, 1 << 33} {
			for _, a := range edges {
				for _, sign := range []int{1, -1} {
					compare(t, b, 1, func(x []uint8, sum []int) kernel.Kernel {
						return reach[uint8]{s, a, sign * a, x, sum, make([]struct{}, pad)}
					})
				}
			}
		}
	}
}

func TestLastRecordIsReadOnlyAsFarAsItsField(t *testing.T) {
	b := newBench(t)
	for range 8 { // for both ends of the page
		for _, fields := range []int{2, 3} {
			for at := -2; at < 20; at++ {
				compare(t, b, 1, func(x []int32, sum []int) kernel.Kernel { return field[int32]{fields, at, x, sum} })
				compare(t, b, 1, func(x []int64, sum []int) kernel.Kernel { return field[int64]{fields, at, x, sum} })
			}
		}
	}
}

func TestOutputThatStreamsIsWrittenWholeAndNoFurther(t *testing.T) {
	y := make([]int64, 7<<20) // more than the caches keep
	for _, q := range engines(t) {
		for _, width := range []int{13, 1001} {
			clear(y)
			height := len(y) / width
			must(t, launch(q, 5, interior{width, height, y}))
			for i, got := range y {
				want := int64(i)
				if row, column := i/width, i%width; row < 1 || row >= height-1 || column < 1 || column == width-1 {
					want = 0
				}
				if got != want {
					t.Fatalf("%s, width %d: element %d is %d, want %d", q.Device().Properties().Engine, width, i, got, want)
				}
			}
		}
	}
}

func TestNoLoopBoundLetsAKernelOut(t *testing.T) {
	b := newBench(t)
	for loop := range loops {
		for _, p := range pairs(b.random, 300) {
			blocks := 1
			if loop < loops-1 { // copying is not idempotent
				blocks += 2 * b.random.IntN(2)
			}
			compare(t, b, blocks, func(x []int32, _ []int) kernel.Kernel { return sweep{loop, p[0], p[1], x} })
		}
	}
}

func TestFloatThatFitsNoIntegerIndexesWithinItsType(t *testing.T) {
	floats := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1e300, -1e300}
	for _, n := range edges {
		floats = append(floats, float64(n), 2.5*float64(n))
	}
	f := newFence(t)
	for _, q := range engines(t) {
		for first := range floats {
			within(t, f, 256, first%2 == 0, func(x []int32) {
				for i := range x {
					x[i] = 1
				}
				sums := make([]int32, len(floats)-first)
				must(t, launch(q, 1, rounded{floats[first:], x, sums}))
				if slices.Min(sums) != 16 || slices.Max(sums) != 16 {
					t.Fatalf("from %v on, 16 elements of 1 add up to %v", floats[first], sums)
				}
			})
		}
	}
}

func TestArrayOfAnyLengthWorksOrIsAnError(t *testing.T) {
	for _, q := range engines(t) {
		for _, n := range edges {
			for _, local := range []bool{false, true} {
				x := []int{0}
				err := launch(q, 1, sized{local, n, x})
				_, faulted := errors.AsType[*ir.FaultError](err)
				_, refused := errors.AsType[*compile.Error](err)
				if n <= 0 && !faulted || n > 1<<23 && !refused || 0 < n && n <= 1<<23 && (err != nil || x[0] != 7) {
					t.Errorf("%d elements, local %t: got %d, %v", n, local, x[0], err)
				}
			}
		}
	}
}

// A race on an integer gives one value or the other, and so does no harm in Go.
func TestIndexThatChangesUnderAKernelIsUsedAsItWasChecked(t *testing.T) {
	at := slices.Repeat([]int{1}, 16)
	var done atomic.Bool
	var writer sync.WaitGroup
	defer writer.Wait()
	defer done.Store(true)
	writer.Go(func() {
		for i := 0; !done.Load(); i++ {
			at[15] = [...]int{1, 0, 1, length}[i&3]
		}
	})
	f := newFence(t)
	for _, q := range engines(t) {
		within(t, f, length, true, func(x []uint8) {
			task := queue.Blocks(4, scatter{at, x})
			for range 10_000 {
				err := errors.Join(q.Enqueue(task), q.Wait(context.Background()))
				if _, faulted := errors.AsType[*ir.FaultError](err); !faulted {
					must(t, err)
				}
			}
		})
	}
}
