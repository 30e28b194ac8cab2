package particle

import (
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/atom"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// An Ionization is how the fields strip the particles of a species, which must keep ids.
type Ionization struct {
	Model atom.Model
	// Units are the plasma's: of the fields, the step, and an electron's rest energy.
	Units atom.Units
	// Electrons is the index of the species that gets them.
	Electrons int
	// Current takes the energy that bound them from the field.
	Current bool
}

// An Ionizer frees the electrons of a plasma.
type Ionizer[T kernel.Float] struct {
	plasma *Plasma[T]
	ions   []ionSpecies[T]
}

type ionSpecies[T kernel.Float] struct {
	*Ionization
	index int
	// levels start at the charge state that is loaded.
	levels kernel.View[atom.Level[T]]
}

// NewIonizer returns nil if no species has electrons to lose.
func NewIonizer[T kernel.Float](p *Plasma[T]) *Ionizer[T] {
	z := &Ionizer[T]{plasma: p}
	for i, s := range p.species {
		if how := s.Ionization; how != nil && int(s.Charge) < len(how.Model.Energies) {
			levels := device.Upload(p.runner, s.Name+" levels", atom.Levels[T](how.Model, how.Units)[int(s.Charge):])
			z.ions = append(z.ions, ionSpecies[T]{how, i, levels})
		}
	}
	if z.ions == nil {
		return nil
	}
	return z
}

// Drains reports whether any species has an ionization current.
func (z *Ionizer[T]) Drains() bool {
	return slices.ContainsFunc(z.ions, func(s ionSpecies[T]) bool { return s.Current })
}

// Decide settles which ions lose electrons in felt in the length of one step.
func (z *Ionizer[T]) Decide(step int, felt grid.Array[T]) {
	p := z.plasma
	t := p.tiling()
	p.epoch++
	for _, s := range z.ions {
		p.launch(t, z.ionize(t, s, step, felt))
	}
}

// AddDrain adds what that current does to E to three parts of an array, with the shares of [Plasma.TakeCurrent].
func (z *Ionizer[T]) AddDrain(to grid.Array[T], shares [3]kernel.View[T]) {
	k := z.plasma.current(to)
	k.Scale, k.Shares = [3]T{1, 1, 1}, shares
	z.plasma.launch(k.Tiling, k)
}

// Emit adds the electrons, and waits for the device.
func (z *Ionizer[T]) Emit() error {
	p := z.plasma
	t, decided := p.tiling(), p.epoch
	// Species that share their electrons take turns, which fixes the order in the bins.
	for _, s := range z.ions {
		if err := p.complete(true, func() { p.launch(t, z.emit(t, s, decided)) }); err != nil {
			return err
		}
	}
	return nil
}

// Kernels returns those of the ionizer that the plasma does not have too.
func (z *Ionizer[T]) Kernels(fields grid.Array[T]) []kernel.Kernel {
	t := z.plasma.tiling()
	var kernels []kernel.Kernel
	for _, s := range z.ions {
		kernels = append(kernels, z.ionize(t, s, 0, fields), z.emit(t, s, 0))
	}
	return kernels
}

func (z *Ionizer[T]) ionize(t tiling, s ionSpecies[T], step int, fields grid.Array[T]) ionize[T] {
	p := z.plasma
	f := p.force(s.index, fields, 1)
	f.Kick = 1
	return ionize[T]{t, p.stores[s.index], f, p.patches, p.epoch, s.levels, s.Current, newDice(p.species[s.index].Source.Seed, step, s.index)}
}

func (z *Ionizer[T]) emit(t tiling, s ionSpecies[T], decided int32) emit[T] {
	p := z.plasma
	return emit[T]{t, p.stores[s.index], p.stores[s.Electrons], decided, p.epoch}
}
