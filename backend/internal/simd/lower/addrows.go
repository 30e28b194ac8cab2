package lower

import (
	"cmp"
	"slices"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// Additions to nearby elements of an array wait for each other, and are made a row at a time.

// An updateGroup is additions to an array, not yet made, whose indices differ by constants.
type updateGroup struct {
	place   // of the first
	linear  ir.Linear
	addends []addend
}

type addend struct {
	at int // relative to the group's place
	value
}

// postpone keeps an addition back, in the hope of others beside it.
func (l *lowerer) postpone(p place, v value) {
	linear := ir.Linearize(p.in.Args[0])
	for _, g := range l.pending {
		at, ok := linear.Minus(g.linear)
		if !ok || g.in.Mem != p.in.Mem || at <= -maxGroupSpan || at >= maxGroupSpan {
			continue
		}
		i, found := slices.BinarySearchFunc(g.addends, int(at), func(a addend, at int) int { return cmp.Compare(a.at, at) })
		if found {
			g.addends[i].value = l.arith(ir.Add, p.t, p.t.Range(), g.addends[i].value, v)
		} else {
			g.addends = slices.Insert(g.addends, i, addend{int(at), v})
		}
		return
	}
	l.pending = append(l.pending, &updateGroup{p, linear, []addend{{0, v}}})
}

// conflicts reports whether postponed additions must be made before in.
func (l *lowerer) conflicts(in *ir.Instr) bool {
	if in.Op.IsRegion() || in.Op.IsTerminator() {
		return true
	}
	adds := in.Op == ir.Update && in.Combine == ir.Add
	return slices.ContainsFunc(l.pending, func(g *updateGroup) bool {
		// An addition to another array most likely means that this group is complete.
		return in.Mem != nil && (in.Mem == g.in.Mem) != adds
	})
}

func (l *lowerer) flushUpdates() {
	for _, g := range l.pending {
		l.origin, l.tempAt = g.in, l.tempStart
		perQuad := quadBytes / g.t.Size()
		switch quads, rows := g.rows(perQuad), g.rows(l.vectorBytes/g.t.Size()); {
		case g.isVector() && l.lanes.mask == 0 && g.t.Size() == 4:
			l.addShifted(g, quads)
		case len(g.addends) == 1:
			l.updateLanes(g.place, g.addends[0].value)
		case len(quads)*quadBytes > len(rows)*l.vectorBytes/2:
			l.addRows(g, rows)
		default:
			l.addQuads(g, quads)
		}
	}
	l.pending = nil
}

// rows divides a group's addends into stretches that span at most n elements.
func (g *updateGroup) rows(n int) (rows [][]addend) {
	for rest := g.addends; len(rest) > 0; {
		end := 1
		for end < len(rest) && rest[end].at < rest[0].at+n {
			end++
		}
		rows, rest = append(rows, rest[:end]), rest[end:]
	}
	return rows
}

// columns returns n vectors for one part of a row. Where the row has no addend
// it has the identity, so that whole vectors can be added.
func (l *lowerer) columns(row []addend, n, part int) (vectors []mach.Reg, blank mach.Reg) {
	t := row[0].t
	blank = l.filled(t, ir.Identity(ir.Add, t))
	vectors = slices.Repeat([]mach.Reg{blank}, n)
	for _, a := range row {
		vectors[a.at-row[0].at] = l.vectors(a.value, t.Size() == 8)[part]
	}
	return vectors, blank
}

// addAt adds a vector, or its first bytes if that is not 0, to memory.
func (l *lowerer) addAt(a mach.Address, t ir.Type, x mach.Reg, bytes int64) {
	old := l.fresh(mach.Vector, mach.Inst{Op: mach.Load, Type: t, Addr: a, Imm: bytes})
	l.effect(mach.Inst{Op: mach.Store, Type: t, Addr: a, Imm: bytes, Src: [3]mach.Reg{l.op(ir.Add, t, x, old)}})
}

// addShifted adds whole vectors that start a few elements apart. It sums them in
// registers first: a load that overlaps a store in part would wait for it to reach the cache.
func (l *lowerer) addShifted(g *updateGroup, quads [][]addend) {
	t, width := g.t, int64(l.width)
	blank := l.filled(t, ir.Identity(ir.Add, t))
	// window returns the lanes of x and then y, from the given one.
	window := func(x, y mach.Reg, first int64) mach.Reg {
		return l.apply(mach.Vector, mach.Permute, t, l.sequence(ir.Int32, func(i int64) int64 { return first + i }), x, y)
	}
	for _, row := range quads {
		at, sum, beyond := displaced(l.address(g.place), row[0].at*t.Size()), l.narrow(row[0].value), blank
		for _, a := range row[1:] {
			x, first := l.narrow(a.value), width-int64(a.at-row[0].at)
			sum, beyond = l.op(ir.Add, t, sum, window(blank, x, first)), l.op(ir.Add, t, beyond, window(x, blank, first))
		}
		if l.addAt(at, t, sum, 0); len(row) > 1 {
			l.addAt(displaced(at, l.vectorBytes), t, beyond, quadBytes)
		}
	}
}

// addRows adds a vector per lane and row. Lanes that are not active add to
// scratch memory that nothing reads, which costs less than a branch. Each has its
// own, or their additions would wait for each other.
func (l *lowerer) addRows(g *updateGroup, rows [][]addend) {
	l.note(g.in, "rows transposed and added")
	size, least, most := g.t.Size(), g.addends[0].at, g.addends[len(g.addends)-1].at
	waste, perVector := l.temp((most-least)*size+l.width*l.vectorBytes), l.vectorBytes/size
	start := l.rowStarts(g.place, int64(int(waste.Disp-l.arrays[g.in.Mem])/size-least), int64(perVector))
	for _, row := range rows {
		for part := range size / 4 {
			vectors, blank := l.columns(row, perVector, part)
			l.transposeLanes(vectors, g.t, blank)
			l.transposeQuads(vectors, g.t, blank)
			for lane, x := range vectors {
				l.addAt(displaced(start(part*perVector+lane), row[0].at*size), g.t, x, 0)
			}
		}
	}
}

// addQuads adds short rows. It lays them out in scratch memory, and then makes
// all the additions of one active lane before those of the next.
func (l *lowerer) addQuads(g *updateGroup, quads [][]addend) {
	l.note(g.in, "short rows added, lane by lane")
	size, rowBytes := g.t.Size(), quadBytes*l.width
	perQuad, perVector := quadBytes/size, l.vectorBytes/size
	staged := l.temp(len(quads) * rowBytes)
	for i, row := range quads {
		for part := range size / 4 {
			vectors, blank := l.columns(row, perQuad, part)
			l.transposeLanes(vectors, g.t, blank)
			for j, x := range vectors {
				l.effect(mach.Inst{Op: mach.Store, Type: g.t, Src: [3]mach.Reg{x}, Addr: displaced(staged, i*rowBytes+(part*perQuad+j)*l.vectorBytes)})
			}
		}
	}
	offsets := l.sequence(ir.Int32, func(i int64) int64 {
		part, lane := int(i)/perVector, int(i)%perVector
		return int64((part*perQuad+lane%perQuad)*l.vectorBytes + lane/perQuad*quadBytes)
	})
	values := []value{l.index(g.place), {t: ir.Int32, regs: [2]mach.Reg{offsets}}}
	l.visitLanes(false, values, func(_ mach.Reg, of []value) {
		from, to := l.indexed(staged, of[1].regs[0], 1), l.element(g.place, of[0])
		for i, row := range quads {
			x := l.fresh(mach.Vector, mach.Inst{Op: mach.Load, Type: g.t, Addr: displaced(from, i*rowBytes), Imm: quadBytes})
			l.addAt(displaced(to, row[0].at*size), g.t, x, quadBytes)
		}
	})
}
