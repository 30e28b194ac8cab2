package cases

import (
	"math"
	"math/cmplx"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/rand"
)

func specialCases() []Case {
	return []Case{
		{Name: "Math/special32", Run: trySpecialMath[float32]},
		{Name: "Math/special64", Float64: true, Run: trySpecialMath[float64]},
		{Name: "Math/parts", Float64: true, Run: tryFloatParts},
		{Name: "Math/complex", Float64: true, Run: tryComplexMath},
		{Name: "Math/generator", Run: tryGenerator},
	}
}

type specialMath[T kernel.Float] mapping[T]

const specialRows = 10

func (k specialMath[T]) Run(b kernel.Block) {
	x := k.X.In(b)
	for i := range b.Elements(len(x)) {
		a, y := x[i], results[T]{k.Y.In(b), i, len(x)}
		y.put(kernel.Exp2(a))
		y.put(kernel.Cbrt(a))
		y.put(kernel.Erfc(a))
		y.put(kernel.Erfcinv(a))
		y.put(kernel.Asinh(a))
		y.put(kernel.Acosh(a))
		y.put(kernel.Atanh(a))
		y.put(kernel.Gamma(a))
		lgamma, sign := kernel.Lgamma(a)
		y.put(max(lgamma, 2)) // below which its error may be absolute
		y.put(T(int32(sign)))
	}
}

func trySpecialMath[T kernel.Float](t *Trial) {
	x, c := manyFloats[T](), exactUnlessGoFuses[T](10) // Lgamma's bound
	k := specialMath[T]{given(t, "X", x), onDevice(t, "Y", make([]T, specialRows*len(x)), c)}
	t.rowsOf(len(x))
	t.launch(2, k)
}

// floatParts calls the exact functions of package math.
type floatParts mapping[float64]

func (k floatParts) Run(b kernel.Block) {
	x := k.X.In(b)
	for i := range b.Elements(len(x)) {
		a, other, y := x[i], x[len(x)-1-i], results[float64]{k.Y.In(b), i, len(x)}
		fraction, exp := math.Frexp(a)
		y.put(fraction)
		y.put(float64(exp))
		y.put(math.Ldexp(a, 17*i-1200))
		y.put(math.Logb(a))
		y.put(float64(math.Ilogb(a)))
		y.put(math.Remainder(a, other))
		y.put(math.Nextafter(a, other))
		y.put(float64(math.Nextafter32(float32(i-9), 3)))
	}
}

func tryFloatParts(t *Trial) {
	x := manyFloats[float64]()
	k := floatParts{given(t, "X", x), zeros[float64](t, "Y", 8*len(x))}
	t.rowsOf(len(x))
	t.launch(2, k)
}

type complexMath mapping[complex128]

func (k complexMath) Run(b kernel.Block) {
	x := k.X.In(b)
	for i := range b.Elements(len(x)) {
		z, y := x[i], results[complex128]{k.Y.In(b), i, len(x)}
		y.put(cmplx.Conj(complex(cmplx.Polar(z))))
		y.put(cmplx.Sqrt(z))
		y.put(cmplx.Log10(z + 9))
		y.put(cmplx.Pow(z, 1.5-0.25i))
		y.put(cmplx.Sin(z))
		y.put(cmplx.Cos(z))
		y.put(cmplx.Tan(z))
		y.put(complex(flag[float64](cmplx.IsInf(1/z)), flag[float64](cmplx.IsNaN(z/z))))
	}
}

func tryComplexMath(t *Trial) {
	var x []complex128
	for i := range 81 {
		x = append(x, complex(float64(i%9-4)*0.7, float64(i/9-4)*0.9))
	}
	// Pow chains three functions, and the two sides' errors add.
	near := func(got, want complex128) bool { return cmplx.Abs(got-want) <= 16*0x1p-52*cmplx.Abs(want) }
	k := complexMath{given(t, "X", x), onDevice(t, "Y", make([]complex128, 8*len(x)), comparison[complex128]{near: near})}
	t.rowsOf(len(x))
	t.launch(2, k)
}

// generators has items draw different amounts, and keep their generators between launches.
type generators struct {
	States kernel.View[rand.Generator]
	Y      kernel.View[float32]
}

func (k generators) Run(b kernel.Block) {
	states := k.States.In(b)
	for i := range b.Elements(len(states)) {
		g, y := states[i], results[float32]{k.Y.In(b), i, len(states)}
		for range g.IntN(5) {
			g.Uint32()
		}
		y.put(g.Float32())
		y.put(g.ExpFloat32())
		states[i] = g
	}
}

func tryGenerator(t *Trial) {
	states := make([]rand.Generator, 45)
	for i := range states {
		states[i] = rand.New(7, uint64(i))
	}
	c := exactUnlessGoFuses[float32](1.5) // Log's bound
	k := generators{given(t, "States", states), onDevice(t, "Y", make([]float32, 2*len(states)), c)}
	t.launch(2, k)
	t.launch(3, k)
}
