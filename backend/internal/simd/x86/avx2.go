package x86

import (
	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// AVX2 is the instruction set with AVX2, FMA, and BMI 1 and 2.
type AVX2 struct{ base }

const avx2Bytes = 32

// Traits implements [mach.ISA].
func (AVX2) Traits() mach.Traits {
	return mach.Traits{VectorBytes: avx2Bytes, Registers: [...]uint32{mach.Scalar: scalarRegisters, mach.Vector: 1<<14 - 1, mach.Mask: 0}}
}

// Has implements [mach.ISA].
func (AVX2) Has(in *mach.Inst) bool {
	switch in.Op {
	case mach.Load, mach.Store:
		return in.Type.Size() >= 4
	case mach.Convert:
		return (in.From == ir.Int32 || in.From.IsFloat()) && (in.Type == ir.Int32 || in.Type.IsFloat())
	}
	return in.Op != mach.Scatter && in.Fn != ir.LeadingZeros
}

// Folds implements [mach.ISA].
func (AVX2) Folds(in *mach.Inst, dst mach.Class) uint8 {
	sequence := isExactExtreme(in) || in.Type.IsInt() && (in.Op == mach.Compare || in.Op == mach.Arith && is64(in.Type))
	if dst == mach.Vector && sequence {
		return 0
	}
	return folds(in)
}

// Encode implements [mach.ISA].
func (AVX2) Encode(code *mach.Code) (text []byte, starts []int) {
	e := &encoder{spare: vectorReg(15), spare2: vectorReg(14)}
	e.unit = avx2{e}
	return e.encode(code)
}

type avx2 struct{ *encoder }

var (
	vmovdIn   = op66(t0F, 0x6E)
	vmovmsk   = packed(ir.Float32, 0x50)
	vrsqrt    = packed(ir.Float32, 0x52)
	vtest     = op66(t0F38, 0x0E)
	vpand     = op66(t0F, 0xDB)
	vpandn    = op66(t0F, 0xDF)
	vpor      = op66(t0F, 0xEB)
	vpaddd    = op66(t0F, 0xFE)
	vpshufb   = op66(t0F38, 0x00)
	vpermq    = op66(t0F3A, 0x00).w(true)
	vperm2    = op66(t0F3A, 0x06)
	vblendv   = op66(t0F3A, 0x4A)
	vinsert4  = op66(t0F3A, 0x18)
	vextract4 = op66(t0F3A, 0x19)
	vmaskLoad = op66(t0F38, 0x2C)
	vmaskSave = op66(t0F38, 0x2E)
	vmovqSave = op66(t0F, 0xD6)
)

// vec clears the W bit where only AVX-512 has a use for it. AVX2 ignores it in most
// of these, but disassemblers do not.
func (e avx2) vec(op opcode, f form, reg, second uint8, rm mach.Operand, imm ...byte) {
	if op.table == t0F && op.code != vmovdOut.code || op == vbroadcast[1] || op == vround[1] {
		op.wide = false
	}
	e.vex(op, !f.short, reg, second, rm, imm...)
}

// do emits an instruction on whole vectors, and returns its result.
func (e avx2) do(op opcode, d, x, y mach.Operand, imm ...byte) mach.Operand {
	e.vec(op, form{}, d.Reg, x.Reg, y, imm...)
	return d
}

var none mach.Operand // for an instruction with one source

func (e avx2) ones() mach.Operand { return e.code.Repeated(1<<32 - 1) }

func (e avx2) blend(d, mask, set, clear mach.Operand) { e.do(vblendv, d, clear, set, mask.Reg<<4) }

func (e avx2) test(mask mach.Operand) { e.do(vtest, mask, none, mask) }

func (e avx2) firstActive(t ir.Type, x, mask mach.Operand) {
	redZone := mach.Operand{Kind: mach.Memory, Class: mach.Vector, Area: mach.Frame, Value: -avx2Bytes}
	e.move(redZone, x)
	e.do(vmovmsk, temp, none, mask)
	e.legacy(tzcnt, rax, temp)
	redZone.Index, redZone.Scale = rax, 4
	e.extend(t, rax, redZone)
}

func (e avx2) splat(t ir.Type, d, scalar mach.Operand) {
	e.vex(vmovdIn.w(is64(t)), false, d.Reg, 0, scalar)
	e.vec(vbroadcast[bit(is64(t))], form{}, d.Reg, 0, d)
}

func (e avx2) special(in *mach.Placed) bool {
	t, d, x, y := in.Type, in.D, in.S[0], in.S[1]
	switch op := in.Op; {
	case op == mach.Arith || op == mach.ShiftBy:
		return e.arith(in)
	case op == mach.Compare:
		e.compare(in)
	case op == mach.AndNot:
		e.do(vpandn, d, y, x)
	case op == mach.RSqrt:
		e.do(vrsqrt, d, none, x)
	case op == mach.Blend:
		e.blend(d, in.K, y, x)
	case op == mach.Convert && in.From == ir.Int64, op == mach.JoinMasks:
		if op == mach.Convert {
			y = x
		}
		e.do(vpermq, d, none, e.do(packed(ir.Float32, shuf), d, x, y, evenOrOdd[0]), interleaved)
	case op == mach.UpperHalf:
		e.do(vextract4, x, none, d, 1)
	case op == mach.HalfMask:
		if in.Imm == 1 {
			e.do(vextract4, x, none, d, 1)
			x = d
		}
		e.do(conversions[[2]ir.Type{ir.Int32, ir.Int64}], d, none, x)
	case op == mach.JoinHalves:
		e.do(vinsert4, d, x, y, 1)
	case op == mach.Splat || op == mach.MaskOf:
		e.splat(t, d, x)
	case op == mach.MaskBits:
		e.do(vmovmsk, d, none, x)
	case op == mach.MaskFirst:
		e.splat(ir.Int32, d, x)
		e.do(greater(ir.Int32), d, d, e.code.Repeated(0, 1, 2, 3, 4, 5, 6, 7))
	case op == mach.Permute:
		e.permute(in)
	case op == mach.Unzip && t == ir.Void:
		e.do(vperm2, d, x, y, 0x20+0x11*byte(in.Imm))
	case op == mach.Compress || op == mach.Expand:
		e.pack(in)
	default:
		return e.memory(in)
	}
	return true
}

// permute moves 32-bit lanes, so it takes a 64-bit lane as two.
func (e avx2) permute(in *mach.Placed) {
	d, index := in.D, in.S[0]
	if is64(in.Type) {
		const lowHalves = 0b10_10_00_00
		e.do(vpshufd, e.spare, none, index, lowHalves)
		index = e.do(vpaddd, e.spare, e.do(vpaddd, e.spare, e.spare, e.spare), e.code.Repeated(0, 1))
	}
	if in.S[2].Kind == 0 {
		e.do(vperm, d, index, in.S[1])
		return
	}
	e.do(vperm, e.spare2, index, in.S[1])
	if d == index {
		e.move(e.spare, index)
		index = e.spare
	}
	e.do(vperm, d, index, in.S[2])
	e.shiftLanes(ir.Shl, ir.Int32, e.spare, index, 28) // so that the sign says which table
	e.blend(d, e.spare, d, e.spare2)
}

func (e avx2) pack(in *mach.Placed) {
	e.do(vmovmsk, temp, none, in.K)
	e.legacy(lea, rdx, e.code.Packings(in.Op, 1))
	e.do(op66(t0F38, widenings[ir.Uint8]), e.spare, none, mach.Operand{Kind: mach.Memory, Area: mach.Pointer, Reg: rdx, Index: rax, Scale: 8})
	e.do(vperm, in.D, e.spare, in.S[0])
}

func (e avx2) memory(in *mach.Placed) bool {
	t, mem, masked := in.Type, in.Mem, in.K.Kind != 0
	switch op := in.Op; {
	case op == mach.Load && masked:
		e.do(vmaskLoad, in.D, in.K, mem)
	case op == mach.Store && masked:
		e.do(vmaskSave, in.S[0], in.K, mem)
	case op == mach.Store && t.Size() == 1:
		e.do(vpshufb, e.spare, in.S[0], e.code.Repeated(0x0C080400))
		e.move(e.spare2, e.code.Repeated(0, 4))
		e.vex(vmovqSave, false, e.do(vperm, e.spare, e.spare2, e.spare).Reg, 0, mem)
	case op == mach.Store && t.Size() == 2:
		e.do(vpshufb, e.spare, in.S[0], e.code.Repeated(0x05040100, 0x0D0C0908))
		e.vex(packed(t, movuStore), false, e.do(vpermq, e.spare, none, e.spare, interleaved).Reg, 0, mem)
	case op == mach.Gather:
		if masked {
			e.move(e.spare, in.K)
		} else {
			e.move(e.spare, e.ones())
		}
		mem.Index, mem.Scale = in.S[0].Reg, in.Addr.Scale
		e.do(vpxor, e.spare2, e.spare2, e.spare2) // so as not to wait for the register's last value
		e.move(in.D, e.do(vpgather.w(is64(t)), e.spare2, e.spare, mem))
	default:
		return false
	}
	return true
}
