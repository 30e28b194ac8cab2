package x86

import (
	"encoding/binary"
	"math"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// quad returns a 64-bit general-purpose opcode.
func quad(t table, code byte) opcode { return opcode{table: t, code: code, wide: true} }

// The operations of the x86 arithmetic group, by their opcode extension.
const (
	aluAdd = 0
	aluOr  = 1
	aluAnd = 4
	aluSub = 5
	aluXor = 6
	aluCmp = 7
)

// The operations of the unary group, likewise.
const neg, mul, div, idiv = 3, 4, 6, 7

var (
	aluOps = map[ir.Op]uint8{ir.Add: aluAdd, ir.Or: aluOr, ir.And: aluAnd, ir.Sub: aluSub, ir.Xor: aluXor}

	// extensionOps read a value of each type into all of a register.
	extensionOps = [...]opcode{
		ir.Bool: {table: t0F, code: 0xB6}, ir.Uint8: {table: t0F, code: 0xB6}, ir.Uint16: {table: t0F, code: 0xB7},
		ir.Int8: quad(t0F, 0xBE), ir.Int16: quad(t0F, 0xBF), ir.Int32: quad(primary, 0x63),
		ir.Uint32: {code: 0x8B}, ir.Int64: quad(primary, 0x8B), ir.Uint64: quad(primary, 0x8B),
	}

	lea    = quad(primary, 0x8D)
	unary  = quad(primary, 0xF7)
	popcnt = opcode{pF3, t0F, 0xB8, true}
	tzcnt  = opcode{pF3, t0F, 0xBC, true}
	lzcnt  = opcode{pF3, t0F, 0xBD, true}
)

// sized returns the form for type t of an opcode whose byte form is given.
func sized(t ir.Type, table table, byteForm byte) opcode {
	op := opcode{table: table, code: byteForm + bit(t.Size() > 1), wide: is64(t)}
	if t.Size() == 2 {
		op.prefix = p66
	}
	return op
}

func conditionCode(c mach.Cond, t ir.Type) byte {
	if t.IsSigned() {
		return [...]byte{mach.Eq: 4, mach.Ne: 5, mach.Lt: 0xC, mach.Ge: 0xD, mach.Le: 0xE, mach.Gt: 0xF, mach.Any: 5, mach.None: 4}[c]
	}
	return [...]byte{mach.Eq: 4, mach.Ne: 5, mach.Lt: 2, mach.Ge: 3, mach.Le: 6, mach.Gt: 7, mach.Any: 5, mach.None: 4}[c]
}

// moveScalar leaves the flags as they are.
func (e *encoder) moveScalar(to, from mach.Operand) {
	switch {
	case from.Kind == 0:
	case to.Kind == mach.Memory:
		e.legacy(quad(primary, 0x89), from.Reg, to)
	case from.Kind != mach.Immediate:
		e.extend(ir.Int64, to.Reg, from)
	case math.MinInt32 <= from.Value && from.Value <= math.MaxInt32:
		e.legacy(quad(primary, 0xC7), 0, to, int32Bytes(from.Value)...)
	default:
		e.bytes(0x48|to.Reg>>3, 0xB8|to.Reg&7)
		e.text = binary.LittleEndian.AppendUint64(e.text, uint64(from.Value))
	}
}

func (e *encoder) extend(t ir.Type, to uint8, from mach.Operand) { e.legacy(extensionOps[t], to, from) }

func (e *encoder) alu(op, to uint8, from mach.Operand) {
	switch {
	case from.Kind != mach.Immediate:
		e.legacy(quad(primary, op<<3|3), to, from)
	case from.Value == int64(int8(from.Value)):
		e.legacy(quad(primary, 0x83), op, scalarReg(to), byte(from.Value))
	default:
		e.legacy(quad(primary, 0x81), op, scalarReg(to), int32Bytes(from.Value)...)
	}
}

// notImmediate puts a constant in a spare register.
func (e *encoder) notImmediate(x mach.Operand) mach.Operand {
	if x.Kind != mach.Immediate {
		return x
	}
	e.move(temp2, x)
	return temp2
}

// inPlace computes into d, starting from x, unless that would overwrite y too soon.
func (e *encoder) inPlace(d, x, y mach.Operand, compute func(to uint8)) {
	to := d
	if d == y && d != x {
		to = temp
	}
	e.move(to, x)
	compute(to.Reg)
	e.move(d, to)
}

func (e *encoder) scalar(in *mach.Placed) {
	const lock = 0xF0
	d, x, y := in.D, in.S[0], in.S[1]
	switch in.Op {
	case mach.Arith:
		e.scalarArith(in)
	case mach.Extend:
		e.extend(in.Type, d.Reg, x)
	case mach.LowestBit:
		e.legacy(tzcnt, d.Reg, x)
	case mach.Compare:
		e.alu(aluCmp, x.Reg, y)
		e.legacy(opcode{table: t0F, code: 0x90 | conditionCode(in.Cond, in.Type)}, 0, temp)
		e.extend(ir.Bool, d.Reg, temp)
	case mach.Blend:
		e.alu(aluCmp, in.S[2].Reg, immediate(0))
		e.moveIf(conditionCode(mach.Ne, in.Type), d, x, y)
	case mach.Locate:
		e.legacy(lea, d.Reg, in.Mem)
	case mach.Load:
		e.extend(in.Type, d.Reg, in.Mem)
	case mach.Store:
		e.legacy(sized(in.Type, primary, 0x88), x.Reg, in.Mem)
	case mach.AddTo:
		if x.Kind == mach.Immediate && x.Value == int64(int8(x.Value)) && in.Type.Size() > 1 {
			e.legacy(sized(in.Type, primary, 0x82), aluAdd, in.Mem, byte(x.Value))
		} else {
			e.move(temp, x)
			e.legacy(sized(in.Type, primary, 0x00), rax, in.Mem)
		}
	case mach.Prefetch:
		e.legacy(opcode{table: t0F, code: 0x18}, 1, in.Mem) // PREFETCHT0
	case mach.Fence:
		e.bytes(0x0F, 0xAE, 0xF0) // MFENCE
	case mach.FetchAdd:
		e.move(temp, x)
		e.bytes(lock)
		e.legacy(sized(in.Type, t0F, 0xC0), rax, in.Mem)
		e.extend(in.Type, d.Reg, temp)
	case mach.CompareSwap:
		e.move(temp, x)
		e.bytes(lock)
		e.legacy(sized(in.Type, t0F, 0xB0), y.Reg, in.Mem)
		e.extend(in.Type, d.Reg, temp)
	default:
		unknown(in)
	}
}

// moveIf sets d to y if the flags meet a condition, and else to x.
func (e *encoder) moveIf(condition byte, d, x, y mach.Operand) {
	y = e.notImmediate(y)
	e.inPlace(d, x, y, func(to uint8) { e.legacy(quad(t0F, 0x40|condition), to, y) })
}

func (e *encoder) scalarArith(in *mach.Placed) {
	d, x, y := in.D, in.S[0], in.S[1]
	if d == y && in.Fn.Commutes() {
		x, y = y, x
	}
	switch in.Fn {
	case ir.Add, ir.Sub, ir.And, ir.Or, ir.Xor:
		if in.Fn == ir.Add && d != x && y.Kind != mach.Memory {
			sum := mach.Operand{Kind: mach.Memory, Area: mach.Pointer, Reg: x.Reg, Index: y.Reg, Scale: bit(y.Kind == mach.Register), Value: y.Value}
			e.legacy(lea, d.Reg, sum)
			return
		} else if in.Fn == ir.Sub && d == y && d != x {
			e.legacy(unary, neg, d)
			e.alu(aluAdd, d.Reg, x)
			return
		}
		e.inPlace(d, x, y, func(to uint8) { e.alu(aluOps[in.Fn], to, y) })
	case ir.Mul:
		if y.Kind == mach.Immediate {
			e.legacy(quad(primary, 0x69), d.Reg, x, int32Bytes(y.Value)...)
			return
		}
		e.inPlace(d, x, y, func(to uint8) { e.legacy(quad(t0F, 0xAF), to, y) })
	case ir.Neg:
		e.move(d, x)
		e.legacy(unary, neg, d)
	case ir.MulHi:
		e.move(temp, x)
		e.legacy(unary, mul, y)
		e.move(d, temp2)
	case ir.Div:
		e.divide(in)
	case ir.Shl, ir.Shr:
		e.shift(in)
	case ir.Min, ir.Max:
		e.alu(aluCmp, x.Reg, y)
		e.moveIf(conditionCode(mach.Lt, in.Type)^bit(in.Fn == ir.Min), d, x, y)
	case ir.OnesCount:
		e.legacy(popcnt, d.Reg, x)
	case ir.LeadingZeros:
		e.legacy(lzcnt.w(is64(in.Type)), d.Reg, x)
	default:
		unknown(in)
	}
}

func (e *encoder) divide(in *mach.Placed) {
	divisor := in.S[1]
	e.move(temp, in.S[0])
	if divisor.Kind == mach.Immediate {
		e.move(in.D, divisor)
		divisor = in.D
	}
	if in.Type.IsSigned() {
		e.bytes(0x48, 0x99) // CQO
		e.legacy(unary, idiv, divisor)
	} else {
		e.alu(aluXor, rdx, temp2)
		e.legacy(unary, div, divisor)
	}
	e.move(in.D, temp)
}

func (e *encoder) shift(in *mach.Placed) {
	extension, prefix := uint8(4), p66 // SHL, SHLX
	if in.Fn == ir.Shr && in.Type.IsSigned() {
		extension, prefix = 7, pF3 // SAR, SARX
	} else if in.Fn == ir.Shr {
		extension, prefix = 5, pF2 // SHR, SHRX
	}
	count := in.S[1]
	switch count.Kind {
	case mach.Immediate:
		e.move(in.D, in.S[0])
		e.legacy(quad(primary, 0xC1), extension, in.D, byte(count.Value))
		return
	case mach.Memory:
		e.move(temp, count)
		count = temp
	}
	e.vex(opcode{prefix, t0F38, 0xF7, true}, false, in.D.Reg, count.Reg, in.S[0])
}
