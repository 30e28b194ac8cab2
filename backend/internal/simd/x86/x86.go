// Package x86 encodes machine code for x86-64 with AVX2 or AVX-512.
//
// The function that it makes takes its frame in RDI, keeps it in RSP, returns
// its status in RAX, and preserves only RSP and RBP.
package x86

import (
	"fmt"
	"unsafe"

	"golang.org/x/arch/x86/x86asm"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

const (
	rax = 0
	rdx = 2
	rsp = 4
	rbp = 5
	rdi = 7
)

// The scalar registers kept for operations that take several instructions.
var temp, temp2 = scalarReg(rax), scalarReg(rdx)

const scalarRegisters = 0xFFFF &^ (1<<rax | 1<<rdx | 1<<rsp)

func scalarReg(r uint8) mach.Operand { return mach.Operand{Kind: mach.Register, Reg: r} }

func vectorReg(r uint8) mach.Operand {
	return mach.Operand{Kind: mach.Register, Class: mach.Vector, Reg: r}
}

func immediate(v int64) mach.Operand { return mach.Operand{Kind: mach.Immediate, Value: v} }

// base is what the two instruction sets share.
type base struct{}

// Disassemble implements [mach.ISA].
func (base) Disassemble(text []byte, pc int) (asm string, length int) {
	in, err := x86asm.Decode(text, 64)
	if err != nil {
		return fmt.Sprintf(".byte %#02x", text[0]), 1
	}
	return x86asm.IntelSyntax(in, uint64(pc), nil), in.Len
}

type encoder struct {
	asm
	unit
	// The vector registers kept for operations that take several instructions.
	spare, spare2 mach.Operand

	code    *mach.Code
	exit    int // the label of the epilogue
	streams bool
}

// A unit encodes what differs between the vector extensions.
type unit interface {
	// vec emits a vector instruction that both have.
	vec(op opcode, f form, reg, second uint8, rm mach.Operand, imm ...byte)
	// special encodes in, unless the shared encoding will do.
	special(in *mach.Placed) (done bool)
	// test sets the zero flag if no lane of a mask is set.
	test(mask mach.Operand)
	// firstActive puts the first lane of x that is in the mask in temp.
	firstActive(t ir.Type, x, mask mach.Operand)
}

func (e *encoder) encode(code *mach.Code) (text []byte, starts []int) {
	e.labels, e.scratchAt, e.code = make([]int, code.Labels), int64(code.ScratchAt), code
	e.exit = e.newLabel()
	const saved = unsafe.Offsetof(mach.Header{}.Saved)
	savedSP, savedBP := mach.InFrame(saved), mach.InFrame(saved+8)
	e.move(temp, scalarReg(rsp))
	e.move(scalarReg(rsp), scalarReg(rdi))
	e.move(savedSP, temp)
	e.move(savedBP, scalarReg(rbp))
	e.setRounding(goRounding | flushDenormals)
	starts = code.Assemble(&mach.Assembler{
		Here: func() int { return len(e.text) }, NewLabel: e.newLabel, Bind: e.bind,
		Branch: e.branch, Report: e.report, Leave: e.leave, Move: e.move, Scalar: e.scalar,
		Vector: func(in *mach.Placed) {
			if !e.special(in) {
				e.vector(in)
			}
		},
	})
	e.bind(e.exit)
	if e.streams {
		e.bytes(0x0F, 0xAE, 0xF8) // SFENCE orders streamed stores before whatever announces them
	}
	e.setRounding(goRounding)
	e.move(scalarReg(rbp), savedBP)
	e.move(scalarReg(rsp), savedSP)
	e.bytes(0xC5, 0xF8, 0x77, 0xC3) // VZEROUPPER, without which Go's own float code crawls; RET
	starts = append(starts, len(e.text))
	return e.link(code.Pool), starts
}

// Values of MXCSR. Go's never changes, so it need not be saved.
const goRounding, flushDenormals = 0x1F80, 0x8040

// setRounding loads MXCSR if the code may flush denormals, which many processors are slow at.
func (e *encoder) setRounding(mxcsr uint32) {
	if e.code.Flushes {
		e.legacy(opcode{table: t0F, code: 0xAE}, 2, e.code.Repeated(mxcsr))
	}
}

func (e *encoder) bind(label int) { e.labels[label] = len(e.text) }

func (e *encoder) move(to, from mach.Operand) {
	switch {
	case to == from:
	case to.Class == mach.Vector:
		e.moveVector(to, from)
	case to.Class == mach.Mask:
		e.moveMask(to, from)
	default:
		e.moveScalar(to, from)
	}
}

func (e *encoder) branch(in *mach.Placed, label int) {
	switch in.Cond {
	case mach.Always:
		e.jump(label, 0xE9)
		return
	case mach.Any, mach.None:
		e.test(in.K)
	default:
		e.alu(aluCmp, in.S[0].Reg, in.S[1])
	}
	e.jump(label, 0x0F, 0x80|conditionCode(in.Cond, in.Type))
}

func (e *encoder) report(in *mach.Placed, source, to mach.Operand) {
	if source.Class == mach.Vector {
		e.firstActive(in.Type, source, in.K)
	} else {
		e.move(temp, source)
	}
	e.move(to, temp)
}

func (e *encoder) leave(status int64) {
	e.move(temp, immediate(status))
	e.jump(e.exit, 0xE9)
}

func is64(t ir.Type) bool { return t.Size() == 8 }

func unknown(in *mach.Placed) {
	panic(fmt.Sprintf("x86: no encoding for %+v", *in.Inst))
}
