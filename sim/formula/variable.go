package formula

// Values are those of a formula's own variables, in the order of their names.
type Values [8]float64

// variableBit is set in the axes of a formula that has a variable of its own.
const variableBit = 1 << 7

type variable struct{ index int }

func (n variable) eval(p point) float64 { return p.values[n.index] }

// With returns the formula's value at a position and time, with the given
// values of its own variables. Kernels may call it.
func (f Formula) With(place [3]float64, t float64, values Values) float64 {
	if f.root == nil {
		return 0
	}
	return f.root.eval(point{x: place[0], y: place[1], z: place[2], t: t, values: values})
}
