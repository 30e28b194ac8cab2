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
	Walk(k.Body, func(in *Instr) {
		asks = asks || slices.ContainsFunc(in.Args, func(x *Instr) bool { return x.Op == BlockIndex || x.Op == BlockCount })
		switch {
		case in.Op == Elements:
			shares = true
			for _, r := range in.Results {
				partial[r.ID] = true
			}
		case in.Op.IsPure():
			partial[in.ID] = slices.ContainsFunc(in.Args, func(x *Instr) bool { return partial[x.ID] })
			varying[in.ID] = slices.ContainsFunc(in.Args, varies)
		case in.Op == Store && in.Mem.Space == Global:
			overwrites = overwrites || partial[in.Args[1].ID] && !varies(in.Args[0])
		}
	})
	return asks || shares && !overwrites
}
