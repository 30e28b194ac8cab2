package particle

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/pusher"
)

// A Tally sums up particles.
type Tally struct {
	// Kinetic is the sum of weight × (γ-1).
	Kinetic float64
	Count   int
}

// survey deposits the charge of a species, and tallies each tile if there is room for that.
type survey[T kernel.Float] struct {
	Tiling  tiling
	Store   store[T]
	Force   force[T] // brings momenta to the time of the fields
	Patches patches[T]
	Epoch   int32
	// Charge is what a particle deposits, and Freed what an ion adds for each electron that it has lost.
	Charge, Freed T
	Image         T                  // the sign of a particle's image in a conducting face
	Tallies       kernel.View[Tally] // of each block, or empty
}

func (k survey[T]) Run(b kernel.Block) {
	l, t := k.Tiling.Layout, k.Tiling.tile(b.Index())
	if k.Store.Tiles.In(b)[t.slot].Count == 0 {
		return
	}
	fields, sums := k.Force.load(b, k.Tiling.Rings, t), newTileSums[T](b, l, 1)
	tallies := k.Tallies.In(b)
	var kinetic float64
	var count int32
	k.Store.each(b, t, func(cell [3]int32, p particle[T]) {
		if outside(t, cell, p.place) {
			return
		}
		sums.spread(b, -1, cell, p.place, (k.Charge+k.Freed*T(p.freed))*p.weight)
		if len(tallies) > 0 {
			kinetic += float64(p.weight) * float64(pusher.Kinetic(fields.accelerate(cell, p)))
			count++
		}
	})
	sums.fold(b, t, 0, k.Image, -1)
	k.Patches.save(b, t, sums, k.Epoch)
	if len(tallies) > 0 {
		tallies[b.Index()] = Tally{kinetic, int(count)}
	}
}
