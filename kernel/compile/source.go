package compile

import (
	"embed"
	"errors"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"os"
	"reflect"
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

var (
	errUnregistered = errors.New("not registered")
	errNoFiles      = errors.New("registered no files")
)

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
	return parser.ParseFile(l.fset, name, text, parser.SkipObjectResolution)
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
