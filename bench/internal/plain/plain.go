// Package plain holds the benchmarks as loops on one goroutine. They are the
// yardstick, and the results that the kernels must give.
package plain

import "math"

// Mandelbrot is kernels.Mandelbrot.
func Mandelbrot(steps []float32, n int) {
	pixel := 3 / float32(n)
	for i := range steps {
		c := complex(-2+float32(float32(i%n)*pixel), -1.5+float32(float32(i/n)*pixel))
		var x, y float32
		step := 0
		for ; step < 256 && x*x+y*y <= 4; step++ {
			x, y = x*x-y*y+real(c), 2*x*y+imag(c)
		}
		steps[i] = float32(step)
	}
}

// BlackScholes is kernels.BlackScholes.
func BlackScholes(call, put, spots, strikes, years []float32, rate, volatility float64) {
	normalCDF := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	for i := range call {
		spot, strike, t := float64(spots[i]), float64(strikes[i]), float64(years[i])
		spread := volatility * math.Sqrt(t)
		d := (math.Log(spot/strike)+rate*t)/spread + spread/2
		discounted := strike * math.Exp(-rate*t)
		price := spot*normalCDF(d) - discounted*normalCDF(d-spread)
		call[i], put[i] = float32(price), float32(price+discounted-spot)
	}
}

// NBody is kernels.NBody.
func NBody(pull, x, y, z, masses []float32, softening float32) {
	for i := range pull {
		var ax, ay, az float32
		for j, mass := range masses {
			dx, dy, dz := x[j]-x[i], y[j]-y[i], z[j]-z[i]
			squared := softening + dx*dx + dy*dy + dz*dz
			strength := mass / (squared * sqrt(squared))
			ax, ay, az = ax+strength*dx, ay+strength*dy, az+strength*dz
		}
		pull[i] = sqrt(ax*ax + ay*ay + az*az)
	}
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// Stencil is kernels.Stencil.
func Stencil(next, u []float32, n int) {
	for z := 1; z < n-1; z++ {
		for y := 1; y < n-1; y++ {
			row := (z*n + y) * n
			for i := row + 1; i < row+n-1; i++ {
				next[i] = 0.4*u[i] + 0.1*(u[i-1]+u[i+1]+u[i-n]+u[i+n]+u[i-n*n]+u[i+n*n])
			}
		}
	}
}

// MatMul is kernels.MatMul.
func MatMul(c, a, b []float32, n int) {
	clear(c)
	for i := range n {
		row := c[i*n:][:n]
		for j, left := range a[i*n:][:n] {
			for column, right := range b[j*n:][:n] {
				row[column] += left * right
			}
		}
	}
}
