package bench

import (
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// everyCopy returns each kind of copy and fill. The size is about how many float32 move.
func everyCopy() []Benchmark {
	sizes := []int{1 << 10, 100_003, 1 << 23}
	all := []Benchmark{
		{Name: "upload-pinned", Sizes: sizes, Prepare: transfer(line, pinned, onDevice)},
		{Name: "download-pinned", Sizes: sizes, Prepare: transfer(line, onDevice, pinned)},
		{Name: "zero", Sizes: sizes, Prepare: fill(line, 0)},
	}
	for _, s := range []struct {
		suffix string
		shape  shape
		sizes  []int
	}{{"", line, sizes}, {"-2d", square, sizes}, {"-3d", cube, sizes}, {"-thin", slab, []int{1 << 10, 100_003, 1 << 20}}} {
		all = append(all,
			Benchmark{Name: "upload" + s.suffix, Sizes: s.sizes, Prepare: transfer(s.shape, pageable, onDevice)},
			Benchmark{Name: "download" + s.suffix, Sizes: s.sizes, Prepare: transfer(s.shape, onDevice, pageable)},
			Benchmark{Name: "device" + s.suffix, Sizes: s.sizes, Prepare: transfer(s.shape, onDevice, onDevice)},
			Benchmark{Name: "fill" + s.suffix, Sizes: s.sizes, Prepare: fill(s.shape, 1.5)},
		)
	}
	return all
}

// A box is the first corner of a dense array: size is its own extent, and whole the array's.
type box struct{ size, whole kernel.Index3 }

// A shape makes a box of about n elements.
type shape func(n int) box

func padded(x, y, z, gap int) box {
	return box{kernel.Index3{X: x, Y: y, Z: z}, kernel.Index3{X: x + gap, Y: y + min(gap, z-1, 1), Z: z}}
}

func root(n int, degree float64) int { return max(1, int(math.Round(math.Pow(float64(n), 1/degree)))) }

func line(n int) box   { return padded(n, 1, 1, 0) }
func square(n int) box { return padded(root(n, 2), root(n, 2), 1, 3) }
func cube(n int) box   { return padded(root(n, 3), root(n, 3), root(n, 3), 3) }

// slab is two elements thick along X, as a halo is.
func slab(n int) box { return padded(2, root(n/2, 2), root(n/2, 2), 14) }

func (b box) layout() kernel.Layout { return kernel.Dense(b.whole.X, b.whole.Y, b.whole.Z) }
func (b box) cost(bytes int) Cost   { return each(b.size.X*b.size.Y*b.size.Z, bytes) }
func (b box) isLine() bool          { return b.size == b.whole }

func (b box) view(a Array[float32]) kernel.View3[float32] {
	return kernel.NewView3(a.View, b.layout()).Sub(kernel.Index3{}, b.size)
}

func (b box) slice(s []float32) kernel.Slice3[float32] {
	return kernel.NewSlice3(s, b.layout()).Sub(kernel.Index3{}, b.size)
}

// rows yields the index at which each row starts.
func (b box) rows(yield func(int) bool) {
	for z := range b.size.Z {
		for y := range b.size.Y {
			if !yield((z*b.whole.Y + y) * b.whole.X) {
				return
			}
		}
	}
}

// A place makes one end of a copy. On the host, its array has Host and no View.
type place func(s *Setup, n int, at func(int) float32) Array[float32]

func onDevice(s *Setup, n int, at func(int) float32) Array[float32] { return Make(s, n, at) }

func pageable(s *Setup, n int, at func(int) float32) Array[float32] {
	if room := s.Device.Properties().MemoryBytes; room > 0 && int64(n) > room/4 {
		s.Check(acc.ErrOutOfMemory) // make would end the process
	}
	return onHost(make([]float32, n), at)
}

func pinned(s *Setup, n int, at func(int) float32) Array[float32] {
	p, err := acc.AllocPinned[float32](s.Device, n)
	s.Check(err)
	s.Defer(p.Free)
	return onHost(p.Data, at)
}

func onHost(data []float32, at func(int) float32) Array[float32] {
	for i := range data {
		data[i] = at(i)
	}
	return Array[float32]{Host: data}
}

func transfer(shape shape, from, to place) func(*Setup, int) Work {
	return func(s *Setup, n int) Work {
		b := shape(n)
		n = product(s, b.whole.X, b.whole.Y, b.whole.Z)
		src, dst := from(s, n, func(i int) float32 { return float32(i + 1) }), to(s, n, func(int) float32 { return -1 })
		w, sum := Work{Tasks: []queue.Task{b.copyTask(dst, src)}}, checksum(Hash, dst)
		if dst.setup == nil {
			sum = func() float64 { return Hash(slices.All(dst.Host)) }
		}
		return w.with(b.cost(8), sum, func() {
			for at := range b.rows {
				copy(dst.Host[at:][:b.size.X], src.Host[at:])
			}
		})
	}
}

// copyTask returns the task that suits the two ends. Those for two axes are the same as those for three.
func (b box) copyTask(dst, src Array[float32]) queue.Task {
	switch up, down := src.setup == nil, dst.setup == nil; {
	case up && b.isLine():
		return queue.Upload(dst.Part(), src.Host)
	case up:
		return queue.Upload3(b.view(dst), b.slice(src.Host))
	case down && b.isLine():
		return queue.Download(dst.Host, src.Part())
	case down:
		return queue.Download3(b.slice(dst.Host), b.view(src))
	case b.isLine():
		return queue.Copy(dst.Part(), src.Part())
	}
	return queue.Copy3(b.view(dst), b.view(src))
}

func fill(shape shape, value float32) func(*Setup, int) Work {
	return func(s *Setup, n int) Work {
		b := shape(n)
		dst := Filled[float32](s, product(s, b.whole.X, b.whole.Y, b.whole.Z), -1)
		task, plain := queue.Fill3(b.view(dst), value), func() {
			for at := range b.rows {
				row := dst.Host[at:][:b.size.X]
				for i := range row {
					row[i] = value
				}
			}
		}
		if value == 0 {
			task, plain = queue.Zero(dst.Part()), func() { clear(dst.Host) }
		} else if b.isLine() {
			task = queue.Fill(dst.Part(), value)
		}
		return Work{Tasks: []queue.Task{task}}.with(b.cost(4), checksum(Hash, dst), plain)
	}
}
