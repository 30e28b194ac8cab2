package bench

import (
	"github.com/guanaco-hpc/guanaco/bench/internal/kernels"
	"github.com/guanaco-hpc/guanaco/bench/internal/plain"
	"github.com/guanaco-hpc/guanaco/queue"
)

// newcomers returns the kernels that nobody has tuned. testdata/openmp.c has the same loops.
func newcomers() []Benchmark {
	return []Benchmark{
		{Name: "blur", Sizes: []int{64, 333, 2048}, Prepare: blur},
		{Name: "life", Sizes: []int{64, 333, 2048}, Prepare: life},
		{Name: "kmeans", Sizes: []int{1 << 10, 30011, 1 << 19}, Tolerance: 1e-4, Prepare: kMeans},
		{Name: "softmax", Sizes: []int{16, 333, 8192}, Tolerance: 1e-4, Prepare: softmax},
		{Name: "photons", Sizes: []int{1 << 10, 30011, 1 << 19}, Tolerance: 1e-4, Prepare: photons},
		{Name: "bounce", Sizes: []int{1 << 10, 30011, 1 << 21}, Tolerance: 1e-4, Prepare: bounce},
	}
}

// images returns a random square of numbers below a limit, and one of zeros.
func images(s *Setup, n int, limit float32) (from, to Array[uint8]) {
	g, cells := generator(1), product(s, n, n)
	return uniform[uint8](s, &g, cells, 0, limit), Zeros[uint8](s, cells)
}

func blur(s *Setup, n int) Work {
	from, to := images(s, n, 256)
	k := kernels.Blur{N: n, From: from.View, To: to.View}
	return over(n*n, k).with(each(n*n, 2), checksum(Hash, to), func() { plain.Blur(to.Host, from.Host, n) })
}

func life(s *Setup, n int) Work {
	from, to := images(s, n, 2)
	k := kernels.Life{N: n, From: from.View, To: to.View}
	return over(n*n, k).with(each(n*n, 2), checksum(Hash, to), func() { plain.Life(to.Host, from.Host, n) })
}

func kMeans(s *Setup, n int) Work {
	const dims, clusters = 8, 16
	g := generator(1)
	centres, points := uniform[float32](s, &g, clusters*dims, 0, 1), uniform[float32](s, &g, product(s, n, dims), 0, 1)
	labels := Zeros[int32](s, n)
	k := kernels.KMeans{Dims: dims, Points: points.View, Centres: centres.View, Labels: labels.View}
	cost := each(n, 4*dims+4)
	cost.Flops = 3 * dims * clusters * cost.Items
	w := over(n, k)
	w.Slack = 2 * clusters / cost.Items // one point between two centres
	return w.with(cost, checksum(Weighted, labels), func() { plain.KMeans(labels.Host, points.Host, centres.Host, dims) })
}

func softmax(s *Setup, rows int) Work {
	const columns = 500
	g, n := generator(1), product(s, rows, columns)
	from, to := uniform[float32](s, &g, n, 0, 8), Zeros[float32](s, n)
	k := kernels.Softmax{Columns: columns, From: from.View, To: to.View}
	return over(rows, k).with(each(n, 8), checksum(Weighted, to), func() { plain.Softmax(to.Host, from.Host, columns) })
}

func photons(s *Setup, n int) Work {
	const thickness, albedo = 4, 0.9
	fates := Zeros[uint32](s, 3)
	k := kernels.Photons{N: n, Thickness: thickness, Albedo: albedo, Fates: fates.View}
	w := Work{Kernel: k, Tasks: []queue.Task{queue.Zero(fates.Part()), queue.Over(n, k)}}
	w.Slack = 1 // one photon at a face
	return w.with(each(n, 0), checksum(Weighted, fates), func() { plain.Photons(fates.Host, n, thickness, albedo) })
}

func bounce(s *Setup, n int) Work {
	const step, ballBytes = 0.125, 32
	g := generator(1)
	from, to := Make(s, n, func(int) (b kernels.Ball) {
		for axis := range 3 {
			b.Place[axis], b.Velocity[axis] = g.next(), 2*g.next()-1
		}
		b.Drag = g.next()
		return b
	}), Zeros[kernels.Ball](s, n)
	figures := func(yield func(int, float32) bool) {
		for i, b := range to.All {
			if !yield(i, b.Place[0]+b.Place[1]+b.Place[2]+b.Velocity[0]+b.Velocity[1]+b.Velocity[2]+b.Drag+float32(b.Bounces)) {
				return
			}
		}
	}
	k := kernels.Bounce{Step: step, From: from.View, To: to.View}
	return over(n, k).with(each(n, 2*ballBytes), func() float64 { return Weighted(figures) }, func() {
		for i, ball := range from.Host {
			to.Host[i] = ball.Moved(step)
		}
	})
}
