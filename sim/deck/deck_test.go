package deck

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/formula"
)

func example(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("../../examples/" + name + ".toml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// edit replaces each old text, which must be there, by the new one after it.
func edit(t *testing.T, text string, pairs ...string) string {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("the deck has no %q", pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

func mustRead(t *testing.T, text string, o Overrides) *Deck {
	t.Helper()
	d, err := Read("deck.toml", strings.NewReader(text), o)
	if err != nil {
		t.Fatal(err)
	}
	d.doc = nil // so that decks compare by what they mean
	return d
}

func TestEveryKeyReachesTheConfig(t *testing.T) {
	text := edit(t, example(t, "wakefield-2d"),
		"[window]", "[numerics]\nshape = 3\nprecision = 'float64'\nseed = 7\npusher = 'boris'\nsolver = 'yee'\n[window]",
		"[output.energy]", `[[species]]
name = "He+"
particle = "He"
charge_state = 1
density = "n"
min_density = 1e20
positions_from = "e"
momentum = [0, "y * 1e3", -2]
momentum_spread = [0.1, 0, "1 / 4"]
[constants]
n = "2 * half"
half = 5e23
[checkpoint]
period = 300
keep = 3
wall_time = "2 * 3600"
[output.openpmd]
period = 50
first_step = 100
last_step = 900
fields = ["B", "density"]
species = ["He+"]
lower = [10, 20]
upper = 100
stride = [2, 3]
particle_stride = 5
average = 7
[output.energy]`)
	want := &Deck{
		Steps: 2000, EnergyPeriod: 100, PNGPeriod: 500,
		Checkpoint: Checkpoint{Period: 300, Keep: 3, WallTime: 7200},
		OpenPMD: OpenPMD{
			Period: 50, First: 100, Last: 900, Average: 7, Species: []string{"He+"}, ParticleStride: 5,
			Meshes:  []sim.Quantity{sim.Bx, sim.NumberDensity("e"), sim.NumberDensity("He+")},
			Lattice: sim.Lattice{Region: sim.Region{Lo: [3]int{10, 20, 0}, Hi: [3]int{100, 100, 1}}, Stride: [3]int{2, 3, 1}},
		},
		Config: sim.Config{
			Grid:     sim.Grid{Cells: []int{160, 768}, CellSize: []float64{0.2e-6, 0.04e-6}, Boundary: []sim.Boundary{sim.Periodic, sim.Absorbing}},
			Time:     sim.Time{Courant: 0.99},
			Numerics: sim.Numerics{Shape: 3, Precision: sim.Float64, Seed: 7},
			Window:   &sim.Window{Direction: sim.Direction{Axis: sim.Y}, StartTime: 120e-15},
			Lasers: []sim.Laser{{
				Direction: sim.Direction{Axis: sim.Y}, Plane: 0.64e-6, Focus: 15e-6, Wavelength: 0.8e-6,
				A0: 3, Polarization: sim.Z, Waist: 5e-6, DurationFWHM: 12e-15,
			}},
			Species: []sim.Species{{
				Name: "e", Mass: sim.ElectronMass, Charge: -sim.ElementaryCharge, Lattice: []int{2, 2},
				Density: formula.MustParse("1e25 * min(1, max(0, (y - 5e-6) / 10e-6))"),
			}, {
				Name: "He+", Charge: sim.ElementaryCharge, Density: formula.Constant(1e24), MinDensity: 1e20, PositionsFrom: "e",
				Momentum:       [3]sim.Formula{formula.Constant(0), formula.MustParse("y * 1e3"), formula.Constant(-2)},
				MomentumSpread: [3]float64{0.1, 0, 0.25},
			}},
		},
	}
	got := mustRead(t, text, Overrides{})
	const alphaParticle = 6.6446573357e-27 // kg
	helium := &got.Config.Species[1]
	if ratio := helium.Mass / (alphaParticle + sim.ElectronMass); math.Abs(ratio-1) > 1e-5 {
		t.Errorf("He+ has %v times the mass of an alpha particle and an electron", ratio)
	}
	helium.Mass = 0
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestDecksAsPeopleSaveThemGiveTheCleanResult(t *testing.T) {
	clean := edit(t, example(t, "wakefield-2d"), "[window]", "[numerics]\npusher = 'higuera-cary'\n[window]")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	settings := func(text string) map[string]string {
		d, _ := Read("deck.toml", strings.NewReader(text), Overrides{})
		return d.Settings()
	}
	want := mustRead(t, clean, Overrides{})
	for name, text := range map[string]string{
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte-order mark":    "\ufeff" + clean,
		"UTF-16":             utf16,
		"Latin-1 comment":    "# 0.8 \xb5m\n" + clean,
		"no final newline":   strings.TrimSpace(clean),
		"spelling of number": edit(t, clean, "a0 = 3", "a0 = 3.0", "2000", "2e3", "[2, 2]", "[2.0, 2]", "0.8e-6", "8E-07"),
		"letter case":        edit(t, clean, `"electron"`, `"Electron"`, `"periodic"`, `"PERIODIC"`, `"+y"`, `"+Y"`, `"z"`, `"Z "`, "higuera-cary", "HigueraCary"),
		"formula":            edit(t, clean, "1e25 * min(", "1.E25 × Min("),
		"numbers in quotes":  edit(t, clean, "2000", `"2000"`, "a0 = 3", "a0 = '3.'"),
		"unsigned direction": edit(t, clean, `"+y"`, `"y"`),
		"single brackets":    edit(t, clean, "[[laser]]", "[laser]", "[[species]]", "[species]"),
		"inline table":       edit(t, clean, "[output.energy]\nperiod = 100", "[output]\nenergy = {period = 100}"),
	} {
		if got := mustRead(t, text, Overrides{}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
		// A restart compares the text of a formula, spaces aside.
		if got, want := settings(text), settings(clean); name != "formula" && !maps.Equal(got, want) {
			t.Errorf("%s would not restart the clean deck's run: got %v, want %v", name, got, want)
		}
	}
}

func TestFormulasServeForCountsAndKnowPhysicalConstantsUnlessTheDeckHasItsOwn(t *testing.T) {
	d := mustRead(t, example(t, "wakefield-2d"), Overrides{Set: []string{
		"constants.m_p=7", "time.steps=m_p * 0.3 / 0.1", "laser.a0=c * sqrt(epsilon0 * mu0)", "laser.waist='inf'", "window.start_time=3e-5 / c",
	}})
	if l := d.Config.Lasers[0]; d.Steps != 21 || math.Abs(l.A0-1) > 1e-15 || !math.IsInf(l.Waist, 1) || math.Abs(d.Config.Window.StartTime/100.069229e-15-1) > 1e-8 {
		t.Errorf("got %d steps, %+v and %+v", d.Steps, l, d.Config.Window)
	}
}

func TestALineThatIsNotTOMLGetsItsRemedy(t *testing.T) {
	for line, want := range map[string]string{
		"density = 1.e25": "a digit on each side of a point", "size = [384., 2]": "a digit on each side", "courant = .5": "a digit on each side",
		"a0 = 3,5 # strong": "decimals take a point", "size = [0,2e-6, 0,04e-6]": "decimals take a point",
		"a0 = 5.0_X": "C++", "a0 = 5.0;": "C++", "a0 = 5.0 // strong": "a comment starts with #", "n = 1.0d25": "an exponent takes e",
		"wavelength = 0.8 µm": "in SI units", "temperature = 5eV": "in SI units", "cells = 192 1024 192": "brackets and commas",
		"pusher = Boris": "needs quotes", "dx = 0.8e-6 / 384": "needs quotes", "direction = +y": "needs quotes", "test = True": "lower case",
		"name = “e”": "straight quotes", "a0 =\u00a03": "special space", "n = 1e−6": "typeset minus",
		`table = "C:\data\ramp.csv"`: "write a path with /", "# old\ra0 = 1\r": "line ends",
	} {
		if _, err := Read("deck.toml", strings.NewReader("[grid]\n"+line+"\n"), Overrides{}); err == nil || !strings.HasPrefix(err.Error(), "deck.toml:2: not valid TOML") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

func TestOverridesAreEditsOfTheDeck(t *testing.T) {
	clean := example(t, "wakefield-2d")
	species := clean[strings.Index(clean, "[[species]]"):strings.Index(clean, "[output.energy]")]
	for _, c := range []struct {
		o     Overrides
		edits []string
	}{
		{Overrides{Set: []string{"species.e.per_cell=8"}}, []string{"[2, 2]", "8"}},
		{Overrides{Set: []string{"species=[]"}}, []string{species, ""}},
		{Overrides{Set: []string{"laser.0.a0 = 1", "laser.polarization=circular"}}, []string{"a0 = 3", "a0 = 1", `"z"`, `"circular"`}},
		{Overrides{Set: []string{"species.e.density=1e24*(y>=5e-6)"}}, []string{"1e25 * min(1, max(0, (y - 5e-6) / 10e-6))", "1e24*(y>=5e-6)"}},
		{Overrides{Set: []string{"constants.a=2", "laser.a0=a"}}, []string{"a0 = 3", "a0 = 2"}},
		{Overrides{Set: []string{"time.dt=1e-16"}}, []string{"courant = 0.99", "dt = 1e-16"}},
		{Overrides{Set: []string{"numerics.shape=1"}}, []string{"[time]", "[numerics]\nshape = 1\n[time]"}},
		{Overrides{Set: []string{"grid.boundary=absorbing"}}, []string{`"periodic"`, `"absorbing"`}},
		{Overrides{Cells: []int{1, 64, 1}}, []string{"160, 768", "1, 64"}},
		{Overrides{Set: []string{"time.steps=5"}, Steps: new(0), Cells: []int{8, 64}}, []string{"2000", "0", "160, 768", "8, 64"}},
	} {
		if got, want := mustRead(t, clean, c.o), mustRead(t, edit(t, clean, c.edits...), Overrides{}); !reflect.DeepEqual(got, want) {
			t.Errorf("%+v: got %+v, want %+v", c.o, got, want)
		}
	}
}

func TestBadDecksAreRefusedWithLineKeyAndCause(t *testing.T) {
	const density = `"1e25 * min(1, max(0, (y - 5e-6) / 10e-6))"`
	clean := example(t, "wakefield-2d")
	for _, c := range [][3]string{
		{"waist", "wiast", `:23: laser.0.wiast: unknown key; did you mean "waist"?`},
		{"a0 = 3", "intensity = 2e19", ":21: laser.0.intensity: unknown key; a pulse's strength is a0"},
		{"start_time", "velocity", ":14: window.velocity: unknown key; the keys here are direction, start_time"},
		{"[window]", "[windw]", `:12: windw: unknown key; did you mean "window"?`},
		{"[output.png]", "[output.pngs]", `:35: output.pngs: unknown key; did you mean "png"?`},
		{"[time]\n", "", ":8: grid.courant: unknown key; did you mean time.courant?"},
		{"steps = 2000", "", ":8: time.steps: is missing"},
		{"period = 500", "", ":35: output.png.period: is missing"},
		{"per_cell = [2, 2]", "", ":26: species.e.per_cell: is missing"},
		{"waist = 5e-6", "", ":16: laser.0.waist: is missing; give a number in m"},
		{"2000", `"many"`, `:10: time.steps: must be a number or a formula, not "many": unknown name`},
		{"2000", `"5 / 2"`, `:10: time.steps: must be a whole number, 0 or more, but "5 / 2" is 2.5`},
		{"2000", `"y"`, `:10: time.steps: must be a whole number`},
		{"2000", "2e9", ":10: time.steps: is past the limit of 1000000000"},
		{"period = 500", "period = 9223372036854775807", "output.png.period: must be a whole number, from 0 to 2⁵³"},
		{"[window]", "[numerics]\nshape = 'PQS'\n[window]", "numerics.shape: must be from 1 to 4, the order of the B-spline"},
		{"[0.2e-6, 0.04e-6]", "[0,2e-6, 0,4e-7]", "not a list of 4; commas part its elements, and decimals take a point"},
		{"waist", `"\u001b[2J"`, `laser.0."\x1b[2J": unknown key`},
		{"density = " + density, "", ":30: species.e.per_cell: has no effect on a species that starts empty"},
		{"[output.energy]", "[[species]]\nname = 'i'\nparticle = 'H'\npositions_from = 'e'\n[output.energy]", "species.i.positions_from: has no effect"},
		{"[output.energy]", "[[species]]\nname = '\u00e9'\nparticle = 'H'\n[[species]]\nname = 'e\u0301'\nparticle = 'H'\n[output.energy]", ":36: species.e\u0301.name: an earlier species is called"},
		{"[output.energy]", "[[species]]\nname = 'E'\nparticle = 'H'\n[output.energy]", `:33: species.E.name: an earlier species is called "e"`},
		{"2000", "2.5", ":10: time.steps: must be a whole number"},
		{"2000", "-1", ":10: time.steps: must be a whole number"},
		{"a0 = 3", "a0 = true", ":21: laser.0.a0: must be a number, not true"},
		{"a0 = 3", "a0 = nan", ":21: laser.0.a0: is NaN"},
		{"a0 = 3", "a0 = 'x'", ":21: laser.0.a0: cannot depend on x, y or z"},
		{"a0 = 3", "a0 = 3,5", ":21: not valid TOML"},
		{"a0 = 3", "a0 = 3\na0 = 4", ":22: not valid TOML"},
		{"[160, 768]", "160", ":4: grid.cells: must be a list"},
		{"[2, 2]", "[2, 2, 2]", ":30: species.e.per_cell: must be a list of 2, as grid.cells is, not a list of 3"},
		{`"periodic"`, `"open"`, `:6: grid.boundary: must be "absorbing" or "periodic" or "reflecting", not "open"`},
		{`"electron"`, `"muon"`, `:28: species.e.particle: must be "electron"`},
		{`"electron"`, "'H'\ncharge_state = 2", ":29: species.e.charge_state: is 2, but H has only 1"},
		{`"electron"`, "'proton'\ncharge_state = 1", ":29: species.e.charge_state: only an element"},
		{`name = "e"`, `name = "=1+1"`, ":27: species.0.name: must be a letter"},
		{`name = "e"`, `name = "e/../../x"`, ":27: species.0.name: must be a letter"},
		{"[output.energy]", "[[species]]\nname = 'p'\nparticle = 1\n[output.energy]", ":34: species.p.particle: must be"},
		{"courant = 0.99", "courant = 1.01", ":9: time.courant: 1.01 is past the Courant limit"},
		{"courant = 0.99", "dt = 2e-16", ":9: time.dt: 2e-16 s is past the Courant limit"},
		{"[window]", "[numerics]\nshape = 0\n[window]", ":13: numerics.shape: must be from 1 to 4"},

		{density, `"1e25 * (y"`, "the formula does not parse"},
		{density, `"1e25 * sqrt(y - 5e-6)"`, ":29: species.e.density: is NaN at y = "},
		{density, `"1e25 * (1 - y / 60e-6)"`, ":29: species.e.density: is -"}, // only on the window's path
		{density, "-1e25", ":29: species.e.density: is -1e+25; a density must be"},
		{density, `"1e25 * z"`, ":29: species.e.density: depends on z, but the box has only x and y"},
		{"[2, 2]", "1\nmomentum = [0, 'log(-x)', 0]", ":31: species.e.momentum: its y component is NaN"},
		{"[window]", "[constants]\na = 'b'\nb = 'a'\n[window]", ":13: constants.a: it is defined by itself: a -> b -> a"},
		{"[window]", "[constants]\na = [1]\n[window]", ":13: constants.a: must be a number or a formula"},

		{"0.8e-6", `"0.8 um"`, ":20: laser.0.wavelength: must be a number or a formula in m"},

		{"[2, 2]", "1\nionization = 'adk'", ":31: species.e.ionization: is only for a species whose particle is an element"},
		{"[output.png]", "[output.openpmd]\nfields = ['J']", `:36: output.openpmd.fields: must be "b" or "density" or "e" or "rho", not "J"`},
		{"[output.png]", "[output.openpmd]\nspecies = ['i']", `:36: output.openpmd.species: must be among ["e"], not "i"`},
		{"[output.png]", "[output.openpmd]\nupper = [160, 769]", ":36: output.openpmd.upper: is cell 769 along y, and the box has 768"},
		{"[output.png]", "[output.openpmd]\nlower = 160", ":36: output.openpmd.lower: is cell 160 along x, and must be below"},
		{"[output.png]", "[output.openpmd]\nstride = 0", ":36: output.openpmd.stride: must be 1 or more"},
		{"[output.png]", "[output.openpmd]\naverage = 501", ":36: output.openpmd.average: must be at most the period, 500"},
		{"[output.png]", "[output.openpmd]\nlast_step = 1\nfirst_step = 2", ":36: output.openpmd.last_step: is before first_step"},
		{"[output.png]", "[checkpoint]\nkeep = 0", ":36: checkpoint.keep: must be 1 or more"},
		{"[output.png]", "[checkpoint]\nwall_time = -1", ":36: checkpoint.wall_time: must be a time in s"},
		{"[window]", "[numerics]\npusher = 'euler'\n[window]", `:13: numerics.pusher: must be "boris" or`},
	} {
		_, err := Read("deck.toml", strings.NewReader(edit(t, clean, c[0], c[1])), Overrides{})
		if _, ok := errors.AsType[*Error](err); !ok || !strings.HasPrefix(err.Error(), "deck.toml:") || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.40q for %.40q:\n got %v\nwant %s", c[1], c[0], err, c[2])
		}
	}
}

func TestBadOverridesAreRefusedWithTheFlag(t *testing.T) {
	for want, o := range map[string]Overrides{
		`--set time.step=5: time.step: unknown key; did you mean "steps"?`: {Set: []string{"time.step=5"}},
		`species has no entry "p"; it has e, i`:                            {Set: []string{"species.p.per_cell=5"}},
		`species has no entry "per_cell"`:                                  {Set: []string{"species.per_cell=5"}},
		`laser.0.wiast: unknown key; did you mean "waist"?`:                {Set: []string{"laser.wiast=5"}},
		"time.steps is not a table":                                        {Set: []string{"time.steps.last=5"}},
		"--set time.steps: a setting is KEY=VALUE":                         {Set: []string{"time.steps"}},
		"words in a list need quotes":                                      {Set: []string{"grid.boundary=[periodic]"}},
		"--set time.courant=2: time.courant: 2 is past":                    {Set: []string{"time.courant=2"}},
		"-g 64 64: grid.cells: the deck's box has 3 axes":                  {Cells: []int{64, 64}},
		"-g 64 64 8: grid.cells: has 8 cells along z":                      {Cells: []int{64, 64, 8}},
		"-s -1: time.steps: must be a whole number":                        {Steps: new(-1)},
	} {
		if _, err := Load("../../examples/wakefield-3d.toml", o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v:\n got %v\nwant %s", o, err, want)
		}
	}
}

func ExampleLoad() {
	d, err := Load("../../examples/thermal.toml", Overrides{Set: []string{"species.e.per_cell=8"}})
	if err != nil {
		panic(err)
	}
	fmt.Println(d.Config.Grid.Cells, d.Config.Species[0].PerCell, d.Steps)
	// Output: [64 64 64] 8 20
}
