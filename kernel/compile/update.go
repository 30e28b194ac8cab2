package compile

import (
	"fmt"
	"go/token"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// update is p op= y.
func (c *translator) update(p place, op token.Token, y value) {
	c.checkWritable(p)
	outer := p.mem == nil && c.isOuter(p.v)
	switch {
	case p.t.kind == complexKind && (op == token.ADD || op == token.SUB):
		y = c.flatten(y)
		c.update(c.partOf(p, 0), op, y.part(0))
		c.update(c.partOf(p, 1), op, y.part(1))
	case p.t.kind == scalarKind && p.inSharedMemory():
		c.updateMemory(p, op, c.number(y))
	case p.t.kind == scalarKind && outer && p.offset == nil && !p.root.isBig():
		c.updateOuter(p, op, c.number(y))
	default:
		c.store(p, c.arithmetic(op, c.load(p), y))
	}
}

func (c *translator) updateOuter(p place, op token.Token, y *ir.Instr) {
	switch op {
	case token.SUB:
		op, y = token.ADD, c.op(ir.Neg, y)
	case token.AND_NOT:
		op, y = token.AND, c.op(ir.Not, y)
	case token.QUO, token.REM, token.SHL, token.SHR:
		c.misused(p.cell(), fmt.Sprintf("%v= on %v, which is declared outside this parallel loop", op, p.v),
			"accumulate with +, -, *, &, |, ^, min or max, and apply the rest after the loop")
	}
	c.reduce(p, simpleOps[op], y, nil)
}

func (c *translator) updateMemory(p place, op token.Token, y *ir.Instr) {
	t := p.t.scalar
	emit := func(combine ir.Op, y *ir.Instr) { c.access(ir.Update, p, y).Combine = combine }
	switch {
	case op == token.AND_NOT:
		emit(ir.And, c.op(ir.Not, y))
	case op == token.SHL || op == token.SHR:
		count, survives := c.shiftCount(op, t, y)
		c.branch(survives, func() { emit(simpleOps[op], count) }, func() { emit(ir.And, c.b.Const(t, 0)) })
	case (op == token.QUO || op == token.REM) && t.IsInt():
		c.branch(c.checkDivisor(y), func() {
			if op == token.QUO {
				emit(ir.Mul, y)
			} else {
				emit(ir.And, c.b.Const(t, 0))
			}
		}, func() { emit(simpleOps[op], y) })
	default:
		emit(simpleOps[op], y)
	}
}
