package cases

import (
	"math"

	"github.com/guanaco-hpc/guanaco/kernel"
)

func layoutCases() []Case {
	return []Case{
		{Name: "Layouts/edges8", Run: tryEdges[int8]},
		{Name: "Layouts/edges16", Run: tryEdges[uint16]},
		{Name: "Layouts/edges64", Run: tryEdges[int64]},
		{Name: "Layouts/far", Run: tryFarIndices},
		{Name: "Layouts/walks32", Run: tryWalks[float32]},
		{Name: "Layouts/walks64", Run: tryWalks[int64]},
		{Name: "Layouts/structs", Run: tryStructs},
		{Name: "Layouts/runs32", Run: tryRuns[float32]},
		{Name: "Layouts/runs64", Run: tryRuns[int64]},
		{Name: "Layouts/counters", Run: tryCounters},
		{Name: "Layouts/chains", Run: tryChains},
	}
}

// edges reads the neighbours of each element of a rectangle, clamping and wrapping at its sides.
type edges[T kernel.Number] struct {
	Width, Radius int
	X, Y          kernel.View[T]
}

func (k edges[T]) Run(b kernel.Block) {
	from, w, n := k.X.In(b), k.Width, k.X.Len()
	for i := range b.Elements(n) {
		x, y, out := i%w, i/w, results[T]{k.Y.In(b), i, n}
		out.put(from[y*w+(x+w-1)%w] + 2*from[(y+1)%(n/w)*w+(x+2)%w])
		out.put(from[y*w+max(x-3, 0)] + 2*from[y*w+min(w-1, x+1)])
		sum := T(0)
		for d := -k.Radius; d <= k.Radius; d++ {
			sum += from[min(max(i+d, 0), n-1)]
		}
		if out.put(sum); from[i] > 30 {
			left := i - 1
			if left < 0 {
				left += n
			}
			out.put(from[left])
		}
	}
	for i := range b.Elements(n) {
		k.Y.In(b)[4*n+i] = from[(i+5)&127] + 2*from[i>>6] + 3*from[(i+3)%100]
	}
}

func tryEdges[T kernel.Number](t *Trial) {
	for _, width := range []int{1, 15, 16, 17, 70} {
		n := width * (300/width + 1)
		t.launch(3, edges[T]{width, 2, given(t, "X", random[T](t, n, 0, 100)), zeros[T](t, "Y", 5*n)})
	}
}

// farIndices divides and clamps an index that passes zero or wraps around within a vector.
type farIndices struct {
	Start, By int
	X, Y      kernel.View[int]
}

func (k farIndices) Run(b kernel.Block) {
	x, y := k.X.In(b), k.Y.In(b)
	for i := range b.Elements(len(x)) {
		y[i], y[len(x)+i] = (k.Start+i)/k.By, (k.Start+i)%k.By
	}
	for i := range b.Elements(len(x)) {
		y[2*len(x)+i] = x[max(k.Start+i, k.By)&63]
	}
	for i := range b.Elements(len(x)) {
		y[3*len(x)+i] = x[min(k.Start+i, k.By)&63]
	}
}

func tryFarIndices(t *Trial) {
	x := given(t, "X", random[int](t, 100, 0, 1000))
	for _, start := range []int{-41, math.MaxInt32 - 41, math.MinInt32 - 41, math.MaxInt64 - 41} {
		for _, by := range []int{-1, -50, 3, 50, 1 << 31, math.MaxInt64} {
			t.launch(1, farIndices{start, by, x, zeros[int](t, "Y", 400)})
		}
	}
}

// walks gives each item a row to go along.
type walks[T kernel.Number] struct {
	Columns, Stop int
	X, Y, Sums    kernel.View[T]
}

func (k walks[T]) Run(b kernel.Block) {
	x, y, n := k.X.In(b), k.Y.In(b), k.Columns
	for r := range b.Elements(k.Sums.Len()) {
		row, out, sum := x[r*n:(r+1)*n], y[r*n:(r+1)*n], T(0)
		for c, v := range row {
			out[c] = v + x[c]
			sum += out[c]
		}
		for c := range out {
			out[c] *= 2
		}
		for c := 1; c < n; c++ { // it reads what it has just written
			out[c] = out[c] + out[c-1]
		}
		for c := range n { // it ends within a stretch
			if c == k.Stop {
				break
			}
			out[c] = row[c] - out[c]
		}
		for c := range n + 100 { // its last rows would run past the end
			if c >= n {
				break
			}
			sum += x[r*n+c]
		}
		for turn := range k.Stop { // the same row each time, and then another
			sum += T((r + turn<<32) % (k.Stop + r))
			for c, v := range row {
				sum += min(v, T(turn+c))
			}
			for c := range n {
				sum -= x[(r+turn)%k.Sums.Len()*n+c]
			}
		}
		for turn := range k.Stop {
			for _, v := range row {
				sum += max(v, T(turn))
			}
			sum += T((r + turn<<32) % (k.Stop + r)) // which needs scratch memory
		}
		k.Sums.In(b)[r] = sum
	}
}

func tryWalks[T kernel.Number](t *Trial) {
	const rows = 53
	for _, columns := range []int{0, 1, 5, 16, 37} {
		n := rows * columns
		t.launch(2, walks[T]{columns, 19, given(t, "X", random[T](t, n, 0, 100)), zeros[T](t, "Y", n), zeros[T](t, "Sums", rows)})
	}
}

