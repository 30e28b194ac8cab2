package simd_test

import (
	"embed"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd"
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
)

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

func TestListingPointsOutGathersAndChecks(t *testing.T) {
	listing := build(t, anywhere{}).Listing()
	for _, want := range []string{": gather", ": check of every lane", ": check, ahead of the loop"} {
		if !strings.Contains(listing, want) {
			t.Errorf("no %q in:\n%s", want, listing)
		}
	}
}

var heapCell [1]int32

func TestCancelStopsAnEndlessLoop(t *testing.T) {
	var frame simd.Frame
	defer frame.Close()
	p := build(t, endless{})
	launch := &simd.Launch{Args: []uint64{uint64(uintptr(unsafe.Pointer(&heapCell))), 1}, Blocks: 1, Cancel: new(atomic.Uint32)}
	go launch.Cancel.Store(1)
	if err := p.Run(&frame, launch, 0, 1); !errors.Is(err, simd.ErrCanceled) {
		t.Fatalf("the error is %v, want ErrCanceled", err)
	}
}

func TestAnUnknownInstructionSetIsRefusedWithTheKnownOnes(t *testing.T) {
	t.Setenv("GUANACO_ISA", "sse2")
	if _, err := simd.Native(); err == nil || !strings.Contains(err.Error(), `"sse2"`) || !strings.HasSuffix(err.Error(), "go") {
		t.Fatalf("the error is %v", err)
	}
}
