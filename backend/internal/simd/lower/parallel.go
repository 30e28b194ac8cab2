package lower

import (
	"math/bits"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// maxVersioned is the size, in instructions, of the largest loop that gets a
// second version for whole vectors. In a larger one, masks and scalar checks cost little.
const maxVersioned = 400

const maxElements = 1 << 62

func (l *lowerer) parallel(in *ir.Instr) {
	for _, r := range in.Results {
		l.sums[r] = l.startSum(r.Combine, r.Type)
	}
	tallies := l.openTallies(in)
	bounds := make([]mach.Reg, len(in.Args))
	for i, a := range in.Args {
		bounds[i] = l.value(a).regs[0]
	}
	switch in.Op {
	case ir.Groups:
		l.count(bounds[0], bounds[1], 1, func(i mach.Reg) {
			l.setIndex(in.Params[0], i)
			l.body(in.Body)
			l.pollIfLong(in)
		})
	case ir.Elements:
		// No launch gets further, and the end of the last vector must not overflow.
		// The compiler has checked a box for that.
		if len(in.Params) == 1 && in.Args[1].Range.Hi > maxElements {
			bounds[1] = l.scalar(ir.Min, bounds[1], l.int(maxElements))
		}
		l.elements(in, bounds)
	default:
		l.vectorLoop(in, bounds[0], bounds[1])
	}
	l.closeTallies(in, tallies)
	l.origin = in
	for _, r := range in.Results {
		l.values[r.ID] = l.reduce(r.Combine, l.read(l.sums[r]))
	}
}

func (l *lowerer) setIndex(param *ir.Instr, scalar mach.Reg) {
	l.values[param.ID] = value{t: ir.Int64, r: param.Range, uniform: true, regs: [2]mach.Reg{scalar}}
}

// elements gives the block an even share of the range's vectors, in the order of memory.
func (l *lowerer) elements(in *ir.Instr, bounds []mach.Reg) {
	done, width, one := l.newLabel(), l.int(int64(l.width)), l.int(1)
	l.scoped(false, func() {
		extents := []mach.Reg{one, one, one}
		for axis := range in.Params {
			lo, hi := bounds[2*axis], bounds[2*axis+1]
			l.jumpIf(lo, mach.Ge, hi, ir.Int64, done)
			extents[axis] = l.scalar(ir.Sub, hi, lo)
		}
		log := l.int(int64(bits.TrailingZeros(uint(l.width))))
		perRow := l.scalar(ir.Add, l.op(ir.Shr, ir.Uint64, l.scalar(ir.Sub, extents[0], one), log), one)
		total := l.scalar(ir.Mul, perRow, l.scalar(ir.Mul, extents[1], extents[2]))
		l.cached = l.fitsCache(in, total)
		blocks := l.word(unsafe.Offsetof(header.Blocks))
		each := l.scalar(ir.Div, total, blocks)
		extra := l.scalar(ir.Sub, total, l.scalar(ir.Mul, each, blocks))
		share := func(block mach.Reg) mach.Reg {
			return l.scalar(ir.Add, l.scalar(ir.Mul, block, each), l.scalar(ir.Min, block, extra))
		}
		first, last := share(l.block), share(l.scalar(ir.Add, l.block, one))
		row := func(from, to mach.Reg) {
			at := func(vector mach.Reg) mach.Reg { return l.scalar(ir.Add, bounds[0], l.scalar(ir.Mul, vector, width)) }
			l.aligned(in, at(from), l.scalar(ir.Min, at(to), bounds[1]))
		}
		if len(in.Params) == 1 {
			row(first, last)
			return
		}
		l.jumpIf(first, mach.Ge, last, ir.Int64, done)
		firstRow, lastRow := l.scalar(ir.Div, first, perRow), l.scalar(ir.Div, l.scalar(ir.Sub, last, one), perRow)
		y, z := l.get(l.scalar(ir.Rem, firstRow, extents[1])), l.get(l.scalar(ir.Div, firstRow, extents[1]))
		l.count(firstRow, l.scalar(ir.Add, lastRow, one), 1, func(i mach.Reg) {
			at := [...]mach.Reg{l.get(y), l.get(z)}
			for axis, param := range in.Params[1:] {
				l.setIndex(param, l.scalar(ir.Add, bounds[2*axis+2], at[axis]))
			}
			next := l.scalar(ir.Add, at[0], one)
			wraps := l.compare(mach.Eq, integer(next), integer(extents[1]))
			l.set(y, l.choose(wraps, ir.Range{}, integer(l.int(0)), integer(next)).regs[0])
			l.set(z, l.scalar(ir.Add, at[1], wraps.regs[0]))
			start := l.scalar(ir.Mul, i, perRow)
			row(l.scalar(ir.Max, l.scalar(ir.Sub, first, start), l.int(0)), l.scalar(ir.Min, l.scalar(ir.Sub, last, start), perRow))
			l.poll()
		})
	})
	l.cached = 0
	l.bind(done)
}

// vectorLoop runs a parallel loop's first index from lo to hi. Whole vectors go
// through a version with no mask, and with none of the checks that one test
// ahead can settle. The general version takes the rest: the last lanes, or
// everything if that test fails.
func (l *lowerer) vectorLoop(in *ir.Instr, lo, hi mach.Reg) {
	width := int64(l.width)
	body := func() {
		l.body(in.Body)
		l.foresee(in)
	}
	iteration := func(first mach.Reg, active lanes, body func()) {
		l.lanes = active
		l.values[in.Params[0].ID] = l.countUp(in.Params[0], first)
		body()
		l.lanes = lanes{}
		l.pollIfLong(in)
	}
	small := size(in.Body) <= maxVersioned
	whole := func(first mach.Reg) {
		if !small {
			iteration(first, l.allLanes(), body)
			return
		}
		l.versioned = true
		iteration(first, l.allLanes(), l.guessing(in, body))
		l.versioned = false
	}
	n, known := l.intValue(l.scalar(ir.Sub, hi, lo))
	checks := l.hoistableChecks(in)
	switch {
	case known && n%width == 0 && (len(checks) == 0 || n == width || !small):
		l.count(lo, hi, width, whole)
		return
	case small && (!known || n > width):
		rest, general := l.variable(mach.Scalar, lo), l.newLabel()
		l.scoped(false, func() {
			n := l.scalar(ir.Sub, hi, lo)
			l.jumpIf(lo, mach.Ge, hi, ir.Int64, general)
			l.jumpIf(n, mach.Lt, l.int(width), ir.Uint64, general)
			l.testAhead(checks, in.Params[0], lo, hi, general)
			next := lo
			if l.pairs(in) {
				next = l.wholePairs(in, lo, n)
			}
			l.set(rest, l.count(next, l.scalar(ir.Sub, hi, l.int(width-1)), width, whole))
			l.proven = nil
		})
		l.bind(general)
		lo = l.get(rest)
	}
	l.count(lo, hi, width, func(first mach.Reg) {
		count := l.scalar(ir.Min, l.scalar(ir.Sub, hi, first), l.int(width))
		iteration(first, lanes{inside: true, mask: l.firstLanes(count), count: count}, body)
	})
}

func (l *lowerer) identity(op ir.Op, t ir.Type) value { return l.constant(t, ir.Identity(op, t)) }

// orIdentity returns v in the active lanes, and in the others what op leaves unchanged.
func (l *lowerer) orIdentity(op ir.Op, v value) value {
	mask := l.lanes.mask
	if !l.lanes.inside {
		mask = l.constMask(1)
	}
	if mask == 0 {
		return v
	}
	return l.choose(value{t: ir.Bool, regs: [2]mach.Reg{mask}}, v.t.Range(), v, l.identity(op, v.t))
}

// startSum returns a variable in which each lane combines values by op.
func (l *lowerer) startSum(op ir.Op, t ir.Type) value {
	sum := l.declare(value{t: t, r: t.Range()})
	l.assign(sum, l.identity(op, t), 0)
	return sum
}

func (l *lowerer) accumulate(op ir.Op, sum, v value) {
	l.assign(sum, l.arith(op, sum.t, sum.r, l.read(sum), l.orIdentity(op, v)), 0)
}

// reduce combines all the lanes of v into a uniform value.
func (l *lowerer) reduce(op ir.Op, v value) value {
	shape := value{t: v.t, r: v.t.Range()}
	wide := shape.isWide()
	lane, regs := laneType(v.t, wide), l.vectors(v, wide)
	x := regs[0]
	if wide {
		x = l.op(op, lane, x, regs[1])
	}
	for step := int64(l.vectorBytes / lane.Size() / 2); step > 0; step /= 2 {
		partners := l.sequence(lane, func(i int64) int64 { return i ^ step })
		x = l.op(op, lane, x, l.apply(mach.Vector, mach.Permute, lane, partners, x))
	}
	return l.firstLane(shape, lane, x)
}
