package sim_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/sim"
)

func byID(particles []sim.Particle) []sim.Particle {
	slices.SortFunc(particles, func(a, b sim.Particle) int { return cmp.Compare(a.ID, b.ID) })
	return particles
}

// plane returns 24 × 20 periodic cells with five hot electrons in each.
func plane() sim.Config { return awkward{[]int{24, 20}, 2, nil}.config() }

func TestEachCellLoadsItsOwnParticlesWhateverTheShape(t *testing.T) {
	config := plane()
	size, loaded := config.Grid.CellSize, byID(start(t, config).particles("e"))
	near(t, "particles", float64(len(loaded)), 24*20*5, 0)
	var squares float64
	for i, p := range loaded {
		if cell := int(p.Position[0]/size[0]) + 24*int(p.Position[1]/size[1]); cell != i/5 {
			t.Fatalf("particle %d is in cell %d", i, cell)
		}
		squares += p.Momentum[0]*p.Momentum[0] + p.Momentum[1]*p.Momentum[1] + p.Momentum[2]*p.Momentum[2]
	}
	near(t, "mean square of u", squares/float64(len(loaded)), 3, 0.06)

	config.Numerics.Shape = 3
	if !slices.Equal(loaded, byID(start(t, config).particles("e"))) {
		t.Error("shape 3 loads other particles than shape 2")
	}
	config.Numerics.Seed++
	for i, p := range byID(start(t, config).particles("e")) {
		if p.Position == loaded[i].Position || p.Momentum == loaded[i].Momentum {
			t.Fatalf("another seed leaves particle %d as it was", i)
		}
	}
}

func TestLeavingOutEmptyCellsLosesNoParticle(t *testing.T) {
	config := plane()
	config.Grid.Cells = []int{50, 40}
	dx, dy, n := config.Grid.CellSize[0], config.Grid.CellSize[1], config.Species[0].Density.At(0, 0, 0)
	load := func(density sim.Formula) []sim.Particle {
		config.Species[0].Density, config.Species[0].MinDensity = density, n/1e3
		return byID(start(t, config).particles("e"))
	}
	// Each text is a density, and that of the beam or table beside it.
	for text, density := range map[string]sim.Formula{
		fmt.Sprintf("(%g < x < %g) * (y > %g)", 15.9*dx, 32.1*dx, 38.5*dy):  nil,
		fmt.Sprintf("(x > %g) * (y < %g)", 49.2*dx, 0.7*dy):                 nil,
		fmt.Sprintf("(%g < y < %g)", 7.3*dy, 8.1*dy):                        sim.Table{Counts: [3]int{0, 2}, Data: []float64{7.3 * dy, 8.1 * dy, n, n}},
		fmt.Sprintf("exp(-((x / %g - 31)^2 + (y / %g - 9)^2) / 2)", dx, dy): sim.Beam{Peak: n, Centre: [3]float64{31 * dx, 9 * dy}, Size: [3]float64{dx, dy}},
	} {
		if density == nil {
			density = parse("%g * %s", n, text)
		}
		got, want := load(density), load(parse("%g * %s + 0 * tan(x)", n, text)) // a tangent has no bounds
		if len(want) == 0 || !slices.EqualFunc(got, want, func(a, b sim.Particle) bool { return a.Position == b.Position }) {
			t.Errorf("%s: %d particles load, and %d if every site is tried", text, len(got), len(want))
		}
	}
}

func TestWeightFollowsTheDensityDownToItsMinimum(t *testing.T) {
	config := plane()
	size, e := config.Grid.CellSize, &config.Species[0]
	e.PerCell, e.Lattice = 0, []int{2, 3}
	e.Density, e.MinDensity = parse("%g * x", n0/size[0]), 4*n0
	loaded := start(t, config).particles("e")
	near(t, "particles", float64(len(loaded)), 20*20*6, 0)
	for _, p := range loaded {
		x, y := p.Position[0]/size[0], p.Position[1]/size[1]
		offLattice := math.Hypot(math.Remainder(2*x-0.5, 1), math.Remainder(3*y-0.5, 1))
		if want := n0 * x * size[0] * size[1] / 6; x < 4 || offLattice > 1e-6 || math.Abs(p.Weight/want-1) > 1e-6 {
			t.Fatalf("%+v is at (%g, %g) cells, where the weight is %g", p, x, y, want)
		}
	}
}

func TestSpeciesShareTheirPlacesOnlyWhenAsked(t *testing.T) {
	config := plane()
	paired, apart, empty := config.Species[0], config.Species[0], config.Species[0]
	paired.Name, paired.PositionsFrom, paired.PerCell = "paired", "e", 0
	apart.Name, empty.Name, empty.Density = "apart", "empty", nil
	config.Species = append(config.Species, paired, apart, empty)
	r := start(t, config)
	same, other := byID(r.particles("paired")), byID(r.particles("apart"))
	for i, p := range byID(r.particles("e")) {
		if same[i].Position != p.Position || same[i].Momentum == p.Momentum || other[i].Position == p.Position {
			t.Fatalf("%+v is paired with %+v and apart from %+v", p, same[i], other[i])
		}
	}
	if e := r.advance(3).energies(); e.Species[3] != (sim.SpeciesEnergy{Name: "empty"}) || r.ParticleSteps() != 3*3*24*20*5 {
		t.Errorf("%d particle steps end with %+v", r.ParticleSteps(), e)
	}
}

func wantConfigError(t *testing.T, err error, key, cause string) {
	t.Helper()
	if bad, ok := errors.AsType[*sim.ConfigError](err); !ok || bad.Key != key || !strings.Contains(bad.Cause, cause) {
		t.Errorf("got %v, want a ConfigError of %s that says %q", err, key, cause)
	}
}

func TestImpossibleFormulaIsReportedWithItsFirstPlace(t *testing.T) {
	dev, err := acc.Default()
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ density, momentum, key, cause string }{
		{"1e24 * (10e-6 - x)/1e-6", "0", "species.e.density", "is -5e+23 at x = 1.05e-05 m"},
		{"1e24 * sqrt(3e-6 - x)", "0", "species.e.density", "is NaN at x = 3.5e-06 m"},
		{"1e300", "0", "species.e.density", "is 1e+300 at x = 5e-07 m"},
		{"1e24 * (x > 20e-6)", "log(-x)", "species.e.momentum", "is [0 NaN 0] at x = 2.05e-05 m"},
	} {
		config, e := oneAxis.config(64, 1e-6, sim.Periodic), electrons("e", 0)
		e.Lattice, e.Density, e.Momentum[sim.Y] = []int{1}, parse("%s", test.density), parse("%s", test.momentum)
		config.Species = []sim.Species{e}
		live := dev.Usage().Live
		_, err := sim.New(t.Context(), dev, config)
		if wantConfigError(t, err, test.key, test.cause); dev.Usage().Live != live {
			t.Errorf("the failure leaves %d bytes allocated", dev.Usage().Live-live)
		}
	}
}

func TestImpossibleDensityAheadOfTheWindowEndsTheRun(t *testing.T) {
	config, e := oneAxis.config(64, 1e-6, sim.Absorbing), electrons("e", 0)
	e.Lattice, e.Density = []int{1}, parse("1e18 * (70e-6 - x)")
	config.Species, config.Window = []sim.Species{e}, &sim.Window{}
	r := start(t, config)
	wantConfigError(t, r.Advance(t.Context(), 100), "species.e.density", "at x = 7.05e-05 m")
	wantConfigError(t, r.Advance(t.Context(), 1), "species.e.density", "at x = 7.05e-05 m")
}
