package compile

import (
	"go/token"
	"go/types"
	"sync"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A kind says how values of a type are held: by which leaves, in which order.
type kind uint8

const (
	unsupportedKind kind = iota
	scalarKind           // an *ir.Instr
	complexKind          // its two parts, which are its fields
	structKind           // its fields
	arrayKind            // its elements
	sliceKind            // a base, and an offset, length and capacity
	viewKind             // as a slice
	pointerKind          // a base or nil, and an offset
	stringKind           // a string
	funcKind             // a *closure or nil
	interfaceKind        // the *variable that holds the dynamic value, or nil
	blockKind            // nothing
	groupKind            // its index
	nilKind              // nothing
)

// A typ is a type with no type parameters left in it. Identical types have one typ.
type typ struct {
	goType types.Type
	id     int
	kind   kind
	// scalar is the type of every leaf of a plain type, or Void if they differ.
	scalar ir.Type
	slots  int  // the number of leaves
	plain  bool // holds only numbers and booleans, and so can lie in memory
	// size and align are in bytes, and set for plain types.
	size, align int
	length      int // of an array
	fields      []field
	// elem returns the element type of an array, slice, view or pointer. It is
	// found on demand, since a type may refer to itself.
	elem func() *typ
	// culprit is the unsupported type that this one is or holds, and culpritPos
	// the field or declaration that brings it in.
	culprit    types.Type
	culpritPos token.Pos
}

type field struct {
	name         string
	t            *typ
	slot, offset int
}

var basicScalars = map[types.BasicKind]ir.Type{
	types.Bool: ir.Bool,
	types.Int:  ir.Int64, types.Int8: ir.Int8, types.Int16: ir.Int16, types.Int32: ir.Int32, types.Int64: ir.Int64,
	types.Uint: ir.Uint64, types.Uint8: ir.Uint8, types.Uint16: ir.Uint16, types.Uint32: ir.Uint32, types.Uint64: ir.Uint64,
	types.Uintptr: ir.Uint64, types.Float32: ir.Float32, types.Float64: ir.Float64,
}

// sizes lays out types as Go does on every 64-bit processor.
var sizes = types.SizesFor("gc", "amd64")

// basicTypes, by kind, are the same in every library.
var basicTypes = func() (all [types.UntypedNil + 1]*typ) {
	for basic := range types.BasicKind(len(all)) {
		t := &typ{goType: types.Typ[basic], id: int(basic), slots: 1}
		switch scalar, isScalar := basicScalars[basic]; {
		case isScalar:
			t.kind, t.plain, t.scalar, t.size, t.align = scalarKind, true, scalar, scalar.Size(), scalar.Size()
		case basic == types.Complex64, basic == types.Complex128:
			half := all[basic-types.Complex64+types.Float32]
			t.kind, t.slots, t.plain, t.scalar, t.size, t.align = complexKind, 2, true, half.scalar, 2*half.size, half.size
			t.fields = []field{{"real", half, 0, 0}, {"imag", half, 1, half.size}}
		case basic == types.String:
			t.kind = stringKind
		case basic == types.UntypedNil:
			t.kind, t.slots = nilKind, 0
		default:
			t.culprit = t.goType
		}
		all[basic] = t
	}
	return all
}()

var (
	boolType    = basicTypes[types.Bool]
	intType     = basicTypes[types.Int]
	uint64Type  = basicTypes[types.Uint64]
	float32Type = basicTypes[types.Float32]
	float64Type = basicTypes[types.Float64]
	nilType     = basicTypes[types.UntypedNil]
	blockType   = &typ{kind: blockKind}
	funcType    = &typ{kind: funcKind, slots: 1}
)

func (t *typ) String() string {
	return types.TypeString(t.goType, (*types.Package).Name)
}

// parts returns the number of fields or elements of an aggregate.
func (t *typ) parts() int { return t.length + len(t.fields) }

func (t *typ) part(i int) field {
	if t.kind == arrayKind {
		e := t.elem()
		return field{t: e, slot: i * e.slots, offset: i * e.size}
	}
	return t.fields[i]
}

func (t *typ) isAggregate() bool {
	return t.kind == structKind || t.kind == arrayKind || t.kind == complexKind
}

// isBig reports whether a loop, rather than a line per scalar, copies the type in memory.
func (t *typ) isBig() bool { return t.plain && t.slots > maxUnrolledCopy }

// arrayOf returns the type of the array behind a slice.
func (j *job) arrayOf(elem *typ, n int) *typ {
	key := arrayType{elem, n}
	if j.arrays[key] == nil {
		j.arrays[key] = &typ{goType: types.NewArray(elem.goType, int64(n))}
		j.arrays[key].describeArray(elem, n)
	}
	return j.arrays[key]
}

type arrayType struct {
	elem   *typ
	length int
}

func (l *library) typ(goType types.Type) *typ {
	if t, ok := l.known.Load(goType); ok {
		return t.(*typ)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.intern(goType)
	l.known.Store(goType, t)
	return t
}

// intern returns the one typ of all types identical to goType. The caller holds l.mu.
func (l *library) intern(goType types.Type) *typ {
	plain := types.Default(types.Unalias(goType))
	// Only the outline is spelled: aliases give identical types different texts.
	outline := ""
	switch t := plain.(type) {
	case *types.Named:
		outline = t.Obj().Name()
	case *types.Basic: // messages say int32 and uint8, never rune and byte
		return basicTypes[t.Kind()]
	}
	for _, t := range l.spelled[outline] {
		if types.Identical(t.goType, plain) {
			return t
		}
	}
	t := l.describe(plain)
	t.id = len(basicTypes) + l.described
	l.described++
	l.spelled[outline] = append(l.spelled[outline], t)
	return t
}

func (l *library) onDemand(goType types.Type) func() *typ {
	return sync.OnceValue(func() *typ { return l.typ(goType) })
}

func (l *library) describe(goType types.Type) *typ {
	t := &typ{goType: goType, slots: 1}
	if named, ok := goType.(*types.Named); ok {
		t.culpritPos = named.Obj().Pos()
		if pkg := named.Obj().Pkg(); pkg != nil && pkg.Path() == kernelPath {
			switch named.Obj().Name() {
			case "Block":
				t.kind, t.slots = blockKind, 0
				return t
			case "Group":
				t.kind = groupKind
				return t
			case "View":
				t.kind, t.slots, t.elem = viewKind, 4, l.onDemand(named.TypeArgs().At(0))
				return t
			}
		}
	}
	switch under := goType.Underlying().(type) {
	case *types.Basic:
		basic := basicTypes[under.Kind()]
		t.kind, t.slots, t.plain, t.scalar, t.size, t.align, t.fields = basic.kind, basic.slots, basic.plain, basic.scalar, basic.size, basic.align, basic.fields
	case *types.Struct:
		l.describeStruct(t, under)
	case *types.Array:
		t.describeArray(l.intern(under.Elem()), int(under.Len()))
	case *types.Slice:
		t.kind, t.slots, t.elem = sliceKind, 4, l.onDemand(under.Elem())
	case *types.Pointer:
		t.kind, t.slots, t.elem = pointerKind, 2, l.onDemand(under.Elem())
	case *types.Signature:
		t.kind = funcKind
	case *types.Interface:
		if isComplete(under) {
			t.kind = interfaceKind
		}
	}
	if t.kind == unsupportedKind {
		t.culprit = goType
	}
	return t
}

// isComplete reports whether all that an interface embeds is in the registered source.
func isComplete(t *types.Interface) bool {
	for embedded := range t.EmbeddedTypes() {
		if inner, ok := embedded.Underlying().(*types.Interface); !ok || !isComplete(inner) {
			return false
		}
	}
	return true
}

// maxTypeBytes is what a processor addresses. Larger types would overflow the counts of a typ.
const maxTypeBytes = 1 << 48

func (t *typ) describeArray(elem *typ, n int) {
	if unit := max(elem.size, elem.slots); n < 0 || unit > 0 && int64(n) > maxTypeBytes/int64(unit) {
		t.culprit = t.goType
		return
	}
	t.kind, t.length, t.elem = arrayKind, n, func() *typ { return elem }
	t.slots, t.size, t.align, t.plain, t.scalar = n*elem.slots, n*elem.size, elem.align, elem.plain, elem.scalar
	t.culprit, t.culpritPos = elem.culprit, elem.culpritPos
}

func (l *library) describeStruct(t *typ, under *types.Struct) {
	t.kind, t.slots, t.plain = structKind, 0, true
	var vars []*types.Var
	for v := range under.Fields() {
		f := field{name: v.Name(), t: l.intern(v.Type()), slot: t.slots}
		if t.slots == 0 {
			t.scalar = f.t.scalar
		} else if f.t.slots > 0 && f.t.scalar != t.scalar {
			t.scalar = ir.Void
		}
		if t.culprit == nil && f.t.culprit != nil {
			t.culprit, t.culpritPos = f.t.culprit, f.t.culpritPos
			if !t.culpritPos.IsValid() {
				t.culpritPos = v.Pos()
			}
		}
		t.slots, t.plain = t.slots+f.t.slots, t.plain && f.t.plain
		t.fields, vars = append(t.fields, f), append(vars, v)
	}
	if t.plain {
		t.size, t.align = int(sizes.Sizeof(under)), int(sizes.Alignof(under))
		for i, offset := range sizes.Offsetsof(vars) {
			t.fields[i].offset = int(offset)
		}
	}
}
