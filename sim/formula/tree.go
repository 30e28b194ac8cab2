package formula

import "github.com/guanaco-hpc/guanaco/kernel"

// This file is in the kernel language. The tree is a constant to the compiler,
// so the calls, the switches and the recursion all go at compile time.

type point struct {
	x, y, z, t float64
	values     Values
}

type node interface{ eval(p point) float64 }

type number struct{ value float64 }

func (n number) eval(point) float64 { return n.value }

type coordinate struct{ axis int }

func (n coordinate) eval(p point) float64 {
	switch n.axis {
	case 0:
		return p.x
	case 1:
		return p.y
	case 2:
		return p.z
	}
	return p.t
}

type choice struct{ condition, then, otherwise node }

func (n choice) eval(p point) float64 {
	if n.condition.eval(p) != 0 {
		return n.then.eval(p)
	}
	return n.otherwise.eval(p)
}

// A power has a small positive exponent, so that products are quicker than Pow.
type power struct {
	base     node
	exponent int
}

func (n power) eval(p point) float64 { return raise(n.base.eval(p), n.exponent) }

func raise(base float64, exponent int) float64 {
	if exponent == 1 {
		return base
	}
	even := raise(base*base, exponent/2)
	if exponent%2 == 0 {
		return even
	}
	return even * base
}

type unaryOp int

const (
	opNeg unaryOp = iota
	opNot
	opAbs
	opFloor
	opCeil
	opRound
	opSqrt
	opExp // this and those below count towards MaxCalls
	opLog
	opLog2
	opLog10
	opErf
	opSin
	opCos
	opTan
	opAsin
	opAcos
	opAtan
	opSinh
	opCosh
	opTanh
)

type unary struct {
	op      unaryOp
	operand node
}

func (n unary) eval(p point) float64 {
	a := n.operand.eval(p)
	switch n.op {
	case opNeg:
		return -a
	case opNot:
		return truth(a == 0)
	case opAbs:
		return kernel.Abs(a)
	case opFloor:
		return kernel.Floor(a)
	case opCeil:
		return kernel.Ceil(a)
	case opRound:
		return kernel.Round(a)
	case opSqrt:
		return kernel.Sqrt(a)
	case opExp:
		return kernel.Exp(a)
	case opLog:
		return kernel.Log(a)
	case opLog2:
		return kernel.Log2(a)
	case opLog10:
		return kernel.Log10(a)
	case opErf:
		return kernel.Erf(a)
	case opSin:
		return kernel.Sin(a)
	case opCos:
		return kernel.Cos(a)
	case opTan:
		return kernel.Tan(a)
	case opAsin:
		return kernel.Asin(a)
	case opAcos:
		return kernel.Acos(a)
	case opAtan:
		return kernel.Atan(a)
	case opSinh:
		return kernel.Sinh(a)
	case opCosh:
		return kernel.Cosh(a)
	default:
		return kernel.Tanh(a)
	}
}

type binaryOp int

const (
	opAdd binaryOp = iota
	opSub
	opMul
	opDiv
	opLess
	opLessEqual
	opGreater
	opGreaterEqual
	opEqual
	opNotEqual
	opAnd
	opOr
	opMin
	opMax
	opMod
	opHypot // this and those below count towards MaxCalls
	opAtan2
	opPow
)

type binary struct {
	op          binaryOp
	left, right node
}

func (n binary) eval(p point) float64 {
	a, b := n.left.eval(p), n.right.eval(p)
	switch n.op {
	case opAdd:
		return a + b
	case opSub:
		return a - b
	case opMul:
		return a * b
	case opDiv:
		return a / b
	case opLess:
		return truth(a < b)
	case opLessEqual:
		return truth(a <= b)
	case opGreater:
		return truth(a > b)
	case opGreaterEqual:
		return truth(a >= b)
	case opEqual:
		return truth(a == b)
	case opNotEqual:
		return truth(a != b)
	case opAnd:
		return truth(a != 0 && b != 0)
	case opOr:
		return truth(a != 0 || b != 0)
	case opMin:
		return min(a, b)
	case opMax:
		return max(a, b)
	case opMod:
		return a - b*kernel.Floor(a/b)
	case opHypot:
		return kernel.Hypot(a, b)
	case opAtan2:
		return kernel.Atan2(a, b)
	default:
		return kernel.Pow(a, b)
	}
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
