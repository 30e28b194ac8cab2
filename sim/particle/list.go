package particle

// A Particle is one macro particle, as the host and a [Cloud] see it.
type Particle struct {
	// Position is in the lab frame, in metres.
	Position [3]float64
	// Momentum is u = γv/c, half a step before Position once the run has started.
	Momentum [3]float64
	Weight   float64
	// Charge is that of one real particle, in units of the positron's: an ion's charge state.
	Charge float64
	// ID is 0 unless the species keeps them.
	ID uint64
}

// Each waits for the device and visits the particles of a species on rank 0,
// with their weights times scale. It holds only a batch of them at a time.
func (p *Plasma[T]) Each(species int, scale float64, visit func(Particle)) error {
	d, f, box := p.describer(species, scale), p.stores[species].Format, p.tiling().box()
	return p.gather(species, func(words []uint32) error {
		for at := 0; at < len(words); at += f.Words {
			one := readTraveller[T](f, words, at)
			if item := one.particle(f.Dims); !outside(box, one.cell, item.place) {
				visit(d.describe(box, one.cell, item))
			}
		}
		return nil
	})
}
