package compile_test

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/guanaco-hpc/guanaco/kernel"
)

type tally struct {
	X    []int64
	Sum  int64
	Bins [4]int64
}

type (
	sumInField     tally
	largestInField tally
	binsInField    tally
	fieldAsLocal   tally
	hostRandom     tally
	hostAtomic     tally
)

func (k sumInField) Run(b kernel.Block) {
	var sum int64
	for i := range b.Elements(len(k.X)) {
		sum += k.X[i]
	}
	k.Sum = sum
}

func (k largestInField) Run(b kernel.Block) {
	for i := range b.Elements(len(k.X)) {
		k.Sum = max(k.Sum, k.X[i])
	}
}

func (k binsInField) Run(b kernel.Block) {
	for i := range b.Elements(len(k.X)) {
		k.Bins[k.X[i]&3]++
	}
}

func (k fieldAsLocal) Run(b kernel.Block) {
	for i := range b.Elements(len(k.X)) {
		k.Sum += k.X[i]
	}
	k.X[0] += k.Sum
}

func TestAResultLeftInTheReceiverIsRefused(t *testing.T) {
	refusal(t, sumInField{}, "what is assigned to k.Sum is lost")
	refusal(t, largestInField{}, "what is assigned to k.Sum is lost")
	refusal(t, binsInField{}, "what is assigned to k.Bins is lost")
	mustCompile(t, fieldAsLocal{})
}

func (k hostRandom) Run(kernel.Block) { k.X[0] = rand.Int64() }
func (k hostAtomic) Run(kernel.Block) { atomic.AddInt64(&k.X[0], 1) }

func TestAStandardPackageIsRefusedWithItsCounterpart(t *testing.T) {
	refusal(t, hostRandom{}, "package math/rand/v2 is for host code; use package kernel/rand")
	refusal(t, hostAtomic{}, "use kernel.AtomicAdd")
}
