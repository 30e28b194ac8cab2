package deck

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/formula"
)

const sources = `
grid = {cells = [64, 64], cell_size = 5e-8, boundary = "absorbing"}
time = {courant = 0.9, steps = 10}
external = {electric = [0, "1e9 * t", 0], magnetic = [0, 0, 2]}

[[laser]]
direction = "-y"
plane = 2e-6
wavelength = 1e-6
a0 = 1
polarization = "z"
waist = 1e-6
duration_fwhm = 1e-14
peak_time = 4e-14
phase = 1
chirp = 1e27
polarization_angle = 0.5
angle = 0.25
towards = "-x"
offset = [1e-7, 0]

[[laser]]
direction = "+x"
plane = 1e-6
polarization = "y"
field = "y * t"

[[species]]
name = "mu"
mass = 2e-28
charge = -2e-19
density_table = "the ramp.csv"
per_cell = 1
temperature = 10
frozen_until = inf
test = true

[[species]]
name = "b"
particle = "positron"
per_cell = 1
momentum = [0, 10, 0]
beam = {center = [1e-6, 2e-6], size = 1e-7, charge = 1e-12}
`

// loadSources loads a deck from a folder that also holds its table.
func loadSources(t *testing.T, text, table string) (*Deck, error) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my runs, 2")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{"deck.toml": text, "the ramp.csv": table} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, "deck.toml"), Overrides{})
}

const ramp = "y,n\n0,0\n1e-6,1e24\n"

func TestSourceKeysReachTheConfig(t *testing.T) {
	d, err := loadSources(t, sources, ramp)
	if err != nil {
		t.Fatal(err)
	}
	c := d.Config
	for _, pair := range [][2]any{
		{c.ExternalField, [6]sim.Signal{sim.Ey: formula.MustParse("1e9 * t"), sim.Bz: formula.Constant(2)}},
		{c.Lasers, []sim.Laser{{
			Direction: sim.Direction{Axis: sim.Y, Negative: true}, Plane: 2e-6, Focus: 2e-6, Wavelength: 1e-6, A0: 1, Polarization: sim.Z, Waist: 1e-6,
			DurationFWHM: 1e-14, PeakTime: 4e-14, Phase: 1, Chirp: 1e27, PolarizationAngle: 0.5, Angle: 0.25, Towards: sim.Direction{Negative: true}, Offset: [3]float64{1e-7},
		}, {Plane: 1e-6, Focus: 1e-6, Polarization: sim.Y, Towards: sim.Direction{Axis: sim.Y}, Field: formula.MustParse("y * t")}}},
		{c.Species[0], sim.Species{
			Name: "mu", Mass: 2e-28, Charge: -2e-19, Density: sim.Table{Counts: [3]int{1: 2}, Data: []float64{0, 1e-6, 0, 1e24}},
			PerCell: 1, Temperature: 10, FrozenUntil: math.Inf(1), Test: true,
		}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("got %+v\nwant %+v", pair[0], pair[1])
		}
	}
	if got, want := c.Species[1].Density.At(1.1e-6, 2e-6, 0), 1e-12/sim.ElementaryCharge/(2*math.Pi*1e-14*math.SqrtE); math.Abs(got/want-1) > 1e-12 {
		t.Errorf("the beam has %g m⁻³ one size from its centre, want %g", got, want)
	}
}

