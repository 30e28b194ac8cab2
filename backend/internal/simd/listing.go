package simd

import (
	"fmt"
	"path"
	"strings"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/lower"
	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// Listing returns the program's gathers, atomics and surviving checks, and then
// its assembly. It compiles the kernel again, so that no launch pays for it.
func (p *Program) Listing() string {
	isa := p.isa
	f, notes, _ := lower.Lower(p.kernel, isa) // it has succeeded before
	code := mach.Allocate(f, isa)
	text, starts := isa.Encode(code)

	var out strings.Builder
	fmt.Fprintf(&out, "; %s: %d bytes of code, %d of arguments and spills, %d of arrays\n",
		p.kernel.Name, starts[len(starts)-1], code.ScratchAt, code.FrameSize-code.ScratchAt)
	writeNotes(&out, notes)
	var line ir.Pos
	for pc, next := 0, 0; pc < starts[len(starts)-1]; {
		for ; next < len(code.Insts) && starts[next] <= pc; next++ {
			if in := code.Insts[next].Origin; in != nil && starts[next+1] > pc && in.Pos != line {
				line = in.Pos
				fmt.Fprintf(&out, "; %s:%d\n", path.Base(line.File), line.Line)
			}
		}
		asm, length := isa.Disassemble(text[pc:], pc)
		fmt.Fprintf(&out, "%#6x  %s\n", pc, asm)
		pc += length
	}
	return out.String()
}

// writeNotes lists the notes, counting those that are alike.
func writeNotes(out *strings.Builder, notes []lower.Note) {
	var lines []string
	counts := map[string]int{}
	for _, n := range notes {
		line := fmt.Sprintf("%v: %s", n.Instr.Pos, n.Cost)
		if n.Instr.Mem != nil {
			line += " in " + n.Instr.Mem.Name
		}
		if counts[line]++; counts[line] == 1 {
			lines = append(lines, line)
		}
	}
	for _, line := range lines {
		if counts[line] > 1 {
			line += fmt.Sprintf(" (%d times)", counts[line])
		}
		fmt.Fprintf(out, "; %s\n", line)
	}
}
