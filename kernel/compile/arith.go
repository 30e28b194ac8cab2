package compile

import (
	"cmp"
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"math"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// simpleOps are the operations that operators come to, corners aside.
var simpleOps = map[token.Token]ir.Op{
	token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.QUO: ir.Div, token.REM: ir.Rem,
	token.AND: ir.And, token.OR: ir.Or, token.XOR: ir.Xor, token.SHL: ir.Shl, token.SHR: ir.Shr,
	minToken: ir.Min, maxToken: ir.Max,
}

func (c *translator) constant(x constant.Value, t *typ) value {
	switch t.kind {
	case stringKind:
		if x.Kind() != constant.String {
			c.refuse("a conversion of a number to a string", "print it with kernel.Printf")
		}
		return single(t, constant.StringVal(x))
	case complexKind:
		return value{t: t, leaves: []leaf{c.scalarConstant(constant.Real(x), t.scalar), c.scalarConstant(constant.Imag(x), t.scalar)}}
	}
	return single(t, c.scalarConstant(x, t.scalar))
}

func (c *translator) scalarConstant(x constant.Value, t ir.Type) *ir.Instr {
	switch {
	case t == ir.Bool:
		return c.b.Bool(constant.BoolVal(x))
	case t == ir.Float32:
		f, _ := constant.Float32Val(constant.ToFloat(x))
		return c.b.Const(t, t.FloatBits(float64(f)+0)) // a constant that underflows is +0
	case t == ir.Float64:
		f, _ := constant.Float64Val(constant.ToFloat(x))
		return c.b.Const(t, t.FloatBits(f+0))
	case t.IsSigned():
		i, _ := constant.Int64Val(constant.ToInt(x))
		return c.b.Const(t, uint64(i))
	}
	u, _ := constant.Uint64Val(constant.ToInt(x))
	return c.b.Const(t, u)
}

// arithmetic applies an operator whose result has the type of x.
func (c *translator) arithmetic(op token.Token, x, y value) value {
	switch x.t.kind {
	case complexKind:
		return c.complexArithmetic(op, c.flatten(x), c.flatten(y))
	case stringKind:
		s, t := c.text(x), c.text(y)
		c.checkTextSize(len(s) + len(t))
		return single(x.t, map[token.Token]string{token.ADD: s + t, minToken: min(s, t), maxToken: max(s, t)}[op])
	}
	return single(x.t, c.scalarArithmetic(op, c.number(x), c.number(y)))
}

func (c *translator) text(x value) string { return c.known(x).(string) }

func (c *translator) scalarArithmetic(op token.Token, x, y *ir.Instr) *ir.Instr {
	t := x.Type
	switch {
	case op == token.AND_NOT:
		return c.op(ir.And, x, c.op(ir.Not, y))
	case op == token.SHL || op == token.SHR:
		count, survives := c.shiftCount(op, t, y)
		return c.op(ir.Select, survives, c.op(simpleOps[op], x, count), c.b.Const(t, 0))
	case (op == token.QUO || op == token.REM) && t.IsInt():
		negates := c.checkDivisor(y)
		result := c.op(simpleOps[op], x, c.op(ir.Select, negates, c.b.Const(t, 1), y))
		if op == token.REM || negates == c.b.Bool(false) {
			return result
		}
		return c.op(ir.Select, negates, c.op(ir.Neg, x), result)
	}
	return c.op(simpleOps[op], x, y)
}

// checkDivisor fails on 0, and returns whether y is the -1 that the IR does not divide by.
func (c *translator) checkDivisor(y *ir.Instr) *ir.Instr {
	c.failIf(c.op(ir.Eq, y, c.b.Const(y.Type, 0)), "integer divide by zero")
	if !y.Type.IsSigned() {
		return c.b.Bool(false)
	}
	return c.op(ir.Eq, y, c.b.Const(y.Type, math.MaxUint64))
}

// shiftCount returns a count of type t that is less than its width, and whether
// shifting by it gives Go's result rather than 0.
func (c *translator) shiftCount(op token.Token, t ir.Type, y *ir.Instr) (count, survives *ir.Instr) {
	if y.Type.IsSigned() {
		c.failIf(c.op(ir.Lt, y, c.b.Const(y.Type, 0)), "negative shift amount")
	}
	last := c.b.Const(y.Type, uint64(8*t.Size()-1))
	if op == token.SHR && t.IsSigned() {
		return c.cast(ir.Convert, t, c.op(ir.And, c.op(ir.Min, y, last), last)), c.b.Bool(true)
	}
	return c.cast(ir.Convert, t, c.op(ir.And, y, last)), c.op(ir.Le, y, last)
}

func (c *translator) complexArithmetic(op token.Token, x, y value) value {
	result := func(re, im *ir.Instr) value { return value{t: x.t, leaves: []leaf{re, im}} }
	if op == token.ADD || op == token.SUB {
		part := func(i int) *ir.Instr { return c.op(simpleOps[op], c.number(x.part(i)), c.number(y.part(i))) }
		return result(part(0), part(1))
	}
	// Go multiplies and divides complex64 as complex128.
	wide := func(v value, i int) *ir.Instr { return c.cast(ir.Convert, ir.Float64, c.number(v.part(i))) }
	narrow := func(v *ir.Instr) *ir.Instr { return c.cast(ir.Convert, x.t.scalar, v) }
	p, q, r, s := wide(x, 0), wide(x, 1), wide(y, 0), wide(y, 1)
	if op == token.MUL {
		return result(narrow(c.op(ir.Sub, c.op(ir.Mul, p, r), c.op(ir.Mul, q, s))), narrow(c.op(ir.Add, c.op(ir.Mul, p, s), c.op(ir.Mul, q, r))))
	}
	divide := c.importPackage("math").Scope().Lookup("divideComplex").(*types.Func)
	parts := c.invoke(c.lib.instance(divide, nil), []value{single(float64Type, p), single(float64Type, q), single(float64Type, r), single(float64Type, s)})
	return result(narrow(c.number(parts[0])), narrow(c.number(parts[1])))
}

func (c *translator) compare(op token.Token, x, y value) *ir.Instr {
	switch op {
	case token.EQL:
		return c.equal(x, y)
	case token.NEQ:
		if x.t.kind == scalarKind && y.t.kind == scalarKind {
			return c.op(ir.Ne, c.number(x), c.number(y))
		}
		return c.op(ir.Not, c.equal(x, y))
	case token.GTR, token.GEQ:
		x, y = y, x
	}
	order := ir.Le
	if op == token.LSS || op == token.GTR {
		order = ir.Lt
	}
	if x.t.kind == stringKind {
		return c.op(order, c.int(cmp.Compare(c.text(x), c.text(y))), c.int(0))
	}
	return c.op(order, c.number(x), c.number(y))
}

func (c *translator) equal(x, y value) *ir.Instr {
	if x.t.kind == nilKind || y.t.kind == interfaceKind {
		x, y = y, x
	}
	if y.t.kind == nilKind && x.t.kind == interfaceKind && c.flatten(x).leaves[0] == unknownType {
		return c.scalarConstant(c.guess.choose(c.lib.position(c.pos).String(), boolType), ir.Bool)
	}
	x, y = c.flatten(x), c.flatten(c.coerce(y, x.t))
	switch x.t.kind {
	case scalarKind:
		return c.op(ir.Eq, c.number(x), c.number(y))
	case stringKind:
		return c.b.Bool(c.text(x) == c.text(y))
	case structKind, arrayKind, complexKind:
		all := c.b.Bool(true)
		if x.t.slots == 0 {
			return all
		}
		c.spendOn(x.t.parts() * leavesPerElement)
		for i := range x.t.parts() {
			if x.t.part(i).name != "_" {
				all = c.op(ir.And, all, c.equal(x.part(i), y.part(i)))
			}
		}
		return all
	case pointerKind, funcKind, interfaceKind:
		return c.equalReferences(x, y)
	}
	c.refuse(fmt.Sprintf("a comparison of values of type %v", x.t), "compare their lengths or indices")
	return nil
}

func (c *translator) equalReferences(x, y value) *ir.Instr {
	p, q := c.known(x), c.known(y)
	if p == nil || q == nil {
		return c.b.Bool(p == q)
	}
	if x.t.kind == interfaceKind {
		v, w := p.(*variable), q.(*variable)
		if v.t != w.t {
			return c.b.Bool(false)
		}
		return c.equal(c.load(c.placeOf(v)), c.load(c.placeOf(w)))
	}
	if p == q {
		return c.op(ir.Eq, c.instr(x.leaves[1]), c.instr(y.leaves[1]))
	}
	if v, w := p.(base).v, q.(base).v; v == w || v != nil && w != nil && v.readOnly && w.readOnly {
		c.refuse("a comparison of pointers into different views, fields or const data", "compare indices or values")
	}
	return c.b.Bool(false)
}

// shortCircuit is x && y or x || y.
func (c *translator) shortCircuit(op token.Token, x *ir.Instr, y func() *ir.Instr) *ir.Instr {
	result := c.placeOf(c.temporary(single(boolType, c.b.Bool(op == token.LOR))))
	evaluate, skip := func() { c.store(result, single(boolType, y())) }, func() {}
	if op == token.LOR {
		evaluate, skip = skip, evaluate
	}
	c.branch(x, evaluate, skip)
	return c.number(c.load(result))
}

// convert is an explicit conversion.
func (c *translator) convert(x value, t *typ) value {
	from := x.t
	switch {
	case from.kind == scalarKind && t.kind == scalarKind:
		return single(t, c.convertNumber(c.number(x), t.scalar))
	case from.kind == complexKind && t.kind == complexKind:
		x = c.flatten(x)
		return value{t: t, leaves: []leaf{c.convertNumber(c.number(x.part(0)), t.scalar), c.convertNumber(c.number(x.part(1)), t.scalar)}}
	case from.kind == sliceKind && t.kind == arrayKind:
		return c.load(c.reach(c.asArray(x, t)))
	case from.kind == sliceKind && t.kind == pointerKind:
		return c.address(c.asArray(x, t.elem()), t)
	case from.kind != t.kind && from.kind != nilKind && t.kind != interfaceKind:
		c.refuse(fmt.Sprintf("a conversion from %v to %v", from, t), "convert in host code")
	}
	return c.coerce(x, t)
}

func (c *translator) asArray(x value, array *typ) place {
	s := c.sliceOf(x)
	c.check(ir.SliceFault, c.int(array.length), s.len)
	s.first.t = array
	return s.first
}

func (c *translator) convertNumber(x *ir.Instr, t ir.Type) *ir.Instr {
	converted := c.cast(ir.Convert, t, x)
	if t.IsFloat() && converted.Op != ir.Convert {
		return c.op(ir.Rounded, converted)
	}
	return converted
}
