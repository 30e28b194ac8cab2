package lower

import (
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
