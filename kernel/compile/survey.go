package compile

import (
	"go/constant"
	"go/types"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A Survey finds refusals in source on disk, with no kernel value to go by.
// It is the compiler's side of package vet, for one goroutine at a time.
type Survey struct {
	// Files lists the Go files of each registered package, by import path.
	Files map[string][]string

	library *library
}

// A Sketch is what source shows of a value. Its types may come from any run of
// the type checker, since they are found again by name.
type Sketch struct {
	// Type is that of the kernel, or of the value in an interface; it may be nil.
	Type types.Type
	// Value is that of a number, boolean or string, or nil.
	Value constant.Value
	// Fields are those of a struct's that something is known of.
	Fields map[string]Sketch
}

const (
	maxTrials      = 64
	surveyLanes    = 16
	maxSurveySteps = 4 * maxTotalSteps
)

// Refusal returns what the compiler refuses in every kernel that fits one of the
// sketches, or nil. What they leave open is guessed in many ways, and a refusal
// counts only if each guess meets it, or else panics from the start.
func (s *Survey) Refusal(alternatives ...Sketch) (found *Error) {
	if s.library == nil {
		s.library = newLibrary(s.Files)
	}
	steps := 0
	for _, sketch := range alternatives {
		for trial := range maxTrials {
			g := &guess{lib: s.library, sketch: sketch, trial: trial}
			j := newJob(s.library, &Binding{Name: types.TypeString(sketch.Type, (*types.Package).Name)}, Target{GroupWidth: surveyLanes})
			j.guess = g
			k, refusal := j.translate()
			steps += j.totalSteps
			switch {
			case refusal == nil && !alwaysFails(k), refusal == undecided, steps > maxSurveySteps:
				return nil
			case refusal != nil && found != nil && refusal.Pos != found.Pos:
				return nil
			case found == nil:
				found = refusal
			}
			if !g.mattered {
				break
			}
		}
	}
	return found
}

// undecided ends a translation that needs more than a guess can give.
var undecided = &Error{}

// alwaysFails reports whether a kernel ends in a panic whatever its arguments.
func alwaysFails(k *ir.Kernel) bool {
	for body := k.Body; len(body) > 0; body = body[len(body)-1].Body {
		last := body[len(body)-1]
		if last.Op == ir.Unreachable && len(body) > 1 {
			body, last = body[:len(body)-1], body[len(body)-2]
		}
		if last.Op != ir.Scope {
			return last.Op == ir.Fail
		}
	}
	return false
}

// relocate finds in the registered source a type that another checker made.
func (c *translator) relocate(t types.Type) types.Type {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return t
	case *types.Pointer:
		return types.NewPointer(c.relocate(t.Elem()))
	case *types.Slice:
		return types.NewSlice(c.relocate(t.Elem()))
	case *types.Array:
		return types.NewArray(c.relocate(t.Elem()), t.Len())
	case *types.Named:
		name := t.Obj()
		if name.Pkg() == nil {
			return t
		}
		declared := c.declaredType(name.Pkg().Path(), name.Name(), name.Pkg().Scope().Lookup(name.Name()) != name)
		if t.TypeArgs().Len() == 0 {
			return declared
		}
		var args []types.Type
		for arg := range t.TypeArgs().Types() {
			args = append(args, c.relocate(arg))
		}
		instantiated, _ := types.Instantiate(c.lib.context, declared, args, false) // only validation fails
		return instantiated
	}
	panic(undecided)
}
