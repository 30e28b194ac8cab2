package deck

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestALikelySlipOfUnitIsRefusedUntilTheSpeciesVouchesForIt(t *testing.T) {
	const perCm3, kelvin = "give it in m⁻³, not cm⁻³", "give it in eV, of which"
	for _, c := range [][3]string{
		{"wakefield-2d", "species.e.density=1e19", perCm3},
		{"wakefield-2d", "species.e.density=1e19 * (1 + ((x - 16e-6) / 10e-6)^2)", perCm3},
		{"wakefield-3d", "constants.n0=1e19", perCm3},
		{"wakefield-hydrogen-3d", "constants.n0=1e19", perCm3},
		{"ionization-injection-2d", "constants.n0=1e19", perCm3},
		{"beam-wake", "constants.n0=1e18", perCm3},
		{"laser-foil", "constants.critical=1.742e21", perCm3},
		{"laser-foil", "constants.critical=1.742e21; grid.cells=[6400, 6400]", perCm3},
		{"thermal", "species.e.density=2.824e17", perCm3},
		{"thermal", "species.e.density=2.824e17; grid.cells=[2048, 8, 8]", perCm3},
		{"two-stream", "constants.n0=1e19", perCm3},
		{"weibel", "constants.n0=1e19", perCm3},
		{"kelvin-helmholtz", "constants.n0=1e19", perCm3},

		{"weibel", "species.up.temperature=5.8e6", kelvin + " 5.8e+06 K is 500"},
		{"kelvin-helmholtz", "species.inner.temperature=116045", kelvin},
		{"wakefield-hydrogen-3d", "species.H.temperature=300", kelvin + " 300 K is 0.0259"},
		{"thermal", "species=[{name='e', particle='electron', density=5.5e19, per_cell=1, temperature=11604}]", "the temperature in eV, not K"},

		{"thermal", "external.magnetic=[0, 0, 1e6]", "give it in T"},
		{"wakefield-2d", "species.e.density=1e25 * min(1, max(0, (y - 5) / 10))", "were in µm; they are in m"},
		{"laser-foil", "species.electrons.density=1e28 * (5000 < y < 5500)", "were in nm; they are in m"},
	} {
		o := Overrides{Set: strings.Split(c[1], "; ")}
		_, err := Read("deck.toml", strings.NewReader(example(t, c[0])), o)
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s with %s: got %v, want %q", c[0], c[1], err, c[2])
			continue
		}
		o.Set = append(o.Set, regexp.MustCompile(`\S+ = true$`).FindString(err.Error()))
		if _, err := Read("deck.toml", strings.NewReader(example(t, c[0])), o); err != nil {
			t.Errorf("%s with %q: %v", c[0], o.Set, err)
		}
	}
}

func TestWhatOnlyLooksLikeASlipLoads(t *testing.T) {
	for _, c := range [][2]string{
		{"wakefield-2d", "species.e.density=1e19; species.e.test=true"},
		{"wakefield-2d", "species.e.density=1e25 * exp(-((y - 1e-3) / 2e-4)^2)"},
		{"wakefield-2d", "species.e.density=1e25 * (y > 5e-3)"},
		{"ionization-injection-2d", "species.N.density=1e15"},
		{"laser-foil", "constants.foil=1e28 * exp(min(0, y - 20e-6) / 0.3e-6)"},
		{"two-stream", "constants.n0=1e19; species.right.momentum=[5e-4, 0, 0]; species.left.momentum=[-5e-4, 0, 0]"},
		{"thermal", "grid.cells=[1, 1, 1]"},
	} {
		if _, err := Read("deck.toml", strings.NewReader(example(t, c[0])), Overrides{Set: strings.Split(c[1], "; ")}); err != nil {
			t.Errorf("%s with %s: %v", c[0], c[1], err)
		}
	}
}

func TestARestartMayAddAsGiven(t *testing.T) {
	plain := mustRead(t, example(t, "thermal"), Overrides{}).Settings()
	vouched := mustRead(t, example(t, "thermal"), Overrides{Set: []string{"species.e.as_given=true"}}).Settings()
	if !maps.Equal(plain, vouched) {
		t.Errorf("the settings are %q", slices.Sorted(maps.Keys(vouched)))
	}
}
