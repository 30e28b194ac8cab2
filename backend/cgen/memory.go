package cgen

import (
	"fmt"
	"math"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// inMemory returns the type in which memory holds a value of type t.
func inMemory(t ir.Type) ir.Type {
	if t == ir.Bool || t == ir.Void {
		return ir.Uint8
	}
	return t
}

// declaredType returns the type of a memory's C elements. A table holds bits,
// since C has no constant for a given NaN.
func declaredType(m *ir.Memory) ir.Type {
	if m.Space == ir.Constant {
		return unsigned(inMemory(m.Elem))
	}
	return inMemory(m.Elem)
}

// length returns the number of C elements in an array, or in one group's or thread's part.
func (g *generator) length(m *ir.Memory) int {
	if n := g.owned[m]; n != 0 {
		return int(n)
	}
	return padded(m.Size) / declaredType(m).Size()
}

// copies returns how many groups have an array of their own in shared memory.
func (g *generator) copies(m *ir.Memory) int {
	if m.Space == ir.Group && g.space(m) == ir.Shared {
		return g.block.size / g.group.size
	}
	return 1
}

// base returns the first element of a memory.
func (g *generator) base(m *ir.Memory) string {
	if m.Space == ir.Constant {
		return "tables." + memoryName(m)
	}
	if g.copies(m) > 1 {
		return fmt.Sprintf("(%s + warp * %d)", memoryName(m), g.length(m))
	}
	return memoryName(m)
}

// element returns the element of type t that an access names.
func (g *generator) element(in *ir.Instr, t ir.Type) string {
	m, index := in.Mem, in.Args[0]
	base, space := g.base(m), g.space(m)
	if t != declaredType(m) {
		pointer := g.dialect.qualifier[space] + g.typeName(t)
		if space == ir.Constant {
			pointer = "const " + pointer
		}
		base = "((" + pointer + "*)" + base + ")"
	}
	if g.owned[m] != 0 {
		i := g.parallel.Params[0]
		stride, rest := split(index, i)
		if len(rest.Terms) == 0 {
			return fmt.Sprintf("%s[%d]", base, rest.Const)
		}
		return fmt.Sprintf("%s[%s - %d * %s]", base, operand(g.as(index, ir.Int32)), stride, g.as(i, ir.Int32))
	}
	// A GPU saves registers and instructions on a 32-bit index. A CPU's
	// vectoriser would lose sight of the stride behind the cut.
	if g.block.size > 1 && (space != ir.Global || !g.kernel.Wide) {
		return base + "[" + g.narrowIndex(index) + "]"
	}
	return base + "[" + g.value(index) + "]"
}

// narrowIndex returns an index that is under 2^31 in 32 bits. A positive constant in it is added
// after the cut, where that cannot overflow, so that the compiler can make it part of the instruction.
func (g *generator) narrowIndex(index *ir.Instr) string {
	if index.Op == ir.Add && index.Type == ir.Int64 {
		if offset, fixed := index.Args[1].Int(); fixed && 0 < offset && offset <= math.MaxInt32 {
			return fmt.Sprintf("%s + %d", operand(g.as(index.Args[0], ir.Int32)), offset)
		}
	}
	return g.as(index, ir.Int32)
}

// access prints an operation on memory.
func (g *generator) access(in *ir.Instr) {
	if in.Op == ir.Zero {
		g.zero(in.Mem)
		return
	}
	t, space := inMemory(accessType(in)), g.space(in.Mem)
	if space == ir.Constant && t.IsFloat() {
		g.define(in, g.fromBits(g.element(in, unsigned(t)), t))
		return
	}
	element := g.element(in, t)
	var args []string
	for _, arg := range in.Args[1:] {
		args = append(args, g.as(arg, t))
	}
	old := expr{element, t}
	switch {
	case in.Op == ir.Load:
	case space == ir.Private:
		g.modify(in, old, args)
		return
	case in.Op == ir.Store:
		g.line("%s%s = %s;", g.leader(), element, args[0])
		return
	case in.Op == ir.CompareSwap:
		old.text = fmt.Sprintf("%s(&%s, %s, %s)", g.compareSwap(t, space), element, args[0], args[1])
	default:
		old.text = fmt.Sprintf("%s(&%s, %s)", g.atomic(in.Combine, t, space), element, args[0])
	}
	switch {
	case in.Op != ir.Load && !g.read[in]:
		g.line("%s%s;", g.leader(), old.text)
	case g.broadcasts(in, g.team):
		g.broadcast(in, old)
	default:
		g.define(in, g.cast(old, storedType(in)))
	}
}

// modify prints a write to an element that no other thread can reach.
func (g *generator) modify(in *ir.Instr, element expr, args []string) {
	if in.Type != ir.Void {
		g.define(in, g.cast(element, storedType(in)))
	}
	switch t := element.typ; in.Op {
	case ir.Store:
		g.line("%s = %s;", element.text, args[0])
	case ir.CompareSwap:
		g.line("if (%s == %s) %s = %s;", g.toBits(element.text, t), operand(g.toBits(args[0], t)), element.text, args[1])
	default:
		g.line("%s = %s;", element.text, g.combine(in.Combine, t, element.text, args[0]))
	}
}

func (g *generator) zero(m *ir.Memory) {
	first, step := "0", 1
	if g.space(m) == ir.Shared {
		first, step = g.team.rank, g.team.size
	}
	g.line("for (u32 at = %s; at < %d; at += %d) %s[at] = 0;", first, g.length(m), step, g.base(m))
}
