package output

import (
	"bytes"
	"encoding/base64"
	"errors"
	"html"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/deck"
)

// In stream, 128 electrons too thin to matter go at 0.6 c, which is 0.3 cells a step.
const (
	stream = `
grid = {cells = [128], cell_size = 0.05e-6, boundary = "absorbing"}
time = {courant = 0.5, steps = 40}
checkpoint.period = 15
[[species]]
name = "e"
particle = "electron"
density = "1e10 * (x > 3.2e-6)"
as_given = true
per_cell = [2]
momentum = [0.75, 0, 0]
`
	streamOutputs = `
[output]
energy.period = 10
spectrum = {period = 20, species = "e", bins = 4, range = [0, 4e5]}
phase_space = {period = 20, species = "e", quantities = ["x", "ux"], bins = [4, 2], ranges = [[0, 6.4e-6], [0, 1]]}
beam = [{period = 20, species = "e"}, {period = 20, species = "e", name = "no one", filter = "ux < 0"}]
probe = {period = 20, position = 2e-6}
tracks = {period = 20, species = "e", count = 3, filter = "t == 0 and x < 4e-6"}
plane = {period = 1000, species = "e", axis = "x", position = 5e-6}
exits = {period = 7, species = "e"}
`
)

func readDeck(t testing.TB, text string, set ...string) *deck.Deck {
	t.Helper()
	d, err := deck.Read("deck.toml", strings.NewReader(text), deck.Overrides{Set: set})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func runDeck(t *testing.T, text string, o Options, set ...string) {
	t.Helper()
	if _, err := Run(t.Context(), defaultDevice(t), readDeck(t, text, set...), o); err != nil {
		t.Fatal(err)
	}
}

func fileIn(t testing.TB, dir, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// checkColumn wants values to within a part in 10⁵, which float32 particles allow.
func checkColumn(t *testing.T, dir, file, column string, want ...float64) {
	t.Helper()
	c, err := readColumns(filepath.Join(dir, diagnosticDir, file+".csv"), nil)
	near := func(got, want float64) bool {
		return math.Abs(got-want) <= 1e-5*math.Abs(want) || math.IsNaN(got) && math.IsNaN(want)
	}
	if err != nil || !slices.EqualFunc(c[column], want, near) {
		t.Errorf("%s of %s is %v (%v), want %v", column, file, c[column], err, want)
	}
}

func TestEveryDiagnosticOfAColdStreamHasItsKnownValueAndSurvivesARestart(t *testing.T) {
	dir := t.TempDir()
	runDeck(t, stream+streamOutputs, Options{Folder: Folder{Path: dir}, Command: []string{"<script>"}})
	const weight, energy = 1e10 * 0.025e-6, 0.25 * 510998.95
	checkColumn(t, dir, "spectrum_e", "weight", 0, 128*weight, 0, 0, 0, 116*weight, 0, 0, 0, 104*weight, 0, 0)
	checkColumn(t, dir, "phase_space_e", "weight", 64*weight, 64*weight, 52*weight, 64*weight, 40*weight, 64*weight)
	checkColumn(t, dir, "phase_space_e", "low_1", slices.Repeat([]float64{3.2e-6, 4.8e-6}, 3)...)
	checkColumn(t, dir, "beam_e", "charge", -128*weight*sim.ElementaryCharge, -116*weight*sim.ElementaryCharge, -104*weight*sim.ElementaryCharge)
	checkColumn(t, dir, "beam_e", "x_mean", 4.8e-6, 4.95e-6, 5.1e-6)
	checkColumn(t, dir, "beam_e", "energy_mean", energy, energy, energy)
	checkColumn(t, dir, "beam_no one", "x_rms", math.NaN(), math.NaN(), math.NaN())
	checkColumn(t, dir, "probe_fields", "x", 2e-6, 2e-6, 2e-6)
	checkColumn(t, dir, "tracks_e", "step", 0, 0, 0, 20, 20, 20, 40, 40, 40)
	var steps []float64
	for i := range 24 { // which starts 0.25 + i/2 cells before the plane, as another does before the face
		steps = append(steps, math.Ceil((0.25+float64(i)/2)/0.3))
	}
	for _, file := range []string{"plane_e", "exits_e"} {
		checkColumn(t, dir, file, "energy", slices.Repeat([]float64{energy}, 24)...)
		checkColumn(t, dir, file, "step", steps...)
	}

	page := string(fileIn(t, dir, reportFile))
	pictures := regexp.MustCompile(`src="data:image/png;base64,([^"]*)"`).FindAllStringSubmatch(page, -1)
	if len(pictures) != 11 || strings.Count(page, "src=") != 11 || strings.Contains(page, "<script") || !strings.Contains(page, "species.e.density") {
		t.Errorf("the report has %d pictures, or a script, or no set-up", len(pictures))
	}
	for _, p := range pictures {
		data, err := base64.StdEncoding.DecodeString(html.UnescapeString(p[1]))
		if _, late := png.DecodeConfig(bytes.NewReader(data)); errors.Join(err, late) != nil {
			t.Error(err, late)
		}
	}

	// The run that is restarted stops at a step with a crossing, and off every period.
	again, plain := t.TempDir(), t.TempDir()
	runDeck(t, stream+streamOutputs, Options{Folder: Folder{Path: again}}, "time.steps=13")
	if _, err := Run(t.Context(), defaultDevice(t), readDeck(t, stream), Options{Folder: Folder{again, Resume}}); err == nil || !strings.Contains(err.Error(), `tracked species: is [], but was ["e"]`) {
		t.Errorf("a restart without the IDs gives %v", err)
	}
	runDeck(t, stream+streamOutputs, Options{Folder: Folder{again, Resume}})
	files, _ := filepath.Glob(filepath.Join(dir, diagnosticDir, "*"))
	for _, file := range files {
		if name := filepath.Join(diagnosticDir, filepath.Base(file)); !bytes.Equal(fileIn(t, dir, name), fileIn(t, again, name)) {
			t.Errorf("%s differs after a restart", name)
		}
	}
	runDeck(t, stream, Options{Folder: Folder{Path: plain}}, "output.energy.period=10")
	if !bytes.Equal(fileIn(t, dir, energyFile), fileIn(t, plain, energyFile)) {
		t.Error("the diagnostics have changed the energies")
	}
	runDeck(t, stream, Options{Folder: Folder{dir, Overwrite}}, "time.steps=0", "output.energy.period=0")
	if left, _ := filepath.Glob(filepath.Join(dir, diagnosticDir, "*")); len(files) != 18 || len(left) > 0 {
		t.Errorf("of %d files, overwriting has left %v", len(files), left)
	}
}

func TestChargeStatesFollowALaserThatStripsHydrogen(t *testing.T) {
	dir := t.TempDir()
	runDeck(t, pulse+`
[[species]]
name = "H"
particle = "H"
density = "1e20 * (1.5e-6 < x < 2e-6)"
as_given = true
per_cell = [2]
ionization = "bsi"
electrons = "e"
`, Options{Folder: Folder{Path: dir}}, "time.steps=80", "species.e.density=0", "output.energy.period=0", `output.charge_states={period=80, species="H"}`)
	checkColumn(t, dir, "charge_states_H", "state_0", 5e13, 0)
	checkColumn(t, dir, "charge_states_H", "state_1", 0, 5e13)
}

func TestALongFileIsThinnedEvenlyForItsPlot(t *testing.T) {
	path := filepath.Join(t.TempDir(), "long.csv")
	if err := os.WriteFile(path, []byte("a\n"+strings.Repeat("0\n1\n2\n3\n", maxPlottedRows)), 0o666); err != nil {
		t.Fatal(err)
	}
	if c, err := readColumns(path, nil); err != nil || !slices.Equal(c["a"], make([]float64, maxPlottedRows)) {
		t.Errorf("%d rows, %v", len(c["a"]), err)
	}
}
