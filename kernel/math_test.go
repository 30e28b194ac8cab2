package kernel_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/guanaco-hpc/guanaco/kernel"
)

func ExampleExp() {
	fmt.Println(kernel.Exp(float32(2)), kernel.Exp(2.0))
	// Output: 7.389056 7.38905609893065
}

// A function is one of the math functions. One of a single argument ignores y.
type function struct {
	name   string
	single func(x, y float32) float32
	double func(x, y float64) float64
	// std decides the special cases, and is precise enough to judge float32.
	std func(x, y float64) float64
	// exact judges float64. Without it, std is exact.
	exact func(x, y float64) precise
	ulp   float64
	// reach bounds a further set of arguments, spread evenly.
	reach float64
}

func unary(name string, single func(float32) float32, double, std func(float64) float64, exact func(precise) precise, ulp, reach float64) function {
	f := function{
		name:   name,
		single: func(x, _ float32) float32 { return single(x) },
		double: func(x, _ float64) float64 { return double(x) },
		std:    func(x, _ float64) float64 { return std(x) },
		ulp:    ulp, reach: reach,
	}
	if exact != nil {
		f.exact = func(x, _ float64) precise { return exact(of(x)) }
	}
	return f
}

// The bounds are those of the doc comments.
var functions = []function{
	unary("Abs", kernel.Abs, kernel.Abs, math.Abs, nil, 0, 9),
	unary("Floor", kernel.Floor, kernel.Floor, math.Floor, nil, 0, 9),
	unary("Ceil", kernel.Ceil, kernel.Ceil, math.Ceil, nil, 0, 9),
	unary("Trunc", kernel.Trunc, kernel.Trunc, math.Trunc, nil, 0, 9),
	unary("Round", kernel.Round, kernel.Round, math.Round, nil, 0, 1<<24),
	unary("RoundToEven", kernel.RoundToEven, kernel.RoundToEven, math.RoundToEven, nil, 0, 1<<24),
	unary("Sqrt", kernel.Sqrt, kernel.Sqrt, math.Sqrt, precise.sqrt, 0.5, 9),
	unary("Exp", kernel.Exp, kernel.Exp, math.Exp, precise.exp, 1.5, 750),
	unary("Expm1", kernel.Expm1, kernel.Expm1, math.Expm1, precise.expm1, 2.5, 750),
	unary("Log", kernel.Log, kernel.Log, math.Log, precise.log, 1.5, 4),
	unary("Log1p", kernel.Log1p, kernel.Log1p, math.Log1p, precise.log1p, 2, 4),
	unary("Log2", kernel.Log2, kernel.Log2, math.Log2, func(x precise) precise { return x.log().over(preciseLn2()) }, 2.5, 4),
	unary("Log10", kernel.Log10, kernel.Log10, math.Log10, func(x precise) precise { return x.log().over(of(10).log()) }, 3, 4),
	unary("Sin", kernel.Sin, kernel.Sin, math.Sin, precise.sin, 3.5, 1e4),
	unary("Cos", kernel.Cos, kernel.Cos, math.Cos, precise.cos, 3.5, 2e7),
	unary("Tan", kernel.Tan, kernel.Tan, math.Tan, func(x precise) precise { return x.sin().over(x.cos()) }, 5, 1e4),
	unary("Asin", kernel.Asin, kernel.Asin, math.Asin, func(x precise) precise { return x.atan2(x.leg()) }, 4, 1),
	unary("Acos", kernel.Acos, kernel.Acos, math.Acos, func(x precise) precise { return x.leg().atan2(x) }, 4, 1),
	unary("Atan", kernel.Atan, kernel.Atan, math.Atan, precise.atan, 2.5, 9),
	unary("Sinh", kernel.Sinh, kernel.Sinh, math.Sinh, precise.sinh, 2.5, 715),
	unary("Cosh", kernel.Cosh, kernel.Cosh, math.Cosh, precise.cosh, 2, 715),
	unary("Tanh", kernel.Tanh, kernel.Tanh, math.Tanh, func(x precise) precise { return x.sinh().over(x.cosh()) }, 3, 25),
	unary("Erf", kernel.Erf, kernel.Erf, math.Erf, precise.erf, 2, 7),
	unary("Erfc", kernel.Erfc, kernel.Erfc, math.Erfc, precise.erfc, 5, 28),
	unary("Erfinv", kernel.Erfinv, kernel.Erfinv, math.Erfinv, precise.erfinv, 4, 1),
	unary("Erfcinv", kernel.Erfcinv, kernel.Erfcinv, erfcinv, precise.erfcinv, 4, 2),
	unary("Exp2", kernel.Exp2, kernel.Exp2, math.Exp2, func(x precise) precise { return x.times(preciseLn2()).exp() }, 1.5, 1080),
	unary("Cbrt", kernel.Cbrt, kernel.Cbrt, math.Cbrt, precise.cbrt, 1, 9),
	unary("Asinh", kernel.Asinh, kernel.Asinh, math.Asinh, precise.asinh, 3, 9),
	unary("Acosh", kernel.Acosh, kernel.Acosh, math.Acosh, func(x precise) precise { return x.times(x).minus(of(1)).sqrt().asinh() }, 3.5, 9),
	unary("Atanh", kernel.Atanh, kernel.Atanh, math.Atanh, func(x precise) precise { return x.log1p().minus(x.neg().log1p()).scaled(-1) }, 3, 1),
	unary("Gamma", kernel.Gamma, kernel.Gamma, math.Gamma, precise.gamma, 7, 190),
	unary("Lgamma", positiveLgamma, positiveLgamma, func(x float64) float64 { return first(math.Lgamma(math.Abs(x))) }, func(x precise) precise { return x.abs().lgamma() }, 10, 20),
	unary("Logb", kernel.Logb, kernel.Logb, math.Logb, nil, 0, 9),
	unary("Modf", modfFraction, modfFraction, func(x float64) float64 { _, f := math.Modf(x); return f }, nil, 0, 9),
	{"Remainder", kernel.Remainder[float32], kernel.Remainder[float64], math.Remainder, nil, 0, 99},
	{"Dim", kernel.Dim[float32], kernel.Dim[float64], math.Dim, nil, 0.5, 9},
	{"Copysign", kernel.Copysign[float32], kernel.Copysign[float64], math.Copysign, nil, 0, 9},
	{"Mod", kernel.Mod[float32], kernel.Mod[float64], math.Mod, nil, 0, 99},
	{"Hypot", kernel.Hypot[float32], kernel.Hypot[float64], math.Hypot, preciseHypot, 1.5, 9},
	{"Atan2", kernel.Atan2[float32], kernel.Atan2[float64], math.Atan2, func(y, x float64) precise { return of(y).atan2(of(x)) }, 3, 9},
	{"Pow", kernel.Pow[float32], kernel.Pow[float64], math.Pow, precisePow, 2, 99},
}

