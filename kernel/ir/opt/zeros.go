package opt

import (
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// removeZeros drops a Zero if stores must fill its array before anything reads
// it. It sees stores in straight code and in loops with constant bounds.
func removeZeros(k *ir.Kernel) {
	t := newTree(k)
	accesses := map[*ir.Memory][]*ir.Instr{}
	ir.Walk(k.Body, func(in *ir.Instr) {
		if in.Mem != nil && in.Mem.Space != ir.Global {
			accesses[in.Mem] = append(accesses[in.Mem], in)
		}
	})
	remove(k, func(in *ir.Instr) bool {
		list := accesses[in.Mem]
		return in.Op == ir.Zero && in.Mem.Size <= maxListed && list[0] == in && t.fill(in.Mem, list[1:])
	})
}

// fill reports whether the accesses to an array store to all of it before they
// read any of it, each time that the innermost body around them runs.
func (t tree) fill(m *ir.Memory, accesses []*ir.Instr) bool {
	if len(accesses) == 0 {
		return true
	}
	var home *ir.Instr
	first, last := t.path(accesses[0], nil), t.path(accesses[len(accesses)-1], nil)
	for ; len(first) > 1 && first[0] == last[0]; first, last = first[1:], last[1:] {
		home = first[0]
	}
	if home != nil && slices.Contains(home.Else, first[0]) != slices.Contains(home.Else, last[0]) {
		return false
	}
	if firstRead := slices.IndexFunc(accesses, reads); firstRead >= 0 {
		reader := t.path(accesses[firstRead], home)[0]
		accesses = slices.DeleteFunc(slices.Clone(accesses[:firstRead]), func(in *ir.Instr) bool {
			return t.path(in, home)[0] == reader
		})
	}
	c := coverage{stored: make([]bool, m.Size), steps: 4 * m.Size}
	for _, in := range accesses {
		path := t.path(in, home)
		if loops := path[:len(path)-1]; in.Op == ir.Store && !slices.ContainsFunc(loops, t.mayStopShort) {
			c.add(in, loops)
		}
	}
	return !slices.Contains(c.stored, false)
}

// path returns the regions inside home that hold in, the outermost first, and then in.
func (t tree) path(in, home *ir.Instr) []*ir.Instr {
	var path []*ir.Instr
	for ; in != home; in = t.parent[in.ID] {
		path = append(path, in)
	}
	slices.Reverse(path)
	return path
}

// mayStopShort is false only for a loop that runs its whole body, in this block,
// for each of a constant range of indices.
func (t tree) mayStopShort(region *ir.Instr) bool {
	return region.Axes() == 0 || region.Op == ir.Elements || len(t.breaks[region.ID]) > 0 ||
		region.Args[0].Op != ir.Const || region.Args[1].Op != ir.Const
}

type coverage struct {
	stored []bool // by byte
	steps  int    // left, so that long loops over a small array cost little
}

func (c *coverage) add(store *ir.Instr, loops []*ir.Instr) {
	index := ir.Linearize(store.Args[0])
	for _, term := range index.Terms {
		if !slices.ContainsFunc(loops, func(loop *ir.Instr) bool { return loop.Params[0] == term.Value }) {
			return
		}
	}
	c.visit(index, index.Const, int64(store.Args[1].Type.Size()), loops)
}

func (c *coverage) visit(index ir.Linear, at, size int64, loops []*ir.Instr) {
	if len(loops) == 0 {
		if at >= 0 && at < int64(len(c.stored))/size {
			for i := range size {
				c.stored[at*size+i] = true
			}
		}
		return
	}
	loop := loops[0]
	for i := loop.Args[0].Range.Lo; i < loop.Args[1].Range.Lo && c.steps > 0; i++ {
		c.steps--
		c.visit(index, at+i*index.Scale(loop.Params[0]), size, loops[1:])
	}
}
