package cgen

import (
	"fmt"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// leader returns the prefix that keeps a statement to one thread of the team.
func (g *generator) leader() string {
	if g.team == nil || g.team.size == 1 {
		return ""
	}
	return "if (" + g.team.rank + " == 0) "
}

// barrier makes the team meet, and leave together if one of it has failed.
func (g *generator) barrier() {
	d, leave := g.dialect, "return"
	if g.votes && g.team != g.block {
		leave = "goto " + g.jump("end", g.groups)
	}
	switch {
	case g.team.warp:
		g.line("%s;", d.groupBarrier)
		if g.votes {
			g.line("if (%s) %s;", fmt.Sprintf(d.groupVote, "failed"), leave)
		}
	case !g.votes:
		g.line("%s;", d.barrier)
	case d.barrierVote != "":
		g.line("if (%s) %s;", fmt.Sprintf(d.barrierVote, "failed"), leave)
	default:
		g.flags = true
		vote := g.helper("bool", "barrier_any", "bool failed, "+d.qualifier[ir.Shared]+"u32* flags, u32* turn", func() []string {
			return []string{
				"// Barriers use the two flags in turn, so none is set while a slow thread may still read it.",
				"*turn ^= 1;",
				"if (failed) " + fmt.Sprintf(d.atomics[ir.Or].of(ir.Uint32), "&flags[*turn]", "1u") + ";",
				d.barrier + ";",
				"return flags[*turn] != 0;",
			}
		})
		g.line("if (%s(failed, flags, &turn)) %s;", vote, leave)
	}
	if g.votes { // The compiler cannot tell, and drops the tests of it that follow.
		g.line("failed = false;")
	}
}

// reduce gives every thread of the team the whole of each of a loop's reductions.
func (g *generator) reduce(loop *ir.Instr) {
	if g.block.size == 1 {
		return
	}
	for i, r := range loop.Results {
		if i == 0 && g.beforeReduce[loop] {
			g.barrier()
		}
		sum := g.variable(r)
		if g.team.warp {
			g.line("%s = %s(%[1]s);", sum, g.warpReducer(r.Combine, r.Type))
			continue
		}
		if i > 0 {
			g.line("%s;", g.dialect.barrier)
		}
		g.line("%s = %s(%[1]s, exchange, thread);", sum, g.blockReducer(r.Combine, r.Type))
	}
}

func (g *generator) warpReducer(op ir.Op, t ir.Type) string {
	name := g.typeName(t)
	return g.helper(name, fmt.Sprintf("warp_%v_%s", op, name), name+" x", func() []string {
		if t.Size() == 8 && isBitwise(op) {
			return []string{fmt.Sprintf("return (u64)%s((u32)((u64)x >> 32)) << 32 | %[1]s((u32)x);", g.warpReducer(op, ir.Uint32))}
		}
		var lines []string
		if form := g.dialect.groupReduce32; form != "" && t.IsInt() && t.Size() == 4 && op != ir.Mul {
			lines = append(lines, fmt.Sprintf(form, op, reducedType(op, t)))
		}
		return append(lines,
			fmt.Sprintf("for (u32 span = %d; span > 0; span /= 2) {", g.group.size/2),
			fmt.Sprintf("  %s y = %s;", name, g.fromBits(fmt.Sprintf(g.dialect.groupXor, g.toBits("x", t), "span"), t)),
			"  x = "+g.combine(op, t, "x", "y")+";",
			"}",
			"return x;")
	})
}

func isBitwise(op ir.Op) bool { return op == ir.And || op == ir.Or || op == ir.Xor }

// reducedType returns PTX's name for a 32-bit integer type in a reduction.
func reducedType(op ir.Op, t ir.Type) string {
	switch {
	case isBitwise(op):
		return "b32"
	case t.IsSigned():
		return "s32"
	}
	return "u32"
}

func (g *generator) blockReducer(op ir.Op, t ir.Type) string {
	g.exchanges = true
	name, d := g.typeName(t), g.dialect
	params := fmt.Sprintf("%s x, %su64* exchange, u32 thread", name, d.qualifier[ir.Shared])
	return g.helper(name, fmt.Sprintf("block_%v_%s", op, name), params, func() []string {
		next := g.combine(op, t, "x", g.exchanged("other", t))
		if g.group.warp {
			return []string{
				"x = " + g.warpReducer(op, t) + "(x);",
				fmt.Sprintf("if (thread %% %[1]d == 0) exchange[thread / %[1]d] = %s;", g.group.size, g.toBits("x", t)),
				d.barrier + ";",
				"x = " + g.exchanged("0", t) + ";",
				fmt.Sprintf("for (u32 other = 1; other < %d; other++) x = %s;", g.exchangeWords(), next),
				"return x;",
			}
		}
		return []string{
			"exchange[thread] = " + g.toBits("x", t) + ";",
			d.barrier + ";",
			fmt.Sprintf("for (u32 span = %d; span > 0; span /= 2) {", g.block.size/2),
			"  if (thread < span) {",
			"    u32 other = thread + span;",
			"    x = " + next + ";",
			"    exchange[thread] = " + g.toBits("x", t) + ";",
			"  }",
			"  " + d.barrier + ";",
			"}",
			"return " + g.exchanged("0", t) + ";",
		}
	})
}

// exchangeWords returns the length of the shared array through which a block's threads pass values.
func (g *generator) exchangeWords() int {
	if g.group.warp {
		return g.block.size / g.group.size
	}
	return g.block.size
}

// exchanged returns the value of type t in one word of that array.
func (g *generator) exchanged(index string, t ir.Type) string {
	return g.fromBits(g.cast(expr{"exchange[" + index + "]", ir.Uint64}, wordOf(t)), t)
}

// broadcast defines v in every thread of the team as e, which only the leader evaluates.
func (g *generator) broadcast(v *ir.Instr, e expr) {
	bits := g.toBits(e.text, e.typ)
	if g.team.warp {
		e.text = g.fromBits(fmt.Sprintf(g.dialect.groupFirst, g.team.rank+" == 0 ? "+bits+" : 0"), e.typ)
	} else {
		g.exchanges = true
		g.line("%sexchange[0] = %s;", g.leader(), bits)
		g.line("%s;", g.dialect.barrier)
		e.text = g.exchanged("0", e.typ)
	}
	g.define(v, g.cast(e, storedType(v)))
}