// A format describes a floating-point type, whose values the tests hold as float64.
type format struct {
	digits, minExp, maxExp int
	round                  func(float64) float64
}

var (
	single = format{24, -149, 128, func(x float64) float64 { return float64(float32(x)) }}
	double = format{53, -1074, 1024, func(x float64) float64 { return x }}
)

// argument draws from every binade, from the function's usual range, and from
// near the places where results cancel or methods change.
func (p format) argument(r *rand.Rand, reach float64) float64 {
	x := 2*r.Float64() - 1
	switch r.IntN(8) {
	case 0, 1:
		x = math.Ldexp(x, p.minExp+r.IntN(p.maxExp-p.minExp+1))
	case 2:
		x = 1 + math.Ldexp(x, -r.IntN(p.digits))
	case 3:
		x = math.Round(x*reach) * math.Pi / 2
	case 4:
		x *= 2
	case 5:
		x *= reach / 7
	default:
		x *= reach
	}
	if x = p.round(x); !isOrdinary(x) {
		return p.argument(r, reach)
	}
	return x
}

// arguments gives half of Pow's exponents a size that keeps the power finite.
func (p format) arguments(r *rand.Rand, f function) (x, y float64) {
	x, y = p.argument(r, f.reach), p.argument(r, f.reach)
	if f.name == "Pow" && r.IntN(2) == 0 {
		x = math.Abs(x)
		y = p.round((2*r.Float64() - 1) * float64(p.maxExp) / math.Log2(x))
	}
	return x, y
}

// ulps returns the error of got, where the true value is hi + lo.
func (p format) ulps(got, hi, lo float64) float64 {
	if math.IsNaN(hi) && math.IsNaN(got) || math.IsInf(got, 0) && got == p.round(hi) {
		return 0
	}
	_, exp := math.Frexp(hi)
	if hi == 0 {
		exp = p.minExp
	}
	return math.Abs(math.Ldexp(got-hi-lo, -max(exp-p.digits, p.minExp)))
}

