//go:build opencl

package bench_test

import (
	_ "embed"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend/opencl"
	"github.com/guanaco-hpc/guanaco/bench"
	"github.com/guanaco-hpc/guanaco/bench/internal/kernels"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

//go:embed testdata/handwritten.cl
var handWrittenSource string

// A call is a launch of a hand-written kernel. Its buffers come before its scalars.
type call struct {
	name    string
	global  []int
	buffers []acc.Memory
	scalars []any
}

func parts[T any](views ...kernel.View[T]) (all []acc.Memory) {
	for _, v := range views {
		all = append(all, acc.Part[T](v))
	}
	return all
}

// callLike returns the launch that does what a benchmark's kernel does. Sizes are powers of two.
func callLike(k kernel.Kernel) call {
	const runs = 256
	switch k := k.(type) {
	case kernels.Triad:
		return call{"triad", []int{k.A.Len()}, parts(k.A, k.B, k.C), []any{k.Scale}}
	case kernels.Dot:
		return call{"dot_product", []int{runs}, parts(k.X, k.Y, k.Sum), []any{int64(k.X.Len() / runs)}}
	case kernels.Mandelbrot:
		return call{"mandelbrot", []int{k.N, k.N}, parts(k.Steps), []any{int32(k.N)}}
	case kernels.BlackScholes:
		return call{"blackscholes", []int{k.Call.Len()}, parts(k.Spot, k.Strike, k.Years, k.Call, k.Put), []any{k.Rate, k.Volatility}}
	case kernels.NBody:
		return call{"nbody", []int{k.Pull.Len()}, parts(k.X, k.Y, k.Z, k.Mass, k.Pull), []any{k.Softening, int32(k.Mass.Len())}}
	case kernels.Stencil:
		return call{"stencil", []int{k.N - 2, k.N - 2, k.N - 2}, parts(k.From, k.To), []any{int64(k.N)}}
	case kernels.Histogram:
		return call{"histogram", []int{runs}, append(parts(k.Data), parts(k.Bins)...), []any{int64(k.Data.Len() / runs)}}
	case kernels.MatMul:
		return call{"matmul", []int{k.N / 8, k.N / 16}, parts(k.A, k.B, k.C), []any{int64(k.N)}}
	}
	panic(fmt.Sprintf("%T has no hand-written kernel", k))
}

// byHand returns the benchmark with its kernel replaced by the hand-written one.
// Work-groups are rows of at most width work-items or, for 0, the driver's choice.
func byHand(b bench.Benchmark, width int) bench.Benchmark {
	generated := b.Prepare
	b.Prepare = func(s *bench.Setup, size int) bench.Work {
		w := generated(s, size)
		c := callLike(w.Kernel)
		k, err := opencl.Build(s.Device.Backend(), handWrittenSource, c.name, "-cl-fast-relaxed-math", "-w")
		s.Check(err)
		s.Defer(k.Close)
		var args []any
		for i := range c.buffers {
			args = append(args, opencl.Buffer(i))
		}
		var local []int
		if width > 0 {
			local = []int{min(width, c.global[0]), 1, 1}[:len(c.global)]
			for c.global[0]%local[0] != 0 {
				local[0]--
			}
		}
		w.Tasks[len(w.Tasks)-1] = queue.Native(k.Launch(c.global, local, append(args, c.scalars...)...), c.buffers...)
		return w
	}
	return b
}

// race times a benchmark at its large size, generated and by hand, and compares the checksums.
func race(tb testing.TB, dev *acc.Device, b bench.Benchmark, plan bench.Plan, width int) (generated, hand float64) {
	tb.Helper()
	ours, err := b.Measure(tb.Context(), slices.Max(b.Sizes), plan, bench.On(dev))
	must(tb, err)
	theirs, err := byHand(b, width).Measure(tb.Context(), slices.Max(b.Sizes), plan, bench.On(dev))
	if must(tb, err); math.Abs(ours[0].Checksum/theirs[0].Checksum-1) > b.Tolerance {
		tb.Errorf("%s: checksum %v, and by hand %v", b.Name, ours[0].Checksum, theirs[0].Checksum)
	}
	return ours[0].Seconds, theirs[0].Seconds
}

func TestOpenCLHasTheOraclesChecksums(t *testing.T) {
	sizes := map[string]int{
		"triad": 1024, "dot": 1024, "mandelbrot": 32, "blackscholes": 1024, "nbody": 64, "stencil": 8, "histogram": 4096, "matmul": 32,
	}
	dev := open(t, "opencl")
	for _, b := range selected(t, "kernels") {
		must(t, b.Check(t.Context(), dev, sizes[b.Name]))
	}
}

func TestOpenCLByHandDoesTheSameWorkAtFullSize(t *testing.T) {
	dev := open(t, "opencl")
	for _, b := range selected(t, "kernels") {
		race(t, dev, b, once, 0)
	}
}

// BenchmarkOpenCLAgainstHandWritten prints how fast each generated kernel is
// beside the hand-written one at its best work-group size; above 1 is faster.
//
//	go test -tags opencl -run '^$' -bench HandWritten -benchtime 1x ./bench
func BenchmarkOpenCLAgainstHandWritten(b *testing.B) {
	dev, eight, logSum := open(b, "opencl"), selected(b, "kernels"), 0.0
	fmt.Printf("%-14s %13s %13s %6s\n", "kernel", "generated ms", "by hand ms", "speed")
	for _, benchmark := range eight {
		// The two take turns, so that each has as many tries and meets the same noise.
		generated, hand := math.Inf(1), math.Inf(1)
		for _, width := range []int{0, 1, 16, 256} {
			ours, theirs := race(b, dev, benchmark, bench.Plan{Turns: 3}, width)
			generated, hand = min(generated, ours), min(hand, theirs)
		}
		fmt.Printf("%-14s %13.2f %13.2f %6.2f\n", benchmark.Name, 1e3*generated, 1e3*hand, hand/generated)
		logSum += math.Log(hand / generated)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(math.Exp(logSum/float64(len(eight))), "geomean-speed")
}
