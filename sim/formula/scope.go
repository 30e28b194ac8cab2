package formula

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/guanaco-hpc/guanaco/sim/internal/spelling"
)

var predefined = map[string]Formula{
	"x":  {root: coordinate{0}, axes: 1 << 0},
	"y":  {root: coordinate{1}, axes: 1 << 1},
	"z":  {root: coordinate{2}, axes: 1 << 2},
	"t":  {root: coordinate{Time}, axes: 1 << Time},
	"pi": Constant(math.Pi),
}

// A Scope holds named numbers and formulas for other formulas to use. The zero Scope has none.
type Scope struct{ constants map[string]Formula }

// A ConstantError says which constant of a [Scope] is at fault.
type ConstantError struct {
	Name string
	Err  error
}

func (e *ConstantError) Error() string { return fmt.Sprintf("constant %s: %v", e.Name, e.Err) }

// Unwrap returns the cause.
func (e *ConstantError) Unwrap() error { return e.Err }

// NewScope parses constants, given as name and text, which may name each other
// in any order but not in a circle. A fault in one of them is a [*ConstantError].
func NewScope(texts map[string]string) (*Scope, error) {
	r := resolver{texts: texts, done: map[string]Formula{}}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if err := checkName(name); err != nil {
			return nil, &ConstantError{name, err}
		}
		if _, err := r.lookUp(name); err != nil {
			return nil, err
		}
	}
	return &Scope{r.done}, nil
}

// Parse parses a formula that may name the scope's constants.
func (s *Scope) Parse(text string) (Formula, error) { return s.ParseWith(text, nil) }

// ParseWith is [Scope.Parse] for a formula that may also name variables, no more
// than [Values] holds. One that is also a constant is an error to use.
func (s *Scope) ParseWith(text string, variables []string) (Formula, error) {
	return parse(text, func(name string) (Formula, error) {
		f, isConstant := s.constants[name]
		switch i := slices.Index(variables, name); {
		case i >= 0 && isConstant:
			return Formula{}, fmt.Errorf("%s is both a constant and a variable here; give the constant another name", name)
		case i >= 0:
			return Formula{root: variable{i}, axes: variableBit}, nil
		case isConstant:
			return f, nil
		}
		return lookUpPredefined(name, s.constants, variables...)
	})
}

// lookUpPredefined resolves a name that is neither a key of constants nor a variable.
func lookUpPredefined[V any](name string, constants map[string]V, variables ...string) (Formula, error) {
	if f, ok := predefined[strings.ToLower(name)]; ok {
		return f, nil
	}
	known := slices.Concat(slices.Collect(maps.Keys(constants)), slices.Collect(maps.Keys(predefined)), variables)
	return Formula{}, fmt.Errorf("unknown name %.80q; the nearest is %q", name, spelling.Nearest(name, known))
}

func checkName(name string) error {
	if _, ok := predefined[name]; ok {
		return errors.New("every formula has this name already")
	}
	if tree, err := parser.Parse(name); err == nil {
		if id, ok := tree.Node.(*ast.IdentifierNode); ok && id.Value == name {
			return nil
		}
	}
	return errors.New("a formula cannot use this name: take letters, digits and _, with a letter first, and no operator such as in or not")
}

// A resolver parses each constant once, when it is first named.
type resolver struct {
	texts map[string]string
	done  map[string]Formula
	open  []string // the constants being parsed, outermost first
}

func (r *resolver) lookUp(name string) (Formula, error) {
	if f, ok := r.done[name]; ok {
		return f, nil
	}
	text, ok := r.texts[name]
	if !ok {
		return lookUpPredefined(name, r.texts)
	}
	if i := slices.Index(r.open, name); i >= 0 {
		return Formula{}, &ConstantError{name, fmt.Errorf("it is defined by itself: %s -> %s", strings.Join(r.open[i:], " -> "), name)}
	}
	r.open = append(r.open, name)
	f, err := parse(text, r.lookUp)
	r.open = r.open[:len(r.open)-1]
	if err != nil {
		if _, inner := errors.AsType[*ConstantError](err); !inner {
			err = &ConstantError{name, err}
		}
		return Formula{}, err
	}
	r.done[name] = f
	return f, nil
}
