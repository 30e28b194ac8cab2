package bench

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/acc/algo"
	"github.com/guanaco-hpc/guanaco/bench/internal/kernels"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// algorithms returns the main ones, on uint32.
func algorithms() []Benchmark {
	sizes := []int{1 << 12, 1 << 26}
	return []Benchmark{
		{Name: "reduce", Sizes: sizes, Prepare: reduce(scrambled)},
		{Name: "scan", Sizes: sizes, Prepare: scan(scrambled, false)},
		{Name: "sort", Sizes: []int{1 << 12, 1 << 24}, Prepare: sort(scrambled)},
		{Name: "compact", Sizes: []int{1 << 12, 1 << 24}, Prepare: compact(1 << 31)},
	}
}

// everyAlgorithm returns each one, with the types and inputs that take other paths.
func everyAlgorithm() []Benchmark {
	sizes, sortSizes := []int{1 << 10, 100_003, 1 << 23}, []int{1 << 10, 100_003, 1 << 20}
	// Sums of these are exact in any order.
	small32, small64 := func(i int) float32 { return float32(scrambled(i) >> 31) }, func(i int) float64 { return float64(scrambled(i) >> 20) }
	return []Benchmark{
		{Name: "transform", Sizes: sizes, Prepare: transform},
		{Name: "reduce", Sizes: sizes, Prepare: reduce(scrambled)},
		{Name: "reduce-float32", Sizes: sizes, Prepare: reduce(small32)},
		{Name: "reduce-float64", Sizes: sizes, Prepare: reduce(small64)},
		{Name: "scan", Sizes: sizes, Prepare: scan(scrambled, false)},
		{Name: "scan-exclusive", Sizes: sizes, Prepare: scan(scrambled, true)},
		{Name: "scan-float32", Sizes: sizes, Prepare: scan(small32, false)},
		{Name: "scan-float64", Sizes: sizes, Prepare: scan(small64, false)},
		{Name: "compact-half", Sizes: sizes, Prepare: compact(1 << 31)},
		{Name: "compact-few", Sizes: sizes, Prepare: compact(1 << 24)},
		{Name: "compact-most", Sizes: sizes, Prepare: compact(255 << 24)},
		{Name: "histogram-2", Sizes: sizes, Prepare: bins(1)},
		{Name: "histogram-256", Sizes: sizes, Prepare: bins(8)},
		{Name: "histogram-4096", Sizes: sizes, Prepare: bins(12)},
		{Name: "histogram-65536", Sizes: sizes, Prepare: bins(16)},
		{Name: "sort", Sizes: sortSizes, Prepare: sort(scrambled)},
		{Name: "sort-few-keys", Sizes: sortSizes, Prepare: sort(func(i int) uint32 { return scrambled(i) >> 29 })},
		{Name: "sort-uint8", Sizes: sortSizes, Prepare: sort(func(i int) uint8 { return uint8(scrambled(i)) })},
		{Name: "sort-int64", Sizes: sortSizes, Prepare: sort(func(i int) int64 { return int64(scrambled(i))<<32 | int64(scrambled(^i)) })},
		{Name: "sort-float32", Sizes: sortSizes, Prepare: sort(func(i int) float32 { return float32(int32(scrambled(i))) })},
		{Name: "sort-float64", Sizes: sortSizes, Prepare: sort(func(i int) float64 { return float64(int32(scrambled(i))) / 3 })},
		{Name: "sort-pairs", Sizes: sortSizes, Prepare: sortPairs},
	}
}

