package lower

import (
	"cmp"
	"slices"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// Where each lane touches several adjacent elements, a row, at an index of its
// own, a transposition turns the gathers or scatters into one access per lane.

// quadBytes is the size of the units of a vector within which lanes move cheaply.
const quadBytes = 16

// maxGroupSpan bounds the distance, in elements, between the members of a group.
const maxGroupSpan = 1 << 16

// lookAhead bounds the instructions that are searched for the rest of a row.
const lookAhead = 256

// unzip transposes the square of units in vectors[first], vectors[first+step]
// and so on: lanes within each quad or, if t is Void, the quads. blank stands
// for a vector whose lanes are all alike.
func (l *lowerer) unzip(vectors []mach.Reg, first, step, n int, t ir.Type, blank mach.Reg) {
	for round := 1; round < n; round *= 2 {
		before := slices.Clone(vectors)
		for i := range n / 2 {
			x, y := before[first+2*i*step], before[first+(2*i+1)*step]
			for odd := range 2 {
				r := blank
				if x != blank || y != blank {
					r = l.pure(mach.Vector, mach.Inst{Op: mach.Unzip, Type: t, Src: [3]mach.Reg{x, y}, Imm: int64(odd)})
				}
				vectors[first+(i+odd*n/2)*step] = r
			}
		}
	}
}

// transposeLanes and transposeQuads together, in either order, transpose a square of lanes.
func (l *lowerer) transposeLanes(vectors []mach.Reg, t ir.Type, blank mach.Reg) {
	perQuad := quadBytes / t.Size()
	for first := 0; first < len(vectors); first += perQuad {
		l.unzip(vectors, first, 1, perQuad, t, blank)
	}
}

func (l *lowerer) transposeQuads(vectors []mach.Reg, t ir.Type, blank mach.Reg) {
	perQuad := quadBytes / t.Size()
	for first := range perQuad {
		l.unzip(vectors, first, perQuad, l.vectorBytes/quadBytes, ir.Void, blank)
	}
}

// rowStarts returns how to get the address of a lane's element of a place. A
// lane that is not active gets the element at index idle, plus apart for each lane before it.
func (l *lowerer) rowStarts(p place, idle, apart int64) func(lane int) mach.Address {
	if l.lanes.mask == 0 && len(p.varying) == 0 && magnitude(p.stride) < maxGroupSpan {
		a := l.address(p)
		return func(lane int) mach.Address { return displaced(a, lane*int(p.stride)*p.t.Size()) }
	}
	index := l.index(p)
	index.source = nil
	index.regs[0] = l.blend(l.lanes.mask, ir.Int32, index.regs[0], l.sequence(ir.Int32, func(lane int64) int64 { return idle + lane*apart }))
	read := l.spill(index)
	return func(lane int) mach.Address { return l.element(p, read(l.int(int64(lane)))) }
}

// loadColumns loads, under a mask, the rows of the lanes in one part of a vector, and returns their columns.
func (l *lowerer) loadColumns(t ir.Type, part int, row func(lane int) mach.Address, mask mach.Reg) []mach.Reg {
	vectors := make([]mach.Reg, l.vectorBytes/t.Size())
	for lane := range vectors {
		vectors[lane] = l.loadPart(t, row(part*len(vectors)+lane), mask)
	}
	return l.transposed(t, vectors)
}

// transposed transposes a square of lanes in place, and returns it.
func (l *lowerer) transposed(t ir.Type, vectors []mach.Reg) []mach.Reg {
	l.transposeQuads(vectors, t, 0)
	l.transposeLanes(vectors, t, 0)
	return vectors
}

// storeColumns undoes loadColumns.
func (l *lowerer) storeColumns(t ir.Type, part int, vectors []mach.Reg, blank mach.Reg, row func(lane int) mach.Address, mask mach.Reg) {
	l.transposeLanes(vectors, t, blank)
	l.transposeQuads(vectors, t, blank)
	for lane, x := range vectors {
		l.storePart(t, row(part*len(vectors)+lane), x, mask)
	}
}

// loadRows lowers a Load together with those in rest that read the elements
// after it, and reports whether it has: a gather is better for one alone, unless that is in a record.
func (l *lowerer) loadRows(p place, rest []*ir.Instr) bool {
	m, t := p.in.Mem, p.t
	if t.Size() < 4 || m.Space == ir.Private || !l.isShort(p.in) {
		return false
	}
	perVector, first := l.vectorBytes/t.Size(), ir.Linearize(p.in.Args[0])
	row, n, isRecord := make([]*ir.Instr, perVector), 1, l.isRecord(p)
	if row[0] = p.in; isRecord {
		row = row[:p.stride]
	}
	for _, in := range rest[:min(len(rest), lookAhead)] {
		// In a view, a later element is not known to exist until its check has passed.
		if in.Op.IsRegion() || in.Op == ir.Fence || in.Op.Writes() && l.k.MayAlias(in.Mem, m) || in.Op == ir.Check && m.Space == ir.Global && !l.proven[in] {
			break
		}
		if in.Op == ir.Load && in.Mem == m && in.Type.Size() == t.Size() && !l.preloaded[in] {
			if at, ok := ir.Linearize(in.Args[0]).Minus(first); ok && 0 < at && at < int64(len(row)) && row[at] == nil {
				row[at], n = in, max(n, int(at)+1)
			}
		}
	}
	var columns [2][]mach.Reg
	switch {
	case isRecord:
		l.note(p.in, "records loaded and dealt")
		for part := range t.Size() / 4 {
			columns[part] = l.loadRecords(p, n, part)
		}
	case n == 1:
		return false
	default:
		l.note(p.in, "rows loaded and transposed")
		var inRow mach.Reg
		if m.Space == ir.Global && n < perVector {
			inRow = l.part(l.firstLanes(l.int(int64(n))), t, 0)
		}
		start := l.rowStarts(p, 0, 0)
		for part := range t.Size() / 4 {
			columns[part] = l.loadColumns(t, part, start, inRow)
		}
	}
	for at, in := range row {
		if in != nil {
			l.values[in.ID] = l.varied(in.Type, in.Type.Range(), [2]mach.Reg{columns[0][at], columns[t.Size()/8][at]}, t.Size() == 8)
			l.preloaded[in] = at > 0
		}
	}
	return true
}

// A storeRow is Stores to nearby elements of a view, which are made together with the last of them.
type storeRow struct {
	place               // of the first
	stores  []*ir.Instr // by offset from the first; nil for an element that is left alone
	present int64       // a bit for each that is not nil
	last    *ir.Instr
	// isRecord says that the stores fill their records.
	isRecord bool
}

// startRow reports whether Stores in rest form a row with that of a place, and if so postpones them all.
func (l *lowerer) startRow(p place, rest []*ir.Instr) bool {
	m, t := p.in.Mem, p.t
	if !l.versioned || l.lanes.mask != 0 || m.Space != ir.Global || t.Size() < 4 || p.isUniform() || p.isContiguous() || p.isPacked() || !l.isShort(p.in) {
		return false
	}
	row := &storeRow{place: p, stores: make([]*ir.Instr, l.vectorBytes/t.Size()), present: 1}
	row.stores[0] = p.in
	first := ir.Linearize(p.in.Args[0])
	for _, in := range rest[:min(len(rest), lookAhead)] {
		if in.Op.IsRegion() || synchronizes(in) {
			break
		} else if in.Mem == nil || !l.k.MayAlias(in.Mem, m) {
			continue
		}
		at, ok := ir.Linearize(in.Args[0]).Minus(first)
		if !ok || in.Op != ir.Store || in.Mem != m || elementType(in).Size() != t.Size() || uint64(at) >= uint64(len(row.stores)) || row.stores[at] != nil {
			break
		}
		row.stores[at], row.present, row.last = in, row.present|1<<at, in
	}
	if l.isRecord(p) && row.present == 1<<p.stride-1 {
		row.stores, row.isRecord = row.stores[:p.stride], true
	}
	if row.last == nil || slices.Contains(row.stores, nil) && !l.isa.Has(&mach.Inst{Op: mach.Store, Type: t}) {
		return false
	}
	for _, in := range row.stores {
		if in != nil {
			l.storeRows[in] = row
		}
	}
	return true
}

func (l *lowerer) finishRow(row *storeRow) {
	t, blank := row.t, l.filled(row.t, 0)
	columns := func(part int) []mach.Reg {
		columns := slices.Repeat([]mach.Reg{blank}, len(row.stores))
		for at, in := range row.stores {
			if in != nil {
				columns[at] = l.vectors(l.value(in.Args[1]), t.Size() == 8)[part]
			}
		}
		return columns
	}
	if row.isRecord {
		l.note(row.in, "records collated and stored")
		var vectors []mach.Reg
		for part := range t.Size() / 4 {
			vectors = append(vectors, l.collate(t, columns(part))...)
		}
		l.storeWhole(row.place, vectors)
		return
	}
	l.note(row.in, "rows transposed and stored")
	var mask mach.Reg
	if slices.Contains(row.stores, nil) {
		mask = l.part(l.constMask(row.present), t, 0)
	}
	start := l.rowStarts(row.place, 0, 0)
	for part := range t.Size() / 4 {
		l.storeColumns(t, part, columns(part), blank, start, mask)
	}
}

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
