// Package profile has densities that are not the text of a formula: Gaussian
// bunches, and tables of samples. Both run on the host and in kernels.
package profile

import (
	"embed"
	"math"

	"github.com/guanaco-hpc/guanaco/kernel"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

// Reach is where a Gaussian is cut off, in units of its Size. That loses 1.5e-5 of it, or less.
const Reach = 5

// A Gaussian is a bunch with its highest density, Peak, at Centre.
type Gaussian struct {
	Peak float64
	// Size is the rms along each axis, and 0 along one that the box lacks.
	Centre, Size [3]float64
}

// At returns the density at a place.
func (g Gaussian) At(x, y, z float64) float64 {
	var square float64
	for axis, at := range [3]float64{x, y, z} {
		if g.Size[axis] != 0 {
			away := (at - g.Centre[axis]) / g.Size[axis]
			square += away * away
		}
	}
	if square > Reach*Reach {
		return 0
	}
	return g.Peak * kernel.Exp(-square/2)
}

// Below reports whether the density is 0, or under a limit, everywhere from one corner of a box to the other.
func (g Gaussian) Below(limit float64, lo, hi [3]float64) bool {
	nearest := func(axis int) float64 { return min(max(g.Centre[axis], lo[axis]), hi[axis]) }
	most := g.At(nearest(0), nearest(1), nearest(2))
	return most == 0 || most > 0 && most < limit
}

// Volume returns the integral of the density over Peak.
func (g Gaussian) Volume() float64 {
	volume := 1.0
	for _, size := range g.Size {
		if size != 0 {
			volume *= math.Sqrt(2*math.Pi) * size
		}
	}
	return volume
}
