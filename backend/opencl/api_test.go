//go:build opencl

package opencl

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/internal/headertest"
)

// The headers are Debian's opencl-c-headers.

func TestCallsMatchTheHeaders(t *testing.T) {
	headertest.Headers{Files: []string{"CL/cl.h"}}.Hold(t, headertest.Calls(t, map[string]int{"create": 1, "handles": 3, "inquire": 4}))
}

func TestConstantsAreThoseOfTheHeaders(t *testing.T) {
	evaluate := func(expression string) string {
		value, err := types.Eval(token.NewFileSet(), nil, token.NoPos, expression)
		if err != nil || value.Value == nil {
			return ""
		}
		return value.Value.String()
	}
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	defined := map[string]string{}
	for _, header := range []string{"cl.h", "cl_ext.h"} {
		text, err := os.ReadFile("/usr/include/CL/" + header)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range regexp.MustCompile(`(?m)^#define CL_(\w+) +(.+)$`).FindAllStringSubmatch(string(text), -1) {
			defined[plain(m[1])] = evaluate(m[2])
		}
	}
	same := func(name, value string) {
		if want := defined[plain(name)]; want == "" || value != want {
			t.Errorf("%s is %s, and in the headers %q", name, value, want)
		}
	}
	for code, name := range codeNames {
		same(name, strconv.Itoa(int(code)))
	}
	file, err := parser.ParseFile(token.NewFileSet(), "api.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, decl := range file.Decls {
		if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.CONST {
			for _, spec := range group.Specs {
				constant := spec.(*ast.ValueSpec)
				same(constant.Names[0].Name, evaluate(types.ExprString(constant.Values[0])))
			}
		}
	}
}
