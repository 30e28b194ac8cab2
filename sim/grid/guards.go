package grid

import (
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel"
)

// planGuards finds the routes across the rank's faces, edges and corners. A
// rank may lie in several ways from another, and gets one message for them all.
func (s *Store[T]) planGuards() {
	g, guard := s.grid, s.shape.Guard
	// Guards that a rank fills by itself travel with the cells beside them.
	wide := g.grown(false, [3]int{guard, guard, guard})
	for n := range Ways {
		peer, ok := g.Neighbour(Way(n))
		if !ok {
			continue
		}
		i := slices.IndexFunc(s.filling, func(r route) bool { return r.peer == peer })
		if i < 0 {
			i, s.filling, s.summing = len(s.filling), append(s.filling, route{peer: peer}), append(s.summing, route{peer: peer})
		}
		// What leaves one way arrives from the opposite one, so in the opposite order.
		fill, sum := &s.filling[i], &s.summing[i]
		fill.out, fill.in = append(fill.out, s.strip(wide, Way(n), -guard)), slices.Insert(fill.in, 0, s.strip(wide, Way(n), guard))
		sum.out, sum.in = append(sum.out, s.strip(s.cells, Way(n), guard)), slices.Insert(sum.in, 0, s.strip(s.cells, Way(n), -guard))
	}
}

// strip narrows a box to so many cells beyond the rank's faces in some way, or
// within them if the number is negative.
func (s *Store[T]) strip(box Box, way [3]int, beyond int) Box {
	for axis, step := range way {
		face := s.cells.Lo[axis]
		if step > 0 {
			face = s.cells.Hi[axis]
		}
		if step != 0 {
			box = box.Range(axis, min(face, face+step*beyond), max(face, face+step*beyond))
		}
	}
	return box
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
func (a Array[T]) Put(data []T, s Seam, first int, cell [3]int, values []T) {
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
// [Store.Finish]. If sewn is set, the cells were written by [Array.Put].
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
	s.send(s.Array, transfer{s.filling, first, n, unpacking})
}

// OpenGuards readies n parts, from first, for a deposit: it clears the guards that stand for other ranks' cells.
func (s *Store[T]) OpenGuards(first, n int) {
	for box := range s.grid.Touched(s.grid.Whole()).Without(s.cells) {
		s.Clear(first, n, box)
	}
}

// StartSums sends what has been deposited in those guards. [Store.Finish] adds it to the cells that they stand for.
func (s *Store[T]) StartSums(first, n int) { s.send(s.Array, transfer{s.summing, first, n, adding}) }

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