// scrambled returns random bits that a program in any language can make from an index.
func scrambled(i int) uint32 {
	x := uint64(i+1) * 0x9E3779B97F4A7C15
	return uint32((x ^ x>>32) * 0xD6E8FEB86659FD93 >> 32)
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

// calling returns the work of an algorithm.
func calling(s *Setup, algorithm func() error) Work {
	return Work{Run: func() { s.Check(algorithm()) }}
}

func transform(s *Setup, n int) Work {
	src, dst := Make(s, n, scrambled), Zeros[uint32](s, n)
	w := calling(s, func() error { return algo.Transform(s.Queue, dst.Part(), src.Part(), kernels.Affine{}) })
	return w.with(each(n, 8), checksum(Hash, dst), func() {
		dst := dst.Host
		for i, x := range src.Host {
			dst[i] = 3*x + 1
		}
	})
}

func reduce[T kernel.Number](at func(int) T) func(*Setup, int) Work {
	return func(s *Setup, n int) Work {
		src, sum := Make(s, n, at), Zeros[T](s, 1)
		w := calling(s, func() error { return algo.ReduceInto(s.Queue, sum.Part(), src.Part(), kernel.Sum[T]{}) })
		return w.with(each(n, sizeOf[T]()), checksum(Hash, sum), func() {
			var total T
			for _, x := range src.Host {
				total += x
			}
			sum.Host[0] = total
		})
	}
}

func scan[T kernel.Number](at func(int) T, exclusive bool) func(*Setup, int) Work {
	return func(s *Setup, n int) Work {
		src, dst, algorithm, skip := Make(s, n, at), Zeros[T](s, n), algo.InclusiveScan[T], 0
		if exclusive {
			algorithm, skip = algo.ExclusiveScan[T], 1
		}
		w := calling(s, func() error { return algorithm(s.Queue, dst.Part(), src.Part(), kernel.Sum[T]{}) })
		return w.with(each(n, 2*sizeOf[T]()), checksum(Hash, dst), func() {
			var total T
			dst := dst.Host[skip:]
			for i, x := range src.Host[:len(dst)] {
				total += x
				dst[i] = total
			}
		})
	}
}

func compact(limit uint32) func(*Setup, int) Work {
	return func(s *Setup, n int) Work {
		src, dst, count := Make(s, n, scrambled), Zeros[uint32](s, n), Zeros[int](s, 1)
		w := calling(s, func() error {
			return algo.CompactInto(s.Queue, count.Part(), dst.Part(), src.Part(), kernels.Below{Limit: limit})
		})
		cost := each(n, 4)
		cost.Bytes *= 1 + float64(limit)*0x1p-32
		return w.with(cost, func() float64 { return Hash(dst.All) + Mean(count.All) }, func() {
			kept := dst.Host[:0]
			for _, x := range src.Host {
				if x < limit {
					kept = append(kept, x)
				}
			}
			count.Host[0] = len(kept)
		})
	}
}

func bins(bits uint8) func(*Setup, int) Work {
	return func(s *Setup, n int) Work {
		src, counts, bin := Make(s, n, scrambled), Zeros[uint32](s, 1<<bits), kernels.TopBits{Shift: 32 - bits}
		w := calling(s, func() error { return algo.Histogram(s.Queue, counts.Part(), src.Part(), bin) })
		return w.with(each(n, 4), checksum(Hash, counts), func() {
			counts := counts.Host
			clear(counts)
			for _, x := range src.Host {
				counts[bin.Apply(x)]++
			}
		})
	}
}

// unsorted returns keys, and a [Work.Reset] that puts them out of order again.
func unsorted[K any](s *Setup, n int, at func(int) K) (keys Array[K], reset func()) {
	first, keys := Make(s, n, at), Zeros[K](s, n)
	restore := queue.Copy(keys.Part(), first.Part())
	return keys, func() { s.Enqueue(restore) }
}

func sort[K kernel.Number](at func(int) K) func(*Setup, int) Work {
	return func(s *Setup, n int) Work {
		keys, reset := unsorted(s, n, at)
		w := calling(s, func() error { return algo.Sort(s.Queue, keys.Part()) })
		w.Reset = func() {
			reset()
			if s.plain && n < 1<<16 {
				// A processor would learn every branch of sorting the same few keys again.
				rand.Shuffle(n, func(i, j int) { keys.Host[i], keys.Host[j] = keys.Host[j], keys.Host[i] })
			}
		}
		return w.with(each(n, 2*sizeOf[K]()), checksum(Hash, keys), func() { slices.Sort(keys.Host) })
	}
}

func sortPairs(s *Setup, n int) Work {
	keys, resetKeys := unsorted(s, n, scrambled)
	values, resetValues := unsorted(s, n, func(i int) uint32 { return uint32(i) })
	w := calling(s, func() error { return algo.SortPairs(s.Queue, keys.Part(), values.Part()) })
	w.Reset = func() { resetKeys(); resetValues() }
	type pair struct{ key, value uint32 }
	var pairs []pair
	return w.with(each(n, 16), func() float64 { return Hash(keys.All) + Hash(values.All) }, func() {
		pairs = pairs[:0]
		for i, key := range keys.Host {
			pairs = append(pairs, pair{key, values.Host[i]})
		}
		slices.SortFunc(pairs, func(a, b pair) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.value, b.value)) })
		for i, p := range pairs {
			keys.Host[i], values.Host[i] = p.key, p.value
		}
	})
}
