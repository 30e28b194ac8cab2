package kernels

import "github.com/guanaco-hpc/guanaco/kernel"

// Empty does nothing, so that its time is that of a launch.
type Empty struct{}

// Run implements [kernel.Kernel].
func (Empty) Run(kernel.Block) {}

// Salted is a kernel that no cache has seen, if its Salt is new.
type Salted struct {
	Kernel kernel.Kernel
	Salt   uint64              `kernel:"const"`
	Echo   kernel.View[uint64] // gets the salt
}

// Run implements [kernel.Kernel].
func (k Salted) Run(b kernel.Block) {
	k.Kernel.Run(b)
	if b.Index() == 0 {
		k.Echo.In(b)[0] = k.Salt
	}
}

// For each element, [FMA] takes FMASteps steps along each of FMAChains chains.
const (
	FMASteps = 4096
	// FMAChains is enough to hide the latency of two pipes.
	FMAChains = 12
)

// FMA does nothing but multiply and add, in registers.
type FMA struct {
	Factor, Term float32
	Out          kernel.View[float32]
}

// Run implements [kernel.Kernel].
func (k FMA) Run(b kernel.Block) {
	out := k.Out.In(b)
	for i := range b.Elements(len(out)) {
		var x [FMAChains]float32
		for c := range x {
			x[c] = float32(int32(i)&7 + int32(c))
		}
		for range FMASteps / 8 {
			for range 8 {
				for c := range x {
					x[c] = x[c]*k.Factor + k.Term
				}
			}
		}
		var sum float32
		for _, v := range x {
			sum += v
		}
		out[i] = sum / FMAChains
	}
}

// The functions that the algorithms are given.
type (
	// Affine maps x to 3x + 1.
	Affine struct{}
	// Below keeps the numbers below a limit.
	Below struct{ Limit uint32 }
	// TopBits bins a number by what is left of it after a shift.
	TopBits struct{ Shift uint8 }
)

// Apply implements algo.Function.
func (Affine) Apply(x uint32) uint32 { return 3*x + 1 }

// Apply implements algo.Function.
func (f Below) Apply(x uint32) bool { return x < f.Limit }

// Apply implements algo.Function.
func (f TopBits) Apply(x uint32) int { return int(x >> (f.Shift % 32)) }
