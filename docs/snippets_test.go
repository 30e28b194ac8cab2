package docs_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// given declares the names that any snippet may take for granted.
const given = `ctx context.Context, dev *acc.Device, q *queue.Queue, n int, b kernel.Block, t *testing.T`

// standard lists the packages that a snippet may use without an import, besides the module's public ones.
var standard = []string{"context", "embed", "errors", "fmt", "log", "math", "math/bits", "os", "slices", "testing", "time"}

// A library maps import paths to packages.
type library map[string]*types.Package

func (l library) Import(path string) (*types.Package, error) {
	if l[path] == nil {
		return nil, errors.New("the docs' test does not know this package")
	}
	return l[path], nil
}

func loadLibrary(t *testing.T, patterns ...string) library {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedFiles | packages.NeedTypes, Dir: root}, patterns...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("loading the packages:", err)
	}
	l := library{}
	for _, p := range loaded {
		l[p.PkgPath] = p.Types
		for _, file := range p.GoFiles {
			_, _ = os.Stat(file) // so that go test does not reuse its result once the file has changed
		}
	}
	return l
}

// impliedImports returns the path of each package that snippets know by its name.
func impliedImports(t *testing.T) map[string]string {
	t.Helper()
	listed, err := packages.Load(&packages.Config{Mode: packages.NeedName, Dir: root}, "./...")
	if err != nil {
		t.Fatal(err)
	}
	paths := map[string]string{}
	for _, p := range listed {
		if p.Name != "main" && !strings.Contains(p.PkgPath, "/internal") {
			paths[p.Name] = p.PkgPath
		}
	}
	for _, p := range standard {
		paths[path.Base(p)] = p
	}
	return paths
}

var (
	declaration = regexp.MustCompile(`^(type |func [\w(]|//go:embed )`)
	qualifier   = regexp.MustCompile(`\b([a-z]\w*)\.[A-Z]`)
)

// split sorts the lines of a snippet, which starts at a line of a file, into declarations and statements.
func split(code, file string, first int) (declarations, statements string) {
	open := "" // a declaration that is not whole yet
	for i, line := range strings.Split(code, "\n") {
		placed := fmt.Sprintf("//line %s:%d\n%s\n", file, first+i, line)
		if open == "" && !declaration.MatchString(line) {
			statements += placed
			continue
		}
		declarations += placed
		open += line + "\n"
		if parsed, err := parser.ParseFile(token.NewFileSet(), "", "package p\n"+open, 0); err == nil && parsed.Decls != nil {
			open = ""
		}
	}
	return declarations, statements
}

// asDeclarations returns a snippet's declarations, and a function that holds its
// statements. Those may end early with "return err".
func asDeclarations(b block) string {
	hidden, variables := split(b.comment, b.file, b.line-2)
	shown, statements := split(b.code, b.file, b.line)
	return fmt.Sprintf("%s%s\nfunc _(%s) (err error) {\n%s{\n%s}\nreturn\n}\n", hidden, shown, given, variables, statements)
}

func TestGoSnippetsCompile(t *testing.T) {
	// A whole file stands alone, and the other snippets of a page make one package.
	var files []string
	fragments := map[string]string{}
	for _, b := range blocks(t, "go") {
		if _, err := parser.ParseFile(token.NewFileSet(), "", b.code, parser.PackageClauseOnly); err != nil {
			fragments[b.file] += asDeclarations(b)
		} else if b.word == "" { // one with a name is built by its page's commands
			files = append(files, fmt.Sprintf("//line %s:%d\n%s", b.file, b.line, b.code))
		}
	}
	implied, needed := impliedImports(t), map[string]bool{}
	for _, code := range fragments {
		imports := map[string]bool{}
		for _, match := range qualifier.FindAllStringSubmatch(code, -1) {
			if path, ok := implied[match[1]]; ok {
				imports[fmt.Sprintf("import %q\n", path)] = true
			}
		}
		files = append(files, "package page\n"+strings.Join(slices.Sorted(maps.Keys(imports)), "")+code)
	}
	fset := token.NewFileSet()
	var parsed []*ast.File
	for _, code := range files {
		file, err := parser.ParseFile(fset, "", code, 0)
		if err != nil {
			t.Error(err)
			continue
		}
		parsed = append(parsed, file)
		for _, spec := range file.Imports {
			needed[strings.Trim(spec.Path.Value, `"`)] = true
		}
	}
	config := types.Config{
		Importer: loadLibrary(t, slices.Collect(maps.Keys(needed))...), DisableUnusedImportCheck: true,
		Error: func(err error) {
			if !strings.Contains(err.Error(), "declared and not used") {
				t.Error(err)
			}
		},
	}
	for _, file := range parsed {
		_, _ = config.Check("page", fset, []*ast.File{file}, nil) // its errors have gone to config.Error
	}
}
