package kernel

import (
	"iter"

	"github.com/guanaco-hpc/guanaco/internal/core"
)

// A Block is one of the independent parts of a launch. Only a backend makes one.
type Block struct{ state *core.Block }

// Index returns the number of this block, from 0.
func (b Block) Index() int { return b.state.Index }

// Count returns the number of blocks in the launch.
func (b Block) Count() int { return b.state.Count }

// GroupWidth returns how many lanes the device runs together. It is a constant
// to the compiler.
func (b Block) GroupWidth() int { return b.state.GroupWidth }

// Index2 is a place in a range of two axes.
type Index2 struct{ X, Y int }

// Index3 is a place in a range of three axes.
type Index3 struct{ X, Y, Z int }

// Elements is a parallel loop over this block's share of 0 to n. The blocks of
// a launch together visit each index once.
func (b Block) Elements(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if n > 0 {
			share := (n-1)/b.Count() + 1
			first := share * b.Index()
			b.visit(first, first+min(share, n-first), yield)
		}
	}
}

// Elements2 is [Block.Elements] over a rectangle, from lo up to but not
// including hi. X should be the axis along which memory is contiguous.
func (b Block) Elements2(lo, hi Index2) iter.Seq[Index2] {
	return func(yield func(Index2) bool) {
		for at := range b.Elements3(Index3{lo.X, lo.Y, 0}, Index3{hi.X, hi.Y, 1}) {
			if !yield(Index2{at.X, at.Y}) {
				return
			}
		}
	}
}

// Elements3 is [Block.Elements] over a box, from lo up to but not including hi.
// X should be the axis along which memory is contiguous.
func (b Block) Elements3(lo, hi Index3) iter.Seq[Index3] {
	return func(yield func(Index3) bool) {
		checkBox(lo, hi)
		if isEmpty(lo, hi) {
			return
		}
		nx, ny, nz := hi.X-lo.X, hi.Y-lo.Y, hi.Z-lo.Z
		for i := range b.Elements(nx * ny * nz) {
			row := i / nx
			if !yield(Index3{lo.X + i%nx, lo.Y + row%ny, lo.Z + row/ny}) {
				return
			}
		}
	}
}

func isEmpty(lo, hi Index3) bool { return hi.X <= lo.X || hi.Y <= lo.Y || hi.Z <= lo.Z }

// checkBox panics if counting the elements of a box, or stepping past the end
// of a row, could overflow. The compiler calls it ahead of each loop over a box.
func checkBox(lo, hi Index3) {
	const most = 1 << 62
	nx, ny, nz := uint64(hi.X-lo.X), uint64(hi.Y-lo.Y), uint64(hi.Z-lo.Z)
	if (nx|ny|nz|uint64(hi.X))>>20 == 0 || isEmpty(lo, hi) {
		return
	}
	if int64(hi.X) > most || float32(nx)*float32(ny)*float32(nz) > most {
		panic("kernel: the box of a parallel loop is too large")
	}
}

// Threads is a parallel loop over n items of this block.
func (b Block) Threads(n int) iter.Seq[int] {
	return func(yield func(int) bool) { b.visit(0, n, yield) }
}

// Groups is a parallel loop over n groups of this block. On a GPU a group is a
// warp, and on a CPU the lanes of a vector.
func (b Block) Groups(n int) iter.Seq[Group] {
	return func(yield func(Group) bool) {
		b.visit(0, n, func(i int) bool { return yield(Group{b, i}) })
	}
}

// A Group is one iteration of [Block.Groups].
type Group struct {
	block Block
	index int
}

// Index returns the number of this group in its loop, from 0.
func (g Group) Index() int { return g.index }

// Lanes is a parallel loop over n items of this group. Any n will do; a multiple
// of [Block.GroupWidth] leaves no lane idle.
func (g Group) Lanes(n int) iter.Seq[int] { return g.block.Threads(n) }

// visit yields lo to hi. With a seed it starts anywhere and takes strides
// coprime to the count, so a kernel that relies on the order goes wrong.
func (b Block) visit(lo, hi int, yield func(int) bool) {
	if b.state.Poll(); hi <= lo {
		return
	}
	n, at, stride := hi-lo, 0, 1
	if s := b.state; s.Seed != 0 {
		s.Seed = s.Seed*6364136223846793005 + 1442695040888963407 | 1
		at, stride = int(s.Seed>>33)%n, int(s.Seed>>13)%n
		for !coprime(stride, n) {
			stride++
		}
	}
	for range n {
		if !yield(lo + at) {
			return
		}
		b.state.Poll()
		if at += stride; at >= n {
			at -= n
		}
	}
}

func coprime(a, b int) bool {
	for b != 0 {
		a, b = b, a%b
	}
	return a == 1
}
