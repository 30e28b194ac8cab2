package particle

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/grid"
)

// patches keep what each tile has deposited until collect adds them up. All species share them.
type patches[T kernel.Float] struct {
	// Values has room for three parts of a deposit patch for each tile.
	Values kernel.View[T]
	// Epochs says when each tile's were written. Older ones count as zero.
	Epochs kernel.View[int32]
}

// save adds a block's sums to its tile's patch.
func (p patches[T]) save(b kernel.Block, t tile, sums tileSums[T], epoch int32) {
	values, written := p.Values.In(b)[t.slot*3*t.layout.depositPatch().count():], &p.Epochs.In(b)[t.slot]
	fresh := *written != epoch
	for i := range b.Threads(len(sums.values)) {
		sum := sums.values[i]
		if !fresh {
			sum += values[i]
		}
		values[i] = sum
	}
	*written = epoch
}

// collect adds the patches of one epoch to an array. Each block takes the nodes
// of its own tile from every patch that covers them.
type collect[T kernel.Float] struct {
	Tiling  tiling
	Patches patches[T]
	Epoch   int32
	Parts   int `kernel:"const"`
	Target  grid.Array[T]
	Scale   [3]T
	// Shares has a further factor for each plane of nodes along an axis, or none.
	Shares [3]kernel.View[T]
	// Box limits the nodes that change.
	Box grid.Box
	// Reach is how many tiles away along each axis a patch may lie.
	Reach [3]int
}

// reach returns collect's Reach, which is above 1 where a tile is thinner than a patch's border.
func (t tiling) reach() [3]int {
	var reach [3]int
	border := t.Layout.border()
	for axis := range t.Layout.Dims {
		reach[axis] = 1
		if t.stretch(axis, -1).size < border {
			reach[axis] = border
		}
	}
	return reach
}

// An overlap is the nodes along one axis that a block takes from a patch.
type overlap struct {
	source stretch
	// The first of n nodes is number inTile of the block's tile, and inPatch of the patch.
	inTile, inPatch, n int
}

func (k collect[T]) overlap(t tile, axis, distance int) overlap {
	r, p, position := k.Tiling.Rings[axis], t.layout.depositPatch(), t.position[axis]+distance
	if !k.Tiling.closed(axis) && (position < 0 || position >= r.Tiles) {
		return overlap{}
	}
	s := k.Tiling.stretch(axis, position)
	corner := s.origin - p.before[axis]
	lo := max(corner, t.origin[axis], k.Box.Lo[axis])
	hi := min(corner+p.size[axis]-t.layout.Tile[axis]+s.size, t.origin[axis]+t.size[axis], k.Box.Hi[axis])
	return overlap{s, lo - t.origin[axis], lo - corner, hi - lo}
}

// nodes returns those of its tile that a block changes.
func (k collect[T]) nodes(t tile, axis int) overlap {
	lo := max(t.origin[axis], k.Box.Lo[axis])
	return overlap{inTile: lo - t.origin[axis], n: min(t.origin[axis]+t.size[axis], k.Box.Hi[axis]) - lo}
}

func (k collect[T]) Run(b kernel.Block) {
	t := k.Tiling.tile(b.Index())
	// The patches are summed first, so that a large field is rounded only once.
	own := patch{size: t.layout.Tile}
	sums := kernel.Shared[T](b, k.Parts*own.count())
	var found bool
	for dz := -k.Reach[2]; dz <= k.Reach[2]; dz++ {
		z := k.overlap(t, 2, dz)
		for dy := -k.Reach[1]; dy <= k.Reach[1] && z.n > 0; dy++ {
			y := k.overlap(t, 1, dy)
			for dx := -k.Reach[0]; dx <= k.Reach[0] && y.n > 0; dx++ {
				x := k.overlap(t, 0, dx)
				if x.n > 0 && k.Patches.Epochs.In(b)[k.Tiling.slot(x.source, y.source, z.source)] == k.Epoch {
					k.add(b, sums, own, x, y, z)
					found = true
				}
			}
		}
	}
	if !found {
		return
	}
	x, y, z := k.nodes(t, 0), k.nodes(t, 1), k.nodes(t, 2)
	target := k.Target.Data.In(b)
	t.layout.eachRow(b, y.n, z.n, func(g kernel.Group, line, plane int) {
		from := own.index(0, x.inTile, y.inTile+line, z.inTile+plane)
		for part := 0; t.layout.ByCell && part < k.Parts; part++ { // the next block's row
			prefetchRun(target, k.Target.Index(part, [3]int{t.origin[0] + own.size[0], t.origin[1] + y.inTile + line, t.origin[2] + z.inTile + plane}), own.size[0])
		}
		for i := range g.Lanes(x.n) {
			node := [3]int{t.origin[0] + x.inTile + i, t.origin[1] + y.inTile + line, t.origin[2] + z.inTile + plane}
			for part, scale := range k.scales(b, node) {
				if part < k.Parts {
					grid.Accumulate(&target[k.Target.Index(part, node)], scale*sums[from+part*own.count()+i])
				}
			}
		}
	})
}

// scales returns the factor of each part at a node. A current between two nodes
// takes the larger of their shares, so charge is conserved wherever that is 1.
func (k collect[T]) scales(b kernel.Block, node [3]int) [3]T {
	scales := k.Scale
	for axis := range k.Tiling.Layout.Dims {
		if shares := k.Shares[axis].In(b); len(shares) > 0 {
			here, next := shares[node[axis]], shares[node[axis]+1]
			scales[axis] *= max(here, next)
			scales[(axis+1)%3] *= here
			scales[(axis+2)%3] *= here
		}
	}
	return scales
}

// add adds the overlap of one patch to the sums of the block's own nodes.
func (k collect[T]) add(b kernel.Block, sums []T, own patch, x, y, z overlap) {
	p, slot := k.Tiling.Layout.depositPatch(), k.Tiling.slot(x.source, y.source, z.source)
	values := k.Patches.Values.In(b)
	k.Tiling.Layout.eachRow(b, y.n, z.n, func(g kernel.Group, line, plane int) {
		from := p.index(3*slot, x.inPatch, y.inPatch+line, z.inPatch+plane)
		to := own.index(0, x.inTile, y.inTile+line, z.inTile+plane)
		if k.Tiling.Layout.ByCell && x.n > p.size[0]/2 {
			// The next block's first look at this row, in the patch after its own, is too short for a CPU to foresee.
			for part := range k.Parts {
				prefetchRun(values, from-x.inPatch+(2*3+part)*p.count(), p.size[0])
			}
		}
		for i := range g.Lanes(x.n) {
			for part := range k.Parts {
				grid.Accumulate(&sums[to+part*own.count()+i], values[from+part*p.count()+i])
			}
		}
	})
}
