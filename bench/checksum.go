package bench

import (
	"iter"
	"math"

	"github.com/guanaco-hpc/guanaco/kernel"
)

// Mean is the simplest checksum. It does not notice values in the wrong places.
func Mean[T kernel.Number](values iter.Seq2[int, T]) float64 {
	var sum, n float64
	for _, x := range values {
		sum, n = sum+float64(x), n+1
	}
	return sum / n
}

// Weighted is a checksum for results that round: a mean in which each place has
// its own weight. A negative value counts as twice its size, so nothing cancels.
func Weighted[T kernel.Number](values iter.Seq2[int, T]) float64 {
	return Mean(func(yield func(int, float64) bool) {
		for i, x := range values {
			if !yield(i, max(float64(x), -2*float64(x))*float64(uint32(i+1)*2654435761)*0x1p-31) {
				return
			}
		}
	})
}

// Hash is a checksum for exact results, which any change of a value or a place alters.
func Hash[T kernel.Number](values iter.Seq2[int, T]) float64 {
	var hash uint64
	for _, x := range values {
		bits := uint64(x)
		if T(1)/2 != 0 {
			bits = math.Float64bits(float64(x))
		}
		hash = (hash + bits + 1) * 0x9E3779B97F4A7C15
		hash ^= hash >> 29
	}
	return float64(hash >> 12)
}

// checksum returns the [Work.Checksum] that applies sum to an array.
func checksum[T any](sum func(iter.Seq2[int, T]) float64, a Array[T]) func() float64 {
	return func() float64 { return sum(a.All) }
}
