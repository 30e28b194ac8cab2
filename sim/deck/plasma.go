package deck

import (
	"fmt"
	"math"

	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/formula"
)

// maxPlasmaFrequencyDt is the limit of the leapfrog scheme's stability.
const maxPlasmaFrequencyDt = 2

// checkSpecies tries each species' formulas wherever the run will load it.
func (d *Deck) checkSpecies() {
	for i, table := range d.doc.find("species").tables() {
		s := d.Config.Species[i]
		if s.Density == nil || d.doc.err != nil {
			continue
		}
		peak := d.peakDensity(table, s)
		if peak == 0 && d.doc.err == nil {
			d.reportEmpty(table, s)
		}
		if omega := math.Sqrt(peak * response(s) / sim.Permittivity); !s.Test && omega*d.dt() > maxPlasmaFrequencyDt {
			densityKey(table).failf("makes ωp Δt = %.3g, and past %d the run is unstable; give %s and grid.cell_size in m, or shorten the time step",
				omega*d.dt(), maxPlasmaFrequencyDt, densityUnit(table))
		}
	}
}

const electronResponse = sim.ElementaryCharge * sim.ElementaryCharge / sim.ElectronMass

// response returns q²/m. An ion that ionizes counts one electron too; whether more follow is not known yet.
func response(s sim.Species) float64 {
	own := s.Charge * s.Charge / s.Mass
	if s.Ionization != nil {
		own += electronResponse
	}
	return own
}

// varies says along which axes a species' density or momentum does.
func (d *Deck) varies(s sim.Species) (along [3]bool) {
	for _, f := range append(s.Momentum[:], s.Density) {
		partial, ok := f.(interface{ Uses(axis int) bool })
		for a := range d.Config.Grid.Cells {
			along[a] = along[a] || f != nil && (!ok || partial.Uses(a))
		}
	}
	return along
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
	varies := d.varies(s)
	var calls int
	for _, f := range append(s.Momentum[:], s.Density) {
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
	switch density := s.Density.(type) {
	case sim.Table:
		if density.Peak() > s.MinDensity && d.Config.Window == nil {
			densityKey(table).failf("has no density inside the box; give its coordinates in m")
		}
	case formula.Formula:
		if n, uniform := density.Value(); uniform && n == 0 { // which is how to turn a species off
			return
		}
		d.checkCoordinates(table, s)
	}
	if d.Config.Window == nil {
		d.Warnings = append(d.Warnings, fmt.Sprintf("species %s is empty at every place that was tried; x, y and z are in m, and min_density in m⁻³", s.Name))
	}
}
