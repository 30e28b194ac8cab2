package particle

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/pusher"
	"github.com/guanaco-hpc/guanaco/sim/shape"
)

// A force is how the fields act on one species.
type force[T kernel.Float] struct {
	// Fields has E and then B, at the same time.
	Fields grid.Array[T]
	// Kick is half the charge-to-mass ratio, times the steps by which momenta advance.
	Kick T
	// Charge is what a particle deposits as it is loaded. That of Ions changes, so their Kick is for a charge of 1.
	Charge T
	Ions   bool `kernel:"const"`
}

// tileFields are the fields of one tile, in the units that a pusher takes.
type tileFields[T kernel.Float] struct {
	layout layout
	values []T // six parts of a field patch
	loaded T   // the force's Charge
	ions   bool
}

// load copies the fields around a tile into the block's memory. Nodes beyond the guards stay zero.
func (f force[T]) load(b kernel.Block, rings [3]ring, t tile) tileFields[T] {
	p := t.layout.fieldPatch()
	values, data := kernel.Shared[T](b, 6*p.count()), f.Fields.Data.In(b)
	below, above := t.layout.Guard, t.layout.Guard
	if t.layout.Nodal {
		below-- // a mean takes the element before
	}
	var corner, lo [3]int
	hi := [3]int{1, 1, 1}
	for axis := range t.layout.Dims {
		corner[axis] = t.origin[axis] - p.before[axis]
		lo[axis] = max(rings[axis].Own[0]-below-corner[axis], 0)
		hi[axis] = min(rings[axis].Own[1]+above-corner[axis], p.size[axis])
	}
	t.layout.eachRow(b, hi[1]-lo[1], hi[2]-lo[2], func(g kernel.Group, j, k int) {
		j, k = lo[1]+j, lo[2]+k
		from := f.Fields.Index(0, [3]int{corner[0] + lo[0], corner[1] + j, corner[2] + k})
		for i := range g.Lanes(hi[0] - lo[0]) {
			for part := range 6 {
				values[p.index(part, lo[0]+i, j, k)] = f.Kick * f.value(t.layout, data, part, from+part*f.Fields.Part+i, t.layout.Dims)
			}
		}
	})
	return tileFields[T]{t.layout, values, f.Charge, f.Ions}
}

// foresee starts to bring some of the fields around a tile into a CPU's cache: all
// of them, once it has been called for each row.
func (f force[T]) foresee(b kernel.Block, t tile, row int) {
	p := t.layout.fieldPatch()
	share := ceilDiv(p.size[1]*p.size[2], t.layout.rows())
	for n := range share {
		line := uint32(min(row*share+n, p.size[1]*p.size[2]-1))
		j, k := int(line%uint32(p.size[1])), int(line/uint32(p.size[1]))
		first := f.Fields.Index(0, [3]int{t.origin[0] - p.before[0], t.origin[1] - p.before[1] + j, t.origin[2] - p.before[2] + k})
		for part := range 6 {
			prefetchRun(f.Fields.Data.In(b), first+part*f.Fields.Part, p.size[0])
		}
	}
}

// prefetchRun starts to bring n elements into the cache, from first, which need not start a line.
func prefetchRun[E any](data []E, first, n int) {
	for i := range ceilDiv(n-1, perLine[E]()) + 1 {
		kernel.Prefetch(data, first+min(i*perLine[E](), n-1))
	}
}

// staggered reports whether a component of E or B lies between the nodes along axis.
func staggered(part, axis int) bool { return (axis == part%3) == (part < 3) }

// value returns element i of a component or, for a nodal gather, its mean on the
// node along the first so many axes.
func (f force[T]) value(l layout, data []T, part, i, axes int) T {
	switch {
	case !l.Nodal || axes == 0:
		return data[i]
	case staggered(part, axes-1):
		return 0.5 * (f.value(l, data, part, i-f.Fields.Stride(axes-1), axes-1) + f.value(l, data, part, i, axes-1))
	}
	return f.value(l, data, part, i, axes-1)
}

// accelerate returns the momentum of a particle in a cell of the tile after the fields have acted.
func (f tileFields[T]) accelerate(cell [3]int32, p particle[T]) pusher.Vector[T] {
	e, b := f.at(cell, p.place)
	if f.ions {
		e, b = e.Scale(f.charge(p)), b.Scale(f.charge(p))
	}
	return pusher.Push(f.layout.Pusher, p.u, e, b)
}

// charge returns that of a particle of the species.
func (f tileFields[T]) charge(p particle[T]) T {
	if f.ions {
		return f.loaded + T(p.freed)
	}
	return f.loaded
}

// at returns the fields at a place in a cell of the tile.
func (f tileFields[T]) at(cell [3]int32, place [3]T) (e, b pusher.Vector[T]) {
	for c := range 3 {
		e[c] = f.interpolate(c, cell, place)
		b[c] = f.interpolate(3+c, cell, place)
	}
	return e, b
}

// interpolate returns one component at a particle. The spline is one order
// lower along the axes on which the component is staggered, as that of the
// current is, so the work done on the particle is what the field loses.
func (f tileFields[T]) interpolate(part int, cell [3]int32, place [3]T) T {
	var order [3]int
	var weights [3]shape.Weights[T]
	for axis := range 3 {
		order[axis] = f.layout.order(axis, staggered(part, axis) && !f.layout.Nodal)
		weights[axis] = shape.At(order[axis], place[axis])
	}
	p := f.layout.fieldPatch()
	var volume T
	for k := range order[2] + 1 {
		var plane T
		for j := range order[1] + 1 {
			var line T
			for i := range order[0] + 1 {
				line += weights[0][i] * f.values[p.index(part, i, int(cell[1])+j, int(cell[2])+k)+int(cell[0])]
			}
			plane += weights[1][j] * line
		}
		volume += weights[2][k] * plane
	}
	return volume
}
