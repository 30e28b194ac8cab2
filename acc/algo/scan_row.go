package algo

import "github.com/guanaco-hpc/guanaco/kernel"

// A rowScanner has Width items of a block scan a row, in which each has a run of Each elements.
type rowScanner[T any] struct {
	Op          kernel.Operator[T]
	Width, Each int  `kernel:"const"`
	Exclusive   bool `kernel:"const"`
}

func (s rowScanner[T]) row() int { return s.Width * s.Each }

// chunk is how many elements a block moves at a time: a whole number of rows.
func (s rowScanner[T]) chunk() int { return max(256, s.row()) }

// scanChunk goes on from a total through a chunk, which may be short, and returns
// the new total. It calls rowDone with the place of each whole row.
func (s rowScanner[T]) scanChunk(b kernel.Block, dst, src []T, total T, rowDone func(at int)) T {
	row, first := s.row(), 0
	if s.Width == 1 {
		// The trips are not constant, since a driver takes long to compile a whole chunk unrolled.
		for ; first+row <= len(src); first += row {
			total = s.scanInTurn(dst[first:][:row], src[first:][:row], total)
			rowDone(first)
		}
		return s.scanInTurn(dst[first:], src[first:], total)
	}
	// On a CPU, constant lengths save the masks. On a GPU, a second copy of the code would double its arrays.
	if row < s.chunk() && len(src) == s.chunk() {
		dst, src := dst[:s.chunk()], src[:s.chunk()]
		for ; first < len(src); first += row {
			total = s.scanRow(b, dst[first:first+row], src[first:first+row], total)
			rowDone(first)
		}
		return total
	}
	for ; first < len(src); first += row {
		total = s.scanRow(b, dst[first:len(src)], src[first:], total)
	}
	return total
}

// scanRow is scanChunk for the first row of src.
func (s rowScanner[T]) scanRow(b kernel.Block, dst, src []T, total T) T {
	sums := kernel.Shared[T](b, s.Width) // of the runs
	upTo := func(at int) T { return sums[at] }
	if s.Each == 1 {
		for i := range b.Threads(s.Width) {
			sums[i] = s.element(src, i)
		}
	} else {
		runs := s.scanRuns(b, sums, src)
		upTo = func(at int) T {
			if at < s.Each {
				return runs[at]
			}
			return s.Op.Combine(sums[at/s.Each-1], runs[at])
		}
	}
	rowTotal := kernel.InclusiveScan(b, sums, s.Op)
	for i := range b.Threads(s.Width) {
		for first := 0; first < s.row(); first += s.Width {
			at := first + i
			x := upTo(at)
			if s.Exclusive {
				if x = upTo(max(at-1, 0)); at == 0 {
					x = s.Op.Identity()
				}
			}
			if at < len(dst) {
				dst[at] = s.Op.Combine(total, x)
			}
		}
	}
	return s.Op.Combine(total, rowTotal)
}

// scanInTurn goes on from a total through src, one element after another.
func (s rowScanner[T]) scanInTurn(dst, src []T, total T) T {
	for i, x := range src {
		before := total
		total = s.Op.Combine(total, x)
		if s.Exclusive {
			dst[i] = before
		} else {
			dst[i] = total
		}
	}
	return total
}

// scanRuns returns the row with each run scanned by itself, and sets sums to their totals.
func (s rowScanner[T]) scanRuns(b kernel.Block, sums, src []T) []T {
	runs := kernel.Shared[T](b, s.row())
	for i := range b.Threads(s.Width) {
		for first := 0; first < s.row(); first += s.Width {
			runs[first+i] = s.element(src, first+i)
		}
	}
	for i := range b.Threads(s.Width) {
		sum := runs[i*s.Each]
		for r := 1; r < s.Each; r++ {
			sum = s.Op.Combine(sum, runs[i*s.Each+r])
			runs[i*s.Each+r] = sum
		}
		sums[i] = sum
	}
	return runs
}

// element pads src with the identity.
func (s rowScanner[T]) element(src []T, i int) T {
	if i < len(src) {
		return src[i]
	}
	return s.Op.Identity()
}
