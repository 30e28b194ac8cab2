package cases

import (
	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/acc/algo"
	"github.com/guanaco-hpc/guanaco/kernel"
)

// The errors of the algorithms reach Wait too.
func algorithmCases() []Case {
	return []Case{
		{Name: "Algorithms/reduce and scan", Run: tryReduceAndScan},
		{Name: "Algorithms/sort", Run: trySort},
		{Name: "Algorithms/select", Run: trySelection},
	}
}

// algorithmLength takes more than one tile of a reduction or a scan.
const algorithmLength = 40_001

func numbers[T kernel.Number](t *Trial, name string, n, lo, hi int) acc.Part[T] {
	return acc.Part[T](given(t, name, random[T](t, n, lo, hi)))
}

func tryReduceAndScan(t *Trial) {
	x := numbers[int32](t, "X", algorithmLength, -1, 2)
	_ = algo.ReduceInto(t.queue, numbers[int32](t, "Sum", 1, 0, 9), x, kernel.Sum[int32]{})
	_ = algo.InclusiveScan(t.queue, numbers[int32](t, "Latest", algorithmLength, 0, 9), x, latest[int32]{})
}

func trySort(t *Trial) {
	const n = 9001
	_ = algo.SortPairs(t.queue, numbers[float32](t, "Keys", n, -900, 900), numbers[int16](t, "Values", n, 0, n))
	_ = algo.Sort(t.queue, numbers[int32](t, "OneTile", 300, 0, 90_000))
}

type multipleOf struct{ N int32 }

func (f multipleOf) Apply(x int32) bool { return x%f.N == 0 }

type tenths struct{}

func (tenths) Apply(x int32) int { return int(x / 10) }

func trySelection(t *Trial) {
	const n = 9001
	x := numbers[int32](t, "X", n, -50, 500)
	_ = algo.Transform(t.queue, numbers[int](t, "Tenths", n, 0, 9), x, tenths{})
	_ = algo.Histogram(t.queue, numbers[uint32](t, "Counts", 40, 0, 9), x, tenths{})
	_ = algo.CompactInto(t.queue, numbers[int](t, "Count", 1, 0, 9), numbers[int32](t, "Kept", n, 0, 9), x, multipleOf{3})
}
