package compile

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/guanaco-hpc/guanaco/internal/core"
)

const fuzzedPath = "example.com/fuzzed"

// A fuzzer compiles bodies for the Run method of testdata/fuzzed.go.
type fuzzer struct {
	prelude string
	seeds   []string
	pieces  map[bool][]string // the statements and, under false, the expressions of the seeds
	lib     *library
	runs    int
}

func newFuzzer(t testing.TB) *fuzzer {
	text, err := os.ReadFile("testdata/fuzzed.go")
	if err != nil {
		t.Fatal(err)
	}
	f := &fuzzer{pieces: map[bool][]string{}}
	for i, part := range strings.Split(string(text), "\nfunc (k K) _(b kernel.Block) {\n") {
		if i == 0 {
			f.prelude = part
			continue
		}
		body := strings.TrimSuffix(part, "}\n")
		f.seeds = append(f.seeds, body)
		for _, p := range piecesOf(body) {
			f.pieces[p.isStatement] = append(f.pieces[p.isStatement], body[p.from:p.to])
		}
	}
	return f
}

type piece struct {
	from, to    int
	isStatement bool
}

func piecesOf(body string) (pieces []piece) {
	const head = "package p; func _() {"
	file, err := parser.ParseFile(token.NewFileSet(), "", head+body+"\n}", parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	for node := range ast.Preorder(file) {
		_, isStatement := node.(ast.Stmt)
		_, isExpression := node.(ast.Expr)
		from, to := int(node.Pos()-file.FileStart)-len(head), int(node.End()-file.FileStart)-len(head)
		if (isStatement || isExpression) && from >= 0 && to <= len(body) {
			pieces = append(pieces, piece{from, to, isStatement})
		}
	}
	return pieces
}

var edgeNumbers = []string{"0", "1", "-1", "3", "63", "64", "65", "4097", "1 << 16", "1 << 31", "1 << 40", "1<<63 - 1"}

// mutate puts another statement or expression in the place of one. Changing
// bytes alone would seldom get past the type checker.
func (f *fuzzer) mutate(body string, r *rand.Rand) string {
	pieces := piecesOf(body)
	if len(pieces) == 0 {
		return body
	}
	p, own := pieces[r.IntN(len(pieces))], pieces[r.IntN(len(pieces))]
	old, with := body[p.from:p.to], f.pieces[p.isStatement][r.IntN(len(f.pieces[p.isStatement]))]
	switch choice := r.IntN(4); {
	case choice == 0 && own.isStatement == p.isStatement:
		with = body[own.from:own.to]
	case choice == 1 && p.isStatement:
		with += "\n" + old
	case choice == 2 && p.isStatement:
		with = []string{"if k.N > 2", "for range k.N", "for range 3", "for range b.Threads(k.N)", "for"}[r.IntN(5)] + " {\n" + old + "\n}"
	case choice == 1:
		with = edgeNumbers[r.IntN(len(edgeNumbers))]
	}
	return body[:p.from] + with + body[p.to:]
}

func (f *fuzzer) source(body string) string {
	return f.prelude + "\nfunc (k K) Run(b kernel.Block) {\n" + body + "\n}\n"
}

// isValid reports whether Go would build the program, unused names aside.
func (f *fuzzer) isValid(body string) bool {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", f.source(body), parser.SkipObjectResolution)
	valid := err == nil
	if valid {
		config := types.Config{Importer: importer{f.lib}, Error: func(err error) { valid = valid && strings.Contains(err.Error(), "and not used") }}
		_, _ = config.Check(fuzzedPath, fset, []*ast.File{file}, nil)
	}
	return valid
}

// job registers a body as a package. The seed picks the target and the const fields.
func (f *fuzzer) job(path, body string, seed uint64) (*job, error) {
	core.Register(path, fstest.MapFS{"fuzzed.go": {Data: []byte(f.source(body))}})
	p, err := f.lib.importPackage(path)
	if err != nil {
		return nil, err
	}
	j := newJob(f.lib, &Binding{Name: "K"}, Target{GroupWidth: 8, Fuse: true, Overlap: seed%2 == 1})
	j.guess = &guess{lib: f.lib, sketch: Sketch{Type: p.Scope().Lookup("K").Type()}, trial: int(seed % maxTrials)}
	return j, nil
}

// try makes some valid mutations, and fails the test unless the result compiles or is refused for a reason.
func (f *fuzzer) try(t *testing.T, body string, seed uint64, mutations uint8) (compiled bool) {
	if f.runs%500 == 0 { // a library keeps each version of the package's types
		f.lib = newLibrary(nil)
	}
	f.runs++
	r := rand.New(rand.NewPCG(seed, 0))
	for range mutations {
		if next := f.mutate(body, r); f.isValid(next) {
			body = next
		}
	}
	if !f.isValid(body) {
		return false
	}
	delete(f.lib.packages, fuzzedPath)
	j, err := f.job(fuzzedPath, body, seed)
	if err != nil {
		t.Fatal(err)
	}
	_, err = j.compile()
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Remedy == reportFault {
		t.Fatalf("%v, in:\n%s", err, body)
	}
	return err == nil
}

// Fuzz with -fuzzminimizetime 1x: nearly every input finds new paths, and shortening each takes a minute.
func FuzzSourceIsCompiledOrRefused(f *testing.F) {
	fuzzer := newFuzzer(f)
	for i, body := range fuzzer.seeds {
		for seed := range uint64(4) {
			f.Add(body, seed+uint64(4*i), uint8(24))
		}
	}
	f.Fuzz(func(t *testing.T, body string, seed uint64, mutations uint8) { fuzzer.try(t, body, seed, mutations%64) })
}

func TestSeedsOfTheFuzzerCompile(t *testing.T) {
	fuzzer := newFuzzer(t)
	for i, body := range fuzzer.seeds {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			if !fuzzer.try(t, body, 0, 0) {
				t.Errorf("this does not:\n%s", body)
			}
		})
	}
}
