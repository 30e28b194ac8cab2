// Package mach is the machine code of no particular processor: a flat list of
// operations on scalar, vector and mask registers. It tidies that code and
// gives it real registers, so that an instruction set need only encode it.
package mach

import "github.com/guanaco-hpc/guanaco/kernel/ir"

// A Class is a kind of register.
type Class uint8

// The register classes.
const (
	// Scalar holds an integer, extended to 64 bits as its type requires.
	Scalar Class = iota
	// Vector holds lanes of 32 bits, or half as many of 64.
	Vector
	// Mask picks lanes of 32 bits or, if it comes from HalfMask or from a
	// comparison of such, lanes of 64.
	Mask
	classes
)

// A Reg is a virtual register; 0 is none. Some are assigned more than once.
type Reg int32

// RegInfo describes a virtual register.
type RegInfo struct {
	Class Class
	// Home, if set, holds the value of a register that no instruction assigns:
	// a constant or an argument.
	Home Operand
}

// An Op is an operation. Its class is that of its Dst.
type Op uint8

// The operations. Type is that of the lanes or of the memory.
const (
	Move       Op = iota // Src[0]
	Undefined            // any value
	Arith                // the pure operation Fn on Src, other than Rem; a scalar MulHi is of Uint64; see the flags for Imm
	AndNot               // of masks: Src[0] &^ Src[1]
	ShiftBy              // Fn, Shl or Shr, of a vector by Imm
	Extend               // the scalar Src[0], cut to Type and extended again
	LowestBit            // the place of the lowest set bit of a scalar
	RSqrt                // 1/sqrt(Src[0]), to at least 12 bits
	Compare              // Src[0] Cond Src[1]: a mask for vectors, 0 or 1 for scalars
	Blend                // Src[1] where Mask, or the scalar Src[2], is set; else Src[0]
	Convert              // lanes of type From; a change of width reads or writes the low half
	UpperHalf            // of a vector, moved to the low half
	JoinHalves           // the low halves of Src[0] and Src[1]
	HalfMask             // half number Imm of a mask, for lanes of 64 bits; a mask register is its own half 0
	JoinMasks            // two masks for lanes of 64 bits, as one for lanes of 32
	Splat                // the scalar Src[0] in every lane
	FirstLane            // the bits of lane 0, as a scalar
	MaskBits             // a mask as a scalar
	MaskOf               // all lanes if the scalar is -1, none if it is 0
	MaskFirst            // the mask of the first Src[0] lanes, up to all
	Permute              // lanes of Src[1] and, if given, Src[2], picked by Src[0]
	// Unzip takes the even units, or if Imm is 1 the odd, of Src[0] and then of
	// Src[1]: the lanes within each 16 bytes or, if Type is Void, the 16-byte quads.
	Unzip
	Compress // the lanes of Src[0] in Mask, packed low; the others are open
	Expand   // the low lanes of Src[0], spread over Mask
	Locate   // the address Addr

	Load      // vector lanes outside Mask are 0 and are not read; Imm, if set, is the bytes of a short vector
	LoadSplat // one element into every lane
	Gather    // at Addr, plus Addr.Scale times the Int32 lanes of Src[0]

	Store       // Src[0], as Load
	Stream      // Store of a whole aligned vector, past the caches
	StoreFirst  // lane 0 of Src[0]
	Scatter     // Src[1], as Gather
	AddTo       // adds the scalar Src[0] to the memory, with no lock
	Prefetch    // starts to bring Addr, which need not exist, into the caches
	Fence       // orders all loads and stores, streamed ones too
	FetchAdd    // atomically adds the scalar Src[0]; yields the old bits
	CompareSwap // atomically stores Src[1] if the memory holds Src[0]; yields the old bits

	Label  // number Imm
	Branch // to label Imm if Cond holds
	// Trap leaves with status Imm if Cond holds, and first copies Src[0] and
	// Src[1], or their first lanes in Mask, to the frame's Index and Limit.
	Trap
	Return // leaves with status Imm
)

// Flags in the Imm of an Arith.
const (
	NegateAddend  = 1 << iota // of an FMA
	NegateProduct             // of an FMA
	// KeepsNaN lets a float Min or Max yield Src[1] if either operand is NaN or both are zero.
	KeepsNaN
)

func (op Op) hasEffect() bool { return op >= Store }

// A Cond is a comparison of Src[0] with Src[1] as Type, or a test of Mask.
type Cond uint8

// The conditions, each beside its opposite for integers.
const (
	Always Cond = iota
	_
	Eq
	Ne
	Lt
	Ge
	Le
	Gt
	Any
	None
)

// Not returns the opposite condition.
func (c Cond) Not() Cond { return c ^ 1 }

