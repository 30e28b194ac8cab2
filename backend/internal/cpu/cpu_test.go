package cpu

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/internal/simd"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type eachBlock func(f *simd.Frame, block int) error

func (w eachBlock) run(f *simd.Frame, first, last int) error {
	for block := first; block < last; block++ {
		if err := w(f, block); err != nil {
			return err
		}
	}
	return nil
}

func openPool(t *testing.T, workers int) *pool {
	p := newPool(workers)
	t.Cleanup(func() {
		if err := p.close(); err != nil {
			t.Error(err)
		}
	})
	return p
}

func TestEachBlockRunsOnceWhileStreamsLaunchTogether(t *testing.T) {
	p := openPool(t, 4)
	var streams sync.WaitGroup
	for range 3 {
		streams.Go(func() {
			j := p.newJob()
			defer j.close()
			for _, n := range slices.Repeat([]int{1, 2, 3, 4, 5, 64, 5000}, 30) {
				runs := make([]int, n)
				err := j.run(eachBlock(func(_ *simd.Frame, block int) error { runs[block]++; return nil }), n)
				if err != nil || slices.Min(runs) != 1 || slices.Max(runs) != 1 {
					t.Errorf("each of %d blocks ran from %d to %d times, with error %v", n, slices.Min(runs), slices.Max(runs), err)
				}
			}
		})
	}
	streams.Wait()
}

func TestIdleWorkersTakeOverFromASlowOne(t *testing.T) {
	// Under synctest the helpers have parked first, and a hang is a failure.
	synctest.Test(t, func(t *testing.T) {
		const n = 30
		j := openPool(t, 3).newJob()
		for slow := range n {
			synctest.Wait()
			var others sync.WaitGroup
			others.Add(n - 1)
			_ = j.run(eachBlock(func(_ *simd.Frame, block int) error {
				if block == slow {
					others.Wait()
				} else {
					others.Done()
				}
				return nil
			}), n)
		}
	})
}

func TestWorkersInStepKeepTheirOwnBlocks(t *testing.T) {
	const workers, each = 3, 4
	j := openPool(t, workers).newJob()
	var launches [2][workers * each]*simd.Frame
	for i := range launches {
		var rounds [each]sync.WaitGroup
		for r := range rounds {
			rounds[r].Add(workers)
		}
		_ = j.run(eachBlock(func(f *simd.Frame, block int) error {
			launches[i][block] = f
			rounds[block%each].Done()
			rounds[block%each].Wait()
			return nil
		}), workers*each)
	}
	if got := launches[0]; got != launches[1] || got[0] != &j.frame || len(slices.Compact(got[:])) != workers {
		t.Errorf("the blocks of two launches ran on %v", launches)
	}
}

func TestFailureEndsOneLaunchOnly(t *testing.T) {
	const n = 100
	j, failure := openPool(t, 3).newJob(), errors.New("failed")
	var runs atomic.Int32
	if err := j.run(eachBlock(func(*simd.Frame, int) error { runs.Add(1); return failure }), n); !errors.Is(err, failure) || runs.Load() > 3 {
		t.Errorf("%d blocks ran, with error %v", runs.Load(), err)
	}
	runs.Store(0)
	if err := j.run(eachBlock(func(*simd.Frame, int) error { runs.Add(1); return nil }), n); err != nil || runs.Load() != n {
		t.Errorf("the next launch ran %d blocks, with error %v", runs.Load(), err)
	}
}

func TestDivisionFollowsTheRangeAndTheLoops(t *testing.T) {
	over := func(body ...*ir.Instr) *ir.Kernel {
		return &ir.Kernel{Body: []*ir.Instr{{Op: ir.Elements, Body: body}}}
	}
	light, heavy := &program{share: leastShare(over())}, &program{share: leastShare(over(&ir.Instr{Op: ir.For}))}
	for n, want := range map[int][2]int{0: {1, 1}, 64: {1, 1}, 8192: {2, 128}, 100_000: {25, 250}, 1 << 30: {256, 256}} {
		if got := [2]int{light.Blocks(n), heavy.Blocks(n)}; got != want {
			t.Errorf("%d light and heavy items get %v blocks, want %v", n, got, want)
		}
	}
}

