package deck

import (
	"fmt"
	"math"

	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/formula"
)

// externalKeys name the vectors of [sim.Config.ExternalField].
var externalKeys = [2]string{"electric", "magnetic"}

func (r reader) external(table value) (signals [6]sim.Signal) {
	for i, key := range externalKeys {
		for axis, f := range vector(table.get(key), r.signal) {
			if n, constant := f.Value(); !constant || n != 0 {
				signals[3*i+axis] = f
			}
		}
	}
	return signals
}

// checkSignals tries the formulas of time over the box, the window's path and the run.
func (d *Deck) checkSignals() {
	for i, s := range d.Config.ExternalField {
		v, magnetic := d.doc.find("external."+externalKeys[i/3]), i >= 3
		peak := d.checkSignal(v, s, [2]float64{maxElectricField, maxMagneticField}[i/3], towardsZero(d.Config.Grid, sim.Component(i)))
		if magnetic {
			d.checkGyration(v, peak)
		}
	}
	for i, table := range d.doc.find("laser").tables() {
		l := d.Config.Lasers[i]
		d.checkSignal(table.get("field"), l.Field, maxLaserField, func(p *[3]float64) { p[l.Direction.Axis] = l.Plane })
	}
}

// towardsZero moves each sample, along the next combination of axes, to where a
// component lies nearest to 0. The grid meets the 0/0 of x/hypot(x, y) there, and scattered samples do not.
func towardsZero(g sim.Grid, c sim.Component) func(*[3]float64) {
	var axes int
	return func(p *[3]float64) {
		for a, size := range g.CellSize {
			first := g.Corner()[a] + c.Offset()[a]*size
			if cell := math.Round(-first / size); axes>>a&1 == 1 && cell >= 0 && cell < float64(g.Cells[a]) {
				p[a] = first + cell*size
			}
		}
		axes++
	}
}

// checkSignal returns the largest size that it finds. It lets confine move each sample to where the signal is used.
func (d *Deck) checkSignal(v value, s sim.Signal, most float64, confine func(*[3]float64)) (peak float64) {
	f, ok := s.(formula.Formula)
	if !ok || d.doc.err != nil {
		return 0
	}
	varies := [3]bool{f.Uses(0), f.Uses(1), f.Uses(2)}
	_, uniform := f.Value()
	var share float64 // of the run
	for p := range d.samples(d.path(), !uniform) {
		confine(&p)
		_, share = math.Modf(share + math.Sqrt(7))
		t := share * float64(d.Steps) * d.dt()
		field := f.AtTime(p[0], p[1], p[2], t)
		if !(math.Abs(field) <= most) {
			var when string
			if f.Uses(formula.Time) {
				when = fmt.Sprintf(" when t = %.4g s", t)
			}
			v.failf("is %g%s%s; a field must be finite, and at most %g%s", field, place(p, varies), when, most, v.inUnit())
			return 0
		}
		peak = max(peak, math.Abs(field))
	}
	return peak
}
