// Package ir is the typed, structured form of a kernel that backends consume.
//
// A [Kernel] is the code of one block, with every call inlined and every
// struct split into scalars. It is in single-assignment form: an [Instr] is
// both an operation and the value that it yields. Control flow is a tree of
// regions. A value is visible from its instruction to the end of the body that
// holds it, and leaves a region only as one of the region's Results.
//
// The IR names no target, and no operation has a corner that a backend must
// patch: shifts past the width, division by zero and MinInt / -1 are spelled
// out in simpler operations before a backend sees them.
package ir

import "fmt"

// A Kernel is one specialisation of a kernel type's Run method.
type Kernel struct {
	Name string
	// Body is the only instruction list that does not end in a terminator.
	Body []*Instr
	// Scalars are the kernel's run-time arguments, other than views, in the
	// order of a launch's argument words.
	Scalars []Scalar
	// Views are the kernel's slices and views, in the order of a launch's.
	Views []*Memory
	// Arrays are the memories of every other space.
	Arrays []*Memory
	// Faults are the places where the kernel can fail; Faults[i].ID is i.
	Faults []*Fault
	// Pins are arguments that the code holds as constants because they size an
	// array. The code is right only for launches that have these values.
	Pins []Pin
	// Prints are the kernel's Printf calls. If there are any, the last of Views
	// is a log of uint64 that the queue supplies; to a backend it is one more view.
	Prints []Print

	// Overlap is set if views may share memory.
	Overlap bool
	// Wide is set if an index into a view may reach 2^31.
	Wide bool
	// FastMath allows hardware approximations, flushing denormals to zero, and
	// any result where an operand is NaN or infinite.
	FastMath bool

	// IDs is greater than the ID of every instruction.
	IDs    int
	leaves map[leaf]*Instr
}

// A Scalar describes one run-time argument.
type Scalar struct {
	Name string // the field's path, such as "Grid.Size.X"
	Type Type
}

// A Pin fixes the value of Scalars[Index] or, if View, the length of Views[Index].
type Pin struct {
	Index int
	View  bool
	Bits  uint64
}

// A Print is a Printf call: its format and the types of its operands.
type Print struct {
	Format string
	Types  []Type
}

// An Instr is an operation and the value that it yields. [Op] says which
// fields each operation uses.
type Instr struct {
	ID      int // unique in the kernel, and small enough to index a slice
	Op      Op
	Type    Type
	Combine Op
	Args    []*Instr

	// Bits is the value of a Const, or the number of an Arg. Signed integers are
	// sign-extended; all else is zero-extended, a float as its IEEE 754 bits.
	Bits   uint64
	Mem    *Memory
	Fault  *Fault
	Target *Instr

	Params, Results []*Instr
	Body, Else      []*Instr

	// Range bounds an integer value wherever the instruction is reached.
	Range Range
	Name  string // of the Go variable that holds the value, if any
	Pos   Pos
}

// A Pos is a line of Go source.
type Pos struct {
	File string
	Line int
}

func (p Pos) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// A Space says who shares a memory.
type Space uint8

// The memory spaces.
const (
	Global   Space = iota // a view: every block
	Constant              // a table that nothing writes
	Shared                // one block
	Group                 // one iteration of a Groups loop
	Private               // one iteration of an Elements, Threads or Lanes loop
)

func (s Space) String() string {
	return [...]string{"global", "constant", "shared", "group", "private"}[s]
}

// A Memory is a run of bytes laid out as Go lays out its elements. An access of
// type T at index i touches the bytes at i × T.Size(), so the fields of a
// struct element are reached by scaling the index. Each byte is only ever
// accessed with one type. A Bool takes one byte, 0 or 1.
type Memory struct {
	Name  string
	Space Space
	// Index is the memory's place in Kernel.Views or Kernel.Arrays.
	Index int
	// Elem is the type of every access, or Void if the element mixes types.
	Elem Type
	// ElemSize is the size in bytes of one Go element of a view: the unit of Len.
	ElemSize int
	// Size is the size in bytes of a memory that is not a view.
	Size int
	// Data is the content of a Constant memory, little-endian.
	Data []byte
	// Read and Written say what the kernel may do to the memory.
	Read, Written bool
}

// MayAlias reports whether a write to one memory can change the other.
func (k *Kernel) MayAlias(a, b *Memory) bool {
	return a == b || k.Overlap && a.Space == Global && b.Space == Global
}

// Walk calls visit for each instruction of body, a region before its contents.
func Walk(body []*Instr, visit func(*Instr)) {
	for _, in := range body {
		visit(in)
		Walk(in.Body, visit)
		Walk(in.Else, visit)
	}
}

// Int returns the value of an integer or Bool constant.
func (in *Instr) Int() (value int64, ok bool) {
	return int64(in.Bits), in.Op == Const && !in.Type.IsFloat()
}

// Axes returns how many of a region's Params are indices that run between bounds.
func (in *Instr) Axes() int {
	switch {
	case in.Op.IsParallel():
		return len(in.Params)
	case in.Op == For:
		return 1
	}
	return 0
}
