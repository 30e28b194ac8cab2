package grid

import (
	"iter"
	"slices"

	"github.com/guanaco-hpc/guanaco/internal/boxes"
)

// MinShare is the fewest cells that a rank may have along a divided axis. With
// that many, its guards and the window's next plane lie in the rank next to it.
const MinShare = MaxGuard + 1

// A Split divides the box among ranks, by planes that cut right through it.
// Ranks are numbered with x running fastest. The zero Split leaves the box whole.
type Split struct {
	// Cuts has, for each axis, the cells at which the second and later ranks start.
	// Their elements are never changed.
	Cuts [3][]int
	// Rank is this one.
	Rank int
}

// EvenSplit returns the split of cells among so many ranks along each axis.
func EvenSplit(cells, ranks [3]int, rank int) Split {
	s := Split{Rank: rank}
	for axis, n := range ranks {
		for i := 1; i < n; i++ {
			s.Cuts[axis] = append(s.Cuts[axis], cells[axis]*i/n)
		}
	}
	return s
}

// Ranks returns how many lie along each axis.
func (s Split) Ranks() [3]int {
	return [3]int{len(s.Cuts[0]) + 1, len(s.Cuts[1]) + 1, len(s.Cuts[2]) + 1}
}

// Divided reports whether an axis has more than one rank.
func (s Split) Divided(axis int) bool { return len(s.Cuts[axis]) > 0 }

func (s Split) rankAt(place [3]int) int { return Box{Hi: s.Ranks()}.Index(place) }

func (s Split) placeOf(cell [3]int) (place [3]int) {
	for axis, cuts := range s.Cuts {
		place[axis], _ = slices.BinarySearch(cuts, cell[axis]+1)
	}
	return place
}

// Owner returns the rank that has a cell. One beyond the box counts as the nearest within it.
func (s Split) Owner(cell [3]int) int { return s.rankAt(s.placeOf(cell)) }

// share returns the part of whole that a rank has.
func (s Split) share(whole Box, rank int) Box {
	for axis, i := range (Box{Hi: s.Ranks()}).At(rank) {
		if cuts := s.Cuts[axis]; i < len(cuts) {
			whole.Hi[axis] = cuts[i]
		}
		if i > 0 {
			whole.Lo[axis] = s.Cuts[axis][i-1]
		}
	}
	return whole
}

// owners yields, in order, the ranks that have some of a box.
func (s Split) owners(box Box) iter.Seq[int] {
	return func(yield func(int) bool) {
		if box.Count() == 0 {
			return
		}
		first, last := s.placeOf(box.Lo), s.placeOf([3]int{box.Hi[0] - 1, box.Hi[1] - 1, box.Hi[2] - 1})
		for place := range (Box{Lo: first, Hi: [3]int{last[0] + 1, last[1] + 1, last[2] + 1}}).Pieces(1) {
			if !yield(s.rankAt(place.Lo)) {
				return
			}
		}
	}
}

// Own returns the cells of this rank.
func (g *Grid) Own() Box { return g.Split.share(g.Whole(), g.Split.Rank) }

// Wraps reports whether this rank is its own neighbour along an axis.
func (g *Grid) Wraps(axis int) bool { return g.Periodic[axis] && !g.Split.Divided(axis) }

// layout joins only the ends of divided axes, since a rank wraps round the others by itself.
func (g *Grid) layout() boxes.Layout {
	l := boxes.Layout{Ranks: g.Split.Ranks()}
	for axis, periodic := range g.Periodic {
		l.Periodic[axis] = periodic && g.Split.Divided(axis)
	}
	return l
}

// Neighbour returns the rank that lies some way from this one, if there is one and it is another.
func (g *Grid) Neighbour(way [3]int) (rank int, ok bool) {
	return g.layout().Neighbour(g.Split.Rank, way)
}

// Across returns the rank beyond the lower (0) or upper (1) face of this one, as [Grid.Neighbour] does.
func (g *Grid) Across(axis, side int) (rank int, ok bool) {
	var way [3]int
	way[axis] = 2*side - 1
	return g.Neighbour(way)
}

// grown returns this rank's cells, with those faces moved outwards that it
// shares with another rank or, if shared is false, those that it does not.
func (g *Grid) grown(shared bool, by [3]int) Box {
	box := g.Own()
	for axis := range g.Dims {
		if _, ok := g.Across(axis, 0); ok == shared {
			box.Lo[axis] -= by[axis]
		}
		if _, ok := g.Across(axis, 1); ok == shared {
			box.Hi[axis] += by[axis]
		}
	}
	return box
}

// Interior returns those of this rank's cells whose update needs no other
// rank's. Along x it leaves whole vectors outside, which cost no more than a cell.
func (g *Grid) Interior() Box {
	own := g.Own()
	box := g.grown(true, [3]int{-align, -g.Guard, -g.Guard})
	if box.Hi[0] < own.Hi[0] {
		box.Hi[0] = own.Lo[0] + (own.Size()[0]-g.Guard)/align*align
	}
	if box = box.Within(own); box.Count() == 0 {
		return Box{Lo: own.Lo, Hi: own.Lo}
	}
	return box
}

// Touched returns the nodes in which this rank's particles deposit their share
// of a box: its own, and guards that [Store.StartSums] takes to their owners.
func (g *Grid) Touched(box Box) Box {
	reach := g.grown(true, [3]int{g.Guard, g.Guard, g.Guard})
	for axis := range g.Dims {
		if g.Periodic[axis] && g.Split.Divided(axis) {
			box = box.Range(axis, reach.Lo[axis], reach.Hi[axis])
		}
	}
	return box.Within(reach)
}
