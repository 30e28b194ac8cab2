package boxes

import (
	"iter"

	"github.com/guanaco-hpc/guanaco/kernel"
)

// A Box is the cells from Lo up to but not including Hi.
type Box struct{ Lo, Hi [3]int }

// Size returns the number of cells along each axis.
func (box Box) Size() [3]int {
	return [3]int{box.Hi[0] - box.Lo[0], box.Hi[1] - box.Lo[1], box.Hi[2] - box.Lo[2]}
}

// Count returns the number of cells.
func (box Box) Count() int {
	size := box.Size()
	return size[0] * size[1] * size[2]
}

// Within returns the cells that box shares with another. If there are none, its count is 0.
func (box Box) Within(other Box) Box {
	for axis := range 3 {
		box.Lo[axis] = max(box.Lo[axis], other.Lo[axis])
		box.Hi[axis] = max(min(box.Hi[axis], other.Hi[axis]), box.Lo[axis])
	}
	return box
}

// Range returns box with the indices from lo up to hi along axis.
func (box Box) Range(axis, lo, hi int) Box {
	box.Lo[axis], box.Hi[axis] = lo, hi
	return box
}

// Without yields boxes that make up box less a part of it.
func (box Box) Without(part Box) iter.Seq[Box] {
	return func(yield func(Box) bool) {
		for axis := 2; axis >= 0; axis-- {
			for _, slab := range [2]Box{box.Range(axis, box.Lo[axis], part.Lo[axis]), box.Range(axis, part.Hi[axis], box.Hi[axis])} {
				if slab.Count() > 0 && !yield(slab) {
					return
				}
			}
			box = box.Range(axis, part.Lo[axis], part.Hi[axis])
		}
	}
}

// Plane returns the cells of box whose index along axis is at.
func (box Box) Plane(axis, at int) Box { return box.Range(axis, at, at+1) }

// Bounds returns the arguments of [kernel.Block.Elements3].
func (box Box) Bounds() (lo, hi kernel.Index3) {
	return kernel.Index3{X: box.Lo[0], Y: box.Lo[1], Z: box.Lo[2]}, kernel.Index3{X: box.Hi[0], Y: box.Hi[1], Z: box.Hi[2]}
}

// Index returns the number of a cell of the box, with x running fastest.
func (box Box) Index(cell [3]int) int {
	lo, size := box.Lo, box.Size()
	return ((cell[2]-lo[2])*size[1]+cell[1]-lo[1])*size[0] + cell[0] - lo[0]
}

// At undoes [Box.Index].
func (box Box) At(index int) (cell [3]int) {
	for axis, n := range box.Size() {
		cell[axis], index = box.Lo[axis]+index%n, index/n
	}
	return cell
}

// Pieces yields boxes of at most limit cells, which take the cells in the order of their indices.
func (box Box) Pieces(limit int) iter.Seq[Box] {
	step := box.Size()
	for axis := range step {
		step[axis] = max(min(step[axis], limit), 1)
		limit /= box.Size()[axis]
	}
	return func(yield func(Box) bool) {
		for z := box.Lo[2]; z < box.Hi[2]; z += step[2] {
			for y := box.Lo[1]; y < box.Hi[1]; y += step[1] {
				for x := box.Lo[0]; x < box.Hi[0]; x += step[0] {
					hi := [3]int{min(x+step[0], box.Hi[0]), min(y+step[1], box.Hi[1]), min(z+step[2], box.Hi[2])}
					if !yield(Box{[3]int{x, y, z}, hi}) {
						return
					}
				}
			}
		}
	}
}
