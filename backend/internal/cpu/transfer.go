package cpu

import (
	"slices"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/internal/simd"
)

const (
	// leastPiece is the fewest bytes that are worth another worker's start.
	leastPiece = 64 << 10
	// From streamedPiece bytes on, copy stores past the caches, which spares it reading the target.
	streamedPiece = 4 << 20
	// fillRun is how much of a fill is copied at a time: it stays in the nearest cache.
	fillRun = 8 << 10
)

// A transfer is a copy or a fill as a workload, whose blocks are pieces of dst.
type transfer struct {
	dst, src []byte
	repeat   bool // src is a pattern
	piece    int
}

// divide chooses the size of the pieces and returns their number.
func (t *transfer) divide() int {
	unit := cacheLine
	if t.repeat {
		unit *= len(t.src)
	}
	least := leastPiece
	if !t.repeat && len(t.dst) >= 4*streamedPiece {
		least = streamedPiece
	}
	t.piece = ceilDiv(max(least, len(t.dst)/maxBlocks), unit) * unit
	return ceilDiv(len(t.dst), t.piece)
}

func (t *transfer) run(_ *simd.Frame, first, last int) error {
	lo, hi := first*t.piece, min(last*t.piece, len(t.dst))
	switch dst := t.dst[lo:hi]; {
	case !t.repeat:
		copy(dst, t.src[lo:hi])
	case slices.Max(t.src) == 0:
		clear(dst)
	default:
		run := copy(dst, t.src)
		for done := run; done < len(dst); {
			done += copy(dst[done:], dst[:run])
			if run < fillRun {
				run = done
			}
		}
	}
	return nil
}

// A rowTransfer is a strided copy as a workload, whose blocks are piece rows each.
type rowTransfer struct {
	dst, src        backend.Rows
	width, n, piece int
}

func (t *rowTransfer) run(_ *simd.Frame, first, last int) error {
	dst, src := t.bytes(t.dst), t.bytes(t.src)
	for row := first * t.piece; row < min(last*t.piece, t.n); row++ {
		copy(dst[row*t.dst.Pitch:][:t.width], src[row*t.src.Pitch:])
	}
	return nil
}

func (t *rowTransfer) bytes(r backend.Rows) []byte {
	size := (t.n-1)*r.Pitch + t.width
	if r.Memory == nil {
		return unsafe.Slice((*byte)(r.Host), size)
	}
	return bytesOf(r.Memory, r.Offset, size)
}
