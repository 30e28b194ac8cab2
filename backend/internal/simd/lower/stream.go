package lower

import (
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
	if m.Space != ir.Global || m.Read || l.k.Overlap {
		store(mach.Store)
		return
	}
	if a = l.materialize(a); cached == 0 {
		cached = l.compare(mach.Lt, integer(l.length(m)), integer(l.int(int64(cacheBytes/m.ElemSize)))).regs[0]
	}
	misfit := l.scalar(ir.And, l.scalar(ir.Or, a.Base, cached), l.int(int64(l.vectorBytes-1)))
	l.ifEqual(misfit, l.int(0), func() { store(mach.Stream) }, func() { store(mach.Store) })
}
