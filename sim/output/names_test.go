package output

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNamesAndFormulasFromTheDeckStayTextInTheResults(t *testing.T) {
	dir := t.TempDir()
	_, err := runPulse(t.Context(), t, dir, nil, "time.steps=1", "constants.script=-1", "species.e.density=1e25 * (-2<script>-x-2)",
		"species.e.name=é +1-A1", "output.beam={period=1}")
	if err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]string{
		reportFile: "-2&lt;script&gt;-x-2",
		energyFile: ",é +1-A1_kinetic,",
		filepath.Join(diagnosticDir, "beam_é +1-A1.csv"): "step,time,",
	} {
		data, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil || !strings.Contains(string(data), want) || strings.Contains(string(data), "<script") {
			t.Errorf("%s lacks %q or has a script (%v)", file, want, err)
		}
	}
}
