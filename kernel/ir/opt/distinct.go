package opt

import (
	"cmp"
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A footprint is the elements that one iteration updates.
type footprint struct {
	base    shape     // of the part of the index that is fixed for an iteration
	offsets ir.Range  // of the rest
	loop    *ir.Instr // of the first Update
}

// rows are the loop and block indices that a value is a sum of multiples of, and
// those of them that it multiplies by a pitch: a number known only at run time.
type rows struct{ summed, pitched inputs }

func (u *updates) rowsOf(v *ir.Instr) rows {
	if isIndex(v) {
		return rows{summed: u.inputsOf(v)}
	}
	return u.rows[v]
}

func isIndex(v *ir.Instr) bool {
	return v.Op == ir.BlockIndex || v.Op == ir.Param && v.Target.Op.IsParallel()
}

// findRows notes the rows of a pure instruction.
func (u *updates) findRows(in *ir.Instr) {
	if in.Op != ir.Add && in.Op != ir.Sub && in.Op != ir.Mul && in.Op != ir.Convert || !in.Type.IsInt() || in.Type.Size() < 4 {
		return
	}
	var all rows
	for _, a := range in.Args {
		r := u.rowsOf(a)
		all = rows{all.summed | r.summed, all.pitched | r.pitched}
	}
	if in.Op == ir.Mul && in.Args[1].Op != ir.Const {
		if !numbersRows(in.Args[0]) || !numbersRows(in.Args[1]) {
			return
		}
		all.pitched = all.summed
	}
	u.rows[in] = all
}

// numbersRows reports whether each set of values of the indices that are terms
// of v gives another row, as with 8*z + y for y under 8, and not with z + y.
func numbersRows(v *ir.Instr) bool {
	indices := slices.DeleteFunc(ir.LinearizeLow(v).Terms, func(t ir.Term) bool { return !isIndex(t.Value) })
	return areDigits(indices, ir.Range{})
}

// areDigits reports whether the scale of each term exceeds all that the lesser
// ones and an offset within reach can add. It reorders the terms.
func areDigits(terms []ir.Term, reach ir.Range) bool {
	size := func(t ir.Term) uint64 { return uint64(max(t.Scale, -t.Scale)) }
	slices.SortFunc(terms, func(a, b ir.Term) int { return cmp.Compare(size(a), size(b)) })
	for _, t := range terms {
		if uint64(reach.Hi-reach.Lo) >= size(t) {
			return false
		}
		reach = reach.Add(ir.Linear{Terms: []ir.Term{t}}.Range())
	}
	return true
}

// unsteady returns the inputs that can differ between two users of a memory.
func unsteady(m *ir.Memory, nest []*ir.Instr) inputs {
	set := fromY | fromZ
	if m.Space == ir.Global {
		set |= fromBlock | variesInBlock
	}
	for _, loop := range nest {
		if own, varies := level(loop); m.Space != ir.Group || loop.Op != ir.Groups {
			set |= own | varies
		}
	}
	return set
}

// ownRow finds the terms of i*n + c, where i is the first index of a parallel loop
// and c counts within 0 to n. No two iterations then meet, whatever n is. Any
// other terms must be the same for all.
func (u *updates) ownRow(sum ir.Linear, loop *ir.Instr, differing inputs) (start, column *ir.Instr) {
	terms := slices.DeleteFunc(slices.Clone(sum.Terms), func(t ir.Term) bool { return u.inputsOf(t.Value)&differing == 0 })
	if len(terms) != 2 || sum.Const != 0 || terms[0].Scale != 1 || terms[1].Scale != 1 || loop.Op != ir.Elements || len(loop.Params) != 1 {
		return nil, nil
	}
	for i, t := range terms {
		start, column = t.Value, terms[1-i].Value
		lo, n, counts := column.Bounds()
		if counts && lo.Range.Lo >= 0 && u.inputsOf(n)&differing == 0 &&
			start.Op == ir.Mul && slices.Contains(start.Args, n) && slices.Contains(start.Args, loop.Params[0]) {
			return start, column
		}
	}
	return nil, nil
}

// isDistinct reports whether an Update, and its rivals before it, touch other
// elements under each value of the shared indices. Those must count like the
// digits of a number, above the rest of the index. The one thing taken on trust
// is that a pitch does so too, as in y*pitch + x.
func (u *updates) isDistinct(in *ir.Instr, nest []*ir.Instr, shared inputs) bool {
	loop := nest[len(nest)-1]
	own, _ := level(loop)
	all, seen := u.footprints[u.rivals[in]]
	differing, sum := unsteady(in.Mem, nest), ir.Linearize(in.Args[0])
	base, rest, uncovered := ir.Linear{}, ir.Linear{Const: sum.Const}, shared
	if in.Mem.Space == ir.Global && loop.Op == ir.Elements && u.inputsOf(loop.Args...) != 0 {
		return false // the blocks' shares may overlap
	}
	var digits []ir.Term
	start, column := u.ownRow(sum, loop, differing)
	for _, t := range sum.Terms {
		switch from := u.inputsOf(t.Value) & differing; {
		case t.Value == column:
			continue
		case t.Value == start:
			uncovered &^= from
		case isIndex(t.Value) && from&shared != 0:
			digits, uncovered = append(digits, t), uncovered&^from
			// Loops over one range give a block or group the same items, and it runs them in turn.
			if seen && t.Value.Target == loop && loop.Op == all.loop.Op && slices.Equal(loop.Args, all.loop.Args) {
				t.Value = all.loop.Params[slices.Index(loop.Params, t.Value)]
			}
		case from&^(u.rows[t.Value].pitched&shared&^own) == 0:
			uncovered &^= from
		default:
			rest.Terms = append(rest.Terms, t)
			continue
		}
		base.Terms = append(base.Terms, t)
	}
	if !seen {
		all = footprint{shapeOf(base), rest.Range(), loop}
	}
	all.offsets = all.offsets.Union(rest.Range())
	u.footprints[u.rivals[in]] = all
	return uncovered == 0 && all.base == shapeOf(base) && areDigits(digits, all.offsets)
}
