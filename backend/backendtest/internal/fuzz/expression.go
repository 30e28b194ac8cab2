package fuzz

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/guanaco-hpc/guanaco/backend/backendtest/internal/fuzz/harness"
)

type kind uint8

const (
	integer kind = iota
	float
	boolean
	record
)

type typ struct {
	name   string
	field  string // of harness.Args
	kind   kind
	bits   int
	signed bool
}

var (
	int8Type    = &typ{"int8", "Int8", integer, 8, true}
	uint8Type   = &typ{"uint8", "Uint8", integer, 8, false}
	int16Type   = &typ{"int16", "Int16", integer, 16, true}
	uint16Type  = &typ{"uint16", "Uint16", integer, 16, false}
	int32Type   = &typ{"int32", "Int32", integer, 32, true}
	uint32Type  = &typ{"uint32", "Uint32", integer, 32, false}
	intType     = &typ{"int", "Int", integer, 64, true}
	uint64Type  = &typ{"uint64", "Uint64", integer, 64, false}
	float32Type = &typ{"float32", "Float32", float, 32, true}
	float64Type = &typ{"float64", "Float64", float, 64, true}
	boolType    = &typ{name: "bool", field: "Bool", kind: boolean}
	recordType  = &typ{name: "harness.Record", kind: record}

	integers = []*typ{int8Type, uint8Type, int16Type, uint16Type, int32Type, uint32Type, intType, uint64Type}
	numbers  = append([]*typ{float32Type, float64Type}, integers...)

	recordFields = []place{
		{field: ".A", t: int8Type}, {field: ".B", t: uint16Type}, {field: ".C", t: int32Type}, {field: ".D", t: float32Type},
		{field: ".E[0]", t: uint32Type}, {field: ".E[2]", t: uint32Type}, {field: ".F", t: intType}, {field: ".G", t: float64Type},
		{field: ".H", t: boolType},
	}
)

func (t *typ) isAtomic() bool { return t.bits >= 32 }

func (g *generator) number() *typ {
	if g.chance(75) {
		return pick(g, g.types...)
	}
	return pick(g, numbers...)
}

func (g *generator) integer() *typ {
	if t := g.number(); t.kind == integer {
		return t
	}
	return pick(g, intType, int32Type, pick(g, integers...))
}

func (g *generator) scalar() *typ { return harness.Pick(g.chance(10), boolType, g.number()) }

// literal returns an untyped constant that fits a type.
func (g *generator) literal(t *typ) string {
	n, spare := harness.Integer[int64](g.Rand), 64-t.bits
	switch {
	case t.kind == boolean:
		return pick(g, "true", "false")
	case t.kind == float:
		return pick(g, "0", "1", "-1", "2", "0.5", "-0.25", "0.1", "3", "1e-30", "1e30", fmt.Sprint(n))
	case t.signed:
		return fmt.Sprint(n << spare >> spare)
	}
	return fmt.Sprint(uint64(n) << spare >> spare)
}

// operand returns an expression or, as expr never does, a Go constant.
func (g *generator) operand(t *typ, depth int) string {
	if t.kind != record && g.chance(25) {
		return t.name + "(" + g.literal(t) + ")"
	}
	return g.expr(t, depth)
}

// pair returns two operands of which at most one is a Go constant, since Go
// refuses constant expressions that overflow.
func (g *generator) pair(t *typ, depth int) (x, y string) {
	x, y = g.expr(t, depth), g.operand(t, depth-g.IntN(2))
	if t.kind == integer && depth <= 1 && g.chance(12) { // many rules need one value twice
		y = fmt.Sprintf("(%s %s %s)", x, pick(g, "&", "&", "+", "-", "|"), pick(g, y, "1", "15"))
	}
	if g.chance(25) {
		return y, x
	}
	return x, y
}

// expr returns an expression with no side effects, that needs no parentheses.
func (g *generator) expr(t *typ, depth int) string {
	if !g.uniform && g.chance(6) {
		g.uniform = true
		defer func() { g.uniform = false }()
	}
	switch {
	case depth <= 0 || t.kind == record || g.chance(12):
		return g.leaf(t, depth)
	case t.kind == boolean:
		return g.condition(depth)
	case g.chance(20):
		from := g.scalar()
		return g.convert(t, from, g.expr(from, depth-g.IntN(2)))
	case g.chance(6):
		x, y := g.pair(t, depth-1)
		c := pick(g, g.condition(depth-1), "("+x+" "+pick(g, comparisons...)+" "+g.leaf(t, 0)+")")
		return fmt.Sprintf("harness.Pick(%s, %s, %s)", c, x, y)
	case t.kind == float:
		return g.floatExpr(t, depth-1)
	}
	return g.integerExpr(t, depth-1)
}

