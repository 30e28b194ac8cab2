package compile

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
)

// A sourcePackage has been type-checked but for the bodies of its functions.
// Most of those are host code, or math that no kernel of the program calls.
type sourcePackage struct {
	types    *types.Package          // nil until it has been checked
	funcs    map[token.Pos]*function // by the position of the name
	compared []constant.Value        // found when a guess first needs them
}

// A function is a declaration in a registered package.
type function struct {
	decl *ast.FuncDecl
	file *ast.File // cut down to its imports
	// These are set when the body is first needed. The variables and type
	// parameters that it uses are those of sig, and not those that callers see.
	info *types.Info
	sig  *types.Signature
}

// A problem is a place in the source that only host code may reach.
type problem struct {
	pos               token.Pos
	construct, remedy string
}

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
	p, checked := &sourcePackage{funcs: map[token.Pos]*function{}}, types.NewPackage(path, "")
	l.packages[path] = p
	l.check(checked, files, &types.Info{Uses: map[*ast.Ident]types.Object{}}, false)
	p.types = checked
	for _, file := range files {
		p.addFunctions(file)
	}
	return p.types, nil
}

func (p *sourcePackage) addFunctions(file *ast.File) {
	head := *file
	head.Decls = nil
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.GenDecl:
			if decl.Tok == token.IMPORT {
				head.Decls = append(head.Decls, decl)
			}
		case *ast.FuncDecl:
			p.funcs[decl.Name.Pos()] = &function{decl: decl, file: &head}
		}
	}
}

// checkBody checks f, unless that has been done, by adding it to its package
// again under the blank name, which declares nothing.
func (l importer) checkBody(p *sourcePackage, f *function) *function {
	if f.info != nil {
		return f
	}
	f.info = &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Instances:  map[*ast.Ident]types.Instance{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Implicits:  map[ast.Node]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}
	blank, file := *f.decl, *f.file
	blank.Name = &ast.Ident{NamePos: f.decl.Name.Pos(), Name: "_"}
	file.Decls = append([]ast.Decl{&blank}, file.Decls...)
	l.check(p.types, []*ast.File{&file}, f.info, true)
	f.sig = f.info.Defs[blank.Name].(*types.Func).Signature()
	return f
}

// check adds files to a package, and notes their problems.
func (l importer) check(pkg *types.Package, files []*ast.File, info *types.Info, bodies bool) {
	config := types.Config{
		Importer: l, Sizes: sizes, FakeImportC: true, DisableUnusedImportCheck: true, IgnoreFuncBodies: !bodies,
		Error: func(err error) {
			// The imports of a body have been reported with its package.
			if e, ok := errors.AsType[types.Error](err); ok && !e.Soft && (!bodies || e.Pos >= files[0].Decls[0].Pos()) {
				construct, remedy := e.Msg, "kernels see only part of math, math/bits, math/cmplx, iter and cmp, and only the files that are registered with the pattern *.go"
				if path, ok := versionedImport(files, e.Msg); ok {
					construct, remedy = unregistered(path)
				}
				l.problems = append(l.problems, problem{e.Pos, construct, remedy})
			}
		},
	}
	_ = types.NewChecker(&config, l.fset, pkg, info).Files(files) // its errors have gone to config.Error
	for id, obj := range info.Uses {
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
