package compile

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A parallelLoop is an open Elements, Threads, Groups or Lanes loop.
type parallelLoop struct {
	*join
	facts      *site
	reductions []*reduction
}

// A reduction is a cell that a parallel loop accumulates into. It also takes
// the cell's place inside the loop, so that a read is found out.
type reduction struct {
	cell  cell
	prior leaf
	// result is nil until the first accumulation.
	result *ir.Instr
	// stored is the constant that the loop assigns, if result says whether it did.
	stored *ir.Instr
}

// iterator returns the value of a call such as b.Threads(n). Bounds holds the
// first index and the limit of each axis.
func (c *translator) iterator(op ir.Op, t, item *typ, bounds ...*ir.Instr) value {
	held := value{t: c.arrayOf(intType, len(bounds))}
	for _, bound := range bounds {
		held.leaves = append(held.leaves, bound)
	}
	v := c.temporary(held)
	return single(t, &closure{func(args []value) []value {
		c.checkLive(v)
		c.checkNesting(op)
		yield := c.closureOf(args[0])
		if len(bounds) > 2 && !c.unchecked {
			c.checkBox(bounds)
		}
		c.runParallel(op, bounds, func(index []*ir.Instr) {
			x := value{t: item}
			for _, i := range index {
				x.leaves = append(x.leaves, i)
			}
			if c.number(yield([]value{x})[0]) != c.b.Bool(true) {
				c.refuseLeaving("a yield function that returns false")
			}
		})
		return nil
	}})
}

// checkBox has package kernel check the bounds of two or three axes.
func (c *translator) checkBox(bounds []*ir.Instr) {
	check := c.lib.instance(c.importPackage(kernelPath).Scope().Lookup("checkBox").(*types.Func), nil)
	corner := c.lib.typ(check.sig.Params().At(0).Type())
	b := slices.Concat(bounds, []*ir.Instr{c.int(0), c.int(1)})
	c.invoke(check, []value{{t: corner, leaves: []leaf{b[0], b[2], b[4]}}, {t: corner, leaves: []leaf{b[1], b[3], b[5]}}})
}

func (c *translator) checkNesting(op ir.Op) {
	title := func(op ir.Op) string { return strings.ToUpper(op.String()[:1]) + op.String()[1:] }
	switch {
	case op == ir.Lanes && c.parallel == nil:
		c.refuse("a Lanes loop outside a Groups loop", "use Threads")
	case c.parallel != nil && (op != ir.Lanes || c.parallel.region.Op != ir.Groups):
		c.refuse(fmt.Sprintf("a parallel loop (%s) inside another (%s)", title(op), title(c.parallel.region.Op)),
			"make the inner one an ordinary loop; only Lanes nests, in Groups")
	}
}

func (c *translator) refuseLeaving(how string) {
	c.refuse(how+" leaves a parallel loop", "use continue, and set a flag to test after the loop")
}

func (c *translator) runParallel(op ir.Op, bounds []*ir.Instr, body func(index []*ir.Instr)) {
	region, pos := c.b.New(op, ir.Void, slices.Clone(bounds)...), c.pos
	loop := &parallelLoop{join: c.open(region), facts: c.siteAt(c.pos, loopSite)}
	c.parallels++
	for range len(bounds) / 2 {
		c.b.Param(region, ir.Int64)
	}
	for _, x := range c.cellsOf(loop.facts) {
		r := &reduction{cell: x, prior: x.get()}
		loop.reductions = append(loop.reductions, r)
		c.set(x, r)
	}
	c.guarded(func() {
		c.parallel = loop
		body(region.Params)
	})
	if c.end == nil {
		c.end = c.b.New(ir.Continue, ir.Void)
		c.end.Target = region
	}
	region.Body = c.close(loop.join)
	c.seal(loop.join)
	c.setPos(pos)
	for _, r := range loop.reductions {
		switch {
		case r.result == nil:
		case r.stored != nil:
			c.set(r.cell, c.op(ir.Select, r.result, r.stored, c.instr(r.prior)))
		default:
			c.set(r.cell, c.op(r.result.Combine, c.instr(r.prior), r.result))
		}
	}
}

// isOuter reports whether v is declared outside the innermost parallel loop.
func (c *translator) isOuter(v *variable) bool {
	return c.parallel != nil && v.serial < c.parallel.declared
}

// reduce accumulates x into an outer scalar, in the outermost parallel loop
// below its declaration.
func (c *translator) reduce(p place, op ir.Op, x, stored *ir.Instr) {
	loop := c.parallel
	for loop.parallel != nil && p.v.serial < loop.parallel.declared {
		loop = loop.parallel
	}
	at := slices.IndexFunc(loop.reductions, func(r *reduction) bool { return r.cell == p.cell() })
	if at < 0 {
		c.learnChange(loop.facts, p.cell())
		at = len(loop.reductions)
		loop.reductions = append(loop.reductions, &reduction{cell: p.cell(), prior: p.cell().get()})
	}
	r := loop.reductions[at]
	if r.result == nil {
		r.result, r.stored = c.b.Result(loop.region, x.Type), stored
		r.result.Combine, r.result.Name = op, p.v.name
	}
	if r.result.Combine != op || r.stored != stored {
		c.misused(r.cell, fmt.Sprintf("%v is updated in two different ways inside one parallel loop", p.v), "give each its own variable")
	}
	in := c.b.New(ir.Accumulate, ir.Void, x)
	in.Target = r.result
	c.writes++
	c.emit(in)
}

// misused handles a cell that turns out not to be a reduction: an array can go
// to memory instead, and anything else is refused.
func (c *translator) misused(x cell, construct, remedy string) {
	p := c.placeOf(x.v)
	for i := 0; p.mem == nil && !p.inArray() && i < p.t.parts(); i++ {
		if f := p.t.part(i); x.slot < p.cell().slot+f.slot+f.t.slots {
			p, i = c.partOf(p, i), -1
		}
	}
	if p.mem != nil || !p.inArray() {
		c.refuse(construct, remedy)
	}
	c.demote(p)
	c.restart()
}

// storeOuter assigns to an outer variable that is not an array.
func (c *translator) storeOuter(p place, x value) {
	if p.t.kind != scalarKind || c.number(x).Op != ir.Const {
		c.refuse(fmt.Sprintf("%v is declared outside this parallel loop and assigned inside it", p.v),
			fmt.Sprintf("declare it inside the loop, accumulate with += or as in %v = max(%[1]v, x), or store to an element of a slice", p.v))
	}
	c.reduce(p, ir.Or, c.b.Bool(true), c.number(x))
}
