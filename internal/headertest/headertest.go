// Package headertest holds what a package assumes of a C library to that
// library's headers, by having g++ compile assertions about them.
package headertest

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const prelude = `#include <cstddef>
#include <type_traits>
// Go has no const, so Bare drops it at every level.
template <class T> struct Bare { using type = T; };
template <class T> struct Bare<const T> : Bare<T> {};
template <class T> struct Bare<T*> { using type = typename Bare<T>::type*; };
template <class R, class... A> struct Bare<R(A...)> { using type = R(typename Bare<A>::type...); };
#define SIGNATURE(f, ...) static_assert(std::is_same_v<Bare<decltype(f)>::type, __VA_ARGS__>, #f)
template <class T> constexpr bool word = std::is_integral_v<T> || std::is_enum_v<T> || std::is_pointer_v<T>;
template <class R, class... A> constexpr int words(R (*)(A...)) { return (word<R> && ... && word<A>) ? sizeof...(A) : -1; }
#define WORDS(f, n) static_assert(words(f) == n, #f)
#define ONLY_WORDS(f) static_assert(words(f) >= 0, #f)
// A header may turn a plain name into that of the version which it means.
#define SPELLING(name) #name
#define MEANS(plain, symbol) static_assert(__builtin_strcmp(SPELLING(plain), symbol) == 0, #plain)
// A handle such as ((void*)0x01) is no constant expression, but the optimiser knows its value.
#define VALUE(constant, value) \
	[[gnu::error(#constant " differs")]] void wrong##constant(); \
	void check##constant() { if ((size_t)constant != (size_t)(value)) wrong##constant(); }
`

// Headers are those of one library.
//
// An assertion about them is a C++ declaration, such as a static_assert, or one of these:
//
//	SIGNATURE(f, int(float*))  f has that type, but for const
//	WORDS(f, 3)                f takes so many integers or pointers, and returns one
//	MEANS(f, "f_v2")           a call of f goes to that symbol
//	VALUE(NAME, 7)             the constant has that value
type Headers struct {
	Dir   string // searched before the system's folders, if it is set
	Files []string
}

// Complaints returns what g++ has against the assertions, or "".
func (h Headers) Complaints(t *testing.T, assertions ...string) string {
	t.Helper()
	args := []string{"-std=c++17", "-O1", "-w", "-S", "-o", os.DevNull}
	if h.Dir != "" {
		args = append(args, "-isystem", h.Dir)
	}
	source := "#include <" + strings.Join(h.Files, ">\n#include <") + ">\n" + prelude
	cmd := exec.CommandContext(t.Context(), "g++", append(args, "-x", "c++", "-")...)
	cmd.Stdin = strings.NewReader(source + strings.Join(assertions, ";\n") + ";\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Sprintf("%v\n%s", err, out)
	}
	return ""
}

// Hold fails the test unless there are assertions, and all are true.
func (h Headers) Hold(t *testing.T, assertions []string) {
	t.Helper()
	if complaints := h.Complaints(t, assertions...); complaints != "" || len(assertions) == 0 {
		t.Errorf("of %d assertions: %s", len(assertions), complaints)
	}
}

// Nodes returns the syntax of type N in the package under test, less its tests.
func Nodes[N ast.Node](t *testing.T) (nodes []N) {
	t.Helper()
	names, _ := filepath.Glob("*.go") // which fails only on a bad pattern
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if n, ok := node.(N); ok {
				nodes = append(nodes, n)
			}
		}
	}
	return nodes
}

var cName = regexp.MustCompile(`^[A-Z][A-Z0-9]*_[A-Z0-9_]+$`)

// Constants asserts the value of each of the package's constants whose line comment is a C name.
func Constants(t *testing.T) (assertions []string) {
	t.Helper()
	for _, spec := range Nodes[*ast.ValueSpec](t) {
		if name := strings.TrimSpace(spec.Comment.Text()); cName.MatchString(name) {
			value, err := types.Eval(token.NewFileSet(), nil, token.NoPos, types.ExprString(spec.Values[0]))
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			assertions = append(assertions, fmt.Sprintf("VALUE(%s, %s)", name, value.Value))
		}
	}
	return assertions
}

// Calls asserts that each function of the package's dynlib tables takes only words, and as many as each call
// gives it. Relays names the package's functions that take one and the arguments after it, and how many they add.
func Calls(t *testing.T, relays map[string]int) (assertions []string) {
	t.Helper()
	symbols := map[string]string{}
	for _, field := range Nodes[*ast.Field](t) {
		if field.Tag == nil {
			continue
		}
		tag, _ := strconv.Unquote(field.Tag.Value) // the parser has accepted it
		if symbol, ok := reflect.StructTag(tag).Lookup("c"); ok {
			symbol = strings.TrimSuffix(symbol, ",optional")
			symbols[field.Names[0].Name] = symbol
			assertions = append(assertions, "ONLY_WORDS("+symbol+")")
		}
	}
	symbolOf := func(e ast.Expr) string {
		if field, ok := e.(*ast.SelectorExpr); ok {
			return symbols[field.Sel.Name]
		}
		return ""
	}
	for _, call := range Nodes[*ast.CallExpr](t) {
		switch f := call.Fun.(type) {
		case *ast.SelectorExpr:
			if symbol := symbolOf(f.X); symbol != "" && slices.Contains([]string{"Call", "Fast"}, f.Sel.Name) {
				assertions = append(assertions, fmt.Sprintf("WORDS(%s, %d)", symbol, len(call.Args)))
			}
		case *ast.Ident:
			added, relayed := relays[f.Name]
			if i := slices.IndexFunc(call.Args, func(e ast.Expr) bool { return symbolOf(e) != "" }); relayed && i >= 0 {
				assertions = append(assertions, fmt.Sprintf("WORDS(%s, %d)", symbolOf(call.Args[i]), len(call.Args)-i-1+added))
			}
		}
	}
	return assertions
}
