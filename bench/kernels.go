package bench

import (
	"github.com/guanaco-hpc/guanaco/bench/internal/kernels"
	"github.com/guanaco-hpc/guanaco/bench/internal/plain"
	"github.com/guanaco-hpc/guanaco/queue"
)

// A small stream fits the second cache, and a large one none.
const smallStream, largeStream = 1 << 14, 1 << 25

// streamsAndKernels returns BabelStream's five and the eight kernels, which have two in common.
func streamsAndKernels() []Benchmark {
	const streams, eight = "streams", "kernels"
	one := func(name string, prepare func(*Setup, int) Work, small, large int, groups ...string) Benchmark {
		return Benchmark{Name: name, Groups: groups, Sizes: []int{small, large}, Tolerance: 1e-4, Prepare: prepare}
	}
	return []Benchmark{
		one("triad", triad, smallStream, largeStream, streams, eight),
		one("dot", dot, smallStream, largeStream, streams, eight),
		one("copy", streamCopy, smallStream, largeStream, streams),
		one("mul", streamMul, smallStream, largeStream, streams),
		one("add", streamAdd, smallStream, largeStream, streams),
		one("mandelbrot", mandelbrot, 128, 2048, eight),
		one("blackscholes", blackScholes, 1<<13, 1<<22, eight),
		one("nbody", nBody, 512, 8192, eight),
		one("stencil", stencil, 32, 256, eight),
		one("histogram", histogram, 1<<16, 1<<24, eight),
		one("matmul", matMul, 128, 1024, eight),
	}
}

// The inputs of the streams. Dot multiplies the result of triad by streamB.
const streamA, streamB, streamC, streamScale = 0.1, 0.2, 0.3, 0.4

func streamCopy(s *Setup, n int) Work {
	a, c := Filled(s, n, streamA), Zeros[float64](s, n)
	return over(n, kernels.Copy{A: a.View, C: c.View}).with(each(n, 16), checksum(Mean, c), func() { copy(c.Host, a.Host) })
}

func streamMul(s *Setup, n int) Work {
	b, c := Zeros[float64](s, n), Filled(s, n, streamC)
	return over(n, kernels.Mul{B: b.View, C: c.View, Scale: streamScale}).with(each(n, 16), checksum(Mean, b), func() {
		b := b.Host
		for i, x := range c.Host {
			b[i] = streamScale * x
		}
	})
}

func streamAdd(s *Setup, n int) Work {
	a, b, c := Filled(s, n, streamA), Filled(s, n, streamB), Zeros[float64](s, n)
	return over(n, kernels.Add{A: a.View, B: b.View, C: c.View}).with(each(n, 24), checksum(Mean, c), func() {
		a, b, c := a.Host, b.Host, c.Host
		for i := range c {
			c[i] = a[i] + b[i]
		}
	})
}

func triad(s *Setup, n int) Work {
	a, b, c := Zeros[float64](s, n), Filled(s, n, streamB), Filled(s, n, streamC)
	return over(n, kernels.Triad{A: a.View, B: b.View, C: c.View, Scale: streamScale}).with(each(n, 24), checksum(Mean, a), func() {
		a, b, c := a.Host, b.Host, c.Host
		for i := range a {
			a[i] = b[i] + streamScale*c[i]
		}
	})
}

func dot(s *Setup, n int) Work {
	x, y, sum := Filled(s, n, streamB+streamScale*streamC), Filled(s, n, streamB), Zeros[float64](s, 1)
	k := kernels.Dot{X: x.View, Y: y.View, Sum: sum.View}
	w := Work{Kernel: k, Tasks: []queue.Task{queue.Zero(sum.Part()), queue.Over(n, k)}}
	return w.with(each(n, 16), func() float64 { return Mean(sum.All) / float64(n) }, func() {
		total, y := 0.0, y.Host
		for i, x := range x.Host {
			total += x * y[i]
		}
		sum.Host[0] = total
	})
}

