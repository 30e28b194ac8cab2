package plain

import (
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/bench/internal/kernels"
)

// Blur is kernels.Blur.
func Blur(to, from []uint8, n int) {
	weights := [5]int{1, 4, 6, 4, 1}
	for y := range n {
		for x := range n {
			sum := 0
			for j, down := range weights {
				for i, across := range weights {
					sum += down * across * int(from[min(max(y+j-2, 0), n-1)*n+min(max(x+i-2, 0), n-1)])
				}
			}
			to[y*n+x] = uint8(sum / 256)
		}
	}
}

// Life is kernels.Life.
func Life(to, from []uint8, n int) {
	for i, alive := range from {
		x, y := i%n, i/n
		neighbours := -alive
		for dy := -1; dy <= 1; dy++ {
			for dx := -1; dx <= 1; dx++ {
				neighbours += from[(y+dy+n)%n*n+(x+dx+n)%n]
			}
		}
		to[i] = 0
		if neighbours == 3 || neighbours == 2 && alive == 1 {
			to[i] = 1
		}
	}
}

// KMeans is kernels.KMeans.
func KMeans(labels []int32, points, centres []float32, dims int) {
	for i := range labels {
		least := float32(math.MaxFloat32)
		for c := range len(centres) / dims {
			var distance float32
			for d, x := range points[i*dims:][:dims] {
				gap := x - centres[c*dims+d]
				distance += gap * gap
			}
			if distance < least {
				labels[i], least = int32(c), distance
			}
		}
	}
}

// Softmax is kernels.Softmax.
func Softmax(to, from []float32, columns int) {
	for first := 0; first < len(from); first += columns {
		row, out := from[first:][:columns], to[first:][:columns]
		highest, sum := slices.Max(row), float32(0)
		for c, x := range row {
			out[c] = float32(math.Exp(float64(x - highest)))
			sum += out[c]
		}
		for c := range out {
			out[c] /= sum
		}
	}
}

// Photons is kernels.Photons.
func Photons(fates []uint32, n int, thickness, albedo float32) {
	fate := func(random kernels.Xorshift) int {
		for depth, cosine := float32(0), float32(1); ; cosine = 2*random.Next() - 1 {
			depth -= cosine * float32(math.Log(float64(random.Next())))
			switch {
			case depth < 0:
				return kernels.Reflected
			case depth > thickness:
				return kernels.Transmitted
			case random.Next() > albedo:
				return kernels.Absorbed
			}
		}
	}
	clear(fates)
	for i := range n {
		fates[fate(kernels.NewXorshift(i))]++
	}
}
