package bench

import (
	"fmt"
	"math/rand/v2"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/bench/internal/kernels"
	"github.com/guanaco-hpc/guanaco/queue"
)

// latencies returns launches of an empty kernel, where the size is how many, and
// copies, where it is a number of float32.
func latencies() []Benchmark {
	launches, copies := []int{1000}, []int{1, 1 << 24}
	empty := queue.Blocks(1, kernels.Empty{})
	enqueue := func(s *Setup, q *queue.Queue) { s.Check(q.Enqueue(empty)) }
	return []Benchmark{
		{Name: "launch-blocking", Sizes: launches, Prepare: launch(queue.Blocking, enqueue)},
		{Name: "launch-queued", Sizes: launches, Prepare: launch(queue.NonBlocking, enqueue)},
		{Name: "launch-waited", Sizes: launches, Prepare: launch(queue.NonBlocking, func(s *Setup, q *queue.Queue) {
			enqueue(s, q)
			s.Check(q.Wait(s.Context))
		})},
		{Name: "launch-built", Sizes: launches, Prepare: launch(queue.Blocking, func(s *Setup, q *queue.Queue) {
			s.Check(q.Enqueue(queue.Blocks(1, kernels.Empty{})))
		})},
		{Name: "upload", Sizes: copies, Prepare: transfer(line, pageable, onDevice)},
		{Name: "download", Sizes: copies, Prepare: transfer(line, onDevice, pageable)},
		{Name: "device-copy", Sizes: copies, Prepare: transfer(line, onDevice, onDevice)},
	}
}

func launch(open func(*acc.Device, ...queue.Option) *queue.Queue, one func(*Setup, *queue.Queue)) func(*Setup, int) Work {
	return func(s *Setup, n int) Work {
		q := open(s.Device, queue.WithContext(s.Context))
		s.Defer(q.Close)
		return Work{Kernel: kernels.Empty{}, Cost: each(n, 0), Run: func() {
			for range n {
				one(s, q)
			}
			s.Check(q.Wait(s.Context))
		}}
	}
}

// compilations returns the first launches of a short kernel and of two longer ones. The size has no effect.
func compilations() []Benchmark {
	return []Benchmark{
		{Name: "compile-triad", Sizes: []int{1}, Prepare: compilation(triad)},
		{Name: "compile-blackscholes", Sizes: []int{1}, Prepare: compilation(blackScholes)},
		{Name: "compile-matmul", Sizes: []int{1}, Prepare: compilation(matMul)},
	}
}

// compilation launches the kernel, since some drivers compile only then.
func compilation(prepare func(*Setup, int) Work) func(*Setup, int) Work {
	return func(s *Setup, _ int) Work {
		echo := Zeros[uint64](s, 1)
		k := kernels.Salted{Kernel: prepare(s, 1).Kernel, Echo: echo.View}
		run := func() {
			k.Salt = rand.Uint64()
			s.Enqueue(queue.Blocks(1, k))
		}
		return Work{Run: run, Checksum: func() float64 {
			for _, salt := range echo.All {
				if salt != k.Salt {
					s.Check(fmt.Errorf("the kernel that ran was compiled with %d, not %d", salt, k.Salt))
				}
			}
			return 0
		}}
	}
}
