package cgen

import (
	"fmt"
	"math"
	"strings"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// parallelLoop prints a parallel loop and its reductions.
func (g *generator) parallelLoop(in *ir.Instr) {
	for _, r := range in.Results {
		g.line("%s %s = %s;", g.typeName(r.Type), g.variable(r), g.literal(r.Type, ir.Identity(r.Combine, r.Type)))
	}
	depth, team, loop, parallel, groups := g.depth, g.team, g.loop, g.parallel, g.groups
	g.team, g.loop, g.parallel = nil, in, in
	if g.votes && in.Op != ir.Groups { // a failed lane still comes to its group's barriers
		g.line("if (!failed) {")
	} else {
		g.line("{")
	}
	switch {
	case in.Op == ir.Elements:
		g.elements(in)
	case in.Op != ir.Groups:
		g.deal(in, team.rank, team.size)
	default:
		g.team, g.groups = g.group, in
		g.deal(in, "warp", g.block.size/g.group.size)
	}
	for g.depth > depth {
		g.line("}")
	}
	g.team, g.loop, g.parallel, g.groups = team, loop, parallel, groups

	if name := g.label("report", in); g.labels[name] {
		g.line("if (false) { %s: %s; failed = true; }", name, g.report())
	}
	g.land("end", in)
	g.reduce(in)
}

// extent returns the number of iterations along one axis, in the unsigned type t.
func (g *generator) extent(in *ir.Instr, axis int, t ir.Type) string {
	lo, hi := in.Args[2*axis], in.Args[2*axis+1]
	text := g.as(hi, t)
	if lo.Range != (ir.Range{}) {
		text += " - " + g.as(lo, t)
	}
	if hi.Range.Lo < lo.Range.Hi {
		text = fmt.Sprintf("%s < %s ? %s : 0", g.value(lo), g.value(hi), text)
	}
	return operand(text)
}

// A share is a block's part of an Elements loop, as kernel.Block.Elements takes it: the items from
// first up to last of the range, flattened. Those variables, and the sizes nx, ny and nz, are of type t.
type share struct {
	loop *ir.Instr
	t    ir.Type
}

// elements prints, but for their closing braces, the loops over the block's share of a range.
func (g *generator) elements(in *ir.Instr) {
	s, most := share{in, ir.Uint32}, 1.0
	for axis := range in.Params {
		most *= max(float64(in.Args[2*axis+1].Range.Hi)-float64(in.Args[2*axis].Range.Lo), 1)
	}
	if most > math.MaxInt32 {
		s.t = ir.Uint64
	}
	name, sizes := typeNames[s.t], []string{"nx", "ny", "nz"}[:len(in.Params)]
	for axis, size := range sizes {
		g.line("const %s %s = %s;", name, size, g.extent(in, axis, s.t))
	}
	least := g.function(ir.Min, s.t)
	g.line("const %s total = %s, share = (total + (u32)blocks - 1) / (u32)blocks;", name, strings.Join(sizes, " * "))
	g.line("const %s first = %[2]s(share * (u32)block, total), last = %[2]s(first + share, total);", name, least)
	switch {
	case g.block.size > 1:
		g.stride(s)
	case len(sizes) == 1:
		g.count(in, g.position(s, 0, "first"), g.position(s, 0, "last"))
	default: // a row at a time, so that the inner loop can be vectorised
		g.line("for (%s item = first; item < last; item += nx - item %% nx) {", name)
		g.line("const %s from = item %% nx, to = %s(nx, from + (last - item));", name, least)
		g.defineFrom(s, 1)
		g.count(in, g.position(s, 0, "from"), g.position(s, 0, "to"))
	}
}

// position returns the index along an axis that lies offset past its start.
func (g *generator) position(s share, axis int, offset string) string {
	stored, lo := storedType(s.loop.Params[axis]), s.loop.Args[2*axis]
	text := g.cast(expr{offset, s.t}, stored)
	if lo.Range != (ir.Range{}) {
		text = g.combine(ir.Add, stored, g.as(lo, stored), text)
	}
	return text
}

// defineFrom defines the indices of the variable item, from an axis on.
func (g *generator) defineFrom(s share, axis int) {
	offsets := [][]string{{"item"}, {"item % nx", "item / nx"}, {"item % nx", "item / nx % ny", "item / nx / ny"}}[len(s.loop.Params)-1]
	for ; axis < len(offsets); axis++ {
		g.define(s.loop.Params[axis], g.position(s, axis, offsets[axis]))
	}
}

// accumulate adds to the thread's own part of a reduction.
func (g *generator) accumulate(in *ir.Instr) {
	r := in.Target
	sum, x := g.variable(r), g.as(in.Args[0], r.Type)
	next := g.combine(r.Combine, r.Type, sum, x)
	if g.block.size == 1 && r.Type.IsFloat() && operators[r.Combine] != "" {
		name := g.typeName(r.Type)
		next = g.helper(name, fmt.Sprintf("accumulate_%v_%s", r.Combine, name), fmt.Sprintf("%[1]s x, %[1]s y", name), func() []string {
			return []string{
				"// The order of a reduction is open, which lets the compiler vectorise it.",
				"#if __clang_major__ >= 12", "#pragma clang fp reassociate(on)", "#endif",
				"return " + g.combine(r.Combine, r.Type, "x", "y") + ";",
			}
		}) + "(" + sum + ", " + x + ")"
	}
	g.line("%s%s = %s;", g.leader(), sum, next)
}
