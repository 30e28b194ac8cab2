package compile

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// typeAndValue returns what the checker found for e, which must be valid.
func (c *translator) typeAndValue(e ast.Expr) types.TypeAndValue {
	tv := c.fn.info.Types[e]
	if tv.Type == nil { // as for the left side of an assignment
		tv.Type = c.fn.info.TypeOf(e)
	}
	if tv.Type == nil || tv.Type == types.Typ[types.Invalid] || tv.Value != nil && tv.Value.Kind() == constant.Unknown {
		c.refuseInvalid(e)
	}
	return tv
}

func (c *translator) typeOf(e ast.Expr) *typ {
	t := c.fn.resolve(c.typeAndValue(e).Type)
	if t.culprit != nil {
		c.at(e.Pos())
	}
	return c.supported(t)
}

// evalAll evaluates a list of expressions, or one that has several results.
func (c *translator) evalAll(list ...ast.Expr) []value {
	if len(list) == 1 {
		switch e := ast.Unparen(list[0]).(type) {
		case *ast.CallExpr:
			if c.fn.info.Types[e].Value == nil {
				return c.callExpr(e)
			}
		case *ast.TypeAssertExpr:
			if _, commaOK := c.typeAndValue(list[0]).Type.(*types.Tuple); commaOK {
				x, ok := c.assert(c.eval(e.X), c.typeOf(e.Type))
				return []value{x, single(boolType, c.b.Bool(ok))}
			}
		case *ast.IndexExpr: // a map may have two results
			c.typeOf(e.X)
		case *ast.UnaryExpr: // and so may a channel
			c.typeOf(e.X)
		}
	}
	values := make([]value, len(list))
	for i, e := range list {
		values[i] = c.eval(e)
	}
	return values
}

func (c *translator) eval(e ast.Expr) value {
	tv := c.typeAndValue(e)
	if tv.IsNil() {
		return value{t: nilType}
	}
	t := c.fn.resolve(tv.Type)
	if t.culprit != nil {
		c.typeOf(e)
	}
	if tv.Value != nil {
		return c.constant(tv.Value, t)
	}
	if t.kind == funcKind {
		if fn := c.functionNamed(e); fn != nil {
			return single(t, &closure{func(args []value) []value { return c.invoke(fn, args) }})
		}
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return c.eval(e.X)
	case *ast.CallExpr:
		return c.callExpr(e)[0]
	case *ast.CompositeLit:
		return c.composite(e, t)
	case *ast.FuncLit:
		return single(t, c.funcLit(e))
	case *ast.UnaryExpr:
		return c.unary(e, t)
	case *ast.BinaryExpr:
		return c.binary(e, t)
	case *ast.SliceExpr:
		return c.sliceExpr(e, t)
	case *ast.TypeAssertExpr:
		x, ok := c.assert(c.eval(e.X), t)
		if !ok {
			c.at(e.Lparen)
			c.fail("interface conversion: the value is not a " + t.String())
		}
		return x
	case *ast.SelectorExpr:
		if t.kind != funcKind {
			break
		}
		if sel := c.fn.info.Selections[e]; sel != nil && sel.Kind() != types.FieldVal {
			return single(t, c.methodValue(e, sel))
		}
	}
	return c.load(c.locate(e))
}

// place returns where the value of e lies, which may be a temporary.
func (c *translator) place(e ast.Expr) place {
	if tv := c.typeAndValue(e); tv.Value != nil || !tv.Addressable() && c.functionNamed(e) != nil {
		return c.placeOf(c.temporary(c.eval(e)))
	}
	return c.locate(e)
}

// locate is place for an expression that is neither a constant nor a function's name.
func (c *translator) locate(e ast.Expr) place {
	info := c.fn.info
	switch e := e.(type) {
	case *ast.ParenExpr:
		return c.place(e.X)
	case *ast.Ident:
		return c.placeOf(c.lookup(e))
	case *ast.StarExpr:
		x := c.eval(e.X)
		c.at(e.Pos())
		return c.deref(x)
	case *ast.IndexExpr:
		elements, i := c.indexable(e.X), c.index(e.Index)
		c.at(e.Lbrack)
		c.check(ir.IndexFault, i, elements.len)
		return c.element(elements, i)
	case *ast.SelectorExpr:
		sel := info.Selections[e]
		if sel == nil {
			return c.place(e.Sel)
		}
		if sel.Kind() == types.FieldVal {
			p := c.place(e.X)
			c.at(e.Sel.Pos())
			return c.follow(p, sel.Index())
		}
	}
	return c.placeOf(c.temporary(c.eval(e)))
}

