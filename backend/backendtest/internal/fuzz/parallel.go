package fuzz

import (
	"fmt"
	"slices"
	"strings"

	"github.com/guanaco-hpc/guanaco/backend/backendtest/internal/fuzz/harness"
)

// A launch is the head of a parallel loop.
type launch struct {
	head string
	// index and column are expressions: the item's number, which is less than
	// below, and the number that is its own in the whole launch.
	index, column string
	below         int
	inner         level
	// shared is set if the blocks share the range in a way that the backend picks.
	shared bool
	// coordinates are the indices of a loop that has several.
	coordinates []place
}

// A group has a run of columns, which is this long, for its lanes.
const groupColumns = 32

// size returns the number of items in a loop, which is at most n.
func (g *generator) size(n int) string {
	if n == harness.Items && g.chance(50) {
		return "k.N" // of which the compiler knows nothing
	}
	return pick(g, fmt.Sprint(n), fmt.Sprint(1+g.IntN(n)), fmt.Sprintf("min(k.N, %d)", n), fmt.Sprintf("min(k.N, %d)", n), g.limit(n))
}

func (g *generator) launch() launch {
	i := g.name("i")
	l := launch{index: i, below: pick(g, 16, 20, 32, 48, harness.Items, harness.Items)}
	switch {
	case g.spawn == groupLevel:
		l.below = pick(g, 8, 16, 20, groupColumns)
		l.head, l.column = fmt.Sprintf("group.Lanes(%s)", g.size(l.below)), fmt.Sprintf("(%s*%d+%s)", g.owner.column, groupColumns, i)
	case g.chance(20):
		l.below, l.inner, l.index = harness.Items/groupColumns, groupLevel, "group.Index()"
		l.head, l.column = fmt.Sprintf("b.Groups(%s)", g.size(l.below)), fmt.Sprintf("(b.Index()*%d+group.Index())", l.below)
		i = "group"
	case !g.alike || g.loops > 0 || g.chance(20):
		l.head, l.column = fmt.Sprintf("b.Threads(%s)", g.size(l.below)), fmt.Sprintf("(b.Index()*%d+%s)", harness.Items, i)
	case g.chance(25):
		const width, height = 38, harness.Columns / 38
		origin := pick(g, "0", "0", "-9", "int(k.Up)", "k.Int.X>>1", "1<<40")
		l.head = fmt.Sprintf("b.Elements2(kernel.Index2{X: %s + %d, Y: %d}, kernel.Index2{X: %[1]s + %[4]s, Y: %s})",
			origin, g.IntN(3), g.IntN(2), g.size(width), g.size(height))
		x := fmt.Sprintf("(%s.X - %s)", i, origin)
		l.index, l.below, l.shared = fmt.Sprintf("(%s.Y*%d+%s)", i, width, x), width*height, true
		l.column, l.coordinates = l.index, []place{{text: i + ".Y", below: height}, {text: x, below: width}}
	default:
		l.head, l.column, l.shared = fmt.Sprintf("b.Elements(%s)", g.size(l.below)), i, true
	}
	l.head = fmt.Sprintf("for %s := range %s", i, l.head)
	return l
}

// operator returns one with which accumulating gives the same in any order, as
// long as the floats that are added are small whole numbers.
func (g *generator) operator(t *typ) string {
	switch t.kind {
	case boolean:
		return pick(g, "||", "&&")
	case float:
		return pick(g, "+", "+", "min", "max")
	}
	if t.isAtomic() && g.chance(25) {
		return pick(g, "min", "max")
	}
	return pick(g, "+", "+", "+", "^", "|", "&", "*")
}

// chain writes a small Elements loop around a serial one, which is short of work and of live values.
func (g *generator) chain() {
	i := g.name("i")
	g.block(fmt.Sprintf("for %s := range b.Elements(%s)", i, g.size(harness.Items)), func() {
		g.places, g.functions, g.jumps, g.owner, g.spawn = nil, nil, nil, &owner{column: i, mayRead: true}, itemLevel
		g.depth++
		g.add(place{text: i, t: intType, access: readOnly, below: harness.Items, shown: true})
		t := g.number()
		v := g.add(place{text: g.name("v"), t: t})
		g.line("%s := k.%s.In[%s]", v.text, t.field, i)
		j := g.name("j")
		g.block(fmt.Sprintf("for %s := range %s", j, pick(g, "k.N", g.limit(9), i+"/8%5")), func() {
			g.line("_ = %s", j)
			g.loops++
			g.line("%s = %[1]s - %s", v.text, g.operand(t, 1))
			if g.chance(60) {
				g.line("if %s { break }", g.condition(1))
			}
		})
	})
}

func (g *generator) parallel() {
	if g.budget--; g.spawn == blockLevel && g.alike && g.loops == 0 && g.chance(15) {
		g.chain()
		return
	}
	var fresh []place
	for range pick(g, 0, 0, 1, 1, 2) {
		p := place{text: g.name("s"), t: g.number(), length: pick(g, 0, g.arrayLength()), access: accumulate}
		p.op = pick(g, "+", g.operator(p.t))
		fresh = append(fresh, p)
	}
	l := g.launch()
	for i, p := range fresh {
		if l.shared {
			fresh[i].length, fresh[i].op = 0, g.sumOp[p.t]
		}
		g.declareAccumulator(fresh[i])
	}
	var list place
	if !l.shared && l.inner == itemLevel && g.chance(12) {
		list = place{text: g.name("list"), t: g.number(), length: l.below}
		g.line("var %s [%d]%s", list.text, list.length, list.t.name)
		g.line("var %sLength %s", list.text, pick(g, "int", "int32", "uint32"))
	}
	outer := g.jumps
	g.jumps = nil
	g.labelled(func() { g.block(l.head, func() { g.iteration(l, fresh, list) }) }, "continue")
	g.jumps = outer
	for _, p := range fresh {
		if p.access = readWrite; l.shared {
			g.combine(g.sum(p.t), p.text) // all blocks are alike, so they pick one element
		} else {
			g.add(p)
		}
	}
	if list.t != nil {
		g.digest(list)
		g.show(intType, "int("+list.text+"Length)")
	}
}

