package compile

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"go/token"
	"math"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// maxUnrolledCopy is the most scalars that are copied or cleared one by one.
const maxUnrolledCopy = 64

// memories is a translator's account of the kernel's arrays.
type memories struct {
	tables map[tableKey]*ir.Memory
	// An array whose scope has ended is spare, and serves its declaration in the
	// next unrolled iteration or inlined call.
	inUse []usedArray
	spare map[arrayKey][]*ir.Memory
	// oldestReferrer is the least serial number of a variable that was given a
	// pointer of some kind in the innermost scope.
	oldestReferrer int
	// lastWrite is the ID of the latest write to each memory. Nil stands for any view.
	lastWrite map[*ir.Memory]int
	lastFence int
	writes    int
}

type tableKey struct {
	t    ir.Type
	data string
}

type arrayKey struct {
	pos  token.Pos
	t    *typ
	loop *parallelLoop
}

type usedArray struct {
	key arrayKey
	mem *ir.Memory
}

// space returns the space of an array that is declared here.
func (c *translator) space() ir.Space {
	switch {
	case c.parallel == nil:
		return ir.Shared
	case c.parallel.region.Op == ir.Groups:
		return ir.Group
	}
	return ir.Private
}

func (c *translator) addArray(name string, space ir.Space, elem ir.Type, size int) *ir.Memory {
	c.spendArrayBytes(size)
	mem := &ir.Memory{Name: cmp.Or(name, "array"), Space: space, Index: len(c.k.Arrays), Elem: elem, Size: size}
	c.k.Arrays = append(c.k.Arrays, mem)
	return mem
}

func (c *translator) zeroedArray(name string, pos token.Pos, t *typ) *ir.Memory {
	c.checkArraySize(t, 1)
	key := arrayKey{pos, t, c.parallel}
	zero := c.b.New(ir.Zero, ir.Void)
	if spare := c.spare[key]; len(spare) > 0 {
		zero.Mem, c.spare[key] = spare[0], spare[1:]
	} else {
		zero.Mem = c.addArray(name, c.space(), t.scalar, t.size)
	}
	c.inUse = append(c.inUse, usedArray{key, zero.Mem})
	c.emit(zero)
	return zero.Mem
}

// reclaiming runs body, and takes back the arrays that it declared unless a
// pointer to one may have got out.
func (c *translator) reclaiming(body func()) {
	used, declared, outer := len(c.inUse), c.declared, c.oldestReferrer
	c.oldestReferrer = math.MaxInt
	body()
	if c.oldestReferrer >= declared {
		for _, a := range c.inUse[used:] {
			c.spare[a.key] = append(c.spare[a.key], a.mem)
		}
		c.inUse = c.inUse[:used]
	}
	c.oldestReferrer = min(c.oldestReferrer, outer)
}

// access emits an operation on the scalar at a place in memory.
func (c *translator) access(op ir.Op, p place, operands ...*ir.Instr) *ir.Instr {
	t := p.t.scalar
	if op == ir.Store || op == ir.Update {
		t = ir.Void
	}
	in := c.b.New(op, t, append([]*ir.Instr{c.offsetOf(p)}, operands...)...)
	in.Mem = p.mem
	if op.Writes() {
		c.writes++
		c.lastWrite[c.aliasClass(p.mem)] = in.ID
	}
	return c.emit(in)
}

func (c *translator) aliasClass(mem *ir.Memory) *ir.Memory {
	if c.k.Overlap && mem.Space == ir.Global {
		return nil
	}
	return mem
}

// sameValue reports whether y, computed just now, is sure to equal x.
func (c *translator) sameValue(x, y *ir.Instr, depth int) bool {
	if x == y {
		return true
	}
	if depth == 0 || x.Op != y.Op || x.Type != y.Type || x.Mem != y.Mem ||
		!x.Op.IsPure() && (x.Op != ir.Load || max(c.lastWrite[c.aliasClass(x.Mem)], c.lastFence) > min(x.ID, y.ID)) {
		return false
	}
	// The builder orders the operands of a commutative operation by age.
	match := func(swap int) bool {
		for i, arg := range x.Args {
			if !c.sameValue(arg, y.Args[i^swap], depth-1) {
				return false
			}
		}
		return true
	}
	return match(0) || x.Op.Commutes() && match(1)
}

const sameValueDepth = 8

func (c *translator) storeInMemory(p place, x value) {
	switch {
	case x.leaves != nil || !p.t.isBig():
		c.storeLeaves(p, c.flatten(x).leaves, false)
	case p.t.kind == arrayKind:
		c.clear(c.elementsOf(p))
	default:
		for i := range p.t.parts() {
			c.storeInMemory(c.partOf(p, i), x.part(i))
		}
	}
}

