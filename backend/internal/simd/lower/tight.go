package lower

import (
	"slices"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// An innermost For that all lanes go through together is tight. It runs in
// stretches, with its checks ahead of it and cancellation between them. Where
// each lane walks along a row of its own, a stretch of the rows is transposed
// into a tile, and the loop reads and writes that.

// A tile stands for the accesses of a tight loop to one view at one index.
type tile struct {
	place    // of the first
	accesses []*ir.Instr
	// at holds, for each iteration of the stretch, the elements of all lanes.
	at mach.Address
	// first is the loop's index at the start of the stretch.
	first mach.Reg
	index *ir.Instr
	// start returns a lane's index in the view at the start of the loop.
	start func(lane mach.Reg) value
}

// maxTiles bounds the code that transposes.
const maxTiles = 6

func (l *lowerer) isTight(r *region) bool {
	slow := func(in *ir.Instr) bool { return in.Op.IsLoop() || in.Op == ir.Zero }
	return l.versioned && !r.divergent && !r.leaky && howMany(r.in.Body, slow) == 0
}

// tightLoop lowers a tight loop from lo to hi, given how to lower a run of its
// iterations. It reports whether the code after it can be reached: by a loop that fails a test ahead.
func (l *lowerer) tightLoop(loop *ir.Instr, lo, hi mach.Reg, run func(lo, hi mach.Reg), end func()) (mayFail bool) {
	checks, tiles := l.hoistableChecks(loop), l.tilesOf(loop)
	long := work(loop) > pollAfter
	if len(checks)+len(tiles) == 0 && !long {
		return true
	}
	general, done := l.newLabel(), l.newLabel()
	proven, tempStart, filled, mark := l.proven, l.tempStart, l.keeper(loop, tiles), l.int(int64(done)+1)
	if filled != 0 { // no other code of the outer loop may use the tiles' memory
		l.tempStart = int32(l.wholeVectors(l.f.ScratchSize))
	}
	l.jumpIf(lo, mach.Ge, hi, ir.Int64, done)
	l.scoped(false, func() {
		l.testAhead(checks, loop.Params[0], lo, hi, general)
		stretch := pollAfter
		for _, t := range tiles {
			l.openTile(t, lo, hi, general)
			stretch = min(stretch, l.vectorBytes/t.t.Size())
		}
		if len(tiles) == 0 && !long {
			run(lo, hi)
			return
		}
		l.stretches(lo, hi, int64(stretch), func(first, n mach.Reg) {
			fill := func() {
				for _, t := range tiles {
					if t.first = first; t.in.Op == ir.Load {
						l.fillTile(t, l.scalar(ir.Sub, first, lo), n)
					}
				}
			}
			if filled == 0 {
				fill()
			} else {
				l.ifEqual(l.get(filled), mark, func() {}, fill)
				whole := l.compare(mach.Eq, integer(n), integer(l.scalar(ir.Sub, hi, lo)))
				l.set(filled, l.scalar(ir.Mul, whole.regs[0], mark))
			}
			run(first, l.scalar(ir.Add, first, n))
			for _, t := range tiles {
				if slices.ContainsFunc(t.accesses, func(in *ir.Instr) bool { return in.Op == ir.Store }) {
					l.drainTile(t, l.scalar(ir.Sub, first, lo), n)
				}
			}
			l.origin = loop
			l.pollIfLong(loop)
		})
	})
	if l.proven = proven; filled == 0 {
		l.tempStart = tempStart
	}
	clear(l.tiles)
	l.bind(done)
	l.scoped(false, end)
	l.bind(general)
	return len(checks)+len(tiles) > 0
}

// keeper returns the variable filled of the loop around a tight one, if all its
// iterations give the tiles the same content; or else 0.
func (l *lowerer) keeper(loop *ir.Instr, tiles []*tile) mach.Reg {
	var outer *region
	for _, r := range l.regions {
		if r.in.Op.IsLoop() && r.in != loop {
			outer = r
		}
	}
	if outer == nil || outer.filled == 0 || len(tiles) == 0 || l.k.Overlap {
		return 0
	}
	changes := changesIn(outer.in, outer.in.Params, nil)
	moves := func(t ir.Term) bool { return t.Value != loop.Params[0] && changes[t.Value] }
	differs := func(t *tile) bool {
		return t.in.Mem.Written || slices.ContainsFunc(ir.Linearize(t.in.Args[0]).Terms, moves)
	}
	if changes[loop.Args[0]] || changes[loop.Args[1]] || slices.ContainsFunc(tiles, differs) {
		return 0
	}
	return outer.filled
}

// stretches emits a loop over the runs of at most so many scalars from lo up to hi, which is greater.
func (l *lowerer) stretches(lo, hi mach.Reg, most int64, body func(first, n mach.Reg)) {
	l.repeatUntil(lo, hi, func(first mach.Reg) mach.Reg {
		n := l.op(ir.Min, ir.Uint64, l.scalar(ir.Sub, hi, first), l.int(most))
		body(first, n)
		return l.scalar(ir.Add, first, n)
	})
}

// tilesOf returns the tiles of a tight loop, which have no memory yet.
func (l *lowerer) tilesOf(loop *ir.Instr) (tiles []*tile) {
	const fewest = 3 // iterations that repay a transposition
	index := loop.Params[0]
	if l.lanes.mask != 0 || uint64(index.Range.Hi-index.Range.Lo) < fewest-1 || howMany(loop.Body, synchronizes) > 0 {
		return nil
	}
	changes := changesIn(loop, loop.Params, nil)
	for _, in := range loop.Body {
		if in.Op != ir.Load && in.Op != ir.Store || in.Mem.Space != ir.Global || elementType(in).Size() < 4 || !l.isShort(in) {
			continue
		}
		if at := slices.IndexFunc(tiles, func(t *tile) bool { return t.in.Mem == in.Mem && t.in.Args[0] == in.Args[0] && t.t == elementType(in) }); at >= 0 {
			tiles[at].accesses = append(tiles[at].accesses, in)
		} else if l.walksRows(ir.Linearize(in.Args[0]), index, changes) {
			tiles = append(tiles, &tile{place: place{in: in, t: elementType(in)}, accesses: []*ir.Instr{in}, index: index})
		}
	}
	tiles = slices.DeleteFunc(tiles, func(t *tile) bool { return !l.standsAlone(t, loop) })
	return tiles[:min(len(tiles), maxTiles)]
}

// synchronizes reports whether other blocks may learn from in that earlier accesses are done.
func synchronizes(in *ir.Instr) bool {
	return in.Op == ir.Fence || (in.Op == ir.Atomic || in.Op == ir.CompareSwap) && in.Mem.Space == ir.Global
}

// walksRows reports whether a sum is a loop's index plus a start, and the lanes' starts are not side by side.
func (l *lowerer) walksRows(linear ir.Linear, index *ir.Instr, changes map[*ir.Instr]bool) bool {
	apart := false
	for _, t := range linear.Terms {
		if t.Value != index && changes[t.Value] {
			return false
		}
		_, counts := l.runs[t.Value]
		apart = apart || l.spread.varies(t.Value) && (!counts || t.Scale != 1)
	}
	return apart && linear.Scale(index) == 1
}

// standsAlone reports whether a tile may differ from its view during a stretch:
// either the loop writes nothing there, or only the tile touches it and every stretch is finished.
func (l *lowerer) standsAlone(t *tile, loop *ir.Instr) bool {
	touches := func(in *ir.Instr) bool { return in.Mem != nil && l.k.MayAlias(in.Mem, t.in.Mem) }
	if howMany(loop.Body, func(in *ir.Instr) bool { return touches(in) && in.Op.Writes() }) == 0 {
		return true
	}
	inner := map[*ir.Instr]bool{}
	leaves := func(in *ir.Instr) bool {
		inner[in] = true
		return in.Op == ir.Break && !inner[in.Target]
	}
	return howMany(loop.Body, touches) == len(t.accesses) && howMany(loop.Body, leaves) == 0
}

// openTile gives a tile its memory, or branches to fails if a row does not lie
// in the view. The loop's own checks cannot say so, as it may end early.
func (l *lowerer) openTile(t *tile, lo, hi mach.Reg, fails label) {
	l.origin, l.tempAt = t.in, l.tempStart
	l.note(t.in, "stretches of rows transposed")
	linear := ir.Linearize(t.in.Args[0])
	rest := l.without(t.index, linear, l.ahead(t.index.Target))
	limit := l.scalar(ir.Min, l.elementsIn(t.in.Mem, t.t), l.int(1<<31))
	l.testEnds(rest, 1, lo, hi, mach.Ge, integer(limit), fails)
	t.start = l.spill(l.recast(ir.Int32, l.with(ir.Add, rest, integer(lo))))
	t.at = l.temp(l.width * l.vectorBytes)
	l.tempStart = l.tempAt
	for _, in := range t.accesses {
		l.tiles[in] = t
	}
}

// column returns the address of the elements of the present iteration.
func (l *lowerer) column(t *tile) mach.Address {
	step := l.scalar(ir.Sub, l.value(t.index).regs[0], t.first)
	return l.indexed(t.at, l.scalar(ir.Mul, step, l.int(int64(l.width*t.t.Size()))), 1)
}

// rowsOfTile returns how to get the address of a lane's row, so many iterations into the loop.
func (l *lowerer) rowsOfTile(t *tile, done mach.Reg) func(lane int) mach.Address {
	l.origin, l.tempAt = t.in, l.tempStart
	a := l.materialize(l.indexed(l.start(t.in.Mem), done, t.t.Size()))
	return func(lane int) mach.Address { return l.indexed(a, t.start(l.int(int64(lane))).regs[0], t.t.Size()) }
}

// inTile returns the address of one vector of a tile's column.
func (l *lowerer) inTile(t *tile, column, part int) mach.Address {
	return displaced(t.at, column*l.width*t.t.Size()+part*l.vectorBytes)
}

func (l *lowerer) fillTile(t *tile, done, n mach.Reg) {
	row, mask := l.rowsOfTile(t, done), l.part(l.firstLanes(n), t.t, 0)
	for part := range t.t.Size() / 4 {
		for column, x := range l.loadColumns(t.t, part, row, mask) {
			l.storePart(t.t, l.inTile(t, column, part), x, 0)
		}
	}
}

func (l *lowerer) drainTile(t *tile, done, n mach.Reg) {
	row, mask := l.rowsOfTile(t, done), l.part(l.firstLanes(n), t.t, 0)
	for part := range t.t.Size() / 4 {
		columns := make([]mach.Reg, l.vectorBytes/t.t.Size())
		for column := range columns {
			columns[column] = l.loadPart(t.t, l.inTile(t, column, part), 0)
		}
		l.storeColumns(t.t, part, columns, 0, row, mask)
	}
}
