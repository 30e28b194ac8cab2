package grid

import "github.com/guanaco-hpc/guanaco/kernel"

// Mirror fills the guards of one part behind each conducting face with its
// image. Along an axis on which the part lies between the nodes it is even, as
// the normal E and the tangential B are, and along any other it is odd.
func (s *Store[T]) Mirror(part int, offset [3]float64) {
	for axis := range s.grid.Dims {
		for side, face := range [2]int{0, s.grid.Cells[axis]} {
			if _, shared := s.grid.Across(axis, side); shared || !s.grid.Mirrors[axis][side] {
				continue
			}
			k := mirror[T]{Array: s.From(part), Guards: s.padded, Axis: axis, Sum: 2 * face, Sign: -1}
			if offset[axis] != 0 {
				k.Sum, k.Sign = 2*face-1, 1
			}
			if side == 0 {
				k.Guards.Hi[axis] = 0
			} else {
				k.Guards.Lo[axis] = k.Sum/2 + 1
			}
			s.Launch(k.Guards, k)
		}
	}
}

// mirror gives each guard the value of the cell whose index along Axis adds up to Sum with its own.
type mirror[T kernel.Float] struct {
	Array  Array[T]
	Guards Box
	Axis   int `kernel:"const"`
	Sum    int
	Sign   T
}

func (k mirror[T]) Run(b kernel.Block) {
	data := k.Array.Data.In(b)
	for at := range b.Elements3(k.Guards.Bounds()) {
		image := Cell(at)
		image[k.Axis] = k.Sum - image[k.Axis]
		data[k.Array.Index(0, Cell(at))] = k.Sign * data[k.Array.Index(0, image)]
	}
}