func (g *generator) leaf(t *typ, depth int) string {
	anyType := t.kind != record && g.chance(40)
	p, ok := g.find(func(p place) bool { return p.access != accumulate && (p.t == t || anyType && p.t.kind != record) })
	switch {
	case ok && g.chance(75):
		return g.convert(t, p.t, g.element(p, depth))
	case t.kind == record:
		return "k.Records[" + g.index(harness.Inputs, depth) + "]"
	case t.kind == integer && g.narrow && t.bits > 8 && g.chance(70):
		from := pick(g, integers[:slices.Index(integers, t)]...)
		return g.convert(t, from, g.leaf(from, depth))
	case g.chance(12):
		return "k." + t.field + ".X"
	case t.kind == float && g.chance(5):
		return t.name + pick(g, "(math.Inf(1))", "(math.Inf(-1))", "(math.NaN())", "(math.Copysign(0, -1))")
	}
	if f := pick(g, recordFields...); f.t == t {
		return g.leaf(recordType, depth) + f.field
	}
	return fmt.Sprintf("k.%s.In[%s]", t.field, g.index(harness.Inputs, depth))
}

// element names a place or, if it is an array, some element of it.
func (g *generator) element(p place, depth int) string {
	if p.length == 0 {
		return p.text
	}
	return p.text + "[" + g.index(p.length, depth) + "]" + p.field
}

func (g *generator) convert(to, from *typ, x string) string {
	switch {
	case to == from:
		return x
	case to.kind == boolean:
		return fmt.Sprintf("(%s > 2)", x)
	case from.kind == boolean:
		return fmt.Sprintf("harness.Pick[%s](%s, 1, 0)", to.name, x)
	case from.kind == float && to.kind == integer && g.chance(30):
		x = fmt.Sprintf("math.Float%dbits(harness.Plain(%s))", from.bits, x)
	case from.kind == float && to.kind == integer:
		lo, hi := -0.5, math.Ldexp(0.999, to.bits)
		if to.signed {
			lo, hi = -math.Ldexp(0.5, to.bits), hi/2
		}
		x = fmt.Sprintf("harness.Fit(%s, %x, %x)", x, lo, float32(hi))
	case from.kind == integer && to.kind == float && g.chance(10):
		return fmt.Sprintf("math.Float%dfrombits(uint%[1]d(%s))", to.bits, x)
	}
	return to.name + "(" + x + ")"
}

var comparisons = []string{"<", "<", "<=", ">", ">=", "==", "!="}

func (g *generator) condition(depth int) (c string) {
	g.choose(
		choice{10, func() {
			x, y := g.pair(g.number(), depth-1)
			c = fmt.Sprintf("(%s %s %s)", x, pick(g, comparisons...), y)
		}},
		choice{5, func() {
			c = fmt.Sprintf("(%s&%d %s 0)", g.expr(g.integer(), depth-1), pick(g, 1, 2, 3, 7, 16), pick(g, "==", "!="))
		}},
		choice{3, func() {
			n := 2 + g.IntN(harness.Items)
			c = fmt.Sprintf("(%s %s %d)", g.count(n, depth), pick(g, comparisons...), g.IntN(n))
		}},
		choice{2, func() { c = g.leaf(boolType, depth-1) }},
		choice{when(depth > 0, 1), func() { c = "!" + g.condition(depth-1) }},
		choice{when(depth > 0, 5), func() {
			c = fmt.Sprintf("(%s %s %s)", g.condition(depth-1), pick(g, "&&", "&&", "||", "||", "==", "!="), g.condition(depth-1))
		}},
		choice{when(depth > 0, 1), func() {
			t, i := g.number(), g.expr(pick(g, intType, int32Type, int16Type), depth-1)
			c = fmt.Sprintf("(%s >= 0 && int(%[1]s) < len(k.%s.In) && k.%[2]s.In[%[1]s] > 3)", i, t.field)
		}},
	)
	return c
}

