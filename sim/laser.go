package sim

import (
	"cmp"
	"fmt"
	"math"

	"github.com/guanaco-hpc/guanaco/sim/laser"
	"github.com/guanaco-hpc/guanaco/sim/pusher"
)

// A Laser is a pulse that enters the box through a plane: a Gaussian beam, a plane wave, or a formula.
type Laser struct {
	Direction Direction
	// Plane and Focus are the lab coordinates, along Direction's axis, at which
	// the pulse is injected and at which it is narrowest, in m.
	Plane, Focus float64
	// Offset is where the focus lies from the axis of the box, in m.
	Offset [3]float64
	// Angle turns the beam about its focus, from Direction to Towards, in rad.
	Angle   float64
	Towards Direction

	// Polarization is the axis of the electric field, unless Circular is set.
	// PolarizationAngle turns it about the beam, right-handed, in rad.
	Polarization      Axis
	PolarizationAngle float64
	// Circular puts A0/√2 in each component. The field turns from x to z in a
	// beam along +y, and with the same hand in any other.
	Circular bool

	// Field, unless nil, is the electric field on the plane, in V/m. It takes the
	// place of Focus, Offset and all that follows.
	Field Signal

	Wavelength float64 // m
	// A0 is the peak of eE/(mcω) at the focus, in vacuum.
	A0 float64
	// Waist is the radius at which the field at the focus falls to 1/e, in m.
	// A box of one axis ignores it, and +Inf makes a plane wave.
	Waist float64
	// DurationFWHM is the full width at half maximum of the intensity, in s.
	DurationFWHM float64
	// PeakTime is when the peak crosses the plane, in s. If it is 0, that is as
	// soon as the whole pulse can enter.
	PeakTime float64
	// At the focus, t after the peak, the carrier is cos(Phase + ωt + Chirp t²/2).
	Phase, Chirp float64
}

type vector = pusher.Vector[float64]

func (d Direction) vector() (v vector) {
	v[d.Axis] = float64(d.sign())
	return v
}

// tilt turns a vector as Angle turns the beam.
func (l Laser) tilt(v vector) vector {
	if l.Angle == 0 {
		return v
	}
	from, to := l.Direction.vector(), l.Towards.vector()
	sin, cos := math.Sincos(l.Angle)
	a, b := v.Dot(from), v.Dot(to)
	return v.Add(from.Scale(a*(cos-1) - b*sin)).Add(to.Scale(b*(cos-1) + a*sin))
}

func (l Laser) heading() vector { return l.tilt(l.Direction.vector()) }

// jones returns the direction of the electric field, as a complex unit vector.
func (l Laser) jones() (e [3]complex128) {
	var inPhase, quadrature vector
	if forward := l.Direction.vector(); l.Circular {
		inPhase[(l.Direction.Axis+2)%3] = 1 / math.Sqrt2
		quadrature = inPhase.Cross(forward)
	} else {
		first := Direction{Axis: l.Polarization}.vector()
		sin, cos := math.Sincos(l.PolarizationAngle)
		inPhase = first.Scale(cos).Add(forward.Cross(first).Scale(sin))
	}
	for axis := range e {
		e[axis] = complex(l.tilt(inPhase)[axis], l.tilt(quadrature)[axis])
	}
	return e
}

func (c Config) isPlaneWave(l Laser) bool { return len(c.Grid.Cells) == 1 || math.IsInf(l.Waist, 1) }

func (c Config) pulses() []laser.Pulse {
	var pulses []laser.Pulse
	for _, l := range c.Lasers {
		axis, heading := int(l.Direction.Axis), l.heading()
		p := laser.Pulse{Axis: axis, Sign: l.Direction.sign(), Plane: l.Plane, Heading: heading, Field: l.jones(), Dt: c.dt()}
		unit := ElementaryCharge * c.dt() / (ElectronMass * SpeedOfLight)
		if l.Field != nil {
			p.Wave = laser.Given{Signal: l.Field, Axis: axis, Plane: l.Plane, Slowness: heading[axis] / SpeedOfLight}
		} else {
			p.Wave, unit = c.gaussian(l), l.A0*2*math.Pi*SpeedOfLight*c.dt()/l.Wavelength
		}
		for i := range p.Field {
			p.Field[i] *= complex(unit, 0)
		}
		pulses = append(pulses, p)
	}
	return pulses
}

