package sim

import (
	"context"
	"fmt"

	"github.com/guanaco-hpc/guanaco/sim/field"
	"github.com/guanaco-hpc/guanaco/sim/grid"
)

// A Quantity has a value in each cell. It is a [Component], a [NumberDensity] or [ChargeDensity].
type Quantity interface {
	// Offset returns where the value lies in its cell, in cells.
	Offset() [3]float64
	quantity()
}

// NumberDensity is that of the species with this name, in m⁻³.
type NumberDensity string

// ChargeDensity is that of all particles, without the immobile background, in C/m³.
type ChargeDensity struct{}

// Offset implements [Quantity].
func (c Component) Offset() [3]float64 { return field.Offset(int(c)) }

// Offset implements [Quantity].
func (NumberDensity) Offset() [3]float64 { return [3]float64{} }

// Offset implements [Quantity].
func (ChargeDensity) Offset() [3]float64 { return [3]float64{} }

func (Component) quantity()     {}
func (NumberDensity) quantity() {}
func (ChargeDensity) quantity() {}

// A Lattice is the first cell of a region and every Stride-th from it, along each axis.
type Lattice struct {
	Region
	// Stride is at least 1 along all three axes.
	Stride [3]int
}

// Size returns the number of cells along each axis.
func (l Lattice) Size() [3]int { return l.points().Points(grid.Box(l.Region)).Size() }

// Count returns the number of cells.
func (l Lattice) Count() int { return grid.Box{Hi: l.Size()}.Count() }

func (l Lattice) points() grid.Lattice {
	return grid.Lattice{Box: grid.Box(l.Region), Stride: l.Stride}
}

// Field returns one component in a region, at the present step.
func (s *Simulation) Field(ctx context.Context, c Component, r Region) (*Mesh, error) {
	return s.Sample(ctx, c, Lattice{r, [3]int{1, 1, 1}})
}

// Density returns the number density of a species, in m⁻³, on the nodes of a region.
func (s *Simulation) Density(ctx context.Context, species string, r Region) (*Mesh, error) {
	return s.Sample(ctx, NumberDensity(species), Lattice{r, [3]int{1, 1, 1}})
}

// Sample returns a quantity on a lattice, at the present step. Only rank 0 gets the values.
func (s *Simulation) Sample(ctx context.Context, q Quantity, l Lattice) (*Mesh, error) {
	m, err := s.sample(ctx, q, l)
	if err != nil {
		return nil, err
	}
	defer m.sums.Free()
	return m.Mesh()
}

// SamplePieces visits what [Simulation.Sample] returns, as [Mean.Pieces] does.
func (s *Simulation) SamplePieces(ctx context.Context, q Quantity, l Lattice, visit func(first [3]int, piece *Mesh) error) error {
	m, err := s.sample(ctx, q, l)
	if err != nil {
		return err
	}
	defer m.sums.Free()
	return m.Pieces(visit)
}

// sample returns a mean of the present step alone.
func (s *Simulation) sample(ctx context.Context, q Quantity, l Lattice) (*Mean, error) {
	if err := s.checkSamples(ctx, q, l); err != nil {
		return nil, err
	}
	m := &Mean{sim: s, quantity: q, lattice: l, sums: grid.NewUnsaved[float64](s.runner, "samples", s.grid, grid.Shape{Lattice: l.points(), Parts: 1})}
	m.Add()
	return m, nil
}

func (s *Simulation) checkSamples(ctx context.Context, q Quantity, l Lattice) error {
	switch q := q.(type) {
	case NumberDensity:
		if _, err := s.find(string(q)); err != nil {
			return err
		}
	case Component:
		if q < Ex || q > Bz {
			return fmt.Errorf("there is no field component %d", int(q))
		}
	}
	if min(l.Stride[X], l.Stride[Y], l.Stride[Z]) < 1 {
		return fmt.Errorf("the stride %v is not 1 or more along each axis", l.Stride)
	}
	for axis, n := range s.grid.Cells {
		if l.Lo[axis] < 0 || l.Hi[axis] <= l.Lo[axis] || l.Hi[axis] > n {
			return fmt.Errorf("cells %d up to %d along %v are not a part of the box's %d", l.Lo[axis], l.Hi[axis], Axis(axis), n)
		}
	}
	return s.ended(ctx)
}

// accumulate adds a quantity within a box to sums.
func (r *run[T]) accumulate(q Quantity, box grid.Box, sums *grid.Store[float64]) {
	switch q := q.(type) {
	case Component:
		grid.Add(sums, r.fields.From(int(q)), r.unit(q))
	case NumberDensity:
		r.depositCharge(nil, box, func(to grid.Array[T], box grid.Box) {
			r.plasma.AddDensity(r.config.speciesIndex(string(q)), to, r.fields.Array, box)
		})
		grid.Add(sums, r.fields.From(field.Charge), r.config.densityUnit())
	default:
		r.depositCharge(nil, box, func(to grid.Array[T], box grid.Box) { r.plasma.AddCharge(to, r.fields.Array, box) })
		grid.Add(sums, r.fields.From(field.Charge), r.config.densityUnit()*ElementaryCharge)
	}
}
