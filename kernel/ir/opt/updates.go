package opt

import (
	"cmp"
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// expandUpdates turns an Update that cannot collide into a load, an operation and a store.
//
// That is so where the code is the memory's only user, and where all the Updates
// that may run at once pass one of two tests: [updates.isDistinct], by the form of
// their indices, or for an array a [census] of their elements.
//
// So y[i] += x is plain, while j[i] += x beside j[i+1] += x is not, and nor is
// hist[t] += local[t] from many blocks.
func expandUpdates(k *ir.Kernel) {
	u := updates{
		inputs:     make([]inputs, k.IDs),
		rows:       map[*ir.Instr]rows{},
		footprints: map[target]footprint{},
		censuses:   map[target]*census{},
		failed:     map[target]tests{},
		rivals:     map[*ir.Instr]target{},
		collides:   map[target]bool{},
		overlap:    k.Overlap,
	}
	u.body(k.Body, nil)
	b := ir.NewBuilder(k)
	k.Body = rewrite(k.Body, func(out []*ir.Instr, in *ir.Instr) []*ir.Instr {
		b.Pos = in.Pos
		switch collides := u.collides[u.rivals[in]]; {
		case in.Op == ir.Update && collides && in.Combine == ir.Sub: // additions can be gathered, and have instructions
			negated := b.New(ir.Neg, in.Args[1].Type, in.Args[1])
			in.Combine, in.Args[1] = ir.Add, negated
			return append(out, negated, in)
		case in.Op != ir.Update || collides:
			return append(out, in)
		}
		index, x := in.Args[0], in.Args[1]
		load := b.New(ir.Load, x.Type, index)
		load.Mem = in.Mem
		result := b.New(in.Combine, x.Type, load, x)
		in.Op, in.Combine, in.Args = ir.Store, ir.Invalid, []*ir.Instr{index, result}
		return append(out, load, result, in)
	})
}

// inputs is the set of indices that a value is computed from.
type inputs uint8

const (
	fromItem  inputs = 1 << iota // the first index of an Elements, Threads or Lanes loop
	fromY                        // the second axis of an Elements loop
	fromZ                        // the third
	fromGroup                    // the index of a Groups loop
	fromBlock
	variesInItem  // may differ between items, or within one, in some other way
	variesInGroup // the same, for groups
	variesInBlock // the same, for blocks
)

type updates struct {
	inputs     []inputs // by ID
	rows       map[*ir.Instr]rows
	footprints map[target]footprint
	censuses   map[target]*census
	failed     map[target]tests
	// rivals maps each Update of memory that others use to the set of those that
	// can run at the same time. If one of a set may collide, all stay Updates.
	rivals   map[*ir.Instr]target
	collides map[target]bool
	// Where views overlap, the first to be updated stands for all. Indices into two of them say nothing of each other.
	overlap   bool
	firstView *ir.Memory
}

type tests struct{ distinct, disjoint bool }

// A target is a memory within a parallel loop or, if that is nil, the whole kernel.
type target struct {
	mem  *ir.Memory
	loop *ir.Instr
}

func (u *updates) inputsOf(values ...*ir.Instr) (set inputs) {
	for _, v := range values {
		set |= u.inputs[v.ID]
		if v.Op == ir.BlockIndex {
			set |= fromBlock
		}
	}
	return set
}

// level returns the input that is the first index of a parallel loop, and the
// one that marks what else may differ between its iterations.
func level(loop *ir.Instr) (index, varies inputs) {
	if loop.Op == ir.Groups {
		return fromGroup, variesInGroup
	}
	return fromItem, variesInItem
}

// body visits code inside the parallel loops nest, the innermost last.
func (u *updates) body(body []*ir.Instr, nest []*ir.Instr) {
	varies := variesInBlock
	if len(nest) > 0 {
		_, varies = level(nest[len(nest)-1])
	}
	for _, in := range body {
		from := u.inputsOf(in.Args...)
		switch {
		case in.Op.IsPure():
			u.inputs[in.ID] = from
			u.findRows(in)
		case in.Op == ir.Load && in.Mem.Space != ir.Private && !in.Mem.Written:
			u.inputs[in.ID] = from
		case in.Op.IsRegion():
			u.region(in, nest, varies)
		default:
			u.inputs[in.ID] = varies
		}
		if in.Op == ir.Update || in.Op == ir.Atomic || in.Op == ir.CompareSwap {
			u.join(in, nest)
		}
	}
}

func (u *updates) region(in *ir.Instr, nest []*ir.Instr, varies inputs) {
	for _, v := range slices.Concat(in.Params, in.Results) {
		u.inputs[v.ID] = varies
	}
	if in.Op.IsParallel() {
		nest = append(nest, in)
		first, _ := level(in)
		for axis, index := range in.Params {
			u.inputs[index.ID] = first << axis
		}
	}
	u.body(in.Body, nest)
	u.body(in.Else, nest)
}

// sharers returns the indices under which code inside nest shares a memory.
func sharers(m *ir.Memory, nest []*ir.Instr) (set inputs) {
	if m.Space == ir.Global && (len(nest) == 0 || nest[0].Op != ir.Elements) {
		set = fromBlock
	}
	for _, loop := range nest {
		first, _ := level(loop)
		for axis, index := range loop.Params {
			owned := m.Space == ir.Private || m.Space == ir.Group && loop.Op == ir.Groups
			if !owned && index.Range.Lo < index.Range.Hi {
				set |= first << axis
			}
		}
	}
	return set
}

// join puts an Update or an atomic with its rivals, and notes if it may collide.
func (u *updates) join(in *ir.Instr, nest []*ir.Instr) {
	shared := sharers(in.Mem, nest)
	rivals := target{mem: in.Mem}
	switch {
	case in.Mem.Space == ir.Global: // blocks do not wait for each other between loops
		if u.overlap {
			u.firstView = cmp.Or(u.firstView, in.Mem)
			rivals.mem = u.firstView
		}
	case shared == 0:
		return
	case in.Mem.Space == ir.Shared:
		rivals.loop = nest[0]
	default:
		rivals.loop = nest[1]
	}
	u.rivals[in] = rivals
	if in.Op != ir.Update || len(nest) == 0 || rivals.mem != in.Mem || u.collides[rivals] {
		u.collides[rivals] = true
		return
	}
	// Each test sees every Update, and one of them must pass the rivals as a whole.
	failed := u.failed[rivals]
	failed.distinct = failed.distinct || !u.isDistinct(in, nest, shared)
	failed.disjoint = failed.disjoint || in.Mem.Space == ir.Global || !u.isDisjoint(in, nest)
	u.failed[rivals], u.collides[rivals] = failed, failed.distinct && failed.disjoint
}