func TestBadSourcesAreRefusedWithKeyAndCause(t *testing.T) {
	for _, test := range [][3]string{
		{"angle = 0.25", "angle = 30", ":18: laser.0.angle: is 30; give it in rad"},
		{`towards = "-x"`, `towards = "z"`, "laser.0.towards: must be along an axis of the box"},
		{"[1e-7, 0]", "[0, 1e-7]", "laser.0.offset: must be 0 along y"},
		{"peak_time = 4e-14", "peak_time = 40", "laser.0.peak_time: 40 is out of all proportion"},
		{"chirp = 1e27", "chirp = 1e30", "laser.0.chirp: is 1e+30 rad/s²"},
		{`"y * t"`, "1\na0 = 1", "laser.1.a0: cannot be given together with field"},
		{`"y * t"`, `"sqrt(-t)"`, "laser.1.field: is NaN when t = "},
		{`"1e9 * t"`, `"1 / (x > 1e-6)"`, "external.electric: is +Inf at x = "},
		{`"1e9 * t"`, `"sin(x) / x"`, "external.electric: is NaN at x = 0 m"},
		{"[0, 10, 0]", `[0, "t", 0]`, "species.b.momentum: cannot depend on t"},
		{"[0, 10, 0]", "[10, 10, 0]", "species.b.momentum: must lie along one axis"},
		{"charge = -2e-19", "charge = -1", "species.mu.charge: -1 is out of all proportion for one particle; give it in C"},
		{"mass = 2e-28", `particle = "proton"`, "species.mu.charge: cannot be given together with particle"},
		{"mass = 2e-28", "", "species.mu.mass: is missing"},
		{"temperature = 10", "temperature = 10\nmomentum_spread = [1, 1, 1]", "species.mu.temperature: cannot be given together with momentum_spread"},
		{"frozen_until = inf", "frozen_until = 5", "species.mu.frozen_until: 5 is out of all proportion"},
		{"test = true", `test = "no"`, "species.mu.test: must be true or false"},
		{"ramp.csv", "none.csv", "species.mu.density_table: open "},
		{"the ramp.csv", `data\ramp.csv`, "write a path with /"},
		{"size = 1e-7", "size = 1e-8", "species.b.beam.size: is 1e-08 m along x; it must be at least half a cell"},
		{"[1e-6, 2e-6]", "[1, 2]", "species.b.beam.center: is 1 m along x"},
		{", charge = 1e-12", "", "species.b.beam.peak_density: is missing"},
		{"charge = 1e-12", "charge = 1", "species.b.beam: makes ωp Δt"},
	} {
		if _, err := loadSources(t, edit(t, sources, test[0], test[1]), ramp); err == nil || !strings.Contains(err.Error(), test[2]) {
			t.Errorf("%s gives %v, want %s", test[1], err, test[2])
		}
	}
	for table, want := range map[string]string{
		"y,n\n1,1\n2,x": `ramp.csv: line 3: "x" is not`, "y,n\n1,1\n2,1": "has y from 1 to 2, which is out of all proportion",
		"y,n\n0,0\n10,1e25\n900,1e25": "give its coordinates in m", "y,n\n0.001,1\n0.002,1": "has no density inside the box",
	} {
		if _, err := loadSources(t, sources, table); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", table, err, want)
		}
	}
}

func TestASmallTargetInALargeBoxIsFound(t *testing.T) {
	const speck = "x,y,n\n1e-6,1e-6,1e24\n1.001e-6,1e-6,1e24\n1e-6,1.001e-6,1e24\n1.001e-6,1.001e-6,1e24\n"
	if _, err := loadSources(t, sources, speck); err != nil {
		t.Error(err)
	}
	_, err := loadSources(t, edit(t, sources, "[64, 64]", "[30000, 30000]", "charge = 1e-12", "charge = 100"), ramp)
	if err == nil || !strings.Contains(err.Error(), "give its charge in C") {
		t.Errorf("a beam of 100 C gives %v", err)
	}
}

func TestEachFileIsOpenedOnceAndOnlyThroughOpen(t *testing.T) {
	files := map[string]string{
		filepath.Join("far", "deck.toml"):    sources + "[[species]]\nname = 'p'\nparticle = 'proton'\nper_cell = 1\ndensity_table = 'the ramp.csv'",
		filepath.Join("far", "the ramp.csv"): ramp,
	}
	_, err := Load(filepath.Join("far", "deck.toml"), Overrides{Open: func(path string) (io.ReadCloser, error) {
		defer delete(files, path)
		return io.NopCloser(strings.NewReader(files[path])), nil
	}})
	if err != nil || len(files) != 0 {
		t.Errorf("got %v, and %d files were not opened", err, len(files))
	}
}
