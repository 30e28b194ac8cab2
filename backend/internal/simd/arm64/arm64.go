// Package arm64 encodes machine code for ARMv8.0 with NEON.
//
// The function that it makes takes its frame in R0 and returns its status there.
// It leaves the stack and R18, R28, R29 and R30 alone.
package arm64

import (
	"encoding/binary"
	"fmt"

	"golang.org/x/arch/arm64/arm64asm"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A reg is the number of a register.
type reg = uint8

const (
	frame reg = 0
	pool  reg = 27
	zero  reg = 31
	// The registers kept for operations that take several instructions. That for
	// addresses is free again after each load or store.
	address, temp, temp2, temp3 reg = 14, 15, 16, 17
	spare, spare2, spare3       reg = 29, 30, 31 // vectors
)

// NEON is the instruction set.
type NEON struct{}

// Traits implements [mach.ISA].
func (NEON) Traits() mach.Traits {
	const scalars = 1<<address - 1<<1 | 1<<pool - 1<<19
	return mach.Traits{VectorBytes: 16, Registers: [...]uint32{mach.Scalar: scalars, mach.Vector: 1<<spare - 1, mach.Mask: 0}}
}

// Has implements [mach.ISA].
func (NEON) Has(in *mach.Inst) bool {
	if in.Op == mach.Convert {
		return in.Type != ir.Float32 || !is64(in.From) || in.From.IsFloat()
	}
	return in.Fn == ir.LeadingZeros && !is64(in.Type)
}

// Folds implements [mach.ISA].
func (NEON) Folds(in *mach.Inst, dst mach.Class) uint8 {
	const first, second = 1, 2
	switch {
	case in.Op == mach.Move:
		return first
	case dst == mach.Scalar && in.Mask == 0 && (in.Op == mach.Arith || in.Op == mach.Compare || in.Op == mach.Branch || in.Op == mach.Trap):
		return second
	}
	return 0
}

// Disassemble implements [mach.ISA].
func (NEON) Disassemble(text []byte, _ int) (asm string, length int) {
	in, err := arm64asm.Decode(text)
	if err != nil {
		return fmt.Sprintf(".word %#08x", binary.LittleEndian.Uint32(text)), 4
	}
	return arm64asm.GNUSyntax(in), 4
}

type encoder struct {
	*mach.Code
	words    []uint32
	labels   []int // by label: its place in words
	branches []branch
	// far says that a conditional branch, which reaches 1 MiB, may fall short.
	far bool
}

// A branch is an instruction that still lacks the distance to its label.
type branch struct{ at, label int }

const (
	opB     = 0x14000000
	opBCond = 0x54000000
	opRet   = 0xD65F03C0
)

// Encode implements [mach.ISA].
func (NEON) Encode(code *mach.Code) (text []byte, starts []int) {
	const mostWords, reach, adr = 32, 1 << 18, 0x10000000
	e := &encoder{Code: code, labels: make([]int, code.Labels), far: mostWords*len(code.Insts) >= reach}
	e.words = append(e.words, adr|uint32(pool), 0, 0) // the two blanks put the pool's offset in temp
	e.rrr(opAdd, pool, pool, temp)
	starts = code.Assemble(&mach.Assembler{
		Here: e.here, NewLabel: e.newLabel, Bind: func(label int) { e.labels[label] = len(e.words) },
		Branch: e.branch, Report: e.report, Leave: e.leave, Move: e.move, Scalar: e.scalar, Vector: e.vector,
	})
	starts = append(starts, e.here())
	return e.link(), starts
}

func (e *encoder) here() int { return 4 * len(e.words) }

func (e *encoder) newLabel() int {
	e.labels = append(e.labels, 0)
	return len(e.labels) - 1
}

func (e *encoder) link() []byte {
	for _, b := range e.branches {
		if distance := uint32(e.labels[b.label] - b.at); e.words[b.at] == opB {
			e.words[b.at] |= distance & (1<<26 - 1)
		} else {
			e.words[b.at] |= distance & (1<<19 - 1) << 5
		}
	}
	e.words = append(e.words, make([]uint32, -len(e.words)&15)...)
	offset := uint64(4 * len(e.words))
	e.words[1], e.words[2] = moveWide(opMovz, temp, offset, 0), moveWide(opMovk, temp, offset, 1)
	text, _ := binary.Append(nil, binary.LittleEndian, e.words) // it fails only for a type of no fixed size
	return append(text, e.Pool...)
}

// rrr emits an instruction with a result and up to two sources.
func (e *encoder) rrr(op uint32, d, n, m reg) {
	e.words = append(e.words, op|uint32(m)<<16|uint32(n)<<5|uint32(d))
}

func (e *encoder) move(to, from mach.Operand) {
	switch {
	case to == from:
	case to.Class == mach.Vector:
		e.moveVector(to, from)
	case to.Kind == mach.Memory:
		e.access(store, 8, from.Reg, to)
	default:
		if r := e.inRegister(from, to.Reg); r != to.Reg {
			e.rrr(opOr, to.Reg, zero, r)
		}
	}
}

func (e *encoder) branch(in *mach.Placed, label int) {
	op := uint32(opB)
	if in.Cond != mach.Always {
		if in.Mask != 0 {
			e.rrr(opUmaxp, spare, in.K.Reg, in.K.Reg)
			e.rrr(opToScalar64, temp, spare, 0)
			e.rrr(opSubs, zero, temp, zero)
		} else {
			e.compare(in)
		}
		op = opBCond | conditionCode(in.Cond, in.Type)
	}
	if op != opB && e.far {
		e.words, op = append(e.words, op^1|2<<5), opB
	}
	e.branches = append(e.branches, branch{len(e.words), label})
	e.words = append(e.words, op)
}

func (e *encoder) report(in *mach.Placed, source, to mach.Operand) {
	r := temp
	if source.Class == mach.Vector {
		e.pack(mach.Compress, spare, source.Reg, in.K.Reg)
		e.rrr(opToScalar64, temp, spare, 0)
		e.extend(in.Type, temp, temp)
	} else {
		r = e.inRegister(source, temp)
	}
	e.access(store, 8, r, to)
}

func (e *encoder) leave(status int64) {
	e.constant(frame, status)
	e.words = append(e.words, opRet)
}

func is64(t ir.Type) bool { return t.Size() == 8 }

// when returns bits if cond holds, and else 0.
func when(cond bool, bits uint32) uint32 {
	if cond {
		return bits
	}
	return 0
}

func unknown(in *mach.Placed) { panic(fmt.Sprintf("arm64: no encoding for %+v", *in.Inst)) }
