package cgen_test

import (
	"embed"

	"github.com/guanaco-hpc/guanaco/kernel"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

type views struct{ X, Y []float32 }

// ownElements comes back to the elements that the same thread wrote.
type ownElements views

func (k ownElements) Run(b kernel.Block) {
	for i := range b.Elements(len(k.X)) {
		k.X[i] = k.Y[i]
	}
	for i := range b.Elements(len(k.X)) {
		k.Y[i] = 2 * k.X[i]
	}
}

// neighbours reads through global memory what another thread wrote.
type neighbours views

func (k neighbours) Run(b kernel.Block) {
	for i := range b.Threads(64) {
		k.X[i] = 1
	}
	for i := range b.Threads(63) {
		k.Y[i] = k.X[i+1]
	}
}

// unrelated writes two views, which matters only if they overlap.
type unrelated views

func (k unrelated) Run(b kernel.Block) {
	for i := range b.Threads(64) {
		k.X[i] = 1
	}
	for i := range b.Threads(64) {
		k.Y[i] = 2
	}
}

// leaderAlone does all its work outside parallel loops.
type leaderAlone views

func (k leaderAlone) Run(kernel.Block) {
	k.X[0] = 1
	k.Y[0] = k.X[len(k.Y)]
}

// rotation needs one barrier within a trip and one between trips.
type rotation views

func (k rotation) Run(b kernel.Block) {
	for range len(k.X) {
		for i := range b.Threads(64) {
			k.Y[i] = k.X[i]
		}
		for i := range b.Threads(64) {
			k.X[i] = k.Y[63-i]
		}
	}
}

// ownSums keeps a block-level array that each thread could hold its part of.
type ownSums views

func (k ownSums) Run(b kernel.Block) {
	var sums [64][2]float32
	for _, x := range k.X {
		for i := range b.Threads(64) {
			sums[i][0] += x
			sums[i][1] += x * float32(i)
		}
	}
	for i := range b.Threads(64) {
		k.Y[i] = sums[i][0] * sums[i][1]
	}
}

// mirror turns N elements round in block memory.
type mirror struct {
	N int `kernel:"const"`
	X []float64
}

func (k mirror) Run(b kernel.Block) {
	tile := kernel.Shared[float64](b, k.N)
	for i := range b.Threads(k.N) {
		tile[i] = k.X[i]
	}
	for i := range b.Threads(k.N) {
		k.X[i] = tile[k.N-1-i]
	}
}

// groupMirrors does the same in 4 KiB for each of many groups.
type groupMirrors views

func (k groupMirrors) Run(b kernel.Block) {
	for g := range b.Groups(len(k.X) / 1024) {
		var row [1024]float32
		for i := range g.Lanes(1024) {
			row[i] = k.X[g.Index()*1024+i]
		}
		for i := range g.Lanes(1024) {
			k.Y[g.Index()*1024+i] = row[1023-i]
		}
	}
}

type count struct{ N []int64 }

func (k count) Run(kernel.Block) { kernel.AtomicAdd(&k.N[0], 1) }

// tally makes no use of what its block's atomic returns.
type tally struct{ X, N []int32 }

func (k tally) Run(b kernel.Block) {
	for i := range b.Elements(len(k.X)) {
		k.X[i] = 1
	}
	kernel.AtomicAdd(&k.N[0], 1)
}

type manyViews struct{ X [40][]int32 }

func (k manyViews) Run(kernel.Block) { k.X[0][0] = k.X[39][0] }

type saxpy struct {
	A    float32
	X, Y []float32
}

func (k saxpy) Run(b kernel.Block) {
	for i := range b.Elements(len(k.Y)) {
		product := k.A * k.X[i]
		k.Y[i] += product
	}
}

// filter sums along a loop that is the same for every item.
type filter views

func (k filter) Run(b kernel.Block) {
	for i := range b.Elements(len(k.Y)) {
		var sum float32
		for _, x := range k.X {
			sum = sum*k.Y[i] + x
		}
		k.Y[i] = sum
	}
}
