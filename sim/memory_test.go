package sim_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/atom"
)

func TestMemoryEstimateIsCloseToWhatARunTakes(t *testing.T) {
	box := func(along sim.Boundary, density string) sim.Config {
		e := electrons("e", 0)
		e.Density, e.PerCell = parse("%s", density), 16
		return sim.Config{
			Grid: sim.Grid{Cells: []int{96, 128}, CellSize: []float64{1, 1}, Boundary: []sim.Boundary{sim.Periodic, along}},
			Time: sim.Time{Courant: 0.99}, Species: []sim.Species{e},
		}
	}
	vacuum, window := box(sim.Absorbing, "0"), box(sim.Absorbing, "y > 100")
	vacuum.Species, window.Window = nil, &sim.Window{Direction: sim.Direction{Axis: sim.Y}}
	for _, run := range []struct {
		name   string
		config sim.Config
		steps  int
	}{{"vacuum", vacuum, 1}, {"half a box", box(sim.Periodic, "y > 64"), 5}, {"a window that fills", window, 150}, {"a beam", bunch([]int{96, 128}, sim.Periodic, []float64{3, 5}, sim.Y, 100), 0}} {
		dev := open(t, "", acc.Config{})
		estimate, err := run.config.Memory(dev.Properties(), run.steps)
		if err != nil {
			t.Fatal(err)
		}
		startOn(t, dev, run.config).advance(run.steps).energies()
		near(t, run.name, float64(dev.Usage().Peak), float64(estimate.Total()), 0.2)
	}
}

func TestARunThatCannotFitAllocatesNothing(t *testing.T) {
	dev, config := open(t, "", acc.Config{}), oneAxis.config(1<<30, 1, sim.Periodic)
	config.Species = []sim.Species{electrons("e", 1)}
	config.Species[0].PerCell = 10_000
	_, err := sim.New(t.Context(), dev, config)
	if !errors.Is(err, acc.ErrOutOfMemory) || !strings.Contains(err.Error(), "the run needs about") || dev.Usage().Peak != 0 {
		t.Errorf("got %v, with %d bytes allocated", err, dev.Usage().Peak)
	}
}

func TestEachCoarseResolutionIsNamed(t *testing.T) {
	config := line{2, sim.X}.config(64, 0.6*skinDepth, sim.Absorbing)
	config.Grid.Cells[sim.Y], config.Grid.CellSize[sim.Y], config.Time = 8, skinDepth, sim.Time{Dt: 0.51 / omegaP}
	e, laser := electrons("e", n0), pulse(sim.Direction{}, 10*skinDepth)
	e.PerCell, e.MomentumSpread = 1, [3]float64{0.05, 0, 0}
	laser.Wavelength, laser.Waist = 6*skinDepth, 2*skinDepth
	config.Species, config.Lasers = []sim.Species{e}, []sim.Laser{laser}
	warnings, err := config.Coarse()
	want := []string{"10 cells per wavelength", "2 cells per waist", "ωp Δt = 0.51", "1 cells per skin depth", "0.05 cells per Debye length"}
	if err != nil || len(warnings) != len(want) {
		t.Fatalf("got %q, %v", warnings, err)
	}
	for i, text := range want {
		if !strings.Contains(warnings[i], text) {
			t.Errorf("got %q, want %q in it", warnings[i], text)
		}
	}
	gas := sim.Species{Name: "He", Mass: 4 * sim.ProtonMass, Density: parse("%g", n0/2), PerCell: 1}
	gas.Ionization = &sim.Ionization{Model: atom.Model{Energies: atom.Energies(2), Suppression: true}, Electrons: "e"}
	e.Density = nil
	config.Species, config.Lasers = []sim.Species{e, gas}, nil
	if warnings, err := config.Coarse(); err != nil || len(warnings) != 2 || !strings.Contains(warnings[0], "He, fully ionized, has ωp Δt = 0.51") {
		t.Errorf("a neutral gas has %q, %v", warnings, err)
	}
	if warnings, err := wake(4096, 2).Coarse(); warnings != nil || err != nil {
		t.Errorf("a fine run has %q, %v", warnings, err)
	}
}

func TestAWindowThatCutsOffAPulseIsNamed(t *testing.T) {
	config := oneAxis.config(256, 25e-9, sim.Absorbing)
	config.Lasers, config.Window = []sim.Laser{pulse(sim.Direction{}, 1e-6)}, &sim.Window{}
	if warnings, err := config.Coarse(); err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], "plane of laser 0 at 3.34e-15 s") {
		t.Errorf("a window that starts at once has %q, %v", warnings, err)
	}
	config.Window.StartTime = 1e-13
	if warnings, err := config.Coarse(); warnings != nil || err != nil {
		t.Errorf("a window that waits has %q, %v", warnings, err)
	}
}

func TestABeamThatTheBoxClipsIsNamedWithItsShare(t *testing.T) {
	// The shares are sums of the beam's intensity over the plane, where its radius is 5.05 µm.
	for name, test := range map[string]struct {
		change func(*sim.Grid, *sim.Laser)
		want   string
	}{
		"wide":       {func(*sim.Grid, *sim.Laser) {}, ""},
		"narrow":     {func(g *sim.Grid, _ *sim.Laser) { g.Cells[sim.X], g.Cells[sim.Z] = 64, 64 }, "has 29.5 %"},
		"periodic":   {func(g *sim.Grid, _ *sim.Laser) { g.Cells[sim.X], g.Boundary[sim.X] = 64, sim.Periodic }, "has 2.5 %"},
		"one cell":   {func(g *sim.Grid, _ *sim.Laser) { g.Cells[sim.X], g.Boundary[sim.X] = 1, sim.Periodic }, ""},
		"offset":     {func(_ *sim.Grid, l *sim.Laser) { l.Offset[sim.Z] = 4e-6 }, "has 2.0 %"},
		"oblique":    {func(_ *sim.Grid, l *sim.Laser) { l.Focus, l.Angle = l.Plane, 1 }, "has 1.9 %"},
		"plane wave": {func(_ *sim.Grid, l *sim.Laser) { l.Waist = math.Inf(1) }, ""},
	} {
		g := sim.Grid{Cells: []int{128, 256, 128}, CellSize: []float64{0.1772e-6, 0.0443e-6, 0.1772e-6}, Boundary: slices.Repeat([]sim.Boundary{sim.Absorbing}, 3)}
		l := pulse(sim.Direction{Axis: sim.Y}, 0.7088e-6)
		l.Waist, l.Focus = 4.2466e-6, 46.2e-6
		test.change(&g, &l)
		warnings, err := sim.Config{Grid: g, Time: sim.Time{Dt: 1.39e-16}, Lasers: []sim.Laser{l}}.Coarse()
		if got := strings.Join(warnings, "\n"); err != nil || (got == "") != (test.want == "") || !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, %v; want %q in it", name, got, err, test.want)
		}
	}
}
