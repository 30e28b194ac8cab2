package simd_test

import (
	"runtime"
	"testing"

	"github.com/guanaco-hpc/guanaco/kernel"
)

// grown repeats a part N times, once its calls are inlined.
type grown struct {
	Part string `kernel:"const"`
	N    int    `kernel:"const"`
	X, Y []float32
	At   []int
}

func (k grown) Run(b kernel.Block) {
	if k.Part == "parallel loops" {
		repeat(0, k.N, func(j int) {
			for i := range b.Threads(len(k.Y)) {
				k.Y[i] += float32(j)
			}
		})
		return
	}
	for i := range b.Elements(len(k.Y)) {
		y := k.Y[i]
		var held [4096]float32
		var counts [64]float32
		repeat(0, k.N, func(j int) {
			switch c := float32(j); k.Part {
			case "arithmetic":
				y = y*y + c
			case "checks":
				y += k.X[k.At[i]*j]
			case "branches":
				if y > c {
					k.X[i] = y
					y = kernel.Sqrt(y)
				}
			case "exits":
				if y > c {
					panic("too large")
				}
				y *= y
			case "loops":
				for range k.At[0] {
					y = y*y + c
				}
			case "live values":
				y = y*y + c
				held[j] = y
			case "updates":
				counts[(k.At[i]+j)&63] += y
				k.X[i+j] += y
			}
		})
		repeat(0, k.N, func(j int) {
			if k.Part == "live values" {
				y = y*y + held[j]
			}
		})
		k.Y[i] = y + counts[i&63]
	}
}

func repeat(lo, hi int, part func(int)) {
	if hi-lo == 1 {
		part(lo)
		return
	}
	repeat(lo, (lo+hi)/2, part)
	repeat((lo+hi)/2, hi, part)
}

// allocated counts the bytes that compiling takes from the heap, as a measure of its work.
func allocated(t *testing.T, k kernel.Kernel) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	build(t, k)
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func TestWorkOfCompilingGrowsWithTheKernel(t *testing.T) {
	build(t, grown{N: 1}) // checks the source
	for part, n := range map[string]int{
		"arithmetic": 64, "checks": 64, "branches": 64, "exits": 64, "loops": 128, "parallel loops": 32, "live values": 64, "updates": 32,
	} {
		small, large := allocated(t, grown{Part: part, N: n * growthScale}), allocated(t, grown{Part: part, N: 8 * n * growthScale})
		if t.Logf("%s: 8 times as many take %.1f times the bytes", part, large/small); large > 10*small {
			t.Fail()
		}
	}
}

// growthScale is raised under the tag large.
var growthScale = 1