// follow selects nested fields, through pointers where there are any.
func (c *translator) follow(p place, fields []int) place {
	for _, i := range fields {
		if p.t.kind == pointerKind {
			p = c.deref(c.load(p))
		}
		p = c.partOf(p, i)
	}
	return p
}

func (c *translator) indexable(e ast.Expr) slice {
	switch c.typeOf(e).kind {
	case arrayKind:
		return c.elementsOf(c.place(e))
	case pointerKind:
		return c.elementsOf(c.deref(c.eval(e)))
	case stringKind:
		c.at(e.Pos())
		c.refuse("indexing or slicing a string", "use an array of bytes")
	}
	return c.sliceOf(c.eval(e))
}

func (c *translator) index(e ast.Expr) *ir.Instr {
	if tv := c.typeAndValue(e); tv.Value != nil {
		return c.scalarConstant(tv.Value, ir.Int64)
	}
	return c.cast(ir.Convert, ir.Int64, c.number(c.eval(e)))
}

func (c *translator) sliceExpr(e *ast.SliceExpr, t *typ) value {
	s := c.indexable(e.X)
	bound := func(e ast.Expr, absent *ir.Instr) *ir.Instr {
		if e == nil {
			return absent
		}
		return c.index(e)
	}
	lo, hi, limit := bound(e.Low, c.int(0)), bound(e.High, s.len), bound(e.Max, s.cap)
	c.at(e.Lbrack)
	if limit != s.cap {
		c.check(ir.SliceFault, limit, s.cap)
	}
	if e.High != nil && hi != limit {
		c.check(ir.SliceFault, hi, limit)
	}
	length := c.op(ir.Sub, hi, lo)
	if n, ok := length.Int(); !ok || n < 0 || lo.Range.Lo < 0 { // else hi, which is sound, is lo + n
		c.check(ir.SliceFault, lo, hi)
	}
	return c.sliceValue(t, slice{c.advance(s.first, lo), length, c.op(ir.Sub, limit, lo)})
}

func (c *translator) unary(e *ast.UnaryExpr, t *typ) value {
	if e.Op == token.AND {
		return c.address(c.place(e.X), t)
	}
	x := c.flatten(c.eval(e.X))
	c.at(e.OpPos)
	op := ir.Not
	switch e.Op {
	case token.ADD:
		return x
	case token.SUB:
		op = ir.Neg
	}
	result := value{t: t}
	for _, part := range x.leaves {
		result.leaves = append(result.leaves, c.op(op, c.instr(part)))
	}
	return result
}

// operand evaluates the right operand of op. A constant shift count may be of any kind.
func (c *translator) operand(op token.Token, e ast.Expr) value {
	if op == token.SHL || op == token.SHR {
		if count := c.typeAndValue(e).Value; count != nil {
			return c.constant(count, uint64Type)
		}
	}
	return c.eval(e)
}

func (c *translator) binary(e *ast.BinaryExpr, t *typ) value {
	x := c.eval(e.X)
	if e.Op == token.LAND || e.Op == token.LOR {
		return single(t, c.shortCircuit(e.Op, c.number(x), func() *ir.Instr { return c.number(c.eval(e.Y)) }))
	}
	y := c.operand(e.Op, e.Y)
	c.at(e.OpPos)
	if e.Op.Precedence() == token.EQL.Precedence() {
		return single(t, c.compare(e.Op, x, y))
	}
	return c.arithmetic(e.Op, x, y)
}

func (c *translator) composite(e *ast.CompositeLit, t *typ) value {
	if t.kind == pointerKind { // an element written without its &T
		return c.address(c.placeOf(c.temporary(c.composite(e, c.supported(t.elem())))), t)
	}
	parts, length := make([]int, len(e.Elts)), 0
	for i, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			parts[i] = c.keyIndex(pair.Key, t)
		} else if i > 0 {
			parts[i] = parts[i-1] + 1
		}
		length = max(length, parts[i]+1)
	}
	x := value{t: t}
	if t.kind == sliceKind {
		x.t = c.arrayOf(c.supported(t.elem()), length)
	}
	if len(e.Elts) > 0 {
		x = c.flatten(x)
	}
	for i, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			element = pair.Value
		}
		part := x.part(parts[i])
		copy(part.leaves, c.flatten(c.coerce(c.eval(element), part.t)).leaves)
	}
	if t.kind == sliceKind {
		return c.sliceOfArray(c.placeOf(c.temporary(x)), t)
	}
	return x
}

func (c *translator) keyIndex(key ast.Expr, t *typ) int {
	if t.kind != structKind {
		return int(c.index(key).Bits)
	}
	return slices.IndexFunc(t.fields, func(f field) bool { return f.name == key.(*ast.Ident).Name })
}
