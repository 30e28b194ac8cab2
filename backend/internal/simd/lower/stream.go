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

const cacheLine = 64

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

// aligned runs a stretch of an Elements loop. If that is long, the items before
// the first whole line of its output and after the last go by themselves, and
// only the rest stream: a line that is streamed in part is slower than any other.
func (l *lowerer) aligned(loop *ir.Instr, lo, hi mach.Reg) {
	store, cached := l.outputOf(loop), l.cached
	if store == nil {
		l.vectorLoop(loop, lo, hi)
		return
	}
	size := elementType(store).Size()
	origin := l.without(loop.Params[0], ir.Linearize(store.Args[0]), l.ahead(loop)).regs[0]
	address := func(item mach.Reg) mach.Reg {
		return l.materialize(l.indexed(l.start(store.Mem), l.scalar(ir.Add, origin, item), size)).Base
	}
	// inLine returns so many bytes, less their whole lines, as items; or 0 if the loop fits the caches.
	inLine := func(bytes mach.Reg) mach.Reg {
		mask := l.scalar(ir.And, l.scalar(ir.Sub, cached, l.int(1)), l.int(cacheLine-1))
		return l.op(ir.Shr, ir.Uint64, l.scalar(ir.And, bytes, mask), l.int(int64(bits.TrailingZeros(uint(size)))))
	}
	head := l.scalar(ir.Min, l.scalar(ir.Add, lo, inLine(l.scalar(ir.Sub, l.int(0), address(lo)))), hi)
	tail := l.scalar(ir.Max, l.scalar(ir.Sub, hi, inLine(address(hi))), head)
	l.repeatUntil(lo, hi, func(from mach.Reg) mach.Reg {
		inHead, notTail := l.compare(mach.Lt, integer(from), integer(head)), l.compare(mach.Lt, integer(from), integer(tail))
		to := l.choose(inHead, ir.Range{}, integer(head), l.choose(notTail, ir.Range{}, integer(tail), integer(hi))).regs[0]
		l.cached = l.scalar(ir.Or, cached, l.compare(mach.Eq, inHead, notTail).regs[0])
		l.vectorLoop(loop, from, to)
		return to
	})
	l.cached = cached
}

// foresee ends an iteration of a long Elements loop that reads a view in several
// places, as a stencil does, by asking for the lines that those will soon reach. A
// processor loses track of such streams; for a single one, asking only slows it.
func (l *lowerer) foresee(loop *ir.Instr) {
	const ahead = 6 << 10
	if l.cached == 0 || loop.Op != ir.Elements {
		return
	}
	streams := make([][]mach.Address, len(l.k.Views))
	for _, in := range loop.Body {
		if in.Op != ir.Load || in.Mem.Space != ir.Global {
			continue
		}
		if p := l.locate(in); p.isVector() {
			a := l.address(p)
			beside := func(b mach.Address) bool {
				apart := int(b.Disp - a.Disp)
				return b == displaced(a, apart) && magnitude(int64(apart)) < cacheLine
			}
			if own := &streams[in.Mem.Index]; !slices.ContainsFunc(*own, beside) {
				*own = append(*own, a)
			}
		}
	}
	for view, addresses := range streams {
		if len(addresses) < 2 {
			continue
		}
		skip := l.newLabel()
		l.jumpIf(l.cached, mach.Ne, l.int(0), ir.Int64, skip)
		for _, a := range addresses {
			for at := 0; at < l.width*min(l.k.Views[view].ElemSize, 8); at += cacheLine {
				l.effect(mach.Inst{Op: mach.Prefetch, Addr: displaced(a, ahead+at)})
			}
		}
		l.bind(skip)
	}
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
