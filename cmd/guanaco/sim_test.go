package main

import (
	"encoding/csv"
	"encoding/json"
	"image/png"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/sim/output"
)

// simulate runs "guanaco sim" and returns all that it printed.
func simulate(t *testing.T, wantStatus int, args ...string) string {
	t.Helper()
	var printed strings.Builder
	if status := run(t.Context(), append([]string{"sim"}, args...), &printed, &printed); status != wantStatus {
		t.Fatalf("sim %v: status %d, want %d\n%s", args, status, wantStatus, &printed)
	}
	return printed.String()
}

func exampleDeck(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs("../../examples/" + name + ".toml")
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func fileText(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestSimRunsTheExampleDecks(t *testing.T) {
	for _, c := range []struct {
		deck, args, species string
		steps               int
		pictures            []string
	}{
		{"thermal", "-g 8 8 8", "e", 20, nil},
		{"wakefield-2d", "-g 16 192 -s 150", "e", 150, []string{"Ey", "Ez", "density_e", "overview"}},
		{"wakefield-3d", "-g 26 64 26 -s 6", "e i", 6, []string{"Ey", "Ez", "density_e", "density_i", "overview"}},
	} {
		t.Run(c.deck, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "my run")
			printed := simulate(t, statusOK, append(strings.Fields(c.args), exampleDeck(t, c.deck), "--out", dir)...)
			for _, want := range []string{"Courant margin", "step " + strconv.Itoa(c.steps) + " of", dir} {
				if !strings.Contains(printed, want) {
					t.Errorf("the output lacks %q:\n%s", want, printed)
				}
			}
			checkEnergyFile(t, dir, strings.Fields(c.species), c.steps)
			checkSummaryFile(t, dir, c.steps)
			checkPictures(t, dir, c.pictures, c.steps)
		})
	}
}

