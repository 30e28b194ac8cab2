package lower

import (
	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// pollAfter is the most iterations that a counted loop with no loop inside
// makes without looking for cancellation.
const pollAfter = 1 << 16

// loop lowers a Loop or a For.
func (l *lowerer) loop(r *region) {
	in, state := r.in, l.startLoop(r)
	if in.Op == ir.For && !l.spread.varies(in.Args[0]) && !l.spread.varies(in.Args[1]) {
		l.uniformFor(r, state)
		return
	}
	l.startIndex(in, state)
	l.forever(func() { l.step(r, state, true) })
}

// startLoop declares what a loop carries.
func (l *lowerer) startLoop(r *region) *loopState {
	in := r.in
	state, initial := &loopState{params: in.Params[in.Axes():]}, in.Args[2*in.Axes():]
	for i, p := range state.params {
		state.vars = append(state.vars, l.declare(l.shapeOf(p)))
		l.assign(state.vars[i], l.value(initial[i]), 0)
	}
	if r.divergent || r.leaky {
		state.mask = l.variable(mach.Mask, l.activeMask())
	}
	return state
}

// startIndex declares the index of a For that runs by steps.
func (l *lowerer) startIndex(in *ir.Instr, s *loopState) {
	if in.Op == ir.For {
		shape := l.shapeOf(in.Params[0])
		shape.r = in.Args[0].Range.Union(in.Args[1].Range)
		s.index = l.declare(shape)
		l.assign(s.index, l.value(in.Args[0]), 0)
	}
}

// step lowers an iteration of a loop, with the test that ends a For.
func (l *lowerer) step(r *region, s *loopState, polls bool) {
	if now := l.enter(s); r.in.Op == ir.For {
		l.countLanes(r, s.index, now)
	}
	l.iterate(r.in, s, polls)
}

// uniformFor lowers a For whose bounds are the same in every lane.
func (l *lowerer) uniformFor(r *region, state *loopState) {
	in, entered := r.in, l.lanes
	lo, hi := l.value(in.Args[0]).regs[0], l.value(in.Args[1]).regs[0]
	run := func(lo, hi mach.Reg, polls bool) {
		l.count(lo, hi, 1, func(i mach.Reg) {
			l.setIndex(in.Params[0], i)
			l.enter(state)
			l.iterate(in, state, polls)
		})
		l.lanes = entered
	}
	end := func() { l.leave(in, l.enter(state)) }
	if l.versioned {
		r.filled = l.variable(mach.Scalar, l.int(0))
	}
	if !l.isTight(r) || l.tightLoop(in, lo, hi, func(lo, hi mach.Reg) { run(lo, hi, false) }, end) {
		run(lo, hi, true)
		end()
	}
}

// countLanes starts an iteration of a For, letting go the lanes that are done.
func (l *lowerer) countLanes(r *region, index value, carried []value) {
	i, active, param := l.read(index), l.lanes, r.in.Params[0]
	if limit := l.value(r.in.Args[1]); allUniform(i, limit) {
		more := l.newLabel()
		l.jumpIf(i.regs[0], mach.Lt, limit.regs[0], ir.Int64, more)
		l.scoped(false, func() { l.leave(r.in, carried) })
		l.bind(more)
	} else {
		more := l.mask(l.compare(mach.Lt, i, limit))
		l.restrict(active, more, false)
		l.arrive(r.in, carried)
		l.restrict(active, more, true)
		l.jumpIfNone(l.lanes.mask, r.end)
	}
	l.values[param.ID] = l.convert(ir.Int64, param.Range, i)
	l.assign(index, l.arith(ir.Add, ir.Int64, index.r, i, l.constant(ir.Int64, 1)), 0)
}

// A loopState is the variables that a loop carries from one iteration to the next.
type loopState struct {
	params []*ir.Instr
	vars   []value
	mask   mach.Reg // of the lanes still in the loop, if they can dwindle
	index  value    // of a For that runs by steps
}

// enter reads a loop's variables, and returns the values of its parameters.
func (l *lowerer) enter(s *loopState) []value {
	for i, p := range s.params {
		l.values[p.ID] = l.read(s.vars[i])
	}
	if s.mask != 0 {
		l.lanes = lanes{inside: true, mask: l.get(s.mask)}
	}
	return l.valuesOf(s.params)
}

// iterate lowers a loop's body, and sets its variables for the next iteration.
func (l *lowerer) iterate(in *ir.Instr, s *loopState, polls bool) {
	l.body(in.Body)
	if last := in.Body[len(in.Body)-1]; last.Op == ir.Continue {
		for i, next := range l.valuesOf(last.Args) {
			l.assign(s.vars[i], next, 0)
		}
		if s.mask != 0 {
			l.set(s.mask, l.activeMask())
		}
		if polls {
			l.pollIfLong(in)
		}
	}
}

// pollIfLong looks for cancellation at the end of an iteration, unless the loop is sure to be short.
func (l *lowerer) pollIfLong(loop *ir.Instr) {
	if loop.Op == ir.Loop || work(loop) > pollAfter {
		l.poll()
	}
}

// work bounds the iterations that a counted loop and those inside it make between polls.
func work(loop *ir.Instr) float64 {
	const bytesPerIteration = 1 << 10 // clearing so many takes as long as a small iteration
	r, inner, cleared := loop.Params[0].Range, 1.0, 0.0
	ir.Walk(loop.Body, func(in *ir.Instr) {
		if in.Op.IsLoop() && in.Op != ir.Loop {
			r := in.Params[0].Range
			inner = min(inner*(float64(r.Hi)-float64(r.Lo)+1), pollAfter)
		} else if in.Op == ir.Zero {
			cleared += float64(in.Mem.Size / bytesPerIteration)
		}
	})
	return (float64(r.Hi) - float64(r.Lo) + 1) * inner * max(cleared, 1)
}
