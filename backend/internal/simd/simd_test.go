package simd_test

import (
	"embed"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd"
	"github.com/guanaco-hpc/guanaco/internal/core"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/compile"
)

// What the code computes is the business of package backendtest. These tests
// hold which instructions it takes.

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

type (
	contiguous struct{ X, Y []float32 }
	wrapping   struct {
		X, Y  []float32
		Start int32
	}
	rowAndColumn struct{ X, Y []float32 }
	smallTable   struct {
		X, Y  []float32
		Index []int32
	}
	anywhere   smallTable
	rows       smallTable
	compaction struct{ X, Y []float32 }
	endless    struct{ Y []int32 }
	long       endless
	torus      struct {
		X, Y []uint8
		N    int
	}
	rowSums struct {
		Y []float32
		N int
	}
	fields   struct{ Y [][4]int32 }
	counting struct{ X, Y []int32 }
	halving  struct{ Y []float32 }
)

func (k halving) Run(b kernel.Block) {
	for i := range b.Elements(len(k.Y)) {
		y := k.Y[i]
		for y > 1 {
			y /= 2
		}
		k.Y[i] = y
	}
}

func (k torus) Run(b kernel.Block) {
	for i := range b.Elements(len(k.Y)) {
		k.Y[i] = k.X[i/k.N*k.N+(i%k.N+1)%k.N]
	}
}

func (k rowSums) Run(b kernel.Block) {
	for i := range b.Elements(len(k.Y) / k.N) {
		row := k.Y[i*k.N : (i+1)*k.N]
		for j := range row {
			row[j] *= 3
		}
	}
}

func (k fields) Run(b kernel.Block) {
	for i := range b.Elements(len(k.Y)) {
		k.Y[i] = [4]int32{1, 2, 3, int32(i)}
	}
}

func (k counting) Run(b kernel.Block) {
	for i := range b.Elements(len(k.X)) {
		k.Y[0] += k.X[i]
	}
}

func (k long) Run(b kernel.Block) {
	for i := range b.Elements(len(k.Y)) {
		for range len(k.Y) << 50 {
			k.Y[i]++
		}
	}
}

func (k contiguous) Run(b kernel.Block) {
	for i := range b.Elements(len(k.Y)) {
		k.Y[i] = k.X[i+1]
	}
}

func (k wrapping) Run(b kernel.Block) {
	for i := range b.Threads(100) {
		k.Y[i] = k.X[k.Start+int32(i)]
	}
}

func (k rowAndColumn) Run(b kernel.Block) {
	for i := range b.Threads(256) {
		k.Y[i] = k.X[i/32*len(k.Y)+i%32]
	}
}

func (k smallTable) Run(b kernel.Block) {
	for i := range b.Elements(len(k.Y)) {
		k.Y[i] = k.X[k.Index[i]&7]
	}
}

func (k anywhere) Run(b kernel.Block) {
	for i := range b.Elements(len(k.Y)) {
		k.Y[i] = k.X[k.Index[i]]
	}
}

func (k rows) Run(b kernel.Block) {
	var sums [16][32]float32
	for i := range b.Elements(len(k.X)) {
		var row [32]float32
		for j := range row {
			row[j] = k.X[i] * float32(j)
		}
		kernel.AddTo(sums[k.Index[i]&15][:], row[:])
	}
	for i := range b.Threads(32) {
		k.Y[i] = sums[3][i]
	}
}

func (k compaction) Run(b kernel.Block) {
	var n int32
	for i := range b.Threads(len(k.X)) {
		if k.X[i] > 0 {
			k.Y[kernel.Next(&n)] = k.X[i]
		}
	}
}

func (k endless) Run(b kernel.Block) {
	for i := range b.Elements(len(k.Y)) {
		for k.Y[i] == 0 {
			continue
		}
	}
}

func build(t *testing.T, k kernel.Kernel) *simd.Program {
	t.Helper()
	p, err := tryBuild(t, k)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func tryBuild(t *testing.T, k kernel.Kernel) (*simd.Program, error) {
	t.Helper()
	engine, err := simd.Native()
	if err != nil {
		t.Fatal(err)
	}
	if engine.Name == "" {
		t.Skip("this processor has no emitter")
	}
	binding, err := compile.Bind(k)
	if err != nil {
		t.Fatal(err)
	}
	code, err := binding.Compile(compile.Target{GroupWidth: engine.Lanes(), Fuse: true})
	if err != nil {
		t.Fatal(err)
	}
	return engine.Compile(code)
}

func TestRegularAccessesNeedNoGatherOrScatter(t *testing.T) {
	for _, k := range []kernel.Kernel{contiguous{}, wrapping{}, rowAndColumn{}, smallTable{}, rows{}, compaction{}} {
		listing := build(t, k).Listing()
		for _, slow := range []string{"gather", "scatter", "lane by lane", ".byte", ".word"} {
			if strings.Contains(listing, slow) {
				t.Errorf("%T has %q:\n%s", k, slow, listing)
			}
		}
	}
}

func TestNewcomersLoopsGetTheirFastForms(t *testing.T) {
	for _, c := range []struct {
		k            kernel.Kernel
		want, absent string
	}{
		{torus{}, "index guessed", "locked"},
		{rowSums{}, "stretches of rows transposed in Y", "locked"},
		{fields{}, "records collated and stored", "locked"},
		{halving{}, "two vectors at a time", "lane by lane"},
		{counting{}, "update, once after the loop", "lane by lane"},
	} {
		if listing := build(t, c.k).Listing(); !strings.Contains(listing, c.want) || strings.Contains(listing, c.absent) {
			t.Errorf("%T should have %q and not %q:\n%s", c.k, c.want, c.absent, listing)
		}
	}
}

func TestListingPointsOutGathersAndChecks(t *testing.T) {
	listing := build(t, anywhere{}).Listing()
	for _, want := range []string{": gather", ": check of every lane", ": check, ahead of the loop"} {
		if !strings.Contains(listing, want) {
			t.Errorf("no %q in:\n%s", want, listing)
		}
	}
}

var heapCells [simd.Lanes]int32

func TestCancelStopsAnEndlessOrLongLoop(t *testing.T) {
	var frame simd.Frame
	defer frame.Close()
	for _, k := range []kernel.Kernel{endless{}, long{}} {
		p := build(t, k)
		launch := &simd.Launch{Args: []uint64{uint64(uintptr(unsafe.Pointer(&heapCells))), simd.Lanes}, Blocks: 1, Cancel: new(atomic.Uint32)}
		time.AfterFunc(5*time.Millisecond, func() { launch.Cancel.Store(1) })
		if err := p.Run(&frame, launch, 0, 1); !errors.Is(err, core.ErrCanceled) {
			t.Fatalf("%T: the error is %v, want ErrCanceled", k, err)
		}
		clear(heapCells[:])
	}
}

func TestAnUnknownInstructionSetIsRefusedWithTheKnownOnes(t *testing.T) {
	t.Setenv("GUANACO_ISA", "sse2")
	if _, err := simd.Native(); err == nil || !strings.Contains(err.Error(), `"sse2"`) || !strings.HasSuffix(err.Error(), "go") {
		t.Fatalf("the error is %v", err)
	}
}
