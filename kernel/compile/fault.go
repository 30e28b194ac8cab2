package compile

import (
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// fault returns the one Fault of its kind and text on the current line.
func (c *translator) fault(kind ir.FaultKind, text string) *ir.Fault {
	key := ir.Fault{ID: -1, Kind: kind, Text: text, Pos: c.b.Pos}
	if c.faults[key] == nil {
		c.faults[key] = new(key)
	}
	return c.faults[key]
}

// fail ends the current path with a fault. It does not return.
func (c *translator) fail(text string) {
	c.end = c.b.New(ir.Fail, ir.Void)
	c.end.Fault = c.fault(ir.PanicFault, text)
	c.unwindIfEnded()
}

func (c *translator) failIf(cond *ir.Instr, text string) {
	c.branch(cond, func() { c.fail(text) }, nil)
}

// check makes sure that x is an index below limit or a slice bound up to it.
func (c *translator) check(kind ir.FaultKind, x, limit *ir.Instr) {
	margin := int64(0)
	if kind == ir.IndexFault {
		margin = 1
	}
	if c.unchecked || x.Range.Lo >= 0 && isBelow(x, limit, margin) {
		return
	}
	in := c.b.New(ir.Check, ir.Void, x, limit)
	in.Fault = c.fault(kind, "")
	c.emit(in)
	if x.Range.Hi < 0 || x.Range.Lo > limit.Range.Hi-margin {
		c.fail("index out of range")
	}
}

// isBelow reports whether x + margin is sure to be at most limit, a length.
func isBelow(x, limit *ir.Instr, margin int64) bool {
	const small = 1 << 32 // so far from wrapping that a difference tells the order
	if x.Range.Hi <= max(limit.Range.Lo, 0)-margin {
		return true
	}
	if x.Op == ir.Add && x.Args[1].Op == ir.Const && x.Args[0].Op == ir.Param {
		if shift := int64(x.Args[1].Bits); -small < shift && shift < small {
			x, margin = x.Args[0], margin+shift
		}
	}
	if _, hi, ok := x.Bounds(); ok {
		x, margin = hi, margin-1
	}
	bounds := []*ir.Instr{x}
	if x.Op == ir.Min {
		bounds = append(bounds, x.Args...)
	}
	return slices.ContainsFunc(bounds, func(bound *ir.Instr) bool {
		room, ok := ir.Linearize(limit).Minus(ir.Linearize(bound))
		return ok && margin <= room && room < small
	})
}
