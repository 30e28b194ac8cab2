package formula

import (
	"math"
	"slices"
)

// Below reports whether the formula is sure to be 0, or between that and a limit,
// everywhere from one corner of a box to the other, at time 0.
func (f Formula) Below(limit float64, lo, hi [3]float64) bool {
	v := bounds(f.root, [...]interval{{lo[0], hi[0]}, {lo[1], hi[1]}, {lo[2], hi[2]}, Time: {}})
	return v.lo >= 0 && (v.hi == 0 || v.hi < limit)
}

// An interval holds every value that a node can take, on any device. Its ends are finite, unless it is unknown.
type interval struct{ lo, hi float64 }

// unknown is that of a node which may be infinite or NaN.
var unknown = interval{math.NaN(), math.NaN()}

// slack is far more than the relative error of a function, or the change from fusing a product.
const slack = 1e-12

func hull(values ...float64) interval {
	v := interval{slices.Min(values), slices.Max(values)}
	if !(v.hi-v.lo <= math.MaxFloat64) {
		return unknown
	}
	return v
}

func (v interval) isKnown() bool { return !math.IsNaN(v.lo) }

func (v interval) loose() interval { return hull(v.lo-slack*math.Abs(v.lo), v.hi+slack*math.Abs(v.hi)) }

func (v interval) abs() interval { return hull(max(v.lo, -v.hi, 0), max(v.hi, -v.lo)) }

// truth returns the interval of whether a value is not 0.
func (v interval) truth() interval {
	return interval{truth(v.lo > 0 || v.hi < 0), truth(v != interval{})}
}

// bounds returns the interval of a node, given those of the coordinates.
func bounds(n node, box [Time + 1]interval) interval {
	switch n := n.(type) {
	case nil:
		return interval{}
	case number:
		return hull(n.value)
	case coordinate:
		return box[n.axis]
	case choice:
		then, otherwise := bounds(n.then, box), bounds(n.otherwise, box)
		switch c := bounds(n.condition, box).truth(); {
		case c.lo == 1:
			return then
		case c.hi == 0:
			return otherwise
		}
		return hull(then.lo, then.hi, otherwise.lo, otherwise.hi)
	case power:
		a := bounds(n.base, box)
		if n.exponent%2 == 0 {
			a = a.abs()
		}
		return hull(raise(a.lo, n.exponent), raise(a.hi, n.exponent)).loose()
	case unary:
		return n.op.bounds(bounds(n.operand, box))
	case binary:
		if n.op == opMul && n.left == n.right {
			return bounds(power{n.left, 2}, box)
		}
		return n.op.bounds(bounds(n.left, box), bounds(n.right, box))
	}
	return unknown
}

// bounds takes each function to an interval on which it is monotonic.
func (op unaryOp) bounds(a interval) interval {
	switch {
	case op == opNot:
		a = a.truth()
	case op == opAbs || op == opCosh:
		a = a.abs()
	case op == opTan || !a.isKnown():
		return unknown
	case op == opSin || op == opCos:
		return interval{-1, 1}.loose()
	}
	at := func(x float64) float64 { return unary{op, number{x}}.eval(point{}) }
	v := hull(at(a.lo), at(a.hi))
	if op >= opExp {
		return v.loose()
	}
	return v
}

// bounds takes each operation to a rectangle on which it is monotonic in either operand.
func (op binaryOp) bounds(a, b interval) interval {
	known := a.isKnown() && b.isKnown()
	switch {
	case op == opAnd || op == opOr:
		a, b = a.truth(), b.truth()
	case op >= opLess && op <= opGreaterEqual && !known, op == opEqual, op == opNotEqual:
		return interval{0, 1}
	case !known, (op == opDiv || op == opMod) && b.truth().lo == 0, op == opPow && !(a.lo > 0 || a.lo == 0 && b.lo > 0):
		return unknown
	case op == opMod:
		far := b.abs().hi * (1 + slack*opDiv.bounds(a, b).abs().hi)
		return hull(-far, far).loose()
	case op == opAtan2:
		return interval{-math.Pi, math.Pi}.loose()
	case op == opHypot:
		a, b = a.abs(), b.abs()
	}
	at := func(x, y float64) float64 { return binary{op, number{x}, number{y}}.eval(point{}) }
	v := hull(at(a.lo, b.lo), at(a.lo, b.hi), at(a.hi, b.lo), at(a.hi, b.hi))
	if op == opMul || op >= opHypot {
		return v.loose()
	}
	return v
}
