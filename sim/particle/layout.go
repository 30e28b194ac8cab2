package particle

import (
	"math/bits"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/pusher"
	"github.com/guanaco-hpc/guanaco/sim/shape"
)

// rowCells is the most cells in a row.
const rowCells = 16

// Methods say how particles and the grid see each other.
type Methods struct {
	// Order is that of the particles' spline.
	Order  int
	Pusher pusher.Method
	// Nodal gathers fields from their means on the nodes, which conserves
	// momentum. Otherwise they are gathered where they lie, which conserves energy.
	Nodal bool
	// Esirkepov deposits a step's path whole. Otherwise it is split where it
	// leaves its cell, and each piece deposited in that way: EZ.
	Esirkepov bool
}

// Guards returns the number of guard cells that the methods need, in a box that ranks divide or in one that is whole.
func (m Methods) Guards(divided bool) int {
	// The plane of an upper face is the first guard, and a nodal mean takes the element before its node.
	guards := max(2, shape.Reach(m.Order)+1)
	if divided {
		guards = max(guards, m.border())
	}
	return guards
}

// border returns how many nodes beyond a tile its particles deposit in.
func (m Methods) border() int { return 1 + m.Order - shape.Reach(m.Order) }

// A layout is the part of a tiling that kernels take as constant.
type layout struct {
	Methods
	// Dims, Guard, Mirrors and Reflects are the grid's.
	Dims, Guard       int
	Mirrors, Reflects [3][2]bool
	// Divided is set along an axis that has more than one rank.
	Divided [3]bool
	// Tile is the number of cells in a tile along each axis, a power of two.
	Tile [3]int
	// Groups is the number of groups that share the rows of a tile.
	Groups int
	// Batch is the number of particles that a list collects before it is worth emptying.
	Batch int
	// ByCell sums a row's current cell by cell before it goes to the patch. That
	// suits a CPU, where one long addition is cheaper than many short ones.
	ByCell bool
	// Arrivals is the number of particles that a sorter takes at a time.
	Arrivals int
}

// newLayout picks the largest tile that suits the grid and the device, for
// numbers of the given size in bytes.
func newLayout(g *grid.Grid, m Methods, size int, device acc.Properties) layout {
	l := layout{
		Methods: m, Dims: g.Dims, Guard: g.Guard, Mirrors: g.Mirrors, Reflects: g.Reflects,
		Tile: [3]int{rowCells, 1, 1}, Groups: 4, Batch: 1,
	}
	for axis := range l.Divided {
		l.Divided[axis] = g.Split.Divided(axis)
	}
	if device.Kind == acc.CPU && !device.Asynchronous {
		l.Groups, l.Batch, l.ByCell = 1, device.GroupWidth, true
		if device.GroupWidth > 1 {
			l.Tile[0] = min(l.Tile[0], 2*device.GroupWidth) // as far as a permute reaches
		}
	}
	for axis := 1; axis < g.Dims; axis++ {
		l.Tile[axis] = min([...]int{2: 32, 3: 8}[g.Dims], ceilPowerOfTwo(g.Cells[axis]))
	}
	for !l.ByCell && l.pushBytes(size) > device.SharedBytes && l.rows() > 1 {
		if l.Tile[2] >= l.Tile[1] {
			l.Tile[2] /= 2
		} else {
			l.Tile[1] /= 2
		}
		l.Groups = min(l.Groups, l.rows())
	}
	l.Groups = min(l.Groups, l.rows())
	l.Arrivals = min(max(8*l.rows(), 2*maxPage), 512)
	return l
}

// pushBytes bounds the block memory of push, when it deposits directly.
func (l layout) pushBytes(size int) int {
	const wordsAndID = 4*4 + 8
	record := 4*size + wordsAndID
	if size > 4 {
		record += 3 * size
	}
	return size*(6*l.fieldPatch().count()+3*l.depositPatch().count()) + l.Groups*3*minPage*(record+size)
}

// The limits of the number of particles in a page.
const minPage, maxPage = 32, 128

// pageSize returns the number of particles in a page: about an eighth of a
// bin, since half a page in each is empty.
func (l layout) pageSize(perCell int) int {
	if !l.ByCell {
		return minPage
	}
	return min(max(2*ceilPowerOfTwo(perCell), minPage), maxPage)
}

// local returns push's Local: an eighth of a tile, which is enough for a warm
// plasma. What outboxes need not hold saves memory, and is still in the cache.
func (l layout) local(perCell int) int {
	if !l.ByCell || l.rows() == 1 {
		return 0
	}
	return min(max(l.rows()*l.Tile[0]*ceilPowerOfTwo(perCell)/8, l.Arrivals), 1<<13)
}

