package compile_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/compile"
)

// excessive goes past a limit of the compiler, or comes to nothing from a vast type.
type excessive struct {
	Case string `kernel:"const"`
	X    []int
}

func (k excessive) Run(b kernel.Block) {
	switch k.Case {
	case "instructions":
		twice(40, func() { k.X[0] = k.X[1]*k.X[2] ^ k.X[3]>>3 + k.X[4]*(k.X[5]|9) })
	case "statements":
		twice(40, func() {})
	case "depth":
		k.X[0] = descend(k.X[0])
	case "array":
		var a [1 << 30]int
		a[k.X[0]] = 1
	case "arrays":
		n := 1 << 23
		twice(10, func() { n--; k.X[0] = kernel.Shared[int](b, n)[k.X[0]] })
	case "variables":
		twice(40, func() {
			var a [4096]int
			_ = a
		})
	case "value":
		var a [1 << 20][]int
		k.X[0] = len(a[0])
	case "comparisons":
		var a [4096]int
		twice(40, func() { _ = a == [4096]int{} })
	case "exits":
		var a [4096]int
		for range k.X[0] {
			twice(40, func() {
				if k.X[1] > 0 {
					a = [4096]int{1, 2, 3}
				}
			})
		}
		k.X[0] = a[0]
	case "text":
		panic(doubled("text", 60))
	case "empty elements":
		var a, c [1 << 50]struct{}
		clear(a[:])
		if a == c {
			k.X[0] = copy(a[:], c[1:])
		}
	}
}

func twice(depth int, f func()) {
	if depth == 0 {
		f()
		return
	}
	twice(depth-1, f)
	twice(depth-1, f)
}

func descend(n int) int {
	if n == 0 {
		return 0
	}
	return 1 + descend(n-1)
}

func doubled(s string, times int) string {
	if times == 0 {
		return s
	}
	return doubled(s+s, times-1)
}

// allocated counts the bytes that f takes from the heap, which bounds its memory and measures its work.
func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// excesses are the refusals of excessive. The tag large adds those that take seconds.
var excesses = map[string]string{
	"instructions": "more than 131072 instructions", "statements": "more than 262144 statements",
	"depth": "calls nest more than 1000 deep", "array": "an array takes more than 67108864 bytes",
	"arrays": "more than 1073741824 bytes in all", "variables": "more than 8388608 numbers",
	"value": "too large to take apart", "text": "more than 1048576 bytes",
}

func TestKernelPastALimitIsRefusedByNameWithBoundedWork(t *testing.T) {
	for name, want := range excesses {
		t.Run(name, func(t *testing.T) {
			bytes := allocated(func() { refusal(t, excessive{Case: name}, want) })
			if t.Logf("%d MiB", bytes>>20); bytes > 2<<30 {
				t.Fail()
			}
		})
	}
}

type hollow struct {
	Array [1 << 40]struct{}
	Table []struct{} `kernel:"const"`
	Slice []struct{}
	X     []int
}

func (k hollow) Run(kernel.Block) { k.X[0] = len(k.Array) + len(k.Table) + len(k.Slice) }

func TestEmptyElementsCostNothingHoweverMany(t *testing.T) {
	x := []int{0}
	k := excessive{"empty elements", x}
	if err := interpret(t, mustCompile(t, k), k); err != nil || x[0] != 1<<50-1 {
		t.Errorf("got %d, %v", x[0], err)
	}
	h := hollow{Table: make([]struct{}, 1<<41), X: x}
	if err := interpret(t, mustCompile(t, h), h); err != nil || x[0] != 3<<40 {
		t.Errorf("got %d, %v", x[0], err)
	}
}

func TestFieldsAreRefusedJustPastTheirLimits(t *testing.T) {
	for _, c := range []struct {
		within, past kernel.Kernel
		want         string
	}{
		{holding[[4096]int]{}, holding[[4097]int]{}, "more than 4096 numbers"},
		{holding[[1024][]int]{}, holding[[1025][]int]{}, "more than 1024 slices and views"},
		{constantly[string]{strings.Repeat("x", 1<<20-16)}, constantly[string]{strings.Repeat("x", 1<<20)}, "more than 1048576 bytes"},
		{holding[[]struct{}]{make([]struct{}, 1<<57)}, holding[[]struct{}]{make([]struct{}, 1<<57+1)}, "elements"},
	} {
		mustCompile(t, c.within)
		if _, err := compile.Bind(c.past); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%T: the error is %v, want %q", c.past, err, c.want)
		}
	}
}
