package lower

import (
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// An index that is clamped or wrapped counts up in nearly every vector, and a
// quotient of it is the same in all lanes. A loop with such indices guesses so:
// scalar tests pick, for each vector, a version whose accesses are plain.

// A guess is an operation on an integer that counts up, and on one that lanes share.
type guess struct {
	in *ir.Instr
	// op is Min, Max, Div or Rem; or Select, for that between a guessed quotient and its stand-in for a divisor of -1.
	op       ir.Op
	counting *ir.Instr
	// shared is nil where the operation spells a division by constant as a shift or a mask.
	shared   *ir.Instr
	constant int64
}

func (g guess) counts() bool { return g.op != ir.Div && g.op != ir.Select }

// guessesOf returns the guesses that a parallel loop makes, each after those that it rests on.
func guessesOf(loop *ir.Instr, width int) (guesses []guess) {
	wanted := map[*ir.Instr]bool{}
	var want func(in *ir.Instr)
	want = func(in *ir.Instr) {
		if in.Op.IsPure() && in.Type.IsInt() && !wanted[in] {
			wanted[in] = true
			for _, a := range in.Args {
				want(a)
			}
		}
	}
	ir.Walk(loop.Body, func(in *ir.Instr) {
		if in.Op == ir.Load || in.Op == ir.Store {
			want(in.Args[0])
		} else if mayTrap(in) {
			want(in)
		}
	})
	counting, quotients := map[*ir.Instr]bool{loop.Params[0]: true}, map[*ir.Instr]bool{}
	changesIn(loop, loop.Params[:1], func(in *ir.Instr, changes map[*ir.Instr]bool) bool {
		if !wanted[in] || in.Type.Size() < 4 || in.Type == ir.Uint64 || splitOfIndex(in, width) != 0 {
			return false
		}
		g, ok := asGuess(in, width, changes)
		switch {
		case in.Op == ir.Select:
			g = guess{in: in, op: ir.Select, shared: in.Args[0]}
			ok = quotients[in.Args[2]] && in.Args[1].Op == ir.Neg && !changes[g.shared]
		case ok:
			var stride int64
			for _, t := range ir.Linearize(g.counting).Terms {
				if counting[t.Value] {
					stride += t.Scale
				} else if changes[t.Value] {
					return false
				}
			}
			ok = stride == 1
		}
		if ok {
			guesses, counting[in], quotients[in] = append(guesses, g), g.counts(), g.op == ir.Div
		}
		return ok && !g.counts()
	})
	return guesses
}

// asGuess returns the guess that in would be, if its operand that changes should count up.
func asGuess(in *ir.Instr, width int, changes map[*ir.Instr]bool) (g guess, ok bool) {
	if len(in.Args) != 2 {
		return g, false
	}
	g = guess{in: in, op: in.Op, counting: in.Args[0], shared: in.Args[1]}
	if in.Op.Commutes() && changes[g.shared] {
		g.counting, g.shared = g.shared, g.counting
	}
	period := g.shared.Range.Hi
	switch c, constant := g.shared.Int(); {
	case changes[g.shared]:
		return g, false
	case in.Op == ir.Min || in.Op == ir.Max:
		return g, true
	case in.Op == ir.And && constant && c > 0 && c < math.MaxInt64 && c&(c+1) == 0:
		g.op, g.shared, g.constant, period = ir.Rem, nil, c+1, c+1
	case in.Op == ir.Shr && constant && c < 63:
		g.op, g.shared, g.constant, period = ir.Div, nil, 1<<c, 1<<c
	}
	const leastVectors = 4 // in a period, for the guess to be mostly right
	return g, (g.op == ir.Div || g.op == ir.Rem) && period >= int64(leastVectors*width)
}

// guessing returns how to lower an iteration of whole vectors so that it takes a
// version of its own where the loop's guesses are right.
func (l *lowerer) guessing(loop *ir.Instr, body func()) func() {
	guesses := guessesOf(loop, l.width)
	if len(guesses) == 0 {
		return body
	}
	return func() {
		wrong, done, spread := l.newLabel(), l.newLabel(), l.spread
		l.spread = spread.assuming(loop, guesses)
		l.scoped(false, func() {
			early := l.ahead(loop)
			for _, g := range guesses {
				l.origin = g.in
				l.note(g.in, "index guessed to count up, with a scalar test")
				l.values[g.in.ID] = l.testGuess(g, early, wrong)
				l.guessed[g.in] = true
			}
			body()
		})
		for _, g := range guesses {
			delete(l.guessed, g.in)
			delete(l.runs, g.in)
		}
		l.spread, l.lanes = spread, l.allLanes()
		l.jump(done)
		l.bind(wrong)
		l.scoped(false, body)
		l.bind(done)
	}
}

// testGuess branches to wrong unless a guess is right for this vector, and returns its value.
func (l *lowerer) testGuess(g guess, early func(*ir.Instr) value, wrong label) value {
	y, width := l.int(g.constant), int64(l.width)
	if g.shared != nil {
		y = early(g.shared).regs[0]
	}
	if g.op == ir.Select {
		l.jumpIf(y, mach.Ne, l.int(0), ir.Int64, wrong)
		return l.value(g.in.Args[2])
	}
	linear := ir.Linearize(g.counting)
	for _, t := range linear.Terms {
		early(t.Value)
	}
	first := l.scalarOf(l.split(linear), l.int(0))
	if g.counting.Range.Hi > math.MaxInt64-width { // a later lane may wrap around
		l.jumpIf(first, mach.Gt, l.int(math.MaxInt64-width), ir.Int64, wrong)
	}
	switch g.op {
	case ir.Min:
		l.jumpIf(l.scalar(ir.Add, first, l.int(width-1)), mach.Gt, y, ir.Int64, wrong)
	case ir.Max:
		l.jumpIf(first, mach.Lt, y, ir.Int64, wrong)
	default:
		l.jumpIf(y, mach.Lt, l.int(width), ir.Int64, wrong)
		l.jumpIf(first, mach.Lt, l.int(0), ir.Int64, wrong)
		natural := integer(first)
		natural.r.Lo = 0
		quotient := l.divide(ir.Div, natural.r, natural, integer(y))
		first = l.scalar(ir.Sub, first, l.scalar(ir.Mul, quotient.regs[0], y))
		l.jumpIf(first, mach.Gt, l.scalar(ir.Sub, y, l.int(width)), ir.Int64, wrong)
		if g.op == ir.Div {
			return value{t: g.in.Type, r: g.in.Range, uniform: true, regs: quotient.regs}
		}
	}
	return l.countUp(g.in, first)
}

// mostlyCounts reports whether an integer counts up across the lanes, but for
// those in which a clamp, a wrap or a choice has taken effect.
func (l *lowerer) mostlyCounts(in *ir.Instr, depth int) bool {
	terms := slices.DeleteFunc(ir.LinearizeLow(in).Terms, func(t ir.Term) bool { return !l.spread.varies(t.Value) })
	if len(terms) != 1 || terms[0].Scale != 1 || depth == 0 {
		return false
	}
	switch x := terms[0].Value; x.Op {
	case ir.Param:
		return x.Target.Op.IsParallel()
	case ir.Min, ir.Max, ir.Rem, ir.And, ir.Select:
		return slices.ContainsFunc(x.Args, func(a *ir.Instr) bool { return a.Type.IsInt() && l.mostlyCounts(a, depth-1) })
	}
	return false
}

// gatherUnlessAdjacent makes a plain load of a view whose active lanes turn out to lie side by side.
func (l *lowerer) gatherUnlessAdjacent(p place) value {
	index, apart, done := l.index(p), l.newLabel(), l.newLabel()
	first := l.firstLane(index, ir.Int32, index.regs[0])
	adjacent := index
	adjacent.regs[0] = l.op(ir.Add, ir.Int32, l.narrow(first), l.laneNumbers(1))
	result := l.declare(value{t: p.t, r: p.t.Range()})
	l.jumpIfAny(index, mach.Ne, adjacent, apart)
	l.scoped(false, func() { l.assign(result, l.loadVector(p.t, l.element(p, first), l.lanes.mask), 0) })
	l.jump(done)
	l.bind(apart)
	l.scoped(false, func() { l.assign(result, l.gather(p), 0) })
	l.bind(done)
	return l.read(result)
}
