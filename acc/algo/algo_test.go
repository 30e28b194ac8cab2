package algo_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/acc/algo"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// The longest takes several tiles of every algorithm, and several slabs of a scan on one worker.
var lengths = []int{0, 1, 2, 31, 257, 8193, 300_007}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, backend string, workers int) *queue.Queue {
	dev, err := acc.Open(backend, 0, acc.Config{Workers: workers, Exact: true})
	must(t, err)
	t.Cleanup(func() { must(t, dev.Close()) })
	return queue.NonBlocking(dev)
}

// eachShape runs a test on the default backend, with its own shapes and with a GPU's.
func eachShape(t *testing.T, test func(t *testing.T, q *queue.Queue)) {
	q := open(t, "", 0)
	t.Run("own", func(t *testing.T) { test(t, q) })
	t.Run("GPU", func(t *testing.T) {
		algo.UseGPUShapes(t)
		test(t, q)
	})
}

func upload[T any](t testing.TB, q *queue.Queue, values []T) *acc.Buffer[T] {
	buffer, err := acc.Alloc[T](q.Device(), len(values))
	must(t, err)
	must(t, q.Enqueue(queue.Upload(buffer, values)))
	must(t, q.Wait(t.Context()))
	return buffer
}

func download[T any](t testing.TB, q *queue.Queue, r acc.Range[T]) []T {
	t.Helper()
	values := make([]T, r.View().Len())
	must(t, q.Enqueue(queue.Download(values, r)))
	must(t, q.Wait(t.Context()))
	return values
}

func generate[T any](n int, next func(*rand.Rand) T) []T {
	r, values := rand.New(rand.NewPCG(1, uint64(n))), make([]T, n)
	for i := range values {
		values[i] = next(r)
	}
	return values
}

func same[T comparable](t testing.TB, got, want []T) {
	t.Helper()
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("element %d of %d is %v, want %v", i, len(want), got[i], want[i])
		}
	}
}

// An affine map is x → Scale × x + Shift. Their composition is not commutative.
type affine struct{ Scale, Shift uint32 }

func (f affine) Apply(x uint32) uint32 { return f.Scale*x + f.Shift }

type compose struct{}

func (compose) Identity() affine { return affine{Scale: 1} }
func (compose) Combine(a, b affine) affine {
	return affine{b.Scale * a.Scale, b.Apply(a.Shift)}
}

type below struct{ Limit uint32 }

func (f below) Apply(x uint32) bool { return x < f.Limit }

// offsetBin gives bins from -5.
type offsetBin struct{ Mask uint32 }

func (f offsetBin) Apply(x uint32) int { return int(x&f.Mask) - 5 }

func TestFillAndTransformReachEveryElement(t *testing.T) {
	q, f := open(t, "", 0), affine{3, 7}
	for _, n := range lengths {
		want := generate(n, (*rand.Rand).Uint32)
		src, dst := upload(t, q, want), upload(t, q, want)
		must(t, algo.Fill(q, src.Slice(0, n/2), 9))
		must(t, algo.Transform(q, dst, src, f))
		must(t, algo.Transform(q, dst, dst, f))
		for i := range want {
			if i < n/2 {
				want[i] = 9
			}
			want[i] = f.Apply(f.Apply(want[i]))
		}
		same(t, download(t, q, dst), want)
	}
}

func TestReduceTakesEveryElementOnce(t *testing.T) { eachShape(t, checkReduce) }

func checkReduce(t *testing.T, q *queue.Queue) {
	for _, n := range lengths {
		values := generate(n, func(r *rand.Rand) int64 { return r.Int64() - 1<<62 })
		sum, least := int64(0), int64(math.MaxInt64)
		for _, x := range values {
			sum, least = sum+x, min(least, x)
		}
		src, dst := upload(t, q, values), upload(t, q, []int64{77})
		must(t, algo.ReduceInto(q, dst, src, kernel.Minimum[int64]{}))
		got, err := algo.Reduce(t.Context(), q, src, kernel.Sum[int64]{})
		must(t, err)
		same(t, append(download(t, q, dst), got), []int64{least, sum})
	}
}

