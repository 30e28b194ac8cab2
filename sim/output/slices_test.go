package output

import (
	"math"
	"slices"
	"testing"

	"github.com/guanaco-hpc/guanaco/sim"
)

func TestPicturesShowTheComponentNearestATurnedPolarization(t *testing.T) {
	for angle, want := range map[float64]sim.Axis{0: sim.Z, 0.7: sim.Z, math.Pi / 2: sim.X, -2: sim.X, math.Pi: sim.Z} {
		v := newView(sim.Config{
			Grid:   sim.Grid{Cells: []int{8, 8, 8}},
			Lasers: []sim.Laser{{Direction: sim.Direction{Axis: sim.Y}, Polarization: sim.Z, PolarizationAngle: angle}},
		})
		if !slices.Equal(v.lasers, []sim.Axis{want}) || v.across == want {
			t.Errorf("at %.3g rad it shows %v, with %v upwards; want %v, out of the picture", angle, v.lasers, v.across, want)
		}
	}
}
