package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExamplesListsEachDeckWithASentence(t *testing.T) {
	files, err := filepath.Glob("../../examples/*.toml")
	if err != nil || len(files) == 0 {
		t.Fatal(files, err)
	}
	for _, file := range files {
		printed(t, "examples", `^`+strings.TrimSuffix(filepath.Base(file), ".toml")+` +[A-Z][^#\[]{10,130}$`)
	}
}

func TestExamplesWritesDecksThatRunAndChangesNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	printed(t, "examples Thermal.toml", `\Athermal.toml\n\z`)
	printed(t, "sim thermal.toml --dry-run")
	printed(t, "examples thermal weibel")

	if err := os.WriteFile("thermal.toml", []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	o := execute(t.Context(), "examples --all")
	if o.status != statusUsage || !strings.Contains(o.err, "thermal.toml is already there") || !strings.Contains(o.out, "two-stream.toml") {
		t.Errorf("got %+v", o)
	}
	if text, err := os.ReadFile("thermal.toml"); err != nil || string(text) != "mine" {
		t.Errorf("the user's file holds %q (error %v)", text, err)
	}
	printed(t, "examples thermal --out new/folder", `new.folder.thermal.toml`)
}
