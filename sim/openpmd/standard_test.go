package openpmd

import (
	"slices"
	"strings"
	"testing"
)

// These tests hold rules of the standard that its validator does not check.

const threeSpecies = `
grid = {cells = [16], cell_size = 1e-6, boundary = "periodic"}
time = {courant = 0.9, steps = 0}
output.openpmd = {period = 1, fields = []}
numerics.pusher = "higuera-cary"
species = [
	{name = "moving", particle = "electron", density = 1e20, per_cell = 2},
	{name = "frozen", particle = "proton", density = 1e20, per_cell = 2, frozen_until = 1e-14},
	{name = "test", particle = "electron", density = 1e20, per_cell = 2, test = true},
]
`

func TestASpeciesNamesItsOwnMethodsInTheStandardsWords(t *testing.T) {
	species := written(t, threeSpecies).root.Children["data"].Children["0"].Children["particles"].Children
	for name, want := range map[string][2]any{"moving": {"other", "other"}, "frozen": {"none", "none"}, "test": {"other", "none"}} {
		a := species[name].Attributes
		if got := [2]any{a["particlePush"], a["currentDeposition"]}; got != want {
			t.Errorf("%s: the push and the deposition are %v, want %v", name, got, want)
		}
	}
}

func TestNoTwoSpeciesShareAnID(t *testing.T) {
	var ids []float64
	for path, values := range written(t, threeSpecies).datasets {
		if strings.HasSuffix(path, "/id") {
			ids = append(ids, values...)
		}
	}
	slices.Sort(ids)
	if n := len(slices.Compact(ids)); n != 3*16*2 {
		t.Errorf("there are %d different ids, want %d", n, 3*16*2)
	}
}

func TestAPatchHoldsParticlesOnItsFaces(t *testing.T) {
	for _, box := range [][2]float64{{0, 3e-6}, {-3e-6, 0}, {0.1, 0.1 + 3e-6}, {-0.7, 0.3}} {
		lo, hi := box[0], box[1]
		if offset, extent := span(lo, hi, lo, (lo+hi)/2); offset != lo || extent != hi-lo {
			t.Errorf("%v: particles within it moved it to %g + %g", box, offset, extent)
		}
		places := []float64{lo - 1e-15, hi}
		if offset, extent := span(lo, hi, places[0], places[1]); offset > places[0] || offset+extent <= hi || extent > (hi-lo)*(1+1e-6) {
			t.Errorf("%v: the patch is %g + %g", box, offset, extent)
		}
	}
}