func mandelbrot(s *Setup, n int) Work {
	const stepsEach, flopsEach = 47.5, 8 // the mean of a point; of a step
	steps := Zeros[float32](s, product(s, n, n))
	cost := Cost{Items: float64(n * n), Flops: stepsEach * flopsEach * float64(n*n)}
	w := over(n*n, kernels.Mandelbrot{N: n, Steps: steps.View})
	// Orbits at the edge of the set are chaotic: a fused multiply-add can give such a point any count.
	w.Slack = 4 * 256 / cost.Items
	return w.with(cost, checksum(Mean, steps), func() { plain.Mandelbrot(steps.Host, n) })
}

func blackScholes(s *Setup, n int) Work {
	const rate, volatility = 0.02, 0.3
	g := generator(1)
	spot, strike, years := uniform[float32](s, &g, n, 5, 30), uniform[float32](s, &g, n, 1, 100), uniform[float32](s, &g, n, 0.25, 10)
	call, put := Zeros[float32](s, n), Zeros[float32](s, n)
	k := kernels.BlackScholes{Rate: rate, Volatility: volatility, Spot: spot.View, Strike: strike.View, Years: years.View, Call: call.View, Put: put.View}
	return over(n, k).with(each(n, 20), func() float64 { return Mean(call.All) + Mean(put.All) }, func() {
		plain.BlackScholes(call.Host, put.Host, spot.Host, strike.Host, years.Host, rate, volatility)
	})
}

func nBody(s *Setup, n int) Work {
	const softening, flopsEach = 0.01, 20
	g := generator(1)
	column := func() Array[float32] { return uniform[float32](s, &g, n, 0, 1) }
	x, y, z, mass, pull := column(), column(), column(), column(), Zeros[float32](s, n)
	k := kernels.NBody{Softening: softening, X: x.View, Y: y.View, Z: z.View, Mass: mass.View, Pull: pull.View}
	// Each body is so much work that a few make a block.
	w := Work{Kernel: k, Tasks: []queue.Task{queue.Blocks(blocksOf(n, 256), k)}}
	pairs := float64(n) * float64(n)
	return w.with(Cost{Items: pairs, Flops: flopsEach * pairs}, checksum(Mean, pull), func() {
		plain.NBody(pull.Host, x.Host, y.Host, z.Host, mass.Host, softening)
	})
}

func stencil(s *Setup, n int) Work {
	g, cells := generator(1), product(s, n, n, n)
	from, to := uniform[float32](s, &g, cells, 0, 1), Zeros[float32](s, cells)
	return over(cells, kernels.Stencil{N: n, From: from.View, To: to.View}).with(each(cells, 8), checksum(Mean, to), func() {
		plain.Stencil(to.Host, from.Host, n)
	})
}

func histogram(s *Setup, n int) Work {
	g := generator(1)
	data, bins := uniform[uint8](s, &g, n, 0, 256), Zeros[uint32](s, 256)
	k := kernels.Histogram{Data: data.View, Bins: bins.View}
	// A block's share must be long enough to pay for the atomics at its end.
	w := Work{Kernel: k, Tasks: []queue.Task{queue.Zero(bins.Part()), queue.Blocks(blocksOf(n, 1<<16), k)}}
	one := Array[uint32]{View: bins.View.Slice(7, 8), setup: s} // the mean of all is the same for any data
	return w.with(each(n, 1), checksum(Mean, one), func() {
		var counts [256]uint32
		for _, x := range data.Host {
			counts[x]++
		}
		copy(bins.Host, counts[:])
	})
}

func matMul(s *Setup, n int) Work {
	g, cells := generator(1), product(s, n, n)
	a, b, c := uniform[float32](s, &g, cells, 0, 1), uniform[float32](s, &g, cells, 0, 1), Zeros[float32](s, cells)
	k := kernels.MatMul{N: n, A: a.View, B: b.View, C: c.View, Tile: kernels.TileFor(s.Device.Properties(), n)}
	w := Work{Kernel: k, Tasks: []queue.Task{queue.Blocks(k.Blocks(), k)}}
	terms := float64(cells) * float64(n)
	return w.with(Cost{Items: terms, Flops: 2 * terms}, checksum(Mean, c), func() { plain.MatMul(c.Host, a.Host, b.Host, n) })
}

func blocksOf(n, each int) int { return (n + each - 1) / each }
