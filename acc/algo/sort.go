package algo

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// Sort puts keys in ascending order, by radix sort. Among floats -0 comes before
// 0, and a NaN goes to the end that its sign bit names. It takes scratch memory
// as large as keys.
func Sort[K kernel.Number](q *queue.Queue, keys acc.Range[K]) error {
	j := &job{name: "Sort", queue: q}
	sort(j, keys.View(), kernel.View[K]{})
	return j.finish()
}

// SortPairs is [Sort] that moves each of values with its key. Equal keys keep their order.
func SortPairs[K kernel.Number, V any](q *queue.Queue, keys acc.Range[K], values acc.Range[V]) error {
	j := &job{name: "SortPairs", queue: q}
	j.needLength("values", values.View().Len(), keys.View().Len())
	j.needApart("keys and values", keys, values)
	sort(j, keys.View(), values.View())
	return j.finish()
}

const digits = 256

// sort deals the keys out by each of their bytes in turn. Values may be empty.
func sort[K kernel.Number, V any](j *job, keys kernel.View[K], values kernel.View[V]) {
	if keys.Len() < 2 {
		return
	}
	k := dealer[K, V]{Values: values, Pairs: values.Len() > 0}
	k.Keys, k.Tile = keys, 256<<10
	if !j.onCPU() {
		k.Tile = k.stagedTile(j.queue.Device().Properties().SharedBytes)
	}
	tiles := tilesOf(keys.Len(), k.Tile)
	k.NewKeys, k.NewValues = scratch[K](j, keys.Len()), scratch[V](j, values.Len())
	if tiles == 1 {
		whole := sortTile[K, V]{dealer: k}
		if !j.onCPU() {
			whole.Room = k.Tile
		}
		j.enqueue(queue.Blocks(1, whole))
		return
	}
	k.Places = scratch[int](j, digits*tiles)
	for ; int(k.Shift) < 8*sizeOf[K](); k.Shift += 8 {
		j.enqueue(queue.Blocks(tiles, k.countDigits))
		scan(j, k.Places, k.Places, kernel.Sum[int]{}, true)
		if j.onCPU() {
			j.enqueue(queue.Blocks(tiles, dealInTurn[K, V]{k}))
		} else {
			j.enqueue(queue.Blocks(tiles, dealStaged[K, V]{k, k.Tile}))
		}
		k.Keys, k.NewKeys, k.Values, k.NewValues = k.NewKeys, k.Keys, k.NewValues, k.Values
	}
	if k.Keys != keys {
		j.enqueue(queue.Copy(acc.Part[K](keys), acc.Part[K](k.Keys)))
		j.enqueue(queue.Copy(acc.Part[V](values), acc.Part[V](k.Values)))
	}
}

// sortTile has one block do a whole sort, and leave out the bytes in which all keys agree.
type sortTile[K kernel.Number, V any] struct {
	dealer[K, V]
	Room int `kernel:"const"` // that of [dealStaged], or 0 for [dealInTurn]
}

func (k sortTile[K, V]) Run(b kernel.Block) {
	keys := k.Keys.In(b)
	first := ordinal(keys[0])
	var varying uint64
	for i := range b.Threads(len(keys)) {
		varying |= ordinal(keys[i]) ^ first
	}
	for varying != 0 {
		pass := k.dealer
		pass.Shift = uint8(bits.TrailingZeros64(varying) &^ 7)
		varying &^= 0xff << pass.Shift
		if k.Room == 0 {
			counts, before := pass.count(b), 0
			dealInTurn[K, V]{pass}.deal(b, func(digit int) int {
				at := before
				before += int(counts[digit])
				return at
			})
		} else {
			dealStaged[K, V]{pass, k.Room}.deal(b, func(int, int) int { return 0 })
		}
		// A kernel cannot swap two views at run time.
		for i := range b.Threads(len(keys)) {
			keys[i] = k.NewKeys.In(b)[i]
			if k.Pairs {
				k.Values.In(b)[i] = k.NewValues.In(b)[i]
			}
		}
	}
}

// countDigits has each block count the digits of one tile.
type countDigits[K kernel.Number] struct {
	Keys kernel.View[K]
	// Places has a row for each digit and a column for each tile. Once it is
	// scanned, it says where the tile's first key with that digit goes.
	Places kernel.View[int]
	Tile   int
	Shift  uint8
}

func (k countDigits[K]) Run(b kernel.Block) {
	counts := k.count(b)
	for d := range b.Threads(digits) {
		k.Places.In(b)[d*b.Count()+b.Index()] = int(counts[d])
	}
}

// count returns how many keys of the block's tile have each digit.
func (k countDigits[K]) count(b kernel.Block) []uint32 {
	keys, counts := tile(k.Keys.In(b), b.Index(), k.Tile), kernel.Shared[uint32](b, digits)
	for i := range b.Threads(len(keys)) {
		counts[k.digit(keys[i])]++
	}
	return counts
}

// digit returns a byte of the key's ordinal.
func (k countDigits[K]) digit(key K) uint8 {
	if unsafe.Sizeof(key) == 8 {
		return uint8(ordinal(key) >> (k.Shift % 64))
	}
	return uint8(uint32(ordinal(key)) >> (k.Shift % 32))
}

// ordinal returns an unsigned integer of the key's size that is ordered as the key is.
func ordinal[K kernel.Number](key K) uint64 {
	var zero K
	float, signed, width := K(1)/2 != 0, zero-1 < 0, 8*unsafe.Sizeof(key)
	var flip uint64
	if signed {
		flip = 1 << (width - 1)
	}
	switch {
	case float && width == 32:
		x := math.Float32bits(float32(key))
		return uint64(x ^ (uint32(int32(x)>>31) | 1<<31))
	case float:
		x := math.Float64bits(float64(key))
		return x ^ (uint64(int64(x)>>63) | 1<<63)
	case width == 64:
		return uint64(key) ^ flip
	}
	return uint64(uint32(key) + uint32(flip))
}
