package lower

import (
	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// update lowers an Update. One worker runs a whole block, so only a view needs
// a lock; an array needs only that colliding lanes take turns.
func (l *lowerer) update(in *ir.Instr) {
	p, v, op := l.locate(in), l.value(in.Args[1]), in.Combine
	owned := in.Mem.Space != ir.Global
	addsRows := owned && op == ir.Add && p.t.Size() >= 4 && in.Mem.Elem == p.t && in.Mem.Space != ir.Private
	switch {
	case l.tallies[in] != nil:
		l.accumulate(op, l.tallies[in].sum, v)
	case !l.lanes.inside:
		l.modify(in, l.address(p), v)
	case p.isUniform() && op.Commutes():
		l.modify(in, l.address(p), l.reduce(op, l.orIdentity(op, v)))
	case owned && p.isVector() && (!addsRows || l.lanes.mask != 0 || p.t.Size() > 4):
		l.store(p, l.arith(op, p.t, p.t.Range(), l.fetch(p), v))
	case addsRows:
		l.postpone(p, v)
	default:
		l.updateLanes(p, v)
	}
}

func (l *lowerer) updateLanes(p place, v value) {
	l.note(p.in, "update, lane by lane")
	l.forLanes([]value{l.index(p), v}, func(_ mach.Reg, of []value) { l.modify(p.in, l.element(p, of[0]), of[1]) })
}

// atomic lowers an Atomic or a CompareSwap.
func (l *lowerer) atomic(in *ir.Instr) value {
	p, operands, t := l.locate(in), l.valuesOf(in.Args[1:]), in.Type
	step := operands[0]
	switch {
	case !l.lanes.inside:
		return l.modify(in, l.address(p), operands...)
	case p.isUniform() && in.Op == ir.Atomic && in.Combine == ir.Add && t.IsInt() && step.uniform:
		return l.handOut(p, step)
	}
	l.note(in, "atomic, lane by lane")
	return l.eachLane(value{t: t, r: t.Range()}, append(operands, l.index(p)), func(of []value) value {
		return l.modify(in, l.element(p, of[len(operands)]), of[:len(operands)]...)
	})
}

// handOut adds step to one counter for all the active lanes at once.
func (l *lowerer) handOut(p place, step value) value {
	t, r := p.t, p.t.Range()
	count := value{t: t, r: r, uniform: true, regs: [2]mach.Reg{l.activeCount()}}
	first := l.modify(p.in, l.address(p), l.arith(ir.Mul, t, r, count, step))
	rank := value{t: t, r: ir.Range{Hi: int64(l.width - 1)}, regs: [2]mach.Reg{l.laneNumbers(1)}}
	if l.lanes.count == 0 {
		rank.regs[0] = l.pure(mach.Vector, mach.Inst{Op: mach.Expand, Type: ir.Int32, Mask: l.lanes.mask, Src: [3]mach.Reg{rank.regs[0]}})
	}
	delete(l.runs, p.in)
	if c, known := l.intValue(step.regs[0]); known && c == 1 {
		l.runs[p.in] = run{first: first.regs[0], packed: l.activeMask()}
	} else {
		rank = l.arith(ir.Mul, t, r, rank, step)
	}
	return l.arith(ir.Add, t, r, first, rank)
}

// modify applies an Update, Atomic or CompareSwap with uniform operands to one
// element, and returns its old value, which an Update may not.
func (l *lowerer) modify(in *ir.Instr, a mach.Address, operands ...value) value {
	x, t := operands[0], operands[0].t
	next := func(old value) value {
		switch {
		case in.Op == ir.CompareSwap:
			return l.choose(l.compare(mach.Eq, l.asBits(old), l.asBits(x)), t.Range(), operands[1], old)
		case in.Combine == ir.Invalid:
			return x
		}
		return l.arith(in.Combine, t, t.Range(), old, x)
	}
	if in.Mem.Space != ir.Global && in.Op == ir.Update && in.Combine == ir.Add && t.IsInt() {
		l.effect(mach.Inst{Op: mach.AddTo, Type: t, Src: [3]mach.Reg{x.regs[0]}, Addr: a})
		return value{}
	} else if in.Mem.Space != ir.Global {
		old := l.loadOne(t, a)
		l.storeOne(a, next(old))
		return old
	}
	l.note(in, "locked "+in.Op.String())
	if in.Op != ir.CompareSwap && in.Combine == ir.Add && t.IsInt() {
		old := l.fresh(mach.Scalar, mach.Inst{Op: mach.FetchAdd, Type: t, Src: [3]mach.Reg{x.regs[0]}, Addr: a})
		return value{t: t, r: t.Range(), uniform: true, regs: [2]mach.Reg{old}}
	}
	return l.retry(t, a, next)
}

func (l *lowerer) asBits(v value) value {
	if v.t.IsFloat() {
		return l.bitcast(bitsType(v.t), v)
	}
	return v
}

// retry replaces the element at a by next of it, until no other worker has come between.
func (l *lowerer) retry(t ir.Type, a mach.Address, next func(old value) value) value {
	word := t
	if t.IsFloat() {
		word = bitsType(t)
	}
	typed := func(bits mach.Reg) value {
		v := value{t: word, r: word.Range(), uniform: true, regs: [2]mach.Reg{bits}}
		if t.IsFloat() {
			return l.bitcast(t, v)
		}
		return v
	}
	head, seen := l.newLabel(), l.variable(mach.Scalar, l.loadOne(word, a).regs[0])
	l.scoped(true, func() {
		l.bind(head)
		old := l.get(seen)
		swap := mach.Inst{Op: mach.CompareSwap, Type: word, Src: [3]mach.Reg{old, l.asBits(next(typed(old))).regs[0]}, Addr: a}
		l.set(seen, l.fresh(mach.Scalar, swap))
		l.jumpIf(seen, mach.Ne, old, word, head)
	})
	return typed(l.get(seen))
}