func ceilPowerOfTwo(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }

func (l layout) rows() int { return l.Tile[1] * l.Tile[2] }

// eachRow visits ny × nz rows in parallel. A CPU takes them in the order in which
// they lie in memory, which it then foresees.
func (l layout) eachRow(b kernel.Block, ny, nz int, visit func(g kernel.Group, j, k int)) {
	if l.ByCell {
		for g := range b.Groups(nz) {
			for j := range ny {
				visit(g, j, g.Index())
			}
		}
		return
	}
	for g := range b.Groups(ny) {
		for k := range nz {
			visit(g, g.Index(), k)
		}
	}
}

// rowStart returns the first cell of a row, within its tile. The masks show the compiler its range.
func (l layout) rowStart(row int) [3]int32 {
	return [3]int32{0, int32(row & (l.Tile[1] - 1)), int32(row / l.Tile[1] & (l.Tile[2] - 1))}
}

// tag returns that of a particle bound for a cell of the tile in the given
// direction. In a bin, only the cell along x counts. It fits in tagBits an axis.
func (l layout) tag(direction int32, cell [3]int32) int32 {
	return ((direction*int32(l.Tile[2])+cell[2])*int32(l.Tile[1])+cell[1])*int32(l.Tile[0]) + cell[0]
}

// destination returns the direction and the row that a tag names.
func (l layout) destination(tag int32) (direction, row int32) {
	row = int32(uint32(tag) / uint32(l.Tile[0]))
	return row / int32(l.rows()), row & int32(l.rows()-1)
}

// exitTag returns the tag of a particle that leaves the rank for a cell of its
// tile, or next to it. It is above those of [layout.tag], so no tile takes it.
func (l layout) exitTag(cell [3]int32) int32 {
	var tag int32
	for axis := l.Dims - 1; axis >= 0; axis-- {
		tag = tag*int32(l.Tile[axis]+2) + cell[axis] + 1
	}
	return l.tag(int32(l.directions()), [3]int32{}) + tag
}

// exit undoes [layout.exitTag], and reports whether the tag is one of those.
func (l layout) exit(tag int32) (cell [3]int32, ok bool) {
	tag -= l.tag(int32(l.directions()), [3]int32{})
	rest := uint32(tag)
	for axis := range l.Dims {
		width := uint32(l.Tile[axis] + 2)
		cell[axis], rest = int32(rest%width)-1, rest/width
	}
	return cell, tag >= 0
}

// cell returns that of a particle with the given tag, in the row that starts at start.
func (l layout) cell(start [3]int32, tag int32) [3]int32 {
	return [3]int32{tag & int32(l.Tile[0]-1), start[1], start[2]}
}

// directions returns the number of tiles that touch a tile, itself included.
func (l layout) directions() int { return [...]int{1, 3, 9, 27}[l.Dims] }

// order returns that of the spline along axis: one lower for a quantity that
// lies between the nodes, and 0 along an axis that the run lacks.
func (l layout) order(axis int, staggered bool) int {
	switch {
	case axis >= l.Dims:
		return 0
	case staggered:
		return l.Order - 1
	}
	return l.Order
}

// A patch is the shape of an array on the nodes that the particles of a tile touch.
type patch struct {
	size [3]int
	// margin is the number of cells outside the tile from which particles may touch it.
	margin [3]int
	// before is how far before the tile's first cell the first node is.
	before [3]int
}

func (l layout) fieldPatch() patch   { return l.patch(0) }
func (l layout) depositPatch() patch { return l.patch(1) }

func (l layout) patch(margin int) patch {
	p := patch{size: l.Tile}
	for axis := range l.Dims {
		p.size[axis] += l.Order + 2*margin
		p.margin[axis], p.before[axis] = margin, margin+shape.Reach(l.Order)
	}
	return p
}

func (p patch) count() int { return p.size[0] * p.size[1] * p.size[2] }

// index returns where a node of one part lies in the array.
func (p patch) index(part, i, j, k int) int { return ((part*p.size[2]+k)*p.size[1]+j)*p.size[0] + i }

// first returns the index of the first node that a particle in a cell of the tile touches.
func (p patch) first(cell [3]int32) int32 {
	return cell[0] + (cell[1]+cell[2]*int32(p.size[1]))*int32(p.size[0]) + int32(p.index(0, p.margin[0], p.margin[1], p.margin[2]))
}
