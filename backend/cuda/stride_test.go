//go:build cuda && linux

package cuda_test

import (
	"math/rand/v2"
	"testing"

	"github.com/guanaco-hpc/guanaco/backend/cuda/internal/probe"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// randomVisit returns a box with strides of either sign, and how often it visits each
// element of a view whose first and last elements are those at two of its corners.
func randomVisit(random *rand.Rand) (k probe.Visit, counts []int32) {
	triple := func(lo, hi int) kernel.Index3 {
		return kernel.Index3{X: lo + random.IntN(hi-lo), Y: lo + random.IntN(hi-lo), Z: lo + random.IntN(hi-lo)}
	}
	k.Strides, k.Lo, k.Hi = triple(-40, 40), triple(-3, 3), triple(3, 20)
	if random.IntN(2) == 0 { // rows longer than a block
		k.Hi.X, k.Hi.Y = 250+random.IntN(300), 3
	}
	visits, lowest, highest := map[int]int32{}, 1<<30, -1<<30
	for z := k.Lo.Z; z < k.Hi.Z; z++ {
		for y := k.Lo.Y; y < k.Hi.Y; y++ {
			for x := k.Lo.X; x < k.Hi.X; x++ {
				i := k.Strides.X*x + k.Strides.Y*y + k.Strides.Z*z
				visits[i]++
				lowest, highest = min(lowest, i), max(highest, i)
			}
		}
	}
	k.Origin, counts = -lowest, make([]int32, highest-lowest+1)
	for i, n := range visits {
		counts[i-lowest] = n
	}
	return k, counts
}

// These loops have a version without checks, which must run only where no check could fail.
func TestCardVisitsEachItemOnceAndNoneOutside(t *testing.T) {
	dev, random := open(t, 0), rand.New(rand.NewPCG(1, 2))
	for range 40 {
		k, want := randomVisit(random)
		blocks := 1 + random.IntN(3)
		for _, task := range []func(probe.Visit) queue.Task{
			func(k probe.Visit) queue.Task { return queue.Blocks(blocks, k) },
			func(k probe.Visit) queue.Task { return queue.Blocks(1, probe.VisitInGroups(k)) },
		} {
			x := buffer(t, dev, make([]int32, len(want)))
			k.X = x.View()
			must(t, run(t, dev, task(k)))
			expect(t, dev, x, want)

			early, late, wrapping := k, k, k
			early.Origin--
			late.Origin++
			wrapping.Strides.X += 1 << 32
			for _, wrong := range []probe.Visit{early, late, wrapping} {
				wantError(t, run(t, dev, task(wrong)), "index out of range")
			}
		}
	}
}
