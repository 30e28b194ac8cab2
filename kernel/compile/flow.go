package compile

import (
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A join is an open region, and the paths that have left it so far.
type join struct {
	region *ir.Instr
	exits  []exit
	// The state of the translator when the region opened.
	firstID, declared, live, mark, logBelow int
	parallel                                *parallelLoop
}

type exit struct {
	leave   *ir.Instr
	changes []change
}

// deadEnd is the panic that leaves an expression that never completes.
type deadEnd struct{}

// maxSpeculated is the most instructions that are run needlessly to save a branch.
const maxSpeculated = 12

func (c *translator) open(region *ir.Instr) *join {
	j := &join{
		region: region, firstID: c.k.IDs, declared: c.declared, live: len(c.live),
		mark: len(c.trail), logBelow: c.logBelow, parallel: c.parallel,
	}
	c.logBelow = c.declared
	c.b.Open()
	return j
}

// close returns the open body, and puts the variables back as the region found them.
func (c *translator) close(j *join) []*ir.Instr {
	if c.end != nil {
		c.b.Emit(c.end)
		c.end = nil
	}
	c.undo(j.mark)
	c.logBelow = j.logBelow
	return c.b.Close()
}

// splice makes the open body part of the one around it, in place of its region.
func (c *translator) splice(j *join) {
	c.logBelow = j.logBelow
	kept := slices.DeleteFunc(c.trail[j.mark:], func(old change) bool { return old.v.serial >= c.logBelow })
	c.trail = c.trail[:j.mark+len(kept)]
	c.b.Splice()
}

// seal emits a region, whose variables end with it.
func (c *translator) seal(j *join) {
	for _, v := range c.live[j.live:] {
		v.ended = true
	}
	c.live = c.live[:j.live]
	c.emit(j.region)
}

// guarded translates the body of a region, as far as control can reach.
func (c *translator) guarded(body func()) {
	saved := c.frame
	defer func() {
		if c.unwinding {
			c.unwinding = false
			_ = recover()
		}
		c.frame = saved
	}()
	body()
}

// unwindIfEnded leaves the expression being translated if control has ended in it.
func (c *translator) unwindIfEnded() {
	if c.end != nil {
		c.unwinding = true
		panic(deadEnd{})
	}
}

// leave ends the current path with a Break to j.
func (c *translator) leave(j *join) {
	c.end = c.b.New(ir.Break, ir.Void)
	c.end.Target = j.region
	j.exits = append(j.exits, exit{c.end, c.changes(j.mark, j.declared)})
}

// scope translates code that may leave early. It makes a region only if some does.
func (c *translator) scope(body func(*join)) {
	j := c.open(c.b.New(ir.Scope, ir.Void))
	c.reclaiming(func() { c.guarded(func() { body(j) }) })
	switch {
	case len(j.exits) == 0:
		c.splice(j)
	case len(j.exits) == 1 && j.exits[0].leave == c.end:
		c.end = nil
		c.splice(j)
	default:
		if c.end == nil {
			c.leave(j)
		}
		j.region.Body = c.close(j)
		c.merge(j)
	}
}

// merge emits a closed region, and gives each cell that changed on the way to
// an exit its value after the region.
func (c *translator) merge(j *join) {
	c.seal(j)
	if len(j.exits) == 0 {
		c.end = c.b.New(ir.Unreachable, ir.Void)
	}
	c.mergeCells(j, func(x cell, values []*ir.Instr) *ir.Instr {
		first := values[0]
		if (first.Op.IsLeaf() || first.ID < j.firstID) && !slices.ContainsFunc(values, func(v *ir.Instr) bool { return v != first }) {
			return first
		}
		result := c.b.Result(j.region, first.Type)
		result.Name, result.Range = x.v.name, first.Range
		for i, v := range values {
			j.exits[i].leave.Args = append(j.exits[i].leave.Args, v)
			result.Range = result.Range.Union(v.Range)
		}
		return result
	})
}

// mergeCells leaves to choose the cells that hold a number at every exit.
func (c *translator) mergeCells(j *join, choose func(cell, []*ir.Instr) *ir.Instr) {
	var order []cell
	atExits := map[cell][]leaf{}
	for i, e := range j.exits {
		for _, ch := range e.changes {
			if atExits[ch.cell] == nil {
				c.spendOn(len(j.exits) * leavesPerChange)
				order = append(order, ch.cell)
				atExits[ch.cell] = slices.Repeat([]leaf{ch.get()}, len(j.exits))
			}
			atExits[ch.cell][i] = ch.leaf
		}
	}
	for _, x := range order {
		var numbers []*ir.Instr
		for _, l := range atExits[x] {
			if in, ok := l.(*ir.Instr); ok {
				numbers = append(numbers, in)
			}
		}
		if len(numbers) == len(j.exits) {
			c.set(x, choose(x, numbers))
		} else {
			c.set(x, commonLeaf(x, atExits[x], j.region.Pos))
		}
	}
}

func commonLeaf(x cell, leaves []leaf, pos ir.Pos) leaf {
	var common leaf = base{} // an empty slice may as well point into any array
	for _, l := range leaves {
		if r, ok := l.(*reduction); ok {
			return r
		}
	}
	for _, l := range leaves {
		switch {
		case common == leaf(base{}):
			common = l
		case l != common && l != leaf(base{}):
			return &conflict{x.v.String(), pos}
		}
	}
	return common
}

// branch translates a choice between two paths, of which the second may be nil.
func (c *translator) branch(cond *ir.Instr, then, otherwise func()) {
	if otherwise == nil {
		otherwise = func() {}
	}
	if cond.Op == ir.Const {
		if cond.Bits == 0 {
			then = otherwise
		}
		then()
		return
	}
	region := c.b.New(ir.If, ir.Void, cond)
	whole := join{region: region, firstID: c.k.IDs, live: len(c.live)}
	var bodies [2][]*ir.Instr
	for i, arm := range [2]func(){then, otherwise} {
		j := c.open(region)
		c.guarded(arm)
		if c.end == nil {
			c.leave(j)
		}
		bodies[i] = c.close(j)
		whole.exits = append(whole.exits, j.exits...)
	}
	region.Body, region.Else = bodies[0], bodies[1]
	switch {
	case len(whole.exits) == 1:
		c.hoistSurvivor(region, whole.exits[0])
	case len(whole.exits) == 2 && canSpeculate(bodies):
		for _, body := range bodies {
			c.reemit(body)
		}
		c.mergeCells(&whole, func(_ cell, v []*ir.Instr) *ir.Instr { return c.op(ir.Select, cond, v[0], v[1]) })
	default:
		c.merge(&whole)
	}
}

// hoistSurvivor emits an If of which one arm completes, with that arm after it,
// where its values stay visible.
func (c *translator) hoistSurvivor(region *ir.Instr, e exit) {
	arm := &region.Body
	if region.Else[len(region.Else)-1] == e.leave {
		arm = &region.Else
	}
	survivor := *arm
	*arm = []*ir.Instr{e.leave}
	c.emit(region)
	c.reemit(survivor)
	for _, ch := range e.changes {
		c.set(ch.cell, ch.leaf)
	}
}

// reemit appends a closed body, less its terminator, to the open one.
func (c *translator) reemit(body []*ir.Instr) {
	for _, in := range body[:len(body)-1] {
		c.b.Emit(in)
	}
}

func canSpeculate(bodies [2][]*ir.Instr) bool {
	return len(bodies[0])+len(bodies[1])-2 <= maxSpeculated &&
		!slices.ContainsFunc(slices.Concat(bodies[:]...), func(in *ir.Instr) bool {
			return !in.Op.IsPure() && in.Op != ir.Break || in.Op == ir.Div || in.Op == ir.Rem || in.Op == ir.Sqrt
		})
}

// try evaluates an expression, and takes it back unless keep approves of the
// result. Code has an effect if it writes to a variable or to memory.
func (c *translator) try(evaluate func() *ir.Instr, keep func(result *ir.Instr, hasEffect bool) bool) (result *ir.Instr, kept bool) {
	j, writes, instrs := c.open(nil), c.writes, c.instrs
	c.guarded(func() { result = evaluate() })
	if c.end != nil || keep(result, c.writes != writes || len(c.changes(j.mark, j.declared)) > 0) {
		c.splice(j)
		c.unwindIfEnded()
		return result, true
	}
	c.close(j)
	c.instrs = instrs
	return result, false
}
