package openpmd

import (
	"cmp"
	"context"
	"math"
	"path"

	"github.com/guanaco-hpc/guanaco/kernel/rand"
	"github.com/guanaco-hpc/guanaco/sim"
)

// batch is the most particles that wait to be written.
const batch = 1 << 16

// A stream appends the particles of a species that belong in a file to its datasets.
type stream struct {
	series  *Series
	to      store
	at      string
	species sim.Species
	index   int // of the species in the run

	waiting []sim.Particle
	err     error
	// count is of those written, whose places reach from first to last.
	count       uint64
	first, last [3]float64
}

func (p *stream) run(ctx context.Context) error {
	s := p.series
	region, whole, stride := s.contents.Lattice.Region, s.config.Grid.Whole(), uint64(s.contents.ParticleStride)
	lo, hi := s.sim.Bounds(region)
	for axis := range 3 {
		p.first[axis], p.last[axis] = math.Inf(1), math.Inf(-1)
		// The faces of the box are not tested, so that rounding loses no particle there.
		if region.Lo[axis] == 0 {
			lo[axis] = math.Inf(-1)
		}
		if region.Hi[axis] == whole.Hi[axis] {
			hi[axis] = math.Inf(1)
		}
	}
	err := s.sim.EachParticle(ctx, p.species.Name, func(item sim.Particle) {
		for axis, at := range item.Position {
			if at < lo[axis] || at >= hi[axis] {
				return
			}
		}
		if stride > 1 && lot(item)%stride != 0 {
			return
		}
		if len(p.waiting) == batch {
			p.flush()
		}
		for axis, at := range item.Position {
			p.first[axis], p.last[axis] = min(p.first[axis], at), max(p.last[axis], at)
		}
		p.waiting = append(p.waiting, item)
	})
	p.flush() // even of none, since the datasets must exist
	return cmp.Or(err, p.err)
}

func (p *stream) flush() {
	s := p.series
	add := func(name string, values any) { p.err = cmp.Or(p.err, p.to.Append(path.Join(p.at, name), values)) }
	for axis := range sim.Axis(3) {
		if int(axis) < len(s.config.Grid.Cells) {
			add("position/"+axis.String(), column(p.waiting, func(item *sim.Particle) float64 { return item.Position[axis] }))
		}
		add("momentum/"+axis.String(), s.narrow(column(p.waiting, func(item *sim.Particle) float64 { return item.Momentum[axis] })))
	}
	add("weighting", column(p.waiting, func(item *sim.Particle) float64 { return item.Weight * float64(s.contents.ParticleStride) }))
	if p.species.Ionization != nil {
		add("charge", column(p.waiting, func(item *sim.Particle) float32 { return float32(item.Charge) }))
	}
	if p.species.IDs {
		add("id", column(p.waiting, func(item *sim.Particle) uint64 { return unique(item.ID, p.index) }))
	}
	p.count += uint64(len(p.waiting))
	p.waiting = p.waiting[:0]
}

func column[T any](particles []sim.Particle, attribute func(*sim.Particle) T) []T {
	values := make([]T, len(particles))
	for i := range particles {
		values[i] = attribute(&particles[i])
	}
	return values
}

// lot draws a number that a particle with an id keeps for life. Taking every
// nth in storage would favour some cells over others.
func lot(p sim.Particle) uint64 {
	key := p.ID
	if key == 0 {
		key = math.Float64bits(p.Position[sim.X]) ^ 3*math.Float64bits(p.Position[sim.Y]) ^ 5*math.Float64bits(p.Position[sim.Z])
	}
	return uint64(rand.At(0, 0, key)[0])
}

// unique turns an id within a species into one that no other has, as the standard asks. Those of
// loaded particles count from 0 in each species. Those of freed electrons have the top bit, and name their ion already.
func unique(id uint64, species int) uint64 {
	const loadedBits = 50
	if id>>63 == 0 {
		id |= uint64(species) << loadedBits
	}
	return id
}
