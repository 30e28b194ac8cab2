package lower

import (
	"maps"
	"slices"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// maxStride keeps a vector's indices from wrapping around between its first and last lane.
const maxStride = 1 << 24

// outOfRange returns how a Check's index compares with its limit when it fails.
func outOfRange(check *ir.Instr) mach.Cond {
	if check.Fault.Kind == ir.SliceFault {
		return mach.Gt
	}
	return mach.Ge
}

func (l *lowerer) check(in *ir.Instr) {
	if l.proven[in] {
		return
	}
	index, limit := l.value(in.Args[0]), l.value(in.Args[1])
	trap := mach.Inst{Op: mach.Trap, Cond: outOfRange(in), Type: ir.Uint64, Imm: faultStatus(in)}
	scalar := func(index mach.Reg) {
		a, aKnown := l.intValue(index)
		if b, bKnown := l.intValue(limit.regs[0]); aKnown && bKnown && !holds(a, trap.Cond, b, trap.Type) {
			return
		}
		trap.Src = [3]mach.Reg{index, limit.regs[0]}
		l.effect(trap)
	}
	if allUniform(index, limit) {
		l.noteCheck(in, "check")
		scalar(index.regs[0])
		return
	}
	wide := index.isWide() || limit.isWide()
	if s := l.analyzeIndex(in.Args[0], !wide); limit.uniform && len(s.varying) == 0 && magnitude(s.stride) < maxStride {
		l.noteCheck(in, "check of the first and last lane")
		first, last := l.activeEnds()
		if s.isPacked() {
			first, last = l.int(0), l.scalar(ir.Add, l.activeCount(), l.int(-1))
			l.checkSlots(in, s, last)
		}
		scalar(l.scalarOf(s, l.scalar(ir.Mul, first, l.int(s.stride))))
		scalar(l.scalarOf(s, l.scalar(ir.Mul, last, l.int(s.stride))))
		return
	}
	l.note(in, "check of every lane")
	indices, limits, cond := l.vectors(index, wide), l.vectors(limit, wide), trap.Cond
	trap.Cond, trap.Type = mach.Any, laneType(ir.Int64, wide)
	for part := range trap.Type.Size() / 4 {
		trap.Src = [3]mach.Reg{indices[part], limits[part]}
		trap.Mask = l.compareLanes(cond, bitsType(trap.Type), indices[part], limits[part], l.part(l.lanes.mask, trap.Type, part))
		l.effect(trap)
	}
}

// checkSlots fails a check if a 32-bit counter in its index has wrapped between
// the first lane and the last. Their indices are then 2^32 apart, and not as the sum has them.
func (l *lowerer) checkSlots(in *ir.Instr, s sum, last mach.Reg) {
	if t := s.slots.Type; t.Size() == 4 && !s.wraps {
		slot := l.scalar(ir.Add, l.runs[s.slots].first, last)
		l.effect(mach.Inst{Op: mach.Trap, Cond: mach.Gt, Type: ir.Int64, Src: [3]mach.Reg{slot, l.int(t.Range().Hi)}, Imm: faultStatus(in)})
	}
}

// noteCheck notes a check, unless whole vectors have gone without it.
func (l *lowerer) noteCheck(in *ir.Instr, cost string) {
	if !l.noted[Note{in, hoisted}] {
		l.note(in, cost)
	}
}

const hoisted = "check, ahead of the loop"

// hoistableChecks returns the checks that every iteration of a loop
// makes, and that pass for all iterations if they do for the first and last.
func (l *lowerer) hoistableChecks(loop *ir.Instr) (checks []*ir.Instr) {
	params := loop.Params
	if loop.Op.IsParallel() {
		params = params[:1]
	}
	changes := changesIn(loop, params, nil)
	unsteady := func(t ir.Term) bool {
		if t.Value == loop.Params[0] {
			steps := t.Value.Range.Mul(ir.Range{Lo: t.Scale, Hi: t.Scale})
			return magnitude(t.Scale) != 1 && !steps.Within(ir.Range{Lo: -1 << 61, Hi: 1 << 61})
		}
		return changes[t.Value]
	}
	var search func(body []*ir.Instr)
	search = func(body []*ir.Instr) {
		for _, in := range body {
			if in.Op == ir.Scope {
				search(in.Body)
			} else if in.Op == ir.Check && !changes[in.Args[1]] && !slices.ContainsFunc(ir.Linearize(in.Args[0]).Terms, unsteady) {
				checks = append(checks, in)
			}
		}
	}
	search(loop.Body)
	return checks
}

// testAhead branches to fails unless the checks pass for index from lo to hi,
// exclusive, and marks them as proven.
func (l *lowerer) testAhead(checks []*ir.Instr, index *ir.Instr, lo, hi mach.Reg, fails label) {
	early, proven := l.ahead(index.Target), map[*ir.Instr]bool{}
	maps.Copy(proven, l.proven)
	for _, check := range checks {
		l.origin, proven[check] = check, true
		l.note(check, hoisted)
		linear := ir.Linearize(check.Args[0])
		l.testEnds(l.without(index, linear, early), linear.Scale(index), lo, hi, outOfRange(check), early(check.Args[1]), fails)
	}
	l.proven = proven
}

// testEnds branches to fails if rest plus scale times lo, or times the number before hi, compares so with limit.
func (l *lowerer) testEnds(rest value, scale int64, lo, hi mach.Reg, c mach.Cond, limit value, fails label) {
	ends := []mach.Reg{lo, l.scalar(ir.Add, hi, l.int(-1))}
	if scale == 0 {
		ends = ends[:1]
	}
	for _, end := range ends {
		l.jumpIfAny(l.with(ir.Add, rest, integer(l.scalar(ir.Mul, end, l.int(scale)))), c, limit, fails)
	}
}
