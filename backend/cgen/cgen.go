// Package cgen prints a kernel's IR as OpenCL C, CUDA C++ or plain C.
//
// [Generate] returns the source of one entry point, which runs each block of a
// launch on [Program.Threads] threads. Code outside parallel loops runs on all
// of them alike, and the first performs its effects. The threads stride over a
// parallel loop, and meet at a barrier only where one needs what another did.
// With one thread a block the result is ordinary loops, which suits a CPU.
//
// # Launching
//
// A launch is a one-dimensional grid. Its arguments are [Program.Words] words
// of 64 bits:
//
//	RecordWord   address of the queue's [Record]
//	TicketWord   the launch's ticket
//	ScalarWords  the kernel's Scalars, encoded as ir.Instr.Bits, and then for
//	             each of its Views the address of the first element and the length
//
// The entry point takes them as one struct by value or, if [Program.Indirect],
// as a pointer to device memory:
//
//	CUDA    entry(words)
//	C       entry(const words*, int64 block, int64 blocks), which runs one block
//	OpenCL  entry(words, record, view0, view1, ...)
//
// OpenCL has no addresses, so there the record and the views are buffers, and
// a view's address word is its offset in bytes into its buffer.
//
// An update of an 8- or 16-bit element swaps the aligned 32 bits around it, so
// a backend rounds the size of each buffer up to a multiple of four.
package cgen

import (
	"errors"
	"fmt"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A Dialect is a language of the C family.
type Dialect uint8

// The dialects.
const (
	C      Dialect = iota // C11 with the builtins of GCC and Clang; one thread a block
	OpenCL                // OpenCL C 1.2 and later
	CUDA                  // CUDA C++ for NVRTC, which needs no header
)

// A Target describes a device. A limit of 0 bytes is no limit.
type Target struct {
	Dialect Dialect

	// MaxThreads is the most threads that a block may have. Generate takes the
	// largest power of two within it that the kernel's loops can keep busy. A
	// backend whose compiler cannot fit that many generates again with fewer.
	// It is taken as 1 for C, and if it is 0.
	MaxThreads int
	// GroupWidth, a power of two, is the number of threads that run one
	// iteration of a Groups loop, where a block has that many.
	GroupWidth int
	// SubGroups says that the device runs threads in warps or sub-groups of
	// GroupWidth, which can shuffle values. Without them a kernel that has a
	// Groups loop gets blocks of one group, which takes the iterations in turn.
	SubGroups bool
	// OneGroup asks for such blocks even with SubGroups, for a device whose
	// sub-groups cannot take different paths.
	OneGroup bool
	// AllRegisters has CUDA's assembler take the registers that it wants. Without
	// it, it weighs them against the blocks that fit on a multiprocessor, and may spill.
	AllRegisters bool

	// SharedBytes limits the shared memory of a block, ConstantBytes the kernel's
	// tables, and ParamBytes the parameters of the entry point.
	SharedBytes, ConstantBytes, ParamBytes int

	// NoFloat64 and NoAtomics64 say what the device lacks. A kernel that needs it is refused.
	NoFloat64, NoAtomics64 bool
	// LooseDivision says that the device cannot round a float32 quotient or
	// square root correctly, so that these go through float64.
	LooseDivision bool
	// AtomicLoads makes a compare-and-swap loop take its first guess from an
	// atomic operation, where a race detector would report the usual plain load.
	AtomicLoads bool
}

// A Program is the source of a kernel and what a backend needs to launch it.
type Program struct {
	Source string
	// Entry is the name of the entry point, which has C linkage.
	Entry string
	// Options are the compiler flags on which the meaning of Source depends.
	Options []string

	// Threads is the size of a block. The code is right for no other.
	Threads int
	// SharedBytes is the shared memory that a block takes. DynamicBytes is the
	// part of it that a CUDA launch must ask for, and 0 unless it exceeds 48 KiB.
	SharedBytes, DynamicBytes int
	// Words is the number of argument words.
	Words int
	// Indirect says that the entry point takes a pointer to the words.
	Indirect bool
}

// The places of the argument words.
const (
	RecordWord = iota
	TicketWord
	ScalarWords
)

// ErrUnsupported is wrapped by each error that says what a kernel needs and the target lacks.
var ErrUnsupported = errors.New("the device cannot run it")

// Generate translates a kernel for a target.
func Generate(k *ir.Kernel, t Target) (*Program, error) {
	g := newGenerator(k, t)
	g.body(k.Body, nil)
	p := g.program()
	if lack := g.lack(p); lack != "" {
		return nil, fmt.Errorf("kernel %s: %w: %s", k.Name, ErrUnsupported, lack)
	}
	return p, nil
}

// maxPrivateBytes is what CUDA allows a thread, and fits the stack of a C thread.
const maxPrivateBytes = 512 << 10

// lack says what the finished program needs and the target does not have.
func (g *generator) lack(p *Program) string {
	t := g.target
	over := func(need, limit int) bool { return limit > 0 && need > limit }
	switch {
	case g.widens && t.NoFloat64:
		return "it divides or takes a square root, which this device cannot round correctly; set FastMath in the kernel's Options"
	case g.float64 && t.NoFloat64:
		return "it computes in float64, which this device lacks; use float32"
	case g.atomics64 && t.NoAtomics64:
		return "it updates 64-bit elements atomically, which this device cannot; use a 32-bit type"
	case over(p.SharedBytes, t.SharedBytes):
		return fmt.Sprintf("a block needs %d bytes of shared memory and has %d; make its arrays smaller", p.SharedBytes, t.SharedBytes)
	case over(g.bytesIn(ir.Constant), t.ConstantBytes):
		return fmt.Sprintf("its tables take %d bytes of %d; pass them as views", g.bytesIn(ir.Constant), t.ConstantBytes)
	case over(g.bytesIn(ir.Private), maxPrivateBytes):
		return fmt.Sprintf("an item's arrays take %d bytes of %d; use a view", g.bytesIn(ir.Private), maxPrivateBytes)
	case over(g.paramBytes(1), t.ParamBytes):
		return fmt.Sprintf("its %d views take more than %d bytes of parameters; slice fewer views in the kernel", len(g.kernel.Views), t.ParamBytes)
	}
	return ""
}
