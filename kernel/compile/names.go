package compile

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"net/url"
	"reflect"
	"regexp"
	"strings"
)

// qualifiedName matches a type's name as reflect writes it in a type argument.
var qualifiedName = regexp.MustCompile(`([\pL\pN_./%~+-]+)\.([\pL\pN_]+)(·\d+)?`)

// typeFor finds the type that reflect describes in the registered source.
func (c *translator) typeFor(t reflect.Type) *typ {
	if known, ok := c.lib.reflected.Load(t); ok {
		return known.(*typ)
	}
	var found types.Type
	switch {
	case t.Name() != "" && t.PkgPath() != "":
		found = c.parseType(strings.ReplaceAll(t.PkgPath(), "%", "%25") + "." + t.Name())
	case t.Kind() == reflect.Pointer:
		found = types.NewPointer(c.typeFor(t.Elem()).goType)
	case t.Kind() == reflect.Slice:
		found = types.NewSlice(c.typeFor(t.Elem()).goType)
	case t.Kind() == reflect.Array:
		found = types.NewArray(c.typeFor(t.Elem()).goType, int64(t.Len()))
	case t.Kind() == reflect.Struct:
		c.refuse(fmt.Sprintf("type %v has no name", t), "declare it at package level")
	default:
		found = c.parseType(t.String())
	}
	resolved := c.lib.typ(found)
	c.lib.reflected.Store(t, resolved)
	return resolved
}

// parseType evaluates a type that names its packages by import path, in a
// scope where a made-up name stands for each qualified one.
func (c *translator) parseType(text string) types.Type {
	names := types.NewPackage("", "names")
	expr := qualifiedName.ReplaceAllStringFunc(text, func(qualified string) string {
		parts := qualifiedName.FindStringSubmatch(qualified)
		path, _ := url.PathUnescape(parts[1]) // the linker escapes only what this undoes
		name := fmt.Sprintf("_%d", names.Scope().Len())
		names.Scope().Insert(types.NewTypeName(token.NoPos, names, name, c.declaredType(path, parts[2], parts[3] != "")))
		return name
	})
	// A whole file is checked because types.Eval leaves its checker in the instances
	// that it makes, and translations that expand their methods would race on it.
	file, err := parser.ParseFile(c.lib.fset, "", "package names; var v "+expr, parser.SkipObjectResolution)
	if err == nil {
		err = types.NewChecker(nil, c.lib.fset, names, nil).Files([]*ast.File{file})
	}
	if err != nil {
		c.refuse(fmt.Sprintf("type %s cannot be found in the source (%v)", text, err), "use named types as type arguments")
	}
	return names.Scope().Lookup("v").Type()
}

func (c *translator) declaredType(path, name string, isLocal bool) types.Type {
	obj, ok := c.importPackage(path).Scope().Lookup(name).(*types.TypeName)
	if !ok || isLocal {
		c.refuse(fmt.Sprintf("type %s is not declared at package level in the source of %s", name, path),
			"declare it outside any function, and register the package with the pattern *.go")
	}
	return obj.Type()
}

func (c *translator) importPackage(path string) *types.Package {
	p, err := c.lib.importPackage(path)
	switch {
	case errors.Is(err, errUnregistered):
		c.refuse(unregistered(path))
	case errors.Is(err, errNoFiles):
		c.refuse(fmt.Sprintf("package %s %v", path, err), "put the line //go:embed *.go, with no space after the slashes, just above the variable that kernel.Register is given")
	case err != nil:
		c.refuse(fmt.Sprintf("the source of package %s cannot be read (%v)", path, err), "build it from all the files of its directory")
	}
	return p
}
