package ir

import (
	"math"
	"math/bits"
	"slices"
)

// fold returns the value of a pure operation on constants, or else nil.
func (b *Builder) fold(op Op, t Type, args []*Instr) *Instr {
	var v [3]uint64
	for i, a := range args {
		if a.Op != Const {
			return nil
		}
		v[i] = a.Bits
	}
	return b.Const(t, Eval(op, t, args[0].Type, v[0], v[1], v[2]))
}

// simplify returns a simpler form of a pure operation, or nil. Every rule is
// exact. A constant operand of a commutative operation is the second.
func (b *Builder) simplify(op Op, t Type, args []*Instr) *Instr {
	x := args[0]
	switch {
	case op == Select:
		return b.simplifySelect(x, args[1], args[2])
	case op == Convert:
		return b.simplifyConvert(t, x)
	case (op == Neg || op == Not) && x.Op == op:
		return x.Args[0]
	case op == Bitcast && x.Op == op:
		return b.rounded(x.Args[0])
	case op == Rounded && !mayBecomeProduct(x):
		return x
	case len(args) != 2:
		return nil
	case op.IsCompare():
		return b.simplifyCompare(op, x, args[1])
	case t.IsFloat():
		return b.simplifyFloat(op, x, args[1])
	}
	return b.simplifyInt(op, x, args[1])
}

// rounded stands for x where a rule removes a step that kept x from being fused.
func (b *Builder) rounded(x *Instr) *Instr {
	if x.Type.IsFloat() {
		return b.Op(Rounded, x)
	}
	return x
}

// mayBecomeProduct reports whether a later simplification could put a Mul in the
// place of x. Those that replace a Load, Convert or Bitcast add a Rounded.
func mayBecomeProduct(x *Instr) bool {
	switch x.Op {
	case Param, Result, Add, Sub, Mul, Div, Neg, Select:
		return true
	}
	return false
}

func (b *Builder) simplifySelect(cond, x, y *Instr) *Instr {
	switch {
	case cond.Op == Const && cond.Bits != 0, x == y:
		return x
	case cond.Op == Const:
		return y
	case cond.Op == Not:
		return b.Op(Select, cond.Args[0], y, x)
	case x.Type == Bool && x == b.Bool(true):
		return b.Op(Or, cond, y)
	case x.Type == Bool && y == b.Bool(true):
		return b.Op(Or, b.Op(Not, cond), x)
	case x.Type == Bool:
		return b.Op(Or, b.Op(And, cond, x), b.Op(And, b.Op(Not, cond), y))
	case !x.Type.IsInt() || cond.Op != Lt && cond.Op != Le:
		return nil
	case cond.Args[0] == x && cond.Args[1] == y:
		return b.Op(Min, x, y)
	case cond.Args[0] == y && cond.Args[1] == x:
		return b.Op(Max, x, y)
	}
	return nil
}

func (b *Builder) simplifyConvert(to Type, x *Instr) *Instr {
	from := x.Type
	switch {
	case to == from:
		return x
	case x.Op == Convert && isLossless(x):
		return b.rounded(b.Pure(Convert, to, x.Args[0]))
	case to == Float32 && Abs <= x.Op && x.Op <= RoundEven && isWidened(x.Args[0], Float32):
		return b.Op(x.Op, x.Args[0].Args[0])
	case to == Uint32 && x.Op == Mul && isProduct32(x):
		return b.Op(Mul, b.Pure(Convert, to, x.Args[0]), b.Pure(Convert, to, x.Args[1]))
	case to == Uint32 && x.Op == Shr && x.Args[1] == b.Const(from, 32) && isProduct32(x.Args[0]):
		factors := x.Args[0].Args
		return b.Op(MulHi, b.Pure(Convert, to, factors[0]), b.Pure(Convert, to, factors[1]))
	}
	return nil
}

// isLossless reports whether a conversion keeps both its operand's kind and value.
func isLossless(c *Instr) bool {
	x := c.Args[0]
	if c.Type.IsInt() && x.Type.IsInt() {
		return x.Range.Within(c.Type.Range()) && (x.Range.Lo >= 0 || c.Type.IsSigned() && x.Type.IsSigned())
	}
	return c.Type == Float64 && x.Type == Float32
}

func isWidened(x *Instr, from Type) bool { return x.Op == Convert && x.Args[0].Type == from }

// isProduct32 reports whether x is the 64-bit product of two unsigned 32-bit values.
func isProduct32(x *Instr) bool {
	return x.Op == Mul && x.Type == Uint64 &&
		x.Args[0].Range.Within(Uint32.Range()) && x.Args[1].Range.Within(Uint32.Range())
}

