package deck

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/sim/profile"
)

// repeated joins n copies of a format, which has the number of each.
func repeated(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestPastALimitADeckIsRefusedInLittleMemory(t *testing.T) {
	huge := filepath.Join(t.TempDir(), "huge.csv")
	if err := errors.Join(os.WriteFile(huge, nil, 0o600), os.Truncate(huge, profile.MaxBytes+1)); err != nil {
		t.Fatal(err)
	}
	const species = "[[species]]\nname = 'p'\nparticle = 'proton'\nper_cell = 1\n"
	waves := "'2 + " + repeated("sin(%d * x + y) * ", 80) + "1'"
	for want, more := range map[string]string{
		"longer than the limit of 131072 bytes":       strings.Repeat("#", maxBytes),
		"species: has 65 tables, and the limit is 64": repeated("[[species]]\nname = 'p%d'\n", maxTables),
		"has 65 tables":                             repeated("[[output.beam]]\nname = 'p%d'\n", maxTables+1),
		"constants: has 1001 keys":                  "[constants]\n" + repeated("k%d = 1\n", maxConstants+1),
		"more than 1000 operands":                   "[constants]\na = 'x*x*x*x*x*x*x*x'\nb = 'a*a*a*a*a*a*a*a'\nd = 'b*b*b*b*b*b*b*b*b'",
		"pow 240 times, and the limit is 200":       species + "density = 'w'\nmomentum = ['w', 'w', 0]\n[constants]\nw = " + waves,
		"longer than the limit of 2147483648 bytes": species + "density_table = '" + huge + "'",
		"nested more than the maximum":              "a = " + strings.Repeat("[", 60000),
		"unknown key":                               strings.Repeat("a.", 30000) + "a = 1",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Read("deck.toml", strings.NewReader(example(t, "thermal")+more), Overrides{})
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 500 {
			t.Errorf("got %.600v, want %s", err, want)
		}
		if bytes := after.TotalAlloc - before.TotalAlloc; bytes > 64<<20 {
			t.Errorf("%s takes %d bytes", want, bytes)
		}
	}
}

func TestTheSamplesOfADeckAtTheLimitsEvaluateABoundedNumberOfOperands(t *testing.T) {
	text := example(t, "thermal") + "[constants]\nrow = '" + repeated("%d*x + ", 20) + "y'\nlong = '" + repeated("%d*row + ", 11) + "z'\n" +
		repeated("[[species]]\nname = 'p%d'\nparticle = 'proton'\nper_cell = 1\ndensity = 'long'\nmomentum = ['long', 'long', 'long']\n", maxTables-1)
	d, err := Read("deck.toml", strings.NewReader(text), Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	var samples int
	for range d.samples(d.path(), true) {
		samples++
	}
	if d.doc.operands < 200_000 || samples < 100 || samples*d.doc.operands > 1<<25 {
		t.Errorf("%d samples of %d operands", samples, d.doc.operands)
	}
}

// checkLoads fails unless a deck is refused with an Error, or can run.
func checkLoads(t *testing.T, text string, o Overrides) {
	t.Helper()
	d, err := Read("deck.toml", strings.NewReader(text), o)
	if err != nil {
		if _, ok := errors.AsType[*Error](err); !ok {
			t.Errorf("%v is a %T", err, err)
		}
		return
	}
	if _, err := d.Config.Coarse(); err != nil {
		t.Errorf("with %q the deck loads but cannot run: %v", o.Set, err)
	}
	if len(d.Settings()) == 0 {
		t.Error("the deck has no settings")
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"thermal", "wakefield-hydrogen-3d", "beam-wake"} {
		f.Add(example(f, name), "time.steps=8", uint8(0))
	}
	f.Add(everyUnit, "species.e.per_cell=[2,2]", uint8(40))
	f.Add(everyUnit+`output.phase_space = [{period = 1, species = "H", quantities = ["y", "uy"], ranges = ["auto", [0, 1]]}]
output.charge_states = {period = 1, species = "H"}
output.openpmd = {period = 2, fields = ["E"], lower = 1, stride = [1, 2]}
collisions = {species = ["e", "H"]}`, "species.H.effective_charges=slater", uint8(0))
	f.Add(strings.Repeat("[[grid]]\nname = 'cells'\n", maxTables+1), "time.steps=8", uint8(1))
	f.Fuzz(func(t *testing.T, text, setting string, cells uint8) {
		o := Overrides{Set: []string{setting}}
		if cells > 0 {
			o.Cells = []int{int(cells), 640}
		}
		checkLoads(t, text, o)
	})
}

// Random bytes seldom make a deck that gets as far as its values.
func TestNoOddValueOfAnyKeyPanicsOrLoadsWhatCannotRun(t *testing.T) {
	text := edit(t, everyUnit, ", beam = {center = 5e-6, size = 1e-6, charge = 1e-9}", ", density = 1")
	tables := strings.NewReplacer("laser.", "laser.0.", "species.ioni", "species.H.ioni", "species.eff", "species.H.eff", "species.", "species.e.")
	for key := range units {
		for _, odd := range []string{"0", "-1", "nan", "inf", "1e308", "5e-324", "9007199254740992", "''", "'x/0'", "[]", "[[], 0]", "[nan, nan, nan]", "{}", "12:00:00"} {
			checkLoads(t, text, Overrides{Set: []string{tables.Replace(key) + "=" + odd}})
		}
	}
}
