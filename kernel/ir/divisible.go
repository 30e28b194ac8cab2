package ir

import "slices"

// Divisible reports whether more blocks than one can share the kernel's work.
// They cannot if nothing tells them apart, so that each would repeat all of it,
// or if each stores what it found in its own share to one and the same element.
// A kernel that asks for its block's index or their count is taken at its word.
func (k *Kernel) Divisible() bool {
	var asks, shares, overwrites bool
	// partial holds what follows from the block's share, and varying what may
	// differ between two blocks, or two items, for any reason.
	partial, varying := make([]bool, k.IDs), make([]bool, k.IDs)
	varies := func(x *Instr) bool { return varying[x.ID] || !x.Op.IsLeaf() && !x.Op.IsPure() }
	isPartial := func(x *Instr) bool { return partial[x.ID] }
	spread := func(values ...*Instr) {
		for _, x := range values {
			partial[x.ID] = true
		}
	}
	Walk(k.Body, func(in *Instr) {
		asks = asks || slices.ContainsFunc(in.Args, func(x *Instr) bool { return x.Op == BlockIndex || x.Op == BlockCount })
		switch {
		case in.Op == Elements:
			shares = true
			spread(in.Results...)
		case in.Op.IsPure():
			partial[in.ID] = slices.ContainsFunc(in.Args, isPartial)
			varying[in.ID] = slices.ContainsFunc(in.Args, varies)
		case in.Op == Store && in.Mem.Space == Global:
			overwrites = overwrites || partial[in.Args[1].ID] && !varies(in.Args[0])
		case !slices.ContainsFunc(in.Args, isPartial):
		case in.Op.IsRegion():
			spread(slices.Concat(in.Params, in.Results)...)
		case in.Op == Accumulate:
			spread(in.Target)
		case in.Target != nil:
			spread(in.Target.Results...)
		}
	})
	return asks || shares && !overwrites
}