// declareAccumulator starts a scalar at the identity, since how many times it
// is combined into Sum is then all the same.
func (g *generator) declareAccumulator(p place) {
	switch {
	case p.length > 0:
		g.line("var %s [%d]%s", p.text, p.length, p.t.name)
	case p.op == "*":
		g.line("%s := %s(1)", p.text, p.t.name)
	case p.op == "&":
		g.line("%s := ^%s(0)", p.text, p.t.name)
	default:
		g.line("var %s %s", p.text, p.t.name)
	}
}

// iteration writes the body of a parallel loop.
func (g *generator) iteration(l launch, accumulators []place, list place) {
	outer := g.places
	g.places, g.functions, g.owner, g.spawn = nil, nil, &owner{column: l.column, mayRead: l.shared || !g.alike}, l.inner
	var own []place
	for _, p := range outer {
		switch {
		case p.alias:
			continue
		case p.access != readWrite:
		case l.shared || p.inMemory || g.chance(45):
			p.access = readOnly
		case p.length >= l.below && g.chance(70):
			index := pick(g, l.index, l.index, fmt.Sprint(p.length-1, "-", l.index))
			own = append(own, place{text: p.text + "[" + index + "]" + p.field, t: p.t, inMemory: true, shown: true})
			continue
		default:
			p.access, p.op = accumulate, g.operator(p.t)
			if p.t.kind == float && p.op == "+" || p.t.kind == boolean && (p.length > 0 || strings.Contains(p.text, "[")) {
				p.access = readOnly
			}
		}
		g.places = append(g.places, p)
	}
	g.depth++
	for _, p := range slices.Concat(accumulators, own) {
		p.shown = true
		g.add(p)
	}
	for _, p := range append(l.coordinates, place{text: l.index, below: l.below}) {
		p.t, p.access, p.shown = intType, readOnly, true
		g.add(p)
	}
	g.line("_ = %s", l.index)
	for _, p := range own {
		if g.chance(70) {
			g.line("%s = %s", p.text, g.value(p.t))
		}
	}
	if l.inner == groupLevel {
		g.statements(g.IntN(3))
		g.parallel()
		g.statements(g.IntN(2))
		return
	}
	g.statements(1 + g.IntN(min(max(g.budget, 1), 6)))
	if list.t != nil {
		g.block("if "+pick(g, "true", g.test(), g.test()), func() {
			g.line("slot := kernel.Next(&%sLength)", list.text)
			index := pick(g, "slot", "slot", "slot^1", fmt.Sprint(list.length-1, "-slot"))
			g.line("%s[%s] = %s", list.text, index, g.value(list.t))
		})
	}
	for _, p := range accumulators {
		g.accumulateInto(p)
	}
}

func (g *generator) sum(t *typ) place {
	return place{text: "k." + t.field + ".Sum", t: t, length: harness.Sums, access: accumulate, op: g.sumOp[t]}
}

func (g *generator) accumulate() {
	p, ok := g.find(func(p place) bool { return p.access == accumulate })
	if !ok || g.chance(20) {
		p = g.sum(g.number())
	}
	g.accumulateInto(p)
}

func (g *generator) accumulateInto(p place) {
	addend := func(depth int) string {
		if p.t.kind == float && p.op == "+" {
			return fmt.Sprintf("%s(int8(%s) >> 4)", p.t.name, g.expr(g.integer(), depth))
		}
		return g.operand(p.t, depth)
	}
	if p.op != "+" || p.length < 3 || p.field != "" || g.chance(60) {
		g.combine(p, addend(g.depthOfExpr()))
		return
	}
	row := make([]string, 1+g.IntN(min(p.length-1, pick(g, 4, 4, 18))))
	for i := range row {
		row[i] = addend(0)
	}
	values := g.name("w")
	g.line("%s := [...]%s{%s}", values, p.t.name, strings.Join(row, ", "))
	start := g.index(p.length-len(row)+1, 1)
	g.line("kernel.AddTo(%s[%s:], %s[:])", p.text, start, values)
	if g.chance(25) {
		g.line("kernel.AddTo(%s[%s:], %s[%d:])", p.text, start, values, len(row)/2)
	}
}

// combine accumulates x into a place or, if that is an array, into an element that others may choose too.
func (g *generator) combine(p place, x string) {
	to := g.element(p, 1)
	switch extreme := p.op == "min" || p.op == "max"; {
	case extreme && (p.length > 0 || strings.Contains(to, "[")):
		g.line("kernel.Atomic%s(&%s, %s)", "M"+p.op[1:], to, x)
	case extreme:
		g.line("%s = %s(%[1]s, %[3]s)", to, p.op, x)
	case p.t.kind == boolean && g.chance(50):
		g.line("%s = %[1]s %s %s", to, p.op, x)
	case p.t.kind == boolean:
		g.line("%s = %s %s %[1]s", to, x, p.op)
	case p.op == "+" && p.length > 0 && p.t.isAtomic() && g.chance(15):
		g.line("kernel.AtomicAdd(&%s, %s)", to, x)
	default:
		g.line("%s %s= %s", to, p.op, x)
	}
}
