package compile

import (
	"go/ast"
	"go/token"
	"math"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

func (c *translator) rangeStmt(s *ast.RangeStmt, label string) {
	t := c.typeOf(s.X)
	if t.kind == funcKind {
		c.rangeFunc(s, label)
		return
	}
	c.breakable(label, true, func(jumps *jumpTarget) {
		wantsValue := s.Value != nil && !isBlank(s.Value)
		elements, indexType := c.rangeOperand(s.X, t, wantsValue), intType
		if t.kind == scalarKind {
			indexType = t
		}
		names := c.names
		c.count(s, c.int(0), elements.len, func(i *ir.Instr) {
			c.names = names
			c.at(s.Pos())
			values := []value{single(indexType, c.cast(ir.Convert, indexType.scalar, i))}
			if wantsValue {
				values = append(values, c.load(c.element(elements, i)))
			}
			c.bindRange(s, values)
			c.loopBody(jumps, s.Body)
		})
	})
}

// rangeOperand evaluates what a loop ranges over. Of an integer, and of an
// array whose elements are not wanted, the result has only a length.
func (c *translator) rangeOperand(e ast.Expr, t *typ, wantsValue bool) slice {
	switch t.kind {
	case scalarKind:
		n := c.number(c.eval(e))
		if n.Type == ir.Uint64 { // no loop gets further
			n = c.op(ir.Min, n, c.b.Const(ir.Uint64, math.MaxInt64))
		}
		return slice{len: c.cast(ir.Convert, ir.Int64, n)}
	case sliceKind:
		return c.sliceOf(c.eval(e))
	case stringKind:
		c.refuse("a range over a string", "use an array of bytes")
	}
	switch {
	case !wantsValue:
		if c.hasCall(e) {
			c.eval(e)
		}
		if t.kind == pointerKind {
			t = t.elem()
		}
		return slice{len: c.int(t.length)}
	case t.kind == pointerKind:
		return c.elementsOf(c.deref(c.eval(e)))
	}
	return c.elementsOf(c.placeOf(c.temporary(c.eval(e))))
}

func (c *translator) hasCall(e ast.Expr) bool {
	for node := range ast.Preorder(e) {
		if call, ok := node.(*ast.CallExpr); ok && !c.fn.info.Types[call.Fun].IsType() {
			return true
		}
	}
	return false
}

func (c *translator) bindRange(s *ast.RangeStmt, values []value) {
	var targets []ast.Expr
	for i, e := range []ast.Expr{s.Key, s.Value} {
		if e != nil && i < len(values) {
			targets = append(targets, e)
		}
	}
	c.assignAll(targets, s.Tok == token.DEFINE, func() []value { return values })
}

// A funcLoop is a loop over an iterator, whose body runs inside calls of yield.
// A jump out of the body has to wait until the iterator has returned.
type funcLoop struct {
	// state is 0 while the loop runs, and then one more than a place in pending.
	state   place
	pending []func()
}

func (c *translator) rangeFunc(s *ast.RangeStmt, label string) {
	iterator := c.closureOf(c.eval(s.X))
	loop := &funcLoop{state: c.placeOf(c.temporary(value{t: intType}))}
	stateIs := func(n int) *ir.Instr { return c.op(ir.Eq, c.number(c.load(loop.state)), c.int(n)) }
	lexical := c.frame
	yield := func(values []value) []value {
		c.inFrame(lexical, func() {
			c.at(s.Pos())
			c.failIf(c.op(ir.Not, stateIs(0)), "range function continued iteration after function for loop body returned false")
			t := &jumpTarget{label: label, isLoop: true, parallel: lexical.parallel, iterator: loop, outer: c.jumps}
			c.jumps = t
			c.bindRange(s, values)
			c.loopBody(t, s.Body)
		})
		return []value{single(boolType, stateIs(0))}
	}
	c.at(s.Pos())
	iterator([]value{single(funcType, &closure{yield})})
	for i, jump := range loop.pending {
		if c.end == nil {
			c.branch(stateIs(i+1), jump, nil)
		}
	}
}

// suspend leaves the body of a funcLoop, and has then run once the iterator returns.
func (c *translator) suspend(t *jumpTarget, then func()) {
	loop := t.iterator
	loop.pending = append(loop.pending, then)
	c.store(loop.state, single(intType, c.int(len(loop.pending))))
	c.leave(t.next)
}