func TestScansKeepTheOrder(t *testing.T) {
	eachShape(t, func(t *testing.T, q *queue.Queue) {
		for _, n := range lengths {
			values := generate(n, func(r *rand.Rand) affine { return affine{r.Uint32() | 1, r.Uint32()} })
			want := []affine{compose{}.Identity()}
			for i, f := range values {
				want = append(want, compose{}.Combine(want[i], f))
			}
			src, dst := upload(t, q, values), upload(t, q, make([]affine, n))
			must(t, algo.InclusiveScan(q, dst, src, compose{}))
			must(t, algo.ExclusiveScan(q, src, src, compose{}))
			same(t, download(t, q, dst), want[1:])
			same(t, download(t, q, src), want[:n])
		}
	})
}

func TestFloatSumsDoNotDependOnTheWorkers(t *testing.T) {
	values := generate(700_001, (*rand.Rand).Float32)
	sums := func(workers int) []float32 {
		q := open(t, "pool", workers)
		buffer := upload(t, q, values)
		total, err := algo.Reduce(t.Context(), q, buffer, kernel.Sum[float32]{})
		must(t, err)
		must(t, algo.InclusiveScan(q, buffer, buffer, kernel.Sum[float32]{}))
		return append(download(t, q, buffer), total)
	}
	want := sums(1)
	same(t, sums(2), want)
	same(t, sums(7), want)

	algo.UseGPUShapes(t) // which changes the grouping of a scan, but not of a reduction
	same(t, sums(2)[len(values):], want[len(values):])
}

func checkSort[K kernel.Number](t *testing.T, q *queue.Queue, next func(*rand.Rand) K) {
	for _, n := range lengths {
		want := generate(n, next)
		keys := upload(t, q, want)
		must(t, algo.Sort(q, keys))
		slices.Sort(want)
		same(t, download(t, q, keys), want)
	}
}

func TestSortOrdersEveryKindOfKey(t *testing.T) {
	q := open(t, "", 0)
	checkSort(t, q, (*rand.Rand).Uint32)
	checkSort(t, q, func(r *rand.Rand) int16 { return int16(r.Uint32()) })
	checkSort(t, q, func(r *rand.Rand) int { return int(r.Uint64()) >> r.IntN(64) })
	checkSort(t, q, (*rand.Rand).NormFloat64)
}

func TestSortOrdersKeysThatAgreeInSomeBytes(t *testing.T) {
	eachShape(t, func(t *testing.T, q *queue.Queue) {
		for _, varying := range []uint64{0, 7, 1 << 63, 0x80_0000_0100, 0xff00_ff00_00ff_0000} {
			want := generate(1000, func(r *rand.Rand) int64 { return int64(r.Uint64()&varying ^ 0x0123_4567_89ab_cdef) })
			keys := upload(t, q, want)
			must(t, algo.Sort(q, keys))
			slices.Sort(want)
			same(t, download(t, q, keys), want)
		}
	})
}

func TestSortPutsSpecialFloatsInTheirPlaces(t *testing.T) {
	q := open(t, "", 0)
	want := []uint32{0xffc00001, 0xff800000, 0xbf800000, 0x80000001, 0x80000000, 0, 1, 0x3f800000, 0x7f800000, 0x7fc00000}
	var floats []float32
	for _, bits := range slices.Backward(want) {
		floats = append(floats, math.Float32frombits(bits))
	}
	keys := upload(t, q, floats)
	must(t, algo.Sort(q, keys))
	var got []uint32
	for _, x := range download(t, q, keys) {
		got = append(got, math.Float32bits(x))
	}
	same(t, got, want)
}

func checkSortPairs[K kernel.Number](t *testing.T, q *queue.Queue, next func(*rand.Rand) K) {
	for _, n := range lengths {
		host, order := generate(n, next), make([]int32, n)
		for i := range order {
			order[i] = int32(i)
		}
		keys, values := upload(t, q, host), upload(t, q, order)
		must(t, algo.SortPairs(q, keys, values))
		slices.SortFunc(order, func(i, j int32) int { return cmp.Or(cmp.Compare(host[i], host[j]), cmp.Compare(i, j)) })
		slices.Sort(host)
		same(t, download(t, q, keys), host)
		same(t, download(t, q, values), order)
	}
}

