package particle

import (
	"fmt"
	"math"
	"sort"
	"strings"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/rand"
	"github.com/guanaco-hpc/guanaco/sim/grid"
)

// A Source says where a species loads and how fast it moves. Each cell has
// PerCell sites, and a site gets a particle if there is density at it.
type Source struct {
	// Density is nil for a species that never loads. DensityUnit is the value of it that counts as 1.
	Density                 grid.Formula `kernel:"const"`
	MinDensity, DensityUnit float64
	PerCell                 int `kernel:"const"`
	// Lattice is the number of evenly spaced sites along each axis, or zeros for random ones.
	Lattice  [3]int          `kernel:"const"`
	Momentum [3]grid.Formula `kernel:"const"`
	// Momentum is the mean, to which a Gaussian of rms Spread is added, or the motion of a Thermal plasma.
	Spread  [3]float64
	Thermal Thermal
	// Sources with the same Seed have the same random momenta if they have the
	// same Stream, and the same random sites if they have the same SiteStream.
	Seed               uint64
	Stream, SiteStream uint32
}

// The uses of random numbers.
const (
	placing = iota
	momentumXY
	momentumZ
	heating // and all above it
)

func stream(species uint32, use uint64) uint64 { return use<<32 | uint64(species) }

// A frame relates the cells of the box to the lab.
type frame struct {
	Dims         int `kernel:"const"`
	Corner       [3]int
	Origin, Size [3]float64
	// A cell's number is First plus its index times Strides. No two cells that
	// the window ever visits have the same.
	First   int
	Strides [3]int
}

func newFrame(g *grid.Grid) frame {
	f, w := frame{Dims: g.Dims, Corner: g.Window.Corner, Origin: g.Origin, Size: g.Size}, g.Window
	stride := 1
	for axis, n := range g.Cells {
		if w.Sign == 0 || axis != w.Axis {
			f.Strides[axis], stride = stride, stride*n
		}
	}
	if w.Sign != 0 {
		f.Strides[w.Axis], f.First = w.Sign*stride, w.Sign*stride*w.Corner[w.Axis]
	}
	if w.Sign < 0 {
		f.First += stride * (g.Cells[w.Axis] - 1)
	}
	return f
}

// A site is a place at which a particle may load.
type site[T kernel.Float] struct {
	id     uint64
	offset [3]T       // from the corner of its cell, in cells
	lab    [3]float64 // in metres
}

// locate returns site number n of a cell of the box.
func locate[T kernel.Float](s Source, f frame, cell [3]int32, n int32) site[T] {
	number := f.First
	for axis := range f.Dims {
		number += int(cell[axis]) * f.Strides[axis]
	}
	at := site[T]{id: uint64(number*s.PerCell + int(n))}
	var random [4]float32
	if s.Lattice[0] == 0 {
		random = rand.Uniform4(rand.At(s.Seed, stream(s.SiteStream, placing), at.id))
	}
	for axis := range f.Dims {
		offset := float64(random[axis])
		if along := int32(s.Lattice[axis]); along != 0 {
			offset = (float64(n%along) + 0.5) / float64(along)
			n /= along
		}
		at.offset[axis] = snap(T(offset))
		at.lab[axis] = f.Origin[axis] + (float64(cell[axis])+float64(f.Corner[axis])+offset)*f.Size[axis]
	}
	return at
}

// MaxMomentum bounds each component of u at loading, so that γ² is finite in float32.
const MaxMomentum = 1e15

// maxDensity, in DensityUnit, is far above anything that a time step can resolve, and keeps weights finite.
const maxDensity = 1e15

// density returns the formula's value at a place, whether it is a possible one,
// and whether a particle loads there.
func (s Source) density(lab [3]float64) (density float64, valid, loads bool) {
	density = s.Density.At(lab[0], lab[1], lab[2])
	valid = density >= 0 && density <= maxDensity*s.DensityUnit
	return density, valid, valid && density > 0 && density >= s.MinDensity
}

// narrow takes from each side of a box the planes of cells in which the density
// can tell that nothing loads. Loading looks at every site of the rest.
func (s Source) narrow(g *grid.Grid, box grid.Box) grid.Box {
	density, ok := s.Density.(interface {
		Below(limit float64, lo, hi [3]float64) bool
	})
	for axis := 0; ok && axis < g.Dims; axis++ {
		isEmpty := func(lo, hi int) bool {
			const margin = 0.01 // of a cell, for rounding
			part := box.Range(axis, lo, hi)
			return density.Below(s.MinDensity, g.Place(part.Lo, [3]float64{-margin, -margin, -margin}), g.Place(part.Hi, [3]float64{margin, margin, margin}))
		}
		lo, hi := box.Lo[axis], box.Hi[axis]
		lo += sort.Search(hi-lo, func(n int) bool { return !isEmpty(lo, lo+n+1) })
		hi -= sort.Search(hi-lo, func(n int) bool { return !isEmpty(hi-n-1, hi) })
		box = box.Range(axis, lo, hi)
	}
	return box
}

// weight returns that of a particle that loads at a density.
func (s Source) weight(density float64) float64 {
	return density * (1 / (s.DensityUnit * float64(s.PerCell)))
}

// drift returns the mean momentum at a place, and whether it is a possible one.
func (s Source) drift(lab [3]float64) (u [3]float64, valid bool) {
	valid = true
	for axis := range 3 {
		if s.Momentum[axis] != nil {
			u[axis] = s.Momentum[axis].At(lab[0], lab[1], lab[2])
			valid = valid && math.Abs(u[axis]) <= MaxMomentum
		}
	}
	return u, valid
}

// A FormulaError is a value of a [Source]'s formula with which no particle can load.
type FormulaError struct {
	Species int
	// Formula is "density" or "momentum".
	Formula string
	Cause   string
}

func (e *FormulaError) Error() string { return e.Formula + " " + e.Cause }

// explain says what is wrong at the site that load has reported.
func (s Source) explain(species int, g *grid.Grid, index int) *FormulaError {
	n, index := index%s.PerCell, index/s.PerCell
	var cell [3]int32
	for axis, cells := range g.Cells {
		cell[axis], index = int32(index%cells), index/cells
	}
	lab := locate[float64](s, newFrame(g), cell, int32(n)).lab
	var coordinates []string
	for axis := range g.Dims {
		coordinates = append(coordinates, fmt.Sprintf("%c = %.6g m", 'x'+axis, lab[axis]))
	}
	place := strings.Join(coordinates, ", ")
	if u, valid := s.drift(lab); !valid {
		return &FormulaError{species, "momentum", fmt.Sprintf("is %.6g at %s; each component must lie within ±%g", u, place, MaxMomentum)}
	}
	density, _, _ := s.density(lab)
	return &FormulaError{species, "density", fmt.Sprintf("is %.6g at %s; it must lie between 0 and %.3g", density, place, maxDensity*s.DensityUnit)}
}
