// Package probe holds the kernels with which the CUDA backend's tests reach its
// limits.
package probe

import (
	"embed"

	"github.com/guanaco-hpc/guanaco/kernel"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

// Add adds A to the first N elements of X, and fails if there are fewer.
type Add struct {
	X kernel.View[int32]
	A int32
	N int
}

// Run implements [kernel.Kernel].
func (k Add) Run(b kernel.Block) {
	x := k.X.In(b)
	for i := range b.Elements(k.N) {
		x[i] += k.A
	}
}

// Reverse reverses X, in one block, through as much shared memory as X fills.
type Reverse struct{ X kernel.View[int32] }

// Run implements [kernel.Kernel].
func (k Reverse) Run(b kernel.Block) {
	x := k.X.In(b)
	shared := kernel.Shared[int32](b, len(x))
	for i := range b.Threads(len(x)) {
		shared[i] = x[i]
	}
	for i := range b.Threads(len(x)) {
		x[i] = shared[len(x)-1-i]
	}
}

// Crowded has more arguments than a kernel's parameters can hold. It adds the
// first and the last to X.
type Crowded struct {
	X kernel.View[int32]
	A [600]int32
}

// Run implements [kernel.Kernel].
func (k Crowded) Run(b kernel.Block) {
	x := k.X.In(b)
	for i := range b.Elements(len(x)) {
		x[i] += k.A[0] + k.A[len(k.A)-1]
	}
}

// Total adds 1 to Sum[0] for each block.
type Total struct{ Sum kernel.View[float64] }

// Run implements [kernel.Kernel].
func (k Total) Run(b kernel.Block) { kernel.AtomicAdd(&k.Sum.In(b)[0], 1) }

// Visit adds 1 to the element of X at Origin + Strides · (x, y, z), for each place in a box.
type Visit struct {
	X               kernel.View[int32]
	Origin          int
	Strides, Lo, Hi kernel.Index3
}

// Run implements [kernel.Kernel].
func (k Visit) Run(b kernel.Block) {
	x := k.X.In(b)
	for at := range b.Elements3(k.Lo, k.Hi) {
		kernel.AtomicAdd(&x[k.Origin+k.Strides.X*at.X+k.Strides.Y*at.Y+k.Strides.Z*at.Z], 1)
	}
}

// VisitInGroups is [Visit] in one block, with a group for each z and a lane for each x.
type VisitInGroups Visit

// Run implements [kernel.Kernel].
func (k VisitInGroups) Run(b kernel.Block) {
	x := k.X.In(b)
	for g := range b.Groups(k.Hi.Z - k.Lo.Z) {
		for y := k.Lo.Y; y < k.Hi.Y; y++ {
			for lane := range g.Lanes(k.Hi.X - k.Lo.X) {
				kernel.AtomicAdd(&x[k.Origin+k.Strides.X*(k.Lo.X+lane)+k.Strides.Y*y+k.Strides.Z*(k.Lo.Z+g.Index())], 1)
			}
		}
	}
}
