// Package hostcopy copies and fills boxes of memory that Go can address, in
// pieces that several threads may share.
package hostcopy

import (
	"slices"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
)

const (
	cacheLine = 64
	maxPieces = 256
	// leastPiece is the fewest bytes that are worth another thread's start.
	leastPiece = 64 << 10
	// From streamedPiece bytes on, copy stores past the caches, which spares it reading the target.
	streamedPiece = 4 << 20
	// fillRun is how much of a fill is copied at a time: it stays in the nearest cache.
	fillRun = 8 << 10
)

// Traffic returns about how many bytes a move has to touch on one side.
func Traffic(b *backend.Box) int { return b.Rows * b.Planes * max(b.Width, cacheLine) }

// Pieces returns into how many pieces a box is worth dividing.
func Pieces(b *backend.Box) int {
	least, most := leastPiece, maxPieces
	if rows := b.Rows * b.Planes; rows > 1 {
		most = min(most, rows)
	} else if b.Pattern == nil && b.Width >= 4*streamedPiece {
		least = streamedPiece
	}
	return max(1, min(Traffic(b)/least, most))
}

// Move does the pieces from first up to last, of n, between the Host of each side.
func Move(b *backend.Box, first, last, n int) {
	if rows := b.Rows * b.Planes; rows > 1 {
		moveRows(b, cut(rows, first, n, 1), cut(rows, last, n, 1))
		return
	}
	unit := cacheLine * max(1, len(b.Pattern))
	lo, hi := cut(b.Width, first, n, unit), cut(b.Width, last, n, unit)
	if dst := bytesAt(b.Dst.Host, b.Width)[lo:hi]; b.Pattern != nil {
		fill(dst, b.Pattern)
	} else {
		copy(dst, bytesAt(b.Src.Host, b.Width)[lo:hi])
	}
}

// cut returns where piece i of n starts, at a multiple of unit unless that is the end.
func cut(length, i, n, unit int) int {
	switch i {
	case 0:
		return 0
	case n:
		return length
	}
	return int(int64(length/unit)*int64(i)/int64(n)) * unit
}

func bytesAt(p unsafe.Pointer, n int) []byte { return unsafe.Slice((*byte)(p), n) }

func fill(dst, pattern []byte) {
	if slices.Max(pattern) == 0 {
		clear(dst)
		return
	}
	run := copy(dst, pattern)
	for done := run; done < len(dst); {
		done += copy(dst[done:], dst[:run])
		if run < fillRun {
			run = done
		}
	}
}

// moveRows does the rows from lo up to hi, which are numbered through all the planes.
func moveRows(b *backend.Box, lo, hi int) {
	var filled unsafe.Pointer // a row that the others of a fill are copies of
	for y, z := lo%b.Rows, lo/b.Rows; lo < hi; y, z = 0, z+1 {
		n := min(b.Rows-y, hi-lo)
		lo += n
		dst := rows{unsafe.Add(b.Dst.Host, z*b.DstPlanePitch+y*b.Dst.Pitch), b.Dst.Pitch}
		switch {
		case b.Pattern == nil:
			copyRows(dst, rows{unsafe.Add(b.Src.Host, z*b.SrcPlanePitch+y*b.Src.Pitch), b.Src.Pitch}, b.Width, n)
		case b.Width > fillRun:
			for i := range n {
				fill(bytesAt(dst.at(i), b.Width), b.Pattern)
			}
		default:
			if filled == nil {
				filled = dst.first
				fill(bytesAt(filled, b.Width), b.Pattern)
			}
			copyRows(dst, rows{filled, 0}, b.Width, n)
		}
	}
}

type rows struct {
	first unsafe.Pointer
	pitch int
}

func (r rows) at(i int) unsafe.Pointer { return unsafe.Add(r.first, i*r.pitch) }

func copyRows(dst, src rows, width, n int) {
	switch {
	case width > 32:
		for i := range n {
			copy(bytesAt(dst.at(i), width), bytesAt(src.at(i), width))
		}
	case width >= 16:
		copyEnds[[16]byte](dst, src, width, n)
	case width >= 8:
		copyEnds[[8]byte](dst, src, width, n)
	case width >= 4:
		copyEnds[[4]byte](dst, src, width, n)
	case width >= 2:
		copyEnds[[2]byte](dst, src, width, n)
	default:
		copyEnds[byte](dst, src, width, n)
	}
}

// copyEnds copies rows of one to two words as the first and the last, which may
// overlap. A call of copy would cost several times as much.
func copyEnds[Word any](dst, src rows, width, n int) {
	last := width - int(unsafe.Sizeof(*new(Word)))
	for i := range n {
		to, from := dst.at(i), src.at(i)
		*(*Word)(to) = *(*Word)(from)
		if last > 0 {
			*(*Word)(unsafe.Add(to, last)) = *(*Word)(unsafe.Add(from, last))
		}
	}
}
