package sim

import (
	"context"
	"fmt"
	"strings"

	"github.com/guanaco-hpc/guanaco/sim/field"
)

// finitePeriod is the number of steps between the looks that [Simulation.Advance]
// takes for NaN. A look reads all of E, and waits for the device.
const finitePeriod = 16

// A NotFiniteError says that the fields hold NaN or infinity.
type NotFiniteError struct {
	// Step is when that was found. The fields were finite at the last multiple of 16 before it.
	Step int
	// Cells bounds those that hold such values. They spread evenly, so they began near its middle.
	Cells Region
	// Middle is that of Cells in the lab frame, in m, with an element per axis.
	Middle []float64
}

func (e *NotFiniteError) Error() string {
	var place, cells []string
	for a, at := range e.Middle {
		place = append(place, fmt.Sprintf("%v = %.4g m", Axis(a), at))
		cells = append(cells, fmt.Sprintf("%d to %d", e.Cells.Lo[a], e.Cells.Hi[a]-1))
	}
	return fmt.Sprintf("step %d: the fields are NaN or infinite around %s (cells %s); try a shorter time step, finer cells or float64",
		e.Step, strings.Join(place, ", "), strings.Join(cells, " × "))
}

// CheckFields returns a [*NotFiniteError] if the fields hold NaN or infinity.
// [Simulation.Advance] does so too, at every 16th step.
func (s *Simulation) CheckFields(ctx context.Context) error {
	if err := s.ended(ctx); err != nil {
		return err
	}
	return s.engine.checkFinite(s.step, true)
}

// checkFinite looks at E, which a fault in B reaches within a step, or else at both.
func (r *run[T]) checkFinite(step int, both bool) error {
	parts := 3
	if both {
		parts = 6
	}
	box, found, err := r.fields.NotFinite(field.E, parts)
	if !found {
		return err
	}
	e := &NotFiniteError{Step: step, Cells: Region(box)}
	first := r.grid.Place(box.Lo, [3]float64{})
	for axis := range r.grid.Dims {
		e.Middle = append(e.Middle, first[axis]+float64(box.Size()[axis])/2*r.grid.Size[axis])
	}
	return e
}
