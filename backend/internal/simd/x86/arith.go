package x86

import (
	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A laneOp is an integer operation's opcodes.
type laneOp struct {
	table            table
	signed, unsigned byte
	signed64         byte // where the W bit alone does not give the 64-bit form
}

var (
	floatOps = [...]byte{ir.Sqrt: 0x51, ir.Add: 0x58, ir.Mul: 0x59, ir.Sub: 0x5C, ir.Min: 0x5D, ir.Div: 0x5E, ir.Max: 0x5F}

	// roundings are immediates of VRNDSCALE.
	roundings = [...]byte{ir.RoundEven: 8, ir.Floor: 9, ir.Ceil: 10, ir.Trunc: 11}

	integerOps = [...]laneOp{
		ir.Add: {t0F, 0xFE, 0xFE, 0xD4}, ir.Sub: {t0F, 0xFA, 0xFA, 0xFB}, ir.Mul: {t0F38, 0x40, 0x40, 0},
		ir.And: {t0F, 0xDB, 0xDB, 0}, ir.Or: {t0F, 0xEB, 0xEB, 0}, ir.Xor: {t0F, 0xEF, 0xEF, 0},
		ir.Shl: {t0F38, 0x47, 0x47, 0}, ir.Shr: {t0F38, 0x46, 0x45, 0},
		ir.Min: {t0F38, 0x39, 0x3B, 0}, ir.Max: {t0F38, 0x3D, 0x3F, 0},
		ir.LeadingZeros: {t0F38, 0x44, 0x44, 0},
	}

	vpshufd  = op66(t0F, 0x70)
	vpmuludq = op66(t0F, 0xF4).w(true)
	vround   = [...]opcode{op66(t0F3A, 0x08), op66(t0F3A, 0x09).w(true)} // PS, PD
)

func (e *encoder) vectorArith(in *mach.Placed) {
	t, d, x, y := in.Type, in.D.Reg, in.S[0], in.S[1]
	if y.Kind == 0 {
		x, y = mach.Operand{}, x
	}
	switch {
	case in.Op == mach.ShiftBy:
		e.shiftLanes(in.Fn, t, in.D, y, in.Imm)
	case in.Fn == ir.FMA:
		e.fma(in)
	case in.Fn == ir.MulHi:
		e.mulHi(in)
	case !t.IsFloat():
		forms := integerOps[in.Fn]
		op := op66(forms.table, forms.unsigned).w(is64(t))
		if is64(t) && forms.signed64 != 0 {
			op.code = forms.signed64
		} else if t.IsSigned() {
			op.code = forms.signed
		}
		e.vec(op, form{}, d, x.Reg, y)
	case ir.Floor <= in.Fn && in.Fn <= ir.RoundEven:
		e.vec(vround[bit(is64(t))], form{}, d, 0, y, roundings[in.Fn])
	default:
		e.vec(packed(t, floatOps[in.Fn]), form{}, d, x.Reg, y)
	}
}

func (e *encoder) shiftLanes(fn ir.Op, t ir.Type, d, x mach.Operand, count int64) {
	wide := is64(t)
	op, extension := op66(t0F, 0x72+bit(wide)).w(wide), uint8(6)
	if fn == ir.Shr && t.IsSigned() {
		op.code, extension = 0x72, 4
	} else if fn == ir.Shr {
		extension = 2
	}
	e.vec(op, form{}, extension, d.Reg, x, byte(count))
}

// fma picks the form that overwrites the operand in the result's register.
func (e *encoder) fma(in *mach.Placed) {
	const form132, form213, form231 = 0x98, 0xA8, 0xB8
	d, x, y, addend := in.D, in.S[0], in.S[1], in.S[2]
	if x.Kind == mach.Memory || y == d {
		x, y = y, x
	}
	emit := func(code byte, second, rm mach.Operand) {
		e.vec(op66(t0F38, code+2*byte(in.Imm)).w(is64(in.Type)), form{}, d.Reg, second.Reg, rm)
	}
	switch {
	case d != x:
		e.move(d, addend)
		emit(form231, x, y)
	case addend.Kind == mach.Memory:
		emit(form213, y, addend)
	default:
		emit(form132, addend, y)
	}
}

// mulHi multiplies the even and the odd lanes apart, and interleaves the upper halves.
func (e *encoder) mulHi(in *mach.Placed) {
	const oddLanes = 0b11_11_01_01
	x, y, even, odd := in.S[0], in.S[1], e.spare, e.spare2
	e.vec(vpshufd, form{}, even.Reg, 0, x, oddLanes)
	e.vec(vpshufd, form{}, odd.Reg, 0, y, oddLanes)
	e.vec(vpmuludq, form{}, odd.Reg, odd.Reg, even)
	e.vec(vpmuludq, form{}, even.Reg, x.Reg, y)
	e.vec(packed(ir.Float32, shuf), form{}, even.Reg, even.Reg, odd, evenOrOdd[1])
	e.vec(vpshufd, form{}, in.D.Reg, 0, even, interleaved)
}

// isExactExtreme reports whether in is a float Min or Max that must treat NaN and zeros as Go does.
func isExactExtreme(in *mach.Inst) bool {
	return in.Op == mach.Arith && in.Type.IsFloat() && (in.Fn == ir.Min || in.Fn == ir.Max) && in.Imm&mach.KeepsNaN == 0
}