func (c Config) gaussian(l Laser) laser.Gaussian {
	g, axis, heading := c.geometry([3]int{1, 1, 1}, 0), int(l.Direction.Axis), l.heading()
	w := laser.Gaussian{
		Heading: heading, Focus: (l.Focus - l.Plane) / heading[axis], Across: float64(g.Dims - 1),
		Sigma: l.DurationFWHM / math.Sqrt(8*math.Ln2), Phase: l.Phase, Omega: 2 * math.Pi * SpeedOfLight / l.Wavelength, Chirp: l.Chirp,
		WaveVector: laser.WaveVector(g, axis, l.Wavelength, heading),
	}
	focus := vector(g.Origin).Add(l.Offset)
	for a := range g.Dims {
		focus[a] += float64(g.Cells[a]) * g.Size[a] / 2
	}
	focus[axis] = l.Focus
	w.Start = focus.Add(heading.Scale(-w.Focus))
	w.Start[axis] = l.Plane
	if c.isPlaneWave(l) {
		// The envelope reaches the whole plane at once, so that it fits a periodic box.
		w.Slowness[axis] = 1 / (heading[axis] * SpeedOfLight)
	} else {
		w.Narrowness, w.Divergence = 1/(l.Waist*l.Waist), l.Wavelength/(math.Pi*l.Waist*l.Waist)
		w.Slowness = heading.Scale(1 / SpeedOfLight)
		// One flank of an oblique beam crosses the plane early. It counts as far out
		// as the envelope does in time, or to the face of the box.
		a := l.Towards.Axis
		if sin, cos := math.Sincos(math.Abs(l.Angle)); sin != 0 {
			flank := laser.Lead / 2 * l.Waist * math.Hypot(1, w.Focus*w.Divergence) / cos
			face := max(w.Start[a]-g.Origin[a], g.Lab(int(a), float64(g.Cells[a]))-w.Start[a])
			w.Skew = min(flank, face) * sin / SpeedOfLight
		}
	}
	w.PeakTime = cmp.Or(l.PeakTime, laser.Lead*w.Sigma+w.Skew)
	return w
}

func (c Config) validateLaser(check *checker, i int) {
	l := c.Lasers[i]
	key := fmt.Sprintf("laser.%d.", i)
	if !c.validateDirection(check, key+"direction", l.Direction) {
		return
	}
	axis, dims := l.Direction.Axis, Axis(len(c.Grid.Cells))
	size := c.Grid.CellSize[axis]
	below, above := c.Grid.absorbers(axis)
	lo, hi := c.Grid.Corner()[axis]+float64(max(below, 1))*size, c.Grid.Corner()[axis]+float64(c.Grid.Cells[axis]-max(above, 1))*size
	check.require(l.Plane >= lo-size/1e6 && l.Plane <= hi+size/1e6, key+"plane", "is %g m; it must lie between the absorbers, from %g to %g m", l.Plane, lo, hi)
	check.require(l.Circular || l.Polarization >= X && l.Polarization <= Z && l.Polarization != axis,
		key+"polarization", "must be an axis across the beam, or circular")
	check.require(math.Abs(l.PolarizationAngle) <= 2*math.Pi, key+"polarization_angle", "is %g; give it in rad, within ±2π", l.PolarizationAngle)
	check.require(!l.Circular || l.PolarizationAngle == 0, key+"polarization_angle", "is for a linear polarization")
	check.require(math.Abs(l.Angle) < math.Pi/2, key+"angle", "is %g; give it in rad, within ±π/2", l.Angle)
	check.require(l.Angle == 0 || dims > 1, key+"angle", "needs a box of two or three axes")
	check.require(l.Angle == 0 || l.Towards.Axis >= X && l.Towards.Axis < dims && l.Towards.Axis != axis, key+"towards", "must be along an axis of the box, across the beam")
	if l.Field != nil {
		check.require(!l.Circular, key+"polarization", "must be an axis if there is a field; two lasers make a circular one")
		return
	}
	check.finite(key+"focus", l.Focus)
	for a, offset := range l.Offset {
		check.finite(key+"offset", offset)
		check.require(offset == 0 || Axis(a) != axis && Axis(a) < dims, key+"offset", "must be 0 along %v, which is not an axis of the box across the beam", Axis(a))
	}
	check.positive(key+"wavelength", l.Wavelength)
	check.notNegative(key+"a0", l.A0)
	check.positive(key+"duration_fwhm", l.DurationFWHM)
	check.require(l.Waist > 0 || dims == 1, key+"waist", "is %g; it must be above 0", l.Waist)
	check.notNegative(key+"peak_time", l.PeakTime)
	check.require(math.Abs(l.Phase) <= 2*math.Pi, key+"phase", "is %g; give it in rad, within ±2π", l.Phase)
	if check.err == nil {
		c.validateCarrier(check, key, l)
	}
}

func (c Config) validateCarrier(check *checker, key string, l Laser) {
	w := c.gaussian(l)
	check.require(!math.IsNaN(w.WaveVector[l.Direction.Axis]) && w.Omega*c.dt() < math.Pi, key+"wavelength",
		"%g m is too short to travel on cells of %g m", l.Wavelength, c.Grid.CellSize[l.Direction.Axis])
	most := w.Omega / l.DurationFWHM
	check.require(math.Abs(l.Chirp) <= most, key+"chirp", "is %g rad/s²; past ±%.3g the frequency reaches 0 within the pulse", l.Chirp, most)
	if a := l.Towards.Axis; l.Angle != 0 && c.isPlaneWave(l) && c.Grid.Boundary[a] == Periodic {
		const tolerance = 1e-3 // of a wavelength
		waves := float64(c.Grid.Cells[a]) * c.Grid.CellSize[a] / l.Wavelength
		across := waves * math.Sin(l.Angle)
		fitting := math.Copysign(min(math.Round(math.Abs(across)), math.Ceil(waves)-1), across)
		check.require(math.Abs(across-fitting) <= tolerance, key+"angle",
			"puts %.4g waves across the periodic box, which needs a whole number; the nearest angle that does is %.6f", across, math.Asin(fitting/waves))
	}
}
