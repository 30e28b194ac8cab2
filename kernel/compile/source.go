package compile

import (
	"embed"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/guanaco-hpc/guanaco/internal/core"
	"github.com/guanaco-hpc/guanaco/kernel"
)

// builtin declares the parts of the standard library that kernels may use.
//
//go:embed _builtin/*.go
var builtin embed.FS

var builtinFiles = map[string]string{
	"math": "_builtin/math.go", "math/bits": "_builtin/bits.go", "iter": "_builtin/iter.go", "cmp": "_builtin/cmp.go",
	"math/cmplx": "_builtin/cmplx.go",
}

var kernelPath = reflect.TypeFor[kernel.Block]().PkgPath()

type sourcePackage struct {
	types    *types.Package // nil until it has been checked
	info     *types.Info
	funcs    map[*types.Func]*ast.FuncDecl
	compared []constant.Value // found when a guess first needs them
}

// A problem is a place in the source that only host code may reach.
type problem struct {
	pos               token.Pos
	construct, remedy string
}

var (
	errUnregistered = errors.New("not registered")
	errNoFiles      = errors.New("registered no files")
)

// importPackage returns a package, which it checks the first time.
func (l *library) importPackage(path string) (*types.Package, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return importer{l}.Import(path)
}

// An importer is a library whose lock is held.
type importer struct{ *library }

// Import implements [types.Importer]. The checker carries on without a package
// that fails, and gives whatever comes from it an invalid type.
func (l importer) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if p := l.packages[path]; p != nil {
		if p.types == nil {
			return nil, errors.New("import cycle")
		}
		return p.types, nil
	}
	files, err := l.parse(path)
	if err != nil {
		return nil, err
	}
	p := &sourcePackage{funcs: map[*types.Func]*ast.FuncDecl{}, info: &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Instances:  map[*ast.Ident]types.Instance{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Implicits:  map[ast.Node]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}}
	l.packages[path] = p
	l.check(p, path, files)
	return p.types, nil
}

func (l importer) check(p *sourcePackage, path string, files []*ast.File) {
	config := types.Config{
		Importer: l, Sizes: sizes, FakeImportC: true, DisableUnusedImportCheck: true,
		Error: func(err error) {
			if e, ok := errors.AsType[types.Error](err); ok && !e.Soft {
				construct, remedy := e.Msg, "kernels see only part of math, math/bits, math/cmplx, iter and cmp, and only the files that are registered with the pattern *.go"
				if path, ok := versionedImport(files, e.Msg); ok {
					construct, remedy = unregistered(path)
				}
				l.problems = append(l.problems, problem{e.Pos, construct, remedy})
			}
		},
	}
	p.types, _ = config.Check(path, l.fset, files, p.info) // its errors have gone to config.Error
	for _, file := range files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				if fn, ok := p.info.Defs[decl.Name].(*types.Func); ok {
					p.funcs[fn] = decl
				}
			}
		}
	}
	for id, obj := range p.info.Uses {
		if name, ok := obj.(*types.PkgName); ok && name.Imported() != types.Unsafe && l.packages[name.Imported().Path()] == nil {
			construct, remedy := unregistered(name.Imported().Path())
			l.problems = append(l.problems, problem{id.Pos(), construct, remedy})
		}
	}
}

// counterparts says what a kernel has in place of a standard package.
var counterparts = map[string]string{
	"fmt":          "use kernel.Printf, or panic with a constant string",
	"errors":       "panic with a constant string, which becomes the launch's error",
	"math/rand":    "use package kernel/rand",
	"math/rand/v2": "use package kernel/rand",
	"sync":         "use a reduction, or kernel.AtomicAdd and its kin",
	"sync/atomic":  "use kernel.AtomicAdd and its kin",
	"slices":       "write the loop; package acc/algo has algorithms for whole buffers",
}

// versionedImport returns the import, ending in a major version, that an error calls undefined.
// The checker names a package that it cannot import after the last element of its path.
func versionedImport(files []*ast.File, message string) (path string, ok bool) {
	for _, file := range files {
		for _, spec := range file.Imports {
			if m := majorVersion.FindStringSubmatch(spec.Path.Value); m != nil && message == "undefined: "+m[2] {
				return m[1], true
			}
		}
	}
	return "", false
}

