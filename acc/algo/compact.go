package algo

import (
	"context"
	"math/bits"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// Compact copies the elements of src that keep accepts to the start of dst, in
// order, and returns how many there are. If that is more than dst holds, the
// rest are counted but not copied. The two ranges must be apart.
func Compact[T any](ctx context.Context, q *queue.Queue, dst, src acc.Range[T], keep Function[T, bool]) (int, error) {
	j := &job{name: "Compact", queue: q}
	count := scratch[int](j, 1)
	compact(j, count, dst, src, keep)
	return result(ctx, j, count)
}

// CompactInto is [Compact] that does not wait, and leaves its result in the one element of count.
func CompactInto[T any](q *queue.Queue, count acc.Range[int], dst, src acc.Range[T], keep Function[T, bool]) error {
	j := &job{name: "CompactInto", queue: q}
	j.needLength("count", count.View().Len(), 1)
	compact(j, count.View(), dst, src, keep)
	return j.finish()
}

func compact[T any](j *job, count kernel.View[int], dst, src acc.Range[T], keep Function[T, bool]) {
	j.needApart("dst and src", dst, src)
	k := copyKept[T]{countKept: countKept[T]{Src: src.View(), Keep: keep, Tile: 8 << 10}, Dst: dst.View(), Count: count}
	if j.onCPU() {
		k.Tile = 32 << 10 // one core does that much in the time of the launches that sharing it would take
	}
	tiles := max(1, tilesOf(k.Src.Len(), k.Tile))
	device := j.queue.Device().Properties()
	k.OnCPU = j.onCPU()
	k.InOrder = k.OnCPU && device.Engine != backend.EngineGo && (device.Backend == "serial" || device.Backend == "pool")
	if tiles > 1 {
		k.Places = scratch[int](j, tiles)
		j.enqueue(queue.Blocks(tiles, k.countKept))
		scan(j, k.Places, k.Places, kernel.Sum[int]{}, true)
	}
	j.enqueue(queue.Blocks(tiles, k))
}

// countKept has each block count what is kept of one tile.
type countKept[T any] struct {
	Src    kernel.View[T]
	Places kernel.View[int]
	Keep   Function[T, bool]
	Tile   int `kernel:"const"`
}

func (k countKept[T]) Run(b kernel.Block) {
	k.Places.In(b)[b.Index()] = k.count(b, tile(k.Src.In(b), b.Index(), k.Tile))
}

func (k countKept[T]) count(b kernel.Block, src []T) int {
	var kept int32
	for i := range b.Threads(len(src)) {
		if k.Keep.Apply(src[i]) {
			kept++
		}
	}
	return int(kept)
}

// copyKept has each block copy what is kept of one tile, once Places is scanned.
type copyKept[T any] struct {
	countKept[T]
	Dst   kernel.View[T]
	Count kernel.View[int]
	OnCPU bool `kernel:"const"`
	// InOrder is set where [kernel.Next] keeps the order of the iterations.
	InOrder bool `kernel:"const"`
}

func (k copyKept[T]) Run(b kernel.Block) {
	first := 0
	if b.Index() > 0 {
		first = k.Places.In(b)[b.Index()]
	}
	src, dst := tile(k.Src.In(b), b.Index(), k.Tile), k.Dst.In(b)[min(first, k.Dst.Len()):]
	var kept int
	switch {
	case k.InOrder && len(dst) >= len(src):
		kept = k.copyBySlots(b, dst, src)
	case k.OnCPU:
		if b.Index() == b.Count()-1 {
			kept = k.count(b, src)
		} else {
			kept = k.Places.In(b)[b.Index()+1] - first
		}
		k.copyInTurn(dst[:min(kept, len(dst))], src)
	default:
		kept = k.copyByVotes(b, dst, src)
	}
	if b.Index() == b.Count()-1 {
		k.Count.In(b)[0] = first + kept
	}
}

// copyBySlots needs room for all of src, since a test of each slot would turn its stores into scatters.
func (k copyKept[T]) copyBySlots(b kernel.Block, dst, src []T) int {
	var next int32
	for i := range b.Threads(len(src)) {
		if x := src[i]; k.Keep.Apply(x) {
			dst[kernel.Next(&next)] = x
		}
	}
	return int(next)
}

// copyInTurn fills dst, for which src must have enough. It stores every element
// and lets the next overwrite one that is not kept, which leaves no branch to mispredict.
func (k copyKept[T]) copyInTurn(dst, src []T) {
	next := 0
	for _, x := range src {
		if uint(next) >= uint(len(dst)) {
			break
		}
		dst[next] = x
		if k.Keep.Apply(x) {
			next++
		}
	}
}

func (k copyKept[T]) copyByVotes(b kernel.Block, dst, src []T) (next int) {
	const width = 32
	for first := 0; first < len(src); first += width {
		row := src[first:]
		kept := uint32(kernel.Ballot(b, width, func(i int) bool { return i < len(row) && k.Keep.Apply(row[i]) }))
		for i := range b.Threads(width) {
			if at := next + bits.OnesCount32(kept&(1<<i-1)); kept>>i&1 != 0 && at < len(dst) {
				dst[at] = row[i]
			}
		}
		next += bits.OnesCount32(kept)
	}
	return next
}
