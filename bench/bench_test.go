package bench_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/backendtest/faulty"
	"github.com/guanaco-hpc/guanaco/bench"
	"github.com/guanaco-hpc/guanaco/kernel/kerneltest"
)

// once times one run.
var once = bench.Plan{Turns: 1, Time: time.Nanosecond}

func open(t testing.TB, backend string) *acc.Device {
	t.Helper()
	dev, err := acc.Open(backend, 0, acc.Config{})
	must(t, err)
	t.Cleanup(func() {
		if live := dev.Usage().Live; live != 0 {
			t.Errorf("%d bytes are still allocated", live)
		}
		must(t, dev.Close())
	})
	return dev
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func selected(t testing.TB, names ...string) []bench.Benchmark {
	t.Helper()
	chosen, err := bench.Select(bench.All(), names...)
	must(t, err)
	return chosen
}

// oddSize fills no vector or tile exactly.
func oddSize(b bench.Benchmark) int {
	sides := map[string]int{"mandelbrot": 75, "nbody": 277, "stencil": 21, "matmul": 75, "blur": 37, "life": 37, "softmax": 19}
	if side, ok := sides[b.Name]; ok {
		return side
	}
	return 5003
}

func TestEveryBenchmarkGivesTheResultOfPlainGo(t *testing.T) {
	dev := open(t, "pool")
	for _, b := range bench.All() {
		t.Run(b.Name, func(t *testing.T) {
			results, err := b.Measure(t.Context(), oddSize(b), once, bench.PlainGo(), bench.On(dev))
			must(t, err)
			if !strings.HasPrefix(b.Name, "launch") && !strings.HasPrefix(b.Name, "compile") && (len(results) != 2 || results[0].Checksum == 0) {
				t.Errorf("nothing was checked: %+v", results)
			}
			if !strings.HasPrefix(b.Name, "math") { // whose loop is that of any other
				must(t, b.Check(t.Context(), dev, 1))
			}
		})
	}
}

func TestRoundingAtChaoticPointsIsNoWrongResult(t *testing.T) {
	for _, size := range []int{18, 128} { // a row on the real axis; points that fusing moves
		must(t, selected(t, "mandelbrot")[0].Check(t.Context(), open(t, "pool"), size))
	}
}

func TestKernelsAreRightAsGoMethods(t *testing.T) {
	dev := open(t, "debug")
	for _, b := range selected(t, bench.Names()...) {
		must(t, b.Check(t.Context(), dev, oddSize(b)))
	}
}

func TestNoKernelHasARace(t *testing.T) {
	sizes := map[string]int{"mandelbrot": 9, "nbody": 37, "stencil": 9, "matmul": 9, "blur": 9, "life": 9, "softmax": 2}
	for _, kind := range []backend.Kind{backend.CPU, backend.GPU} {
		dev := kerneltest.RaceDevice(t, kind)
		for _, b := range selected(t, bench.Names()...) {
			size, ok := sizes[b.Name]
			if !ok {
				size = 101
			}
			must(t, b.Check(t.Context(), dev, size))
		}
	}
}

// The checksums come from a separate implementation, in C.
func TestChecksumsAtTheLargeSizes(t *testing.T) {
	checksums := map[string]float64{
		"triad": 0.32, "dot": 0.064, "mandelbrot": 47.53323, "blackscholes": 34.2183,
		"nbody": 6743.707, "stencil": 0.4885196, "histogram": 65201, "matmul": 256.1759,
	}
	dev := open(t, "pool")
	for _, b := range selected(t, "kernels") {
		size := slices.Max(b.Sizes)
		if slices.Contains(b.Groups, "streams") {
			size = 1 << 20 // their checksums do not depend on it
		}
		results, err := b.Measure(t.Context(), size, once, bench.On(dev))
		if must(t, err); math.Abs(results[0].Checksum/checksums[b.Name]-1) > 1e-4 {
			t.Errorf("%s: the checksum is %v, want %v", b.Name, results[0].Checksum, checksums[b.Name])
		}
	}
}

func TestFailuresNameTheirCauseAndLeaveNoMemory(t *testing.T) {
	dev := open(t, "pool")
	for _, b := range selected(t, "streams", "kernels", "algorithms", "newcomer", "copies") {
		if b.Name == "photons" { // it needs no memory
			continue
		}
		if err := b.Check(t.Context(), dev, 1<<52); !errors.Is(err, acc.ErrOutOfMemory) && !strings.Contains(err.Error(), "too large") {
			t.Errorf("%s: a huge size gave: %v", b.Name, err)
		}
	}
	b := bench.All()[0]
	if err := b.Check(t.Context(), dev, 0); err == nil || !strings.Contains(err.Error(), "size is 0") {
		t.Errorf("size 0 gave: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := b.Check(ctx, dev, 100); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled context gave: %v", err)
	}
}

// scripted is a benchmark that notes who runs it, and whose checksum depends on the backend.
func scripted(log *[]string, checksums map[string]float64) bench.Benchmark {
	return bench.Benchmark{Name: "scripted", Tolerance: 0.01, Prepare: func(s *bench.Setup, _ int) bench.Work {
		who := s.Device.Properties().Backend
		note := func() { *log = append(*log, who) }
		return bench.Work{Run: note, Go: note, Checksum: func() float64 { return checksums[who] }}
	}}
}

func TestContestantsTakeTurns(t *testing.T) {
	var log []string
	results, err := scripted(&log, nil).Measure(t.Context(), 1, bench.Plan{Turns: 3, Time: time.Nanosecond}, bench.On(open(t, "pool")), bench.On(open(t, "debug")))
	must(t, err)
	if got, want := slices.Compact(log), slices.Repeat([]string{"pool", "debug"}, 1+3); !slices.Equal(got, want) {
		t.Errorf("the order was %v, want %v", got, want)
	}
	if r := results[1]; len(r.Turns) != 3 || r.Seconds != slices.Min(r.Turns) || r.First != "pool" || r.VersusFirst != results[0].Seconds/r.Seconds {
		t.Errorf("got %+v", results)
	}
}

func TestWrongResultHasNoTime(t *testing.T) {
	for _, wrong := range []float64{102, math.NaN()} {
		b := scripted(new([]string), map[string]float64{"serial": 100, "debug": wrong, "pool": 100.5}) // plain Go's memory is on serial
		results, err := b.Measure(t.Context(), 1, once, bench.On(open(t, "debug")), bench.On(open(t, "pool")), bench.PlainGo())
		if err == nil || !strings.Contains(err.Error(), "on debug: the checksum is") {
			t.Errorf("the error is %v", err)
		}
		if len(results) != 2 || results[0].Contestant != "pool" || results[1].Contestant != "go" {
			t.Errorf("the results are %+v", results)
		}
	}
}

func TestChecksumsNoticeValuesInTheWrongPlaces(t *testing.T) {
	right, wrong := slices.All([]float32{1, -2, 3, 4}), slices.All([]float32{1, -2, 4, 3})
	if bench.Hash(right) == bench.Hash(wrong) || math.Abs(bench.Weighted(right)/bench.Weighted(wrong)-1) < 0.01 || bench.Mean(right) != 1.5 {
		t.Errorf("hash %v and %v, weighted %v and %v", bench.Hash(right), bench.Hash(wrong), bench.Weighted(right), bench.Weighted(wrong))
	}
}

func TestShareIsOfTheNearerPeak(t *testing.T) {
	c := bench.On(open(t, "pool"))
	c.Peak = bench.Peak{Bytes: 1e9, Flops: 1e3}
	results, err := selected(t, "kmeans")[0].Measure(t.Context(), 10, once, c)
	must(t, err)
	if r := results[0]; r.Flops != 3*8*16*10 || r.Share != r.Flops/1e3/r.Seconds {
		t.Errorf("got %+v", r)
	}
}

func TestAnyFailureOfADeviceIsReportedAndLeavesNothingBehind(t *testing.T) {
	for _, b := range selected(t, "dot", "sort", "compact", "algo/histogram-256", "download") {
		faulty.Sweep(t, faulty.Open(t, "pool"), func(dev *acc.Device) error {
			_, err := b.Measure(t.Context(), 10, once, bench.On(dev))
			return err
		})
	}
}
