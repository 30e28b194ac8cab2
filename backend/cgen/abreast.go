package cgen

import (
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// abreastItems is how many items go through a loop together: enough vectors to
// hide the latency of each trip, few enough that their variables stay in cache.
const abreastItems = 64

// commonLoop returns the one loop in the items of a parallel loop, if it is
// better turned inside out. A compiler cannot vectorise along a float that each
// trip hands to the next, but it can across items that all make the same trips.
func commonLoop(loop *ir.Instr, inside map[*ir.Instr]bool) *ir.Instr {
	at := slices.IndexFunc(loop.Body, func(in *ir.Instr) bool { return in.Op == ir.For })
	if at < 0 || !loop.Op.IsParallel() || loop.Op == ir.Groups || loop.Body[len(loop.Body)-1].Op != ir.Continue {
		return nil
	}
	inner := loop.Body[at]
	suits := !inside[inner.Args[0]] && !inside[inner.Args[1]] &&
		slices.ContainsFunc(inner.Params, func(p *ir.Instr) bool { return p.Type.IsFloat() })
	ir.Walk(loop.Body, func(in *ir.Instr) {
		switch {
		case in.Op.IsLoop() && in != inner, in.Op == ir.Break && in.Target == inner,
			isAccess(in) && in.Mem.Space == ir.Private: // the items take turns with one array
			suits = false
		}
	})
	if !suits {
		return nil
	}
	return inner
}

// abreast prints a parallel loop from lo to hi as batches of items. A batch runs
// the code before inner, then each trip of inner, then the rest, with the values
// that pass between these in arrays.
func (g *generator) abreast(loop, inner *ir.Instr, lo, hi string) {
	at := slices.Index(loop.Body, inner)
	before, after := loop.Body[:at], loop.Body[at+1:]
	index, trip, carried := loop.Params[0], inner.Params[0], inner.Params[1:]
	inInner, inAfter := g.inputs(inner.Body, before), g.inputs(after, before)
	kept := slices.Concat(carried, inInner)
	for _, v := range inAfter {
		if !slices.Contains(kept, v) {
			kept = append(kept, v)
		}
	}

	phase := func(load, save []*ir.Instr, code func()) {
		g.line("for (i32 slot = 0; slot < slots; slot++) {")
		g.define(index, "batch + slot")
		for _, v := range load {
			g.line("%s %[2]s = %[2]s_each[slot];", g.typeName(storedType(v)), g.variable(v))
		}
		code()
		for _, v := range save {
			g.line("%[1]s_each[slot] = %[1]s;", g.variable(v))
		}
		g.line("}")
	}
	g.line("{")
	defer g.line("}")
	for _, v := range kept {
		g.line("%s %s_each[%d];", g.typeName(storedType(v)), g.variable(v), abreastItems)
	}
	g.line("i32 slots;")
	g.line("for (%s batch = %s; batch < %s; batch += slots) {", g.typeName(storedType(index)), lo, operand(hi))
	g.line("slots = %s((u64)%s - (u64)batch, %d);", g.function(ir.Min, ir.Uint64), operand(hi), abreastItems)
	phase(nil, kept, func() {
		g.body(before, loop)
		g.carry(carried, inner.Args[2:])
	})
	g.countFrom(trip, g.as(inner.Args[0], storedType(trip)), g.as(inner.Args[1], storedType(trip)))
	phase(slices.Concat(carried, inInner), carried, func() { g.body(inner.Body, inner) })
	g.line("}")
	phase(slices.Concat(carried, inAfter), nil, func() { g.body(after, loop) })
	g.line("}")
}

// inputs returns the variables that code reads and an earlier part of its body defines.
func (g *generator) inputs(code, earlier []*ir.Instr) (values []*ir.Instr) {
	var read func(v *ir.Instr)
	read = func(v *ir.Instr) {
		source := v
		if v.Op == ir.Result {
			source = v.Target
		}
		switch {
		case g.inline[v]:
			for _, arg := range v.Args {
				read(arg)
			}
		case slices.Contains(earlier, source) && !slices.Contains(values, v):
			values = append(values, v)
		}
	}
	ir.Walk(code, func(in *ir.Instr) {
		for _, arg := range in.Args {
			read(arg)
		}
	})
	return values
}
