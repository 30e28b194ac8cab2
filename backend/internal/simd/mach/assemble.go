package mach

import "unsafe"

// An Assembler is the parts of an encoder that [Code.Assemble] drives.
type Assembler struct {
	// Here returns how many bytes have been emitted.
	Here func() int
	// NewLabel returns a label beyond those of the code, and Bind puts a label here.
	NewLabel func() int
	Bind     func(label int)
	// Branch goes to a label under the condition of a Branch or Trap.
	Branch func(in *Placed, label int)
	// Report stores a source of a Trap or, of a vector, its first lane in the mask.
	Report func(in *Placed, source, to Operand)
	Leave  func(status int64)
	Move   func(to, from Operand)
	// Scalar and Vector encode every other instruction.
	Scalar, Vector func(in *Placed)
}

// InFrame returns the word at an offset in the frame.
func InFrame(offset uintptr) Operand { return Operand{Kind: Memory, Area: Frame, Value: int64(offset)} }

// Assemble emits the instructions and then, out of their way, the code that each
// Trap branches to. It returns where each instruction starts, and where the last ends.
func (c *Code) Assemble(a *Assembler) (starts []int) {
	type trap struct {
		in    *Placed
		label int
	}
	var traps []trap
	for i := range c.Insts {
		starts = append(starts, a.Here())
		switch in := &c.Insts[i]; {
		case in.Op == Move:
			a.Move(in.D, in.S[0])
		case in.Op == Label:
			a.Bind(int(in.Imm))
		case in.Op == Branch:
			a.Branch(in, int(in.Imm))
		case in.Op == Trap:
			label := a.NewLabel()
			traps = append(traps, trap{in, label})
			a.Branch(in, label)
		case in.Op == Return:
			a.Leave(in.Imm)
		case in.D.Class == Scalar && in.S[0].Class == Scalar:
			a.Scalar(in)
		default:
			a.Vector(in)
		}
	}
	starts = append(starts, a.Here())
	for _, t := range traps {
		a.Bind(t.label)
		a.Report(t.in, t.in.S[0], InFrame(unsafe.Offsetof(Header{}.Index)))
		a.Report(t.in, t.in.S[1], InFrame(unsafe.Offsetof(Header{}.Limit)))
		a.Leave(t.in.Imm)
	}
	return starts
}
