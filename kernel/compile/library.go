package compile

import (
	"go/token"
	"go/types"
	"sync"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// program is the source that this program has registered.
var program = newLibrary(nil)

// A library is a set of packages and what has been worked out from them. Any
// number of translations may use it at once: what it hands out does not change.
// It grows with the source that they reach, and not with their number.
type library struct {
	files map[string][]string // on disk; nil for the packages that are registered
	fset  *token.FileSet
	// context is for translations alone. An instance that a checker makes calls
	// back into it until it has finished, so no other goroutine may be handed one.
	context *types.Context

	known     sync.Map // types.Type to *typ
	reflected sync.Map // reflect.Type to *typ
	instances sync.Map // *types.Func to []*instance; stored to under mu

	mu        sync.Mutex // guards the rest, the locals of each instance, and a function until it has been checked
	packages  map[string]*sourcePackage
	problems  []problem // only ever appended to
	spelled   map[string][]*typ
	described int // counts the typs in spelled
}

func newLibrary(files map[string][]string) *library {
	return &library{
		files: files, fset: token.NewFileSet(), context: types.NewContext(),
		packages: map[string]*sourcePackage{}, spelled: map[string][]*typ{},
	}
}

func (l *library) position(pos token.Pos) ir.Pos {
	p := l.fset.Position(pos)
	return ir.Pos{File: p.Filename, Line: p.Line}
}

func (l *library) problemsSoFar() []problem {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.problems
}
