package algo_test

import (
	"math/rand/v2"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc/algo"
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/kerneltest"
	"github.com/guanaco-hpc/guanaco/queue"
)

func TestNoAlgorithmHasARace(t *testing.T) {
	// The lengths take more than one tile, but for a CPU's sort.
	const n, long = 9001, 66001
	for _, kind := range []backend.Kind{backend.CPU, backend.GPU} {
		t.Run(kind.String(), func(t *testing.T) {
			q := queue.Blocking(kerneltest.RaceDevice(t, kind))
			values := generate(n, (*rand.Rand).Uint32)
			src, dst, count := upload(t, q, values), upload(t, q, values), upload(t, q, []int{0})
			many := upload(t, q, generate(long, (*rand.Rand).Uint32))
			sum := kernel.Sum[uint32]{}
			must(t, algo.Transform(q, dst, src, affine{3, 1}))
			must(t, algo.ReduceInto(q, dst.Slice(0, 1), many, sum))
			must(t, algo.InclusiveScan(q, dst, dst, sum))
			must(t, algo.ExclusiveScan(q, many, many, sum))
			must(t, algo.CompactInto(q, count, dst, many, below{1 << 31}))
			must(t, algo.Histogram(q, dst.Slice(0, 20), many, offsetBin{31}))
			keys := generate(n, func(r *rand.Rand) uint8 { return uint8(r.Uint32()) })
			must(t, algo.Sort(q, upload(t, q, keys)))
			must(t, algo.SortPairs(q, upload(t, q, keys), src))
			must(t, algo.SortPairs(q, dst.Slice(0, 300), src.Slice(0, 300)))
			must(t, q.Wait(t.Context()))
		})
	}
}
