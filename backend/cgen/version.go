package cgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// versions prints a loop twice: a fast version that leaves out the checks in
// unchecked and runs if all the tests hold, and a plain one. The tests themselves
// report nothing: the plain version finds the fault, if there is one.
func (g *generator) versions(tests []string, loop, unchecked *ir.Instr, fast, plain func()) {
	if len(tests) == 0 {
		fast()
		return
	}
	g.line("if (%s) {", strings.Join(tests, " &\n"+strings.Repeat("  ", g.depth+2)))
	g.copied, g.unchecked = definedIn(loop), definedIn(unchecked)
	g.copiedLoops++
	fast()
	g.copied, g.unchecked = nil, nil
	g.line("} else {")
	plain()
	g.line("}")
}

// count prints a loop whose first Param runs from lo up to hi in one thread.
// An innermost one has a version without checks, which a compiler can vectorise.
func (g *generator) count(loop *ir.Instr, lo, hi string) {
	plain := func() {
		g.countFrom(loop.Params[0], lo, hi)
		g.body(loop.Body, loop)
		g.line("}")
	}
	inside := definedIn(loop)
	tested, fast, start, end := loop, plain, lo, hi
	if inner := commonLoop(loop, inside); inner != nil {
		tested, fast = inner, func() { g.abreast(loop, inner, lo, hi) }
		start, end = g.value(inner.Args[0]), g.value(inner.Args[1])
	}
	if g.copied == nil && !holdsLoop(tested) {
		if tests, ok := g.rangeTests(tested, inside, []axis{newAxis(tested.Params[0], start, end)}); ok {
			g.versions(tests, loop, tested, fast, plain)
			return
		}
	}
	plain()
}

// countFrom opens a loop whose index runs from lo up to hi.
func (g *generator) countFrom(index *ir.Instr, lo, hi string) {
	g.line("for (%s %[2]s = %s; %[2]s < %[4]s; %[2]s++) {", g.typeName(storedType(index)), g.variable(index), lo, operand(hi))
}

// definedIn returns the values and instructions that exist only inside a loop along its first axis.
func definedIn(loop *ir.Instr) map[*ir.Instr]bool {
	inside := map[*ir.Instr]bool{}
	for i, p := range loop.Params {
		inside[p] = i == 0 || loop.Op == ir.For
	}
	ir.Walk(loop.Body, func(in *ir.Instr) {
		for _, v := range slices.Concat([]*ir.Instr{in}, in.Params, in.Results) {
			inside[v] = true
		}
	})
	return inside
}

func holdsLoop(loop *ir.Instr) (found bool) {
	ir.Walk(loop.Body, func(in *ir.Instr) { found = found || in.Op.IsLoop() })
	return found
}

// An axis is a loop's index, which runs from start to start + steps. Both are C expressions of type u64.
type axis struct {
	index        *ir.Instr
	start, steps string
}

func newAxis(index *ir.Instr, lo, hi string) axis {
	return axis{index, "(u64)" + operand(lo), fmt.Sprintf("(u64)%s - (u64)%s - 1", operand(hi), operand(lo))}
}

// innerAxes adds the indices of the loops inside a loop whose bounds are the same throughout it.
func (g *generator) innerAxes(loop *ir.Instr, inside map[*ir.Instr]bool, axes []axis) []axis {
	ir.Walk(loop.Body, func(in *ir.Instr) {
		if in.Op != ir.For && in.Op != ir.Lanes {
			return
		}
		lo, fixedLo := g.affine(ir.Linearize(in.Args[0]), inside, nil, maxFactors)
		hi, fixedHi := g.affine(ir.Linearize(in.Args[1]), inside, nil, maxFactors)
		if fixedLo && fixedHi {
			axes = append(axes, newAxis(in.Params[0], lo.first, hi.first))
		}
	})
	return axes
}

// rangeTests returns a test for each check in a loop, which shows ahead of the
// loop that it holds all along the axes. It fails if a check would remain,
// since a second version would then double the code for little.
func (g *generator) rangeTests(loop *ir.Instr, inside map[*ir.Instr]bool, axes []axis) (tests []string, ok bool) {
	var calls [][]string
	ok = true
	ir.Walk(loop.Body, func(check *ir.Instr) {
		if check.Op != ir.Check || !ok {
			return
		}
		bound := ir.Linearize(check.Args[1])
		if check.Fault.Kind == ir.SliceFault {
			bound.Const++
		}
		index, affineIndex := g.affine(ir.Linearize(check.Args[0]), inside, axes, maxFactors)
		limit, fixedLimit := g.affine(bound, inside, nil, maxFactors)
		args := []string{index.first, limit.first}
		for i, a := range axes {
			if slope := index.slopes[i]; slope != "" {
				args = append(args, slope, a.steps)
			}
		}
		ok = affineIndex && fixedLimit && len(index.slopes) <= maxAxes
		calls = append(calls, args)
	})
	if !ok {
		return nil, false
	}
	for _, args := range calls {
		if test := g.staysBelow(len(args)/2-1) + "(" + strings.Join(args, ", ") + ")"; !slices.Contains(tests, test) {
			tests = append(tests, test)
		}
	}
	return tests, true
}

