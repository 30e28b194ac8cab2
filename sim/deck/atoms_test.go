package deck

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/atom"
)

func TestIonizationAndCollisionKeysReachTheConfig(t *testing.T) {
	text := example(t, "ionization-injection-2d") + "[[collisions]]\nspecies = ['e', 'N']\n[[collisions]]\nspecies = ['e', 'e']\n"
	for settings, want := range map[string]sim.Ionization{
		"ionization=adk": {Model: atom.Model{Energies: atom.Energies(7), Tunnelling: atom.ADK}},
		"ionization=BSI effective_charges=slater": {Model: atom.Model{Energies: atom.Energies(7), Suppression: true, EffectiveCharges: atom.SlaterCharges(7)}},
		"ionization=adk+bsi adk_rate=picongpu particle=Xe charge_state=0 ionization_energies=[12.1,21] effective_charges=[3,4] ionization_current=false": {
			Model: atom.Model{Energies: []float64{12.1, 21}, Tunnelling: atom.StirlingADK, Suppression: true, EffectiveCharges: []float64{3, 4}}, NoCurrent: true,
		},
	} {
		set := []string{"collisions.0.coulomb_log=auto", "collisions.1.coulomb_log=5"}
		for setting := range strings.FieldsSeq(settings) {
			set = append(set, "species.N."+setting)
		}
		c := mustRead(t, text, Overrides{Set: set}).Config
		if want.Electrons = "inner"; !reflect.DeepEqual(c.Species[1].Ionization, &want) {
			t.Errorf("%s: got %+v", settings, c.Species[1].Ionization)
		}
		if !reflect.DeepEqual(c.Collisions, []sim.Collision{{Species: [2]string{"e", "N"}}, {Species: [2]string{"e", "e"}, CoulombLog: 5}}) {
			t.Errorf("the collisions are %+v", c.Collisions)
		}
	}
}

func TestBadIonizationAndCollisionsAreRefusedWithKeyAndCause(t *testing.T) {
	const kind, to, end = `ionization = "adk"`, `electrons = "e"`, "[output.energy]"
	collisions := func(lines string) string { return "[[collisions]]\n" + lines + "\n" + end }
	for _, c := range [][3]string{
		{"n0 = 1e25", "n0 = 1e30", "species.H.density: makes ωp Δt"},
		{kind, `ionization = "keldysh"`, `species.H.ionization: must be "adk" or "adk+bsi" or "bsi"`},
		{kind, "", "species.H.electrons: is only for a species with ionization"},
		{kind, "ionization = 'bsi'\nadk_rate = 'standard'", `species.H.adk_rate: is only for "adk"`},
		{to, "", "species.H.electrons: is missing"},
		{to, `electrons = "f"`, `species.H.electrons: "f" is not another species`},
		{`"electron"`, `"positron"`, `"e" does not have the charge of an electron`},
		{`"electron"`, "'electron'\ntest = true", `"e" are test particles`},
		{`particle = "H"`, `particle = "Xe"`, "species.H.ionization_energies: is missing; give a list of energies in eV"},
		{`particle = "H"`, "particle = 'Xe'\ncharge_state = 2\nionization_energies = [12.1]", "species.H.charge_state: is 2; with 1 ionization energies"},
		{`particle = "H"`, "particle = 'He'\nionization_energies = [54, 24]", "falls to 24"},
		{to, to + "\nionization_energies = [2.18e-18]", "give it in eV"},
		{to, to + "\nionization_energies = [13, 14]", "no more than the element has electrons"},
		{to, to + "\neffective_charges = [1]", "are only for barrier suppression"},
		{end, collisions("species = ['e']"), "collisions.0.species: must be a list of two"},
		{end, collisions("species = ['e', 'p']"), `collisions.0.species: "p" is not a species`},
		{end, collisions("species = ['e', 'e']\ncoulomb_log = 0"), `collisions.0.coulomb_log: must be above 0, or "auto"`},
		{end, collisions("species = ['e', 'e']\ncoulomb = 5"), `did you mean "coulomb_log"?`},
		{end, collisions("species = ['e', 'H']\n[[collisions]]\nspecies = ['H', 'e']"), "collisions.1.species: [\"H\" \"e\"] collide in an earlier table"},
	} {
		_, err := Read("deck.toml", strings.NewReader(edit(t, example(t, "wakefield-hydrogen-3d"), c[0], c[1])), Overrides{})
		if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q for %q:\n got %v\nwant %s", c[1], c[0], err, c[2])
		}
	}
}