func TestBuffersAreAlignedAndStaggered(t *testing.T) {
	places := map[uintptr]bool{}
	for _, size := range slices.Repeat([]int{1, 100, leastMapped - 1, 1 << 20}, 16) {
		m, err := new(device).Alloc(size)
		if err != nil {
			t.Fatal(err)
		}
		if uintptr(m.Host())%cacheLine != 0 || slices.Max(bytesOf(m, 0, size)) != 0 {
			t.Errorf("%d bytes at %p are not aligned or not zero", size, m.Host())
		}
		if size >= leastMapped {
			places[uintptr(m.Host())%4096] = true
		}
		if err := m.Free(); err != nil {
			t.Error(err)
		}
	}
	if len(places) != 16 {
		t.Errorf("16 large buffers start at %d places in a page", len(places))
	}
}

func TestTransfersInPiecesKeepEveryByte(t *testing.T) {
	s := &stream{job: openPool(t, 3).newJob()}
	for _, pattern := range [][]byte{{0}, {9}, {0, 0, 1}, bytes.Repeat([]byte{1, 2, 3, 4, 5}, 2000)} {
		for _, size := range []int{1, 1000, 320<<10 + 1} {
			want := bytes.Repeat(pattern, ceilDiv(size, len(pattern)))
			filled, copied := bytes.Repeat([]byte{0xff}, len(want)), make([]byte, len(want))
			err := errors.Join(s.moveLine(filled, filled, pattern), s.moveLine(copied, filled, nil))
			if err != nil || !bytes.Equal(copied, want) {
				t.Errorf("%d bytes of a pattern of %d differ, or there is error %v", len(want), len(pattern), err)
			}
		}
	}
}

// goKernel is any function as a kernel, which only the Go method can run.
type goKernel func(kernel.Block)

func (k goKernel) Run(b kernel.Block) { k(b) }

func call(m *method, blocks int, k goKernel) error {
	return m.call("k", &backend.Launch{Kernel: k, Blocks: blocks, Cancel: new(atomic.Uint32)})
}

func TestOnlyDebugShuffles(t *testing.T) {
	for seed, inOrder := range []bool{true, false} {
		var blocks, items []int
		err := call(&method{seed: uint64(seed)}, debugBlocks, func(b kernel.Block) {
			blocks, items = append(blocks, b.Index()), slices.Collect(b.Threads(100))
		})
		if err != nil || len(blocks) != debugBlocks || slices.IsSorted(blocks) != inOrder || slices.IsSorted(items) != inOrder {
			t.Errorf("seed %d gives blocks %v, items %v and error %v", seed, blocks, items, err)
		}
	}
}

func TestPanicsBecomeFaults(t *testing.T) {
	x, zero := make([]int, 3), 0
	for _, c := range []struct {
		k    goKernel
		want string
	}{
		{func(kernel.Block) { x[zero-1]++ }, "index out of range [-1] with length 3"},
		{func(kernel.Block) { _ = x[:zero+4] }, "slice bound 4 out of range [0, 3]"},
		{func(kernel.Block) { x[0] /= zero }, "integer divide by zero"},
		{func(kernel.Block) { panic("no") }, "no"},
		{func(kernel.Block) { kernel.AddTo(x[:1], x) }, "slice bound 3 out of range [0, 1]"},
	} {
		fault, _ := errors.AsType[*ir.FaultError](call(new(method), 1, c.k))
		if fault == nil || !strings.HasSuffix(fault.Pos.File, "cpu_test.go") || fault.Error() != "kernel k: "+fault.Pos.String()+": "+c.want {
			t.Errorf("got %v, want %q in this file", fault, c.want)
		}
	}
}
