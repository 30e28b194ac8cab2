package deck

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/formula"
)

// physicalConstants are in every deck that has no constant of the same name.
var physicalConstants = map[string]float64{
	"c": sim.SpeedOfLight, "q_e": sim.ElementaryCharge, "m_e": sim.ElectronMass, "m_p": sim.ProtonMass, "m_u": sim.AtomicMassUnit,
	"epsilon0": sim.Permittivity, "mu0": 1 / (sim.Permittivity * sim.SpeedOfLight * sim.SpeedOfLight),
}

func readConstants(table value) *formula.Scope {
	names := table.names()
	if len(names) > maxConstants {
		table.failf("has %d keys, and the limit is %d", len(names), maxConstants)
		return new(formula.Scope)
	}
	texts := map[string]string{}
	for name, n := range physicalConstants {
		texts[name] = strconv.FormatFloat(n, 'e', -1, 64)
	}
	for _, name := range names {
		constant := table.get(name)
		switch data := constant.data().(type) {
		case string:
			texts[name] = data
		case int64:
			texts[name] = strconv.FormatInt(data, 10)
		case float64:
			if math.IsNaN(data) || math.IsInf(data, 0) {
				constant.want("finite")
			}
			texts[name] = strconv.FormatFloat(data, 'e', -1, 64)
		default:
			constant.want("a number or a formula")
		}
	}
	scope, err := formula.NewScope(texts)
	if err == nil {
		return scope
	}
	if fault, ok := errors.AsType[*formula.ConstantError](err); ok {
		table, err = table.get(fault.Name), fault.Err
	}
	table.failf("%v", err)
	return new(formula.Scope)
}

// formula reads a number or a formula.
func (v value) formula() formula.Formula {
	switch data := v.data().(type) {
	case int64:
		return formula.Constant(float64(data))
	case float64:
		return formula.Constant(data)
	case string:
		if v.is("inf") {
			return formula.Constant(math.Inf(1))
		}
		f, err := v.doc.scope.Parse(data)
		if err != nil {
			v.failf("must be a number or a formula%s, not %.80q: %v", v.inUnit(), data, err)
		}
		if n, err := strconv.ParseFloat(data, 64); err == nil {
			v.node.meaning = fmt.Sprint(n)
		}
		v.doc.operands += f.Size()
		return f
	}
	v.want("a number" + v.inUnit())
	return formula.Formula{}
}

// maxCount is the last whole number up to which a float64 holds them all.
const maxCount = 1 << 53

// count reads a whole number that is not negative, however it is spelt: 1000, 1000.0, 1e3 or "2 * half".
func (v value) count() int {
	n := math.NaN()
	switch data := v.data().(type) {
	case int64:
		if data <= maxCount {
			n = float64(data)
		}
	case float64:
		n = data
	case string:
		const rounding = 1e-12
		if result, ok := v.formula().Value(); ok {
			if n = math.Round(result); math.Abs(result-n) > rounding*n {
				v.failf("must be a whole number, 0 or more, but %.80q is %v", data, result)
			}
		}
	}
	if !(n >= 0 && n <= maxCount && n == math.Trunc(n)) {
		v.want("a whole number, from 0 to 2⁵³")
		return 0
	}
	return int(n)
}

// positive reads a count that is not 0.
func (v value) positive() int {
	n := v.count()
	if n == 0 {
		v.want("1 or more")
	}
	return max(n, 1)
}

// number reads a number, or a formula of constants.
func (r reader) number(v value) float64 {
	n, ok := r.formula(v).Value()
	if !ok {
		v.failf("cannot depend on x, y or z")
	}
	return n
}

// place reads a number for each axis of the box.
func (r reader) place(v value) (p [3]float64) {
	copy(p[:], perAxis(v, r.axes, r.number))
	return p
}

// formula reads a formula of position.
func (r reader) formula(v value) formula.Formula {
	f := r.signal(v)
	if f.Uses(formula.Time) {
		v.failf("cannot depend on t")
	}
	return f
}

// signal reads a formula of position and time.
func (r reader) signal(v value) formula.Formula {
	f := v.formula()
	r.checkAxes(v, f)
	return f
}

// checkAxes refuses a formula of a coordinate that the box lacks.
func (r reader) checkAxes(v value, f formula.Formula) {
	for axis := r.axes; axis < 3; axis++ {
		if f.Uses(axis) {
			v.failf("depends on %v, but the box has only %s", sim.Axis(axis), [...]string{1: "x", 2: "x and y"}[r.axes])
		}
	}
}

// vector reads three components, in a box of any number of axes.
func vector[T any](v value, read func(value) T) (components [3]T) {
	if v.present() {
		copy(components[:], list(v, 3, 3, "a list of 3, for x, y and z", read))
	}
	return components
}