// An Area is what an address is relative to.
type Area uint8

// The areas.
const (
	Pointer Area = iota + 1 // Base
	Frame                   // the worker's frame: a Header, the arguments, then spilled registers
	Scratch                 // the part of the frame after those
	Pool                    // the code's constants; an address in it has no Index
)

// An Address is its area, plus Index times Scale, plus Disp.
type Address struct {
	Area        Area
	Scale       uint8
	Base, Index Reg
	Disp        int32
}

// An Inst is one operation.
type Inst struct {
	Op         Op
	Fn         ir.Op
	Type, From ir.Type
	Cond       Cond
	// Folded, if not 0, says that source number Folded-1 is the memory at Addr:
	// a whole vector or, if FoldedSplat, one element for every lane.
	Folded      uint8
	FoldedSplat bool
	Dst         Reg
	Src         [3]Reg
	Mask        Reg
	Addr        Address
	Imm         int64
	// Origin is the IR instruction that this one serves, for listings.
	Origin *ir.Instr
}

// Reads returns the registers that the instruction reads; some may be 0.
func (in *Inst) Reads() [6]Reg {
	return [...]Reg{in.Src[0], in.Src[1], in.Src[2], in.Mask, in.Addr.Base, in.Addr.Index}
}

func (in *Inst) commutes() bool {
	return in.Op == Arith && in.Fn.Commutes() && in.Imm&KeepsNaN == 0
}

// A Func is the code of a kernel. A branch goes forwards, or back to a label
// that is otherwise reached only from the instruction before it.
type Func struct {
	Insts  []Inst
	Regs   []RegInfo
	Labels int
	// Pool is the content of the Pool area.
	Pool []byte
	// Args is the number of argument words after the frame's Header.
	Args int
	// ScratchSize is the size of the Scratch area.
	ScratchSize int
	// Flushes lets the code take denormal numbers for zero.
	Flushes bool
}

// A Header starts a worker's frame. The launch's argument words follow it.
type Header struct {
	Saved               [2]uint64 // for the instruction set's own use
	Cancel              uint64    // the address of a uint32 that stops the code when not 0
	First, Last, Blocks uint64    // the code runs blocks First to Last, exclusive
	Index, Limit        int64     // the operands of a Trap
}

// The statuses with which code returns. A fault's is Faulted plus its ID.
const (
	Done = iota
	Canceled
	Faulted
)

// Traits are the measures of an instruction set.
type Traits struct {
	VectorBytes int
	// Registers are, by class, the set of those that code may be given.
	Registers [classes]uint32
	// FoldsSplats says that a memory operand may be one element for every lane.
	FoldsSplats bool
}

// MasksAreVectors reports that there are no mask registers. A mask is then a
// vector whose lanes are all ones or all zeros, and has that class when it is encoded.
func (t Traits) MasksAreVectors() bool { return t.Registers[Mask] == 0 }

// An ISA is an instruction set.
type ISA interface {
	Traits() Traits
	// Has reports whether there is an encoding for a masked Load or Store, a
	// Gather or Scatter, a Convert with a float on one side and an unsigned or
	// 64-bit integer on the other, or a vector LeadingZeros. All else is required.
	Has(in *Inst) bool
	// Folds returns the set of sources, of which one at a time may be in
	// memory or, for a scalar, a 32-bit constant.
	Folds(in *Inst, dst Class) uint8
	// Encode returns a function that takes the frame's address and returns a
	// status, and where in it each instruction starts.
	Encode(code *Code) (text []byte, starts []int)
	// Disassemble returns the first instruction of text, and its length.
	Disassemble(text []byte, pc int) (asm string, length int)
}

// An OperandKind says where an operand is.
type OperandKind uint8

// The kinds of operand. The zero Operand is absent.
const (
	Register OperandKind = iota + 1
	Immediate
	Memory
)

// An Operand is a real register, a constant or a place in memory.
type Operand struct {
	Kind  OperandKind
	Class Class
	// Reg is the register or, in the Pointer area, the base.
	Reg uint8
	// Index is a register that counts if Scale is not 0.
	Index, Scale uint8
	Area         Area
	// Splat, if not 0, is the size of one element in memory that fills every lane.
	Splat uint8
	// Value is the constant or the displacement.
	Value int64
}

// A Placed is an instruction with real operands.
type Placed struct {
	*Inst
	D, K, Mem Operand // for Dst, Mask and Addr
	S         [3]Operand
}

// Code is a Func with real registers.
type Code struct {
	Insts  []Placed
	Labels int
	Pool   []byte
	// ScratchAt is where the Scratch area starts in the frame, of FrameSize bytes.
	ScratchAt, FrameSize int
	Flushes              bool

	vectorBytes int
	constants   map[string]int
}
