package deck

import (
	"fmt"
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/formula"
)

// maxPlasmaFrequencyDt is the limit of the leapfrog scheme's stability.
const maxPlasmaFrequencyDt = 2

// checkSpecies tries each species' formulas wherever the run will load it.
func (d *Deck) checkSpecies() {
	// The least skin depth or Debye length, and whose it is.
	shortest, whose := math.Inf(1), ""
	for i, table := range d.doc.find("species").tables() {
		s := d.Config.Species[i]
		if s.Density == nil || d.doc.err != nil {
			continue
		}
		peak := d.peakDensity(table, s)
		if peak == 0 {
			d.reportEmpty(table, s)
		}
		if s.Test {
			continue
		}
		response := s.Charge * s.Charge / s.Mass
		if s.Ionization != nil { // of one electron from each ion; whether more follow is not known yet
			response += sim.ElementaryCharge * sim.ElementaryCharge / sim.ElectronMass
		}
		omega := math.Sqrt(peak * response / sim.Permittivity)
		if omega*d.dt() > maxPlasmaFrequencyDt {
			densityKey(table).failf("makes ωp Δt = %.3g, and past %d the run is unstable; give %s and grid.cell_size in m, or shorten the time step",
				omega*d.dt(), maxPlasmaFrequencyDt, densityUnit(table))
		}
		length := sim.SpeedOfLight / omega
		if spread := max(s.Spread(sim.X), s.Spread(sim.Y), s.Spread(sim.Z)); spread > 0 && d.Config.Lasers == nil {
			length *= min(spread, 1)
		}
		if _, isBeam := s.Density.(sim.Beam); !isBeam && length < shortest {
			shortest, whose = length, s.Name
		}
	}
	// A density in cm⁻³ makes that length 1000 times too long.
	const tooManyCells = 2000
	if whose != "" && shortest > max(d.longestSide(), tooManyCells*slices.Min(d.Config.Grid.CellSize)) {
		d.Warnings = append(d.Warnings, fmt.Sprintf("species %s is so thin that it screens a field over %.3g m, which is more than the box; its density is taken in m⁻³, not cm⁻³", whose, shortest))
	}
}

// densityUnit returns, for instance, "it in m⁻³".
func densityUnit(species value) string {
	if species.get("beam").get("charge").present() {
		return "its charge in C"
	}
	return "it in m⁻³"
}

// peakDensity returns the largest sample of the density over γ, which a plasma's frequency goes by.
func (d *Deck) peakDensity(table value, s sim.Species) (peak float64) {
	var varies [3]bool
	var calls int
	for _, f := range append(s.Momentum[:], s.Density) {
		partial, ok := f.(interface{ Uses(axis int) bool })
		for a := range d.Config.Grid.Cells {
			varies[a] = varies[a] || f != nil && (!ok || partial.Uses(a))
		}
		if f, ok := f.(formula.Formula); ok {
			calls += f.Calls()
		}
	}
	if calls > formula.MaxCalls { // one kernel holds them all
		table.failf("its density and momentum call functions such as exp and pow %d times, and the limit is %d", calls, formula.MaxCalls)
		return 0
	}
	for p := range d.samples(d.path().around(s.Density), varies != [3]bool{}) {
		n := s.Density.At(p[0], p[1], p[2])
		if !(n >= 0) || math.IsInf(n, 1) {
			densityKey(table).failf("is %g%s; a density must be finite and not negative", n, place(p, varies))
			return 0
		}
		if n == 0 || n < s.MinDensity {
			continue
		}
		gamma2 := 1.0
		for a, f := range s.Momentum {
			var u float64
			if f != nil {
				u = f.At(p[0], p[1], p[2])
			}
			if !(math.Abs(u) <= maxMomentum) {
				table.get("momentum").failf("its %v component is %g%s; give it in γv/c, up to %g", sim.Axis(a), u, place(p, varies), maxMomentum)
				return 0
			}
			spread := s.Spread(sim.Axis(a))
			gamma2 += u*u + spread*spread
		}
		peak = max(peak, n/math.Sqrt(gamma2))
	}
	return peak
}

// reportEmpty deals with a species of which no sample would load. A window may reach it later.
func (d *Deck) reportEmpty(table value, s sim.Species) {
	if d.Config.Window != nil {
		return
	}
	switch density := s.Density.(type) {
	case sim.Table:
		if density.Peak() > s.MinDensity {
			densityKey(table).failf("has no density inside the box; give its coordinates in m")
		}
	case formula.Formula:
		if n, uniform := density.Value(); uniform && n == 0 { // which is how to turn a species off
			return
		}
	}
	d.Warnings = append(d.Warnings, fmt.Sprintf("species %s is empty at every place that was tried; x, y and z are in m, and min_density in m⁻³", s.Name))
}
