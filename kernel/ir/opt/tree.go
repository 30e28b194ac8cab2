package opt

import (
	"encoding/binary"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A tree holds the links of a kernel that its instructions lack. Both tables are by ID.
type tree struct {
	parent []*ir.Instr         // the region whose body holds the instruction, or nil
	breaks map[int][]*ir.Instr // those that target the region
}

func newTree(k *ir.Kernel) tree {
	t := tree{make([]*ir.Instr, k.IDs), map[int][]*ir.Instr{}}
	ir.Walk(k.Body, func(in *ir.Instr) {
		for _, body := range bodies(in) {
			for _, child := range *body {
				t.parent[child.ID] = in
			}
		}
		if in.Op == ir.Break {
			t.breaks[in.Target.ID] = append(t.breaks[in.Target.ID], in)
		}
	})
	return t
}

// bodies returns the instruction lists of a region, and none for anything else.
func bodies(in *ir.Instr) []*[]*ir.Instr {
	switch {
	case in.Op == ir.If:
		return []*[]*ir.Instr{&in.Body, &in.Else}
	case in.Op.IsRegion():
		return []*[]*ir.Instr{&in.Body}
	}
	return nil
}

func terminator(body []*ir.Instr) *ir.Instr { return body[len(body)-1] }

// leaves reports whether in is a Break to region.
func leaves(in, region *ir.Instr) bool { return in.Op == ir.Break && in.Target == region }

// carried returns the Params of a loop that are not indices, and their first values.
func carried(loop *ir.Instr) (params, first []*ir.Instr) {
	return loop.Params[loop.Axes():], loop.Args[2*loop.Axes():]
}

// rewrite replaces each instruction, after its contents, by what edit appends to out.
func rewrite(body []*ir.Instr, edit func(out []*ir.Instr, in *ir.Instr) []*ir.Instr) []*ir.Instr {
	out := make([]*ir.Instr, 0, len(body))
	for _, in := range body {
		for _, inner := range bodies(in) {
			*inner = rewrite(*inner, edit)
		}
		out = edit(out, in)
	}
	return out
}

// remove deletes the instructions for which unwanted is true.
func remove(k *ir.Kernel, unwanted func(*ir.Instr) bool) {
	k.Body = rewrite(k.Body, func(out []*ir.Instr, in *ir.Instr) []*ir.Instr {
		if unwanted(in) {
			return out
		}
		return append(out, in)
	})
}

// A shape identifies the terms of a sum: sums of one shape differ by a constant.
type shape string

func shapeOf(l ir.Linear) shape {
	key := make([]byte, 0, 32)
	for _, t := range l.Terms {
		key = binary.AppendVarint(binary.AppendVarint(key, int64(t.Value.ID)), t.Scale)
	}
	return shape(key)
}

// A substitution maps values to those that replace them.
type substitution map[*ir.Instr]*ir.Instr

// apply replaces the operands of in.
func (s substitution) apply(in *ir.Instr) {
	for i, a := range in.Args {
		for to := s[a]; to != nil; to = s[to] {
			in.Args[i] = to
		}
	}
}
