package fuzz

import (
	"fmt"
	"slices"
	"strings"

	"github.com/guanaco-hpc/guanaco/backend/backendtest/internal/fuzz/harness"
)

func (g *generator) depthOfExpr() int { return pick(g, 0, 1, 1, 1, 2, 2, 3) }

func (g *generator) value(t *typ) string { return g.operand(t, g.depthOfExpr()) }

func (g *generator) statements(n int) {
	for range n {
		g.budget--
		nests := g.budget > 0 && g.nesting < 7
		g.choose(
			choice{16, func() { g.declare(g.scalar()) }},
			choice{22, g.assign},
			choice{6, func() { t := g.scalar(); g.show(t, g.expr(t, 3)) }},
			choice{10, g.accumulate},
			choice{3, g.declareIndex},
			choice{harness.Pick(g.spawn == itemLevel, 3, 14), g.declareArray},
			choice{2, g.declareRecord},
			choice{3, g.declareAlias},
			choice{3, g.row},
			choice{3, g.walk},
			choice{1, func() { g.line("kernel.Prefetch(k.%s.In, %s)", g.number().field, g.expr(intType, 1)) }},
			choice{when(g.owner.mayRead, 1), g.atomic},
			choice{when(len(g.functions) > 0, 10), g.call},
			choice{when(len(g.jumps) > 0, 8), g.jumpIf},
			choice{when(nests, 12), g.branch},
			choice{when(nests, 3), g.guard},
			choice{when(nests, 3), g.switchOn},
			choice{when(nests && g.loops < 3, 12), g.loop},
			choice{when(nests, 4), g.function},
			choice{when(nests && g.chance(50), 1), g.crowd},
			choice{when(nests && g.spawn != itemLevel, 10), g.parallel},
		)
	}
}

// body writes a few statements.
func (g *generator) body() { g.statements(1 + g.IntN(min(max(g.budget, 1), 3))) }

// walk goes along a row of In and the item's own row of Out, in a loop or element by element.
func (g *generator) walk() {
	t, n := g.number(), pick(g, 2, 4, 5, 9)
	if g.rows[t]+n > harness.Rows {
		return
	}
	j, start := g.name("j"), g.declareConstant(intType)
	g.line("%s = int(%s)", start, g.index(harness.Inputs-n, 1))
	out := fmt.Sprintf("k.%s.Out[%d+%d*%s+%%v]", t.field, g.rows[t]*harness.Columns, n, strings.ReplaceAll(g.owner.column, "%", "%%"))
	g.rows[t] += n
	if g.chance(30) {
		for at := range n {
			if g.chance(85) {
				g.line(out+" = %s", at, g.operand(t, 0))
			}
		}
		g.line("_ = %s", start)
		return
	}
	if t.kind == integer && g.chance(30) { // the row is read again and again
		sum := g.declare(t)
		g.block("for range min(k.N, 3)", func() {
			g.loops++
			g.show(t, g.value(t))
			g.line("for %s := range min(k.N, %d) { %s = %[3]s*3 + k.%s.In[%s+%[1]s] }", j, n, sum.text, t.field, start)
			g.body()
		})
		return
	}
	g.block(fmt.Sprintf("for %s := range min(k.N, %d)", j, n), func() {
		g.loops++
		x := fmt.Sprintf("k.%s.In[%s+%s]", t.field, start, j)
		if t.kind == integer && g.chance(50) {
			x += " - " + fmt.Sprintf(out, pick(g, j, j, "0"))
		}
		if g.line(out+" = %s", j, x); g.chance(30) {
			g.body()
		}
	})
}

func (g *generator) declare(t *typ) place {
	name := g.name("v")
	g.line("%s := %s", name, g.value(t))
	return g.add(place{text: name, t: t})
}

func (g *generator) declareIndex() {
	name, n := g.name("x"), pick(g, 4, 8, 20, 33, 100)
	g.line("%s := %s", name, g.count(n, 1))
	g.add(place{text: name, t: intType, access: readOnly, below: n})
}

