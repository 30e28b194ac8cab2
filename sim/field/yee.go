package field

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/grid"
)

// yee adds the curl of B to E or, if Magnetic, takes the curl of E from B.
type yee[T kernel.Float] struct {
	Dims     int        `kernel:"const"`
	Periodic [3]bool    `kernel:"const"`
	Magnetic bool       `kernel:"const"`
	Stencils [3]stencil `kernel:"const"`
	Fields   grid.Array[T]
	Seam     grid.Seam
	Layers   [3]layers[T]
	Box      grid.Box
	Courant  [3]T
	// Whole asks for the mean of the old and the new B too.
	Whole bool
}

// yee returns the kernel that advances E or B by a fraction of a step.
func (s *Solver[T]) yee(magnetic bool, fraction float64) yee[T] {
	k := yee[T]{Dims: s.grid.Dims, Periodic: s.grid.Periodic, Magnetic: magnetic, Fields: s.Array, Seam: s.grid.Seam()}
	if magnetic {
		k.Stencils = s.method.stencils(s.grid.Courant[:s.grid.Dims])
	}
	for axis, a := range s.absorbers {
		k.Courant[axis] = T(fraction * s.grid.Courant[axis])
		k.Layers[axis] = a.layers(magnetic)
	}
	return k
}

// Options flushes denormals, which fill the box ahead of any pulse and are slow on many CPUs.
func (yee[T]) Options() kernel.Options { return kernel.Options{FastMath: true} }

func (k yee[T]) Run(b kernel.Block) {
	data, part := k.Fields.Data.In(b), E
	if k.Magnetic {
		part = LeadingB
	}
	for at := range b.Elements3(k.Box.Bounds()) {
		cell := grid.Cell(at)
		curl := k.curl(b, data, cell)
		var values, means [3]T
		for c := range 3 {
			old := data[k.Fields.Index(part+c, cell)]
			switch {
			case k.Magnetic:
				values[c], means[c] = old-curl[c], old-0.5*curl[c]
			case !k.onWall(c, cell):
				values[c] = old + curl[c]
			}
		}
		grid.Put(k.Fields, data, k.Seam, part, cell, values[:])
		if k.Magnetic && k.Whole {
			grid.Put(k.Fields, data, k.Seam, B, cell, means[:])
		}
	}
}

// curl returns that of the other field in a cell, times the step.
func (k yee[T]) curl(b kernel.Block, data []T, cell [3]int) [3]T {
	var curl [3]T
	for axis := range k.Dims {
		u, v := (axis+1)%3, (axis+2)%3
		slopes := [2]T{k.slope(data, u, axis, cell), k.slope(data, v, axis, cell)}
		slopes = k.Layers[axis].stretch(b, slopes, axis, cell)
		curl[v] += slopes[0]
		curl[u] -= slopes[1]
	}
	return curl
}

// slope returns the derivative along axis of component c of the field whose curl is wanted.
func (k yee[T]) slope(data []T, c, axis int, cell [3]int) T {
	next := k.Fields.Stride(axis)
	if k.Magnetic {
		return k.Courant[axis] * k.widened(data, k.Fields.Index(E+c, cell), axis)
	}
	i := k.Fields.Index(LeadingB+c, cell)
	return k.Courant[axis] * (data[i] - data[i-next])
}

// widened returns the difference along axis from element i to the next, by the method's stencil.
func (k yee[T]) widened(data []T, i, axis int) T {
	s, next := k.Stencils[axis], k.Fields.Stride(axis)
	beside := func(by int) T { return data[i+by+next] - data[i+by] + (data[i-by+next] - data[i-by]) }
	sum := T(s.own()) * (data[i+next] - data[i])
	if s.Far != 0 {
		sum += T(s.Far) * (data[i+2*next] - data[i-next])
	}
	for other, weight := range s.Side {
		if weight != 0 {
			sum += T(weight) * beside(k.Fields.Stride(other))
		}
	}
	if u, v := k.Fields.Stride((axis+1)%3), k.Fields.Stride((axis+2)%3); s.Corner != 0 {
		sum += T(s.Corner) * (beside(u+v) + beside(u-v))
	}
	return sum
}

// onWall reports whether component c of E lies in a lower face, which conducts
// even behind an absorber. In an upper one it lies in the guards, and stays zero.
func (k yee[T]) onWall(c int, cell [3]int) bool {
	var on bool
	for axis := range k.Dims {
		on = on || axis != c && !k.Periodic[axis] && cell[axis] == 0
	}
	return on
}
