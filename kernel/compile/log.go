package compile

import (
	"bytes"
	"fmt"
	"go/types"
	"io"
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// LogWords is the length of the log that a kernel with Prints takes, zeroed,
// as its last view. Word 0 counts the words that calls have asked for. Each
// call that fits then has its place in Prints plus one, and its operands.
const LogWords = 1 << 16

// printf appends a record to the log, as [LogWords] describes.
func (c *translator) printf(format string, operands slice) {
	n, ok := operands.len.Int()
	if !ok {
		c.needConstant("the number of operands of kernel.Printf is decided at run time", "list them in the call")
	}
	call := ir.Print{Format: format}
	record := []*ir.Instr{nil}
	for i := range int(n) {
		x := c.printable(c.load(c.element(operands, c.int(i))))
		call.Types, record = append(call.Types, x.Type), append(record, c.word(x))
	}
	index := slices.IndexFunc(c.k.Prints, func(p ir.Print) bool { return p.Format == format && slices.Equal(p.Types, call.Types) })
	if index < 0 {
		index, c.k.Prints = len(c.k.Prints), append(c.k.Prints, call)
	}
	record[0] = c.b.Const(ir.Uint64, uint64(index+1))
	if c.log == nil {
		c.log = &ir.Memory{Name: "log", Space: ir.Global, Elem: ir.Uint64, ElemSize: 8}
	}
	log := wholeOf(c.log, uint64Type)
	used := c.atomic(ir.Add, log, []*ir.Instr{c.b.Const(ir.Uint64, uint64(len(record)))})
	c.branch(c.op(ir.Lt, used, c.b.Const(ir.Uint64, uint64(LogWords-len(record)))), func() {
		log = c.advance(log, c.cast(ir.Convert, ir.Int64, used))
		for _, word := range record {
			log.at++
			c.access(ir.Store, log, word)
		}
	}, nil)
}

func (c *translator) printable(operand value) *ir.Instr {
	held, ok := c.known(operand).(*variable)
	if !ok || held.t.kind != scalarKind {
		c.refuse("an operand of kernel.Printf is not a real number or a boolean", "print its parts, and put text in the format")
	}
	for _, name := range []string{"String", "Error", "Format", "GoString"} {
		if method, _, _ := types.LookupFieldOrMethod(held.t.goType, false, nil, name); method != nil {
			c.refuse(fmt.Sprintf("an operand of kernel.Printf has type %v, which formats itself", held.t), "convert it to a built-in type")
		}
	}
	return c.number(c.load(c.placeOf(held)))
}

// WriteLog prints what the Printf calls of one launch of k left in its log.
func WriteLog(w io.Writer, k *ir.Kernel, log []uint64) error {
	var text bytes.Buffer
	for rest := log[1:]; len(rest) > 0 && rest[0] != 0; {
		call := k.Prints[rest[0]-1]
		operands := make([]any, len(call.Types))
		for i, t := range call.Types {
			operands[i] = operand(t, rest[1+i])
		}
		fmt.Fprintf(&text, call.Format, operands...)
		rest = rest[1+len(operands):]
	}
	if log[0] >= uint64(len(log)) {
		fmt.Fprintf(&text, "kernel %s: later Printf output is lost: one launch holds %d words of it\n", k.Name, len(log)-1)
	}
	_, err := text.WriteTo(w)
	return err
}

func operand(t ir.Type, bits uint64) any {
	switch {
	case t == ir.Bool:
		return bits != 0
	case t == ir.Float32:
		return float32(t.Float(bits))
	case t == ir.Float64:
		return t.Float(bits)
	case t.IsSigned():
		return int64(bits)
	}
	return bits
}
