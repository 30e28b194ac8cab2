package particle

import (
	"math"

	"github.com/guanaco-hpc/guanaco/kernel"
)

// A traveller is a particle that lies in no tile: in a message, on the host or in a checkpoint.
type traveller[T kernel.Float] struct {
	cell [3]int32 // the assignment cell in the box
	record[T]
}

// A tape is words that hold travellers, one after another, and a place in them.
type tape struct {
	words   []uint32
	at      int
	writing bool
}

// word writes w or reads another, and returns whichever is on the tape.
func (t *tape) word(w uint32) uint32 {
	if t.writing {
		t.words[t.at] = w
	} else {
		w = t.words[t.at]
	}
	t.at++
	return w
}

func (t *tape) long(x uint64) uint64 {
	low := t.word(uint32(x))
	return uint64(t.word(uint32(x>>32)))<<32 | uint64(low)
}

func number[T kernel.Float](t *tape, x T) T {
	if wide[T]() {
		return T(math.Float64frombits(t.long(math.Float64bits(float64(x)))))
	}
	return T(math.Float32frombits(t.word(math.Float32bits(float32(x)))))
}

// transcribe writes or reads a traveller, and so defines the order of its words.
func (p traveller[T]) transcribe(f format, t *tape) traveller[T] {
	for axis := range f.Dims {
		p.cell[axis] = int32(t.word(uint32(p.cell[axis])))
	}
	for axis := range f.Dims {
		p.words[axis] = t.word(p.words[axis])
	}
	for axis := range f.Dims {
		if wide[T]() {
			p.fine[axis] = number(t, p.fine[axis])
		}
	}
	for axis := range 3 {
		p.u[axis] = number(t, p.u[axis])
	}
	p.weight = number(t, p.weight)
	if f.IDs {
		p.id = t.long(p.id)
	}
	if f.Ions {
		p.freed = int32(t.word(uint32(p.freed)))
	}
	return p
}

func (p traveller[T]) write(f format, words []uint32, at int) {
	p.transcribe(f, &tape{words, at, true})
}

func readTraveller[T kernel.Float](f format, words []uint32, at int) traveller[T] {
	return traveller[T]{}.transcribe(f, &tape{words, at, false})
}

// travellerWords returns how many one takes.
func travellerWords[T kernel.Float](f format) int {
	t := tape{words: make([]uint32, 32)}
	traveller[T]{}.transcribe(f, &t)
	return t.at
}

// depart returns a stored particle as a traveller, given its cell in a tile or next to it.
func depart[T kernel.Float](rings [3]ring, t tile, cell [3]int32, r record[T]) traveller[T] {
	for axis := range t.layout.Dims {
		r.words[axis] &= placeMask
		cell[axis] += int32(t.origin[axis])
		if period := int32(rings[axis].Cells); rings[axis].Periodic && cell[axis] < 0 {
			cell[axis] += period
		} else if rings[axis].Periodic && cell[axis] >= period {
			cell[axis] -= period
		}
	}
	return traveller[T]{cell, r}
}
