package kernels

import "github.com/guanaco-hpc/guanaco/kernel"

// Math sets Out to a function of X and, if it takes two arguments, Y. Two results are combined.
type Math[T kernel.Float] struct {
	Function  string `kernel:"const"`
	X, Y, Out kernel.View[T]
}

// Run implements [kernel.Kernel].
func (k Math[T]) Run(b kernel.Block) {
	x, y, out := k.X.In(b), k.Y.In(b), k.Out.In(b)
	for i := range b.Elements(len(out)) {
		out[i] = k.apply(x[i], func() T { return y[i] })
	}
}

func (k Math[T]) apply(x T, y func() T) T {
	switch k.Function {
	case "abs":
		return kernel.Abs(x)
	case "acos":
		return kernel.Acos(x)
	case "acosh":
		return kernel.Acosh(x)
	case "asin":
		return kernel.Asin(x)
	case "asinh":
		return kernel.Asinh(x)
	case "atan":
		return kernel.Atan(x)
	case "atanh":
		return kernel.Atanh(x)
	case "cbrt":
		return kernel.Cbrt(x)
	case "ceil":
		return kernel.Ceil(x)
	case "cos":
		return kernel.Cos(x)
	case "cosh":
		return kernel.Cosh(x)
	case "erf":
		return kernel.Erf(x)
	case "erfc":
		return kernel.Erfc(x)
	case "erfcinv":
		return kernel.Erfcinv(x)
	case "erfinv":
		return kernel.Erfinv(x)
	case "exp":
		return kernel.Exp(x)
	case "exp2":
		return kernel.Exp2(x)
	case "expm1":
		return kernel.Expm1(x)
	case "floor":
		return kernel.Floor(x)
	case "gamma":
		return kernel.Gamma(x)
	case "log":
		return kernel.Log(x)
	case "log10":
		return kernel.Log10(x)
	case "log1p":
		return kernel.Log1p(x)
	case "log2":
		return kernel.Log2(x)
	case "logb":
		return kernel.Logb(x)
	case "round":
		return kernel.Round(x)
	case "roundtoeven":
		return kernel.RoundToEven(x)
	case "sin":
		return kernel.Sin(x)
	case "sinh":
		return kernel.Sinh(x)
	case "sqrt":
		return kernel.Sqrt(x)
	case "tan":
		return kernel.Tan(x)
	case "tanh":
		return kernel.Tanh(x)
	case "trunc":
		return kernel.Trunc(x)
	case "atan2":
		return kernel.Atan2(x, y())
	case "copysign":
		return kernel.Copysign(x, y())
	case "dim":
		return kernel.Dim(x, y())
	case "hypot":
		return kernel.Hypot(x, y())
	case "mod":
		return kernel.Mod(x, y())
	case "pow":
		return kernel.Pow(x, y())
	case "remainder":
		return kernel.Remainder(x, y())
	case "nextafter":
		return kernel.Nextafter(x, y())
	case "ilogb":
		return T(kernel.Ilogb(x))
	case "ldexp":
		return kernel.Ldexp(x, int(y()))
	case "pow10":
		return kernel.Pow10[T](int(x))
	case "frexp":
		fraction, exp := kernel.Frexp(x)
		return fraction + T(exp)
	case "lgamma":
		lgamma, sign := kernel.Lgamma(x)
		return lgamma + T(sign)
	case "modf":
		whole, fraction := kernel.Modf(x)
		return whole + 2*fraction
	case "sincos":
		sin, cos := kernel.Sincos(x)
		return sin + cos
	}
	panic("no such function")
}
