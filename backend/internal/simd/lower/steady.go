package lower

import (
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// mayTrap reports whether a pure instruction is safe only where the kernel has put it.
func mayTrap(in *ir.Instr) bool {
	return (in.Op == ir.Div || in.Op == ir.Rem) && in.Args[1].Op != ir.Const
}

// changesIn returns the values that cannot be computed ahead of a loop in which
// the given Params change. settled, if not nil, may exempt an instruction, given the values before it.
func changesIn(loop *ir.Instr, params []*ir.Instr, settled func(*ir.Instr, map[*ir.Instr]bool) bool) map[*ir.Instr]bool {
	changes := map[*ir.Instr]bool{}
	for _, p := range params {
		changes[p] = true
	}
	ir.Walk(loop.Body, func(in *ir.Instr) {
		changed := !in.Op.IsPure() || mayTrap(in) || slices.ContainsFunc(in.Args, func(a *ir.Instr) bool { return changes[a] })
		changes[in] = changed && (settled == nil || !settled(in, changes))
		for _, v := range slices.Concat(in.Params, in.Results) {
			changes[v] = true
		}
	})
	return changes
}

// ahead returns how to lower, outside a loop's body, a value that the loop does not change.
func (l *lowerer) ahead(loop *ir.Instr) func(*ir.Instr) value {
	inside := map[*ir.Instr]bool{}
	ir.Walk(loop.Body, func(in *ir.Instr) { inside[in] = true })
	var early func(in *ir.Instr) value
	early = func(in *ir.Instr) value {
		if inside[in] && !l.guessed[in] {
			inside[in] = false
			for _, a := range in.Args {
				early(a)
			}
			l.values[in.ID] = l.compute(in)
		}
		return l.value(in)
	}
	return early
}

// without returns the part of a sum that is not a multiple of a loop's index.
func (l *lowerer) without(index *ir.Instr, linear ir.Linear, early func(*ir.Instr) value) value {
	rest := l.constant(ir.Int64, uint64(linear.Const))
	for _, t := range linear.Terms {
		if t.Value == index {
			continue
		}
		x := l.recast(ir.Int64, early(t.Value))
		if t.Scale != 1 {
			x = l.withBits(ir.Mul, x, uint64(t.Scale))
		}
		rest = l.with(ir.Add, rest, x)
	}
	return rest
}

func size(body []*ir.Instr) int { return howMany(body, func(*ir.Instr) bool { return true }) }

// howMany returns how many instructions of a body, at any depth, satisfy f.
func howMany(body []*ir.Instr, f func(*ir.Instr) bool) (n int) {
	ir.Walk(body, func(in *ir.Instr) {
		if f(in) {
			n++
		}
	})
	return n
}
