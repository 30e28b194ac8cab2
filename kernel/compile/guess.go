package compile

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
)

// A guess fills in what a Sketch leaves open, in one of many ways.
type guess struct {
	lib      *library
	sketch   Sketch
	trial    int
	home     *types.Package // the kernel's
	mattered bool           // another trial might have gone another way
}

var usualNumbers = []int64{4, 0, 1, 2, 3, 8, 16, 32}

// choose returns the value of a part of the kernel. The first trials give all
// parts the same one, and the rest mix them.
func (g *guess) choose(name string, t *typ) constant.Value {
	g.mattered = true
	var choices []constant.Value
	kind := constant.Int
	switch basic := t.goType.Underlying().(*types.Basic).Info(); {
	case basic&types.IsBoolean != 0:
		kind, choices = constant.Bool, append(choices, constant.MakeBool(false), constant.MakeBool(true))
	case basic&types.IsString != 0:
		kind, choices = constant.String, append(choices, constant.MakeString(""))
	default:
		for _, n := range usualNumbers {
			choices = append(choices, constant.MakeInt64(n))
		}
	}
	for _, x := range g.lib.comparedConstants(g.home) {
		fits := kind != constant.Int || t.scalar.IsFloat() || fitsInteger(x, t)
		if (x.Kind() == kind || x.Kind() == constant.Float && t.scalar.IsFloat()) && fits {
			choices = append(choices, x)
		}
	}
	if g.trial < min(len(choices), maxTrials/2) {
		return choices[g.trial]
	}
	return choices[rand.New(rand.NewPCG(uint64(g.trial), uint64(crc32.ChecksumIEEE([]byte(name))))).IntN(len(choices))]
}

// comparedConstants returns the constants in cases and comparisons, which steer
// the branches on const fields, from a package and those of its imports that are the user's.
func (l *library) comparedConstants(home *types.Package) []constant.Value {
	l.mu.Lock()
	defer l.mu.Unlock()
	own := l.packages[home.Path()]
	if own.compared != nil {
		return own.compared
	}
	own.compared = []constant.Value{}
	seen := map[string]bool{}
	for _, pkg := range append([]*types.Package{home}, home.Imports()...) {
		p := l.packages[pkg.Path()]
		if p == nil || pkg.Path() == kernelPath || builtinFiles[pkg.Path()] != "" {
			continue
		}
		for _, pos := range slices.Sorted(maps.Keys(p.funcs)) {
			f := importer{l}.checkBody(p, p.funcs[pos])
			for node := range ast.Preorder(f.decl) {
				for _, e := range comparands(node) {
					if x := f.info.Types[e].Value; x != nil && !seen[x.ExactString()] {
						seen[x.ExactString()], own.compared = true, append(own.compared, x)
					}
				}
			}
		}
	}
	return own.compared
}

func comparands(node ast.Node) []ast.Expr {
	switch node := node.(type) {
	case *ast.CaseClause:
		return node.List
	case *ast.BinaryExpr:
		if node.Op.Precedence() == token.EQL.Precedence() {
			return []ast.Expr{node.X, node.Y}
		}
	}
	return nil
}

func fitsInteger(x constant.Value, t *typ) bool {
	n, exact := constant.Int64Val(constant.ToInt(x))
	return exact && int64(t.scalar.Wrap(uint64(n))) == n
}

// count guesses a length.
func (g *guess) count(name string, limit int64) int {
	n, _ := constant.Int64Val(g.choose(name, intType))
	return int(min(max(n, 0), limit))
}

// unknownType is the leaf of an interface that a guess leaves open.
var unknownType = &conflict{}

// maxGuessDepth bounds the pointers and slices in a guess at a type that refers to itself.
const maxGuessDepth = 4

// guessKernel is unpackKernel for a sketch.
func (c *translator) guessKernel() place {
	c.binding.Scalars, c.binding.Views = nil, nil
	sketch := c.guess.sketch
	p, byPointer := sketch.Type.(*types.Pointer)
	if byPointer {
		sketch.Type = p.Elem()
	}
	u := unpacker{translator: c}
	t := c.lib.typ(c.relocate(sketch.Type))
	if named, ok := t.goType.(*types.Named); ok {
		c.setPos(named.Obj().Pos())
		c.guess.home = named.Obj().Pkg()
	}
	v := c.temporary(value{t: t, leaves: u.invent(nil, t, sketch, false)})
	v.readOnly = byPointer
	return c.placeOf(v)
}

