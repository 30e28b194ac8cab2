package lower

import (
	"math/bits"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// Where the lanes' rows follow each other with no gap, as in an array of small
// structs, they are records. Those are read and written as whole vectors, and
// dealt into columns in registers.

// isRecord reports whether the lanes of a place lie in records that are cheaper to deal than to transpose.
func (l *lowerer) isRecord(p place) bool {
	perVector := l.vectorBytes / max(p.t.Size(), 4)
	if l.lanes.mask != 0 || len(p.varying) > 0 || p.isPacked() || p.t.Size() < 4 || p.stride < 2 || p.stride > int64(perVector) {
		return false
	}
	n, halvings := int(p.stride), bits.TrailingZeros64(uint64(p.stride))
	permutes := n * (halvings + n>>halvings - 1)
	if l.traits.MasksAreVectors() {
		permutes *= 3 // one of two vectors is two of one, and a blend
	}
	return n == perVector || permutes <= perVector*bits.Len(uint(perVector))
}

// loadRecords returns the columns of one part of a vector of records. It reads
// nothing after the first n elements of the last record.
func (l *lowerer) loadRecords(p place, n, part int) []mach.Reg {
	t, a, vectors := p.t, l.address(p), make([]mach.Reg, p.stride)
	for i := range vectors {
		at, over := (part*len(vectors)+i)*l.vectorBytes, 0
		if i == len(vectors)-1 && part == t.Size()/8 {
			over = len(vectors) - n
		}
		if vectors[i] = l.loadPart(t, displaced(a, at-over*t.Size()), 0); over > 0 {
			vectors[i] = l.mix(t, vectors[i:], func(lane int) int { return min(lane+over, l.vectorBytes/t.Size()-1) })
		}
	}
	return l.deal(t, vectors)
}

// deal turns vectors of records, with as many elements each as there are vectors, into columns.
func (l *lowerer) deal(t ir.Type, vectors []mach.Reg) []mach.Reg {
	n := len(vectors)
	columns := make([]mach.Reg, n)
	switch {
	case n*t.Size() == l.vectorBytes:
		return l.transposed(t, vectors)
	case n%2 == 0:
		for odd := range 2 {
			half := make([]mach.Reg, n/2)
			for i := range half {
				half[i] = l.mix(t, vectors[2*i:2*i+2], func(lane int) int { return 2*lane + odd })
			}
			for c, column := range l.deal(t, half) {
				columns[2*c+odd] = column
			}
		}
	case n == 1:
		return vectors
	default:
		for c := range columns {
			columns[c] = l.mix(t, vectors, func(lane int) int { return lane*n + c })
		}
	}
	return columns
}

// collate undoes deal.
func (l *lowerer) collate(t ir.Type, columns []mach.Reg) []mach.Reg {
	n, perVector := len(columns), l.vectorBytes/t.Size()
	sources := columns
	switch {
	case n == perVector:
		return l.transposed(t, columns)
	case n == 1:
		return columns
	case n%2 == 0:
		var halves [2][]mach.Reg
		for c, column := range columns {
			halves[c%2] = append(halves[c%2], column)
		}
		even, odd := l.collate(t, halves[0]), l.collate(t, halves[1])
		sources = nil
		for i := range even {
			sources = append(sources, even[i], odd[i])
		}
	}
	vectors, turns := make([]mach.Reg, n), n
	if n%2 == 0 {
		turns = 2
	}
	// So many sources take turns to fill as many vectors.
	for i := range vectors {
		vectors[i] = l.mix(t, sources[i-i%turns:][:turns], func(lane int) int {
			at := i%turns*perVector + lane
			return at%turns*perVector + at/turns
		})
	}
	return vectors
}

// mix returns the vector whose lanes are those that from picks, counting through all the sources.
func (l *lowerer) mix(t ir.Type, sources []mach.Reg, from func(lane int) int) mach.Reg {
	// It moves words, for which AVX2 need not work on the indices first.
	words, width, x := int64(t.Size()/4), int64(l.width), sources[0]
	source := func(word int64) int64 { return int64(from(int(word/words)))*words + word%words }
	if len(sources) == 1 {
		return l.apply(mach.Vector, mach.Permute, ir.Int32, l.sequence(ir.Int32, source), x)
	}
	for i := int64(1); i < int64(len(sources)); i++ {
		x = l.apply(mach.Vector, mach.Permute, ir.Int32, l.sequence(ir.Int32, func(word int64) int64 {
			if at := source(word); at/width == i || i == 1 && at < width {
				return at - (i-1)*width
			}
			return word
		}), x, sources[i])
	}
	return x
}