func checkEnergyFile(t *testing.T, dir string, species []string, steps int) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(fileText(t, dir, "energy.csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	header := []string{"step", "time", "electric", "magnetic", "gauss_residual"}
	for _, name := range species {
		header = append(header, name+"_kinetic", name+"_count")
	}
	last := rows[len(rows)-1]
	if !slices.Equal(rows[0], header) || rows[1][0] != "0" || last[0] != strconv.Itoa(steps) {
		t.Fatalf("energy.csv has %v", rows)
	}
	for i, text := range last {
		v, err := strconv.ParseFloat(text, 64)
		ok := v > 0
		switch {
		case header[i] == "gauss_residual":
			ok = v < 1e-3
		case strings.HasSuffix(header[i], "_kinetic"): // the laser need not have reached the plasma
			ok = v >= 0
		}
		if err != nil || !ok {
			t.Errorf("the last %s is %s", header[i], text)
		}
	}
}

func checkSummaryFile(t *testing.T, dir string, steps int) {
	t.Helper()
	var s map[string]any
	if err := json.Unmarshal([]byte(fileText(t, dir, "summary.json")), &s); err != nil {
		t.Fatal(err)
	}
	if s["steps"] != float64(steps) || s["status"] != "finished" {
		t.Errorf("summary.json has %v", s)
	}
	for _, key := range []string{"backend", "engine"} {
		if text, _ := s[key].(string); text == "" {
			t.Errorf("%s is %v", key, s[key])
		}
	}
	for _, key := range []string{"seconds", "ns_per_particle_step", "peak_bytes", "startup_seconds"} {
		if v, _ := s[key].(float64); v <= 0 {
			t.Errorf("%s is %v", key, s[key])
		}
	}
}

func checkPictures(t *testing.T, dir string, want []string, step int) {
	t.Helper()
	entries, _ := os.ReadDir(filepath.Join(dir, "png")) // absent if there are no pictures
	var got []string
	for _, entry := range entries {
		if m := regexp.MustCompile(`^(.*)_0*` + strconv.Itoa(step) + `\.png$`).FindStringSubmatch(entry.Name()); m != nil {
			got = append(got, m[1])
			if _, err := png.Decode(strings.NewReader(fileText(t, dir, "png", entry.Name()))); err != nil {
				t.Errorf("%s: %v", entry.Name(), err)
			}
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the last step has pictures %v, want %v", got, want)
	}
}

func TestSimTwiceLosesNothing(t *testing.T) {
	small := []string{exampleDeck(t, "thermal"), "-g", "4", "4", "4", "--set", "species=[]"}
	t.Chdir(t.TempDir())
	simulate(t, statusOK, append(small, "-s", "1")...)
	first := fileText(t, "out/thermal/energy.csv")
	simulate(t, statusOK, append(small, "-s", "2")...)
	second := fileText(t, "out/thermal-2/energy.csv")
	if printed := simulate(t, statusUsage, append(small, "-s", "2", "--out", "out/thermal")...); !strings.Contains(printed, "--overwrite") {
		t.Errorf("the refusal has no remedy: %s", printed)
	}
	if first == second || fileText(t, "out/thermal/energy.csv") != first {
		t.Error("the first run's results changed")
	}
	simulate(t, statusOK, append(small, "-s", "2", "--out", "out/thermal", "--overwrite")...)
	if fileText(t, "out/thermal/energy.csv") != second {
		t.Error("--overwrite did not replace the results")
	}
}

func TestSimRefusesABadDeckBeforeAnyWork(t *testing.T) {
	clean := fileText(t, exampleDeck(t, "thermal"))
	t.Chdir(t.TempDir())
	for _, c := range [][3]string{
		{"per_cell", "percell", `bad.toml:19: species.e.percell: unknown key; did you mean "per_cell"?`},
		{"steps = 20", "steps = 'x'", "bad.toml:10: time.steps: must be a whole number"},
		{"0.99", "1.5", "bad.toml:9: time.courant: 1.5 is past the Courant limit"},
		{"2.824e23", "'2 *'", "bad.toml:18: species.e.density: must be a number or a formula"},
		{"2.824e23", "'log(-x)'", "bad.toml:18: species.e.density: is NaN"},
		{"2.824e23", "'1e23 * sin(z / 1e-6)'", "bad.toml:18: species.e.density: is -"},
		// Only loading finds this one, at the centres of the first layer of cells.
		{"2.824e23\nper_cell = 32", "'where(abs(z - 0.5e-6) < 1e-12, -1, 2.824e23)'\nper_cell = [1, 1, 1]", "bad.toml:18: species.e.density: "},
	} {
		if err := os.WriteFile("bad.toml", []byte(strings.Replace(clean, c[0], c[1], 1)), 0o666); err != nil {
			t.Fatal(err)
		}
		if printed := simulate(t, statusUsage, "bad.toml", "-g", "4", "4", "16"); !strings.Contains(printed, c[2]) {
			t.Errorf("got %swant %s", printed, c[2])
		}
	}
	for name, hinted := range map[string]bool{"absent.toml": false, "examples/weibel.toml": true} {
		if printed := simulate(t, statusUsage, name); strings.Contains(printed, "guanaco examples") != hinted {
			t.Errorf("%s: %s", name, printed)
		}
	}
	simulate(t, statusUsage, "bad.toml", "-g", "big")
	if _, err := os.Stat("out"); err == nil {
		t.Error("a bad deck made the output folder")
	}
}

func TestSimDryRunPrintsTheStartUpFiguresAndWritesNothing(t *testing.T) {
	deck := exampleDeck(t, "wakefield-3d")
	t.Chdir(t.TempDir())
	printed := simulate(t, statusOK, deck, "--dry-run")
	// These are worked out from the deck's values with the formulas' definitions.
	for _, want := range []string{"1.00229", "0.0247974", "0.000578698", "18.0587", "16777216", "6955.06", "4.16712e-08", "1.22627e+13", "40903.8"} {
		if !strings.Contains(printed, want) {
			t.Errorf("the figures lack %s:\n%s", want, printed)
		}
	}
	if entries, err := os.ReadDir("."); err != nil || len(entries) > 0 {
		t.Errorf("the folder has %v (error %v)", entries, err)
	}
}

func TestTheManualListsEveryFlagOfSimAndEveryKeyOfTheSummary(t *testing.T) {
	manual := fileText(t, "../../docs/deck.md")
	names := regexp.MustCompile(`--[a-z-]+`).FindAllString(simulate(t, statusOK, "--help"), -1)
	for field := range reflect.TypeFor[output.Summary]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	for _, name := range names {
		if name != "-" && name != "--help" && name != "--version" && !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("docs/deck.md lacks %s", name)
		}
	}
}
