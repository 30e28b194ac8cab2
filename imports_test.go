package guanaco_test

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/guanaco-hpc/guanaco/"

// layers lists the module's packages from the bottom up. A package imports only
// from its own layer and those below. A name ending in a slash takes in the
// packages under it, and the longest match wins.
var layers = [][]string{
	{"internal/", "kernel/ir", "kernel/ir/"},
	{"kernel", "kernel/"},
	{"backend"},
	{"backend/"},
	{"backend/tagged", "internal/device"},
	{"acc"},
	{"queue"},
	{"acc/", "comm", "comm/", "kernel/kerneltest", "backend/backendtest", "backend/backendtest/", "interop/", "sim", "sim/", "bench", "bench/"},
	{""},
}

func layer(pkg string) (found int) {
	longest := -1
	for i, names := range layers {
		for _, name := range names {
			under := (name == "" || strings.HasSuffix(name, "/")) && strings.HasPrefix(pkg, name)
			if (pkg == name || under) && len(name) > longest {
				found, longest = i, len(name)
			}
		}
	}
	return found
}

func within(pkg, root string) bool { return pkg == root || strings.HasPrefix(pkg, root+"/") }

// imports returns what each package of the module imports, tests aside, with
// the module's own path left off.
func imports(t *testing.T, tags ...string) map[string][]string {
	t.Helper()
	context := build.Default
	context.BuildTags = tags
	graph := map[string][]string{}
	err := filepath.WalkDir(".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || dir == "." {
			return err
		}
		_, notModule := os.Stat(filepath.Join(dir, "go.mod"))
		if notModule == nil || entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		// A folder without Go files has no imports, and the build reports any other error.
		pkg, _ := context.ImportDir(dir, 0)
		for _, path := range pkg.Imports {
			graph[filepath.ToSlash(dir)] = append(graph[filepath.ToSlash(dir)], strings.TrimPrefix(path, module))
		}
		return nil
	})
	if err != nil || !slices.Contains(graph["queue"], "acc") {
		t.Fatalf("reading the module's imports: %v; queue imports %v", err, graph["queue"])
	}
	return graph
}

func TestImportsPointDownwards(t *testing.T) {
	graph := imports(t, "serial", "opencl", "cuda")
	for pkg, paths := range graph {
		for _, path := range paths {
			if _, ours := graph[path]; ours && layer(path) > layer(pkg) {
				t.Errorf("%s imports %s, which is above it", pkg, path)
			}
		}
	}
}

func TestSimulationUsesOnlyWhatUsersHave(t *testing.T) {
	for pkg, paths := range imports(t, "serial", "opencl", "cuda") {
		for _, path := range paths {
			if within(pkg, "sim") && (within(path, "backend") || path == "internal/core" || path == "internal/device") {
				t.Errorf("%s imports %s", pkg, path)
			}
		}
	}
}

// Importing purego makes a binary need the dynamic loader, and turns off Go's
// deadlock detector. The command does import it, to load HDF5.
func TestBuildWithoutTagsLoadsNoLibraries(t *testing.T) {
	graph := imports(t)
	seen := map[string]bool{}
	var visit func(pkg, chain string)
	visit = func(pkg, chain string) {
		if within(pkg, "github.com/ebitengine/purego") {
			t.Errorf("purego is imported through %s", chain)
		}
		if !seen[pkg] {
			seen[pkg] = true
			for _, path := range graph[pkg] {
				visit(path, chain+" > "+path)
			}
		}
	}
	for _, root := range []string{"queue", "sim", "sim/deck"} {
		visit(root, root)
	}
}
