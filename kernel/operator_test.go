package kernel_test

import (
	"math"
	"testing"

	"github.com/guanaco-hpc/guanaco/kernel"
)

func leavesAlone[T kernel.Number](t *testing.T, values ...T) {
	t.Helper()
	for _, op := range []kernel.Operator[T]{kernel.Sum[T]{}, kernel.Product[T]{}, kernel.Minimum[T]{}, kernel.Maximum[T]{}} {
		for _, x := range values {
			if left, right := op.Combine(op.Identity(), x), op.Combine(x, op.Identity()); left != x || right != x {
				t.Errorf("%T makes %v and %v of %v", op, left, right, x)
			}
		}
	}
}

func TestAnIdentityLeavesEvenTheExtremesAlone(t *testing.T) {
	leavesAlone[int8](t, math.MinInt8, 0, math.MaxInt8)
	leavesAlone[uint16](t, 0, 7, math.MaxUint16)
	leavesAlone[int64](t, math.MinInt64, -1, math.MaxInt64)
	leavesAlone[uint64](t, 0, math.MaxUint64)
	leavesAlone(t, math.Inf(-1), 0.5, math.Inf(1))
}
