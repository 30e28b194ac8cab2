package main

import (
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestHelpListsTheCommandsAndBenchmarks(t *testing.T) {
	printed(t, "--help", `^  sim `, `^  bench `, `^  devices`, `^  explain `)
	printed(t, "bench --help", `triad,\s+dot`, `--workers`)
}

func TestEveryHelpHasExamplesThatParse(t *testing.T) {
	example := regexp.MustCompile(`(?m)^    (?:\S.* )?guanaco ([^>|#\n]+)`)
	var visit func(node *kong.Node)
	visit = func(node *kong.Node) {
		_, examples, _ := strings.Cut(printed(t, node.Path()+" --help"), "\nExample")
		shown := false
		for _, match := range example.FindAllStringSubmatch(examples, -1) {
			line, err := newParser().Parse(strings.Fields(match[1]))
			if err != nil {
				t.Errorf("guanaco %s: %v", match[1], err)
			} else if strings.HasPrefix(line.Selected().Path(), node.Path()) {
				shown = true
			}
		}
		if !shown {
			t.Errorf("guanaco %s --help has no example", node.Path())
		}
		for _, child := range node.Children {
			visit(child)
		}
	}
	visit(newParser().Model.Node)
}

func TestVersionNamesTheBuild(t *testing.T) {
	printed(t, "--version", `\Aguanaco \S+, `+regexp.QuoteMeta(runtime.Version())+`.* backends .*pool, serial\n\z`)
}

func TestShellsGetCompletions(t *testing.T) {
	printed(t, "completion bash", `-C guanaco guanaco$`)
	t.Chdir("../../examples")
	for line, want := range map[string][]string{
		"guanaco ex":                   {"examples", "explain"},
		"guanaco examples therm":       {"thermal"},
		"guanaco sim therm":            {"thermal.toml"},
		"guanaco sim a.toml --dry":     {"--dry-run"},
		"guanaco sim --backend po":     {"pool"},
		"guanaco bench dot tria":       {"triad"},
		"guanaco explain dot --show i": {"ir"},
	} {
		t.Setenv("COMP_LINE", line)
		if got := slices.Sorted(strings.FieldsSeq(printed(t, ""))); !slices.Equal(got, want) {
			t.Errorf("%q is completed by %q, want %q", line, got, want)
		}
	}
}
