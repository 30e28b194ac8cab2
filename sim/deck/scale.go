package deck

import (
	"fmt"
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/formula"
)

// Past these bounds a value is a valid number but plainly in another unit.
// Those of lengths and times are relative to the grid, since plasmas come in all sizes.
const (
	maxWavelengthInBoxes = 100
	maxLengthInBoxes     = 1e4
	maxOriginInBoxes     = 1e5
	maxCellAspect        = 1e5
	minCourant           = 1e-5
	// A length can be in µm or nm by mistake only in a box that is this small, in m.
	microscopic = 1e-3

	minCellSize, maxCellSize = 1e-18, 1e21 // m: from within a nucleus to a galaxy
	maxMass, maxCharge       = 1e-6, 1e-10 // kg and C: more than a grain of dust has
	maxElectricField         = 1e20        // V/m, about 75 times Schwinger's
	maxLaserField            = 1e17        // V/m, or 10²⁷ W/cm²; an intensity that moves electrons is more, in W/cm²
	maxMagneticField         = 1e12        // T, 10 times a magnetar's
	maxMomentum              = 1e7         // electrons of 5 TeV
	maxMomentumSpread        = 1e4
	minMomentum              = 1e-15 // 0.3 µm/s; in kg m/s it is that of a proton of 2 TeV
	minTemperature           = 1e-11 // eV: 0.1 µK; in J it is 60 MeV
	minIonizationEnergy      = 1     // eV; the first of any atom is above it, and in hartree below it
	minChirpPhase            = 1e-12 // rad, over the pulse's duration
)

// refuseScale notes that a value is in the wrong unit.
func (v value) refuseScale(got float64, beside string) {
	if unit := v.inUnit(); unit != "" {
		beside += "; give it" + unit
	}
	v.failf("%g is out of all proportion %s", got, beside)
}

// checkScale refuses a size outside its bounds, unless it is 0 or infinite, which are the same in any unit.
func (v value) checkScale(got, least, most float64, beside string) {
	if size := math.Abs(got); size != 0 && !math.IsInf(size, 0) && (size < least || size > most) {
		v.refuseScale(got, beside)
	}
}

func toStep(dt float64) string { return fmt.Sprintf("to a time step of %.4g s", dt) }

func (d *Deck) toBox() string { return fmt.Sprintf("to a box of %.4g m", d.longestSide()) }

func (d *Deck) longestSide() (side float64) {
	for a, n := range d.Config.Grid.Cells {
		side = max(side, float64(n)*d.Config.Grid.CellSize[a])
	}
	return side
}

// farthest returns the longest plausible distance, in m.
func (d *Deck) farthest() float64 {
	far := maxLengthInBoxes * d.longestSide()
	if d.Config.Window != nil {
		far += sim.SpeedOfLight * d.dt() * float64(d.Steps)
	}
	return far
}

// checkGridScales leaves it to [sim.Config.Validate] to refuse a grid that is bad in any unit.
func (d *Deck) checkGridScales() {
	g, sizes := d.Config.Grid, d.doc.find("grid.cell_size")
	finest := slices.Min(g.CellSize)
	if !(finest > 0) || slices.Min(g.Cells) == 0 {
		return
	}
	for a, size := range g.CellSize {
		sizes.checkScale(size, minCellSize, maxCellSize, "for a cell")
		if g.Cells[a] > 1 { // a single cell stands for any width
			sizes.checkScale(size, 0, maxCellAspect*finest, fmt.Sprintf("to another of %g", finest))
		}
		if box := d.longestSide(); box < microscopic {
			d.doc.find("grid.origin").checkScale(g.Corner()[a], 0, maxOriginInBoxes*box, d.toBox())
		}
	}
	if dt := d.Config.Time.Dt; dt > 0 {
		sizes.checkScale(finest, 0, sim.SpeedOfLight*dt/minCourant, toStep(dt))
	}
}