var majorVersion = regexp.MustCompile(`^"(.*/(\w+)/v\d+)"$`)

func unregistered(path string) (construct, remedy string) {
	if remedy, ok := counterparts[path]; ok {
		return "package " + path + " is for host code", remedy
	}
	return fmt.Sprintf("package %s is not registered", path),
		"keep it to host code or, if it is yours, add to it:\n\n\t//go:embed *.go\n\tvar source embed.FS\n\n\tfunc init() { kernel.Register(source) }"
}

// parse returns the files of a package that were built into this program.
func (l importer) parse(path string) ([]*ast.File, error) {
	if name, ok := builtinFiles[path]; ok {
		file, err := l.parseFile(builtin.ReadFile, name)
		return []*ast.File{file}, err
	}
	if l.files != nil {
		return l.parseFromDisk(path)
	}
	// A package and its external tests share a directory, so either may register it.
	subject := strings.TrimSuffix(path, "_test")
	source, ok := core.Source(subject)
	if !ok {
		if source, ok = core.Source(subject + "_test"); !ok {
			return nil, errUnregistered
		}
	}
	names, err := fs.Glob(source, "*.go")
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, errNoFiles
	}
	context, mainPath := buildSettings()
	context.OpenFile = func(name string) (io.ReadCloser, error) { return source.Open(name) }
	underTest := mainPath == subject+".test"
	external := underTest && subject != path
	var files []*ast.File
	for _, name := range names {
		isTest := strings.HasSuffix(name, "_test.go")
		if isTest && !underTest || external && !isTest {
			continue
		}
		if match, err := context.MatchFile("", name); err != nil {
			return nil, err
		} else if !match {
			continue
		}
		if isTest && isExternalTest(source, name) != external {
			continue
		}
		file, err := l.parseFile(func(name string) ([]byte, error) { return fs.ReadFile(source, name) }, name)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, checkOneProgram(files)
}

func (l importer) parseFromDisk(path string) (files []*ast.File, err error) {
	if l.files[path] == nil {
		return nil, errUnregistered
	}
	for _, name := range l.files[path] {
		file, err := l.parseFile(os.ReadFile, name)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// checkOneProgram catches a directory of programs that are run by file name,
// where one's kernel might be compiled from another's declarations.
func checkOneProgram(files []*ast.File) error {
	mains := 0
	for _, file := range files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && decl.Recv == nil && decl.Name.Name == "main" {
				mains++
			}
		}
	}
	if mains > 1 {
		return errors.New("it holds several main functions")
	}
	return nil
}

func isExternalTest(source fs.FS, name string) bool {
	text, _ := fs.ReadFile(source, name) // parseFile reports what is unreadable
	file, _ := parser.ParseFile(token.NewFileSet(), name, text, parser.PackageClauseOnly)
	return strings.HasSuffix(file.Name.Name, "_test")
}

func (l importer) parseFile(read func(string) ([]byte, error), name string) (*ast.File, error) {
	text, err := read(name)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseFile(l.fset, name, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	for _, decl := range file.Decls {
		if decl, ok := decl.(*ast.FuncDecl); ok && isHostOnly(decl) {
			decl.Body = nil
		}
	}
	return file, nil
}

// isHostOnly spares the checker the functions that no kernel can call.
func isHostOnly(decl *ast.FuncDecl) bool {
	params := decl.Type.Params.List
	if len(params) == 0 {
		return decl.Recv == nil && (decl.Name.Name == "main" || decl.Name.Name == "init")
	}
	first := strings.TrimPrefix(types.ExprString(params[0].Type), "*")
	return first == "context.Context" || strings.HasPrefix(first, "testing.")
}

// buildSettings returns the constraints that this program was built under, and
// the import path of its main package.
var buildSettings = sync.OnceValues(func() (build.Context, string) {
	context := build.Default
	context.GOOS, context.GOARCH = runtime.GOOS, runtime.GOARCH
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return context, ""
	}
	for _, setting := range info.Settings {
		switch setting.Key {
		case "-tags":
			context.BuildTags = append(context.BuildTags, strings.Split(setting.Value, ",")...)
		case "-race", "-msan", "-asan":
			context.BuildTags = append(context.BuildTags, setting.Key[1:])
		case "CGO_ENABLED":
			context.CgoEnabled = setting.Value == "1"
		}
	}
	return context, info.Path
})
