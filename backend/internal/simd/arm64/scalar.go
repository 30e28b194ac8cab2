package arm64

import (
	"math/bits"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// General-purpose instructions, on 64 bits.
const (
	opAdd, opSub, opSubs          = 0x8B000000, 0xCB000000, 0xEB000000
	opAddImm, opSubImm, opSubsImm = 0x91000000, 0xD1000000, 0xF1000000
	opAnd, opOr, opXor            = 0x8A000000, 0xAA000000, 0xCA000000
	opMul, opUmulh                = 0x9B007C00, 0x9BC07C00
	opUdiv, opSdiv                = 0x9AC00800, 0x9AC00C00
	opLsl, opLsr, opAsr           = 0x9AC02000, 0x9AC02400, 0x9AC02800
	opCsel, opCsinc               = 0x9A800000, 0x9A800400
	opRbit, opClz, opClz32        = 0xDAC00000, 0xDAC01000, 0x5AC01000
	opSbfm, opUbfm                = 0x93400000, 0xD3400000
	opMovn, opMovz, opMovk        = 0x92800000, 0xD2800000, 0xF2800000
	opLdaxr, opStlxr, opCbnz32    = 0x085FFC00, 0x0800FC00, 0x35000000
)

func conditionCode(c mach.Cond, t ir.Type) uint32 {
	if t.IsSigned() {
		return [...]uint32{mach.Eq: 0, mach.Ne: 1, mach.Lt: 11, mach.Ge: 10, mach.Le: 13, mach.Gt: 12, mach.Any: 1, mach.None: 0}[c]
	}
	return [...]uint32{mach.Eq: 0, mach.Ne: 1, mach.Lt: 3, mach.Ge: 2, mach.Le: 9, mach.Gt: 8, mach.Any: 1, mach.None: 0}[c]
}

// moveWide returns the instruction that moves one 16-bit piece of v.
func moveWide(op uint32, d reg, v uint64, piece uint32) uint32 {
	return op | piece<<21 | uint32(uint16(v>>(16*piece)))<<5 | uint32(d)
}

func (e *encoder) constant(d reg, v int64) {
	background := uint64(v >> 63)
	e.words = append(e.words, moveWide(opMovz^when(v < 0, opMovz^opMovn), d, uint64(v)^background, 0))
	for piece := uint32(1); piece < 4; piece++ {
		if uint16((uint64(v)^background)>>(16*piece)) != 0 {
			e.words = append(e.words, moveWide(opMovk, d, uint64(v), piece))
		}
	}
}

// inRegister returns the register of a scalar operand, loading it into d if it has none.
func (e *encoder) inRegister(x mach.Operand, d reg) reg {
	switch x.Kind {
	case mach.Register:
		return x.Reg
	case mach.Memory:
		e.access(load, 8, d, x)
	default:
		e.constant(d, x.Value)
	}
	return d
}

const mostImmediate = 1<<12 - 1

// addConstant sets d to x + v.
func (e *encoder) addConstant(d, x reg, v int64) {
	switch {
	case 0 <= v && v <= mostImmediate:
		e.rrr(opAddImm|uint32(v)<<10, d, x, 0)
	case -mostImmediate <= v && v < 0:
		e.rrr(opSubImm|uint32(-v)<<10, d, x, 0)
	default:
		e.constant(temp3, v)
		e.rrr(opAdd, d, x, temp3)
	}
}

// base returns a register that holds an address but for its displacement, which it returns too.
func (e *encoder) base(mem mach.Operand) (reg, int64) {
	r, disp := frame, mem.Value
	switch mem.Area {
	case mach.Pointer:
		r = mem.Reg
	case mach.Pool:
		r = pool
	case mach.Scratch:
		disp += int64(e.ScratchAt)
	}
	if mem.Scale != 0 {
		e.rrr(opAdd|uint32(bits.TrailingZeros8(mem.Scale))<<10, address, r, mem.Index)
		r = address
	}
	return r, disp
}

func (e *encoder) locate(d reg, mem mach.Operand) {
	r, disp := e.base(mem)
	e.addConstant(d, r, disp)
}

// An accessKind is the bits that say what a load or store does.
type accessKind uint32

const (
	store, load, loadSigned accessKind = 0, 1 << 22, 2 << 22
	ofVector                accessKind = 1 << 26
)

func (e *encoder) access(kind accessKind, size int, r reg, mem mach.Operand) {
	const scaled, unscaled, byRegister = 0x39000000, 0x38000000, 0x38206800
	log := bits.TrailingZeros(uint(size))
	op := uint32(kind) | uint32(log)&3<<30 | when(size == 16, 2<<22)
	switch base, disp := e.base(mem); {
	case disp >= 0 && disp%int64(size) == 0 && disp>>log <= mostImmediate:
		e.rrr(op|scaled|uint32(disp>>log)<<10, r, base, 0)
	case -256 <= disp && disp < 256:
		e.rrr(op|unscaled|uint32(disp)&511<<12, r, base, 0)
	default:
		e.constant(temp3, disp)
		e.rrr(op|byRegister, r, base, temp3)
	}
}

func (e *encoder) extend(t ir.Type, d, x reg) {
	e.rrr(opUbfm^when(t.IsSigned(), opUbfm^opSbfm)|uint32(8*t.Size()-1)<<10, d, x, 0)
}

// compare sets the flags from the two sources.
func (e *encoder) compare(in *mach.Placed) {
	if y := in.S[1]; y.Kind == mach.Immediate && 0 <= y.Value && y.Value <= mostImmediate {
		e.rrr(opSubsImm|uint32(y.Value)<<10, zero, in.S[0].Reg, 0)
	} else {
		e.rrr(opSubs, zero, in.S[0].Reg, e.inRegister(y, temp))
	}
}

func (e *encoder) scalar(in *mach.Placed) {
	t, d, x := in.Type, in.D.Reg, in.S[0].Reg
	switch in.Op {
	case mach.Arith:
		e.scalarArith(in)
	case mach.Extend:
		e.extend(t, d, x)
	case mach.LowestBit:
		e.rrr(opRbit, d, x, 0)
		e.rrr(opClz, d, d, 0)
	case mach.Compare:
		e.compare(in)
		e.rrr(opCsinc|conditionCode(in.Cond.Not(), t)<<12, d, zero, zero)
	case mach.Blend:
		e.rrr(opSubs, zero, in.S[2].Reg, zero)
		e.rrr(opCsel|conditionCode(mach.Eq, t)<<12, d, x, in.S[1].Reg)
	case mach.Locate:
		e.locate(d, in.Mem)
	case mach.Load:
		if t.IsSigned() && !is64(t) {
			e.access(loadSigned, t.Size(), d, in.Mem)
		} else {
			e.access(load, t.Size(), d, in.Mem)
		}
	case mach.Store:
		e.access(store, t.Size(), x, in.Mem)
	case mach.AddTo:
		e.access(load, t.Size(), temp, in.Mem)
		e.rrr(opAdd, temp, temp, x)
		e.access(store, t.Size(), temp, in.Mem)
	case mach.Prefetch:
		e.access(loadSigned, 8, 0, in.Mem) // which is PRFM PLDL1KEEP
	case mach.Fence:
		e.words = append(e.words, 0xD5033BBF) // DMB ISH
	case mach.FetchAdd, mach.CompareSwap:
		e.atomic(in)
	default:
		unknown(in)
	}
}

// atomic emits a loop of an exclusive load and store.
func (e *encoder) atomic(in *mach.Placed) {
	size, next := uint32(bits.TrailingZeros(uint(in.Type.Size())))<<30, temp2
	e.locate(address, in.Mem)
	again := len(e.words)
	e.rrr(opLdaxr|size, temp, address, 0)
	e.extend(in.Type, temp, temp)
	if in.Op == mach.FetchAdd {
		e.rrr(opAdd, next, temp, in.S[0].Reg)
	} else {
		next = in.S[1].Reg
		e.rrr(opSubs, zero, temp, in.S[0].Reg)
		e.words = append(e.words, opBCond|conditionCode(mach.Ne, in.Type)|3<<5) // past the loop
	}
	e.rrr(opStlxr|size, next, address, temp3)
	e.words = append(e.words, opCbnz32|uint32(again-len(e.words))&(1<<19-1)<<5|uint32(temp3))
	e.rrr(opOr, in.D.Reg, zero, temp)
}

// scalarOps are the instructions for unsigned and for signed operands.
var scalarOps = [...][2]uint32{
	ir.Add: {opAdd, opAdd}, ir.Sub: {opSub, opSub}, ir.Mul: {opMul, opMul}, ir.Div: {opUdiv, opSdiv}, ir.MulHi: {opUmulh, opUmulh},
	ir.And: {opAnd, opAnd}, ir.Or: {opOr, opOr}, ir.Xor: {opXor, opXor}, ir.Shl: {opLsl, opLsl}, ir.Shr: {opLsr, opAsr},
}

func (e *encoder) scalarArith(in *mach.Placed) {
	t, d, x := in.Type, in.D.Reg, in.S[0].Reg
	switch fn := in.Fn; {
	case fn == ir.Add && in.S[1].Kind == mach.Immediate:
		e.addConstant(d, x, in.S[1].Value)
	case fn == ir.Neg:
		e.rrr(opSub, d, zero, x)
	case fn == ir.OnesCount:
		const fromScalar, countBytes, addBytes = 0x9E670000, 0x0E205800, 0x0E31B800
		e.rrr(fromScalar, spare, x, 0)
		e.rrr(countBytes, spare, spare, 0)
		e.rrr(addBytes, spare, spare, 0)
		e.rrr(opToScalar64, d, spare, 0)
	case fn == ir.LeadingZeros:
		e.rrr(opClz32|when(is64(t), opClz), d, x, 0)
	case fn == ir.Min || fn == ir.Max:
		y := e.inRegister(in.S[1], temp)
		e.rrr(opSubs, zero, x, y)
		e.rrr(opCsel|(conditionCode(mach.Lt, t)^when(fn == ir.Max, 1))<<12, d, x, y)
	default:
		e.rrr(scalarOps[fn][when(t.IsSigned(), 1)], d, x, e.inRegister(in.S[1], temp))
	}
}
