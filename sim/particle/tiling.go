package particle

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/shape"
)

// A ring is a rank's tiles along one axis. They stay where they are in the lab
// frame: when the window has passed one, its storage serves a new one at the
// front, and no particle moves.
type ring struct {
	// Cells and Periodic are those of the whole box.
	Cells    int
	Periodic bool
	// There are so many Tiles, which span Length cells.
	Tiles, Length int
	// Start is the cell of the box, at or before the rank's first, at which the
	// first tile starts, and Turn that tile's place in storage.
	Start, Turn int
	// Own is the rank's cells, and Home the assignment cells whose particles it keeps.
	Own, Home [2]int
}

// A tiling says where the tiles are at one step, and which of them a launch covers.
type tiling struct {
	Layout layout `kernel:"const"`
	Rings  [3]ring
	Span   grid.Box // of tiles
}

func newTiling(l layout, g *grid.Grid) tiling {
	t, own := tiling{Layout: l}, g.Own()
	for axis, width := range l.Tile {
		lo, hi := own.Lo[axis], own.Hi[axis]
		r := ring{Cells: g.Cells[axis], Periodic: g.Periodic[axis], Start: lo, Own: [2]int{lo, hi}}
		for side, beyond := range [2]int{-2 * rowCells, 2 * rowCells} {
			if r.Home[side] = r.Own[side]; !l.Divided[axis] || !r.Periodic && r.Own[side] == side*r.Cells {
				r.Home[side] += beyond
			}
		}
		switch {
		case g.Window.Sign != 0 && g.Window.Axis == axis:
			// The cell that the window has just left keeps its particles until the next push.
			r.Tiles = ceilDiv(hi-lo+2, width) + 1
			corner := g.Window.Corner[axis]
			r.Start = lo - 1 - modulo(corner+lo-1, width)
			r.Turn = modulo((corner+r.Start)/width, r.Tiles)
		case !r.Periodic && hi == r.Cells && shape.Shift(l.Order) != 0:
			r.Tiles = ceilDiv(hi-lo+1, width)
		default:
			r.Tiles = ceilDiv(hi-lo, width)
		}
		if r.Length = r.Tiles * width; g.Wraps(axis) {
			r.Length = r.Cells
		}
		t.Rings[axis], t.Span.Hi[axis] = r, r.Tiles
	}
	return t
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func modulo(a, b int) int { return (a%b + b) % b }

// closed reports whether the last tile along an axis adjoins the first.
func (t tiling) closed(axis int) bool { return !t.Layout.Divided[axis] && t.Rings[axis].Periodic }

// over makes the span the tiles that hold a box of cells. Beyond the rank's
// cells they are imaginary, and have no storage.
func (t tiling) over(box grid.Box) tiling {
	for axis, r := range t.Rings {
		width, lo, hi := t.Layout.Tile[axis], box.Lo[axis]-r.Start, box.Hi[axis]-r.Start
		t.Span = t.Span.Range(axis, (lo-modulo(lo, width))/width, (hi+modulo(-hi, width))/width)
	}
	return t
}

// around narrows the span to the tiles within margin cells of a box. It leaves periodic axes whole.
func (t tiling) around(box grid.Box, margin int) tiling {
	for axis, r := range t.Rings {
		if box = box.Range(axis, box.Lo[axis]-margin, box.Hi[axis]+margin); r.Periodic {
			box = box.Range(axis, r.Own[0], r.Own[1])
		}
	}
	t.Span = t.Span.Within(t.over(box).Span)
	return t
}

// A stretch is where a tile lies along one axis.
type stretch struct {
	origin int // its first cell in the box
	size   int // less than the layout's in the last tile of a closed ring
	slot   int // its place in the ring's storage
}

// stretch returns the tile at a position along axis. One past the ends is the
// image of a tile from the other end, which means something only in a closed ring.
func (t tiling) stretch(axis, position int) stretch {
	r, width := t.Rings[axis], t.Layout.Tile[axis]
	if axis >= t.Layout.Dims {
		return stretch{size: 1}
	}
	origin := r.Start
	for ; position < 0; position += r.Tiles {
		origin -= r.Length
	}
	for ; position >= r.Tiles; position -= r.Tiles {
		origin += r.Length
	}
	s := stretch{origin + position*width, min(width, r.Length-position*width), position + r.Turn}
	if s.slot >= r.Tiles {
		s.slot -= r.Tiles
	}
	return s
}

// slot returns the place in storage of the tile with the given stretches.
func (t tiling) slot(x, y, z stretch) int {
	return (z.slot*t.Rings[1].Tiles+y.slot)*t.Rings[0].Tiles + x.slot
}

// A tile is what a block knows of its own.
type tile struct {
	layout                 layout
	slot                   int
	position, origin, size [3]int
	// previous is the size of the tile before this one along each axis.
	previous [3]int32
	// lo and hi are the assignment cells, counted from origin, in which the faces
	// of the box lie. edge says whether a particle of this tile can touch one.
	lo, hi [3]int32
	edge   bool
	// home is the ring's, counted from origin.
	home [3][2]int32
}

// tile returns the one that a block works on.
func (t tiling) tile(block int) tile {
	own, span := tile{layout: t.Layout}, t.Span.Size()
	reach := 1 + shape.Reach(t.Layout.Order)
	var stretches [3]stretch
	for axis := range 3 {
		own.position[axis] = t.Span.Lo[axis] + block%span[axis]
		block /= span[axis]
		s := t.stretch(axis, own.position[axis])
		stretches[axis], own.origin[axis], own.size[axis] = s, s.origin, s.size
		own.previous[axis] = int32(t.stretch(axis, own.position[axis]-1).size)
		own.lo[axis], own.hi[axis] = -2, int32(s.size+1)
		r := t.Rings[axis]
		own.home[axis] = [2]int32{int32(r.Home[0] - s.origin), int32(r.Home[1] - s.origin)}
		if !r.Periodic {
			own.lo[axis], own.hi[axis] = int32(-s.origin), int32(r.Cells-s.origin)
			own.edge = own.edge || s.origin <= reach || r.Cells-s.origin <= s.size+reach
		}
	}
	own.slot = t.slot(stretches[0], stretches[1], stretches[2])
	return own
}

// box returns the whole box as one tile, with only what [outside] and [describer.describe] need.
func (t tiling) box() tile {
	whole := tile{layout: t.Layout, edge: true}
	for axis, r := range t.Rings {
		if whole.hi[axis] = int32(r.Cells); r.Periodic {
			whole.lo[axis], whole.hi[axis] = -1, int32(r.Cells+1)
		}
	}
	return whole
}

// locate returns the tile that has a cell of the box, and the cell within it.
func (t tiling) locate(cell [3]int32) (slot int32, local [3]int32) {
	for axis := t.Layout.Dims - 1; axis >= 0; axis-- {
		r, width := t.Rings[axis], uint32(t.Layout.Tile[axis])
		from := uint32(cell[axis] - int32(r.Start))
		place := int32(from/width) + int32(r.Turn)
		if place >= int32(r.Tiles) {
			place -= int32(r.Tiles)
		}
		slot, local[axis] = slot*int32(r.Tiles)+place, int32(from%width)
	}
	return slot, local
}

// beyond returns -1 or 1 for a cell, counted from the tile's origin, whose
// particles belong to the rank before or after this one along an axis, and else 0.
func (t tile) beyond(axis int, cell int32) int32 {
	switch {
	case !t.layout.Divided[axis]:
		return 0
	case cell < t.home[axis][0]:
		return -1
	case cell >= t.home[axis][1]:
		return 1
	}
	return 0
}

// foreign reports whether the particles of a cell belong to another rank.
func (t tile) foreign(cell [3]int32) bool {
	return t.beyond(0, cell[0])|t.beyond(1, cell[1])|t.beyond(2, cell[2]) != 0
}

// outside reports whether a place in a cell of the tile, or next to it, is past a face of the box.
func outside[T kernel.Float](t tile, cell [3]int32, place [3]T) bool {
	var past bool
	if t.edge {
		for axis := range t.layout.Dims {
			// Taking the half cell into the index makes one comparison of each face.
			at := cell[axis]
			if shift := T(shape.Shift(t.layout.Order)); shift != 0 && place[axis] < shift {
				at--
			}
			past = past || at < t.lo[axis] || at >= t.hi[axis]
		}
	}
	return past
}

// address returns the tag of a particle that has left its row for the given
// cell, and whether it has left the tile too, or the rank.
func (t tile) address(cell [3]int32) (tag int32, far bool) {
	l := t.layout
	if t.foreign(cell) {
		return l.exitTag(cell), true
	}
	direction, weight := int32(l.directions()/2), int32(1)
	for axis := range l.Dims {
		switch {
		case cell[axis] < 0:
			cell[axis], direction = t.previous[axis]-1, direction-weight
		case cell[axis] >= int32(t.size[axis]):
			cell[axis], direction = 0, direction+weight
		}
		weight *= 3
	}
	return l.tag(direction, cell), direction != int32(l.directions()/2)
}
