package deck

import (
	"fmt"
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/sim"
)

// Past these bounds a value is physical, but far more often in another unit than
// meant. A species with as_given is exempt, and each refusal says so.
const (
	// A density in cm⁻³ makes both lengths 1000 times too long, and a temperature in K the second 108 times.
	maxCellsPerSkinDepth = 2000
	// A Debye length may have the first number of cells in any box, and up to the second if the box holds it.
	fewCellsPerDebyeLength, maxCellsPerDebyeLength = 50, 500

	maxTemperature       = 1e5 // eV: several times a fusion reactor's; in K it is 8.6 eV
	maxTemperatureOfAtom = 25  // eV: above the first ionization energy of any
	maxTurnsPerStep      = 10  // about the magnetic field; in G it makes them 10⁴ times too many
)

func asGiven(species value) bool { return optional(species.get("as_given"), false, value.flag) }

// doubt refuses v, unless the species vouches for its values.
func (v value) doubt(species value, format string, operands ...any) {
	if !asGiven(species) {
		v.failf("%s; if it is meant, set %s.as_given = true", fmt.Sprintf(format, operands...), species.key)
	}
}

func checkTemperature(table value, s sim.Species) {
	const kelvinsPerEV = 11604.518
	_, isElement := findElement(table.get("particle"))
	var than string
	switch {
	case isElement && s.Charge == 0 && s.Temperature > maxTemperatureOfAtom:
		than = "neutral atoms survive"
	case s.Temperature > maxTemperature:
		than = "almost any plasma"
	default:
		return
	}
	table.get("temperature").doubt(table, "%[1]g eV is hotter than %[2]s; give it in eV, of which %[1]g K is %.3[3]g", s.Temperature, than, s.Temperature/kelvinsPerEV)
}

// checkGyration refuses an external field, in T, about which a species turns many times in a step.
func (d *Deck) checkGyration(v value, field float64) {
	for i, table := range d.doc.find("species").tables() {
		s := d.Config.Species[i]
		gamma := math.Hypot(1, max(uniformSize(s.Momentum), spread(s)))
		turns := math.Abs(s.Charge) * field / (gamma * s.Mass) * d.dt() / (2 * math.Pi)
		if turns > maxTurnsPerStep && !math.IsInf(s.FrozenUntil, 1) {
			v.doubt(table, "reaches %.4g T, about which species %s turns %.3g times in a step; give it in T, not G or nT", field, s.Name, turns)
		}
	}
}

// spread returns the largest rms of a component of γv/c.
func spread(s sim.Species) float64 { return max(s.Spread(sim.X), s.Spread(sim.Y), s.Spread(sim.Z)) }

// A survey is what a species would load in a region.
type survey struct {
	peak   float64 // m⁻³
	filled float64 // the mean density over the peak
	drift  float64 // the largest component of the mean γv/c
}

// survey passes over bad values, since the region may be one that the run never meets.
func (d *Deck) survey(s sim.Species, r region) (found survey) {
	var sum, count float64
	for p := range d.samples(r, d.varies(s) != [3]bool{}) {
		count++
		n := s.Density.At(p[0], p[1], p[2])
		if !(n > 0 && n >= s.MinDensity) || math.IsInf(n, 1) {
			continue
		}
		sum, found.peak = sum+n, max(found.peak, n)
		for _, f := range s.Momentum {
			if f != nil {
				found.drift = max(found.drift, math.Abs(f.At(p[0], p[1], p[2])))
			}
		}
	}
	if found.peak > 0 {
		found.filled = sum / count / found.peak
	}
	return found
}

// peakAhead returns the largest density up to 1000 times as far as the run reaches, along
// the way of the window or the first laser, or else every way. A run that is cut
// down for a first look may meet only the foot of a ramp.
func (d *Deck) peakAhead(s sim.Species) (peak float64) {
	if t, ok := s.Density.(sim.Table); ok {
		return t.Peak()
	}
	c := d.Config
	axes := []sim.Axis{sim.X, sim.Y, sim.Z}
	if c.Window != nil {
		axes = []sim.Axis{c.Window.Direction.Axis}
	} else if c.Lasers != nil {
		axes = []sim.Axis{c.Lasers[0].Direction.Axis}
	}
	for _, times := range []float64{10, 100, 1000} {
		r := d.path()
		for _, a := range axes {
			more := times * (r.to[a] - r.from[a])
			r.from[a], r.to[a] = r.from[a]-more, r.to[a]+more
		}
		peak = max(peak, d.survey(s, r).peak)
	}
	return peak
}

// checkCoordinates refuses a density that is 0 all around, and would not be if x, y and z were in µm or nm.
func (d *Deck) checkCoordinates(table value, s sim.Species) {
	for _, unit := range []struct {
		name     string
		perMetre float64
	}{{"µm", 1e6}, {"nm", 1e9}} {
		r := d.path()
		for a := range r.from {
			r.from[a], r.to[a] = r.from[a]*unit.perMetre, r.to[a]*unit.perMetre
		}
		if d.survey(s, r).peak > 0 && d.peakAhead(s) == 0 {
			table.get("density").doubt(table, "is 0 in and far around the box, but would not be if x, y and z were in %s; they are in m", unit.name)
			return
		}
	}
}

// checkScreening refuses a plasma so thin that none of its species acts on the fields at the scale of the run.
func (d *Deck) checkScreening() {
	var densest value
	var least screening
	for i, table := range d.doc.find("species").tables() {
		s := d.Config.Species[i]
		if _, isBeam := s.Density.(sim.Beam); s.Density == nil || isBeam || s.Test || response(s) == 0 {
			continue
		}
		found := d.survey(s, d.path().around(s.Density))
		if found.peak > 0 && d.screening(s, found).excess <= 1 {
			return
		}
		if found.peak = max(found.peak, d.peakAhead(s)); found.peak == 0 {
			continue
		}
		if own := d.screening(s, found); !densest.present() || own.excess < least.excess {
			densest, least = table, own
		}
	}
	if !(least.excess > 1) {
		return
	}
	advice := "give it in m⁻³, not cm⁻³"
	if least.debye && densest.get("temperature").present() {
		advice += ", and the temperature in eV, not K"
	}
	densityKey(densest).doubt(densest, "peaks at %.3g m⁻³, which screens a field only over %.3g m, or %.0f cells; %s",
		least.peak, least.length, least.length/slices.Min(d.Config.Grid.CellSize), advice)
}

// A screening is the length over which a species answers a field.
type screening struct {
	peak, length float64 // m⁻³, m
	// debye says that it is a speed over ωp, and not the skin depth.
	debye bool
	// excess is the length over the longest that is plausible.
	excess float64
}

func (d *Deck) screening(s sim.Species, found survey) screening {
	c := d.Config
	cell, box := slices.Min(c.Grid.CellSize), d.longestSide()
	skinDepth := func(response float64) float64 {
		return sim.SpeedOfLight / math.Sqrt(found.peak*response/sim.Permittivity)
	}
	if speed := min(1, max(found.drift, spread(s))); speed > 0 && c.Lasers == nil {
		length := speed * skinDepth(response(s))
		return screening{found.peak, length, true, length / min(max(box, fewCellsPerDebyeLength*cell), maxCellsPerDebyeLength*cell)}
	}
	if c.Lasers != nil && c.Window == nil && found.filled > 0 { // a foil has only its own depth to stop the light in
		box *= found.filled
	}
	length := skinDepth(max(response(s), electronResponse)) // a density that suits electrons suits their ions
	return screening{found.peak, length, false, length / max(box, maxCellsPerSkinDepth*cell)}
}
