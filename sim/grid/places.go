package grid

// Places say where in the lab, in metres, the values of one quantity lie.
type Places struct{ First, Step [3]float64 }

// Places returns those that lie offset cells from each cell's corner.
func (g *Grid) Places(offset [3]float64) Places {
	p := Places{Step: g.Size}
	for axis, cells := range offset {
		p.First[axis] = g.Lab(axis, cells)
	}
	return p
}

// Of returns the place in a cell.
func (p Places) Of(cell [3]int) (x, y, z float64) {
	along := func(axis int) float64 { return p.First[axis] + float64(int32(cell[axis]))*p.Step[axis] }
	return along(0), along(1), along(2)
}

// A Formula is a function of a place in the lab frame, in metres; an axis that
// the box lacks is 0. It runs on the device as part of a kernel, so it is
// written in the kernel language, in a registered package, and its value is a
// constant to the compiler.
type Formula interface {
	At(x, y, z float64) float64
}

// A Signal is a [Formula] that also takes the time, in seconds.
type Signal interface {
	AtTime(x, y, z, t float64) float64
}
