//go:build cuda && linux

package cuda_test

import (
	"math"
	"path/filepath"
	"sync"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend/backendtest"
	"github.com/guanaco-hpc/guanaco/backend/cuda"
	"github.com/guanaco-hpc/guanaco/bench"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/deck"
)

// These tests run the project's kernels. On the double, each then has the real
// NVRTC compile all that it ran.

// recording opens card 0, and returns a function that lists the kernels compiled on it.
func recording(t *testing.T, exact bool) (*acc.Device, func() []*ir.Kernel) {
	var (
		mu      sync.Mutex
		kernels []*ir.Kernel
	)
	dev := openWith(t, cuda.Name, 0, acc.Config{Exact: exact, OnCompile: func(code *acc.Code) {
		mu.Lock()
		defer mu.Unlock()
		kernels = append(kernels, code.IR)
	}})
	return dev, func() []*ir.Kernel { return kernels }
}

func TestCardConforms(t *testing.T) {
	dev, kernels := recording(t, true)
	backendtest.RunOn(t, dev)
	compileForEveryArchitecture(t, kernels(), spillsAllowed)
}

func TestCardGivesTheBenchmarksChecksums(t *testing.T) {
	// They fill no warp or tile exactly.
	sizes := map[string]int{
		"triad": 50003, "dot": 50003, "mandelbrot": 75, "blackscholes": 1001, "nbody": 277, "stencil": 21, "histogram": 70001, "matmul": 75,
	}
	dev, kernels := recording(t, false)
	eight, err := bench.Select(bench.All(), "kernels")
	must(t, err)
	for _, b := range eight {
		t.Run(b.Name, func(t *testing.T) { must(t, b.Check(t.Context(), dev, sizes[b.Name])) })
	}
	compileForEveryArchitecture(t, kernels(), noSpills)
}

// Each deck keeps its models, and so its kernels, in a box small enough for the
// double. The settings bring the laser, the plasma and the window's start into it.
var tinyDecks = map[string]struct {
	cells []int
	steps int
	set   []string
}{
	"thermal":      {cells: []int{16, 8, 8}, steps: 4, set: []string{"species.e.per_cell=4"}},
	"wakefield-2d": {cells: []int{16, 160}, steps: 60, set: []string{"laser.0.plane=4.8e-6", "window.start_time=4e-15"}},
	"wakefield-3d": {cells: []int{32, 72, 32}, steps: 8, set: []string{"laser.0.plane=2.2e-6", "window.start_time=0"}},

	"../sim/testdata/every-model": {steps: 3},
}

func TestCardAgreesWithPoolOnEachDeck(t *testing.T) {
	for name, tiny := range tinyDecks {
		t.Run(filepath.Base(name), func(t *testing.T) {
			d, err := deck.Load(filepath.Join("..", "..", "examples", name+".toml"), deck.Overrides{Cells: tiny.cells, Set: tiny.set})
			must(t, err)
			dev, kernels := recording(t, false)
			want := simulate(t, openWith(t, "pool", 0, acc.Config{}), d.Config, tiny.steps)
			got := simulate(t, dev, d.Config, tiny.steps)
			t.Logf("cuda %+v\npool %+v", got, want)
			agree(t, "electric energy", got.Electric, want.Electric)
			agree(t, "magnetic energy", got.Magnetic, want.Magnetic)
			for i, s := range want.Species {
				agree(t, s.Name+" kinetic energy", got.Species[i].Kinetic, s.Kinetic)
				agree(t, s.Name+" count", float64(got.Species[i].Count), float64(s.Count))
			}
			compileForEveryArchitecture(t, kernels(), noSpills)
		})
	}
}

// simulate takes some steps, and then makes each kind of measurement.
func simulate(t *testing.T, dev *acc.Device, c sim.Config, steps int) sim.Energies {
	t.Helper()
	s, err := sim.New(t.Context(), dev, c)
	must(t, err)
	must(t, s.Advance(t.Context(), steps))
	energies, err := s.Energies(t.Context())
	must(t, err)
	_, err = s.Field(t.Context(), sim.Ex, c.Grid.Whole())
	must(t, err)
	_, err = s.Density(t.Context(), c.Species[0].Name, c.Grid.Whole())
	must(t, err)
	_, err = s.Particles(t.Context(), c.Species[0].Name)
	must(t, err)
	must(t, s.Close())
	return energies
}

func agree(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-3*want) || want == 0 {
		t.Errorf("%s is %g, and %g on pool", what, got, want)
	}
}