// maxAxes keeps the sum of an index's reaches, each of up to 2^61, from wrapping more than once.
const maxAxes = 3

// staysBelow returns the helper that tests an index which moves along so many axes.
func (g *generator) staysBelow(axes int) string {
	params := []string{"u64 first, u64 limit"}
	lines := []string{
		"// Whether an index stays below limit, as each axis adds its stride to it up to steps times.",
		"u64 low = first, high = first, large = 0;",
	}
	for i := range axes {
		params = append(params, fmt.Sprintf("u64 stride%d, u64 steps%[1]d", i))
		lines = append(lines,
			fmt.Sprintf("large |= (stride%d + 0x80000000u) >> 32 | steps%[1]d >> 30;", i),
			fmt.Sprintf("const i64 reach%d = (i64)(i32)stride%[1]d * (i32)steps%[1]d;", i),
			fmt.Sprintf("low += reach%d < 0 ? reach%[1]d : 0;", i),
			fmt.Sprintf("high += reach%d < 0 ? 0 : reach%[1]d;", i))
	}
	return g.helper("bool", fmt.Sprint("stays_below", axes), strings.Join(params, ", "), func() []string {
		return append(lines, "return (large == 0) & (low <= first) & (first <= high) & (high < limit);")
	})
}

// An affine value is first at the start of every axis, and rises by its slope
// with each step along one. These are C expressions, in wrapping 64-bit arithmetic.
type affine struct {
	first  string
	slopes map[int]string // by axis
}

// maxFactors bounds the nesting of products in a test. An index into a box takes two.
const maxFactors = 4

// affine writes a sum in terms that can be computed ahead of a loop, if only the axes change it there.
func (g *generator) affine(sum ir.Linear, inside map[*ir.Instr]bool, axes []axis, factors int) (affine, bool) {
	total := affine{slopes: map[int]string{}}
	for _, t := range sum.Terms {
		term, ok := g.affineTerm(t.Value, inside, axes, factors)
		if !ok {
			return affine{}, false
		}
		total.first = plus(total.first, g.scaled(t.Scale, term.first))
		for i, slope := range term.slopes {
			total.slopes[i] = plus(total.slopes[i], g.scaled(t.Scale, slope))
		}
	}
	if sum.Const != 0 || total.first == "" {
		total.first = plus(total.first, "(u64)"+g.literal(ir.Int64, uint64(sum.Const)))
	}
	return total, true
}

func (g *generator) affineTerm(v *ir.Instr, inside map[*ir.Instr]bool, axes []axis, factors int) (affine, bool) {
	switch i := slices.IndexFunc(axes, func(a axis) bool { return a.index == v }); {
	case i >= 0:
		return affine{axes[i].start, map[int]string{i: g.literal(ir.Uint64, 1)}}, true
	case !inside[v]:
		return affine{first: g.as(v, ir.Uint64)}, true
	case v.Op != ir.Mul || v.Type != ir.Int64 || factors == 0:
		return affine{}, false
	}
	x, okX := g.affine(ir.Linearize(v.Args[0]), inside, axes, factors-1)
	y, okY := g.affine(ir.Linearize(v.Args[1]), inside, axes, factors-1)
	if len(y.slopes) > 0 {
		x, y = y, x
	}
	x.first = operand(x.first) + " * " + operand(y.first)
	for i, slope := range x.slopes {
		x.slopes[i] = operand(slope) + " * " + operand(y.first)
	}
	return x, okX && okY && len(y.slopes) == 0
}

// plus adds to a sum, which may be empty.
func plus(sum, term string) string { return strings.TrimPrefix(sum+" + "+term, " + ") }

// scaled multiplies a u64 by a constant.
func (g *generator) scaled(scale int64, text string) string {
	if scale == 1 {
		return operand(text)
	}
	return g.literal(ir.Int64, uint64(scale)) + " * " + operand(text)
}