func (g *generator) floatExpr(t *typ, depth int) string {
	switch g.IntN(20) {
	case 0, 1, 2:
		return pick(g, "kernel.Sqrt", "kernel.Abs", "kernel.Floor", "kernel.Ceil", "kernel.Trunc", "kernel.RoundToEven") + "(" + g.expr(t, depth) + ")"
	case 3, 4:
		return "(-" + g.expr(t, depth) + ")"
	case 5:
		x, y := g.pair(float64Type, depth)
		return fmt.Sprintf("%s(math.FMA(%s, %s, %s))", t.name, x, y, g.operand(float64Type, depth))
	case 6, 7:
		return fmt.Sprintf("%s(%s / %s)", t.name, g.operand(t, depth), g.expr(t, depth))
	case 8:
		return fmt.Sprintf("%s(%s / %s)", t.name, g.expr(t, depth), pick(g, "2", "-0.5", "3", "1"))
	}
	x, y := g.pair(t, depth)
	// The conversion keeps Go from fusing a product.
	return fmt.Sprintf(pick(g, "(%s + %s)", "(%s - %s)", "(%s + %s)", t.name+"(%s * %s)", t.name+"(%s * %s)", "min(%s, %s)", "max(%s, %s)"), x, y)
}

func (g *generator) integerExpr(t *typ, depth int) (e string) {
	g.choose(
		choice{20, func() {
			x, y := g.pair(t, depth)
			e = fmt.Sprintf("(%s %s %s)", x, pick(g, "+", "+", "-", "-", "*", "*", "&", "|", "^", "&^"), y)
		}},
		choice{4, func() {
			x, y := g.pair(t, depth)
			e = fmt.Sprintf("%s(%s, %s)", pick(g, "min", "max"), x, y)
		}},
		choice{2, func() { e = fmt.Sprintf("min(max(%s, %s), %s)", g.expr(t, depth), g.literal(t), g.literal(t)) }},
		choice{3, func() { e = fmt.Sprintf("(%s & %d)", g.expr(t, depth), uint64(1)<<(1+g.IntN(t.bits-1))-1) }},
		choice{2, func() { e = fmt.Sprintf("(%s%s)", pick(g, "-", "^"), g.expr(t, depth)) }},
		choice{5, func() { e = fmt.Sprintf("(%s %s %s)", g.expr(t, depth), pick(g, "/", "%"), g.divisor(t, depth)) }},
		choice{6, func() {
			e = fmt.Sprintf("(%s %s %s)", g.expr(t, depth), pick(g, "<<", ">>", ">>"), g.shiftCount(t, depth))
		}},
		choice{1, func() {
			e = fmt.Sprintf("(%s(%s) %s uint8(%s)&63)", t.name, g.literal(t), pick(g, "<<", ">>"), g.expr(g.integer(), depth))
		}},
		choice{2, func() {
			width, x := pick(g, t.bits, t.bits, 32, 64), g.expr(g.integer(), depth)
			e = fmt.Sprintf("%s(bits.%s%d(uint%[3]d(%s)))", t.name, pick(g, "OnesCount", "LeadingZeros", "TrailingZeros", "Len"), width, x)
		}},
		choice{1 + when(t == uint32Type, 3), func() {
			x, y := g.pair(uint32Type, depth)
			e = fmt.Sprintf("%s(uint64(%s) * uint64(%s) >> %d)", t.name, x, y, pick(g, 0, 32, 32, 31))
		}},
	)
	return e
}

func (g *generator) divisor(t *typ, depth int) string {
	if c := g.literal(t); c != "0" && g.chance(55) {
		return c
	}
	x := g.expr(t, depth)
	if g.careless && g.chance(30) {
		return x
	}
	return fmt.Sprintf(pick(g, "(%s | 1)", "max(%s, 1)", "(%s&15 + 1)"), x)
}

func (g *generator) shiftCount(t *typ, depth int) string {
	if g.chance(50) {
		return fmt.Sprint(g.IntN(t.bits + 2))
	}
	of := g.integer()
	x := g.expr(of, depth)
	if g.chance(30) && (!of.signed || g.careless) {
		return x
	}
	return fmt.Sprintf("(%s & %d)", x, pick(g, 7, 31, 63, 127, t.bits-1))
}

// count returns an int from 0 up to n, exclusive, that is not a Go constant.
func (g *generator) count(n, depth int) string {
	if i := g.index(n, depth); strings.Trim(i, "0123456789") != "" {
		return "int(" + i + ")"
	}
	return fmt.Sprintf("int(k.Uint32.X %% %d)", n)
}

