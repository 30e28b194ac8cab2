package particle

import (
	"fmt"
	"io"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/checkpoint"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
	"github.com/guanaco-hpc/guanaco/sim/shape"
)

// keep adds the plasma to checkpoints. The window must be restored before it.
func (p *Plasma[T]) keep() {
	p.runner.Keep("plasma", checkpoint.Value(&struct {
		Steps  *int
		Peak   *float64
		Pushed *int64
	}{&p.Steps, &p.Peak, &p.Pushed}))
	for i, s := range p.species {
		p.runner.KeepDivided("species "+s.Name, population[T]{p, i})
	}
}

// A population is the particles of one species, as a checkpoint has them: as
// travellers. Nothing in those depends on the ranks or the tiles, but the order
// is that of the bins, so that the same tiles get the same order back.
type population[T kernel.Float] struct {
	*Plasma[T]
	index int
}

func (p population[T]) Save(w io.Writer) error {
	return p.gather(p.index, func(words []uint32) error { return device.Write(w, words) })
}

func (p population[T]) Restore(r io.Reader, size int64) (err error) {
	s := p.stores[p.index]
	count := int(size / int64(4*s.Format.Words))
	if err := device.CheckSize[uint32](size, count*s.Format.Words); err != nil {
		return fmt.Errorf("%w: %w", checkpoint.ErrDamaged, err)
	}
	// A full bin leaves half a page empty, and an eighth more is room to move, as after a load.
	if pages := count / p.runner.Ranks() / s.Format.Page; pages > 0 {
		pages += min(pages, s.Bins.Len()/2)
		p.grow(p.index, pages+pages/8)
	}
	for ; count > 0 && err == nil; count -= device.Piece {
		var words []uint32
		if p.runner.Rank() == 0 {
			if words, err = device.Read[uint32](r, min(count, device.Piece)*s.Format.Words); err != nil {
				return err
			}
		}
		if err = p.check(words); err == nil {
			err = p.scatter(p.index, words)
		}
	}
	return err
}

// check returns an error if a traveller has no place in the tiles, or in its species.
func (p population[T]) check(words []uint32) error {
	f, g := p.stores[p.index].Format, p.grid
	var lo, hi [3]int32
	for axis, n := range g.Cells {
		switch hi[axis] = int32(n); {
		case g.Window.Sign != 0 && g.Window.Axis == axis:
			lo[axis], hi[axis] = -1, hi[axis]+2
		case !g.Periodic[axis] && shape.Shift(p.layout.Order) != 0:
			hi[axis]++
		}
	}
	var levels int32
	if s := p.species[p.index]; f.Ions {
		levels = int32(len(s.Ionization.Model.Energies)) - int32(s.Charge)
	}
	for at := 0; at < len(words); at += f.Words {
		one := readTraveller[T](f, words, at)
		for axis, cell := range one.cell {
			if cell < lo[axis] || cell >= hi[axis] || one.words[axis] > quanta {
				return fmt.Errorf("%w: a particle lies outside the box", checkpoint.ErrDamaged)
			}
		}
		if even := p.stores[p.index].Even; f.Even && one.weight != even {
			return &checkpoint.MismatchError{Key: "species." + p.species[p.index].Name + ".density", Was: fmt.Sprint("of weight ", one.weight), Is: fmt.Sprint("of weight ", even)}
		}
		if one.freed < 0 || one.freed > levels {
			return fmt.Errorf("%w: an ion has lost %d electrons of %d", checkpoint.ErrDamaged, one.freed, levels)
		}
	}
	return nil
}
