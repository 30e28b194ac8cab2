package openpmd

import (
	"slices"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/internal/hdf5"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/deck"
)

// These tests hold rules of the standard that its validator does not check.

const threeSpecies = `
grid = {cells = [16], cell_size = 1e-6, boundary = "periodic"}
time = {courant = 0.9, steps = 1}
numerics.pusher = "higuera-cary"
species = [
	{name = "moving", particle = "electron", density = 1e20, per_cell = 2},
	{name = "frozen", particle = "proton", density = 1e20, per_cell = 2, frozen_until = 1e-14},
	{name = "test", particle = "electron", density = 1e20, per_cell = 2, test = true},
]
`

// particles returns the group of species at step 0.
func particles(t *testing.T) map[string]*hdf5.Node {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	d, err := deck.Read("three.toml", strings.NewReader(threeSpecies), deck.Overrides{})
	must(err)
	contents := Contents{Lattice: sim.Lattice{Region: d.Config.Grid.Whole(), Stride: [3]int{1, 1, 1}}, ParticleStride: 1}
	for i, species := range d.Config.Species {
		d.Config.Species[i].IDs, contents.Species = true, append(contents.Species, species.Name)
	}
	dev, err := acc.Default()
	must(err)
	s, err := sim.New(t.Context(), dev, d.Config)
	must(err)
	defer func() { must(s.Close()) }()
	series, err := NewSeries(t.Context(), s, d.Config, contents)
	must(err)
	snapshot, err := series.Snapshot(t.Context())
	must(err)
	return snapshot.root.Children["data"].Children["0"].Children["particles"].Children
}

func TestASpeciesNamesItsOwnMethodsInTheStandardsWords(t *testing.T) {
	species := particles(t)
	for name, want := range map[string][2]any{"moving": {"other", "other"}, "frozen": {"none", "none"}, "test": {"other", "none"}} {
		a := species[name].Attributes
		if got := [2]any{a["particlePush"], a["currentDeposition"]}; got != want {
			t.Errorf("%s: the push and the deposition are %v, want %v", name, got, want)
		}
	}
}

func TestNoTwoSpeciesShareAnID(t *testing.T) {
	var ids []uint64
	for _, species := range particles(t) {
		ids = append(ids, species.Children["id"].Data.([]uint64)...)
	}
	slices.Sort(ids)
	if n := len(slices.Compact(ids)); n != 3*16*2 {
		t.Errorf("there are %d different ids, want %d", n, 3*16*2)
	}
}

func TestAPatchHoldsParticlesOnItsFaces(t *testing.T) {
	for _, box := range [][2]float64{{0, 3e-6}, {-3e-6, 0}, {0.1, 0.1 + 3e-6}, {-0.7, 0.3}} {
		lo, hi := box[0], box[1]
		if offset, extent := span(lo, hi, []float64{lo, (lo + hi) / 2}); offset != lo || extent != hi-lo {
			t.Errorf("%v: particles within it moved it to %g + %g", box, offset, extent)
		}
		places := []float64{lo - 1e-15, hi}
		if offset, extent := span(lo, hi, places); offset > places[0] || offset+extent <= hi || extent > (hi-lo)*(1+1e-6) {
			t.Errorf("%v: the patch is %g + %g", box, offset, extent)
		}
	}
}
