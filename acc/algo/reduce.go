package algo

import (
	"context"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// Reduce returns all of src combined by op, or its identity if src is empty. The
// operator must be commutative; a scan keeps the order. Elements are grouped in
// the same way on every device, so a float sum has the same bits on all.
func Reduce[T any](ctx context.Context, q *queue.Queue, src acc.Range[T], op kernel.Operator[T]) (T, error) {
	j := &job{name: "Reduce", queue: q}
	total := scratch[T](j, 1)
	reduce(j, total, src.View(), op)
	return result(ctx, j, total)
}

// ReduceInto is [Reduce] that does not wait, and leaves the result in the one element of dst.
func ReduceInto[T any](q *queue.Queue, dst, src acc.Range[T], op kernel.Operator[T]) error {
	j := &job{name: "ReduceInto", queue: q}
	j.needLength("dst", dst.View().Len(), 1)
	reduce(j, dst.View(), src.View(), op)
	return j.finish()
}

const reduceRow, reduceTile = 256, 32 << 10

func reduce[T any](j *job, dst, src kernel.View[T], op kernel.Operator[T]) {
	rows := 8
	if j.onCPU() {
		rows = 1
	}
	for src.Len() > reduceTile {
		totals := scratch[T](j, tilesOf(src.Len(), reduceTile))
		j.enqueue(queue.Blocks(totals.Len(), reduceTiles[T]{totals, src, op, rows}))
		src = totals
	}
	j.enqueue(queue.Blocks(1, reduceTiles[T]{dst, src, op, rows}))
}

// reduceTiles has each block total one tile.
type reduceTiles[T any] struct {
	Totals, Src kernel.View[T]
	Op          kernel.Operator[T]
	// Rows is how many rows an item takes at once, so that a GPU has enough loads under way.
	Rows int `kernel:"const"`
}

func (k reduceTiles[T]) Run(b kernel.Block) {
	src := tile(k.Src.In(b), b.Index(), reduceTile)
	var columns [reduceRow]T
	for i := range b.Threads(reduceRow) {
		columns[i] = k.Op.Identity()
	}
	step := k.Rows * reduceRow
	for first := 0; first < len(src); first += step {
		if len(src)-first < step {
			for row := first; row < len(src); row += reduceRow {
				for i := range b.Threads(min(reduceRow, len(src)-row)) {
					columns[i] = k.Op.Combine(columns[i], src[row+i])
				}
			}
			break
		}
		for i := range b.Threads(reduceRow) {
			column := columns[i]
			for at := 0; at < step; at += reduceRow {
				column = k.Op.Combine(column, src[first+at+i])
				readAhead(k.Src.In(b), b.Index()*reduceTile+first+at+i)
			}
			columns[i] = column
		}
	}
	for half := reduceRow / 2; half > 0; half /= 2 { // which is quicker than keeping the order
		for i := range b.Threads(half) {
			columns[i] = k.Op.Combine(columns[i], columns[half+i])
		}
	}
	k.Totals.In(b)[b.Index()] = columns[0]
}
