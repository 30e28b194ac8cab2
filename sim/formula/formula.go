// Package formula parses functions of x, y, z and t, such as a plasma's density
// profile, and evaluates them on the host and in kernels.
//
// A formula has numbers, x, y, z, t, pi and the constants of a [Scope]; the
// operators + - * / and ^ (or **), where -a^2 is -(a^2); comparisons and
// and, or, not, which give 0 or 1; and the functions that [Functions] lists.
// where(c, a, b), or c ? a : b, is a where c is not 0 and b elsewhere, whatever
// the other arm would give.
//
// A kernel holds a [Formula] in a field tagged `kernel:"const"`, and the
// compiler turns its At into straight-line code. The arithmetic is float64 in
// every run, since powers of SI lengths leave the range of float32 at once.
package formula

import (
	"embed"

	"github.com/guanaco-hpc/guanaco/kernel"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

// A Formula is an immutable function of a position and a time. The zero Formula is 0 everywhere.
type Formula struct {
	root  node
	size  int   // nodes below the root, counting a shared one at each use
	depth int   // levels below the root
	calls int   // costly functions, counted as size is
	axes  uint8 // bit i is set if coordinate i appears
}

// Constant returns the formula that is v everywhere.
func Constant(v float64) Formula { return Formula{root: number{v}} }

// At returns the formula's value at a position, at time 0. Kernels may call it.
func (f Formula) At(x, y, z float64) float64 { return f.AtTime(x, y, z, 0) }

// AtTime returns the formula's value at a position and a time. Kernels may call it.
func (f Formula) AtTime(x, y, z, t float64) float64 {
	return f.With([3]float64{x, y, z}, t, Values{})
}

// Value returns the formula's value and true if it is the same everywhere, else 0 and false.
func (f Formula) Value() (float64, bool) {
	if f.axes != 0 {
		return 0, false
	}
	return f.At(0, 0, 0), true
}

// Size returns the number of operands, which [MaxSize] bounds.
func (f Formula) Size() int { return f.size }

// Calls returns the number that [MaxCalls] bounds.
func (f Formula) Calls() int { return f.calls }

// Time is the number of t among the coordinates.
const Time = 3

// Uses reports whether a coordinate (0 for x, 1 for y, 2 for z, or [Time]) appears in the formula.
func (f Formula) Uses(axis int) bool { return f.axes>>axis&1 != 0 }
