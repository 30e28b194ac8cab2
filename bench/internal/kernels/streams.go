package kernels

import "github.com/guanaco-hpc/guanaco/kernel"

// Copy sets C to A.
type Copy struct{ A, C kernel.View[float64] }

// Run implements [kernel.Kernel].
func (k Copy) Run(b kernel.Block) {
	a, c := k.A.In(b), k.C.In(b)
	for i := range b.Elements(len(c)) {
		c[i] = a[i]
	}
}

// Mul sets B to Scale × C.
type Mul struct {
	B, C  kernel.View[float64]
	Scale float64
}

// Run implements [kernel.Kernel].
func (k Mul) Run(block kernel.Block) {
	b, c := k.B.In(block), k.C.In(block)
	for i := range block.Elements(len(b)) {
		b[i] = k.Scale * c[i]
	}
}

// Add sets C to A + B.
type Add struct{ A, B, C kernel.View[float64] }

// Run implements [kernel.Kernel].
func (k Add) Run(block kernel.Block) {
	a, b, c := k.A.In(block), k.B.In(block), k.C.In(block)
	for i := range block.Elements(len(c)) {
		c[i] = a[i] + b[i]
	}
}

// Triad sets A to B + Scale × C.
type Triad struct {
	A, B, C kernel.View[float64]
	Scale   float64
}

// Run implements [kernel.Kernel].
func (k Triad) Run(block kernel.Block) {
	a, b, c := k.A.In(block), k.B.In(block), k.C.In(block)
	for i := range block.Elements(len(a)) {
		a[i] = b[i] + k.Scale*c[i]
	}
}

// Dot adds the scalar product of X and Y to Sum[0].
type Dot struct{ X, Y, Sum kernel.View[float64] }

// Run implements [kernel.Kernel].
func (k Dot) Run(b kernel.Block) {
	x, y := k.X.In(b), k.Y.In(b)
	var sum float64
	for i := range b.Elements(len(x)) {
		sum += x[i] * y[i]
	}
	kernel.AtomicAdd(&k.Sum.In(b)[0], sum)
}

// Stencil takes one step of diffusion in the interior of a cube of side N.
type Stencil struct {
	N        int
	From, To kernel.View[float32]
}

// Run implements [kernel.Kernel].
func (k Stencil) Run(b kernel.Block) {
	u, next, n := k.From.In(b), k.To.In(b), k.N
	for at := range b.Elements3(kernel.Index3{X: 1, Y: 1, Z: 1}, kernel.Index3{X: n - 1, Y: n - 1, Z: n - 1}) {
		i := (at.Z*n+at.Y)*n + at.X
		next[i] = 0.4*u[i] + 0.1*(u[i-1]+u[i+1]+u[i-n]+u[i+n]+u[i-n*n]+u[i+n*n])
	}
}

// Histogram adds to Bins[v] the number of times that v occurs in Data.
type Histogram struct {
	Data kernel.View[uint8]
	Bins kernel.View[uint32]
}

// Run implements [kernel.Kernel].
func (k Histogram) Run(b kernel.Block) {
	data, bins := k.Data.In(b), k.Bins.In(b)
	var counts [256]uint32
	for i := range b.Elements(len(data)) {
		counts[data[i]]++
	}
	for v := range b.Threads(len(counts)) {
		kernel.AtomicAdd(&bins[v], counts[v])
	}
}
