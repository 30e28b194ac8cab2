package field_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/sim/field"
	"github.com/guanaco-hpc/guanaco/sim/formula"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

type solver struct {
	*field.Solver[float32]
	runner *device.Runner
	grid   *grid.Grid
}

func newSolver(t *testing.T, g *grid.Grid) solver {
	t.Helper()
	dev, err := acc.Default()
	if err != nil {
		t.Fatal(err)
	}
	r := device.NewRunner(dev, device.Options{})
	t.Cleanup(func() { r.Close() })
	return solver{field.NewSolver[float32](r, g, field.Yee), r, g}
}

// read returns n parts, from first, one after the other.
func read(t *testing.T, s solver, first, n int, box grid.Box) []float64 {
	t.Helper()
	var all []float64
	for part := range n {
		sums := grid.NewUnsaved[float64](s.runner, "samples", s.grid, grid.Shape{Lattice: grid.All(box), Parts: 1})
		grid.Add(sums, s.From(first+part), 1)
		if err := sums.Pieces(0, func(_ grid.Box, values []float64) error { all = append(all, values...); return nil }); err != nil {
			t.Fatal(err)
		}
		sums.Free()
	}
	return all
}

func dot(a, b []float64) float64 {
	var sum float64
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func TestVacuumWaveHasYeesFrequencyAndKeepsItsEnergy(t *testing.T) {
	const dt = 0.4
	g := &grid.Grid{
		Guard: 2,
		Dims:  3, Cells: [3]int{16, 16, 16}, Periodic: [3]bool{true, true, true},
		Size: [3]float64{1, 0.5, 2}, Courant: [3]float64{dt, dt / 0.5, dt / 2},
	}
	s, wave := newSolver(t, g), formula.MustParse("sin(2*pi/16 * (2*x + 3*y/0.5 + z/2))")
	s.Impose([6]grid.Formula{wave, wave, wave}, [6]float64{2.027191, -0.570277, -1.456914})
	s.Start()
	initial, trailing := read(t, s, field.E, 3, g.Whole()), read(t, s, field.LeadingB, 3, g.Whole())

	projections, lowest, highest := []float64{dot(initial, initial)}, math.Inf(1), 0.0
	for range 2000 {
		s.Step(false, nil)
		e, leading := read(t, s, field.E, 3, g.Whole()), read(t, s, field.LeadingB, 3, g.Whole())
		energy := dot(e, e) + dot(trailing, leading)
		lowest, highest, trailing = min(lowest, energy), max(highest, energy), leading
		projections = append(projections, dot(e, initial))
	}
	middle := projections[1 : len(projections)-1]
	omega := math.Acos((dot(middle, projections) + dot(middle, projections[2:])) / (2 * dot(middle, middle)))
	t.Logf("ωΔt %.7f, energy varies by %.2g", omega, highest/lowest-1)
	if !(math.Abs(omega-0.982422) <= 1e-5) {
		t.Errorf("ωΔt is %.7f, want 0.982422", omega)
	}
	if !(highest/lowest-1 <= 1e-5) {
		t.Errorf("the energy varies by %.2g of itself", highest/lowest-1)
	}
}

// ring drives the centre node of a square box and returns Ez at the given offsets from it, at each step.
func ring(t *testing.T, cells int, offsets [][2]int) [][]float64 {
	dt := 0.95 / math.Sqrt2
	g := &grid.Grid{Dims: 2, Guard: 2, Cells: [3]int{cells, cells, 1}, Periodic: [3]bool{2: true}, Size: [3]float64{1, 1}, Courant: [3]float64{dt, dt, 1}}
	s, series := newSolver(t, g), make([][]float64, len(offsets))
	for step := range 420 {
		tau := (float64(step)+0.5)*dt - 80
		current := math.Exp(-tau*tau/400) * math.Sin(2*math.Pi*tau/20)
		point := formula.MustParse(fmt.Sprintf("(y == %d) * %g", cells/2, -dt*current))
		s.Step(false, []field.Sheet{{Part: field.E + 2, Plane: cells / 2, Profile: point}})
		for i, offset := range offsets {
			probe := g.Whole().Plane(0, cells/2+offset[0]).Plane(1, cells/2+offset[1])
			series[i] = append(series[i], read(t, s, field.E+2, 1, probe)...)
		}
	}
	return series
}

func TestAbsorbersReflectLessThanOnePartInTenThousand(t *testing.T) {
	offsets := [][2]int{{36, 0}, {36, 36}, {-36, 0}, {-36, -36}}
	small, large := ring(t, 104, offsets), ring(t, 400, offsets)
	for i, offset := range offsets {
		t.Run(fmt.Sprint(offset), func(t *testing.T) {
			var miss, peak float64
			for step, reference := range large[i] {
				miss, peak = max(miss, math.Abs(small[i][step]-reference)), max(peak, math.Abs(reference))
			}
			if t.Logf("reflection %.2g", miss/peak); !(miss/peak < 1e-4) {
				t.Error("want under 1e-4")
			}
		})
	}
}
