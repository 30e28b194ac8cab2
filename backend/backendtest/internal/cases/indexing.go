package cases

import "github.com/guanaco-hpc/guanaco/kernel"

func indexCases() []Case {
	return []Case{
		{Name: "Indexing/int8", Run: tryIndexing[int8]},
		{Name: "Indexing/uint16", Run: tryIndexing[uint16]},
		{Name: "Indexing/float32", Run: tryIndexing[float32]},
		{Name: "Indexing/int64", Run: tryIndexing[int64]},
		{Name: "Indexing/guarded", Run: mapped[guardedIndices](53, 53)},
		{Name: "Indexing/hoisting", Run: mapped[hoisting](3*40, 3*40)},
		{Name: "Indexing/rows32", Run: tryRows[float32]},
		{Name: "Indexing/rows64", Run: tryRows[int64]},
		{Name: "Indexing/tails", Run: tryTails},
	}
}

// indexing loads and stores with each kind of index, into a row of its own.
type indexing[T kernel.Number] struct {
	Stride        int
	Shuffle       kernel.View[int32]
	X             kernel.View[T]
	Loads, Stores kernel.View[T]
}

const (
	indexed     = 83
	indexedRoom = 8 * indexed
)

func (k indexing[T]) Run(b kernel.Block) {
	shuffle, x := k.Shuffle.In(b), k.X.In(b)
	var small [16]T
	var medium [64]T
	for i := range b.Threads(64) {
		medium[i] = x[3*i]
		if i < 16 {
			small[15-i] = x[i]
		}
	}
	fixed := [...]T{3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5}
	for i := range b.Elements(indexed) {
		at := int(shuffle[i])
		loads := results[T]{k.Loads.In(b), i, indexed}
		loads.put(x[i+5])
		loads.put(x[len(x)-1-i])
		loads.put(x[2*i] + x[2*i+1])
		loads.put(x[7*i+3])
		loads.put(x[k.Stride*i])
		loads.put(x[indexedRoom/2-3*i])
		loads.put(x[i/2] + x[i/16] + x[i%16])
		loads.put(x[i*i%indexed])
		loads.put(x[i^1])
		loads.put(x[k.Stride])
		loads.put(x[max(i-1, 0)] + x[min(i+1, indexed-1)])
		loads.put(x[(i+indexed-1)%indexed])
		loads.put(x[uint8(i+200)])
		loads.put(x[int(int8(i+100))+128])
		loads.put(x[uint32(i-10)>>24])
		loads.put(x[at])
		loads.put(x[shuffle[at]] + x[uint16(at)] + x[uint64(at)])
		loads.put(x[at&15] + x[at&31] + x[k.Stride+at&7] + x[i&15])
		loads.put(x[len(x)-16:][at&15] + x[len(x)-5:][at%5] + x[len(x)-32+at&31])
		loads.put(small[at&15] + medium[at&63] + medium[20+at%18] + fixed[at%len(fixed)])
		if at&1 == 0 {
			loads.put(x[i+1] + x[at+1] + small[i&15])
		}

		stores := k.Stores.In(b)
		part(stores, 0, indexedRoom)[indexed-1-i] = x[i]
		part(stores, 1, indexedRoom)[3*i+1] = x[i]
		part(stores, 2, indexedRoom)[k.Stride*i] = x[i]
		part(stores, 3, indexedRoom)[at] = x[i]
		pairs := part(stores, 4, indexedRoom)
		pairs[2*i], pairs[2*i+1] = x[i], x[at]
		if at%3 == 0 {
			part(stores, 5, indexedRoom)[i] = x[at]
			part(stores, 6, indexedRoom)[2*at] = x[i]
			part(stores, 7, indexedRoom)[indexed-i] = 9
		}
		part(stores, 8, indexedRoom)[uint8(i+200)] = x[i]
		if i == 37 {
			part(stores, 9, indexedRoom)[k.Stride] = x[i]
		}
		part(stores, 10, indexedRoom)[at/8] = 7
	}
}

