package compile

import (
	"encoding/binary"
	"fmt"
	"go/types"
	"reflect"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// An unpacker rebuilds a kernel's value from what a binder wrote.
type unpacker struct {
	*translator
	key  []byte
	path path
}

// unpackKernel declares the kernel's arguments and returns Run's receiver.
func (c *translator) unpackKernel() place {
	if c.guess != nil {
		return c.guessKernel()
	}
	u := unpacker{translator: c, key: []byte(c.binding.Key)}
	c.unchecked, c.k.FastMath = u.word() != 0, u.word() != 0
	byPointer := u.word() != 0
	v := c.temporary(u.dynamic(false))
	v.readOnly = byPointer
	return c.placeOf(v)
}

func (u *unpacker) word() uint64 {
	x, n := binary.Uvarint(u.key)
	u.key = u.key[n:]
	return x
}

func (u *unpacker) dynamic(constant bool) value {
	p := planByID(u.word())
	t := u.typeFor(p.typ)
	if named, ok := t.goType.(*types.Named); ok {
		u.setPos(named.Obj().Pos())
	}
	return value{t: t, leaves: u.unpack(nil, p, t, constant)}
}

// unpack appends the leaves of a value.
func (u *unpacker) unpack(leaves []leaf, p *plan, t *typ, constant bool) []leaf {
	u.match(p, t)
	switch {
	case p.scalar != ir.Void:
		for i := range t.slots {
			name := ""
			if t.kind == complexKind {
				name = "." + t.fields[i].name
			}
			leaves = append(leaves, u.number(p.scalar, name, constant))
		}
		return leaves
	case t.kind == viewKind, t.kind == sliceKind && !constant:
		u.match(p.elem, t.elem())
		return append(leaves, u.view(t).leaves...)
	case t.kind == structKind:
		first := len(leaves)
		for _, f := range p.fields {
			leaves = u.skipBlanks(leaves, t, first, f.index)
			leaves = u.part(leaves, step{field: f.name}, f.plan, t.fields[f.index].t, constant || f.constant)
		}
		return u.skipBlanks(leaves, t, first, len(t.fields))
	case t.kind == arrayKind:
		return u.elements(leaves, p.elem, t, constant)
	case t.kind == stringKind:
		n := u.word()
		s := string(u.key[:n])
		u.key = u.key[n:]
		return append(leaves, s)
	}
	return append(leaves, u.reference(p, t, constant).leaves...)
}

// skipBlanks appends zeros for the blank fields that come before field next of
// a struct whose leaves start at first.
func (u *unpacker) skipBlanks(leaves []leaf, t *typ, first, next int) []leaf {
	for _, f := range t.fields[:next] {
		if first+f.slot == len(leaves) {
			leaves = u.appendZero(leaves, f.t)
		}
	}
	return leaves
}

// reference unpacks an interface, or a slice or pointer in a const field.
func (u *unpacker) reference(p *plan, t *typ, constant bool) value {
	n := int(u.word())
	switch {
	case n == 0:
		return u.flatten(value{t: t})
	case t.kind == interfaceKind:
		return u.coerce(u.dynamic(constant), t)
	case t.kind == pointerKind:
		return u.address(u.constantData(t.elem(), u.part(nil, step{}, p.elem, t.elem(), true)), t)
	}
	array := u.arrayOf(t.elem(), n)
	return u.sliceOfArray(u.constantData(array, u.elements(nil, p.elem, array, true)), t)
}

func (u *unpacker) constantData(t *typ, leaves []leaf) place {
	v := u.temporary(value{t: t, leaves: leaves})
	v.name, v.readOnly = u.path.String(), true
	return u.placeOf(v)
}

func (u *unpacker) part(leaves []leaf, s step, p *plan, t *typ, constant bool) []leaf {
	u.path = append(u.path, s)
	leaves = u.unpack(leaves, p, t, constant)
	u.path = u.path[:len(u.path)-1]
	return leaves
}

func (u *unpacker) elements(leaves []leaf, elem *plan, array *typ, constant bool) []leaf {
	if elem.size == 0 { // the binder has skipped them
		return u.appendZero(leaves, array)
	}
	for i := range array.length {
		leaves = u.part(leaves, step{index: i}, elem, array.elem(), constant)
	}
	return leaves
}

// match makes sure that the source describes the type that the program holds.
func (u *unpacker) match(p *plan, t *typ) {
	u.supported(t)
	var same bool
	switch kind := p.typ.Kind(); {
	case p.isView:
		same = t.kind == viewKind
	case kind == reflect.Struct:
		same = t.kind == structKind && len(t.fields) == p.typ.NumField()
		for _, f := range p.fields {
			same = same && t.fields[f.index].name == f.name
		}
	case kind == reflect.Array:
		same = t.kind == arrayKind && t.length == p.typ.Len()
	default:
		same = p.scalar == t.scalar
	}
	if !same || t.plain && t.size != p.size {
		u.refuse(fmt.Sprintf("type %s in the program is not the %v of the registered source", p.name, t),
			"declare it at package level, and register the package with the pattern *.go")
	}
}

func (u *unpacker) number(t ir.Type, suffix string, constant bool) *ir.Instr {
	if constant {
		return u.b.Const(t, u.word())
	}
	index := len(u.k.Scalars)
	u.k.Scalars = append(u.k.Scalars, ir.Scalar{Name: u.path.String() + suffix, Type: t})
	return u.argument(u.b.Arg(index))
}

func (u *unpacker) view(t *typ) value {
	elem := t.elem()
	mem := &ir.Memory{Name: u.path.String(), Space: ir.Global, Index: len(u.k.Views), Elem: elem.scalar, ElemSize: elem.size}
	u.k.Views = append(u.k.Views, mem)
	n := u.argument(u.b.Len(mem))
	return u.sliceValue(t, slice{place{base: base{mem: mem}}, n, n})
}

// argument returns an Arg or Len, or the constant that it is pinned to.
func (u *unpacker) argument(in *ir.Instr) *ir.Instr {
	pin := pinOf(in)
	if !u.pinned[pin] {
		return in
	}
	pin.Bits = u.binding.pinned(pin)
	u.k.Pins = append(u.k.Pins, pin)
	return u.b.Const(in.Type, pin.Bits)
}

func pinOf(argument *ir.Instr) ir.Pin {
	if argument.Op == ir.Len {
		return ir.Pin{Index: argument.Mem.Index, View: true}
	}
	return ir.Pin{Index: int(argument.Bits)}
}

// pinInputs pins the arguments that x is computed from, and reports whether
// that makes it a constant.
func (c *translator) pinInputs(x *ir.Instr, seen map[*ir.Instr]bool) bool {
	switch {
	case seen[x] || x.Op == ir.Const:
		return true
	case x.Op == ir.Arg || x.Op == ir.Len:
		c.pinned[pinOf(x)] = true
		return true
	case !x.Op.IsPure():
		return false
	}
	seen[x] = true
	for _, arg := range x.Args {
		if !c.pinInputs(arg, seen) {
			return false
		}
	}
	return true
}
