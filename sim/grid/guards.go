package grid

import "github.com/guanaco-hpc/guanaco/kernel"

// planGuards plans the transfers across the rank's faces, edges and corners.
func (s *Store[T]) planGuards() {
	g, n := s.grid, s.shape.Guard
	guard := [3]int{n, n, n}
	// Guards that a rank fills by itself travel with the cells beside them.
	s.filling = g.layout().Rim(g.Split.Rank, s.cells, g.grown(false, guard), guard)
	s.summing = g.layout().Rim(g.Split.Rank, s.cells, s.cells, [3]int{-n, -n, -n})
}

// FillGuards brings the guards of n parts, from first, up to date, but for those of [Store.Mirror].
func (s *Store[T]) FillGuards(first, n int) {
	s.StartGuards(first, n, false)
	s.Finish()
}

// A Seam lets a kernel fill the guards along x as it writes the cells. A pass of
// their own would fetch two cache lines of every row again.
type Seam struct {
	// Guard is 0 for a grid that has no seam.
	Guard int `kernel:"const"`
	Cells int
}

// Seam returns that of a grid whose rows wrap around.
func (g *Grid) Seam() Seam {
	if !g.Wraps(0) || g.Cells[0] < g.Guard {
		return Seam{}
	}
	return Seam{g.Guard, g.Cells[0]}
}

// Put stores values in a cell, as the parts from first, and in its images across a seam. data is the array's.
func Put[T kernel.Float](a Array[T], data []T, s Seam, first int, cell [3]int, values []T) {
	put := func(shift int) {
		for part, value := range values {
			data[a.Index(first+part, cell)+shift] = value
		}
	}
	put(0)
	if s.Guard > 0 && cell[0] < s.Guard {
		put(s.Cells)
	}
	if s.Guard > 0 && cell[0] >= s.Cells-s.Guard {
		put(-s.Cells)
	}
}

// StartGuards is [Store.FillGuards], except that the cells of other ranks arrive with
// [Store.Finish]. If sewn is set, the cells were written by [Put].
func (s *Store[T]) StartGuards(first, n int, sewn bool) {
	// It goes axis by axis, so edges and corners follow from the faces.
	for axis := range s.grid.Dims {
		if !s.grid.Wraps(axis) || axis == 0 && sewn && s.grid.Seam() != (Seam{}) {
			continue
		}
		k := wrap[T]{Array: s.From(first), Parts: n, Guard: s.shape.Guard, Face: s.padded.Plane(axis, 0)}
		cells, stride := s.cells.Hi[axis], s.Stride(axis)
		for i := range k.Guard {
			k.To[2*i], k.From[2*i] = (-1-i)*stride, (cells-1-i%cells)*stride
			k.To[2*i+1], k.From[2*i+1] = (cells+i)*stride, i%cells*stride
		}
		s.Launch(k.Face, k)
	}
	s.send(s.Array, transfer{plan: &s.filling, first: first, n: n})
}

// OpenGuards readies n parts, from first, for a deposit: it clears the guards that stand for other ranks' cells.
func (s *Store[T]) OpenGuards(first, n int) {
	for box := range s.grid.Touched(s.grid.Whole()).Without(s.cells) {
		s.Clear(first, n, box)
	}
}

// StartSums sends what has been deposited in those guards. [Store.Finish] adds it to the cells that they stand for.
func (s *Store[T]) StartSums(first, n int) {
	s.send(s.Array, transfer{plan: &s.summing, first: first, n: n, adds: true})
}

// Sum is [Store.StartSums] and [Store.Finish].
func (s *Store[T]) Sum(first, n int) {
	s.StartSums(first, n)
	s.Finish()
}

// wrap copies planes of cells, which lie at the given distances from Face.
type wrap[T kernel.Float] struct {
	Array    Array[T]
	Parts    int
	Face     Box
	To, From [2 * MaxGuard]int
	Guard    int `kernel:"const"`
}

func (k wrap[T]) Run(b kernel.Block) {
	data := k.Array.Data.In(b)
	for at := range b.Elements3(k.Face.Bounds()) {
		for part := range k.Parts {
			i := k.Array.Index(part, Cell(at))
			for plane := range 2 * k.Guard {
				data[i+k.To[plane]] = data[i+k.From[plane]]
			}
		}
	}
}
