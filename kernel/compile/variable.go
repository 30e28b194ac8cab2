package compile

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A leaf is the smallest part of a value; a kind says which leaves make one. It
// is an *ir.Instr, something known while compiling, or a *conflict or
// *reduction, which may be copied but not used.
type leaf any

// A value is the result of an expression. With neither leaves nor a snapshot it
// is the zero value.
type value struct {
	t      *typ
	leaves []leaf
	// snapshot holds a big value, and belongs to nothing else.
	snapshot *ir.Memory
}

// A conflict stands for leaves that differ between paths and cannot be chosen
// among at run time.
type conflict struct {
	name string
	pos  ir.Pos
}

// A variable holds a value as leaves, but for the parts that are in memory.
type variable struct {
	name     string
	t        *typ
	cells    []leaf
	homes    []home
	site     *site
	serial   int // older variables have lower ones
	readOnly bool
	// ended is set when the region that declared it closes, and hides its values.
	ended bool
}

// A span is the part of a variable that starts at a slot.
type span struct {
	lo   int
	root *typ
}

type home struct {
	span
	mem *ir.Memory
}

// A cell is one leaf of a variable.
type cell struct {
	v    *variable
	slot int
}

func (x cell) get() leaf { return x.v.cells[x.slot] }

// A change pairs a cell with another value than it has now.
type change struct {
	cell
	leaf leaf
}

// maxCells is the most scalars that a variable starts out holding as leaves.
const maxCells = 4096

// declare makes a variable, and puts it in scope.
func (c *translator) declare(object types.Object, x value) *variable {
	t := c.supported(c.fn.resolve(object.Type()))
	v := c.newVariable(object.Name(), object.Pos(), c.coerce(x, t))
	c.names = &name{object, v, c.names}
	return v
}

func (c *translator) temporary(x value) *variable { return c.newVariable("", c.pos, x) }

func (c *translator) newVariable(name string, pos token.Pos, x value) *variable {
	v := &variable{name: name, t: x.t, site: c.visit(siteKey{c.site, pos, variableSite, x.t}), serial: c.declared}
	c.declared++
	c.live = append(c.live, v)
	v.site.variable = v
	whole := span{0, x.t}
	switch {
	case x.snapshot != nil:
		v.homes = []home{{whole, x.snapshot}}
	case x.leaves == nil && x.t.plain && x.t.slots > maxCells:
		v.homes = []home{{whole, c.zeroedArray(name, pos, x.t)}}
	default:
		c.spendCells(x.t.slots)
		if v.cells = slices.Clone(x.leaves); x.leaves == nil {
			v.cells = c.flatten(x).leaves
		}
		v.nameLeaves(x)
		for _, s := range v.site.inMemory {
			h := home{s, c.zeroedArray(name, pos, s.root)}
			v.homes = append(v.homes, h)
			if x.leaves != nil {
				c.storeLeaves(wholeOf(h.mem, s.root), x.leaves[s.lo:], true)
			}
		}
	}
	return v
}

func (v *variable) nameLeaves(x value) {
	if len(x.leaves) == 0 || v.t.isAggregate() {
		return
	}
	switch first := x.leaves[0].(type) {
	case *ir.Instr:
		if first.Name == "" && !first.Op.IsLeaf() {
			first.Name = v.name
		}
	case base:
		if first.mem != nil && first.mem.Name == unnamedShared && v.name != "" {
			first.mem.Name = v.name
		}
	}
}

func (v *variable) String() string { return cmp.Or(v.name, "a value") }

func (c *translator) lookup(id *ast.Ident) *variable {
	object := c.fn.info.Uses[id]
	for n := c.names; n != nil; n = n.outer {
		if n.object == object {
			return n.v
		}
	}
	c.at(id.Pos())
	c.refuse("package variable "+id.Name+" cannot be used in a kernel",
		"make it a constant, a field of the kernel, or a function that returns an array")
	return nil
}

func (c *translator) set(x cell, to leaf) {
	old := x.get()
	if old == to {
		return
	}
	if x.v.serial < c.logBelow {
		c.trail = append(c.trail, change{x, old})
	}
	if _, isNumber := to.(*ir.Instr); !isNumber {
		c.oldestReferrer = min(c.oldestReferrer, x.v.serial)
	}
	x.v.cells[x.slot] = to
}

// undo takes back the writes on the trail from mark on.
func (c *translator) undo(mark int) {
	for _, old := range slices.Backward(c.trail[mark:]) {
		old.v.cells[old.slot] = old.leaf
	}
	c.trail = c.trail[:mark]
}

