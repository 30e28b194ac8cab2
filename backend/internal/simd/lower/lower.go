// Package lower turns a kernel's IR into machine code for no particular
// instruction set.
//
// Code outside parallel loops is scalar. The innermost parallel loop runs a
// vector of iterations at a time under a mask, which is never empty: a branch
// skips the code that no lane reaches. So a value that all lanes share stays a
// scalar, and may be loaded, checked or divided by without regard to the mask.
package lower

import (
	"fmt"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A Note points out an instruction that costs more than it may seem to.
type Note struct {
	Instr *ir.Instr
	Cost  string
}

type lowerer struct {
	emitter
	k      *ir.Kernel
	spread *spread

	values []value // by ID
	// runs are the integers that count up across the lanes.
	runs map[*ir.Instr]run
	// sums are the running values of the reductions, by Result.
	sums map[*ir.Instr]value
	// proven are the checks that a test ahead of the present loop has passed.
	proven map[*ir.Instr]bool
	// guessed are the values that a test ahead of the present iteration has settled.
	guessed map[*ir.Instr]bool
	// tiles, tallies and storeRows are by the accesses that they stand for.
	tiles     map[*ir.Instr]*tile
	tallies   map[*ir.Instr]*tally
	storeRows map[*ir.Instr]*storeRow
	// versioned is set in the version for whole vectors of a small loop, where code may be repeated for speed.
	versioned bool

	lanes   lanes
	regions []*region
	block   mach.Reg
	// cached is 0 where the present loop writes too much for the caches to keep.
	cached mach.Reg

	arrays            map[*ir.Memory]int32 // places in the scratch area or the pool
	held              map[*ir.Memory]value // the variables of arrays that are in registers
	tempStart, tempAt int32
	pending           []*updateGroup
	preloaded         map[*ir.Instr]bool

	notes []Note
	noted map[Note]bool
}

var header mach.Header

// maxRegs bounds the memory that compiling takes: one IR instruction can become hundreds here.
const maxRegs = 1 << 20

// tooLarge is the panic that ends a lowering at maxRegs.
type tooLarge struct{}

// Lower returns the code that runs a range of a kernel's blocks.
func Lower(k *ir.Kernel, isa mach.ISA) (_ *mach.Func, _ []Note, err error) {
	defer func() {
		if cause := recover(); cause == (tooLarge{}) {
			err = fmt.Errorf("it is too large: its machine code has more than %d values; split the kernel", maxRegs)
		} else if cause != nil {
			panic(cause)
		}
	}()
	l := &lowerer{
		emitter: newEmitter(isa), k: k, values: make([]value, k.IDs),
		runs: map[*ir.Instr]run{}, sums: map[*ir.Instr]value{}, preloaded: map[*ir.Instr]bool{},
		arrays: map[*ir.Memory]int32{}, noted: map[Note]bool{}, guessed: map[*ir.Instr]bool{},
		tiles: map[*ir.Instr]*tile{}, tallies: map[*ir.Instr]*tally{}, storeRows: map[*ir.Instr]*storeRow{},
	}
	l.spread = analyze(k, l.width)
	l.f.Args, l.f.Flushes = len(k.Scalars)+2*len(k.Views), k.FastMath
	l.layOut()
	l.count(l.word(unsafe.Offsetof(header.First)), l.word(unsafe.Offsetof(header.Last)), 1, func(block mach.Reg) {
		l.block = block
		l.poll()
		l.holdArrays()
		l.body(k.Body)
	})
	l.effect(mach.Inst{Op: mach.Return, Imm: mach.Done})
	return l.finish(), l.notes, nil
}

// argument returns the launch's argument word i.
func (l *lowerer) argument(i int) mach.Reg { return l.word(unsafe.Sizeof(header) + 8*uintptr(i)) }

// poll ends the code if the launch has been canceled.
func (l *lowerer) poll() {
	flag := mach.Address{Area: mach.Pointer, Base: l.word(unsafe.Offsetof(header.Cancel))}
	set := l.fresh(mach.Scalar, mach.Inst{Op: mach.Load, Type: ir.Uint32, Addr: flag})
	l.effect(mach.Inst{Op: mach.Trap, Cond: mach.Ne, Src: [3]mach.Reg{set, l.int(0)}, Imm: mach.Canceled})
}

func (l *lowerer) note(in *ir.Instr, cost string) {
	if n := (Note{in, cost}); !l.noted[n] {
		l.noted[n] = true
		l.notes = append(l.notes, n)
	}
}

func (l *lowerer) body(body []*ir.Instr) {
	for i, in := range body {
		if l.conflicts(in) {
			l.flushUpdates()
		}
		l.origin, l.tempAt = in, l.tempStart
		switch array, held := l.held[in.Mem]; {
		case l.guessed[in]:
		case in.Op.IsPure():
			l.values[in.ID] = l.compute(in)
		case held:
			l.accessHeld(in, array)
		case in.Op == ir.Load:
			l.load(in, body[i+1:])
		case in.Op == ir.Store:
			l.storeOrPostpone(in, body[i+1:])
		case in.Op.IsParallel():
			l.parallel(in)
		case in.Op.IsRegion():
			l.region(in)
		default:
			l.statement(in)
		}
	}
	l.flushUpdates()
}

func (l *lowerer) statement(in *ir.Instr) {
	switch in.Op {
	case ir.Update:
		l.update(in)
	case ir.Atomic, ir.CompareSwap:
		l.values[in.ID] = l.atomic(in)
	case ir.Prefetch:
		l.prefetch(in)
	case ir.Fence:
		l.effect(mach.Inst{Op: mach.Fence})
	case ir.Zero:
		l.zero(in.Mem)
	case ir.Check:
		l.check(in)
	case ir.Accumulate:
		l.accumulate(in.Target.Combine, l.sums[in.Target], l.value(in.Args[0]))
	case ir.Break:
		l.leave(in.Target, l.valuesOf(in.Args))
	case ir.Fail:
		l.effect(mach.Inst{Op: mach.Return, Imm: faultStatus(in)})
	case ir.Unreachable:
		l.effect(mach.Inst{Op: mach.Return, Imm: mach.Done})
	}
}

func faultStatus(in *ir.Instr) int64 { return mach.Faulted + int64(in.Fault.ID) }

// value returns the value of an instruction that has been lowered, or of a leaf.
func (l *lowerer) value(in *ir.Instr) value {
	v := value{t: in.Type, r: in.Range, uniform: true}
	switch in.Op {
	case ir.Const:
		return l.constant(in.Type, in.Bits)
	case ir.Arg:
		if v.regs[0] = l.argument(int(in.Bits)); in.Type.IsFloat() {
			v.regs[0] = l.splat(in.Type, v.regs[0])
		}
	case ir.Len:
		v.regs[0] = l.length(in.Mem)
	case ir.BlockIndex:
		v.regs[0] = l.block
	case ir.BlockCount:
		v.regs[0] = l.word(unsafe.Offsetof(header.Blocks))
	default:
		return l.values[in.ID]
	}
	return v
}

func (l *lowerer) valuesOf(instrs []*ir.Instr) []value {
	values := make([]value, len(instrs))
	for i, in := range instrs {
		values[i] = l.value(in)
	}
	return values
}

// compute lowers a pure instruction.
func (l *lowerer) compute(in *ir.Instr) value {
	switch split := splitOfIndex(in, l.width); {
	case split != 0:
		first := integer(l.runs[in.Args[0]].first)
		first.r = in.Args[0].Range
		v := l.arith(in.Op, in.Type, in.Range, first, l.value(in.Args[1]))
		if split == ir.Rem {
			return l.countUp(in, v.regs[0])
		}
		return v
	case in.Op == ir.FMA:
		return l.fma(in)
	case in.Op == ir.Div && in.Type == ir.Float32 && l.k.FastMath && in.Args[1].Op == ir.Sqrt:
		return l.divideByRoot(in.Args[0], l.value(in.Args[1].Args[0]))
	case mayTrap(in) && in.Type.IsInt() && l.spread.varies(in):
		l.note(in, "integer division")
	}
	return l.arith(in.Op, in.Type, in.Range, l.valuesOf(in.Args)...)
}
