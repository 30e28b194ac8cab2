package lower

import (
	"slices"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A region is an If, Scope, Loop or For that is being lowered.
type region struct {
	in               *ir.Instr
	divergent, leaky bool
	results          []value // variables
	// arrived is a variable of a leaky region: the lanes that have come to its end.
	arrived mach.Reg
	// broken says that a Break to the region has been lowered.
	broken bool
	end    label
	// idle is where a divergent region goes on when no lane is active.
	idle label
	// filled is a variable of a For with tight loops inside: the mark of the one whose tiles hold whole rows, or 0.
	filled mach.Reg
}

func (l *lowerer) newRegion(in *ir.Instr) *region {
	r := &region{in: in, divergent: l.spread.is(in, divergent), leaky: l.spread.is(in, leaky), end: l.newLabel()}
	r.idle = r.end
	for _, result := range in.Results {
		r.results = append(r.results, l.declare(l.shapeOf(result)))
	}
	if r.leaky {
		r.arrived = l.variable(mach.Mask, l.constMask(0))
	}
	return r
}

func (l *lowerer) readResults(r *region) {
	for i, result := range r.in.Results {
		l.values[result.ID] = l.read(r.results[i])
	}
}

func (l *lowerer) region(in *ir.Instr) {
	r, entered := l.newRegion(in), l.lanes
	l.regions = append(l.regions, r)
	l.scoped(false, func() {
		switch {
		case in.Op == ir.Scope:
			l.body(in.Body)
		case in.Op.IsLoop():
			l.loop(r)
		case in.Body[0].Op == ir.Fail:
			l.failIf(l.value(in.Args[0]), in.Body[0])
			l.body(in.Else)
		case l.spread.varies(in.Args[0]):
			l.varyingIf(r)
		default:
			l.uniformIf(in)
		}
	})
	l.regions = l.regions[:len(l.regions)-1]
	l.bind(r.end)
	l.origin, l.lanes = in, entered
	if r.leaky {
		l.lanes = lanes{inside: true, mask: l.get(r.arrived)}
		if r.divergent {
			l.jumpIfNone(l.lanes.mask, l.idle())
		}
	}
	l.readResults(r)
}

// idle returns where the code goes on when all the active lanes have left.
func (l *lowerer) idle() label {
	for _, r := range slices.Backward(l.regions) {
		if r.divergent {
			return r.idle
		}
	}
	panic("lower: lanes part outside a divergent region")
}

// leave lowers a Break of the active lanes.
func (l *lowerer) leave(target *ir.Instr, results []value) {
	r := l.arrive(target, results)
	if r.divergent {
		l.jump(l.idle())
	} else {
		l.jump(r.end)
	}
}

// arrive records that the active lanes end the target with these results.
func (l *lowerer) arrive(target *ir.Instr, results []value) *region {
	at := slices.IndexFunc(l.regions, func(r *region) bool { return r.in == target })
	r := l.regions[at]
	// The first lanes to arrive need not spare the results of any others.
	first := !r.divergent || !r.broken && !slices.ContainsFunc(l.regions[at:], func(r *region) bool { return r.in.Op.IsLoop() })
	r.broken = true
	mask := l.lanes.mask
	if first {
		mask = 0
	}
	for i, v := range results {
		l.assign(r.results[i], v, mask)
	}
	if r.leaky && first {
		l.set(r.arrived, l.activeMask())
	} else if r.leaky {
		l.set(r.arrived, l.op(ir.Or, ir.Bool, l.get(r.arrived), l.activeMask()))
	}
	return r
}

// jumpIfAny branches if integers, taken as unsigned, compare so in an active lane.
func (l *lowerer) jumpIfAny(x value, c mach.Cond, y value, to label) {
	if allUniform(x, y) {
		l.jumpIf(x.regs[0], c, y.regs[0], ir.Uint64, to)
		return
	}
	t := bitsType(x.t)
	mask := l.compare(c, l.recast(t, x), l.recast(t, y)).regs[0]
	if l.lanes.mask != 0 {
		mask = l.op(ir.And, ir.Bool, l.lanes.mask, mask)
	}
	l.effect(mach.Inst{Op: mach.Branch, Cond: mach.Any, Mask: mask, Imm: int64(to)})
}

// restrict narrows the active lanes to those of from where cond is as wanted.
func (l *lowerer) restrict(from lanes, cond mach.Reg, wanted bool) {
	switch {
	case from.mask == 0 && !wanted:
		cond = l.op(ir.Not, ir.Bool, cond)
	case from.mask == 0:
	case wanted:
		cond = l.op(ir.And, ir.Bool, from.mask, cond)
	default:
		cond = l.apply(mach.Mask, mach.AndNot, 0, from.mask, cond)
	}
	l.lanes = lanes{inside: true, mask: cond}
}

func (l *lowerer) varyingIf(r *region) {
	cond, wanted, entered := r.in.Args[0], true, l.lanes
	if cond.Op == ir.Not {
		cond, wanted = cond.Args[0], false
	}
	for _, arm := range [...][]*ir.Instr{r.in.Body, r.in.Else} {
		r.idle = l.newLabel()
		l.restrict(entered, l.mask(l.value(cond)), wanted)
		if !l.isSlight(arm) {
			l.jumpIfNone(l.lanes.mask, r.idle)
		}
		l.scoped(false, func() { l.body(arm) })
		l.bind(r.idle)
		wanted = !wanted
	}
}

// isSlight reports whether an arm does no harm with no lanes, and costs less than a branch.
func (l *lowerer) isSlight(arm []*ir.Instr) bool {
	const most = 8
	last := len(arm) - 1
	return arm[last].Op == ir.Break && last <= most && !slices.ContainsFunc(arm[:last], func(in *ir.Instr) bool {
		_, held := l.held[in.Mem]
		return !held && (!in.Op.IsPure() || in.Op == ir.Div || in.Op == ir.Rem || in.Op == ir.Sqrt || in.Op == ir.Convert)
	})
}

// failIf lowers a branch to a Fail, out of the way of the code that goes on.
func (l *lowerer) failIf(cond value, fail *ir.Instr) {
	trap := mach.Inst{Op: mach.Trap, Cond: mach.Ne, Src: [3]mach.Reg{cond.regs[0], l.int(0)}, Imm: faultStatus(fail)}
	if !cond.uniform {
		trap.Cond, trap.Src, trap.Mask = mach.Any, [3]mach.Reg{}, l.op(ir.And, ir.Bool, l.activeMask(), cond.regs[0])
	}
	l.effect(trap)
}

func (l *lowerer) uniformIf(in *ir.Instr) {
	otherwise, entered := l.newLabel(), l.lanes
	l.jumpWhen(in.Args[0], false, otherwise)
	l.scoped(false, func() { l.body(in.Body) })
	l.bind(otherwise)
	l.lanes = entered
	l.scoped(false, func() { l.body(in.Else) })
}

// jumpWhen branches if a uniform condition is as wanted.
func (l *lowerer) jumpWhen(cond *ir.Instr, wanted bool, to label) {
	c, x, y, t := mach.Ne, l.value(cond).regs[0], l.int(0), ir.Bool
	switch {
	case cond.Op == ir.Not:
		l.jumpWhen(cond.Args[0], !wanted, to)
		return
	case cond.Op.IsCompare() && !cond.Args[0].Type.IsFloat():
		c, x, y, t = conditions[cond.Op], l.value(cond.Args[0]).regs[0], l.value(cond.Args[1]).regs[0], cond.Args[0].Type
	}
	if !wanted {
		c = c.Not()
	}
	l.jumpIf(x, c, y, t, to)
}
