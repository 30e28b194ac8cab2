package bench

import (
	"strings"

	"github.com/guanaco-hpc/guanaco/bench/internal/kernels"
	"github.com/guanaco-hpc/guanaco/bench/internal/plain"
	"github.com/guanaco-hpc/guanaco/kernel"
)

// A domain is the functions that take their first argument from one interval.
type domain struct {
	lo, hi    float32
	arguments int
	functions string
}

var domains = []domain{
	{-20, 20, 1, "abs ceil floor round roundtoeven trunc modf cbrt sin cos tan sincos atan asinh"},
	{-4, 4, 1, "exp exp2 expm1 pow10 sinh cosh tanh erf erfc"},
	{-0.999, 0.999, 1, "asin acos atanh erfinv"},
	{0.001, 1.999, 1, "erfcinv"},
	{1, 1000, 1, "sqrt log log2 log10 log1p logb ilogb frexp acosh"},
	{0.1, 8, 1, "gamma lgamma"},
	{-20, 20, 2, "atan2 copysign dim hypot mod remainder ldexp nextafter"},
	{0.1, 8, 2, "pow"},
}

// everyFunction returns a benchmark for each function of package kernel that gives a number.
func everyFunction[T kernel.Float]() (all []Benchmark) {
	tolerance := 1e-12
	if sizeOf[T]() == 4 {
		tolerance = 1e-6
	}
	for _, d := range domains {
		for name := range strings.FieldsSeq(d.functions) {
			prepare := func(s *Setup, n int) Work {
				g := generator(1)
				x, y, out := uniform[T](s, &g, n, d.lo, d.hi), uniform[T](s, &g, n, 0.5, 3), Zeros[T](s, n)
				k := kernels.Math[T]{Function: name, X: x.View, Y: y.View, Out: out.View}
				return over(n, k).with(each(n, (d.arguments+1)*sizeOf[T]()), checksum(Weighted, out), func() { plain.Math(name, out.Host, x.Host, y.Host) })
			}
			all = append(all, Benchmark{Name: name, Sizes: []int{1 << 10, 30011, 1 << 19}, Tolerance: tolerance, Prepare: prepare})
		}
	}
	return all
}