// invent appends the leaves of a value that fits a sketch.
func (u *unpacker) invent(leaves []leaf, t *typ, s Sketch, isConstant bool) []leaf {
	switch u.supported(t); {
	case isConstant && (t.kind == scalarKind || t.kind == complexKind || t.kind == stringKind):
		if s.Value == nil {
			s.Value = u.guess.choose(u.path.String(), t)
		}
		return append(leaves, u.constant(s.Value, t).leaves...)
	case t.kind == scalarKind:
		if len(u.binding.Scalars) == maxScalars {
			u.refuseValue(errTooManyScalars)
		}
		u.binding.Scalars = append(u.binding.Scalars, t.scalar.Wrap(uint64(u.pinnedSize())))
		return append(leaves, u.number(t.scalar, "", false))
	case t.kind == viewKind, t.kind == sliceKind && !isConstant:
		if !u.supported(t.elem()).plain {
			u.refuseValue(elementsError(u.path, t.elem()))
		}
		if len(u.binding.Views) == maxViews {
			u.refuseValue(errTooManyViews)
		}
		u.binding.Views = append(u.binding.Views, View{Len: u.pinnedSize()})
		return append(leaves, u.view(t).leaves...)
	case t.kind == arrayKind && t.slots == 0:
		return leaves
	case t.isAggregate():
		return u.inventParts(leaves, t, s, isConstant)
	case t.kind == interfaceKind && s.Type != nil:
		held := u.lib.typ(u.relocate(s.Type))
		return append(leaves, u.temporary(value{t: held, leaves: u.invent(nil, held, s, isConstant)}))
	case t.kind == interfaceKind:
		return append(leaves, unknownType)
	case isConstant && (t.kind == sliceKind || t.kind == pointerKind):
		return append(leaves, u.inventReference(t, s).leaves...)
	case len(u.path) > 0 && u.path[0].field == resultsPath:
		panic(undecided)
	}
	kinds := map[kind]reflect.Kind{stringKind: reflect.String, pointerKind: reflect.Pointer, funcKind: reflect.Func}
	u.refuseValue(fieldError(u.path, t, kinds[t.kind]))
	return nil
}

// pinnedSize guesses an argument, which counts only if it sizes kernel.Shared.
func (u *unpacker) pinnedSize() int {
	if len(u.pinned) == 0 {
		return 1
	}
	return max(1, u.guess.count(u.path.String(), 64))
}

func (u *unpacker) inventParts(leaves []leaf, t *typ, s Sketch, isConstant bool) []leaf {
	pos := u.pos
	defer u.setPos(pos)
	for i := range t.parts() {
		u.spend()
		f, tagged := t.part(i), false
		if f.name == "_" {
			leaves = u.appendZero(leaves, f.t)
			continue
		}
		if under, ok := t.goType.Underlying().(*types.Struct); ok {
			tagged = isConstTag(reflect.StructTag(under.Tag(i)))
			if len(u.path) == 0 {
				u.setPos(under.Field(i).Pos())
			}
		}
		u.path = append(u.path, step{f.name, i})
		leaves = u.invent(leaves, f.t, s.Fields[f.name], isConstant || tagged)
		u.path = u.path[:len(u.path)-1]
	}
	return leaves
}

// inventReference guesses a slice or pointer in a const field.
func (u *unpacker) inventReference(t *typ, s Sketch) value {
	n := u.guess.count(u.path.String(), 4)
	if n == 0 && s.Fields == nil || len(u.path) > maxGuessDepth {
		return u.flatten(value{t: t})
	}
	if t.kind == pointerKind {
		u.path = append(u.path, step{})
		defer func() { u.path = u.path[:len(u.path)-1] }()
		return u.address(u.constantData(t.elem(), u.invent(nil, t.elem(), s, true)), t)
	}
	array := u.arrayOf(t.elem(), n)
	return u.sliceOfArray(u.constantData(array, u.invent(nil, array, Sketch{}, true)), t)
}

// refuseValue refuses a kernel that Bind would.
func (c *translator) refuseValue(e *valueError) { c.refuse(e.construct, e.remedy) }

// resultsPath starts the path of a guessed result, and is no field's name.
const resultsPath = "()"

// guessedMethod stands for a method of an interface whose value is unknown. It
// returns constants, as the real one may.
func (c *translator) guessedMethod(receiver place, from *types.Package, name string) callee {
	object, path, _ := types.LookupFieldOrMethod(receiver.t.goType, true, from, name)
	fn, ok := object.(*types.Func)
	if !ok || !types.IsInterface(fn.Signature().Recv().Type()) {
		return nil
	}
	if p := c.follow(receiver, path[:len(path)-1]); p.t.kind != interfaceKind || c.flatten(c.load(p)).leaves[0] != unknownType {
		return nil
	}
	return func([]value) (results []value) {
		for result := range fn.Signature().Results().Variables() {
			u := unpacker{translator: c, path: []step{{field: resultsPath}, {field: fmt.Sprint(name, len(results))}}}
			t := c.lib.typ(result.Type())
			if t.kind == sliceKind || t.kind == pointerKind { // the kernel may write through it
				panic(undecided)
			}
			results = append(results, value{t: t, leaves: u.invent(nil, t, Sketch{}, true)})
		}
		return results
	}
}
