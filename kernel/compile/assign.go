package compile

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

func isBlank(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return ok && id.Name == "_"
}

func (c *translator) assignStmt(s *ast.AssignStmt) {
	if s.Tok != token.ASSIGN && s.Tok != token.DEFINE {
		op := s.Tok - token.ADD_ASSIGN + token.ADD
		p, y := c.place(s.Lhs[0]), c.operand(op, s.Rhs[0])
		c.at(s.TokPos)
		c.update(p, op, y)
		return
	}
	if s.Tok == token.ASSIGN && len(s.Lhs) == len(s.Rhs) && !slices.ContainsFunc(s.Lhs, isBlank) {
		if len(s.Lhs) > 1 || !c.assignBig(s.Lhs[0], s.Rhs[0]) && !c.assignLogical(s.Lhs[0], s.Rhs[0]) {
			c.assignPairs(s)
		}
		return
	}
	c.assignAll(s.Lhs, s.Tok == token.DEFINE, func() []value {
		values := c.evalAll(s.Rhs...)
		c.at(s.TokPos)
		return values
	})
}

// assignPairs assigns each expression to its place, or updates the place where
// the expression combines it with something else.
func (c *translator) assignPairs(s *ast.AssignStmt) {
	places := make([]place, len(s.Lhs))
	for i, e := range s.Lhs {
		places[i] = c.place(e)
	}
	ops, values := make([]token.Token, len(places)), make([]value, len(places))
	for i, e := range s.Rhs {
		op, self, operands := c.selfCombination(s.Lhs[i], e)
		if operands == nil || !c.updatesInPlace(places, i, op) {
			values[i] = c.eval(e)
			continue
		}
		var again place
		for j, operand := range operands {
			switch {
			case j == self:
				again = c.place(operand)
			case values[i].t == nil:
				values[i] = c.eval(operand)
			default:
				values[i] = c.arithmetic(op, values[i], c.eval(operand))
			}
		}
		if p := places[i]; p.base == again.base && c.sameValue(c.offsetOf(p), c.offsetOf(again), sameValueDepth) {
			ops[i] = op
		} else {
			values[i] = c.arithmetic(op, c.load(again), values[i])
		}
	}
	c.at(s.TokPos)
	for i, p := range places {
		if ops[i] == token.ILLEGAL {
			c.store(p, values[i])
		} else {
			c.update(p, ops[i], values[i])
		}
	}
}

// updatesInPlace reports whether "x = x op y" is "x op= y" for x = places[i].
func (c *translator) updatesInPlace(places []place, i int, op token.Token) bool {
	p := places[i]
	if op == token.LAND || op == token.LOR {
		return false
	}
	// An element of memory is a plain load and store, unless op has no op= form.
	if len(places) == 1 && (op == minToken || op == maxToken) {
		return true
	}
	for j, q := range places {
		if j != i && q.v == p.v && (q.offset != nil || q.t != p.t || q == p) {
			return false
		}
	}
	return p.v != nil && p.offset == nil && c.isOuter(p.v)
}

func (c *translator) incDecStmt(s *ast.IncDecStmt) {
	op := token.ADD
	if s.Tok == token.DEC {
		op = token.SUB
	}
	p := c.place(s.X)
	c.update(p, op, c.constant(constant.MakeInt64(1), p.t))
}

// assignAll finds every place, then evaluates, then assigns from left to right.
func (c *translator) assignAll(targets []ast.Expr, define bool, evaluate func() []value) {
	places, fresh := make([]place, len(targets)), make([]types.Object, len(targets))
	for i, e := range targets {
		if isBlank(e) {
			continue
		}
		if id, ok := e.(*ast.Ident); ok && define {
			fresh[i] = c.fn.info.Defs[id]
		}
		if fresh[i] == nil {
			places[i] = c.place(e)
		}
	}
	for i, x := range evaluate()[:len(targets)] {
		if fresh[i] != nil {
			c.declare(fresh[i], x)
		} else if places[i].t != nil {
			c.store(places[i], x)
		}
	}
}

// assignBig copies a big value with no snapshot between, and reports whether it did.
func (c *translator) assignBig(lhs, rhs ast.Expr) bool {
	if !c.typeOf(lhs).isBig() || !c.fn.info.Types[rhs].Addressable() {
		return false
	}
	to, from := c.place(lhs), c.place(rhs)
	if to.mem != nil && from.mem != nil && !c.k.MayAlias(to.mem, from.mem) {
		c.move(to, from)
	} else {
		c.store(to, c.load(from))
	}
	return true
}

// The operators that Go spells as calls.
const (
	minToken = token.TILDE + 1 + iota
	maxToken
)

var extremes = map[string]token.Token{"min": minToken, "max": maxToken}

// selfCombination takes rhs apart if it combines lhs, which is operands[self],
// with others by an operator that can make a reduction.
func (c *translator) selfCombination(lhs, rhs ast.Expr) (op token.Token, self int, operands []ast.Expr) {
	switch e := ast.Unparen(rhs).(type) {
	case *ast.BinaryExpr:
		switch e.Op {
		case token.ADD, token.SUB, token.MUL, token.AND, token.OR, token.XOR, token.LAND, token.LOR:
			op, operands = e.Op, []ast.Expr{e.X, e.Y}
		}
	case *ast.CallExpr:
		if extreme, ok := extremes[c.builtinName(e)]; ok && len(e.Args) > 1 {
			op, operands = extreme, e.Args
		}
	}
	if operands == nil || !c.typeOf(lhs).plain {
		return op, 0, nil
	}
	self = slices.IndexFunc(operands, func(e ast.Expr) bool { return sameText(lhs, e) })
	if self < 0 || self > 0 && op == token.SUB {
		return op, 0, nil
	}
	return op, self, operands
}

// sameText reports whether two expressions are spelt alike.
func sameText(a, b ast.Expr) bool {
	a, b = ast.Unparen(a), ast.Unparen(b)
	return reflect.TypeOf(a) == reflect.TypeOf(b) && types.ExprString(a) == types.ExprString(b)
}

// assignLogical translates x = x || y, where items share x, as "if !x && y { x =
// true }", in which none undoes the work of another; && likewise. It reports
// whether it did.
func (c *translator) assignLogical(lhs, rhs ast.Expr) bool {
	op, self, operands := c.selfCombination(lhs, rhs)
	if operands == nil || op != token.LOR && op != token.LAND || c.parallel == nil {
		return false
	}
	var p place
	_, isShared := c.try(func() *ir.Instr { p = c.place(lhs); return nil }, func(_ *ir.Instr, hasEffect bool) bool {
		return !hasEffect && (p.mem == nil && c.isOuter(p.v) || p.inSharedMemory())
	})
	if !isShared {
		return false
	}
	decisive := c.b.Bool(op == token.LOR)
	undecided := c.b.Bool(true)
	if self == 0 {
		before := c.load(p).leaves[0]
		if r, ok := before.(*reduction); ok {
			before = r.prior
		}
		undecided = c.op(ir.Ne, c.instr(before), decisive)
	}
	c.branch(undecided, func() {
		c.branch(c.op(ir.Eq, c.number(c.eval(operands[1-self])), decisive), func() { c.store(p, single(p.t, decisive)) }, nil)
	}, nil)
	return true
}
