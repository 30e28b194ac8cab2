package mach

import (
	"iter"
	"math/bits"
)

// A regSet is a set of virtual registers that never changes: a tree of bits, or
// nil if it is empty. Equal sets are one pointer, and so are their equal parts. The
// sets of a large function's many labels so cost what differs between them.
type regSet struct {
	regNode
	// count leaves out immediates.
	count [classes]int32
}

const fanOut, leafShift = 8, 9 // a leaf has fanOut words, of 2^leafShift bits in all

// A regNode covers 2^shift registers from first on.
type regNode struct {
	first Reg
	shift uint8
	words [fanOut]uint64  // of a leaf
	parts [fanOut]*regSet // of any other node
}

// part returns which of an inner node's parts covers r.
func (n *regNode) part(r Reg) int { return int(r-n.first) >> (n.shift - 3) }

// word returns the word of a leaf that covers r, and its bit there.
func (n *regNode) word(r Reg) (word *uint64, bit uint64) {
	return &n.words[(r-n.first)>>6], 1 << (r & 63)
}

// leaf returns the leaf that covers r, or nil.
func (s *regSet) leaf(r Reg) *regSet {
	for s != nil && s.shift > leafShift {
		s = s.parts[s.part(r)]
	}
	return s
}

func (s *regSet) has(r Reg) bool {
	if s = s.leaf(r); s == nil {
		return false
	}
	word, bit := s.word(r)
	return *word&bit != 0
}

func (s *regSet) counts() (count [classes]int32) {
	if s != nil {
		count = s.count
	}
	return count
}

// regSets makes the sets of one function.
type regSets struct {
	competing [classes][]uint64 // a bit for each register that is no immediate
	shift     uint8             // of a whole set
	known     map[regNode]*regSet
}

func newRegSets(regs []RegInfo) *regSets {
	m := &regSets{shift: leafShift, known: map[regNode]*regSet{}}
	for 1<<m.shift < len(regs) {
		m.shift += 3
	}
	for c := range m.competing {
		m.competing[c] = make([]uint64, len(regs)/64+fanOut)
	}
	for r := 1; r < len(regs); r++ {
		if info := &regs[r]; !info.isImmediate() {
			m.competing[info.Class][r>>6] |= 1 << (r & 63)
		}
	}
	return m
}

// ofClass yields, in order, the members of s that its count has under class c.
func (m *regSets) ofClass(s *regSet, c Class) iter.Seq[Reg] {
	return func(yield func(Reg) bool) { m.visit(s, c, yield) }
}

func (m *regSets) visit(s *regSet, c Class, yield func(Reg) bool) bool {
	if s.counts()[c] == 0 {
		return true
	}
	for i := range fanOut {
		if !m.visit(s.parts[i], c, yield) {
			return false
		}
		for word := m.wordOfClass(s, i, c); word != 0; word &= word - 1 {
			if !yield(s.first + Reg(i<<6+bits.TrailingZeros64(word))) {
				return false
			}
		}
	}
	return true
}

func (m *regSets) wordOfClass(s *regSet, i int, c Class) uint64 {
	return s.words[i] & m.competing[c][int(s.first>>6)+i]
}

func (m *regSets) intern(n *regNode) *regSet {
	if *n == (regNode{first: n.first, shift: n.shift}) {
		return nil
	}
	s := m.known[*n]
	if s == nil {
		s = &regSet{regNode: *n}
		for c := range classes {
			for i, part := range s.parts {
				s.count[c] += part.counts()[c] + int32(bits.OnesCount64(m.wordOfClass(s, i, c)))
			}
		}
		m.known[*n] = s
	}
	return s
}

func (m *regSets) union(s, t *regSet) *regSet {
	switch {
	case s == nil:
		return t
	case t == nil || s == t:
		return s
	}
	n := s.regNode
	for i := range fanOut {
		n.words[i], n.parts[i] = n.words[i]|t.words[i], m.union(n.parts[i], t.parts[i])
	}
	return m.intern(&n)
}

// with returns s, which covers 2^shift registers, with one leaf replaced.
func (m *regSets) with(s *regSet, shift uint8, leaf *regNode) *regSet {
	if shift == leafShift {
		return m.intern(leaf)
	}
	n := regNode{first: leaf.first >> shift << shift, shift: shift}
	if s != nil {
		n.parts = s.parts
	}
	part := &n.parts[n.part(leaf.first)]
	*part = m.with(*part, shift-3, leaf)
	return m.intern(&n)
}

// A draft is a set that is being changed.
type draft struct {
	sets   *regSets
	base   *regSet
	leaves []regNode // copies of those that have been touched
	places []int32   // by leaf: one more than its place in leaves, or 0
}

// set puts r in or takes it out, and reports whether that is a change.
func (d *draft) set(r Reg, in bool) (changed bool) {
	place := &d.places[r>>leafShift]
	if *place == 0 {
		n := regNode{first: r >> leafShift << leafShift, shift: leafShift}
		if old := d.base.leaf(r); old != nil {
			n.words = old.words
		}
		d.leaves = append(d.leaves, n)
		*place = int32(len(d.leaves))
	}
	word, bit := d.leaves[*place-1].word(r)
	if changed = *word&bit != 0 != in; changed {
		*word ^= bit
	}
	return changed
}

// settle brings base up to date, and returns it.
func (d *draft) settle() *regSet {
	for i := range d.leaves {
		d.base = d.sets.with(d.base, d.sets.shift, &d.leaves[i])
		d.places[d.leaves[i].first>>leafShift] = 0
	}
	d.leaves = d.leaves[:0]
	return d.base
}
