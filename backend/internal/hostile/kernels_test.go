//go:build unix

package hostile

import (
	"embed"
	"math"

	"github.com/guanaco-hpc/guanaco/kernel"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

// length is that of the memory that the kernels are given, and items their count of iterations.
const length, items = 48, 31

// A shape selects one of the kernels that reach stands for.
type shape struct{ Memory, Index, Access int }

const memories, indices, accesses = 3, 24, 9

// reach touches an element in each item, at an index that follows from A and B.
type reach[T kernel.Number] struct {
	Shape shape `kernel:"const"`
	A, B  int
	X     []T
	Sum   []int
	// Pad takes no memory, but its length can select the code for views of 2 GiB.
	Pad []struct{}
}

func (k reach[T]) Run(b kernel.Block) {
	x := k.X
	if k.Shape.Memory == 1 {
		x = kernel.Shared[T](b, length)
		copy(x, k.X)
	}
	signed, unsigned, sum := int32(k.A), uint32(k.A), 0
	for i := range b.Threads(items) {
		x := x
		if k.Shape.Memory == 2 {
			x = kernel.Local[T](b, length)
			x[i] = 1
		}
		var at int
		switch k.Shape.Index {
		case 0:
			at = int(kernel.Next(&signed)) + k.B
		case 1:
			at = int(kernel.Next(&unsigned)) - k.B
		case 2:
			if i%3 == 0 {
				continue
			}
			at = int(kernel.Next(&signed) + int32(k.B))
		case 3:
			if at = k.A + i; at < k.B || at >= len(x) {
				continue
			}
		case 4:
			if at = k.A + i; at+1 <= 0 || at+k.B >= len(x) {
				continue
			}
		case 8: // the first lane and the last have the same index
			if at = i<<63 + k.A; i > 6 {
				continue
			}
		default:
			at = k.index(i, len(x))
		}
		sum += k.access(x, at)
	}
	if k.Shape.Memory == 1 {
		copy(k.X, x)
	}
	k.Sum[0] = sum
}

func (k reach[T]) index(i, n int) int {
	switch k.Shape.Index {
	case 5:
		return k.A + i + k.B
	case 6:
		return k.A - i
	case 7:
		return k.A*i + k.B
	case 9:
		return i<<32 + k.A
	case 10:
		return int(int32(k.A)+int32(i)) + k.B
	case 11:
		return int(uint32(k.A) + uint32(i) - uint32(k.B))
	case 12:
		return int(int8(k.A)+int8(i)) + k.B
	case 13:
		return k.A + (i+k.B)&7
	case 14:
		return (k.A + i) % n
	case 15:
		return (k.A + i) / k.B
	case 16:
		return int(int32(k.A+i) % int32(k.B-i))
	case 17:
		return min(k.A+i, n-1)
	case 18:
		return min(max(k.A+i, -k.A-i), n-1)
	case 19:
		return int(uint64(k.A+i) >> k.B)
	case 20:
		return i/16*k.A + i%16 + k.B
	case 21:
		return k.A + k.B
	case 22:
		return len(k.Pad)>>27 + i
	}
	return int(min(uint(k.A+i), uint(k.B)))
}

// access has one result whatever the order of the items.
func (k reach[T]) access(x []T, at int) int {
	switch k.Shape.Access {
	case 0:
		return int(x[at])
	case 1:
		x[at] = 7
	case 2:
		x[at]++
	case 3:
		return int(x[at] + x[at+1] + x[at+3])
	case 4:
		kernel.AddTo(x[at:], []T{1, 0, 1})
	case 5:
		row := [3]T(x[at : at+3])
		return int(row[0] + row[2])
	case 6:
		s := x[at:k.B]
		return int(s[:cap(s)][cap(s)-1])
	case 7:
		total := 0
		for _, v := range x[:at] {
			total += int(v)
		}
		return total
	default:
		return int(kernel.NewSlice2(x, kernel.Index2{X: 3, Y: 2}, k.B).At(at&3, at>>2))
	}
	return 0
}

// interior numbers the elements of a rectangle, but for its border.
type interior struct {
	Width, Height int
	Y             []int64
}

func (k interior) Run(b kernel.Block) {
	for at := range b.Elements2(kernel.Index2{X: 1, Y: 1}, kernel.Index2{X: k.Width - 1, Y: k.Height - 1}) {
		k.Y[at.Y*k.Width+at.X] = int64(at.Y*k.Width + at.X)
	}
}

// field sums one field of 16 records, which fill whole vectors.
type field[T kernel.Number] struct {
	Fields int `kernel:"const"`
	At     int
	X      []T
	Sum    []int
}

func (k field[T]) Run(b kernel.Block) {
	sum := 0
	for i := range b.Threads(16) {
		sum += int(k.X[i*k.Fields+k.At])
	}
	k.Sum[0] = sum
}

const loops = 7

// sweep runs a parallel loop between bounds that follow from A and B, and
// indexes by every axis, so that a long one soon fails.
type sweep struct {
	Loop int `kernel:"const"`
	A, B int
	X    []int32
}

func (k sweep) Run(b kernel.Block) {
	x := k.X
	switch k.Loop {
	case 0:
		for i := range b.Elements(k.A) {
			x[i+k.B] = 7
		}
	case 1:
		for i := range b.Threads(k.A) {
			x[i+k.B] = 7
		}
	case 2:
		for g := range b.Groups(k.A) {
			_ = x[g.Index()]
			for i := range g.Lanes(k.B) {
				x[i] = 7
			}
		}
	case 3:
		for p := range b.Elements2(kernel.Index2{X: k.A}, kernel.Index2{X: k.B, Y: len(x)}) {
			x[p.X-k.A], x[p.Y] = 7, 7
		}
	case 4:
		for p := range b.Elements3(kernel.Index3{Y: k.A}, kernel.Index3{X: k.B, Y: k.B, Z: len(x)}) {
			x[p.Z], x[p.Y-k.A], x[p.X] = 7, 7, 7
		}
	case 5:
		clear(x[k.A:k.B])
	default:
		copy(x[k.A:], x[:k.B])
	}
}

// rounded indexes by floats that fit no integer, in ways that need no check for any value of the type.
type rounded struct {
	F   []float64
	X   []int32 // 256 long
	Sum []int32
}

func (k rounded) Run(b kernel.Block) {
	x := (*[256]int32)(k.X)
	for i := range b.Threads(len(k.F)) {
		for _, f := range [...]float64{k.F[i], k.F[0]} {
			k.Sum[i] += x[uint8(f)] + x[int(int8(f))+128] + x[uint16(float32(f))>>8] + x[uint32(f)>>24] +
				x[uint32(float32(f))>>24] + x[uint64(f)>>56] + x[int(int32(f))>>24+128] + x[min(max(int(f), 0), 255)]
		}
	}
}

// sized asks for an array of N elements, and touches the last.
type sized struct {
	Local bool `kernel:"const"`
	N     int  `kernel:"const"`
	X     []int
}

func (k sized) Run(b kernel.Block) {
	if !k.Local {
		s := kernel.Shared[int](b, k.N)
		s[k.N-1-k.X[0]] = 7
		k.X[0] = s[k.N-1]
		return
	}
	for range b.Threads(1) {
		s := kernel.Local[int](b, k.N)
		s[k.N-1-k.X[0]] = 7
		k.X[0] = s[k.N-1]
	}
}

const endlessLoops = 13

// endless sets X[0] and then never ends, as long as the rest of X holds zeros.
type endless struct {
	Loop int `kernel:"const"`
	X    []int32
}

func (k endless) Run(b kernel.Block) {
	x, n := k.X, math.MaxInt-int(k.X[1])
	kernel.AtomicSwap(&x[0], 1)
	switch k.Loop {
	case 0:
		for { //nolint:staticcheck // It is meant to spin.
		}
	case 1:
		for kernel.AtomicLoad(&x[1]) == 0 {
		}
	case 2:
		for i := range n {
			x[1] &= int32(i)
		}
	case 3:
		for i := range b.Elements(n) {
			x[1] &= int32(i)
		}
	case 4:
		for p := range b.Elements3(kernel.Index3{}, kernel.Index3{X: 1, Y: 1 << 30, Z: 1 << 30}) {
			x[1] &= int32(p.Z)
		}
	case 5:
		for i := range b.Threads(n) {
			x[1] &= int32(i)
		}
	case 6:
		for g := range b.Groups(n) {
			x[1] &= int32(g.Index())
		}
	case 7:
		for g := range b.Groups(1) {
			for i := range g.Lanes(n) {
				x[1] &= int32(i)
			}
		}
	case 8: // bounds that differ between lanes
		for i := range b.Threads(items) {
			for j := i; j < n; j++ {
				x[1] &= int32(j)
			}
		}
	case 9: // one lane stays, by way of a labelled continue
		for i := range b.Threads(items) {
		again:
			for {
				for range x[1] + 1 {
					if i == 3 {
						continue again
					}
				}
				break
			}
		}
	case 10: // no loop is long by itself
		for range 1000 {
			for range 1000 {
				for range 1000 {
					for range 1000 {
						for i := range 1000 {
							x[1] &= int32(i)
						}
					}
				}
			}
		}
	case 11: // few iterations, of which each clears much
		for range 60_000 {
			var large [1 << 23]int32
			large[x[1]] = 1
			x[1] &= large[x[2]+1]
		}
	default:
		for i := range forever {
			x[1] &= i
		}
	}
}

func forever(yield func(int32) bool) {
	for i := int32(0); yield(i); i++ {
	}
}

// scatter stores, lane by lane, at indices and by divisors that it reads from memory.
type scatter struct {
	At []int
	X  []uint8
}

func (k scatter) Run(b kernel.Block) {
	for i := range b.Threads(len(k.At)) {
		k.X[k.At[i]] = uint8(math.MaxInt / k.At[i])
	}
}
