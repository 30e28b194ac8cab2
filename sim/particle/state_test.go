package particle

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/guanaco-hpc/guanaco/sim/checkpoint"
)

// emptied returns a plasma like b's with no particles, in tiles of the given shape.
func (b bench) emptied(tile [3]int) *Plasma[float32] {
	l := b.layout
	l.Tile = tile
	return newPlasma[float32](b.runner, b.grid, l, b.species)
}

func (b bench) saved(p *Plasma[float32]) []byte {
	var data bytes.Buffer
	b.must(population[float32]{p, 1}.Save(&data))
	return data.Bytes()
}

func restore(p *Plasma[float32], data []byte) error {
	return population[float32]{p, 1}.Restore(bytes.NewReader(data), int64(len(data)))
}

func TestParticlesComeBackInTheirOrderAndIntoTilesOfAnotherShape(t *testing.T) {
	b := newBench(t, cpu)
	b.run()
	data, same, other := b.saved(b.Plasma), b.emptied(b.layout.Tile), b.emptied([3]int{8, 4, 2})
	b.must(errors.Join(restore(same, data), restore(other, data)))
	if !bytes.Equal(b.saved(same), data) {
		t.Error("the same tiles hold other particles, or in another order")
	}
	sorted := func(p *Plasma[float32]) (all []Particle) {
		b.must(p.Each(1, 1, func(item Particle) { all = append(all, item) }))
		slices.SortFunc(all, func(a, b Particle) int {
			return cmp.Or(slices.Compare(a.Position[:], b.Position[:]), slices.Compare(a.Momentum[:], b.Momentum[:]))
		})
		return all
	}
	if got := sorted(other); len(got) != 4*20*17*9 || !slices.Equal(got, sorted(b.Plasma)) {
		t.Errorf("other tiles hold other particles, %d of them", len(got))
	}
}

func TestImpossibleCellsPlacesAndLengthsAreRefused(t *testing.T) {
	b := newBench(t, cpu)
	good := b.saved(b.Plasma)
	for _, c := range []struct {
		what  string
		word  int
		value uint32
	}{
		{"cell", 0, 20}, {"cell", 1, 1<<32 - 1}, {"cell", 2, 1<<31 - 1}, {"place", 3, 1 << 31},
	} {
		bad := slices.Clone(good)
		binary.LittleEndian.PutUint32(bad[4*c.word:], c.value)
		if err := restore(b.emptied(b.layout.Tile), bad); !errors.Is(err, checkpoint.ErrDamaged) {
			t.Errorf("a %s of %d gives %v", c.what, c.value, err)
		}
	}
	for _, length := range []int{2, 4, len(good) - 4, len(good) - 1} {
		if restore(b.emptied(b.layout.Tile), good[:length]) == nil {
			t.Errorf("the first %d bytes are taken for a species", length)
		}
	}
}
