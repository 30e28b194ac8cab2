package compile

import (
	"fmt"
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A base is what a slice or pointer points into: a memory, or else the cells of
// a variable. The zero base is that of an empty slice.
type base struct {
	mem *ir.Memory
	v   *variable
	// span is the array or scalar that goes to memory as a whole, if any does.
	span
}

// A place is where a value lies: at offset + at from the start of its base. In
// cells the unit is the slot. In memory it is the alignment of t, which for a
// scalar is its size, as the IR wants.
type place struct {
	base
	t      *typ
	offset *ir.Instr // nil for none
	step   int       // divides offset
	at     int
}

// A slice is a value of slice or view type, taken apart.
type slice struct {
	first    place
	len, cap *ir.Instr
}

// maxSelect is the most elements among which a run-time index may choose
// without their array going to memory.
const maxSelect = 8

func (c *translator) placeOf(v *variable) place { return enter(place{base: base{v: v}, t: v.t}) }

func wholeOf(mem *ir.Memory, t *typ) place { return place{base: base{mem: mem}, t: t} }

// enter notes that a place in cells has reached something that can go to
// memory, and follows it there if it has gone.
func enter(p place) place {
	if p.mem != nil || p.root != nil && p.root.plain {
		return p
	}
	inner := span{p.lo + p.at, p.t}
	for _, h := range p.v.homes {
		if h.lo == inner.lo && p.t.plain && h.root.slots == p.t.slots && (p.v.cells == nil || h.root.kind == p.t.kind) {
			return place{base: base{h.mem, p.v, h.span}, t: p.t}
		}
	}
	if p.t.kind == arrayKind || p.t.kind == scalarKind {
		p.span, p.at = inner, 0
	}
	return p
}

// partOf returns the place of a field, or of an element at a constant index.
func (c *translator) partOf(p place, i int) place {
	f := p.t.part(i)
	if p.mem == nil {
		p.t, p.at = f.t, p.at+f.slot
		return enter(p)
	}
	ratio := p.t.align / f.t.align
	if p.offset != nil {
		p.offset = c.op(ir.Mul, p.offset, c.int(ratio))
	}
	p.t, p.at = f.t, p.at*ratio+f.offset/f.t.align
	return p
}

// advance moves a place on by n values of its type.
func (c *translator) advance(p place, n *ir.Instr) place {
	stride := p.t.slots
	if p.mem != nil {
		stride = p.t.size / p.t.align
	}
	return c.displace(p, n, stride)
}

// displace keeps constants apart from the rest, so that neighbouring places
// share one offset.
func (c *translator) displace(p place, n *ir.Instr, stride int) place {
	if n.Op == ir.Const || stride == 0 {
		p.at += int(n.Bits) * stride
		return p
	}
	if n.Op == ir.Add && n.Args[1].Op == ir.Const {
		n, p.at = n.Args[0], p.at+int(n.Args[1].Bits)*stride
	}
	n = c.op(ir.Mul, n, c.int(stride))
	if p.offset != nil {
		n = c.op(ir.Add, p.offset, n)
	}
	for rest := p.step; rest != 0; {
		stride, rest = rest, stride%rest
	}
	p.offset, p.step = n, stride
	return p
}

func (c *translator) offsetOf(p place) *ir.Instr {
	if p.offset == nil {
		return c.int(p.at)
	}
	return c.op(ir.Add, p.offset, c.int(p.at))
}

// element returns the place of s[i], for an index that has been checked.
func (c *translator) element(s slice, i *ir.Instr) place { return c.reach(c.advance(s.first, i)) }

// reach readies for access a place that a slice or pointer has given.
func (c *translator) reach(p place) place {
	switch {
	case p.mem != nil:
		return p
	case p.v == nil && p.t.slots == 0:
		return c.placeOf(c.temporary(value{t: p.t}))
	case p.v == nil, p.offset == nil && p.root != nil && (p.at < 0 || p.at+p.t.slots > p.root.slots):
		c.fail("index out of range")
	case p.offset != nil && (p.root == nil || !p.root.plain):
		c.needConstant(fmt.Sprintf("a value of type %v is chosen at run time", p.t),
			"index what holds slices, views, pointers or interfaces by constants, or choose an offset into one slice")
	}
	return enter(p)
}

func (c *translator) address(p place, pointer *typ) value {
	return value{t: pointer, leaves: []leaf{p.base, c.offsetOf(p)}}
}

func (c *translator) pointee(x value) place {
	b, ok := c.known(x).(base)
	if !ok {
		c.fail("nil pointer dereference")
	}
	return c.displace(place{base: b, t: c.supported(x.t.elem())}, c.instr(x.leaves[1]), 1)
}

func (c *translator) deref(x value) place { return c.reach(c.pointee(x)) }

func (c *translator) sliceOf(x value) slice {
	x = c.flatten(x)
	return slice{c.pointee(x), c.instr(x.leaves[2]), c.instr(x.leaves[3])}
}

func (c *translator) sliceValue(t *typ, s slice) value {
	return value{t: t, leaves: []leaf{s.first.base, c.offsetOf(s.first), s.len, s.cap}}
}

func (c *translator) elementsOf(array place) slice {
	n := c.int(array.t.length)
	array.t = array.t.elem()
	return slice{array, n, n}
}

func (c *translator) sliceOfArray(array place, t *typ) value {
	return c.sliceValue(t, c.elementsOf(array))
}

// cell returns the first cell of a place that has no offset.
func (p place) cell() cell { return cell{p.v, p.lo + p.at} }

func (c *translator) checkLive(v *variable) {
	if v.ended {
		c.refuse(fmt.Sprintf("%v is used through a pointer, slice, closure or interface after the branch, loop or function that made it has ended", v),
			"declare it further out, or return it by value")
	}
}

// isScattered reports whether some of a place in cells may lie in memory.
func (p place) isScattered() bool {
	return len(p.v.homes) > 0 && p.t.isAggregate() && (p.root == nil || !p.root.plain)
}

func (c *translator) load(p place) value {
	if p.mem != nil && p.t.isBig() {
		snapshot := c.zeroedArray("copy", c.pos, p.t)
		c.move(wholeOf(snapshot, p.t), p)
		return value{t: p.t, snapshot: snapshot}
	}
	return value{t: p.t, leaves: c.loadLeaves(make([]leaf, 0, p.t.slots), p)}
}

func (c *translator) loadLeaves(leaves []leaf, p place) []leaf {
	switch {
	case p.t.slots == 0:
		return leaves
	case p.mem != nil && p.t.kind == scalarKind:
		return append(leaves, c.access(ir.Load, p))
	case p.mem != nil || p.isScattered():
		for i := range p.t.parts() {
			leaves = c.loadLeaves(leaves, c.partOf(p, i))
		}
		return leaves
	}
	c.checkLive(p.v)
	if p.offset != nil {
		return c.loadChosen(leaves, p)
	}
	c.spendOn(p.t.slots)
	return append(leaves, p.v.cells[p.lo+p.at:][:p.t.slots]...)
}

// loadChosen reads cells at an offset that is known only at run time.
func (c *translator) loadChosen(leaves []leaf, p place) []leaf {
	cells := p.v.cells[p.lo:][:p.root.slots]
	c.spendOn(len(cells))
	zero := c.appendZero(nil, p.t)
	var choices []int
	for at := (p.at%p.step + p.step) % p.step; at+len(zero) <= len(cells) && len(choices) <= maxSelect; at += p.step {
		offset := int64(at - p.at)
		if (ir.Range{Lo: offset, Hi: offset}).Within(p.offset.Range) &&
			slices.EqualFunc(cells[at:at+len(zero)], zero, func(x, y leaf) bool { return c.instr(x).Type == c.instr(y).Type }) {
			choices = append(choices, at)
		}
	}
	switch {
	case len(choices) > 2 && !slices.ContainsFunc(cells, func(x leaf) bool { return c.instr(x).Op != ir.Const }):
		return c.loadFromTable(leaves, p, cells)
	case len(choices) > maxSelect:
		c.demote(p)
		for _, x := range zero {
			leaves = append(leaves, c.unknown(c.instr(x).Type))
		}
		return leaves
	case len(choices) == 0: // a check has failed by now
		return append(leaves, zero...)
	}
	for slot := range zero {
		x := c.instr(cells[choices[0]+slot])
		for _, at := range choices[1:] {
			x = c.op(ir.Select, c.op(ir.Eq, p.offset, c.int(at-p.at)), c.instr(cells[at+slot]), x)
		}
		leaves = append(leaves, x)
	}
	return leaves
}

// demote sends the array or scalar around p to memory, from the next pass on.
func (c *translator) demote(p place) {
	if s := p.v.site; !slices.Contains(s.inMemory, p.span) {
		s.inMemory = append(s.inMemory, p.span)
	}
	c.learnt++
	// Knowing no more of it than the next pass will lets this one learn what follows.
	for slot := p.lo; slot < p.lo+p.root.slots; slot++ {
		if in, ok := p.v.cells[slot].(*ir.Instr); ok && in.Op != ir.Invalid {
			p.v.cells[slot] = c.unknown(in.Type)
		}
	}
}

func (c *translator) checkWritable(p place) {
	switch {
	case p.v != nil && p.v.readOnly && p.v.name != "":
		c.refuse(fmt.Sprintf("a write to %v, which the kernel holds in a const field", p.v), "copy it to a variable or, for a result, use a slice or view that is not const")
	case p.v != nil && p.v.readOnly:
		name := "a field"
		for _, f := range p.v.t.fields {
			if f.slot <= p.cell().slot && p.mem == nil {
				name = "field " + f.name
			}
		}
		c.refuse("a write to "+name+" of a kernel that is passed by pointer", "copy it to a variable or, for a result, make it a slice or a view, as in k.Sum[0] += x")
	case p.mem == nil:
		c.checkLive(p.v)
	}
}

func (c *translator) store(p place, x value) {
	x = c.coerce(x, p.t)
	if p.t.slots == 0 {
		return
	}
	c.checkWritable(p)
	switch {
	case p.mem != nil && p.root != nil && p.root.kind == scalarKind && c.isOuter(p.v):
		c.refuse(fmt.Sprintf("%v is assigned inside a parallel loop, and elsewhere updated atomically", p.v), "use kernel.AtomicSwap, or assign it outside the loop")
	case x.snapshot != nil:
		c.move(p, wholeOf(x.snapshot, x.t))
	case p.mem != nil:
		c.storeInMemory(p, x)
	case p.offset != nil, c.isOuter(p.v) && p.inArray():
		c.demote(p)
	case p.isScattered(), c.isOuter(p.v) && p.t.isAggregate():
		for i := range p.t.parts() {
			c.store(c.partOf(p, i), x.part(i))
		}
	case c.isOuter(p.v):
		c.storeOuter(p, x)
	default:
		p.v.nameLeaves(x)
		for i, leaf := range c.flatten(x).leaves {
			c.set(cell{p.v, p.lo + p.at + i}, leaf)
		}
	}
}

// inArray reports whether p lies in an array that could go to memory.
func (p place) inArray() bool { return p.root != nil && p.root.plain && p.root.kind == arrayKind }

// inSharedMemory reports whether p lies in memory that other items or blocks can reach.
func (p place) inSharedMemory() bool { return p.mem != nil && p.mem.Space != ir.Private }
