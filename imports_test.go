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
	{"examples", "internal/", "kernel/ir", "kernel/ir/"},
	{"kernel", "kernel/", "internal/boxes"},
	{"backend", "internal/hostcopy"},
	{"backend/"},
	{"backend/tagged", "internal/device"},
	{"acc"},
	{"queue"},
	{"acc/", "comm", "comm/", "kernel/kerneltest", "backend/backendtest", "backend/backendtest/", "interop/", "sim", "sim/", "examples", "bench", "bench/"},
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

// foreign returns the packages of other modules that pkg needs, each with a chain of imports that leads there.
func foreign(graph map[string][]string, pkg string) map[string]string {
	found, seen := map[string]string{}, map[string]bool{}
	var visit func(pkg, chain string)
	visit = func(pkg, chain string) {
		if host, _, _ := strings.Cut(pkg, "/"); strings.Contains(host, ".") {
			found[pkg] = chain
		}
		if !seen[pkg] {
			seen[pkg] = true
			for _, path := range graph[pkg] {
				visit(path, chain+" > "+path)
			}
		}
	}
	visit(pkg, pkg)
	return found
}

// A user's program gets none of the command's plotting and deck libraries, and
// without a tag no purego, which would make it need the dynamic loader and turn
// off Go's deadlock detector.
func TestTheLibraryBringsFewDependencies(t *testing.T) {
	library := []string{"kernel", "kernel/rand", "kernel/kerneltest", "acc", "acc/algo", "acc/tune", "queue"}
	const purego, formulas, spelling, toml = "github.com/ebitengine/purego", "github.com/expr-lang/expr", "github.com/agnivade/levenshtein", "github.com/pelletier/go-toml"
	for _, c := range []struct{ packages, tags, allowed []string }{
		{packages: library},
		{packages: library, tags: []string{"opencl", "cuda"}, allowed: []string{purego}},
		{packages: []string{"sim"}, allowed: []string{formulas, spelling, "golang.org/x/text"}},
		{packages: []string{"sim/deck"}, allowed: []string{formulas, spelling, "golang.org/x/text", toml}},
	} {
		graph := imports(t, c.tags...)
		allowed := slices.Concat(c.allowed, []string{"golang.org/x/arch", "golang.org/x/sync", "golang.org/x/sys"})
		for _, pkg := range c.packages {
			for path, chain := range foreign(graph, pkg) {
				if !slices.ContainsFunc(allowed, func(root string) bool { return within(path, root) }) {
					t.Errorf("with tags %v: %s", c.tags, chain)
				}
			}
		}
	}
}
