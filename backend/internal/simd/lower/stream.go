package lower

import (
	"math/bits"
	"slices"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// cacheBytes is the traffic of a loop past which its output will have left the
// caches before the next kernel reads it. Storing past the caches then saves
// reading each line first.
const cacheBytes = 48 << 20

// fitsCache returns a scalar that is 1 if an Elements loop over so many vectors
// touches less than cacheBytes, and else 0.
func (l *lowerer) fitsCache(loop *ir.Instr, vectors mach.Reg) mach.Reg {
	seen, bytes := map[*ir.Memory]bool{}, 1
	ir.Walk(loop.Body, func(in *ir.Instr) {
		if m := in.Mem; m != nil && in.Op != ir.Prefetch && m.Space == ir.Global && !seen[m] && l.spread.varies(in.Args[0]) {
			seen[m] = true
			bytes += m.ElemSize * l.width
		}
	})
	return l.compare(mach.Lt, integer(vectors), integer(l.int(int64(cacheBytes/bytes)))).regs[0]
}

func (l *lowerer) mayStream(m *ir.Memory) bool {
	return m.Space == ir.Global && !m.Read && !l.k.Overlap
}

// aligned runs a stretch of an Elements loop. If that is long, the items that
// come before an aligned store go first, by themselves, so that the rest can stream.
func (l *lowerer) aligned(loop *ir.Instr, lo, hi mach.Reg) {
	store := l.outputOf(loop)
	if store == nil {
		l.vectorLoop(loop, lo, hi)
		return
	}
	size, linear := elementType(store).Size(), ir.Linearize(store.Args[0])
	first := l.scalar(ir.Add, l.without(loop.Params[0], linear, l.ahead(loop)).regs[0], lo)
	address := l.materialize(l.indexed(l.start(store.Mem), first, size)).Base
	// The mask is 0 where the loop fits the caches.
	mask := l.scalar(ir.And, l.scalar(ir.Sub, l.cached, l.int(1)), l.int(int64(l.vectorBytes-1)))
	bytes := l.scalar(ir.And, l.scalar(ir.Sub, l.int(0), address), mask)
	cut := l.scalar(ir.Min, l.scalar(ir.Add, lo, l.op(ir.Shr, ir.Uint64, bytes, l.int(int64(bits.TrailingZeros(uint(size)))))), hi)
	ends := [...]value{integer(lo), integer(cut), integer(hi)}
	l.count(l.compare(mach.Eq, ends[0], ends[1]).regs[0], l.int(2), 1, func(part mach.Reg) {
		early := l.compare(mach.Eq, integer(part), integer(l.int(0)))
		l.vectorLoop(loop, l.choose(early, ends[0].r, ends[0], ends[1]).regs[0], l.choose(early, ends[0].r, ends[1], ends[2]).regs[0])
	})
}

// outputOf returns a contiguous store that may stream and that every item of a
// small loop makes, or nil. A loop that combines its items has none, since an
// address must not decide how a sum is rounded.
func (l *lowerer) outputOf(loop *ir.Instr) *ir.Instr {
	combines := func(in *ir.Instr) bool { return in.Op == ir.Accumulate || in.Op.Writes() && in.Op != ir.Store }
	if size(loop.Body) > maxVersioned || howMany(loop.Body, combines) > 0 {
		return nil
	}
	index, changes := loop.Params[0], changesIn(loop, loop.Params[:1], nil)
	moves := func(t ir.Term) bool { return t.Value != index && changes[t.Value] }
	for _, in := range loop.Body {
		if in.Op == ir.Store && l.mayStream(in.Mem) && elementType(in).Size() >= 4 {
			if linear := ir.Linearize(in.Args[0]); linear.Scale(index) == 1 && !slices.ContainsFunc(linear.Terms, moves) {
				return in
			}
		}
	}
	return nil
}

// storeWhole stores vectors side by side, from the uniform part of a place. In a view
// that the kernel never reads, they go past the caches if they are aligned and the
// Elements loop is long or, in other loops, if the view alone would fill the caches.
func (l *lowerer) storeWhole(p place, vectors []mach.Reg) {
	m, a, cached := p.in.Mem, l.address(p), l.cached
	store := func(op mach.Op) {
		for i, x := range vectors {
			l.effect(mach.Inst{Op: op, Type: p.t, Src: [3]mach.Reg{x}, Addr: displaced(a, i*l.vectorBytes)})
		}
	}
	if !l.mayStream(m) {
		store(mach.Store)
		return
	}
	if a = l.materialize(a); cached == 0 {
		cached = l.compare(mach.Lt, integer(l.length(m)), integer(l.int(int64(cacheBytes/m.ElemSize)))).regs[0]
	}
	misfit := l.scalar(ir.And, l.scalar(ir.Or, a.Base, cached), l.int(int64(l.vectorBytes-1)))
	l.ifEqual(misfit, l.int(0), func() { store(mach.Stream) }, func() { store(mach.Store) })
}