func tryIndexing[T kernel.Number](t *Trial) {
	shuffle := given(t, "Shuffle", converted[int32](t.random.Perm(indexed)))
	x := given(t, "X", random[T](t, indexedRoom, -999, 999))
	for _, stride := range []int{1, 5} {
		loads := zeros[T](t, "Loads", 21*indexed)
		t.rowsOf(indexed)
		stores := zeros[T](t, "Stores", 11*indexedRoom)
		t.rowsOf(indexedRoom)
		t.launch(1+stride/2, indexing[T]{stride, shuffle, x, loads, stores})
	}
}

// guardedIndices computes indices that are far out of range, and divisors of
// zero, where it does not use them.
type guardedIndices mapping[int]

func (k guardedIndices) Run(b kernel.Block) {
	x, y := k.X.In(b), k.Y.In(b)
	far, none := len(x)<<40, len(x)-len(y)
	for i := range b.Elements(len(x) + 40) {
		if i >= len(x) {
			continue
		}
		if i > 0 && x[i-1] > x[i] {
			y[i] += x[i-1]
		}
		if i == len(x)-1 || x[i+1] > 50 {
			y[i] += 1000
		}
		if at := x[i] << (x[i] / 60 * 36); at < len(x) {
			y[i] += x[at]
		}
		if at := (x[i] - 50) * 0x2000_0001; at >= 0 && at < len(x) {
			y[i] += x[at]
		}
		if x[i] < 0 {
			y[far] = x[far] + x[-far+i] + 1/none
			panic("unreachable")
		}
		for range x[i] / 100 {
			y[i] += x[far] % none
		}
		for j := i; j < len(x)+1000; j++ {
			if j == len(x)-1 || x[j] < 20 {
				break
			}
			y[i] += x[j+1]
		}
	}
	for i := range b.Elements(none) {
		y[i+far] = x[far] / none
	}
	for i := range none {
		y[i-1] = x[far]
	}
}

// hoisting repeats loads and stores that look redundant and are not.
type hoisting mapping[int32]

func (k hoisting) Run(b kernel.Block) {
	x, y := part(k.X.In(b), b.Index(), 40), part(k.Y.In(b), b.Index(), 40)
	for i := range b.Threads(10) {
		own, out := part(x, i, 4), part(y, i, 4)
		p, q := own[0]&3, own[1]&3
		before := own[p]
		own[q] = before + 1
		out[0] = own[p]*100 + before

		out[1] = 5
		out[1+p&1] += out[1+q&1]
		if p > q {
			out[1] = 6
		}
		for j := range own[2] % 7 {
			own[(p+j)&3] += own[3]
			out[3] += own[0]
		}
	}
	for j := range x[0] % 5 {
		for i := range b.Threads(39) {
			y[i+1] += y[0]
		}
		y[0] = y[j+1] + j
	}
}

// rows loads and stores runs of adjacent elements at places that vary by lane.
type rows[T kernel.Number] struct {
	Places kernel.View[int32]
	Pairs  kernel.View[[2]T]
	Threes kernel.View[[3]T]
	Eights kernel.View[[8]T]
	Long   kernel.View[[64]T]
	Flat   kernel.View[T]
	Y      kernel.View[T]
	Copies kernel.View[[18]T]
}

const rowCount = 23

func (k rows[T]) Run(b kernel.Block) {
	places, flat := k.Places.In(b), k.Flat.In(b)
	var shared [rowCount][16]T
	for i := range b.Threads(rowCount * 16) {
		shared[i/16][i%16] = flat[i%len(flat)]
	}
	for i := range b.Elements(len(places)) {
		at := places[i]
		y := results[T]{k.Y.In(b), i, len(places)}
		pair, three, sixteen, long := k.Pairs.In(b)[at], k.Threes.In(b)[at], shared[at], k.Long.In(b)[at]
		y.put(weighted(pair[:]))
		y.put(weighted(three[:]))
		y.put(weighted(sixteen[:]))
		y.put(weighted(long[:]))
		y.put(weighted(flat[at:][:18]))
		y.put(flat[at] - flat[at+2] + 2*flat[at+3] + 3*flat[at+17])
		if i%3 != 0 {
			eight := k.Eights.In(b)[at]
			y.put(weighted(eight[:]))
			k.Copies.In(b)[len(places)-1-i] = [18]T(flat[at:])
		}
	}
}