// storeLeaves writes the first of leaves to a place in memory, which may be
// known to hold zeros.
func (c *translator) storeLeaves(p place, leaves []leaf, zeroed bool) {
	if p.t.slots == 0 {
		return
	}
	if p.t.kind != scalarKind {
		for i := range p.t.parts() {
			c.storeLeaves(c.partOf(p, i), leaves[p.t.part(i).slot:], zeroed)
		}
	} else if x := c.instr(leaves[0]); !zeroed || x.Op != ir.Const || x.Bits != 0 {
		c.access(ir.Store, p, x)
	}
}

// move copies between places that do not overlap.
func (c *translator) move(to, from place) {
	switch {
	case !to.t.isBig():
		c.store(to, c.load(from))
	case to.t.kind == arrayKind:
		c.moveElements(c.elementsOf(to), c.elementsOf(from), c.int(to.t.length))
	default:
		for i := range to.t.parts() {
			c.move(c.partOf(to, i), c.partOf(from, i))
		}
	}
}

func (c *translator) moveElements(to, from slice, n *ir.Instr) {
	c.each(n, to.first, from.first, func(i *ir.Instr) { c.move(c.element(to, i), c.element(from, i)) })
}

func (c *translator) clear(s slice) {
	c.each(s.len, s.first, s.first, func(i *ir.Instr) { c.store(c.element(s, i), value{t: s.first.t}) })
}

// isShort reports whether n elements are best copied one by one.
func isShort(n *ir.Instr, to, from place) bool {
	count, ok := n.Int()
	return ok && (to.mem == nil && from.mem == nil || count <= int64(maxUnrolledCopy/max(to.t.slots, 1)))
}

// each writes n elements, in any order.
func (c *translator) each(n *ir.Instr, to, from place, write func(i *ir.Instr)) {
	switch space := c.space(); {
	case to.t.slots == 0:
	case isShort(n, to, from):
		c.spendOn(int(n.Bits) * leavesPerElement)
		for i := range int(n.Bits) {
			write(c.int(i))
		}
	case space == ir.Private:
		c.repeat(c.siteAt(c.pos, loopSite), c.b.New(ir.For, ir.Void, c.int(0), n), func(j *join) { write(j.region.Params[0]) })
	default:
		op := ir.Threads
		if space == ir.Group {
			op = ir.Lanes
		}
		c.runParallel(op, []*ir.Instr{c.int(0), n}, func(index []*ir.Instr) { write(index[0]) })
	}
}

// copyElements is Go's copy, whose operands may overlap.
func (c *translator) copyElements(to, from slice) *ir.Instr {
	n := c.op(ir.Min, to.len, from.len)
	dst, src := to.first, from.first
	switch {
	case dst.t.slots == 0:
	case isShort(n, dst, src):
		c.spendOn(int(n.Bits) * leavesPerElement)
		values := make([]value, n.Bits)
		for i := range values {
			values[i] = c.load(c.element(from, c.int(i)))
		}
		for i, x := range values {
			c.store(c.element(to, c.int(i)), x)
		}
	case dst.mem == nil || src.mem == nil || !c.k.MayAlias(dst.mem, src.mem):
		c.moveElements(to, from, n)
	case dst.mem == src.mem:
		forwards := c.op(ir.Le, c.offsetOf(dst), c.offsetOf(src))
		last := c.op(ir.Sub, n, c.int(1))
		c.repeat(c.siteAt(c.pos, loopSite), c.b.New(ir.For, ir.Void, c.int(0), n), func(j *join) {
			i := j.region.Params[0]
			i = c.op(ir.Select, forwards, i, c.op(ir.Sub, last, i))
			c.store(c.element(to, i), c.load(c.element(from, i)))
		})
	default:
		c.refuse(fmt.Sprintf("copy from %s to %s, in a launch whose views overlap", src.mem.Name, dst.mem.Name),
			"write the loop, in the order that is right for them")
	}
	return n
}

// loadFromTable reads from an array of constants at a run-time offset.
func (c *translator) loadFromTable(leaves []leaf, p place, cells []leaf) []leaf {
	// Offsets count slots, so each type among the fields has a table of its own,
	// with an entry for every slot.
	c.spendOn((p.t.slots - 1) * len(cells))
	for slot, zero := range c.appendZero(nil, p.t) {
		t := c.instr(zero).Type
		data := make([]byte, 0, len(cells)*t.Size()+8)
		for _, x := range cells {
			data = binary.LittleEndian.AppendUint64(data, c.instr(x).Bits)[:len(data)+t.Size()]
		}
		key := tableKey{t, string(data)}
		if c.tables[key] == nil {
			c.tables[key] = c.addArray(p.v.name, ir.Constant, t, len(data))
			c.tables[key].Data = data
		}
		load := c.b.New(ir.Load, t, c.op(ir.Add, p.offset, c.int(p.at+slot)))
		load.Mem = c.tables[key]
		leaves = append(leaves, c.emit(load))
	}
	return leaves
}
