package cgen

import (
	"math/bits"
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A team is the threads that run block-level or group-level code together.
type team struct {
	size int
	rank string // the variable that numbers them
	warp bool   // they are one warp or sub-group, and exchange values by shuffles
}

// A layout says which threads run a kernel and where its arrays live.
type layout struct {
	// group is block itself where a block is one group.
	block, group *team
	// owned holds the shared arrays of which each thread touches only its own
	// run of elements, and the length of that run. They live in registers.
	owned map[*ir.Memory]int64
	// used are the memories that the code touches, written those that it changes,
	// and contended those that it changes atomically.
	used, written, contended map[*ir.Memory]bool
	fenced                   bool
	// read are the values that some instruction takes.
	read map[*ir.Instr]bool
}

func newLayout(k *ir.Kernel, t Target) *layout {
	l := &layout{owned: map[*ir.Memory]int64{}, read: map[*ir.Instr]bool{},
		used: map[*ir.Memory]bool{}, written: map[*ir.Memory]bool{}, contended: map[*ir.Memory]bool{}}
	ir.Walk(k.Body, func(in *ir.Instr) {
		l.fenced = l.fenced || in.Op == ir.Fence
		for _, arg := range in.Args {
			l.read[arg] = true
		}
		if isAccess(in) {
			l.used[in.Mem] = true
			l.written[in.Mem] = l.written[in.Mem] || in.Op.Writes()
		}
		if in.Op == ir.Update || in.Op == ir.Atomic || in.Op == ir.CompareSwap {
			l.contended[in.Mem] = true
		}
	})
	threads, width := blockSize(k, t), max(t.GroupWidth, 1)
	warps := t.SubGroups && threads >= width && threads > 1
	l.block = &team{size: threads, rank: "thread", warp: warps && threads == width}
	l.group = l.block
	if warps && threads > width {
		l.group = &team{size: width, rank: "lane", warp: true}
	}
	if threads > 1 {
		l.findOwned(k)
	}
	return l
}

// blockSize returns the power of two that the widest parallel loop can keep busy.
func blockSize(k *ir.Kernel, t Target) int {
	if t.Dialect == C || t.MaxThreads < 2 {
		return 1
	}
	most, width := int64(1)<<(bits.Len(uint(t.MaxThreads))-1), int64(max(t.GroupWidth, 1))
	busy, grouped := int64(1), false
	ir.Walk(k.Body, func(in *ir.Instr) {
		switch in.Op {
		case ir.Elements:
			busy = most
		case ir.Threads:
			busy = max(busy, width, in.Args[1].Range.Hi)
		case ir.Groups:
			busy, grouped = max(busy, width*min(max(in.Args[1].Range.Hi, 1), most)), true
		}
	})
	threads := int64(1) << bits.Len64(uint64(min(busy, most)-1))
	if grouped && (!t.SubGroups || t.OneGroup) {
		return int(min(threads, width))
	}
	// Each group has arrays of its own, so fewer groups may fit where more do not.
	var size [ir.Private + 1]int64
	for _, m := range k.Arrays {
		size[m.Space] += int64(padded(m.Size))
	}
	for size[ir.Group] > 0 && t.SharedBytes > 0 && threads > width &&
		size[ir.Shared]+(size[ir.Group]+wordBytes)*threads/width+wordBytes > int64(t.SharedBytes) {
		threads /= 2
	}
	return int(threads)
}

const wordBytes = 8

// padded rounds a size up to whole words, which keeps every array aligned.
func padded(size int) int { return max(size+wordBytes-1, wordBytes) / wordBytes * wordBytes }

// space returns where a memory lives: Global, Constant, Shared or Private.
func (l *layout) space(m *ir.Memory) ir.Space {
	switch {
	case m.Space != ir.Shared && m.Space != ir.Group:
		return m.Space
	case l.block.size == 1 || l.owned[m] != 0:
		return ir.Private
	}
	return ir.Shared
}

// findOwned looks for arrays whose every index is stride × i + rest, where i is
// the index of a loop over the threads that share the array and rest < stride.
func (l *layout) findOwned(k *ir.Kernel) {
	spoiled := map[*ir.Memory]bool{}
	var visit func(body []*ir.Instr, loop *ir.Instr)
	visit = func(body []*ir.Instr, loop *ir.Instr) {
		for _, in := range body {
			if m := in.Mem; isAccess(in) && in.Op != ir.Zero {
				stride := l.ownStride(in, loop)
				spoiled[m] = spoiled[m] || stride == 0 || l.owned[m] != 0 && l.owned[m] != stride
				l.owned[m] = stride
			}
			inner := loop
			if in.Op.IsParallel() {
				inner = in
			}
			visit(in.Body, inner)
			visit(in.Else, inner)
		}
	}
	visit(k.Body, nil)
	for m, bad := range spoiled {
		if bad {
			delete(l.owned, m)
		}
	}
}

// maxOwned is the longest run of elements that is worth a thread's registers.
const maxOwned = 64

// ownStride returns the stride of an access that stays in its thread's own run, or 0.
func (l *layout) ownStride(access, loop *ir.Instr) int64 {
	m, sharers := access.Mem, l.block
	switch {
	case loop == nil || m.Elem == ir.Void:
		return 0
	case m.Space == ir.Group && loop.Op == ir.Lanes:
		sharers = l.group
	case m.Space != ir.Shared || loop.Op != ir.Threads:
		return 0
	}
	stride, rest := split(access.Args[0], loop.Params[0])
	if stride < 1 || stride > maxOwned || !rest.Range().Within(ir.Range{Hi: stride - 1}) ||
		int64(m.Size/m.Elem.Size()) > stride*int64(sharers.size) {
		return 0
	}
	return stride
}

// split writes index as stride × i + rest.
func split(index, i *ir.Instr) (stride int64, rest ir.Linear) {
	rest = ir.Linearize(index)
	stride = rest.Scale(i)
	rest.Terms = slices.DeleteFunc(rest.Terms, func(t ir.Term) bool { return t.Value == i })
	return stride, rest
}

// broadcasts reports whether one thread of a team must perform an access and
// tell the others the result. So it is with a load of what other teams update,
// since threads that saw different values would part ways before a barrier.
func (l *layout) broadcasts(access *ir.Instr, t *team) bool {
	if t == nil || t.size == 1 || l.space(access.Mem) == ir.Private {
		return false
	}
	if access.Op == ir.Load {
		m := access.Mem
		return l.contended[m] && (m.Space == ir.Global || m.Space == ir.Shared && t != l.block)
	}
	return l.read[access]
}
