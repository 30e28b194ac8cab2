package cgen

import (
	"fmt"
	"path"
	"strings"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A generator holds the state of one translation.
type generator struct {
	kernel  *ir.Kernel
	target  Target
	dialect *dialect
	*layout
	*barriers

	// inline marks the values that are printed inside their one user.
	inline map[*ir.Instr]bool
	// leaves are the arguments, lengths and block numbers that the code has used.
	leaves map[*ir.Instr]bool
	// labels are those that some goto names.
	labels map[string]bool

	// While a loop's fast version is printed, copied holds its instructions, and
	// unchecked those of the part that needs no checks. copiedLoops counts such loops.
	copied, unchecked map[*ir.Instr]bool
	copiedLoops       int
	// team runs the current code alike in all its threads. It is nil inside an item.
	team *team
	// loop is the innermost loop, parallel the innermost parallel one, and groups the Groups loop.
	loop, parallel, groups *ir.Instr

	code    strings.Builder
	depth   int
	pos     ir.Pos
	helpers strings.Builder
	defined map[string]bool // the names in helpers

	// What the code has turned out to need.
	float64, widens, atomics64, exchanges, flags bool
}

func newGenerator(k *ir.Kernel, t Target) *generator {
	l := newLayout(k, t)
	return &generator{
		kernel: k, target: t, dialect: dialects[t.Dialect],
		layout: l, barriers: placeBarriers(k, l),
		inline: singleUses(k.Body), leaves: map[*ir.Instr]bool{}, labels: map[string]bool{},
		team: l.block, depth: 2, defined: map[string]bool{},
	}
}

// line prints one line of the body. Braces at its ends set the indentation.
func (g *generator) line(format string, operands ...any) {
	text := fmt.Sprintf(format, operands...)
	if strings.HasPrefix(text, "}") {
		g.depth--
	}
	g.code.WriteString(strings.Repeat("  ", g.depth) + text + "\n")
	if strings.HasSuffix(text, "{") {
		g.depth++
	}
}

// at notes the Go line that the next statements come from.
func (g *generator) at(pos ir.Pos) {
	if pos != g.pos && pos.Line != 0 {
		g.pos = pos
		g.line("// %s:%d", comment(path.Base(pos.File)), pos.Line)
	}
}

// helper defines a function at its first use, and returns its name. The lines
// of its body are made only then, and may ask for other helpers.
func (g *generator) helper(result, name, params string, body func() []string) string {
	if !g.defined[name] {
		g.defined[name] = true
		lines := body()
		fmt.Fprintf(&g.helpers, "%s %s %s(%s) {\n  %s\n}\n\n", g.dialect.function, result, name, params, strings.Join(lines, "\n  "))
	}
	return name
}

// jump returns a label for a goto, which [generator.land] must place.
func (g *generator) jump(kind string, region *ir.Instr) string {
	name := g.label(kind, region)
	g.labels[name] = true
	return name
}

func (g *generator) land(kind string, region *ir.Instr) {
	if name := g.label(kind, region); g.labels[name] {
		g.line("%s:;", name)
	}
}

// label names a place after a region or, if that is nil, at the end of the kernel.
func (g *generator) label(kind string, region *ir.Instr) string {
	switch {
	case region == nil:
		return kind
	case g.copied[region]:
		kind = fmt.Sprint("fast", g.copiedLoops, kind)
	}
	return fmt.Sprint(kind, region.ID)
}
