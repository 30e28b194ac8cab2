package kerneltest_test

import (
	"embed"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/serial"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/kerneltest"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

// A recorder keeps the failures of a test that is meant to fail.
type recorder struct {
	testing.TB
	text strings.Builder
}

func (r *recorder) Error(args ...any)                 { fmt.Fprintln(&r.text, args...) }
func (r *recorder) Fatal(args ...any)                 { r.Error(args...); runtime.Goexit() }
func (r *recorder) Fatalf(format string, args ...any) { r.Fatal(fmt.Sprintf(format, args...)) }

func wantFailure(t *testing.T, test func(testing.TB), parts ...string) {
	t.Helper()
	r, done := &recorder{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(r)
	}()
	<-done
	for _, part := range parts {
		if !strings.Contains(r.text.String(), part) {
			t.Errorf("the failure lacks %q:\n%s", part, r.text.String())
		}
	}
}

type saxpy struct {
	A    float32
	X, Y []float32
}

func (k saxpy) Run(b kernel.Block) {
	for i := range b.Elements(len(k.X)) {
		k.Y[i] += k.A * k.X[i]
	}
}

func TestSlicesAreLeftWithTheResultOfOneLaunch(t *testing.T) {
	y := []float32{4, 5, 6, float32(math.NaN())}
	kerneltest.Over(t, 4, saxpy{2, []float32{1, 2, 3, 4}, y})
	if !slices.Equal(y[:3], []float32{6, 9, 12}) {
		t.Errorf("y = %v", y)
	}
}

func TestAFaultFailsTheTest(t *testing.T) {
	wantFailure(t, func(t testing.TB) { kerneltest.Over(t, 2, saxpy{2, make([]float32, 2), make([]float32, 1)}) },
		"kerneltest_test.go:", "index out of range [1] with length 1")
}

type reading struct {
	Count int
	Value [2]float32
}

// uneven gives other results with other numbers of blocks, as rounding might.
type uneven struct {
	Step  int
	Error float32
	Out   []reading
}

func (k uneven) Run(b kernel.Block) {
	for i := range b.Elements(len(k.Out)) {
		k.Out[i] = reading{5, [2]float32{1, 1}}
		if i >= 3 && b.Count() != 7 { // as on the oracle
			k.Out[i] = reading{5 + k.Step, [2]float32{1, 1 + k.Error}}
		}
	}
}

func TestEveryBackendAndEngineReportsItsFirstDifference(t *testing.T) {
	const first = "): Out[3].Value[1] is 1.001, and 1 on the oracle (off by 0.001 of it; kerneltest.Within allows rounding); 7 of 10 elements differ"
	want := []string{"on pool ("}
	for _, d := range serial.OpenEngines() {
		want = append(want, "uneven on serial ("+d.Properties().Engine+first)
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	}
	wantFailure(t, func(t testing.TB) { kerneltest.Over(t, 10, uneven{0, 0.001, make([]reading, 10)}) }, want...)
}

func TestWithinAllowsSoMuchAndNoMore(t *testing.T) {
	out := make([]reading, 10)
	kerneltest.Over(t, 10, uneven{0, 0.001, out}, kerneltest.Within(0.002, 0))
	kerneltest.Over(t, 10, uneven{0, 0.001, out}, kerneltest.Within(0, 0.002))
	kerneltest.Over(t, 10, uneven{1, 1, out}, kerneltest.Ignore("Out"))
	kerneltest.Blocks(t, 3, uneven{1, 1, out})
	for want, k := range map[string]uneven{
		"Out[3].Value[1] is 1.5,":      {0, 0.5, out},
		"Out[3].Value[1] is NaN,":      {0, float32(math.NaN()), out},
		"Out[3].Count is 6, and 5 on ": {1, 0, out},
	} {
		wantFailure(t, func(t testing.TB) { kerneltest.Over(t, 10, k, kerneltest.Within(0.4, 0)) }, want)
	}
	wantFailure(t, func(t testing.TB) { kerneltest.Over(t, 10, uneven{}, kerneltest.Ignore("out")) }, "no slice out")
}

type onDevice struct{ X kernel.View[int] }

func (onDevice) Run(kernel.Block) {}

func TestViewsOfBuffersAreRefused(t *testing.T) {
	buffer, err := acc.Alloc[int](kerneltest.RaceDevice(t, backend.CPU), 1)
	if err != nil {
		t.Fatal(err)
	}
	wantFailure(t, func(t testing.TB) { kerneltest.Over(t, 1, onDevice{buffer.View()}) }, "X is a view", "plain slices")
}

type counting struct {
	Marks []struct{}
	N     []int
}

func (k counting) Run(kernel.Block) { k.Marks[2], k.N[0] = struct{}{}, len(k.Marks) }

func TestElementsThatTakeNoBytesAreCounted(t *testing.T) {
	n := []int{0}
	if kerneltest.Blocks(t, 1, counting{make([]struct{}, 5), n}); n[0] != 5 {
		t.Errorf("the length is %d, want 5", n[0])
	}
}
