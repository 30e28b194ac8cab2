package algo

import (
	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// InclusiveScan sets each dst[i] to src[0] to src[i] combined by op, which need
// not be commutative. The two have the same length, and are the same range or apart.
func InclusiveScan[T any](q *queue.Queue, dst, src acc.Range[T], op kernel.Operator[T]) error {
	j := &job{name: "InclusiveScan", queue: q}
	j.needInStep(dst, src)
	scan(j, dst.View(), src.View(), op, false)
	return j.finish()
}

// ExclusiveScan is [InclusiveScan] that leaves src[i] out of dst[i], so dst[0] is op's identity.
func ExclusiveScan[T any](q *queue.Queue, dst, src acc.Range[T], op kernel.Operator[T]) error {
	j := &job{name: "ExclusiveScan", queue: q}
	j.needInStep(dst, src)
	scan(j, dst.View(), src.View(), op, true)
	return j.finish()
}

// scan works through slabs of tiles that fit the caches, so it reads and writes
// main memory once, and no block waits for another.
func scan[T any](j *job, dst, src kernel.View[T], op kernel.Operator[T], exclusive bool) {
	size := max(1, sizeOf[T]())
	rows := rowScanner[T]{Op: op, Exclusive: exclusive, Width: 256, Each: 1}
	blocks, chunks, alone := 1024, 16, 1 // one block does so many tiles in less time than two passes take
	if device := j.queue.Device().Properties(); j.onCPU() {
		rows.Width, blocks, alone = device.GroupWidth, 16*device.Workers, 4
		// One pass beats several where a driver's compiler keeps a row in memory,
		// and where a short row takes several registers, between which shuffles are slow.
		if device.Asynchronous || size > 4 && rows.Width < 16 {
			rows.Width, rows.Each = 1, 8
		}
		chunks = max(1, 64<<10/(rows.chunk()*size))
	} else if size <= 8 {
		rows.Each, chunks = 9, 2 // an odd run spreads the items over the banks of shared memory
	}
	k := scanSlab[T]{Dst: dst, Src: src, rowScanner: rows, Tile: rows.chunk() * chunks}
	tiles := tilesOf(src.Len(), k.Tile)
	if tiles <= alone {
		j.enqueue(queue.Blocks(min(tiles, 1), scanTile[T]{dst, src, rows}))
		return
	}
	blocks = min(blocks, tiles)
	k.Staged = scratch[T](j, blocks*k.Tile)
	k.Totals, k.NextTotals = scratch[T](j, 1+blocks), scratch[T](j, 1+blocks)
	for ; k.First < tiles+blocks; k.First += blocks {
		j.enqueue(queue.Blocks(blocks, k))
		k.Totals, k.NextTotals = k.NextTotals, k.Totals
	}
}

// scanTile has one block do a whole scan.
type scanTile[T any] struct {
	Dst, Src kernel.View[T]
	rowScanner[T]
}

func (k scanTile[T]) Run(b kernel.Block) {
	dst, src, total := k.Dst.In(b), k.Src.In(b), k.Op.Identity()
	for i := range tilesOf(len(src), k.chunk()) {
		total = k.scanChunk(b, tile(dst, i, k.chunk()), tile(src, i, k.chunk()), total, func(int) {})
	}
}

// scanSlab has each block scan one tile by itself, into Staged. Meanwhile the
// block completes the tile that the last launch left there, whose prefix is now known.
type scanSlab[T any] struct {
	Dst, Src, Staged kernel.View[T]
	// Totals holds that of all the slabs before the staged one, and then that of
	// each staged tile. NextTotals gets the same for the next launch.
	Totals, NextTotals kernel.View[T]
	rowScanner[T]
	First int // the number of the first tile to stage
	Tile  int
}

func (k scanSlab[T]) Run(b kernel.Block) {
	size, at, each := k.Tile, k.First+b.Index(), k.chunk()
	src, staged := tile(k.Src.In(b), at, size), tile(k.Staged.In(b), b.Index(), size)
	dst, prefix := k.Dst.In(b)[:0], k.Op.Identity()
	if k.First > 0 {
		dst, prefix = tile(k.Dst.In(b), at-b.Count(), size), k.totalBefore(b, b.Index())
	}
	total := k.Op.Identity()
	for first := 0; first < max(len(dst), len(src)); first += each {
		chunk := staged[first:][:each]
		rowItems(b, each, len(dst)-first, func(i int) { dst[first+i] = k.Op.Combine(prefix, chunk[i]) })
		if first < len(src) {
			total = k.scanChunk(b, chunk, src[first:min(first+each, len(src))], total, func(r int) { readAhead(k.Src.In(b), at*size+first+r) })
		}
	}
	next := k.NextTotals.In(b)
	next[1+b.Index()] = total
	if b.Index() == b.Count()-1 {
		if k.First > 0 {
			prefix = k.Op.Combine(prefix, k.Totals.In(b)[b.Count()])
		}
		next[0] = prefix
	}
}

// totalBefore combines the tiles before a staged one. A CPU goes from left to right,
// so that the size of a slab, which follows from its workers, makes no difference.
func (k scanSlab[T]) totalBefore(b kernel.Block, staged int) T {
	totals := k.Totals.In(b)[:1+staged]
	fold := func(some []T) T {
		total := k.Op.Identity()
		for _, x := range some {
			total = k.Op.Combine(total, x)
		}
		return total
	}
	if k.Each == 1 || k.Width == 1 {
		return fold(totals)
	}
	parts := kernel.Shared[T](b, k.Width)
	for i := range b.Threads(k.Width) {
		parts[i] = fold(tile(totals, i, tilesOf(len(totals), k.Width)))
	}
	return kernel.Reduce(b, parts, k.Op)
}

// rowItems is a parallel loop over a row, or over the elements left if they are
// fewer. A whole row has a constant length, and so needs no mask.
func rowItems(b kernel.Block, row, left int, item func(i int)) {
	if left >= row {
		for i := range b.Threads(row) {
			item(i)
		}
		return
	}
	for i := range b.Threads(min(left, row)) {
		item(i)
	}
}
