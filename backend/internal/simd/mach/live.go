package mach

import "slices"

// A loop is the instructions from a label to the last branch back to it.
type loop struct{ start, end int32 }

// liveness says where each virtual register holds a value that will be read.
type liveness struct {
	sets  *regSets
	in    []*regSet // by label
	loops []loop    // by label; end is 0 where it heads no loop
	// By register: the places of its reads and writes, in order, and the last
	// place at which it is live.
	uses, defs [][]int32
	end        []int32
	// By instruction: bit i says that Reads()[i] is dead afterwards, and
	// deadResult that Dst is; and how many registers of each class are live.
	dies     []uint8
	pressure [][classes]int32
}

const deadResult = 1 << 7

// isImmediate reports whether a register is a scalar constant, which is mostly
// encoded in the instruction that reads it and so does not compete for registers.
func (r *RegInfo) isImmediate() bool { return r.Class == Scalar && r.Home.Kind == Immediate }

func analyze(f *Func) *liveness {
	n := len(f.Regs)
	l := &liveness{
		sets: newRegSets(f.Regs), in: make([]*regSet, f.Labels), loops: make([]loop, f.Labels),
		uses: make([][]int32, n), defs: make([][]int32, n), end: make([]int32, n),
		dies: make([]uint8, len(f.Insts)), pressure: make([][classes]int32, len(f.Insts)),
	}
	l.index(f)
	for l.sweep(f) {
	}
	l.extendOverLoops(f)
	return l
}

// extendOverLoops has a register that is live at the head of a loop last to its end.
func (l *liveness) extendOverLoops(f *Func) {
	var around []int64 // labels, the outermost first
	for i := range f.Insts {
		in, at := &f.Insts[i], int32(i)
		for len(around) > 0 && l.loops[around[len(around)-1]].end < at {
			around = around[:len(around)-1]
		}
		if in.Op == Label && l.loops[in.Imm].end != 0 {
			around = append(around, in.Imm)
		}
		for _, r := range in.touches() {
			if r == 0 || l.end[r] != at {
				continue
			}
			if outermost := slices.IndexFunc(around, func(label int64) bool { return l.in[label].has(r) }); outermost >= 0 {
				l.end[r] = l.loops[around[outermost]].end
			}
		}
	}
}

// touches returns the registers that an instruction reads or writes, and zeros.
func (in *Inst) touches() (regs [7]Reg) {
	reads := in.Reads()
	regs[copy(regs[:], reads[:])] = in.Dst
	return regs
}

// index finds the loops, and where each register is read and written.
func (l *liveness) index(f *Func) {
	seen := make([]bool, f.Labels)
	for i := range f.Insts {
		in, at := &f.Insts[i], int32(i)
		for _, r := range in.Reads() {
			if r != 0 {
				l.uses[r], l.end[r] = append(l.uses[r], at), at
			}
		}
		switch {
		case in.Dst != 0:
			l.defs[in.Dst], l.end[in.Dst] = append(l.defs[in.Dst], at), at
		case in.Op == Label:
			seen[in.Imm], l.loops[in.Imm].start = true, at
		case in.Op == Branch && seen[in.Imm]:
			l.loops[in.Imm].end = at
		}
	}
}

// sweep goes backwards over the code once, and reports whether a label's set grew.
func (l *liveness) sweep(f *Func) (changed bool) {
	live := draft{sets: l.sets, places: make([]int32, len(f.Regs)>>leafShift+1)}
	var count [classes]int32
	for i := range slices.Backward(f.Insts) {
		in := &f.Insts[i]
		switch in.Op {
		case Return, Branch:
			if live.settle(); in.Cond == Always {
				live.base = nil
			}
			if in.Op == Branch {
				live.base = l.sets.union(live.base, l.in[in.Imm])
			}
			count = live.base.counts()
		case Label:
			// Only a branch back to a label has seen its set before this sweep.
			changed = changed || l.loops[in.Imm].end != 0 && l.in[in.Imm] != live.settle()
			l.in[in.Imm] = live.settle()
		}
		l.dies[i], l.pressure[i] = 0, count
		if in.Dst != 0 && live.set(in.Dst, false) {
			count[f.Regs[in.Dst].Class]--
		} else {
			l.dies[i] = deadResult
		}
		for j, r := range in.Reads() {
			if r != 0 && live.set(r, true) {
				l.dies[i] |= 1 << j
				if info := &f.Regs[r]; !info.isImmediate() {
					count[info.Class]++
				}
			}
		}
	}
	return changed
}

// within returns the part of a sorted list of places that lies in the loop.
func (l loop) within(places []int32) []int32 {
	from, _ := slices.BinarySearch(places, l.start)
	to, _ := slices.BinarySearch(places, l.end+1)
	return places[from:to]
}

// distance estimates how many instructions after at run before r is read.
// loops are those around at, the innermost last.
func (l *liveness) distance(r Reg, at int32, loops []loop) int32 {
	const leavingLoop = 1 << 20
	uses, penalty := l.uses[r], int32(0)
	next, _ := slices.BinarySearch(uses, at+1)
	for _, loop := range slices.Backward(loops) {
		if next < len(uses) && uses[next] <= loop.end {
			break
		}
		if inside := loop.within(uses); len(inside) > 0 {
			return penalty + loop.end - at + inside[0] - loop.start
		}
		penalty += leavingLoop
	}
	if next == len(uses) {
		return penalty + leavingLoop
	}
	return penalty + uses[next] - at
}
