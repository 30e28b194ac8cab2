// Package particle stores, loads and moves macro particles, and deposits their
// charge and current.
//
// The box is cut into tiles, and a kernel has one block for each. A tile is
// made of rows of 8 or 16 assignment cells along x. The particles of a row are its
// bin, a chain of pages from the species' pool. They share their stencil along
// y and z, so a vector of them reads the tile's fields with no gather.
//
// A step has three kernels. push moves each particle, deposits its current in
// the tile's own patch, and leaves it in a bin of the tile or in one of its
// outboxes. deliver empties the outboxes into the bins. collect adds the
// patches up. Each works in a fixed order, so on a CPU the result does not
// depend on the number of workers.
//
// A rank keeps the particles of its own assignment cells. Those that push finds
// leaving them become travellers: emigrate packs them, and on the next rank
// enlist and admit take them to its bins. Checkpoints hold travellers too.
//
// Before the push, ionize decides which ions lose electrons and emit adds those
// to their own species. Then collide scatters the particles of each cell in pairs.
//
// Units are those of package field. A weight is a particle's share of the
// number density of a cell.
package particle

import (
	"embed"

	"github.com/guanaco-hpc/guanaco/kernel"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }
