package plain

import (
	"math"

	"github.com/guanaco-hpc/guanaco/kernel"
)

// Math sets out to a function of x and, if it takes two arguments, y. Two results are combined.
// Each case names its function, so that the compiler can inline it.
func Math[T kernel.Float](function string, out, x, y []T) {
	switch function {
	case "abs":
		each(out, x, math.Abs)
	case "acos":
		each(out, x, math.Acos)
	case "acosh":
		each(out, x, math.Acosh)
	case "asin":
		each(out, x, math.Asin)
	case "asinh":
		each(out, x, math.Asinh)
	case "atan":
		each(out, x, math.Atan)
	case "atanh":
		each(out, x, math.Atanh)
	case "cbrt":
		each(out, x, math.Cbrt)
	case "ceil":
		each(out, x, math.Ceil)
	case "cos":
		each(out, x, math.Cos)
	case "cosh":
		each(out, x, math.Cosh)
	case "erf":
		each(out, x, math.Erf)
	case "erfc":
		each(out, x, math.Erfc)
	case "erfcinv":
		each(out, x, math.Erfcinv)
	case "erfinv":
		each(out, x, math.Erfinv)
	case "exp":
		each(out, x, math.Exp)
	case "exp2":
		each(out, x, math.Exp2)
	case "expm1":
		each(out, x, math.Expm1)
	case "floor":
		each(out, x, math.Floor)
	case "gamma":
		each(out, x, math.Gamma)
	case "log":
		each(out, x, math.Log)
	case "log10":
		each(out, x, math.Log10)
	case "log1p":
		each(out, x, math.Log1p)
	case "log2":
		each(out, x, math.Log2)
	case "logb":
		each(out, x, math.Logb)
	case "round":
		each(out, x, math.Round)
	case "roundtoeven":
		each(out, x, math.RoundToEven)
	case "sin":
		each(out, x, math.Sin)
	case "sinh":
		each(out, x, math.Sinh)
	case "sqrt":
		each(out, x, math.Sqrt)
	case "tan":
		each(out, x, math.Tan)
	case "tanh":
		each(out, x, math.Tanh)
	case "trunc":
		each(out, x, math.Trunc)
	case "atan2":
		eachPair(out, x, y, math.Atan2)
	case "copysign":
		eachPair(out, x, y, math.Copysign)
	case "dim":
		eachPair(out, x, y, math.Dim)
	case "hypot":
		eachPair(out, x, y, math.Hypot)
	case "mod":
		eachPair(out, x, y, math.Mod)
	case "pow":
		eachPair(out, x, y, math.Pow)
	case "remainder":
		eachPair(out, x, y, math.Remainder)
	case "nextafter":
		eachPair(out, x, y, math.Nextafter)
	case "ilogb":
		each(out, x, func(x float64) float64 { return float64(math.Ilogb(x)) })
	case "ldexp":
		eachPair(out, x, y, func(x, y float64) float64 { return math.Ldexp(x, int(y)) })
	case "pow10":
		each(out, x, func(x float64) float64 { return math.Pow10(int(x)) })
	case "frexp":
		each(out, x, func(x float64) float64 { fraction, exp := math.Frexp(x); return fraction + float64(exp) })
	case "lgamma":
		each(out, x, func(x float64) float64 { lgamma, sign := math.Lgamma(x); return lgamma + float64(sign) })
	case "modf":
		each(out, x, func(x float64) float64 { whole, fraction := math.Modf(x); return whole + 2*fraction })
	case "sincos":
		each(out, x, func(x float64) float64 { sin, cos := math.Sincos(x); return sin + cos })
	default:
		panic("no function is called " + function)
	}
}

func each[T kernel.Float](out, x []T, f func(float64) float64) {
	for i := range out {
		out[i] = T(f(float64(x[i])))
	}
}

func eachPair[T kernel.Float](out, x, y []T, f func(x, y float64) float64) {
	for i := range out {
		out[i] = T(f(float64(x[i]), float64(y[i])))
	}
}
