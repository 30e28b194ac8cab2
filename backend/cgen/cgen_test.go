package cgen_test

import (
	"errors"
	"fmt"
	"log"
	"regexp"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/cgen"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/compile"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// That the code computes the right values is for the conformance suite to show,
// on the backends that compile it. These tests hold its shape.

var gpu = cgen.Target{Dialect: cgen.CUDA, MaxThreads: 256, GroupWidth: 32, SubGroups: true, SharedBytes: 48 << 10}

func lower(k kernel.Kernel, overlap bool) *ir.Kernel {
	binding, err := compile.Bind(k)
	if err != nil {
		log.Fatal(err)
	}
	code, err := binding.Compile(compile.Target{GroupWidth: 32, Fuse: true, Overlap: overlap})
	if err != nil {
		log.Fatal(err)
	}
	return code
}

func generate(t *testing.T, k kernel.Kernel, target cgen.Target) *cgen.Program {
	t.Helper()
	p, err := cgen.Generate(lower(k, false), target)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func ExampleGenerate() {
	// A backend's Compile method is given the IR.
	p, err := cgen.Generate(lower(saxpy{}, false), cgen.Target{Dialect: cgen.OpenCL, MaxThreads: 256})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Entry, p.Threads, p.Words, p.Options)
	// Output: guanaco_cgen_test_saxpy 256 7 [-cl-fp32-correctly-rounded-divide-sqrt]
}

func TestBarriersStandOnlyWhereThreadsDependOnEachOther(t *testing.T) {
	for _, c := range []struct {
		kernel  kernel.Kernel
		overlap bool
		want    int
	}{
		{ownElements{}, false, 0},
		{ownElements{}, true, 1},
		{neighbours{}, false, 1},
		{unrelated{}, false, 0},
		{unrelated{}, true, 1},
		{leaderAlone{}, false, 0},
		{rotation{}, false, 2},
		{ownSums{}, false, 0},
		{tally{}, false, 0},
		{groupMirrors{}, false, 0},
	} {
		p, err := cgen.Generate(lower(c.kernel, c.overlap), gpu)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Count(p.Source, "__syncthreads"); got != c.want {
			t.Errorf("%T, overlap %v: %d barriers, want %d:\n%s", c.kernel, c.overlap, got, c.want, p.Source)
		}
	}
}

func TestViewThatCrossesABarrierIsNotRestrict(t *testing.T) {
	if p := generate(t, neighbours{}, gpu); strings.Contains(p.Source, "__restrict__ x_v0") {
		t.Errorf("the compiler may move the load of X above the barrier:\n%s", p.Source)
	}
	if p := generate(t, saxpy{}, gpu); !strings.Contains(p.Source, "__restrict__ y_v1") {
		t.Errorf("Y could be restrict:\n%s", p.Source)
	}
}

func TestBlockIsAsLargeAsLoopsAndMemoryAllow(t *testing.T) {
	noWarps, small := gpu, gpu
	noWarps.SubGroups, small.SharedBytes = false, 10<<10
	for _, c := range []struct {
		kernel          kernel.Kernel
		target          cgen.Target
		threads, shared int
	}{
		{saxpy{}, gpu, 256, 0},
		{saxpy{}, cgen.Target{Dialect: cgen.CUDA, MaxThreads: 200}, 128, 0},
		{saxpy{}, cgen.Target{Dialect: cgen.C, MaxThreads: 256}, 1, 0},
		{leaderAlone{}, gpu, 1, 0},
		{ownSums{}, gpu, 64, 0},
		{mirror{N: 3}, gpu, 32, 24},
		{mirror{N: 100}, gpu, 128, 800},
		{groupMirrors{}, gpu, 256, 32 << 10},
		{groupMirrors{}, small, 64, 8 << 10},
		{groupMirrors{}, noWarps, 32, 4 << 10},
	} {
		if p := generate(t, c.kernel, c.target); p.Threads != c.threads || p.SharedBytes != c.shared {
			t.Errorf("%T on %+v: %d threads and %d bytes, want %d and %d", c.kernel, c.target, p.Threads, p.SharedBytes, c.threads, c.shared)
		}
	}
}

func TestCUDAAsksAtLaunchForSharedMemoryPast48KiB(t *testing.T) {
	large := gpu
	large.SharedBytes = 200 << 10
	for n, want := range map[int]int{6 << 10: 0, 8 << 10: 64 << 10} {
		if p := generate(t, mirror{N: n}, large); p.DynamicBytes != want || strings.Contains(p.Source, "extern __shared__") != (want > 0) {
			t.Errorf("%d elements: %d dynamic bytes, want %d", n, p.DynamicBytes, want)
		}
	}
}

func TestLongArgumentsGoThroughMemory(t *testing.T) {
	// The words are two and two a view, and OpenCL adds the record and each view.
	for limit, want := range map[int]bool{8 * (82 + 41): false, 8*(82+41) - 1: true} {
		if p := generate(t, manyViews{}, cgen.Target{Dialect: cgen.OpenCL, ParamBytes: limit}); p.Indirect != want {
			t.Errorf("within %d bytes: Indirect is %v", limit, p.Indirect)
		}
	}
}

func TestRefusalNamesWhatIsLacking(t *testing.T) {
	for want, c := range map[string]struct {
		kernel kernel.Kernel
		target cgen.Target
	}{
		"float64, which this device lacks":           {mirror{N: 8}, cgen.Target{Dialect: cgen.OpenCL, NoFloat64: true}},
		"64-bit elements atomically":                 {count{}, cgen.Target{Dialect: cgen.OpenCL, NoAtomics64: true}},
		"65536 bytes of shared memory and has 49152": {mirror{N: 8 << 10}, gpu},
		"40 views take more than 256 bytes":          {manyViews{}, cgen.Target{Dialect: cgen.OpenCL, ParamBytes: 256}},
	} {
		_, err := cgen.Generate(lower(c.kernel, false), c.target)
		if !errors.Is(err, cgen.ErrUnsupported) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestSourceCarriesGoNamesAndLinesAndIsReproducible(t *testing.T) {
	p := generate(t, saxpy{}, gpu)
	for _, want := range []string{`// kernels_test\.go:\d+`, `\ba_s0\b`, `\by_v1\[`, `\bi_\d+\b`} {
		if !regexp.MustCompile(want).MatchString(p.Source) {
			t.Errorf("no %s in:\n%s", want, p.Source)
		}
	}
	if again := generate(t, saxpy{}, gpu); again.Source != p.Source {
		t.Error("the same kernel gave two sources, which defeats the disk cache")
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const hostile = "*/ é\"\\\n#define INJECTED ??/"
	k := lower(saxpy{}, false)
	k.Name, k.Scalars[0].Name, k.Views[0].Name, k.Views[1].Name = hostile, hostile, "9", "__global"
	ir.Walk(k.Body, func(in *ir.Instr) { in.Name, in.Pos.File = "M_PI", hostile })
	p, err := cgen.Generate(k, gpu)
	if err != nil {
		t.Fatal(err)
	}
	for _, leak := range []string{"#define INJECTED", "*/", "\\", "??", "é", "M_PI", " 9_", "__global_v"} {
		if strings.Contains(p.Source, leak) {
			t.Errorf("%q reached the source:\n%s", leak, p.Source)
		}
	}
}

func TestLedgerNamesTheLaunchThatFailed(t *testing.T) {
	var ledger cgen.Ledger
	k := lower(saxpy{}, false)
	ledger.Issued(7, k)
	if err := ledger.Settle(&cgen.Record{}); err != nil || ledger.Pending() {
		t.Fatalf("after a clean launch: %v", err)
	}
	settled := uint32(ledger.Ticket()) - 1
	ledger.Issued(8, k)
	record := cgen.Record{Failed: 1, Ticket: uint32(ledger.Ticket()), Index: 5, Limit: 3}
	ledger.Issued(9, k)
	ledger.Issued(10, k)
	failure, ok := errors.AsType[*backend.LaunchError](ledger.Settle(&record))
	if !ok || failure.ID != 9 || !strings.Contains(failure.Error(), "index out of range [5] with length 3") {
		t.Errorf("got %+v", failure)
	}
	ledger.Issued(11, k)
	if err := ledger.Settle(&cgen.Record{Failed: 1, Ticket: settled}); err == nil || !strings.Contains(err.Error(), "overwrote") {
		t.Errorf("a record that names no pending launch: %v", err)
	}
}

func TestStridingThreadsGetAnUnrolledLoopWithoutChecks(t *testing.T) {
	_, versions, _ := strings.Cut(generate(t, saxpy{}, gpu).Source, "if (share > 256 && stays_below")
	fast, checked, _ := strings.Cut(versions, "} else {")
	if !strings.Contains(fast, "#pragma unroll 4") || strings.Contains(fast, "FAIL") || !strings.Contains(checked, "FAIL") {
		t.Errorf("want a version without checks, and then one with them:\n%s", versions)
	}
}

func TestOneThreadGetsLoopsThatACompilerCanVectorise(t *testing.T) {
	cpu := cgen.Target{Dialect: cgen.C}
	_, versions, _ := strings.Cut(generate(t, saxpy{}, cpu).Source, "if (stays_below")
	if fast, checked, _ := strings.Cut(versions, "} else {"); strings.Contains(fast, "FAIL") || !strings.Contains(checked, "FAIL") {
		t.Errorf("want a version without checks, and then one with them:\n%s", versions)
	}
	if source := generate(t, filter{}, cpu).Source; !strings.Contains(source, "each[slot]") {
		t.Errorf("the items do not go through their loop together:\n%s", source)
	}
}
