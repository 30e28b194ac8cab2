// Package grid lays out quantities on the cells of a box, fills their guard
// cells, and slides them under a moving window.
//
// Every box has three axes here. One that the run lacks has a single cell and
// no guards. Ranks divide the box, but a cell has the same index on all of them.
package grid

import (
	"embed"

	"github.com/guanaco-hpc/guanaco/kernel"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

// A Grid is the geometry of a run.
type Grid struct {
	Dims     int
	Cells    [3]int
	Periodic [3]bool
	// Mirrors and Reflects say, for the lower and the upper face along each axis
	// that is not periodic, whether it conducts and whether it turns particles
	// back. Any other face absorbs.
	Mirrors, Reflects [3][2]bool
	// Guard is the number of cells kept beyond each face, up to [MaxGuard]. They
	// hold another rank's cells, the far side of a periodic axis, the image in a mirror, or zero.
	Guard int
	// Origin is where in the lab the box's first node starts out, in metres.
	Origin [3]float64
	// Size is that of a cell in metres, and 0 along an axis that the run lacks.
	Size [3]float64
	// Courant is the number of cells that light crosses in a step, and 1 along an
	// axis that the run lacks.
	Courant [3]float64
	Window  Window
	Split   Split
}

// A Window says which way the box moves, and how far it has come.
type Window struct {
	Axis int
	// Sign is 1 or -1, and 0 if the box never moves.
	Sign int
	// Corner is the cell of the lab frame that is the box's first.
	Corner [3]int
}

// MaxGuard is the most guard cells that any method needs.
const MaxGuard = 3

// Absorbs reports whether the lower (0) or upper (1) face along axis has an absorber.
func (g *Grid) Absorbs(axis, side int) bool { return !g.Periodic[axis] && !g.Mirrors[axis][side] }

// Lab returns the coordinate in the lab, in metres, of a place so many cells into the box.
func (g *Grid) Lab(axis int, cells float64) float64 {
	return g.Origin[axis] + (float64(g.Window.Corner[axis])+cells)*g.Size[axis]
}

// Place returns where in the lab a point lies that is offset cells from a cell's corner.
func (g *Grid) Place(cell [3]int, offset [3]float64) (place [3]float64) {
	for axis := range g.Dims {
		place[axis] = g.Lab(axis, float64(cell[axis])+offset[axis])
	}
	return place
}

// Whole returns every cell.
func (g *Grid) Whole() Box { return Box{Hi: g.Cells} }

// Front returns the n planes of cells at the face towards which the window moves.
func (g *Grid) Front(n int) Box {
	box, axis := g.Whole(), g.Window.Axis
	if g.Window.Sign > 0 {
		box.Lo[axis] = max(box.Hi[axis]-n, 0)
	} else {
		box.Hi[axis] = min(n, box.Hi[axis])
	}
	return box
}
