package compile_test

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/compile"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

type comment struct {
	pos  ir.Pos
	text string
}

// comments returns the quoted texts that follow a word in the comments of a file.
func comments(t *testing.T, file, word string) (found []comment) {
	t.Helper()
	text, err := source.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	pattern := regexp.MustCompile(`// ` + word + ` (".*")$`)
	for i, line := range strings.Split(string(text), "\n") {
		if match := pattern.FindStringSubmatch(line); match != nil {
			unquoted, err := strconv.Unquote(match[1])
			if err != nil {
				t.Fatal(err)
			}
			found = append(found, comment{ir.Pos{File: file, Line: i + 1}, unquoted})
		}
	}
	if len(found) == 0 {
		t.Fatalf("%s has no %s comments", file, word)
	}
	return found
}

func refusal(t *testing.T, k kernel.Kernel, want string) ir.Pos {
	t.Helper()
	_, err := tryCompile(bind(t, k))
	e, ok := errors.AsType[*compile.Error](err)
	if !ok || !strings.Contains(e.Error(), want) || e.Remedy == "" {
		t.Fatalf("got %v, want a refusal with %q", err, want)
	}
	return e.Pos
}

func TestRefusalsNameLineConstructAndRemedy(t *testing.T) {
	wants := comments(t, "refused_test.go", "want")
	for i, want := range wants {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			if pos := refusal(t, refused{Case: i, Table: []int{1}}, want.text); pos != want.pos {
				t.Errorf("refused at %v, want %v", pos, want.pos)
			}
		})
	}
	// What constants rule out is not refused, and no case lacks its comment.
	mustCompile(t, refused{Case: len(wants)})
}

type timed struct{ Step time.Duration }

func (timed) Run(kernel.Block) {}

func TestATypeFromAnUnregisteredPackageIsRefusedByName(t *testing.T) {
	refusal(t, timed{}, "package time is not registered")
	refusal(t, layout[time.Month]{}, "package time is not registered")
}

func TestTypesDeclaredInFunctionsAreRefused(t *testing.T) {
	type local struct{ stencil }
	type levels struct{ stencil } // not the one at package level
	refusal(t, local{}, "not declared at package level")
	refusal(t, layout[local]{}, "not declared at package level")
	refusal(t, levels{}, "is not the compile_test.levels of the registered source")
	refusal(t, struct{ stencil }{}, "has no name")
}

type overlappingCopy data

func (k overlappingCopy) Run(kernel.Block) { copy(k.Y, k.X) }

func TestCopyBetweenOverlappingViewsIsRefused(t *testing.T) {
	x := make([]int, 10)
	refusal(t, overlappingCopy{x, x[1:]}, "copy from X to Y")
}
