package sim

import (
	"math"

	"github.com/guanaco-hpc/guanaco/sim/atom"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/particle"
)

// An Ionization lets the electric field strip a species, from the charge state
// that its Charge gives. A freed electron has its ion's place, velocity and
// weight. The ion's mass stays as it is.
type Ionization struct {
	atom.Model
	// Electrons names the species that receives them.
	Electrons string
	// NoCurrent leaves out the current that takes the ionization energy from the field.
	NoCurrent bool
}

// chargeState returns the charge of s in units of the positron's.
func (s Species) chargeState() float64 {
	if s.Ionization != nil {
		return math.Round(s.Charge / ElementaryCharge)
	}
	return s.Charge / ElementaryCharge
}

func (c Config) validateIonization(check *checker, i int) {
	s := c.Species[i]
	z, key := s.Ionization, "species."+s.Name+"."
	if z == nil {
		return
	}
	check.require(i < particle.MaxIonSpecies, key+"ionization", "is only for the first %d species", particle.MaxIonSpecies)
	check.require(!s.Test, key+"ionization", "is not for test particles, which make no charge")
	check.require(z.Tunnelling >= atom.NoTunnelling && z.Tunnelling <= atom.StirlingADK && (z.Suppression || z.Tunnelling != atom.NoTunnelling),
		key+"ionization", "must be adk, bsi or adk+bsi")
	levels := len(z.Energies)
	check.require(levels >= 1 && levels <= particle.MaxLevels, key+"ionization_energies", "has %d numbers; it needs 1 to %d", levels, particle.MaxLevels)
	const lowest, highest = 0.1, 1e6 // eV, far outside those of any element
	for state, energy := range z.Energies {
		check.require(energy >= lowest && energy <= highest, key+"ionization_energies", "has %g; give each in eV, from %g to %g", energy, lowest, highest)
		check.require(state == 0 || energy >= z.Energies[state-1], key+"ionization_energies", "falls to %g; start with the neutral atom's, which is the lowest", energy)
	}
	if z.EffectiveCharges != nil {
		check.require(z.Suppression, key+"effective_charges", "are only for barrier suppression: bsi or adk+bsi")
		check.require(len(z.EffectiveCharges) == levels, key+"effective_charges", "has %d numbers, but there are %d ionization energies", len(z.EffectiveCharges), levels)
	}
	for _, charge := range z.EffectiveCharges {
		check.positive(key+"effective_charges", charge)
	}
	const rounding = 1e-6
	state := s.Charge / ElementaryCharge
	check.require(math.Abs(state-s.chargeState()) < rounding && state >= 0 && s.chargeState() <= float64(levels),
		key+"charge_state", "is %g; with %d ionization energies it must be a whole number from 0 to that", state, levels)

	to := c.speciesIndex(z.Electrons)
	if check.require(to >= 0 && to != i, key+"electrons", "%q is not another species", z.Electrons); check.err == nil {
		check.require(math.Abs(c.Species[to].Charge/ElementaryCharge+1) < rounding, key+"electrons", "%q does not have the charge of an electron", z.Electrons)
		check.require(!c.Species[to].Test, key+"electrons", "%q are test particles, so the charge would be lost", z.Electrons)
	}
}

// addIonization completes the plasma's species.
func (c Config) addIonization(species []particle.Species) {
	units := atom.Units{
		Field: ElectronMass * SpeedOfLight / (ElementaryCharge * c.dt()), Time: c.dt(),
		Energy: ElectronMass * SpeedOfLight * SpeedOfLight / ElementaryCharge,
	}
	for i, s := range c.Species {
		z := s.Ionization
		if z == nil {
			continue
		}
		ions, to := &species[i], c.speciesIndex(z.Electrons)
		ions.Charge, ions.IDs = s.chargeState(), true
		ions.Ionization = &particle.Ionization{Model: z.Model, Units: units, Electrons: to, Current: !z.NoCurrent}
		species[to].EvenDensity = 0 // they have the weights of their ions
		if electrons := &species[to].Source; electrons.Density == nil {
			// This sizes their pages.
			electrons.PerCell = max(electrons.PerCell, ions.Source.PerCell)
		}
	}
}

// ionize frees the electrons of one step.
func (r *run[T]) ionize(step int) error {
	if r.ionizer == nil {
		return nil
	}
	felt := r.felt()
	r.ionizer.Decide(step, felt)
	if r.drain != nil {
		r.drain.Take(felt, func(to grid.Array[T]) { r.ionizer.AddDrain(to, r.fields.CurrentShares()) })
	}
	return r.ionizer.Emit()
}
