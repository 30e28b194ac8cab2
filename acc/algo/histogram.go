package algo

import (
	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// Histogram sets counts[i] to the number of elements x of src for which
// bin.Apply(x) is i. An element whose bin is not in counts is left out.
func Histogram[C kernel.AtomicInteger, T any](q *queue.Queue, counts acc.Range[C], src acc.Range[T], bin Function[T, int]) error {
	j := &job{name: "Histogram", queue: q}
	j.needApart("counts and src", counts, src)
	if j.onCPU() {
		countInRows(j, counts.View(), src.View(), bin)
		return j.finish()
	}
	k := histogram[C, T]{Counts: counts.View(), Src: src.View(), Bin: bin}
	for _, own := range [...]int{4096, 256} {
		if k.Counts.Len() <= own {
			k.Own = own
		}
	}
	tiles := tilesOf(k.Src.Len(), histogramTile)
	if k.Alone = tiles == 1 && k.Own > 0; !k.Alone {
		j.enqueue(queue.Zero(counts))
	}
	j.enqueue(queue.Blocks(tiles, k))
	return j.finish()
}

const histogramTile = 64 << 10

// countInRows gives each worker a row of counts of its own, since an atomic
// costs a CPU many plain updates. A row must have enough elements to pay for it.
func countInRows[C kernel.AtomicInteger, T any](j *job, counts kernel.View[C], src kernel.View[T], bin Function[T, int]) {
	k := tallyRows[C, T]{Rows: counts, Bins: counts.Len(), Src: src, Bin: bin}
	rows := min(j.queue.Device().Properties().Workers, src.Len()/max(histogramTile/4, 2*k.Bins))
	if rows <= 1 {
		if k.Clear = k.Bins <= histogramTile/4; !k.Clear {
			j.enqueue(queue.Zero(acc.Part[C](counts)))
		}
		j.enqueue(queue.Blocks(1, k))
		return
	}
	k.Pitch = k.Bins + 32 // no two rows share a cache line
	k.Rows = scratch[C](j, rows*k.Pitch)
	j.enqueue(queue.Blocks(rows, k))
	j.enqueue(queue.Over(k.Bins, addRows[C]{counts, k.Rows, k.Pitch}))
}

// tallyRows has each block count its share in its row.
type tallyRows[C kernel.AtomicInteger, T any] struct {
	Rows        kernel.View[C]
	Bins, Pitch int
	Src         kernel.View[T]
	Bin         Function[T, int]
	Clear       bool // the row is not zero yet, and too short for a task that clears it
}

func (k tallyRows[C, T]) Run(b kernel.Block) {
	src := tile(k.Src.In(b), b.Index(), tilesOf(k.Src.Len(), b.Count()))
	counts := k.Rows.In(b)[b.Index()*k.Pitch:][:k.Bins]
	if k.Clear {
		for i := range b.Threads(len(counts)) {
			counts[i] = 0
		}
	}
	var bins [256]int
	for first := 0; first < len(src); first += len(bins) {
		n := min(len(bins), len(src)-first)
		for i := range b.Threads(n) {
			bins[i] = k.Bin.Apply(src[first+i])
		}
		for i := range n {
			if at := bins[i]; uint(at) < uint(len(counts)) {
				count := counts[at] // and not counts[at]++, which other blocks would make an atomic
				counts[at] = count + 1
			}
		}
	}
}

// addRows sets Sums to the sum of the rows.
type addRows[C kernel.AtomicInteger] struct {
	Sums, Rows kernel.View[C]
	Pitch      int
}

func (k addRows[C]) Run(b kernel.Block) {
	sums, rows := k.Sums.In(b), k.Rows.In(b)
	for i := range b.Elements(len(sums)) {
		var sum C
		for first := 0; first < len(rows); first += k.Pitch {
			sum += rows[first+i]
		}
		sums[i] = sum
	}
}

// histogram has each block count one tile.
type histogram[C kernel.AtomicInteger, T any] struct {
	Counts kernel.View[C]
	Src    kernel.View[T]
	Bin    Function[T, int]
	// Own is how many bins a block has in its own memory: enough for all, or none.
	Own int `kernel:"const"`
	// Alone is set if one block's own bins are the result, so Counts need not be zero.
	Alone bool
}

func (k histogram[C, T]) Run(b kernel.Block) {
	src, counts := tile(k.Src.In(b), b.Index(), histogramTile), k.Counts.In(b)
	if k.Own == 0 {
		tally(b, counts, src, k.Bin)
		return
	}
	own := kernel.Shared[uint32](b, k.Own)[:len(counts)]
	tally(b, own, src, k.Bin)
	for i := range b.Threads(len(own)) {
		if k.Alone {
			counts[i] = C(own[i])
		} else if own[i] != 0 {
			kernel.AtomicAdd(&counts[i], C(own[i]))
		}
	}
}

func tally[C kernel.AtomicInteger, T any](b kernel.Block, counts []C, src []T, bin Function[T, int]) {
	for i := range b.Threads(len(src)) {
		if at := bin.Apply(src[i]); 0 <= at && at < len(counts) {
			kernel.AtomicAdd(&counts[at], 1)
		}
	}
}