// changes returns the new values that the writes from mark on have left in the
// variables older than the given serial number.
func (c *translator) changes(mark, olderThan int) []change {
	c.spendOn(len(c.trail[mark:]) * leavesPerChange)
	var changes []change
	seen := map[cell]bool{}
	for _, old := range c.trail[mark:] {
		if old.v.serial < olderThan && !seen[old.cell] {
			seen[old.cell] = true
			if now := old.get(); now != old.leaf {
				changes = append(changes, change{old.cell, now})
			}
		}
	}
	return changes
}

// cellsOf returns the cells that a loop is known to change.
func (c *translator) cellsOf(loop *site) []cell {
	var cells []cell
	for _, x := range loop.changes {
		if v := x.site.variable; x.site.pass == c.pass && v != nil && x.slot < len(v.cells) && !v.ended {
			cells = append(cells, cell{v, x.slot})
		}
	}
	return cells
}

func (c *translator) learnChange(loop *site, x cell) {
	loop.changes = append(loop.changes, siteCell{x.v.site, x.slot})
	c.learnt++
}

// use returns a leaf that is about to be looked at.
func (c *translator) use(x leaf) leaf {
	switch x := x.(type) {
	case *conflict:
		if x == unknownType {
			panic(undecided)
		}
		c.needConstant(fmt.Sprintf("which array, function or type %s stands for is decided at run time, at %v", x.name, x.pos),
			"choose an offset into one array instead, or decide by a const field")
	case *reduction:
		c.misused(x.cell, fmt.Sprintf("%v is read inside the parallel loop that accumulates into it", x.cell.v),
			"read it after the loop, or use an atomic")
	}
	return x
}

func (c *translator) instr(x leaf) *ir.Instr {
	if in, ok := x.(*ir.Instr); ok {
		return in
	}
	return c.use(x).(*ir.Instr)
}

// number returns the instruction of a scalar value.
func (c *translator) number(x value) *ir.Instr { return c.instr(c.flatten(x).leaves[0]) }

// known returns the first leaf of a value that is not a number.
func (c *translator) known(x value) leaf { return c.use(c.flatten(x).leaves[0]) }

func single(t *typ, x leaf) value { return value{t: t, leaves: []leaf{x}} }

// flatten returns x as leaves.
func (c *translator) flatten(x value) value {
	switch {
	case x.leaves != nil:
		return x
	case x.t.slots > 16*maxCells:
		c.refuse(fmt.Sprintf("a value of type %v is too large to take apart", x.t), "declare its arrays as variables of their own, and pass slices of them")
	case x.snapshot != nil:
		return value{t: x.t, leaves: c.loadLeaves(nil, wholeOf(x.snapshot, x.t))}
	}
	c.spendOn(x.t.slots)
	return value{t: x.t, leaves: c.appendZero(make([]leaf, 0, x.t.slots), x.t)}
}

func (c *translator) appendZero(leaves []leaf, t *typ) []leaf {
	switch t.kind {
	case scalarKind:
		return append(leaves, c.b.Const(t.scalar, 0))
	case sliceKind, viewKind:
		return append(leaves, base{}, c.int(0), c.int(0), c.int(0))
	case pointerKind:
		return append(leaves, nil, c.int(0))
	case stringKind:
		return append(leaves, "")
	case funcKind, interfaceKind:
		if c.guess != nil && t.kind == interfaceKind { // it may stand in for a type parameter
			return append(leaves, unknownType)
		}
		return append(leaves, nil)
	case groupKind:
		return append(leaves, c.int(0))
	}
	if t.slots == 0 { // it may have any number of parts
		return leaves
	}
	if t.kind == arrayKind {
		return append(leaves, slices.Repeat(c.appendZero(nil, t.elem()), t.length)...)
	}
	for i := range t.parts() {
		leaves = c.appendZero(leaves, t.part(i).t)
	}
	return leaves
}

// part returns a field or element of a flat or zero value.
func (x value) part(i int) value {
	f := x.t.part(i)
	if x.leaves == nil {
		return value{t: f.t}
	}
	return value{t: f.t, leaves: x.leaves[f.slot : f.slot+f.t.slots]}
}

// coerce makes the conversion that an assignment implies.
func (c *translator) coerce(x value, t *typ) value {
	switch {
	case x.t == nil || x.t.kind == nilKind:
		return value{t: t}
	case t.kind == interfaceKind && x.t.kind != interfaceKind:
		return single(t, c.temporary(x))
	}
	x.t = t
	return x
}