func (d *Deck) checkScales() {
	c, dt := d.Config, d.dt()
	if w := c.Window; w != nil {
		d.doc.find("window.start_time").checkScale(w.StartTime, 0, maxSteps*dt, toStep(dt))
	}
	for i, table := range d.doc.find("laser").tables() {
		if l := c.Lasers[i]; l.Field == nil {
			d.checkLaserScales(table, l)
		}
	}
	for i, table := range d.doc.find("species").tables() {
		d.checkSpeciesScales(table, c.Species[i])
	}
}

func (d *Deck) checkLaserScales(table value, l sim.Laser) {
	dt, far := d.dt(), d.farthest()
	table.get("wavelength").checkScale(l.Wavelength, 0, maxWavelengthInBoxes*d.longestSide(), d.toBox())
	table.get("waist").checkScale(l.Waist, 0, far, d.toBox())
	if math.Abs(l.Focus-l.Plane) > far {
		table.get("focus").refuseScale(l.Focus, d.toBox())
	}
	for _, offset := range l.Offset {
		table.get("offset").checkScale(offset, 0, far, d.toBox())
	}
	table.get("duration_fwhm").checkScale(l.DurationFWHM, dt, maxSteps*dt, toStep(dt))
	table.get("peak_time").checkScale(l.PeakTime, 0, maxSteps*dt, toStep(dt))
	table.get("chirp").checkScale(l.Chirp, minChirpPhase/(l.DurationFWHM*l.DurationFWHM), math.Inf(1), fmt.Sprintf("to a pulse of %.4g s", l.DurationFWHM))
	fieldPerA0 := 2 * math.Pi * sim.ElectronMass * sim.SpeedOfLight * sim.SpeedOfLight / (sim.ElementaryCharge * l.Wavelength)
	intensityPerA0 := sim.Permittivity * sim.SpeedOfLight * fieldPerA0 * fieldPerA0 / 2 * 1e-4
	table.get("a0").checkScale(l.A0, 0, maxLaserField/fieldPerA0, fmt.Sprintf("for eE/(mcω), which has no unit; 1 is %.4g V/m here, or %.4g W/cm²", fieldPerA0, intensityPerA0))
}

func (d *Deck) checkSpeciesScales(table value, s sim.Species) {
	const ofMomentum = "for a momentum over mc"
	table.get("momentum_spread").checkScale(slices.Max(s.MomentumSpread[:]), minMomentum, maxMomentumSpread, ofMomentum)
	table.get("momentum").checkScale(uniformSize(s.Momentum), minMomentum, math.Inf(1), ofMomentum)
	table.get("temperature").checkScale(s.Temperature, minTemperature, math.Inf(1), "for a temperature")
	checkTemperature(table, s)
	table.get("frozen_until").checkScale(s.FrozenUntil, 0, maxSteps*d.dt(), toStep(d.dt()))
	if t, ok := s.Density.(sim.Table); ok {
		d.checkTableScales(densityKey(table), t)
	}
}

// checkTableScales refuses a table that lies too far away, or has a profile too long, for any run in the box to see.
func (d *Deck) checkTableScales(v value, t sim.Table) {
	for a := range d.Config.Grid.Cells {
		at, corner := t.Coordinates(a), d.Config.Grid.Corner()[a]
		if len(at) == 0 {
			continue
		}
		finest := math.Inf(1)
		for i := range at[1:] {
			finest = min(finest, at[i+1]-at[i])
		}
		// Two coordinates may be the ends of a plateau that is meant to have none.
		if far := d.farthest(); len(at) > 2 && finest > far || at[0]-corner > far || corner-at[len(at)-1] > far {
			v.failf("has %v from %g to %g, which is out of all proportion %s; give its coordinates in m", sim.Axis(a), at[0], at[len(at)-1], d.toBox())
		}
	}
}

// uniformSize returns the largest size among a vector's components, or 0 if one of them varies.
func uniformSize(vector [3]sim.Formula) (size float64) {
	for _, component := range vector {
		f, _ := component.(formula.Formula)
		n, uniform := f.Value()
		if !uniform {
			return 0
		}
		size = max(size, math.Abs(n))
	}
	return size
}