func TestSortPairsIsStable(t *testing.T) {
	eachShape(t, func(t *testing.T, q *queue.Queue) {
		checkSortPairs(t, q, func(r *rand.Rand) int8 { return int8(r.Uint32()) })
		checkSortPairs(t, q, func(r *rand.Rand) float32 { return float32(r.IntN(999)-500) / 7 })
	})
}

func TestCompactKeepsTheOrderAndCountsWhatDoesNotFit(t *testing.T) { eachShape(t, checkCompact) }

func checkCompact(t *testing.T, q *queue.Queue) {
	for _, n := range lengths {
		for _, keep := range []below{{0}, {1 << 30}, {math.MaxUint32}} {
			values := generate(n, (*rand.Rand).Uint32)
			src, dst := upload(t, q, values), upload(t, q, make([]uint32, n/2+1))
			count, err := algo.Compact(t.Context(), q, dst, src, keep)
			must(t, err)
			kept, want := slices.DeleteFunc(values, func(x uint32) bool { return !keep.Apply(x) }), make([]uint32, dst.Len())
			copy(want, kept)
			same(t, download(t, q, dst), want)
			onDevice := upload(t, q, []int{-1})
			must(t, algo.CompactInto(q, onDevice, dst, src, keep))
			same(t, append(download(t, q, onDevice), count), []int{len(kept), len(kept)})
		}
	}
}

func TestHistogramLeavesOutWhatHasNoBin(t *testing.T) { eachShape(t, checkHistogram) }

func checkHistogram(t *testing.T, q *queue.Queue) {
	for bins, bin := range map[int]offsetBin{0: {7}, 100: {127}, 4096: {8191}, 5000: {8191}, 20_000: {32767}} {
		for _, n := range lengths {
			values, want := generate(n, (*rand.Rand).Uint32), make([]int32, bins)
			for _, x := range values {
				if at := bin.Apply(x); 0 <= at && at < bins {
					want[at]++
				}
			}
			counts := upload(t, q, slices.Repeat([]int32{3}, bins))
			must(t, algo.Histogram(q, counts, upload(t, q, values), bin))
			same(t, download(t, q, counts), want)
		}
	}
}

func TestBadRangesAreRefusedAndLeftAlone(t *testing.T) {
	q, sum := open(t, "", 0), kernel.Sum[uint32]{}
	values := generate(10, (*rand.Rand).Uint32)
	all, count := upload(t, q, values), upload(t, q, []int{0})
	for want, call := range map[string]func() error{
		"algo.Transform: dst has 3 elements, not 7":     func() error { return algo.Transform(q, all.Slice(0, 3), all.Slice(3, 10), affine{}) },
		"algo.InclusiveScan: dst and src overlap":       func() error { return algo.InclusiveScan(q, all.Slice(0, 9), all.Slice(1, 10), sum) },
		"algo.ReduceInto: dst has 10 elements, not 1":   func() error { return algo.ReduceInto(q, all, all, sum) },
		"algo.SortPairs: keys and values overlap":       func() error { return algo.SortPairs(q, all, all) },
		"algo.SortPairs: values has 1 elements, not 10": func() error { return algo.SortPairs(q, all, count) },
		"algo.CompactInto: dst and src overlap":         func() error { return algo.CompactInto(q, count, all, all, below{}) },
		"algo.Histogram: counts and src overlap":        func() error { return algo.Histogram(q, all.Slice(0, 1), all, offsetBin{}) },
	} {
		for _, err := range []error{call(), q.Wait(t.Context())} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
	same(t, download(t, q, all), values)
	if live := q.Device().Usage().Live; live != 10*4+8 {
		t.Errorf("%d bytes are in use after the scratch memory should have gone", live)
	}
}
