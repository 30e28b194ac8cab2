package lower

import (
	"math"
	"math/bits"
	"slices"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

func allUniform(args ...value) bool {
	return !slices.ContainsFunc(args, func(v value) bool { return !v.uniform })
}

// arith lowers a pure operation whose result has type t and range r.
func (l *lowerer) arith(op ir.Op, t ir.Type, r ir.Range, args ...value) value {
	x, y := args[0], args[len(args)-1]
	switch {
	case op == ir.Rounded:
		return x
	case op == ir.Select:
		return l.choose(x, r, args[1], y)
	case op == ir.Convert:
		return l.convert(t, r, x)
	case op == ir.Bitcast:
		return l.bitcast(t, x)
	case op.IsCompare():
		return l.compare(conditions[op], x, y)
	case t.IsFloat():
		return l.floatArith(op, args)
	case op == ir.Neg:
		return l.arith(ir.Sub, t, r, l.constant(t, 0), x)
	case op == ir.Not && (t != ir.Bool || x.uniform):
		return l.arith(ir.Xor, t, r, x, l.constant(t, t.Wrap(math.MaxUint64)))
	case op == ir.Div || op == ir.Rem:
		return l.divide(op, r, x, y)
	case allUniform(args...):
		return value{t: t, r: r, uniform: true, regs: [2]mach.Reg{l.scalarArith(op, t, args)}}
	case t == ir.Bool && op == ir.Not:
		return value{t: t, r: r, regs: [2]mach.Reg{l.op(op, t, x.regs[0])}}
	case t == ir.Bool:
		return value{t: t, r: r, regs: [2]mach.Reg{l.op(op, t, l.mask(x), l.mask(y))}}
	case op == ir.OnesCount:
		return l.onesCount(r, x)
	case op == ir.LeadingZeros && !l.isa.Has(&mach.Inst{Op: mach.Arith, Fn: op, Type: t}):
		for i := 1; i < 8*t.Size(); i *= 2 {
			x = l.with(ir.Or, x, l.withBits(ir.Shr, x, uint64(i)))
		}
		return l.onesCount(r, l.with(ir.Not, x))
	}
	return l.integerArith(op, value{t: t, r: r}, args)
}

var conditions = [...]mach.Cond{ir.Eq: mach.Eq, ir.Ne: mach.Ne, ir.Lt: mach.Lt, ir.Le: mach.Le}

func mayOverflow(op ir.Op) bool { return op == ir.Add || op == ir.Sub || op == ir.Mul || op == ir.Shl }

// wholeType returns the 64-bit type that orders and divides as t does.
func wholeType(t ir.Type) ir.Type {
	if t.IsSigned() {
		return ir.Int64
	}
	return ir.Uint64
}

func (l *lowerer) scalarArith(op ir.Op, t ir.Type, args []value) mach.Reg {
	x, y := args[0].regs[0], args[len(args)-1].regs[0]
	switch {
	case len(args) == 1:
		return l.op(op, t, x)
	case op == ir.MulHi && t == ir.Uint32:
		return l.op(ir.Shr, ir.Uint64, l.scalar(ir.Mul, x, y), l.int(32))
	case mayOverflow(op):
		return l.extend(t, l.scalar(op, x, y))
	}
	return l.op(op, wholeType(t), x, y)
}

// extend cuts a scalar to the width of t.
func (l *lowerer) extend(t ir.Type, x mach.Reg) mach.Reg {
	if c, known := l.intValue(x); known {
		return l.int(int64(t.Wrap(uint64(c))))
	} else if t.Size() == 8 {
		return x
	}
	return l.apply(mach.Scalar, mach.Extend, t, x)
}

// wrap cuts 32-bit lanes to the width of t.
func (l *lowerer) wrap(t ir.Type, x mach.Reg) mach.Reg {
	spare := int64(32 - 8*t.Size())
	switch {
	case spare <= 0:
		return x
	case t.IsSigned():
		return l.shift(ir.Shr, ir.Int32, l.shift(ir.Shl, ir.Int32, x, spare), spare)
	}
	return l.op(ir.And, ir.Int32, x, l.filled(ir.Int32, uint64(t.Range().Hi)))
}

func (l *lowerer) shift(op ir.Op, t ir.Type, x mach.Reg, count int64) mach.Reg {
	return l.pure(mach.Vector, mach.Inst{Op: mach.ShiftBy, Fn: op, Type: t, Src: [3]mach.Reg{x}, Imm: count})
}

// integerArith computes in 32 bits wherever the ranges, or the operation, allow.
func (l *lowerer) integerArith(op ir.Op, result value, args []value) value {
	last := args[len(args)-1]
	smallCount := last.r.Within(ir.Range{Hi: 31})
	lowBitsSuffice := op == ir.Add || op == ir.Sub || op == ir.Mul || op == ir.And || op == ir.Or || op == ir.Xor ||
		op == ir.Shl && smallCount
	wide := result.isWide()
	if result.t.Size() == 8 && !lowBitsSuffice {
		shifts := op == ir.Shl || op == ir.Shr
		wide = wide || slices.ContainsFunc(args, value.isWide) || op == ir.LeadingZeros || shifts && !smallCount
	}
	compute := func(wide bool, part int) mach.Reg {
		t, x := laneType(result.t, wide), l.vectors(args[0], wide)[part]
		c, constant := l.intValue(last.regs[0])
		switch {
		case len(args) == 1:
			return l.op(op, t, x)
		case constant && (op == ir.Shl || op == ir.Shr):
			return l.shift(op, t, x, c)
		case constant && op == ir.Mul && c > 0 && c&(c-1) == 0:
			return l.shift(ir.Shl, t, x, int64(bits.TrailingZeros64(uint64(c))))
		}
		return l.op(op, t, x, l.vectors(last, wide)[part])
	}
	if !wide {
		if result.regs[0] = compute(false, 0); mayOverflow(op) {
			result.regs[0] = l.wrap(result.t, result.regs[0])
		}
		return result
	}
	v := l.varied(result.t, result.r, [2]mach.Reg{compute(true, 0), compute(true, 1)}, true)
	if lowBitsSuffice {
		v.low = compute(false, 0)
	}
	return v
}

// with lowers an operation whose result has the type of its operands, and any value.
func (l *lowerer) with(op ir.Op, args ...value) value {
	return l.arith(op, args[0].t, args[0].t.Range(), args...)
}

func (l *lowerer) withBits(op ir.Op, x value, bits uint64) value {
	return l.with(op, x, l.constant(x.t, x.t.Wrap(bits)))
}

func (l *lowerer) withFloat(op ir.Op, x value, c float64) value {
	return l.withBits(op, x, x.t.FloatBits(c))
}

// onesCount adds up ever wider fields, since not every processor counts in vectors.
func (l *lowerer) onesCount(r ir.Range, x value) value {
	for i, fields := range [...]uint64{0x5555555555555555, 0x3333333333333333, 0x0F0F0F0F0F0F0F0F} {
		x = l.with(ir.Add, l.withBits(ir.And, x, fields), l.withBits(ir.And, l.withBits(ir.Shr, x, 1<<i), fields))
	}
	return l.arith(ir.Shr, x.t, r, l.withBits(ir.Mul, x, 0x0101010101010101), l.constant(x.t, uint64(8*x.t.Size()-8)))
}

// eachPart applies a vector instruction to floats.
func (l *lowerer) eachPart(in mach.Inst, args ...value) value {
	v := value{t: args[0].t, uniform: allUniform(args...)}
	in.Type = v.t
	if in.Fn == ir.And || in.Fn == ir.Xor {
		in.Type = bitsType(v.t)
	}
	for part := range v.parts() {
		for i, a := range args {
			in.Src[i] = l.vectors(a, v.isWide())[part]
		}
		v.regs[part] = l.pure(mach.Vector, in)
	}
	return v
}

func (l *lowerer) floatArith(op ir.Op, args []value) value {
	in, x, t := mach.Inst{Op: mach.Arith, Fn: op}, args[0], args[0].t
	sign := uint64(1) << (8*t.Size() - 1)
	switch op {
	case ir.Neg:
		in.Fn, args = ir.Xor, []value{x, l.constant(t, sign)}
	case ir.Abs:
		in.Fn, args = ir.And, []value{x, l.constant(t, sign-1)}
	case ir.Min, ir.Max:
		// Against a constant that is neither zero nor NaN, only the other operand's NaN matters.
		y := args[1]
		isConstant := l.f.Regs[y.regs[0]].Home.Area == mach.Pool
		if l.k.FastMath || isConstant && math.Abs(t.Float(uint64(y.r.Lo))) > 0 {
			in.Imm, args = mach.KeepsNaN, []value{y, x}
		}
	}
	return l.eachPart(in, args...)
}

// fma takes negated operands into the instruction.
func (l *lowerer) fma(in *ir.Instr) value {
	inst, args := mach.Inst{Op: mach.Arith, Fn: ir.FMA}, slices.Clone(in.Args)
	for i, flag := range [...]int64{mach.NegateProduct, mach.NegateProduct, mach.NegateAddend} {
		if args[i].Op == ir.Neg {
			args[i], inst.Imm = args[i].Args[0], inst.Imm^flag
		}
	}
	return l.eachPart(inst, l.valuesOf(args)...)
}

// divideByRoot refines the hardware's estimate of 1/sqrt(y) by a step of Newton's method.
func (l *lowerer) divideByRoot(x *ir.Instr, y value) value {
	estimate := l.eachPart(mach.Inst{Op: mach.RSqrt}, y)
	subtract := mach.Inst{Op: mach.Arith, Fn: ir.FMA, Imm: mach.NegateProduct}
	residue := l.eachPart(subtract, l.with(ir.Mul, y, estimate), estimate, l.constant(y.t, y.t.FloatBits(3)))
	inverse := l.with(ir.Mul, l.withFloat(ir.Mul, estimate, 0.5), residue)
	if x.Op == ir.Const && x.Bits == y.t.FloatBits(1) {
		return inverse
	}
	return l.with(ir.Mul, l.value(x), inverse)
}

func (l *lowerer) compare(c mach.Cond, x, y value) value {
	v := value{t: ir.Bool, r: ir.Bool.Range(), uniform: allUniform(x, y)}
	if v.uniform && !x.t.IsFloat() {
		v.regs[0] = l.pure(mach.Scalar, mach.Inst{Op: mach.Compare, Cond: c, Type: x.t, Src: [3]mach.Reg{x.regs[0], y.regs[0]}})
		return v
	}
	if x.uniform && (c == mach.Lt || c == mach.Le) { // so that a constant can be a memory operand
		x, y, c = y, x, mach.Lt+mach.Gt-c
	}
	wide := x.isWide() || y.isWide()
	t, a, b := laneType(x.t, wide), l.vectors(x, wide), l.vectors(y, wide)
	v.regs[0] = l.compareLanes(c, t, a[0], b[0], 0)
	if v.uniform {
		v.regs[0] = l.scalar(ir.And, l.apply(mach.Scalar, mach.MaskBits, 0, v.regs[0]), l.int(1))
	} else if wide {
		v.regs[0] = l.apply(mach.Mask, mach.JoinMasks, 0, v.regs[0], l.compareLanes(c, t, a[1], b[1], 0))
	}
	return v
}

// choose lowers a Select whose result has range r.
func (l *lowerer) choose(cond value, r ir.Range, x, y value) value {
	v := value{t: x.t, r: r, uniform: allUniform(cond, x, y)}
	if v.uniform && !v.t.IsFloat() {
		v.regs[0] = l.apply(mach.Scalar, mach.Blend, 0, y.regs[0], x.regs[0], cond.regs[0])
		return v
	}
	mask, wide := l.mask(cond), v.isWide()
	if v.t == ir.Bool {
		v.regs[0] = l.op(ir.Or, v.t, l.op(ir.And, v.t, mask, l.mask(x)), l.apply(mach.Mask, mach.AndNot, 0, l.mask(y), mask))
		return v
	}
	for part := range v.parts() {
		v.regs[part] = l.blend(l.part(mask, laneType(v.t, wide), part), laneType(v.t, wide), l.vectors(x, wide)[part], l.vectors(y, wide)[part])
	}
	if wide && v.t.IsInt() {
		v.low = l.blend(mask, ir.Int32, l.narrow(x), l.narrow(y))
	}
	return v
}
