package algo

import (
	"math"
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
	k.NewKeys, k.NewValues, k.Places = scratch[K](j, keys.Len()), scratch[V](j, values.Len()), scratch[int](j, digits*tiles)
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
	keys := tile(k.Keys.In(b), b.Index(), k.Tile)
	var counts [digits]uint32
	for i := range b.Threads(len(keys)) {
		counts[k.digit(keys[i])]++
	}
	for d := range b.Threads(digits) {
		k.Places.In(b)[d*b.Count()+b.Index()] = int(counts[d])
	}
}

// digit returns a byte of an unsigned integer that is ordered as the key is.
func (k countDigits[K]) digit(key K) uint8 {
	var zero K
	float, signed, size := K(1)/2 != 0, zero-1 < 0, unsafe.Sizeof(key)
	var flip uint8
	if signed {
		flip = 0x80
	}
	switch {
	case float && size == 4:
		bits := math.Float32bits(float32(key))
		return uint8((bits ^ (uint32(int32(bits)>>31) | 1<<31)) >> (k.Shift % 32))
	case float:
		bits := math.Float64bits(float64(key))
		return uint8((bits ^ (uint64(int64(bits)>>63) | 1<<63)) >> (k.Shift % 64))
	case size == 8:
		return uint8((uint64(key) ^ uint64(flip)<<56) >> (k.Shift % 64))
	}
	return uint8((uint32(key) ^ uint32(flip)<<(8*size-8)) >> (k.Shift % 32))
}