type (
	// A mote has fields of one size and several types, and a wideMote of another.
	mote struct {
		Place [3]float32
		Kind  int32
		Flags uint32
		Mass  float32
	}
	wideMote struct {
		A, B int64
		C    uint64
	}
)

// motion copies elements whole, in part, and to places of their own.
type motion struct {
	From, Whole, Part, Shuffled kernel.View[mote]
	Wide                        kernel.View[wideMote]
}

func (k motion) Run(b kernel.Block) {
	from, part := k.From.In(b), k.Part.In(b)
	for i := range b.Elements(len(from)) {
		m := from[i]
		m.Kind, m.Mass = -m.Kind, m.Mass+m.Place[1]
		k.Whole.In(b)[i] = m
		k.Shuffled.In(b)[i*7%len(from)] = m
		part[i].Place[0], part[i].Flags = m.Mass, 9
		part[i].Kind = int32(part[i].Flags) + m.Kind
		k.Wide.In(b)[i] = wideMote{int64(m.Kind), 5, uint64(m.Flags) << 20}
	}
}

func tryStructs(t *Trial) {
	motes := make([]mote, 75)
	for i, x := range random[float32](t, len(motes), 0, 100) {
		motes[i] = mote{[3]float32{x, x + 1, x + 2}, int32(i - 9), ^uint32(i), 3 * x}
	}
	n := len(motes)
	t.launch(2, motion{given(t, "From", motes), zeros[mote](t, "Whole", n), given(t, "Part", motes), zeros[mote](t, "Shuffled", n), zeros[wideMote](t, "Wide", n)})
}

// runs reverses runs of several lengths, and reads one element of each.
type runs[T kernel.Number] struct {
	N    int
	X, Y kernel.View[T]
}

func (k runs[T]) Run(b kernel.Block) {
	x, y := k.X.In(b), k.Y.In(b)
	for _, length := range [...]int{2, 3, 4, 5, 6, 8, 12, 16} {
		for i := range b.Elements(k.N) {
			var record [16]T
			for j := range length {
				record[j] = x[i*length+j]
			}
			for j := range length {
				y[i*length+j] = record[length-1-j]
			}
		}
		y = y[k.N*length:]
		for i := range b.Elements(k.N) {
			y[i] = x[i*length+1]
		}
		y = y[k.N:]
	}
}

func tryRuns[T kernel.Number](t *Trial) {
	const n = 37
	t.launch(1, runs[T]{n, given(t, "X", random[T](t, 16*n, 0, 1000)), zeros[T](t, "Y", 64*n)})
}

// counters updates fixed elements from a loop that items leave at different times.
type counters struct {
	At, Never int
	Counts    kernel.View[uint32]
	Masses    kernel.View[float32]
	Signs     kernel.View[int8]
}

func (k counters) Run(b kernel.Block) {
	counts := k.Counts.In(b)
	for i := range b.Elements(150) {
		for n := i + 1; ; n = 3*n + 1 {
			if n%4 == 0 {
				counts[0]++
				k.Masses.In(b)[k.At] += float32(i)
				break
			}
			if n > 1000 {
				counts[k.At+1] += uint32(n)
				k.Signs.In(b)[0] ^= int8(n)
				break
			}
			if n < 0 {
				counts[k.Never]++
			}
			counts[0] -= 2
		}
	}
}

func tryCounters(t *Trial) {
	t.launch(3, counters{1, 1 << 40, zeros[uint32](t, "Counts", 3), zeros[float32](t, "Masses", 2), zeros[int8](t, "Signs", 1)})
}

// chains has long series of dependent operations, which neighbouring vectors end at different times.
type chains struct {
	Steps int
	X, Y  kernel.View[uint32]
}

func (k chains) Run(b kernel.Block) {
	x, y, n := k.X.In(b), k.Y.In(b), k.X.Len()
	for i := range b.Elements(n) {
		v, steps := x[i]<<(i/16*7%23)+1, uint32(0)
		for ; v > 1; steps++ {
			v -= v/3 + 1
		}
		y[i] = steps
	}
	for i := range b.Elements(n) {
		v := x[i]
		for j := range k.Steps {
			if v = 5*v + uint32(j); v%64 == 0 {
				break
			}
		}
		for range k.Steps {
			v ^= v<<3 + 1
		}
		y[n+i] = v
	}
	for i := range b.Elements(n) {
		v := x[i]
		for j := range i / 16 % 5 * (i % 3) {
			v = 3*v + x[j]
		}
		y[2*n+i] = v
	}
	var sum uint32
	for i := range b.Elements(n) {
		v := x[i]
		for range 4 {
			v = (v^v>>7)*0x9e3779b1 + 1
			v = (v^v>>11)*0x85ebca6b + 2
			if v = (v^v>>13)*5 + 3; v&15 == 0 {
				v += x[v%64]
			}
		}
		y[3*n+i] = v
		sum += v
	}
	y[4*n] += sum
}

func tryChains(t *Trial) {
	const n = 341
	for _, steps := range []int{0, 1, 90} {
		t.launch(2, chains{steps, given(t, "X", random[uint32](t, n, 0, 100)), zeros[uint32](t, "Y", 4*n+1)})
	}
}
