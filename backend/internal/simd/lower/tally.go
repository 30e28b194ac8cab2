package lower

import (
	"slices"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A tally gathers a parallel loop's Updates of one element of a view, such as a
// counter, so that the lock is taken once, after the loop.
type tally struct {
	in  *ir.Instr // the first Update
	sum value     // a variable
}

// maxTallies bounds the registers that tallies take.
const maxTallies = 8

// openTallies starts the tallies of a parallel loop.
func (l *lowerer) openTallies(loop *ir.Instr) (tallies []*tally) {
	if loop.Op != ir.Elements && loop.Op != ir.Threads || howMany(loop.Body, synchronizes) > 0 {
		return nil
	}
	var changes map[*ir.Instr]bool
	ir.Walk(loop.Body, func(in *ir.Instr) {
		if in.Op != ir.Update || in.Mem.Space != ir.Global || !in.Combine.Commutes() || l.spread.varies(in.Args[0]) || len(tallies) == maxTallies {
			return
		}
		if changes == nil {
			changes = changesIn(loop, loop.Params, nil)
		}
		if changes[in.Args[0]] || howMany(loop.Body, func(other *ir.Instr) bool { return l.mindsOrder(other, in) }) > 0 {
			return
		}
		t := elementType(in)
		at := slices.IndexFunc(tallies, func(t *tally) bool {
			return t.in.Mem == in.Mem && t.in.Args[0] == in.Args[0] && t.sum.t == elementType(in)
		})
		if at < 0 {
			at, tallies = len(tallies), append(tallies, &tally{in, l.startSum(in.Combine, t)})
		}
		l.tallies[in] = tallies[at]
	})
	return tallies
}

// mindsOrder reports whether it may matter that in comes before or after an Update.
func (l *lowerer) mindsOrder(in, update *ir.Instr) bool {
	return in.Mem != nil && l.k.MayAlias(in.Mem, update.Mem) &&
		(in.Op != ir.Update || in.Combine != update.Combine || elementType(in) != elementType(update))
}

// closeTallies makes the Updates. One that would change nothing is left out: its index may never have been checked.
func (l *lowerer) closeTallies(loop *ir.Instr, tallies []*tally) {
	for _, t := range tallies {
		l.origin, l.tempAt = t.in, l.tempStart
		l.note(t.in, "update, once after the loop")
		op, skip := t.in.Combine, l.newLabel()
		total := l.reduce(op, l.read(t.sum))
		l.jumpIf(l.asBits(total).regs[0], mach.Eq, l.int(int64(ir.Identity(op, total.t))), ir.Int64, skip)
		l.scoped(false, func() {
			l.modify(t.in, l.element(place{in: t.in, t: total.t}, l.ahead(loop)(t.in.Args[0])), total)
		})
		l.bind(skip)
	}
}
