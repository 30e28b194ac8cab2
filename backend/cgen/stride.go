package cgen

import (
	"fmt"
	"math"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A GPU reaches its bandwidth only with several loads in flight in each thread, and no load can
// pass a check. So a short loop over which threads stride has a version without checks, unrolled.
const (
	maxUnrolled  = 64  // instructions in a body
	maxVersioned = 400 // past this, a second version costs more time to compile than it saves
	unrolledLaps = 4
)

func instructions(loop *ir.Instr) (n int) {
	ir.Walk(loop.Body, func(*ir.Instr) { n++ })
	return n
}

// strideTests returns the tests for the fast version of a loop over which threads stride, if it gets one.
func (g *generator) strideTests(loop *ir.Instr, axes []axis) (tests []string, ok bool) {
	// A group's lanes mostly take one lap, so their checks are tested for all the groups at once.
	if instructions(loop) > maxVersioned || loop.Op != ir.Groups && holdsLoop(loop) {
		return nil, false
	}
	if g.copied != nil {
		return nil, loop.Op == ir.Lanes // whose checks are gone already
	}
	inside := definedIn(loop)
	for _, index := range loop.Params {
		inside[index] = true
	}
	tests, ok = g.rangeTests(loop, inside, g.innerAxes(loop, inside, axes))
	return tests, ok && (loop.Op != ir.Lanes || len(tests) == 0)
}

// laps opens a loop of so many laps. With a signed counter, the compiler knows how far apart their items lie.
func (g *generator) laps(loop *ir.Instr, t ir.Type, laps string, unroll bool) {
	if unroll && instructions(loop) <= maxUnrolled {
		g.line("#pragma unroll %d", unrolledLaps)
	} else {
		g.line("#pragma unroll 1")
	}
	g.line("for (%s lap = 0; lap < (%[1]s)%s; lap++) {", typeNames[t], operand(laps))
}

// deal prints a loop that deals out items in turn to the given number of takers, which the variable rank numbers.
func (g *generator) deal(in *ir.Instr, rank string, takers int) {
	index, n := in.Params[0], in.Args[1]
	t := storedType(index)
	item := func(text string) {
		g.define(index, "("+typeNames[t]+")"+text)
		g.body(in.Body, in)
		g.line("}")
	}
	switch {
	case takers == 1:
		g.count(in, "0", g.as(n, t))
		return
	case n.Range.Lo == int64(takers) && n.Range.Hi == int64(takers):
		g.line("{")
		item(rank)
		return
	case n.Range.Hi <= int64(takers):
		g.line("if ((i32)%s < %s) {", rank, g.value(n))
		item(rank)
		return
	}
	// An unsigned sum has room for the step past the end.
	laps := fmt.Sprintf("(%s + %d - %s) / %d", g.extent(in, 0, unsigned(t)), takers-1, rank, takers)
	count, fixed := n.Int()
	if fixed && count%int64(takers) == 0 {
		laps = g.literal(t, uint64(count)/uint64(takers))
	}
	version := func(fast bool) func() {
		return func() {
			g.laps(in, t, laps, fast && (fixed || in.Op == ir.Threads))
			item(fmt.Sprintf("%s + lap * %d", rank, takers))
		}
	}
	if tests, ok := g.strideTests(in, []axis{newAxis(index, "0", g.value(n))}); ok {
		g.versions(tests, in, in, version(true), version(false))
	} else {
		version(false)()
	}
}

// stride prints the loops in which a block's threads take the items of its share.
func (g *generator) stride(s share) {
	in, size := s.loop, g.block.size
	// Each thread takes the items that leave its number as their remainder, so a warp's are aligned wherever the share starts.
	g.line("const %s begin = first + ((thread - first) & %d);", typeNames[s.t], size-1)
	g.line("if (begin < last) {")
	defer g.line("}")
	plain := func() {
		g.line("for (%s item = begin; item < last; item += %d) {", typeNames[s.t], size)
		g.defineFrom(s, 0)
		g.body(in.Body, in)
		g.line("}")
	}
	axes := []axis{newAxis(in.Params[0], g.position(s, 0, "first"), g.position(s, 0, "last"))}
	fast := g.strideAlong
	if len(in.Params) > 1 {
		axes, fast = nil, g.strideAcross
		for i, index := range in.Params {
			axes = append(axes, newAxis(index, g.value(in.Args[2*i]), g.value(in.Args[2*i+1])))
		}
	}
	tests, ok := g.strideTests(in, axes)
	if !ok {
		plain()
		return
	}
	if len(in.Params) > 1 {
		tests = append(tests, fmt.Sprintf("(total <= %d)", math.MaxInt32))
	}
	if len(tests) > 0 { // which one lap would not repay
		tests[0] = fmt.Sprintf("share > %d && %s", size, tests[0])
	}
	g.versions(tests, in, in, func() { fast(s) }, plain)
}

// strideAlong prints the fast loop over one axis.
func (g *generator) strideAlong(s share) {
	t := ir.Int32
	if s.t == ir.Uint64 {
		t = ir.Uint64
	}
	g.laps(s.loop, t, fmt.Sprintf("(last - begin - 1) / %d + 1", g.block.size), true)
	g.line("const %s item = (%[1]s)begin + lap * %d;", typeNames[t], g.block.size)
	g.defineFrom(s, 0)
	g.body(s.loop.Body, s.loop)
	g.line("}")
}

// strideAcross prints the fast loop over a box of under 2^31 items. It
// divides only once, and then steps from item to item with carries.
func (g *generator) strideAcross(s share) {
	in, size := s.loop, g.block.size
	names := []string{"x", "y", "z"}[:len(in.Params)]
	start, step := "(u32)begin", fmt.Sprint(size, "u")
	for i, name := range names {
		wrap := ""
		if i < len(names)-1 {
			wrap = " % (u32)n" + name
		}
		g.line("u32 at_%s = %s%s;", name, start, wrap)
		g.line("const u32 by_%s = %s%s;", name, step, wrap)
		start, step = start+" / (u32)n"+name, step+" / (u32)n"+name
	}
	g.laps(in, ir.Int32, fmt.Sprintf("(last - begin - 1) / %d + 1", size), true)
	for i, name := range names {
		g.define(in.Params[i], g.position(s, i, "at_"+name))
	}
	for i, name := range names {
		g.line("at_%s += by_%[1]s;", name)
		if i > 0 {
			g.line("if (at_%s >= (u32)n%[1]s) { at_%[1]s -= (u32)n%[1]s; at_%s++; }", names[i-1], name)
		}
	}
	g.body(in.Body, in)
	g.line("}")
}
