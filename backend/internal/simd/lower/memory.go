package lower

import (
	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// load lowers a Load; rest is the remainder of its body.
func (l *lowerer) load(in *ir.Instr, rest []*ir.Instr) {
	if l.preloaded[in] {
		delete(l.preloaded, in)
		return
	}
	if t := l.tiles[in]; t != nil {
		l.values[in.ID] = l.loadVector(t.t, l.column(t), 0)
		return
	}
	p := l.locate(in)
	if p.isContiguous() || p.isUniform() || l.isTable(p) && !l.isRecord(p) || !l.loadRows(p, rest) {
		l.values[in.ID] = l.fetch(p)
	}
}

// fetch returns the elements at a place.
func (l *lowerer) fetch(p place) value {
	const deepest = 4
	t := p.t
	switch {
	case p.isUniform():
		return l.loadOne(t, l.address(p))
	case p.isVector() && p.in.Mem.Space == ir.Global:
		v := l.loadVector(t, l.address(p), l.lanes.mask)
		if !p.in.Mem.Written && !l.k.Overlap {
			v.source = &array{l.address(p), t}
		}
		return v
	case p.isVector():
		return l.loadVector(t, l.address(p), 0)
	case l.isTable(p):
		return l.lookUp(p)
	case l.versioned && p.in.Mem.Space == ir.Global && l.isShort(p.in) && l.mostlyCounts(p.in.Args[0], deepest):
		return l.gatherUnlessAdjacent(p)
	}
	return l.gather(p)
}

// gather returns the elements at a place that has no pattern.
func (l *lowerer) gather(p place) value {
	t, r, words := p.t, p.t.Range(), p
	words.t = ir.Uint32
	switch {
	case t.Size() < 4 && l.canIndex(mach.Gather, words):
		return l.gatherSmall(p)
	case !l.canIndex(mach.Gather, p):
		l.note(p.in, "gather, lane by lane")
		return l.eachLane(value{t: t, r: r}, []value{l.index(p)}, func(of []value) value { return l.loadOne(t, l.element(p, of[0])) })
	}
	l.note(p.in, "gather")
	var regs [2]mach.Reg
	for part := range t.Size() / 4 {
		regs[part] = l.fresh(mach.Vector, l.indirect(mach.Gather, p, part))
	}
	return l.varied(t, r, regs, t.Size() == 8)
}

// gatherSmall gathers the aligned words that hold elements of one or two bytes.
// Such a word may reach past the end of a view, but never onto another page.
func (l *lowerer) gatherSmall(p place) value {
	l.note(p.in, "gather")
	const word = ir.Uint32
	log, base := int64(p.t.Size()/2), l.materialize(l.start(p.in.Mem)).Base
	skipped := l.op(ir.Shr, ir.Uint64, l.scalar(ir.And, base, l.int(3)), l.int(log))
	index := l.op(ir.Add, word, l.narrow(l.index(p)), l.splat(word, skipped))
	aligned := mach.Address{Area: mach.Pointer, Base: l.scalar(ir.And, base, l.int(-4)), Scale: 4}
	x := l.fresh(mach.Vector, mach.Inst{Op: mach.Gather, Type: word, Src: [3]mach.Reg{l.shift(ir.Shr, word, index, 2-log)}, Mask: l.lanes.mask, Addr: aligned})
	below := l.op(ir.And, word, l.shift(ir.Shl, word, index, 3+log), l.filled(word, 31))
	return l.varied(p.t, p.t.Range(), [2]mach.Reg{l.wrap(p.t, l.op(ir.Shr, word, x, below))}, false)
}

// element returns the address at a scalar index in the memory of a place.
func (l *lowerer) element(p place, index value) mach.Address {
	return l.indexed(l.start(p.in.Mem), index.regs[0], p.t.Size())
}

// canIndex reports whether there is a Gather or Scatter for a place.
func (l *lowerer) canIndex(op mach.Op, p place) bool {
	return p.t.Size() >= 4 && l.isShort(p.in) && l.isa.Has(&mach.Inst{Op: op, Type: p.t})
}

// indirect returns a gather or scatter of one vector of a place.
func (l *lowerer) indirect(op mach.Op, p place, part int) mach.Inst {
	index := l.narrow(l.index(p))
	if part == 1 {
		index = l.apply(mach.Vector, mach.UpperHalf, 0, index)
	}
	in := mach.Inst{Op: op, Type: p.t, Src: [3]mach.Reg{index}, Mask: l.part(l.lanes.mask, p.t, part), Addr: l.start(p.in.Mem)}
	in.Addr.Scale = uint8(p.t.Size())
	return in
}

func (l *lowerer) loadOne(t ir.Type, a mach.Address) value {
	v := value{t: t, r: t.Range(), uniform: true}
	if t.IsFloat() {
		v.regs[0] = l.fresh(mach.Vector, mach.Inst{Op: mach.LoadSplat, Type: t, Addr: a})
	} else {
		v.regs[0] = l.fresh(mach.Scalar, mach.Inst{Op: mach.Load, Type: t, Addr: a})
	}
	return v
}

func (l *lowerer) storeOne(a mach.Address, v value) {
	op := mach.Store
	if v.t.IsFloat() {
		op = mach.StoreFirst
	}
	l.effect(mach.Inst{Op: op, Type: v.t, Src: [3]mach.Reg{v.regs[0]}, Addr: a})
}

func (l *lowerer) loadVector(t ir.Type, a mach.Address, mask mach.Reg) value {
	var regs [2]mach.Reg
	for part := range max(t.Size()/4, 1) {
		regs[part] = l.loadPart(t, displaced(a, part*l.vectorBytes), l.part(mask, t, part))
	}
	return l.varied(t, t.Range(), regs, t.Size() == 8)
}

func (l *lowerer) storeVector(a mach.Address, v value, mask mach.Reg) {
	regs := l.vectors(v, v.t.Size() == 8)
	for part := range max(v.t.Size()/4, 1) {
		l.storePart(v.t, displaced(a, part*l.vectorBytes), regs[part], l.part(mask, v.t, part))
	}
}

// isTable reports whether all lanes of a place lie within two vectors.
func (l *lowerer) isTable(p place) bool {
	return !p.isPacked() && l.span(p.sum) <= int64(2*l.vectorBytes/max(p.t.Size(), 4))
}

// lookUp loads the stretch of memory in which the lanes lie, and permutes it.
func (l *lowerer) lookUp(p place) value {
	t, least, span := p.t, l.laneRange(p.sum).Lo, l.span(p.sum)
	index := value{t: ir.Int32, r: ir.Int32.Range(), regs: [2]mach.Reg{l.sequence(ir.Int32, func(i int64) int64 { return i*p.stride - least })}}
	for i, term := range p.varying {
		x := l.convert(ir.Int32, index.r, l.value(term.Value))
		if term.Scale != 1 {
			x = l.arith(ir.Mul, ir.Int32, index.r, x, l.constant(ir.Int32, uint64(term.Scale)))
		}
		if i > 0 || p.stride != 0 || least != 0 {
			x = l.arith(ir.Add, ir.Int32, index.r, x, index)
		}
		index = x
	}
	perVector := int64(l.vectorBytes / max(t.Size(), 4))
	p.offset += least
	var table [2]mach.Reg
	for i := 0; int64(i)*perVector < span; i++ {
		table[i] = l.loadPart(t, l.address(p), l.part(l.withinView(p, perVector), t, 0))
		p.offset += perVector
	}
	return l.varied(t, t.Range(), l.pick(t, table, index), t.Size() == 8)
}

// pick returns the lanes, at an Int32 index, of a table of one or two vectors.
func (l *lowerer) pick(t ir.Type, table [2]mach.Reg, index value) (regs [2]mach.Reg) {
	wide := t.Size() == 8
	for part, lanes := range l.vectors(index, wide) {
		regs[part] = l.pure(mach.Vector, mach.Inst{Op: mach.Permute, Type: laneType(t, wide), Src: [3]mach.Reg{lanes, table[0], table[1]}})
	}
	return regs
}

// withinView returns which of n elements from the uniform part of a place exist,
// or 0 if all of them may be read.
func (l *lowerer) withinView(p place, n int64) mach.Reg {
	m := p.in.Mem
	if m.Space != ir.Global {
		return 0
	}
	first, length := l.scalarOf(p.sum, l.int(0)), l.elementsIn(m, p.t)
	below := func(limit mach.Reg) mach.Reg {
		return l.firstLanes(l.scalar(ir.Min, l.scalar(ir.Max, l.scalar(ir.Sub, limit, first), l.int(0)), l.int(n)))
	}
	return l.apply(mach.Mask, mach.AndNot, 0, below(length), below(l.int(0)))
}

// storeOrPostpone lowers a Store; rest is the remainder of its body.
func (l *lowerer) storeOrPostpone(in *ir.Instr, rest []*ir.Instr) {
	v := l.value(in.Args[1])
	if t := l.tiles[in]; t != nil {
		l.storeVector(l.column(t), v, 0)
		return
	}
	if l.storeRows[in] == nil {
		if p := l.locate(in); !l.startRow(p, rest) {
			l.store(p, v)
			return
		}
	}
	row := l.storeRows[in]
	if delete(l.storeRows, in); in == row.last {
		l.finishRow(row)
	}
}

func (l *lowerer) store(p place, v value) {
	switch {
	case p.isUniform() && v.uniform:
		l.storeOne(l.address(p), v)
	case p.isContiguous() && p.isPacked() && l.lanes.count == 0:
		l.storePacked(l.address(p), v)
	case p.isContiguous() && l.lanes.mask == 0 && p.t.Size() >= 4:
		regs := l.vectors(v, p.t.Size() == 8)
		l.storeWhole(p, regs[:p.t.Size()/4])
	case p.isContiguous():
		l.storeVector(l.address(p), v, l.lanes.mask)
	case !l.canIndex(mach.Scatter, p):
		l.note(p.in, "scatter, lane by lane")
		l.forLanes([]value{l.index(p), v}, func(_ mach.Reg, of []value) { l.storeOne(l.element(p, of[0]), of[1]) })
	default:
		l.note(p.in, "scatter")
		for part := range p.t.Size() / 4 {
			in := l.indirect(mach.Scatter, p, part)
			in.Src[1] = l.vectors(v, p.t.Size() == 8)[part]
			l.effect(in)
		}
	}
}

// storePacked stores the active lanes of v side by side.
func (l *lowerer) storePacked(a mach.Address, v value) {
	wide, count := v.t.Size() == 8, l.activeCount()
	store := func(part int, count mach.Reg) {
		compress := mach.Inst{Op: mach.Compress, Type: laneType(v.t, wide), Mask: l.part(l.lanes.mask, v.t, part)}
		compress.Src[0] = l.vectors(v, wide)[part]
		l.storePart(v.t, a, l.pure(mach.Vector, compress), l.part(l.firstLanes(count), v.t, 0))
	}
	if !wide {
		store(0, count)
		return
	}
	lower := l.op(ir.OnesCount, ir.Uint64, l.scalar(ir.And, l.activeBits(), l.int(1<<(l.width/2)-1)))
	store(0, lower)
	a = l.indexed(a, lower, v.t.Size())
	store(1, l.scalar(ir.Sub, count, lower))
}

// prefetch asks once for lanes that lie together, and else for each.
func (l *lowerer) prefetch(in *ir.Instr) {
	p := place{in: in, t: ir.Uint8, sum: l.analyzeIndex(in.Args[0], false)}
	ask := func(a mach.Address) { l.effect(mach.Inst{Op: mach.Prefetch, Addr: a}) }
	if len(p.varying) > 0 || p.stride < 0 || p.stride > cacheLine {
		l.forLanes([]value{l.value(in.Args[0])}, func(_ mach.Reg, of []value) { ask(l.element(p, of[0])) })
		return
	}
	for at := 0; at < max(int(p.stride)*l.width, 1); at += cacheLine {
		ask(displaced(l.address(p), at))
	}
}

// zero clears an array, a few vectors an iteration.
func (l *lowerer) zero(m *ir.Memory) {
	const unrolled = 16
	fill := func(a mach.Address, bytes int) {
		for at := 0; at < bytes; at += l.vectorBytes {
			l.storeVector(displaced(a, at), l.constant(ir.Int32, 0), 0)
		}
	}
	size, step := l.footprint(m), unrolled*l.vectorBytes
	looped := size - size%step
	l.count(l.int(0), l.int(int64(looped)), int64(step), func(at mach.Reg) { fill(l.indexed(l.start(m), at, 1), step) })
	fill(displaced(l.start(m), looped), size-looped)
}
