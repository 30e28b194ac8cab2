package compile

import (
	"fmt"
	"go/types"
	"strings"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// intrinsicOps are the library functions that are one operation.
var intrinsicOps = map[string]ir.Op{
	"math.Abs": ir.Abs, "math.Sqrt": ir.Sqrt, "math.Floor": ir.Floor, "math.Ceil": ir.Ceil,
	"math.Trunc": ir.Trunc, "math.RoundToEven": ir.RoundEven, "math.FMA": ir.FMA,
	"math.Float32bits": ir.Bitcast, "math.Float32frombits": ir.Bitcast,
	"math.Float64bits": ir.Bitcast, "math.Float64frombits": ir.Bitcast,
	"bits.onesCount32": ir.OnesCount, "bits.onesCount64": ir.OnesCount,
	"bits.leadingZeros32": ir.LeadingZeros, "bits.leadingZeros64": ir.LeadingZeros,
}

var atomicOps = map[string]ir.Op{
	"kernel.AtomicAdd": ir.Add, "kernel.AtomicMin": ir.Min, "kernel.AtomicMax": ir.Max,
	"kernel.AtomicAnd": ir.And, "kernel.AtomicOr": ir.Or, "kernel.AtomicXor": ir.Xor,
	"kernel.AtomicSwap": ir.Invalid, "kernel.AtomicCompareSwap": ir.Invalid,
}

// intrinsic translates a library function whose source does not say what it means to a backend.
func (c *translator) intrinsic(fn *instance, args []value) ([]value, bool) {
	switch fn.name {
	case "kernel.Printf":
		c.printf(c.text(args[0]), c.sliceOf(args[1]))
		return nil, true
	case "kernel.Prefetch":
		c.prefetch(c.sliceOf(args[0]), c.number(args[1]))
		return nil, true
	case "kernel.Fence":
		c.writes++
		c.lastFence = c.emit(c.b.New(ir.Fence, ir.Void)).ID
		return nil, true
	}
	if results := fn.sig.Results(); results.Len() == 1 {
		if x := c.intrinsicValue(fn, fn.resolve(results.At(0).Type()), args); x.t != nil {
			return []value{x}, true
		}
	}
	if fn.decl.Body == nil { // package math leaves it to package kernel
		name, precision := fn.fn.Name(), float64Type
		if base, ok := strings.CutSuffix(name, "32"); ok {
			name, precision = base, float32Type
		}
		if generic, ok := c.importPackage(kernelPath).Scope().Lookup(name).(*types.Func); ok {
			return c.invoke(c.lib.instance(generic, []*typ{precision}), args), true
		}
	}
	return nil, false
}

// intrinsicValue returns the result, of type t, or a value with no type.
func (c *translator) intrinsicValue(fn *instance, t *typ, args []value) value {
	if op, ok := intrinsicOps[fn.name]; ok {
		if op == ir.Bitcast {
			return single(t, c.cast(op, t.scalar, c.number(args[0])))
		}
		return single(t, c.op(op, c.numbers(args)...))
	}
	if op, ok := atomicOps[fn.name]; ok {
		return single(t, c.atomic(op, c.deref(c.coerce(args[0], fn.resolve(fn.sig.Params().At(0).Type()))), c.numbers(args[1:])))
	}
	switch fn.name {
	case "kernel.Block.Index":
		return single(t, c.b.BlockIndex())
	case "kernel.Block.Count":
		return single(t, c.b.BlockCount())
	case "kernel.Block.GroupWidth":
		return single(t, c.int(c.target.GroupWidth))
	case "kernel.Group.Index", "kernel.View.In":
		return c.coerce(args[0], t)
	case "kernel.View.Len":
		return single(t, c.lengthOf(args[0], false))
	case "kernel.View.Slice":
		c.refuse("View.Slice is for host code", "slice the result of View.In")
	case "kernel.Shared":
		return c.shared(t, c.number(args[1]))
	case "kernel.Local":
		array := c.sizedArray("kernel.Local", t.elem(), c.number(args[1]), "compute it from constants and const fields")
		return c.sliceOfArray(c.placeOf(c.newVariable("local", c.pos, value{t: array})), t)
	}
	if op, ok := loopOps[fn.name]; ok {
		return c.loopValue(op, t, args[1:])
	}
	return value{}
}

var loopOps = map[string]ir.Op{
	"kernel.Block.Elements": ir.Elements, "kernel.Block.Elements2": ir.Elements, "kernel.Block.Elements3": ir.Elements,
	"kernel.Block.Threads": ir.Threads, "kernel.Block.Groups": ir.Groups, "kernel.Group.Lanes": ir.Lanes,
}

// loopValue returns the iterator, of type t, up to a count or between two corners.
func (c *translator) loopValue(op ir.Op, t *typ, args []value) value {
	item := c.lib.typ(t.goType.(*types.Named).TypeArgs().At(0))
	if len(args) == 1 {
		return c.iterator(op, t, item, c.int(0), c.number(args[0]))
	}
	var bounds []*ir.Instr
	for axis := range item.slots {
		bounds = append(bounds, c.instr(c.flatten(args[0]).leaves[axis]), c.instr(c.flatten(args[1]).leaves[axis]))
	}
	return c.iterator(op, t, item, bounds...)
}

func (c *translator) numbers(values []value) []*ir.Instr {
	numbers := make([]*ir.Instr, len(values))
	for i, x := range values {
		numbers[i] = c.number(x)
	}
	return numbers
}

func (c *translator) sizedArray(function string, elem *typ, length *ir.Instr, remedy string) *typ {
	n, ok := length.Int()
	if !ok {
		c.needConstant("the length of "+function+" is not known when the kernel is compiled", remedy)
	}
	if n < 0 {
		c.fail("the length of " + function + " is negative")
	}
	c.checkArraySize(c.supported(elem), n)
	return c.arrayOf(elem, int(n))
}

// unnamedShared names the result of kernel.Shared until a variable holds it.
const unnamedShared = "shared"

func (c *translator) shared(t *typ, n *ir.Instr) value {
	if c.space() == ir.Private {
		c.refuse("kernel.Shared inside a loop over items, which share nothing", "call it before the loop, or use kernel.Local")
	}
	if n.Op != ir.Const && c.pinInputs(n, map[*ir.Instr]bool{}) {
		c.restart()
	}
	array := c.sizedArray("kernel.Shared", t.elem(), n, "compute it from constants, the kernel's fields and the lengths of its views")
	switch {
	case !array.plain:
		c.refuse(fmt.Sprintf("kernel.Shared of %v, which holds pointers", t.elem()), "use numbers, or structs and arrays of them")
	case array.size == 0:
		return c.sliceOfArray(c.placeOf(c.temporary(value{t: array})), t)
	}
	return c.sliceOfArray(wholeOf(c.zeroedArray(unnamedShared, c.pos, array), array), t)
}

// atomic combines the scalar at p with one operand, or swaps it for the last, and
// returns the old value. Where no other item can reach p, ordinary code does that.
func (c *translator) atomic(op ir.Op, p place, operands []*ir.Instr) *ir.Instr {
	c.checkWritable(p)
	switch {
	case p.inSharedMemory() && len(operands) == 2:
		return c.access(ir.CompareSwap, p, operands...)
	case p.inSharedMemory():
		in := c.access(ir.Atomic, p, operands...)
		in.Combine = op
		return in
	case p.mem == nil && c.isOuter(p.v):
		c.demote(p)
		return c.unknown(p.t.scalar)
	}
	old, x := c.number(c.load(p)), operands[len(operands)-1]
	if len(operands) == 2 {
		x = c.op(ir.Select, c.op(ir.Eq, c.word(old), c.word(operands[0])), x, old)
	} else if op != ir.Invalid {
		x = c.op(op, old, x)
	}
	c.store(p, single(p.t, x))
	return old
}

// prefetch hints at s[i] if that is in a view. The IR's index is in bytes.
func (c *translator) prefetch(s slice, i *ir.Instr) {
	if mem := s.first.mem; mem != nil && mem.Space == ir.Global {
		p := c.advance(s.first, i)
		in := c.b.New(ir.Prefetch, ir.Void, c.op(ir.Mul, c.offsetOf(p), c.int(p.t.align)))
		in.Mem = mem
		c.emit(in)
	}
}

// word returns the Uint64 that encodes x as [ir.Instr.Bits] would.
func (c *translator) word(x *ir.Instr) *ir.Instr {
	switch x.Type {
	case ir.Bool:
		return c.op(ir.Select, x, c.b.Const(ir.Uint64, 1), c.b.Const(ir.Uint64, 0))
	case ir.Float32:
		x = c.cast(ir.Bitcast, ir.Uint32, x)
	case ir.Float64:
		x = c.cast(ir.Bitcast, ir.Uint64, x)
	}
	return c.cast(ir.Convert, ir.Uint64, x)
}
