package queue_test

import (
	"slices"
	"testing"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

type (
	plainLoop     struct{ X []int }
	storedSum     struct{ X, Sum []int }
	countedShares struct{ X, Sum, Blocks []int }
)

func (k plainLoop) Run(kernel.Block) {
	for i := range k.X {
		k.X[i]++
	}
}

func (k storedSum) Run(b kernel.Block) {
	sum := 0
	for i := range b.Elements(len(k.X)) {
		sum += k.X[i]
	}
	k.Sum[0] = 2 * sum
}

func (k countedShares) Run(b kernel.Block) {
	sum := 0
	for i := range b.Elements(len(k.X)) {
		sum += k.X[i]
	}
	k.Sum[kernel.Next(&k.Blocks[0])] = sum
}

func TestOverGivesOneBlockToAKernelThatCannotShareItsWork(t *testing.T) {
	const n = 50_000
	x, sums, blocks := make([]int, n), make([]int, n), []int{0}
	must(t, queue.Run(t.Context(), n, plainLoop{x}))
	same(t, x, slices.Repeat([]int{1}, n))
	must(t, queue.Run(t.Context(), n, storedSum{x, sums}))
	same(t, sums[:1], []int{2 * n})

	must(t, queue.Run(t.Context(), n, countedShares{x, sums, blocks}))
	if blocks[0] < 2 {
		t.Errorf("a kernel that stores each block's sum apart had %d blocks", blocks[0])
	}
}
