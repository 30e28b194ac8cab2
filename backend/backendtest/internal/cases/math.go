package cases

import (
	"math"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/rand"
)

func mathCases() []Case {
	return []Case{
		{Name: "Math/float32", Run: tryKernelMath[float32]},
		{Name: "Math/float64", Float64: true, Run: tryKernelMath[float64]},
		{Name: "Math/standard", Float64: true, Run: tryStandardMath},
		{Name: "Math/fast", Run: tryFastMath},
		{Name: "Math/random", Run: listed[randomNumbers](edgeIntegers[uint64]())},
	}
}

// kernelMath is written in the kernel language, so it has the same bits everywhere.
type kernelMath[T kernel.Float] struct{}

func (kernelMath[T]) Eval(r *results[T], a, b T) {
	r.put(kernel.Sqrt(a))
	r.put(kernel.Abs(a))
	r.put(kernel.Floor(a))
	r.put(kernel.Ceil(a))
	r.put(kernel.Trunc(a))
	r.put(kernel.Round(a))
	r.put(kernel.RoundToEven(a))
	r.put(kernel.Exp(a))
	r.put(kernel.Log(a))
	r.put(kernel.Pow(a, b))
	sin, cos := kernel.Sincos(a)
	r.put(sin)
	r.put(cos)
	r.put(kernel.Atan2(a, b))
	r.put(kernel.Tanh(a))
	r.put(kernel.Erf(a))
	r.put(kernel.Hypot(a, b))
	r.put(kernel.Mod(a, b))
	if size := kernel.Abs(a); size < 1000 {
		x, y := rand.Normal[T](rand.At(1, 2, uint64(size*1000)))
		r.put(x)
		r.put(y)
	}
}

func tryKernelMath[T kernel.Float](t *Trial) {
	// The widest bound is a normal number's: Sincos's 3.5, and 2 for its radius.
	listedWith[kernelMath[T]](manyFloats[T](), exactUnlessGoFuses[T](5.5))(t)
}

// exactUnlessGoFuses allows no difference, unless the oracle rounds in its own way.
// Each side is then within so many units in the last place of the true value.
func exactUnlessGoFuses[T kernel.Float](units T) comparison[T] {
	if goFuses(1+0x1p-30, 1-0x1p-30) {
		return within(2 * units)
	}
	return comparison[T]{}
}

// goFuses reports whether Go's own code fuses a product, which is just under 1, with a sum.
//
//go:noinline
func goFuses(x, y float64) bool { return x*y-1 != 0 }

// standardMath calls functions of package math that the compiler replaces with package kernel's.
type standardMath mapping[float64]

func (k standardMath) Run(b kernel.Block) {
	x := k.X.In(b)
	for i := range b.Elements(len(x)) {
		a, y := x[i]/16, results[float64]{k.Y.In(b), i, len(x)}
		y.put(math.Exp(a))
		y.put(math.Log(a))
		y.put(math.Sin(a))
		y.put(math.Cos(a))
		y.put(math.Atan(a))
		y.put(math.Pow(a, 1.7))
	}
}

func tryStandardMath(t *Trial) {
	const n = 50
	// Both sides are within a few units in the last place of the true value.
	k := standardMath{given(t, "X", random[float64](t, n, 1, 100)), roughly[float64](t, "Y", 6*n, 8)}
	t.rowsOf(n)
	t.launch(2, k)
}

// fastMath opts out of exact arithmetic and of index checks.
type fastMath mapping[float32]

func (fastMath) Options() kernel.Options { return kernel.Options{FastMath: true, Unchecked: true} }

func (k fastMath) Run(b kernel.Block) {
	x := k.X.In(b)
	uniform := 1 / kernel.Sqrt(x[0])
	for i := range b.Elements(len(x)) {
		a, y := x[i]/7, results[float32]{k.Y.In(b), i, len(x)}
		y.put(1 / a)
		y.put(x[len(x)-1-i] / a)
		y.put(kernel.Sqrt(a))
		y.put(kernel.Sqrt(a - a))
		y.put(uniform / kernel.Sqrt(a))
		y.put(min(a, 30) + max(a, 5))
		y.put(kernel.Exp(-a / 64))
		y.put(kernel.Log(a + 2))
	}
}

func tryFastMath(t *Trial) {
	const n = 101
	// An approximation refined once is good to about four units in the last place, and some rows chain three.
	k := fastMath{given(t, "X", random[float32](t, n, 1, 1000)), roughly[float32](t, "Y", 8*n, 12)}
	t.rowsOf(n)
	t.launch(2, k)
}

type randomNumbers struct{}

func (randomNumbers) Eval(r *results[uint32], a, b uint64) {
	bits := rand.At(a, 3, b)
	for _, word := range bits {
		r.put(word)
	}
	u, v := rand.Uniform[float32](bits)
	r.put(math.Float32bits(u))
	r.put(math.Float32bits(v))
}
