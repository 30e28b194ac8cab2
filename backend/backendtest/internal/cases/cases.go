// Package cases holds the kernels of the conformance suite, and their inputs.
//
// A [Case] does the same launches on a device and on the oracle, and the two
// must leave the same values in every buffer. So nothing that is stored may
// depend on the order of items, on how Elements shares out its range, or on the
// group width. Floats that are summed are small whole numbers, whose sum is the
// same in any order.
package cases

import (
	"embed"
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

// A Case is a few launches of one kernel.
type Case struct {
	Name string
	// Float64 is set if a device without float64 must refuse the kernel.
	Float64 bool
	Run     func(*Trial)
}

// All returns every case.
func All() []Case {
	return slices.Concat(
		loopCases(), integerCases(), floatCases(), controlCases(), valueCases(), argumentCases(),
		reductionCases(), arrayCases(), indexCases(), updateCases(), atomicCases(), pressureCases(), mathCases(),
		orderCases(), teamCases(), specialCases(), algorithmCases(), layoutCases(),
	)
}

// mapping is the arguments of a kernel that reads X and writes Y.
type mapping[T any] struct{ X, Y kernel.View[T] }

// mapped launches a K on 3 blocks, with n numbers from 0 to 99 in X and m zeros in Y.
func mapped[K interface {
	~struct{ X, Y kernel.View[T] }
	kernel.Kernel
}, T kernel.Number](n, m int) func(*Trial) {
	return func(t *Trial) {
		t.launch(3, K{given(t, "X", random[T](t, n, 0, 100)), zeros[T](t, "Y", m)})
	}
}

// part returns the i-th run of n elements of s.
func part[T any](s []T, i, n int) []T { return s[i*n : (i+1)*n] }
