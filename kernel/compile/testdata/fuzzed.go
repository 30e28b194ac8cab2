// Package fuzzed holds the seeds of the compiler's fuzzer: each blank method is a body for Run.
package fuzzed

import (
	"iter"
	"math"
	"math/bits"

	"github.com/guanaco-hpc/guanaco/kernel"
)

type K struct {
	N, M  int
	C     int   `kernel:"const"`
	Table []int `kernel:"const"`
	X, Y  []int
	F     []float64
	P     kernel.View[point]
}

type point struct {
	At   [3]float32
	Kind uint8
	N    int
}

type counter interface{ count() int }

func (p point) count() int { return p.N }
func (p *point) add(n int) { p.N += n }

type number int

func (n number) count() int { return int(n) + bits.OnesCount(uint(n)) }

func sum[T kernel.Number](values ...T) (total T) {
	for _, v := range values {
		total += v
	}
	return total
}

func upTo(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

func power(x, n int) int {
	if n <= 0 {
		return 1
	}
	return x * power(x, n-1)
}

func pair(x int) (int, bool) { return x / 3, math.Abs(float64(x)) > 2 }

func (k K) _(b kernel.Block) {
	x, n := k.X, k.N
	for i := range b.Elements(len(k.Y)) {
		k.Y[i] += power(x[i], k.C) << k.M
		n += x[i%7]
		k.F[i] = math.Sqrt(k.F[i]) * float64(i)
	}
	kernel.AtomicAdd(&x[0], n)
}

func (k K) _(b kernel.Block) {
	x, n := kernel.Shared[int](b, k.M), 0
	for i := range b.Threads(k.N) {
		if k.X[i] > 0 {
			x[kernel.Next(&n)] = i
		}
	}
	for g := range b.Groups(2) {
		var a [8]int
		for i := range g.Lanes(8) {
			kernel.AddTo(a[i&3:], []int{i, 1})
		}
		k.Y[g.Index()] = kernel.Reduce(g, a[:], kernel.Sum[int]{})
	}
	copy(k.Y, x[:n])
}

func (k K) _(b kernel.Block) {
	x, n := k.X[1:k.N:k.M], 0
outer:
	for i := 0; i < k.N; i += 2 {
		for j := range upTo(i) {
			switch x[j] {
			case 0, 1:
				continue outer
			case 2:
				n++
				fallthrough
			case k.C:
				break outer
			default:
				if n > 9 {
					return
				}
			}
		}
		x = x[1:]
	}
	k.Y[0] = n + cap(x)
}

func (k K) _(b kernel.Block) {
	x, n := k.Y, k.C
	var a [100]int
	p := k.P.In(b)[k.N]
	p.add(n)
	q := &p.At
	q[k.M] = 2
	a[k.N], a[3] = a[3], p.count()
	c := a
	if c == a && p != (point{Kind: 1}) {
		clear(a[n:])
	}
	k.P.In(b)[0] = p
	x[0] = a[k.M] + [...]int{5, 7, 9, 3: 11}[k.N] + sum(k.Table...)
}

func (k K) _(b kernel.Block) {
	x, n := k.X, k.M
	var c counter = number(n)
	f := func(i int) int { n++; return c.count() + i }
	switch v := c.(type) {
	case point:
		n = v.N
	case number:
		f = func(i int) int { return min(i, int(v), n) }
	}
	for i, v := range x[:3] {
		if q, ok := pair(v); ok || f(i) > 0 {
			x[i] = q % f(v)
		}
	}
	kernel.Printf("%d %t\n", n, n > 0)
}

func (k K) _(b kernel.Block) {
	x, n := k.Y, 0
	found, z := false, complex(k.F[0], 1)
	for p := range b.Elements2(kernel.Index2{X: k.M}, kernel.Index2{X: k.N, Y: 4}) {
		i := p.X + p.Y*k.N
		a := kernel.Local[int](b, 12)
		for j := len(a) - 1; j >= 0; j-- {
			a[j] = x[j] &^ i
		}
		n = max(n, a[i%12])
		found = found || real(z/complex(float64(i), 2)) > 1
		x[a[0]] /= 3
	}
	if !found {
		panic("none")
	}
	x[0] = int(int8(n)) >> 2
}
