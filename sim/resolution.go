package sim

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/sim/laser"
)

// The coarsest resolutions that pass without a warning.
const (
	// At 16, light along an axis is up to 2 % slow in Yee's scheme.
	minCellsPerWavelength = 16
	minCellsPerWaist      = 3
	minCellsPerSkinDepth  = 2
	// At 0.5 the leapfrog's plasma frequency is 1 % high.
	maxPlasmaFrequencyDt = 0.5
	// The energy-conserving gather does not heat a plasma whose Debye length is
	// unresolved, but nothing on that scale is right.
	minCellsPerDebyeLength = 0.1
)

// maxClipped is the share of a beam's energy that may miss the open box without a warning.
const maxClipped = 0.01

// Coarse describes each scale of the run that its cells or its time step resolve
// poorly, and each pulse that the box clips or the window cuts short.
func (c Config) Coarse() ([]string, error) {
	f, err := c.Figures()
	if err != nil {
		return nil, err
	}
	var warnings []string
	cells := func(whose, scale string, got, want float64) {
		if got > 0 && got < want {
			warnings = append(warnings, fmt.Sprintf("%s has %.3g cells per %s, and should have %g", whose, got, scale, want))
		}
	}
	// A single cell across the box stands for a plasma that does not vary that way.
	sizes := make([]float64, len(c.Grid.Cells))
	for axis, n := range c.Grid.Cells {
		if n > 1 {
			sizes[axis] = c.Grid.CellSize[axis]
		}
	}
	for i, l := range c.Lasers {
		across := slices.Clone(sizes)
		across[l.Direction.Axis] = 0
		cells(fmt.Sprint("laser ", i), "wavelength", f.CellsPerWavelength[i], minCellsPerWavelength)
		cells(fmt.Sprint("laser ", i), "waist", l.Waist/slices.Max(across), minCellsPerWaist)
		if share := c.clipped(l); share > maxClipped {
			warnings = append(warnings, fmt.Sprintf("laser %d has %.1f %% of its energy in the absorbers or beyond the box as it enters; widen the box", i, 100*share))
		}
		if leaves, peak := c.planeLeaves(l), cmp.Or(l.PeakTime, laser.Lead*l.DurationFWHM/math.Sqrt(8*math.Ln2)); leaves < peak+l.DurationFWHM {
			warnings = append(warnings, fmt.Sprintf("the window passes the plane of laser %d at %.3g s and cuts off its pulse, which peaks there at %.3g s; raise window.start_time", i, leaves, peak))
		}
	}
	for i, s := range f.Species {
		if c.Species[i].Test {
			continue
		}
		whose := "species " + s.Name
		if z := c.Species[i].Ionization; z != nil {
			freed := s.PeakDensity * (float64(len(z.Energies)) - c.Species[i].chargeState())
			whose, s.PlasmaFrequencyDt = whose+", fully ionized,", math.Hypot(s.PlasmaFrequencyDt, math.Sqrt(freed/c.densityUnit()))
		}
		if s.PlasmaFrequencyDt > maxPlasmaFrequencyDt {
			warnings = append(warnings, fmt.Sprintf("%s has ωp Δt = %.3g, and should have at most %g", whose, s.PlasmaFrequencyDt, maxPlasmaFrequencyDt))
		}
		skinDepth := SpeedOfLight * f.Dt / s.PlasmaFrequencyDt / slices.Max(sizes)
		cells(whose, "skin depth", skinDepth, minCellsPerSkinDepth)
		if own := c.Species[i]; own.Ionization == nil { // freed electrons have a temperature of their own
			cells(whose, "Debye length", skinDepth*min(max(own.Spread(X), own.Spread(Y), own.Spread(Z)), 1), minCellsPerDebyeLength)
		}
	}
	return warnings, nil
}

// clipped returns the share of a Gaussian beam's energy that crosses its plane in an absorber or outside the box.
func (c Config) clipped(l Laser) float64 {
	if l.Field != nil || c.isPlaneWave(l) {
		return 0
	}
	w, open := c.gaussian(l), 1.0
	for a, n := range c.Grid.Cells {
		if Axis(a) == l.Direction.Axis || n == 1 {
			continue
		}
		// An oblique beam's footprint is longer along the axis that it leans to.
		radius := l.Waist * math.Hypot(1, w.Focus*w.Divergence) / math.Sqrt(1-w.Heading[a]*w.Heading[a])
		upTo := func(plane int) float64 {
			return math.Erf(math.Sqrt2*(c.Grid.Corner()[a]+float64(plane)*c.Grid.CellSize[a]-w.Start[a])/radius) / 2
		}
		below, above := c.Grid.absorbers(Axis(a))
		open *= upTo(n-above) - upTo(below)
	}
	return 1 - open
}

// planeLeaves returns when the window leaves a laser's plane behind, in seconds.
func (c Config) planeLeaves(l Laser) float64 {
	w, axis := c.Window, l.Direction.Axis
	if w == nil || w.Direction.Axis != axis {
		return math.Inf(1)
	}
	ahead := l.Plane - c.Grid.Corner()[axis]
	if w.Direction.Negative {
		ahead = float64(c.Grid.Cells[axis])*c.Grid.CellSize[axis] - ahead
	}
	return w.StartTime + ahead/SpeedOfLight
}
