package algo

import (
	"math/bits"

	"github.com/guanaco-hpc/guanaco/kernel"
)

// A dealer has each block move the keys of one tile to their places.
type dealer[K kernel.Number, V any] struct {
	countDigits[K]
	NewKeys           kernel.View[K]
	Values, NewValues kernel.View[V]
	Pairs             bool `kernel:"const"`
}

// place returns where the block's first key with a digit goes.
func (k dealer[K, V]) place(b kernel.Block, digit int) int {
	return k.Places.In(b)[digit*b.Count()+b.Index()]
}

// dealInTurn moves one key after another, which on a CPU is quicker than scatters.
type dealInTurn[K kernel.Number, V any] struct{ dealer[K, V] }

func (k dealInTurn[K, V]) Run(b kernel.Block) {
	k.deal(b, func(digit int) int { return k.place(b, digit) })
}

// deal asks place where the first key with a digit goes, for each digit in rising order.
func (k dealInTurn[K, V]) deal(b kernel.Block, place func(digit int) int) {
	values, newKeys, newValues := tile(k.Values.In(b), b.Index(), k.Tile), k.NewKeys.In(b), k.NewValues.In(b)
	var next [digits]int
	for d := range next {
		next[d] = place(d)
	}
	const ahead = 32 // no processor follows so many streams of stores by itself
	for i, key := range tile(k.Keys.In(b), b.Index(), k.Tile) {
		d := k.digit(key)
		at := next[d]
		next[d] = at + 1
		newKeys[at] = key
		kernel.Prefetch(newKeys, at+ahead)
		if k.Pairs {
			newValues[at] = values[i]
			kernel.Prefetch(newValues, at+ahead)
		}
	}
}

// dealStaged sorts the tile in the block's memory first, so that on a GPU
// neighbouring threads store neighbouring keys.
type dealStaged[K kernel.Number, V any] struct {
	dealer[K, V]
	Room int `kernel:"const"` // the size of a tile
}

// Each of dealGroups groups ranks one part of the tile, dealRow keys at a time.
const dealGroups, dealRow = 8, 32

// stagedTile returns the largest tile for which the arrays of [dealStaged] fit.
func (k dealer[K, V]) stagedTile(sharedBytes int) int {
	const tables = digits * (2*4*dealGroups + 8 + 4)
	each, size := sizeOf[K](), 4<<10
	if k.Pairs {
		each += 2
	}
	for size > dealGroups*dealRow && tables+size*each > sharedBytes {
		size /= 2
	}
	return size
}

func (k dealStaged[K, V]) Run(b kernel.Block) {
	k.deal(b, func(digit, at int) int { return k.place(b, digit) - at })
}

// deal asks shift how much further on than in the sorted tile, where they start
// at a place, the keys with a digit lie among all the keys.
func (k dealStaged[K, V]) deal(b kernel.Block, shift func(digit, at int) int) {
	keys, values := tile(k.Keys.In(b), b.Index(), k.Room), tile(k.Values.In(b), b.Index(), k.Room)
	part := k.Room / dealGroups

	// For each group and digit: first how many keys, and then where in staged the next goes.
	var next [dealGroups][digits]uint32
	for g := range b.Groups(dealGroups) {
		own := tile(keys, g.Index(), part)
		for i := range g.Lanes(dealRow) {
			// All the loads come first, so that they overlap.
			column := kernel.Local[K](b, part/dealRow)
			for r := range column {
				if at := r*dealRow + i; at < len(own) {
					column[r] = own[at]
				}
			}
			for r, key := range column {
				if r*dealRow+i < len(own) {
					next[g.Index()][k.digit(key)]++
				}
			}
		}
	}
	shifts := k.layOut(b, &next, shift)

	staged, origins := kernel.Shared[K](b, k.Room), kernel.Shared[uint16](b, k.Room)
	var peers [dealGroups][digits]uint32 // a bit for each key of the group's row that has the digit
	for g := range b.Groups(dealGroups) {
		next, peers := &next[g.Index()], &peers[g.Index()]
		for first := g.Index() * part; first < min((g.Index()+1)*part, len(keys)); first += dealRow {
			var row [dealRow]K
			n := min(dealRow, len(keys)-first)
			for i := range g.Lanes(n) {
				row[i] = keys[first+i]
				peers[k.digit(row[i])] |= 1 << i
			}
			for i := range g.Lanes(n) {
				d := k.digit(row[i])
				at := (next[d] + uint32(bits.OnesCount32(peers[d]&(1<<i-1)))) % uint32(k.Room)
				staged[at] = row[i]
				if k.Pairs {
					origins[at] = uint16(first + i)
				}
			}
			for i := range g.Lanes(n) {
				next[k.digit(row[i])]++
				peers[k.digit(row[i])] = 0
			}
		}
	}

	for i := range b.Threads(min(len(keys), k.Room)) {
		at := shifts[k.digit(staged[i])] + i
		k.NewKeys.In(b)[at] = staged[i]
		if k.Pairs {
			k.NewValues.In(b)[at] = values[origins[i]]
		}
	}
}

// layOut turns counts into places in the sorted tile. It returns the shift of each digit.
func (k dealStaged[K, V]) layOut(b kernel.Block, counts *[dealGroups][digits]uint32, shift func(digit, at int) int) []int {
	ends, shifts := kernel.Shared[uint32](b, digits), kernel.Shared[int](b, digits)
	for d := range b.Threads(digits) {
		var sum uint32
		for g := range dealGroups {
			sum += counts[g][d]
		}
		ends[d] = sum
	}
	kernel.InclusiveScan(b, ends, kernel.Sum[uint32]{})
	for d := range b.Threads(digits) {
		at := ends[d]
		for g := dealGroups - 1; g >= 0; g-- {
			at -= counts[g][d]
			counts[g][d] = at
		}
		shifts[d] = shift(d, int(at))
	}
	return shifts
}