func (b *Builder) simplifyCompare(op Op, x, y *Instr) *Instr {
	r, s := x.Range, y.Range
	switch {
	case x.Type.IsFloat():
		return nil
	case x == y:
		return b.Bool(op == Eq || op == Le)
	case x.Type == Bool && op == Ne:
		return b.Op(Xor, x, y)
	case x.Type == Bool:
		return b.Op(Not, b.Op(Xor, x, y))
	case x.Type == Uint64 && (r.Lo < 0 || s.Lo < 0):
		return nil
	case r.Hi < s.Lo, op == Le && r.Hi == s.Lo:
		return b.Bool(op != Eq)
	case r.Lo > s.Hi, op == Lt && r.Lo == s.Hi:
		return b.Bool(op == Ne)
	}
	return nil
}

func (b *Builder) simplifyFloat(op Op, x, y *Instr) *Instr {
	t := x.Type
	switch {
	case op == Add && y.Op == Neg:
		return b.Op(Sub, x, y.Args[0])
	case op == Add && x.Op == Neg:
		return b.Op(Sub, y, x.Args[0])
	case op == Sub && y.Op == Neg:
		return b.Op(Add, x, y.Args[0])
	case y.Op != Const:
		return nil
	}
	c := t.Float(y.Bits)
	fraction, _ := math.Frexp(c)
	switch {
	case (op == Mul || op == Div) && c == 1, op == Sub && y.Bits == 0, op == Add && y.Bits == Identity(Add, t):
		return x
	case op == Mul && c == -1:
		return b.Op(Neg, x)
	case op == Div && math.Abs(fraction) == 0.5 && !math.IsInf(t.Float(t.FloatBits(1/c)), 0):
		return b.Op(Rounded, b.Op(Mul, x, b.Const(t, t.FloatBits(1/c))))
	}
	return nil
}

func (b *Builder) simplifyInt(op Op, x, y *Instr) *Instr {
	t := x.Type
	if y.Op == Const {
		if in := b.simplifyIntConst(op, x, y); in != nil {
			return in
		}
	}
	ordered := t != Uint64 || x.Range.Lo >= 0 && y.Range.Lo >= 0
	switch {
	case x == y && (op == And || op == Or || op == Min || op == Max),
		op == Min && ordered && x.Range.Hi <= y.Range.Lo, op == Max && ordered && x.Range.Lo >= y.Range.Hi:
		return x
	case op == Min && ordered && y.Range.Hi <= x.Range.Lo, op == Max && ordered && y.Range.Lo >= x.Range.Hi:
		return y
	case op == Sub:
		if difference, ok := Linearize(x).Minus(Linearize(y)); ok {
			return b.Const(t, uint64(difference))
		}
		if x.Op == Add && slices.Contains(x.Args, y) {
			return x.Args[1-slices.Index(x.Args, y)]
		}
		return b.differenceOfProducts(x, y)
	}
	return nil
}

// differenceOfProducts returns c*n for (a+c)*n - a*n, the length of a row; or else nil.
func (b *Builder) differenceOfProducts(x, y *Instr) *Instr {
	if x.Op != Mul || y.Op != Mul {
		return nil
	}
	for i, n := range x.Args {
		if j := slices.Index(y.Args, n); j >= 0 {
			if c, ok := Linearize(x.Args[1-i]).Minus(Linearize(y.Args[1-j])); ok {
				return b.Op(Mul, n, b.Const(n.Type, uint64(c)))
			}
		}
	}
	return nil
}

func (b *Builder) simplifyIntConst(op Op, x, y *Instr) *Instr {
	t, c := x.Type, y.Bits
	ones := t.Wrap(math.MaxUint64)
	natural := x.Range.Lo >= 0 || !t.IsSigned()
	powerOfTwo := int64(c) > 0 && c&(c-1) == 0
	switch {
	case c == 0 && (op == Add || op == Or || op == Xor || op == Shl || op == Shr),
		c == 1 && (op == Mul || op == Div),
		op == And && (c == ones || c&(c+1) == 0 && x.Range.Within(Range{0, int64(c)})):
		return x
	case c == 0 && (op == Mul || op == And), c == ones && op == Or:
		return y
	case c == ones && op == Xor:
		return b.Op(Not, x)
	case op == Sub && (t.IsSigned() || t == Uint64): // otherwise the sum would wrap, and lose its range
		return b.Op(Add, x, b.Const(t, -c))
	case (op == Add || op == Mul) && x.Op == op && x.Args[1].Op == Const:
		return b.Op(op, x.Args[0], b.Op(op, x.Args[1], y))
	case op == Div && natural && powerOfTwo:
		return b.Op(Shr, x, b.Const(t, uint64(bits.TrailingZeros64(c))))
	case op == Rem && natural && powerOfTwo:
		return b.Op(And, x, b.Const(t, c-1))
	}
	return nil
}
