package kernels

import "github.com/guanaco-hpc/guanaco/kernel"

// Mandelbrot counts the steps, up to 256, in which each point of an N × N
// picture of the square from -2-1.5i to 1+1.5i escapes.
type Mandelbrot struct {
	N     int
	Steps kernel.View[float32]
}

// Run implements [kernel.Kernel].
func (k Mandelbrot) Run(b kernel.Block) {
	steps, pixel := k.Steps.In(b), 3/float32(k.N)
	for at := range b.Elements2(kernel.Index2{}, kernel.Index2{X: k.N, Y: k.N}) {
		// The products are rounded, so that the same row lies on the real axis whether or not a device fuses.
		re, im := -2+float32(float32(at.X)*pixel), -1.5+float32(float32(at.Y)*pixel)
		var x, y float32
		var step int32
		for ; step < 256 && x*x+y*y <= 4; step++ {
			x, y = x*x-y*y+re, 2*x*y+im
		}
		steps[at.Y*k.N+at.X] = float32(step)
	}
}

// BlackScholes prices European options.
type BlackScholes struct {
	Rate, Volatility    float32 // per year
	Spot, Strike, Years kernel.View[float32]
	Call, Put           kernel.View[float32]
}

// Options allows approximate division and square roots.
func (BlackScholes) Options() kernel.Options { return kernel.Options{FastMath: true} }

// Run implements [kernel.Kernel].
func (k BlackScholes) Run(b kernel.Block) {
	spots, strikes, years := k.Spot.In(b), k.Strike.In(b), k.Years.In(b)
	call, put := k.Call.In(b), k.Put.In(b)
	drift := k.Rate + k.Volatility*k.Volatility/2
	for i := range b.Elements(len(call)) {
		spot, strike, t := spots[i], strikes[i], years[i]
		spread := k.Volatility * kernel.Sqrt(t)
		d := (kernel.Log(spot/strike) + drift*t) / spread
		n1, n2 := normalCDF(d), normalCDF(d-spread)
		discounted := strike * kernel.Exp(-k.Rate*t)
		call[i] = spot*n1 - discounted*n2
		put[i] = discounted*(1-n2) - spot*(1-n1)
	}
}

// normalCDF is the approximation 26.2.17 of Abramowitz and Stegun.
func normalCDF(x float32) float32 {
	t := 1 / (1 + 0.2316419*kernel.Abs(x))
	density := 0.39894228 * kernel.Exp(-0.5*x*x)
	tail := density * t * (0.31938153 + t*(-0.356563782+t*(1.781477937+t*(-1.821255978+t*1.330274429))))
	if x > 0 {
		return 1 - tail
	}
	return tail
}

// NBody sets Pull to the size of each body's acceleration towards all the others.
type NBody struct {
	Softening     float32 // added to each squared distance
	X, Y, Z, Mass kernel.View[float32]
	Pull          kernel.View[float32]
}

// Options allows an approximate reciprocal square root.
func (NBody) Options() kernel.Options { return kernel.Options{FastMath: true} }

// Run implements [kernel.Kernel].
func (k NBody) Run(b kernel.Block) {
	x, y, z, pull := k.X.In(b), k.Y.In(b), k.Z.In(b), k.Pull.In(b)
	for i := range b.Elements(len(pull)) {
		xi, yi, zi := x[i], y[i], z[i]
		var ax, ay, az float32
		for j, mass := range k.Mass.In(b) {
			dx, dy, dz := x[j]-xi, y[j]-yi, z[j]-zi
			nearness := 1 / kernel.Sqrt(k.Softening+dx*dx+dy*dy+dz*dz)
			strength := mass * nearness * nearness * nearness
			ax += strength * dx
			ay += strength * dy
			az += strength * dz
		}
		pull[i] = kernel.Sqrt(ax*ax + ay*ay + az*az)
	}
}
