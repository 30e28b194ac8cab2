package lower

import (
	"math/big"
	"math/bits"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// divide lowers an integer Div or Rem whose result has range r.
func (l *lowerer) divide(op ir.Op, r ir.Range, x, y value) value {
	t, uniform := x.t, allUniform(x, y)
	c, _ := l.intValue(y.regs[0])
	constant := y.uniform && c > 1 && l.f.Regs[y.regs[0]].Home.Kind == mach.Immediate
	wide := x.isWide() || y.isWide()
	var quotient value
	switch {
	case constant && (uniform || !wide || c&(c-1) == 0): // no vector has the upper half of a 64-bit product
		quotient = l.divideByConstant(x, uint64(c), uniform || wide)
	case uniform:
		quotient = value{t: t, r: t.Range(), uniform: true, regs: [2]mach.Reg{l.quotient(wholeType(t), x.regs[0], y.regs[0])}}
	case wide:
		return l.divideWide(op, r, x, y)
	default: // float64 is exact for 32 bits
		lane := laneType(t, false)
		quotient = l.convert(lane, lane.Range(), l.with(ir.Div, l.convert(ir.Float64, r, x), l.convert(ir.Float64, r, y)))
	}
	if as := quotient.t; op == ir.Rem {
		quotient = l.with(ir.Sub, l.recast(as, x), l.with(ir.Mul, quotient, l.recast(as, y)))
	}
	return l.convert(t, r, quotient)
}

// recast converts an integer to another integer type.
func (l *lowerer) recast(t ir.Type, x value) value {
	if x.r.Within(t.Range()) {
		return l.convert(t, x.r, x)
	}
	return l.convert(t, t.Range(), x)
}

// divideByConstant multiplies the magnitude of x by the reciprocal of c, after
// Granlund and Montgomery. It works in 64 bits if wide, and else in 32.
func (l *lowerer) divideByConstant(x value, c uint64, wide bool) value {
	signed, unsigned := ir.Int32, ir.Uint32
	if wide {
		signed, unsigned = ir.Int64, ir.Uint64
	}
	size, log := 8*signed.Size(), bits.Len64(c-1)
	// reciprocal returns 2^power / c, rounded up and cut to the size.
	reciprocal := func(power int) uint64 {
		exact := new(big.Int).Div(new(big.Int).Lsh(big.NewInt(1), uint(power)), new(big.Int).SetUint64(c))
		return exact.SetBit(exact, size, 0).Uint64() + 1
	}
	n, mayBeNegative := l.recast(unsigned, x), x.t.IsSigned() && x.r.Lo < 0
	sign := l.recast(unsigned, l.withBits(ir.Shr, l.recast(signed, x), uint64(size-1)))
	if c&(c-1) == 0 && mayBeNegative { // a shift rounds down, so a negative x gets c-1 more
		n = l.with(ir.Add, n, l.withBits(ir.Shr, sign, uint64(size-log)))
		return l.withBits(ir.Shr, l.recast(signed, n), uint64(log))
	}
	negated := func(v value) value { // if x is negative
		if !mayBeNegative {
			return v
		}
		return l.with(ir.Sub, l.with(ir.Xor, v, sign), sign)
	}
	switch n = negated(n); {
	case c&(c-1) == 0:
		n = l.withBits(ir.Shr, n, uint64(log))
	case mayBeNegative || x.r.Within(ir.Range{Hi: signed.Range().Hi}):
		n = l.withBits(ir.Shr, l.withBits(ir.MulHi, n, reciprocal(size-1+log)), uint64(log-1))
	default: // the reciprocal needs one bit more than there is
		high := l.withBits(ir.MulHi, n, reciprocal(size+log))
		n = l.withBits(ir.Shr, l.with(ir.Add, high, l.withBits(ir.Shr, l.with(ir.Sub, n, high), 1)), uint64(log-1))
	}
	if n = negated(n); x.t.IsSigned() {
		return l.recast(signed, n)
	}
	return n
}

// divideWide divides in 32 bits if the active lanes turn out to fit them, and else lane by lane.
func (l *lowerer) divideWide(op ir.Op, r ir.Range, x, y value) value {
	t, small := x.t, ir.Int32.Range()
	if !t.IsSigned() {
		small.Lo = 0
	}
	result, large, done := l.declare(value{t: t, r: r}), l.newLabel(), l.newLabel()
	l.scoped(false, func() {
		operands := []value{x, y}
		for i, v := range operands {
			if v.isWide() {
				l.jumpIfAny(l.withBits(ir.Sub, v, uint64(small.Lo)), mach.Gt, l.constant(t, uint64(small.Hi-small.Lo)), large)
				operands[i] = l.convert(t, small, l.convert(ir.Int32, small, v))
			}
		}
		l.assign(result, l.divide(op, small, operands[0], operands[1]), 0)
	})
	l.jump(done)
	l.bind(large)
	l.scoped(false, func() {
		y.source = nil // it may hold 0 by now
		l.assign(result, l.eachLane(value{t: t, r: r}, []value{x, y}, func(of []value) value { return l.divide(op, r, of[0], of[1]) }), 0)
	})
	l.bind(done)
	return l.read(result)
}