func TestFloat32ErrorsAreWithinTheStatedBounds(t *testing.T) {
	for _, f := range functions {
		r, worst := rand.New(rand.NewPCG(1, 2)), 0.0
		for range 100_000 {
			x, y := single.arguments(r, f)
			got, want := float64(f.single(float32(x), float32(y))), f.std(x, y)
			e := single.ulps(got, want, 0)
			if within := e <= f.ulp; !within {
				t.Errorf("%s(%g, %g) = %g, want %g: %.2f ULP", f.name, x, y, got, want, e)
				break
			}
			worst = max(worst, e)
		}
		t.Logf("%s: %.2f ULP", f.name, worst)
	}
}

func TestFloat64ErrorsAreWithinTheStatedBounds(t *testing.T) {
	for _, f := range functions {
		r, worst := rand.New(rand.NewPCG(3, 4)), 0.0
		for range 2000 {
			x, y := double.arguments(r, f)
			got, want, rest := f.double(x, y), f.std(x, y), 0.0
			if f.exact != nil && isOrdinary(y) && !math.IsNaN(want) {
				want, rest = f.exact(x, y).split()
			}
			e := double.ulps(got, want, rest)
			if within := e <= f.ulp; !within {
				t.Errorf("%s(%g, %g) = %g, want %g: %.2f ULP", f.name, x, y, got, want, e)
				break
			}
			worst = max(worst, e)
		}
		t.Logf("%s: %.2f ULP", f.name, worst)
	}
}

func isOrdinary(x float64) bool { return x != 0 && math.Abs(x) <= math.MaxFloat64 }

func TestSpecialCasesMatchPackageMath(t *testing.T) {
	values := []float64{math.NaN()}
	for _, v := range []float64{0, 0x1p-149, 0.5 - 0x1p-25, 0.5, 1, 2, 2.5, 3, 1<<23 + 1, math.MaxFloat32, math.Inf(1)} {
		values = append(values, v, -v)
	}
	for _, f := range functions {
		for _, x := range values {
			for _, y := range values {
				want := f.std(x, y)
				for p, got := range map[*format]float64{&single: float64(f.single(float32(x), float32(y))), &double: f.double(x, y)} {
					same := got == p.round(want) || isOrdinary(want) && single.ulps(got, want, 0) <= f.ulp
					if math.IsNaN(want) != math.IsNaN(got) || !math.IsNaN(want) && (!same || math.Signbit(got) != math.Signbit(want)) {
						t.Fatalf("%s(%g, %g) = %g with %d digits, want %g", f.name, x, y, got, p.digits, want)
					}
				}
			}
		}
	}
}

func TestAnglesNearestToAMultipleOfHalfPiKeepTheirDigits(t *testing.T) {
	x := math.Ldexp(6381956970095103, 797)
	want, rest := of(x).cos().split()
	if got := kernel.Cos(x); math.Abs(want) > 1e-18 || double.ulps(got, want, rest) > 3.5 {
		t.Errorf("Cos(%g) = %g, want %g", x, got, want)
	}
	for n := range 20_000 {
		x := float32(float64(n) * math.Pi / 2)
		sin, cos := kernel.Sincos(x)
		if e := max(single.ulps(float64(sin), math.Sin(float64(x)), 0), single.ulps(float64(cos), math.Cos(float64(x)), 0)); e > 3.5 {
			t.Fatalf("Sincos(%g) is wrong by %.2f ULP", x, e)
		}
	}
}

func TestErfcinvHoldsItsBoundDownToTheLeastNumber(t *testing.T) {
	for n := double.minExp; n < 0; n += 1 - n/16 {
		x := math.Ldexp(1, n)
		want, rest := of(x).erfcinv().split()
		if e := double.ulps(kernel.Erfcinv(x), want, rest); e > 4 {
			t.Errorf("Erfcinv(2^%d) is wrong by %.2f ULP", n, e)
		}
		if e := single.ulps(float64(kernel.Erfcinv(float32(x))), want, 0); n >= single.minExp && e > 4 {
			t.Errorf("Erfcinv(float32(2^%d)) is wrong by %.2f ULP", n, e)
		}
	}
}

func TestLog2OfAPowerOfTwoIsExact(t *testing.T) {
	for n := double.minExp; n < double.maxExp; n++ {
		x := math.Ldexp(1, n)
		if kernel.Log2(x) != float64(n) || isOrdinary(single.round(x)) && kernel.Log2(float32(x)) != float32(n) {
			t.Fatalf("Log2(2^%d) = %g and %g", n, kernel.Log2(x), kernel.Log2(float32(x)))
		}
	}
}