func (g *generator) arrayLength() int {
	if g.spawn == itemLevel {
		return pick(g, 2, 3, 4, 5, 8)
	}
	return pick(g, 3, 8, 16, 20, 32, 48, harness.Items)
}

func (g *generator) declareArray() {
	name, t, n := g.name("a"), g.scalar(), g.arrayLength()
	switch g.IntN(8) {
	case 0:
		g.line("var %s [%d]harness.Record", name, min(n, 20))
		g.addRecord(name, min(n, 20))
		return
	case 1:
		g.line("%s := kernel.%s[%s](b, %d)", name, harness.Pick(g.spawn == itemLevel, "Local", "Shared"), t.name, n)
	case 2:
		items := make([]string, n)
		for i := range items {
			items[i] = g.literal(t)
		}
		g.line("%s := [%d]%s{%s}", name, n, t.name, strings.Join(items, ", "))
	case 3:
		g.line("%s := [%d]%s{%s, %s}", name, n, t.name, g.value(t), g.value(t))
	case 4, 5:
		g.line("%s := [%d]%s(k.%s.In[%s:])", name, min(n, 20), t.name, t.field, g.index(harness.Inputs-n, 1))
		n = min(n, 20)
	default:
		g.line("var %s [%d]%s", name, n, t.name)
	}
	g.add(place{text: name, t: t, length: n})
}

func (g *generator) declareRecord() {
	name := g.name("r")
	g.line("%s := %s", name, g.value(recordType))
	if g.addRecord(name, 0); g.chance(30) {
		g.add(place{text: name + ".E", t: uint32Type, length: 3, alias: true})
	}
}

// addRecord puts a record, or an array of them, in scope with some of its fields.
func (g *generator) addRecord(name string, length int) {
	g.add(place{text: name, t: recordType, length: length, alias: true, shown: true})
	for _, i := range g.Perm(len(recordFields))[:2] {
		f := recordFields[i]
		if f.text, f.length = name, length; length == 0 {
			f.text, f.field = name+f.field, ""
		}
		g.add(f)
	}
}

// declareAlias points at a variable, or slices an array or an input.
func (g *generator) declareAlias() {
	name := g.name("p")
	p, ok := g.find(func(p place) bool { return p.access == readWrite && p.t.kind != record })
	switch t := g.number(); {
	case !ok || g.chance(25):
		n := pick(g, 4, 8, 16, 30, harness.Items)
		g.line("%s := k.%s.In[%s:][:%d]", name, t.field, g.index(harness.Inputs-n+1, 1), n)
		g.add(place{text: name, t: t, length: n, access: readOnly, shown: true})
	case p.length > 1 && p.field == "" && g.chance(60):
		n := 1 + g.IntN(p.length-1)
		g.line("%s := %s[%s:][:%d]", name, p.text, g.index(p.length-n+1, 1), n)
		g.add(place{text: name, t: p.t, length: n, alias: true, shown: true})
	default:
		g.line("%s := &%s", name, g.element(p, 1))
		g.add(place{text: "(*" + name + ")", t: p.t, alias: true, shown: true})
	}
	g.line("_ = %s", name)
}

// target returns a place that may be assigned, which it declares if need be.
func (g *generator) target() place {
	if t := g.scalar(); g.owner.mayRead && g.chance(10) {
		if p, ok := g.cell(t); ok {
			return p
		}
	}
	if p, ok := g.find(func(p place) bool { return p.access == readWrite }); ok {
		return p
	}
	return g.declare(g.number())
}