// limit returns an int from 0 to n, even in a careless program.
func (g *generator) limit(n int) string {
	if g.careless {
		return fmt.Sprintf("min(max(%s, 0), %d)", g.count(n+1, 1), n)
	}
	return g.count(n+1, 1)
}

// index returns an integer of any type from 0 up to n, exclusive.
func (g *generator) index(n, depth int) string {
	if g.careless && g.chance(12) {
		return g.strayIndex(n, depth)
	}
	if g.chance(12) {
		return g.edge(n)
	}
	if depth < 0 || g.chance(55) {
		return g.affine(n)
	}
	if g.chance(25) {
		return fmt.Sprint(g.IntN(n))
	}
	t := g.integer()
	x := g.expr(t, depth-1)
	if t.bits == 8 && n > math.MaxInt8 {
		x = pick(g, "int", "int32") + "(" + x + ")"
	}
	switch span := 1 << g.IntN(bits.Len(uint(n))); g.IntN(6) {
	case 0:
		return fmt.Sprintf("min(max(%s, 0), %d)", x, n-1)
	case 1:
		return fmt.Sprintf("%s(%s) %% %d", pick(g, "uint", "uint32", "uint16"), x, n)
	case 2:
		return fmt.Sprintf("int(%s&%d) + int(%s)", x, span-1, g.affine(n-span+1))
	default:
		return fmt.Sprintf("%s&%d + %d", x, span-1, pick(g, 0, n-span, g.IntN(n-span+1)))
	}
}

// edge returns a bounded variable, shifted and then clamped, wrapped or divided to lie from 0 up to n, exclusive.
func (g *generator) edge(n int) string {
	p, ok := g.find(func(p place) bool { return p.below > 16 })
	if !ok {
		return g.affine(n)
	}
	x, period := fmt.Sprintf("(int(%s)+%d)", p.text, g.IntN(40)), pick(g, fmt.Sprint(n), fmt.Sprintf("min(max(k.N, 1), %d)", n))
	return fmt.Sprintf(pick(g, "%[1]s %% %[2]s", "min(max(%[1]s-20, 0), %[2]s-1)", "min(%[1]s/%[2]s, %[3]d)", "(%[1]s%%%[2]s + 3) %% %[2]s"), x, period, n-1)
}

// strayIndex returns an int that may lie just outside 0 up to n, or anywhere.
func (g *generator) strayIndex(n, depth int) string {
	g.careless = false
	defer func() { g.careless = true }()
	return pick(g, g.count(n+1, depth), g.count(n+1, depth), g.count(n+1, depth)+"-1", "int("+g.expr(g.integer(), depth-1)+")")
}

// affine returns a sum of bounded variables from 0 up to n, exclusive.
func (g *generator) affine(n int) string {
	form, sum := pick(g, "%s", "%s", "%s", "int32(%s)", "uint32(%s)"), ""
	wraps := form == "int32(%s)" && g.chance(30)
	for range pick(g, 1, 1, 2) {
		p, ok := g.find(func(p place) bool { return p.below > 0 })
		if !ok {
			break
		}
		term, below := p.text, p.below
		if by := pick(g, 2, 3, 4, 8, 16, 32); below > n || g.chance(10) {
			term, below = fmt.Sprintf("(%s%%%d)", p.text, by), min(below, by)
			if g.chance(50) {
				term, below = fmt.Sprintf("(%s/%d)", p.text, by), (p.below-1)/by+1
			}
		}
		scale := pick(g, 1, 1, 1, 1, 2, 3, 4, 17)
		if (below-1)*scale >= n {
			scale = 1
		}
		if below > n {
			continue
		}
		term = fmt.Sprintf(form, term) + harness.Pick(scale > 1, fmt.Sprint("*", scale), "")
		if g.chance(15) {
			term = fmt.Sprintf("(%d-%s)", (below-1)*scale, term)
		}
		sum, n = sum+term+"+", n-(below-1)*scale
	}
	switch offset := pick(g, 0, n-1, g.IntN(n)); {
	case sum == "":
		return fmt.Sprint(offset)
	case wraps:
		return fmt.Sprint(sum, "k.Up+", offset, "+k.Down")
	default:
		return fmt.Sprint(sum, offset)
	}
}
