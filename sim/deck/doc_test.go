package deck

import (
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/sim/formula"
)

func TestTheDecksForUsersOfPIConGPULoadWithoutAWarning(t *testing.T) {
	page, err := os.ReadFile("../../docs/picongpu.md")
	decks := regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if err != nil || len(decks) != 3 {
		t.Fatalf("%d decks: %v", len(decks), err)
	}
	for i, text := range decks {
		if d := mustRead(t, text[1], Overrides{}); d.Warnings != nil {
			t.Errorf("deck %d: %q", i, d.Warnings)
		}
	}
}

func TestTheManualListsEveryKeyWithItsUnitAndEveryFunction(t *testing.T) {
	data, err := os.ReadFile("../../docs/deck.md")
	more, late := os.ReadFile("../../docs/diagnostics.md")
	if err := errors.Join(err, late); err != nil {
		t.Fatal(err)
	}
	manual := string(data) + string(more)
	listed := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+\\.[\\w.]+)` \\|([^|]*)\\|").FindAllStringSubmatch(manual, -1) {
		for _, kind := range Kinds() {
			key := strings.Replace(row[1], "KIND", string(kind), 1)
			if key != "output.probe.species" && key != "output.probe.filter" {
				listed[key] = strings.TrimSpace(row[2])
			}
		}
	}
	if !maps.Equal(listed, units) {
		t.Errorf("the manual has %v\nthe reader has %v", listed, units)
	}
	for _, name := range slices.AppendSeq(formula.Functions(), maps.Keys(physicalConstants)) {
		if !regexp.MustCompile("`" + name + "[`(]").MatchString(manual) {
			t.Errorf("the manual lacks %s", name)
		}
	}
}
