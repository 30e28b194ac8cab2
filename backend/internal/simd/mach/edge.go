package mach

import (
	"cmp"
	"math/bits"
	"slices"
)

// label starts a block, in the state that the first edge to it left.
func (a *allocator) label(in *Inst) {
	loop := a.live.loops[in.Imm]
	if a.reachable {
		if loop.end != 0 {
			a.prepare(loop, a.live.in[in.Imm])
			a.loops = append(a.loops, loop)
		}
		a.out = append(a.out, a.edge(in.Imm)...)
	}
	a.out = append(a.out, Placed{Inst: in})
	entry := a.entry[in.Imm]
	if a.reachable = entry != nil; !a.reachable {
		return
	}
	for c := range classes {
		for _, r := range a.holds[c] {
			a.place[r] = 0
		}
		for p, r := range entry.holds[c] {
			if r != 0 {
				a.place[r] = uint8(p + 1)
			}
		}
	}
	a.state = *entry
}

// branch emits a branch with the moves that its edge needs, off the path that
// is likely to be the hot one.
func (a *allocator) branch(in Placed) {
	moves := a.edge(in.Imm)
	if len(moves) == 0 || in.Cond == Always {
		a.out = append(append(a.out, moves...), in)
		return
	}
	moves = append(moves, Placed{Inst: &Inst{Op: Branch, Imm: in.Imm}})
	detour := Placed{Inst: &Inst{Op: Label, Imm: int64(a.labels)}}
	a.labels++
	backwards := a.live.loops[in.Imm].end != 0
	test := *in.Inst
	test.Imm, in.Inst = detour.Imm, &test
	if backwards {
		test.Cond = test.Cond.Not()
		a.out = append(append(append(a.out, in), moves...), detour)
	} else {
		a.out = append(a.out, in)
		a.cold = append(append(a.cold, detour), moves...)
	}
}

// edge returns the moves that turn the present state into that of a label.
func (a *allocator) edge(label int64) (moves []Placed) {
	live, want := a.live.in[label], a.entry[label]
	if want == nil {
		first := a.state
		for c := range classes {
			for p, r := range first.holds[c] {
				if !live.has(r) {
					first.holds[c][p] = 0
					first.taken[c] &^= 1 << p
					first.dirty[c] &^= 1 << p
				}
			}
		}
		a.entry[label] = &first
		return nil
	}
	for c := range classes {
		moves = a.shuffle(moves, c, live, want)
	}
	return moves
}

// shuffle appends the moves for one class: stores, then copies, then loads.
func (a *allocator) shuffle(moves []Placed, c Class, live *regSet, want *state) []Placed {
	var goesTo [32]int // where the value of each of the sources must go
	var sources, filled uint32
	stored := ^a.dirty[c]
	store := func(p int) {
		if stored>>p&1 == 0 {
			moves = append(moves, move(a.inMemory(a.holds[c][p]), register(c, uint8(p))))
			stored |= 1 << p
		}
	}
	for p, r := range a.holds[c] {
		if !live.has(r) {
			continue
		}
		to := slices.Index(want.holds[c][:], r)
		if to < 0 || want.dirty[c]>>to&1 == 0 {
			store(p)
		}
		if to == p {
			filled |= 1 << p
		} else if to >= 0 {
			goesTo[p] = to
			sources |= 1 << p
		}
	}
	for sources != 0 {
		before := sources
		for p, to := range goesTo {
			if sources>>p&1 != 0 && sources>>to&1 == 0 {
				moves = append(moves, move(register(c, uint8(to)), register(c, uint8(p))))
				sources &^= 1 << p
				filled |= 1 << to
			}
		}
		if sources == before { // only cycles are left: open one through memory
			store(bits.TrailingZeros32(sources))
			sources &= sources - 1
		}
	}
	for p, r := range want.holds[c] {
		if r != 0 && filled>>p&1 == 0 {
			moves = append(moves, move(register(c, uint8(p)), a.inMemory(r)))
		}
	}
	return moves
}

// prepare settles, ahead of a loop, which of the live values stay in registers
// around it: those that it changes, then those that it reads most, while the
// loop's own values leave room.
func (a *allocator) prepare(l loop, live *regSet) {
	for c := range classes {
		peak, registers := 0, bits.OnesCount32(a.Registers[c])
		for _, pressure := range a.live.pressure[l.start : l.end+1] {
			peak = max(peak, int(pressure[c]))
		}
		list, excess := a.candidates(l, live, c, registers), max(peak-registers, 0)
		keep := min(max(int(live.counts()[c])-excess, 0), registers)
		for keep < min(len(list), registers/2) && list[keep].changes {
			keep++
		}
		for _, r := range a.holds[c] {
			if !live.has(r) || a.f.Regs[r].isImmediate() {
				a.release(r)
			} else if !slices.ContainsFunc(list[:keep], func(v candidate) bool { return v.reg == r }) {
				a.evict(r)
			}
		}
		for _, v := range list[:keep] {
			if v.reads > 0 {
				a.usual[v.reg] = a.inRegister(v.reg).Reg + 1
			}
			if v.changes {
				a.dirty[c] |= 1 << (a.place[v.reg] - 1)
			} else if excess > 0 {
				a.save(v.reg) // so that evicting it in the loop takes no store
			}
		}
	}
}

type candidate struct {
	reg     Reg
	reads   int
	changes bool
}

// candidates returns the live values of a class that a loop touches, the most
// deserving of a register first, and then up to n that it does not.
func (a *allocator) candidates(l loop, live *regSet, c Class, n int) (list []candidate) {
	touched := map[Reg]bool{}
	for i := l.start; i <= l.end; i++ {
		for _, r := range a.f.Insts[i].touches() {
			if info := &a.f.Regs[r]; r == 0 || info.Class != c || info.isImmediate() || !live.has(r) || touched[r] {
				continue
			}
			v := candidate{r, len(l.within(a.live.uses[r])), len(l.within(a.live.defs[r])) > 0}
			if v.changes {
				v.reads += len(a.f.Insts)
			}
			touched[r], list = true, append(list, v)
		}
	}
	slices.SortFunc(list, func(x, y candidate) int { return cmp.Or(y.reads-x.reads, int(x.reg-y.reg)) })
	for r := range a.live.sets.ofClass(live, c) {
		if len(list) == len(touched)+n {
			break
		}
		if !touched[r] {
			list = append(list, candidate{reg: r})
		}
	}
	return list
}
