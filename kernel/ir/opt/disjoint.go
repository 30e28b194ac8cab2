package opt

import (
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// maxListed bounds the bytes or elements of an array that a proof may go through one by one.
const maxListed = 1 << 20

// A census proves that the iterations of short parallel loops update different
// elements of an array, by listing the elements.
type census struct {
	base   shape             // of the part of the index that all iterations have in common
	owners map[int64]visitor // of each offset from there
	steps  int               // left, in proportion to the array
}

// A visitor is an iteration of a parallel loop, and the group that it is in.
type visitor struct {
	loop             *ir.Instr
	group, iteration int64
}

// meets reports whether two visitors can run at once. A group's loops take turns.
func (v visitor) meets(w visitor) bool {
	return v.group != w.group || v.loop == w.loop && v.iteration != w.iteration
}

// claim adds an Update's elements, and reports whether each still has one owner.
// The indices are those of the loops whose iterations share the array.
func (c *census) claim(index ir.Linear, offsets ir.Range, indices []*ir.Instr, at int64, by visitor) bool {
	if len(indices) > 0 {
		r := indices[0].Range
		for i := r.Lo; i <= r.Hi; i++ {
			next := visitor{by.loop, by.group, by.iteration*(r.Hi-r.Lo+1) + i - r.Lo}
			if indices[0].Target.Op == ir.Groups {
				next.group = i
			}
			if !c.claim(index, offsets, indices[1:], at+i*index.Scale(indices[0]), next) {
				return false
			}
		}
		return true
	}
	for offset := offsets.Lo; offset <= offsets.Hi; offset++ {
		owner, taken := c.owners[at+offset]
		if c.steps--; c.steps < 0 || taken && owner.meets(by) {
			return false
		}
		c.owners[at+offset] = by
	}
	return true
}

// isDisjoint reports whether an Update of an array, and its rivals before
// it, provably touch other elements in each iteration.
func (u *updates) isDisjoint(in *ir.Instr, nest []*ir.Instr) bool {
	loop := nest[len(nest)-1]
	if in.Mem.Space == ir.Group {
		nest = nest[1:]
	}
	var indices []*ir.Instr
	varying := unsteady(in.Mem, nest)
	for _, l := range nest {
		indices = append(indices, l.Params...)
	}
	sum := ir.Linearize(in.Args[0])
	common, rest := ir.Linear{}, ir.Linear{Const: sum.Const}
	for _, t := range sum.Terms {
		switch {
		case u.inputsOf(t.Value)&varying == 0:
			common.Terms = append(common.Terms, t)
		case !slices.Contains(indices, t.Value):
			rest.Terms = append(rest.Terms, t)
		}
	}
	c := u.censuses[u.rivals[in]]
	if c == nil {
		c = &census{base: shapeOf(common), owners: map[int64]visitor{}, steps: min(in.Mem.Size, maxListed)}
		u.censuses[u.rivals[in]] = c
	}
	if c.base != shapeOf(common) || !c.claim(sum, rest.Range(), indices, 0, visitor{loop: loop}) {
		c.steps = 0
		return false
	}
	return true
}
