// Package diagnostic measures a simulation on its device: histograms, a beam's
// moments, the fields at points, and particles that are picked or followed.
//
// Its kernels have only what any other has: a [particle.Cloud] and a probe of the
// fields. They change nothing in the run, and no result depends on the number of workers.
//
// On several ranks each measurement is a collective, and is of the whole box. Sums
// are the same on every rank, and lists are on rank 0.
package diagnostic

import (
	"cmp"
	"embed"
	"slices"

	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/formula"
	"github.com/guanaco-hpc/guanaco/sim/particle"
	"github.com/guanaco-hpc/guanaco/sim/pusher"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

// Parse parses a formula of a particle. Besides its position and t it may name the
// momentum ux, uy, uz, gamma, the kinetic energy in eV, weight, charge in e, and id.
// The scope may be nil.
func Parse(scope *formula.Scope, text string) (formula.Formula, error) {
	return cmp.Or(scope, new(formula.Scope)).ParseWith(text, []string{"ux", "uy", "uz", "gamma", "energy", "weight", "charge", "id"})
}

// A Selection is the particles of a cloud that pass a filter. Like the cloud, it is good until the next step.
type Selection struct {
	sim *sim.Simulation
	set set
}

// Select returns the particles of a cloud of a species for which a filter from [Parse] is neither 0 nor NaN.
func Select(s *sim.Simulation, species sim.Species, cloud particle.Cloud, filter formula.Formula) Selection {
	return Selection{s, set{cloud, filter, restEnergy(species), s.Time()}}
}

// Energy returns the kinetic energy of a particle of a species, in eV.
func Energy(s sim.Species, p particle.Particle) float64 {
	return set{RestEnergy: restEnergy(s)}.energy(p)
}

// restEnergy returns mc² in eV.
func restEnergy(s sim.Species) float64 {
	return s.Mass * sim.SpeedOfLight * sim.SpeedOfLight / sim.ElementaryCharge
}

// combine adds up the parts that the blocks of every rank have found, in a fixed order, for all ranks.
func combine[T any](c *comm.Comm, nothing T, blocks []T, add func(*T, T)) (T, error) {
	sum := func(parts []T) []T {
		total := nothing
		for _, part := range parts {
			add(&total, part)
		}
		return []T{total}
	}
	ranks, err := comm.Gather(c, 0, sum(blocks))
	if err != nil {
		return nothing, err
	}
	total, err := comm.Broadcast(c, 0, sum(slices.Concat(ranks...)))
	if err != nil {
		return nothing, err
	}
	return total[0], nil
}

// A set is a selection within a kernel.
type set struct {
	Cloud            particle.Cloud
	Filter           formula.Formula `kernel:"const"`
	RestEnergy, Time float64
}

func (s set) energy(p particle.Particle) float64 {
	return s.RestEnergy * pusher.Kinetic[float64](p.Momentum)
}

func (s set) value(f formula.Formula, p particle.Particle) float64 {
	u := p.Momentum
	return f.With(p.Position, s.Time, formula.Values{u[0], u[1], u[2], pusher.Gamma[float64](u), s.energy(p), p.Weight, p.Charge, float64(p.ID)})
}

func (s set) has(p particle.Particle) bool { return kernel.Abs(s.value(s.Filter, p)) > 0 }

func (s set) each(b kernel.Block, visit func(particle.Particle)) {
	s.Cloud.Each(b, func(p particle.Particle) {
		if s.has(p) {
			visit(p)
		}
	})
}