func (g *generator) assign() {
	p := g.target()
	to := g.element(p, 1)
	g.choose(
		choice{10, func() { g.line("%s = %s", to, g.value(p.t)) }},
		choice{1, func() {
			q := g.target()
			g.line("%s, %s = %s, %s", to, g.element(q, 1), g.value(p.t), harness.Pick(p.t == q.t, to, g.value(q.t)))
		}},
		choice{when(p.t.kind == float, 8), func() { g.line("%s %s= %s", to, pick(g, "+", "-"), g.value(p.t)) }},
		choice{when(p.t.kind == integer, 10), func() {
			g.line("%s %s= %s", to, pick(g, "+", "+", "-", "*", "^", "|", "&", "&^"), g.value(p.t))
		}},
		choice{when(p.t.kind == integer, 2), func() { g.line("%s%s", to, pick(g, "++", "--")) }},
		choice{when(p.t.kind == integer, 1), func() { g.line("%s %s= %s", to, pick(g, "/", "%"), g.divisor(p.t, 1)) }},
		choice{when(p.t.kind == integer, 1), func() { g.line("%s %s= %s", to, pick(g, "<<", ">>"), g.shiftCount(p.t, 1)) }},
		choice{when(p.t.kind <= float, 2), func() { // a clamp, which bounds the value
			limit := g.value(p.t)
			g.block(fmt.Sprintf("if %s %s %s", to, pick(g, comparisons...), limit), func() { g.line("%s = %s", to, limit) })
		}},
		choice{when(p.length > 1 && p.length <= 8 && p.field == "", 3), func() {
			from := pick(g, p.text+"[:]", p.text+"[1:]", fmt.Sprintf("k.%s.In[%s:]", p.t.field, g.index(harness.Inputs, 1)))
			if to := fmt.Sprintf("%s[%s:]", p.text, g.index(p.length, 1)); p.t.kind == record || g.chance(25) {
				g.line("clear(%s)", to)
			} else {
				g.line("copy(%s, %s)", to, from)
			}
		}},
	)
}

// row reads neighbouring elements, which a backend may load together.
func (g *generator) row() {
	p, ok := g.find(func(p place) bool {
		return p.length >= 8 && p.field == "" && p.t.kind <= float && p.access != accumulate
	})
	if t := g.number(); !ok || g.chance(30) {
		p = place{text: "k." + t.field + ".In", t: t, length: harness.Inputs}
	}
	n, row, sum := 2+g.IntN(min(p.length-2, pick(g, 3, 3, 18))), g.name("w"), g.name("v")
	g.line("%s := %s[%s:][:%d]", row, p.text, g.index(p.length-n+1, 1), n)
	terms := row + "[0]"
	for i := 1; i < n; i += pick(g, 1, 1, 1, 2) {
		terms += fmt.Sprintf(" %s %s[%d]", pick(g, "+", "-"), row, i)
	}
	g.line("%s := %s", sum, terms)
	g.add(place{text: sum, t: p.t})
}

// atomic uses the old value of an element that nothing else touches.
func (g *generator) atomic() {
	t := pick(g, int32Type, uint32Type, intType, uint64Type, float32Type, float64Type)
	p, ok := g.cell(t)
	if !ok {
		return
	}
	op, name := pick(g, "Add", "Min", "Max", "Swap"), g.name("v")
	operands := g.value(t)
	if t.kind == integer {
		if op = pick(g, op, op, "And", "Or", "Xor", "CompareSwap"); op == "CompareSwap" {
			operands = pick(g, g.value(t), p.text, p.text+"|1") + ", " + operands
		}
	}
	g.line("%s := kernel.Atomic%s(&%s, %s)", name, op, p.text, operands)
	g.add(place{text: name, t: t})
}

// crowd keeps more values alive than there are registers.
func (g *generator) crowd() {
	t, names := g.scalar(), make([]string, 8+g.IntN(28))
	g.block("", func() {
		for i := range names {
			names[i] = g.name("c")
			g.line("%s := %s", names[i], g.expr(t, g.IntN(2)))
			g.add(place{text: names[i], t: t, shown: true})
		}
		g.statements(2)
		slices.Reverse(names)
		g.show(t, "("+strings.Join(names, harness.Pick(t == boolType, " != ", " - "))+")")
	})
}
