package particle

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/shape"
)

// bounce turns a particle back if its move would take it past a reflecting face.
func bounce[T kernel.Float](t tile, cell [3]int32, p *particle[T], move *[3]T) {
	// Stopping short of the face keeps rounding from taking the particle past it.
	const short = 4.0 / quanta
	for axis := range t.layout.Dims {
		for side, face := range [2]int32{t.lo[axis], t.hi[axis]} {
			if !t.layout.Reflects[axis][side] || !t.edge {
				continue
			}
			outward := T(2*side - 1)
			toFace := T(face-cell[axis]) + T(shape.Shift(t.layout.Order)) - outward*short - p.place[axis]
			if outward*move[axis] > max(outward*toFace, 0) {
				move[axis], p.u[axis] = 2*toFace-move[axis], -p.u[axis]
			}
		}
	}
}

// fold adds to one part of a tile's sums the images, in each conducting face, of
// the particles that have deposited it. They have the given sign, but for a
// current towards the face: flow is the axis of the part's current, or -1.
func (s tileSums[T]) fold(b kernel.Block, t tile, part int, sign T, flow int) {
	p := s.layout.depositPatch()
	values := s.values[part*p.count():]
	for axis := range s.layout.Dims {
		stride := [3]int{1, p.size[0], p.size[0] * p.size[1]}[axis]
		for side, face := range [2]int32{t.lo[axis], t.hi[axis]} {
			if !s.layout.Mirrors[axis][side] || !t.edge {
				continue
			}
			// The indices of a node and its image add up to sum.
			sum, sign := 2*(int(face)+p.before[axis]), sign
			if axis == flow {
				sum, sign = sum-1, -sign
			}
			for i := range b.Threads(p.count()) {
				node := i / stride % p.size[axis]
				if image := sum - node; image >= 0 && image < p.size[axis] && (image-node)*(2*side-1) >= 0 {
					grid.Accumulate(&values[i], sign*values[i+(image-node)*stride])
				}
			}
		}
	}
}