// weighted returns a sum in which each value's place matters.
func weighted[T kernel.Number](values []T) (sum T) {
	for j, x := range values {
		sum += T(j+1) * x
	}
	return sum
}

func tryRows[T kernel.Number](t *Trial) {
	const n = 211
	k := rows[T]{
		given(t, "Places", crowded(t, n, rowCount)),
		given(t, "Pairs", randomRows(t, 2, func(s []T) [2]T { return [2]T(s) })),
		given(t, "Threes", randomRows(t, 3, func(s []T) [3]T { return [3]T(s) })),
		given(t, "Eights", randomRows(t, 8, func(s []T) [8]T { return [8]T(s) })),
		given(t, "Long", randomRows(t, 64, func(s []T) [64]T { return [64]T(s) })),
		given(t, "Flat", random[T](t, rowCount+17, -99, 99)),
		zeros[T](t, "Y", 7*n), kernel.View[[18]T]{},
	}
	t.rowsOf(n)
	k.Copies = zeros[[18]T](t, "Copies", n)
	t.launch(2, k)
}

func randomRows[T kernel.Number, Row any](t *Trial, length int, convert func([]T) Row) []Row {
	table := make([]Row, rowCount)
	for i := range table {
		table[i] = convert(random[T](t, length, -99, 99))
	}
	return table
}

// Tails touches the first and last elements of its slices, which have one
// length of at least 32, in each way that a backend might widen to a whole
// vector or word.
type Tails struct {
	Bytes  []uint8
	Halves []int16
	Words  []float32
	Longs  []int64
	Y      []int64
}

// Run implements [kernel.Kernel], for one block.
func (k Tails) Run(b kernel.Block) {
	tails(b, k.Bytes, k.Y)
	tails(b, k.Halves, k.Y)
	tails(b, k.Words, k.Y)
	tails(b, k.Longs, k.Y)
}

func tails[T kernel.Number](b kernel.Block, x []T, y []int64) {
	n := len(x)
	for i := range b.Threads(n) {
		at := i * 7 % n
		sum := x[i] + x[n-1-i] + x[at] + x[n-3:][at%3] + x[n-16:][i&15] + x[n-20+at%20] + x[n-32:][at&31]
		sum += weighted(x[min(at, n-3):][:3]) + weighted(x[min(at, n-8):][:8])
		if i > 0 {
			sum += x[i-1]
		}
		sum += x[min(i+2, n-1)] + x[max(i-2, 0)] + x[(i+5)%n]
		for c := range n / 8 {
			sum += x[min(at, n-n/8)+c]
		}
		if 2*i < n {
			sum += x[2*i]
		}
		if at < 2 {
			sum += x[n-2+at&15]
		}
		y[i] += int64(sum)
	}
	for i := range b.Threads(n) {
		x[i*7%n]++
	}
	for i := range b.Threads(n) {
		values := [3]T{1, 2, 3}
		kernel.AddTo(x[min(i, n-3):], values[:])
	}
	for i := range b.Threads(n) {
		x[n-1-i] = T(i) + x[n-1-i]
	}
}

func tryTails(t *Trial) {
	const n = 37
	t.launch(1, Tails{
		hosted(t, "Bytes", random[uint8](t, n, 0, 99)), hosted(t, "Halves", random[int16](t, n, -99, 99)),
		hosted(t, "Words", random[float32](t, n, -99, 99)), hosted(t, "Longs", random[int64](t, n, -99, 99)),
		hosted(t, "Y", make([]int64, n)),
	})
}

// Distant sets the 64 elements from X[At] to 1, 2, 3 and so on, through each kind of index.
type Distant[T kernel.Number] struct {
	At int
	X  kernel.View[T]
}

// Run implements [kernel.Kernel], for one block.
func (k Distant[T]) Run(b kernel.Block) {
	x := k.X.In(b)
	for i := range b.Threads(32) {
		x[k.At+i] = T(i + 1)
	}
	for i := range b.Threads(31) {
		x[k.At+32+i*7%31] = x[k.At+i*7%31] + 30
	}
	for i := range b.Threads(62) {
		x[k.At+32:][i%31]++
	}
	x[k.At+63] = x[k.At+62] + 1
}
