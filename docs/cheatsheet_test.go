package docs_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// cheatProgram declares the names that the snippets take for granted. Its verbs
// are the page's declarations, its host snippets and its kernel snippets.
const cheatProgram = `package main

import (
	"context"
	"embed"
	"log"
	"math/bits"
	"math/cmplx"

	"` + modulePath + `/acc"
	"` + modulePath + `/acc/algo"
	"` + modulePath + `/acc/tune"
	"` + modulePath + `/kernel"
	"` + modulePath + `/kernel/rand"
	"` + modulePath + `/queue"
)

%s

func _(
	ctx context.Context, dev *acc.Device, q *queue.Queue, task queue.Task, e, start queue.Event, k Saxpy[float32],
	n, nx, ny, nz int, lo, hi kernel.Index2, host []float32, buf, dst *acc.Buffer[float32], counts *acc.Buffer[int],
	grid, other kernel.View2[float32], f algo.Function[float32, float32], keep algo.Function[float32, bool], bin algo.Function[float32, int],
) {
%s
}

type snippets struct {
	N    int
	Seed uint64
	X, Y []float32
	H    []uint32
	Grid kernel.View2[float32]
}

func (k snippets) Run(b kernel.Block) {
	n, x, y, h, grid, seed, stream := k.N, k.X, k.Y, k.H, k.Grid.In(b), k.Seed, uint64(b.Index())
	lo, hi, vote := kernel.Index2{}, grid.Size(), func(i int) bool { return x[i] > 0 }
	var tile [64]float32
%s
	kernel.Printf("the end")
}

func main() {
	dev, err := acc.Default()
	var code *acc.Code
	for _, k := range []kernel.Kernel{Saxpy[float32]{}, snippets{N: 4}} {
		if err == nil {
			code, err = dev.Compile(k)
		}
	}
	if err != nil {
		log.Fatal(err)
	}
	if prints := code.IR.Prints; len(prints) == 0 || prints[len(prints)-1].Format != "the end" {
		log.Fatal("a snippet always fails, so those after it were not compiled")
	}
}
`

var (
	fenced    = regexp.MustCompile("(?s)```go\n(.*?)```")
	lastCell  = regexp.MustCompile(`(?m)\|([^|\n]*)\|$`)
	codeSpan  = regexp.MustCompile("`([^`]+)`")
	usesGroup = regexp.MustCompile(`\(g,`)
)

// statements makes one of each code span in the last column of a section's tables.
func statements(section string) string {
	var text strings.Builder
	for _, cell := range lastCell.FindAllStringSubmatch(section, -1) {
		for _, span := range codeSpan.FindAllStringSubmatch(cell[1], -1) {
			code := span[1]
			if e, err := parser.ParseExpr(code); err == nil {
				if _, isCall := e.(*ast.CallExpr); !isCall {
					code = "_ = " + code
				}
			}
			if usesGroup.MatchString(code) {
				code = "for g := range b.Groups(2) { var row [32]float32; _ = row; " + code + " }"
			}
			fmt.Fprintf(&text, "{ %s }\n", code)
		}
	}
	return text.String()
}

func TestCheatSheetSnippetsCompileAsGoAndAsKernels(t *testing.T) {
	page, err := os.ReadFile("cheatsheet.md")
	if err != nil {
		t.Fatal(err)
	}
	var declarations, host, inKernel strings.Builder
	for _, block := range fenced.FindAllSubmatch(page, -1) {
		declarations.Write(block[1])
	}
	for section := range strings.SplitSeq(string(page), "\n## ") {
		if strings.HasPrefix(section, "In a kernel") {
			inKernel.WriteString(statements(section))
		} else {
			host.WriteString(statements(section))
		}
	}
	// If the page were misread, the program's imports would be unused.
	file := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(file, fmt.Appendf(nil, cheatProgram, &declarations, &host, &inKernel), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.CommandContext(t.Context(), "go", "run", file).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
