package lower

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// Where each operation waits for the one before, a processor idles. A parallel
// loop with such chains, and with registers to spare, takes two vectors at a
// time. They take turns: by instruction in long arithmetic, and by iteration in a loop.

// A strand is the state of lowering for one vector of a pair.
type strand struct {
	values []value
	runs   map[*ir.Instr]run
}

const (
	// longChain is more dependent operations than a processor overlaps with the next iteration's.
	longChain = 40
	// longRun is the fewest pure instructions in a row that a pair interleaves.
	// Accesses with fewer between them stay together, as they may form a row.
	longRun = 12
	// maxPairedLoop is the size of the largest inner loop that is taken to be bound by its chain.
	maxPairedLoop = 48
)

// pairs reports whether a parallel loop is better run two vectors at a time.
func (l *lowerer) pairs(loop *ir.Instr) bool {
	const spare = 2 // registers, for constants and what an operation needs on its way
	// The strands would share an item's array.
	private := func(in *ir.Instr) bool { return in.Mem != nil && in.Mem.Space == ir.Private }
	if loop.Op != ir.Elements || howMany(loop.Body, private) > 0 || len(guessesOf(loop, l.width)) > 0 {
		return false
	}
	return (slices.ContainsFunc(loop.Body, l.isChainLoop) || l.chain(loop.Body) >= longChain) &&
		2*l.pressure(loop)+spare <= bits.OnesCount32(l.traits.Registers[mach.Vector])
}

// isChainLoop reports whether in is a small innermost loop that carries values of
// each lane's own. If it would be tight and touches memory, that serves it better.
func (l *lowerer) isChainLoop(in *ir.Instr) bool {
	if in.Op != ir.Loop && in.Op != ir.For || !slices.ContainsFunc(in.Params, l.spread.varies) {
		return false
	}
	tight := in.Op == ir.For && !l.spread.is(in, divergent)
	return size(in.Body) <= maxPairedLoop && howMany(in.Body, func(in *ir.Instr) bool { return in.Op.IsLoop() || tight && in.Mem != nil }) == 0
}

// chain returns the length of the longest series of vector operations in a body, each of which reads the one before.
func (l *lowerer) chain(body []*ir.Instr) (longest int) {
	depth := map[*ir.Instr]int{}
	for _, in := range body {
		for _, a := range in.Args {
			depth[in] = max(depth[in], depth[a])
		}
		if in.Op.IsPure() && l.spread.varies(in) {
			depth[in]++
		}
		for _, r := range in.Results {
			depth[r] = depth[in]
		}
		longest = max(longest, depth[in])
	}
	return longest
}

// pressure estimates how many vector registers one vector of a parallel loop keeps at a time.
func (l *lowerer) pressure(loop *ir.Instr) (peak int) {
	weight := func(values ...*ir.Instr) (n int) {
		for _, v := range values {
			// Indices are mostly scalars, and their vectors dead code.
			if l.spread.varies(v) && v.Type != ir.Bool && (v.Type != ir.Int64 || !l.mostlyCounts(v, 1)) {
				n += l.shapeOf(v).parts()
			}
		}
		return n
	}
	live, count := map[*ir.Instr]bool{}, 0
	for at, in := range slices.Backward(loop.Body) {
		for _, v := range append([]*ir.Instr{in}, in.Results...) {
			if live[v] {
				count -= weight(v)
			}
		}
		inner := map[*ir.Instr]bool{}
		ir.Walk(loop.Body[at:at+1], func(in *ir.Instr) {
			for _, v := range slices.Concat(in.Params, in.Results) {
				inner[v] = true
			}
			for _, a := range in.Args {
				if !inner[a] && !live[a] {
					live[a], count = true, count+weight(a)
				}
			}
			inner[in] = true
		})
		own := weight(in.Params...) + weight(in.Results...)
		if l.spread.is(in, divergent) && l.traits.MasksAreVectors() {
			own++
		}
		peak = max(peak, count+own)
	}
	return peak
}

// wholePairs runs as many of n iterations from lo as fill pairs, and returns the next.
func (l *lowerer) wholePairs(loop *ir.Instr, lo, n mach.Reg) mach.Reg {
	step := int64(2 * l.width)
	l.note(loop, "two vectors at a time")
	return l.count(lo, l.scalar(ir.Add, lo, l.scalar(ir.And, n, l.int(-step))), step, func(first mach.Reg) {
		l.versioned = true
		l.pair(loop, first)
		l.versioned = false
		l.pollIfLong(loop)
	})
}

// pair lowers the body of a parallel loop for the two whole vectors from first.
func (l *lowerer) pair(loop *ir.Instr, first mach.Reg) {
	strands := [2]strand{{l.values, l.runs}, {slices.Clone(l.values), maps.Clone(l.runs)}}
	each := func(f func(i int)) {
		for i, s := range strands {
			l.values, l.runs, l.lanes = s.values, s.runs, l.allLanes()
			f(i)
		}
	}
	each(func(i int) {
		l.values[loop.Params[0].ID] = l.countUp(loop.Params[0], l.scalar(ir.Add, first, l.int(int64(i*l.width))))
	})
	apart := 0 // the first instruction that has not been lowered
	for at := 0; at < len(loop.Body); at++ {
		// The body ends in a terminator, so every run of pure instructions ends.
		n := slices.IndexFunc(loop.Body[at:], func(in *ir.Instr) bool { return !in.Op.IsPure() })
		if n < longRun && !l.isChainLoop(loop.Body[at]) {
			continue
		}
		each(func(int) { l.body(loop.Body[apart:at]) })
		if n == 0 {
			l.pairLoops(loop.Body[at], each)
		}
		for i := at; i < at+n; i++ {
			each(func(int) { l.body(loop.Body[i : i+1]) })
		}
		apart = at + max(n, 1)
		at = apart - 1
	}
	each(func(int) { l.body(loop.Body[apart:]) })
	each(func(int) { l.foresee(loop) })
	l.values, l.runs, l.lanes = strands[0].values, strands[0].runs, lanes{}
}

// pairLoops lowers a Loop or For for both strands: in turns until one is done, and then for the other alone.
func (l *lowerer) pairLoops(in *ir.Instr, each func(func(strand int))) {
	var regions [2]*region
	var states [2]*loopState
	each(func(i int) {
		l.origin = in
		regions[i] = l.newRegion(in)
		states[i] = l.startLoop(regions[i])
		l.startIndex(in, states[i])
	})
	step := func(i int, exit label, polls bool) {
		r := regions[i]
		r.end, r.idle = exit, exit
		l.regions = append(l.regions, r)
		l.scoped(false, func() { l.step(r, states[i], polls) })
		l.regions = l.regions[:len(l.regions)-1]
	}
	alone, end := [2]label{l.newLabel(), l.newLabel()}, l.newLabel()
	l.forever(func() { each(func(i int) { step(i, alone[1-i], i == 1) }) })
	each(func(i int) {
		l.bind(alone[i])
		l.scoped(false, func() { l.forever(func() { step(i, end, true) }) })
	})
	l.bind(end)
	each(func(i int) { l.readResults(regions[i]) })
}
