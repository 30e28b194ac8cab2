package sim

import (
	"context"
	"fmt"

	"github.com/guanaco-hpc/guanaco/sim/checkpoint"
	"github.com/guanaco-hpc/guanaco/sim/grid"
)

// A Mean averages a quantity over some steps, on the device. Its cells are
// those of the box, so under a moving window it is a mean in the window's frame.
type Mean struct {
	sim      *Simulation
	quantity Quantity
	lattice  Lattice
	sums     *grid.Store[float64]
	taken    struct {
		Count int
		// Steps and Origin are sums over the samples.
		Steps  int
		Origin [3]float64
	}
}

// NewMean returns a mean of no steps, which lasts as long as the run. It is in
// the run's checkpoints under the name, as if by [Simulation.Keep].
func (s *Simulation) NewMean(ctx context.Context, name string, q Quantity, l Lattice) (*Mean, error) {
	if err := s.checkSamples(ctx, q, l); err != nil {
		return nil, err
	}
	m := &Mean{sim: s, quantity: q, lattice: l}
	name = fmt.Sprintf("%s on %v", name, l)
	s.runner.Keep(name+", steps", checkpoint.Value(&m.taken))
	m.sums = grid.NewStore[float64](s.runner, name, s.grid, grid.Shape{Lattice: l.points(), Parts: 1})
	s.means = append(s.means, m)
	return m, s.finish(nil)
}

// Add takes the present step into the mean.
func (m *Mean) Add() {
	box := grid.Box(m.lattice.Region)
	m.sim.engine.accumulate(m.quantity, box, m.sums)
	m.taken.Count++
	m.taken.Steps += m.sim.step
	for axis, at := range m.sim.grid.Place(box.Lo, m.quantity.Offset()) {
		m.taken.Origin[axis] += at
	}
}

// Steps returns how many steps the mean has taken, and their mean.
func (m *Mean) Steps() (count int, mean float64) {
	return m.taken.Count, float64(m.taken.Steps) / float64(m.taken.Count)
}

// Mesh returns the mean, which is NaN if it is of no steps. Its origin is the
// mean of the origins. Only rank 0 gets the values.
func (m *Mean) Mesh() (*Mesh, error) {
	mesh := m.frame([3]int{}, m.lattice.Size())
	if m.sim.runner.Rank() == 0 {
		mesh.Values = make([]float64, 0, m.lattice.Count())
	}
	return mesh, m.Pieces(func(_ [3]int, piece *Mesh) error {
		mesh.Values = append(mesh.Values, piece.Values...)
		return nil
	})
}

// Pieces visits the mean on rank 0 without holding it all: in the order of its
// values, as boxes of at most 131072, each with the index of its first sample.
// An error from visit ends the visits and is returned on every rank, and the run can go on.
func (m *Mean) Pieces(visit func(first [3]int, piece *Mesh) error) error {
	return m.sums.Pieces(0, func(points grid.Box, sums []float64) error {
		first := grid.Box{Lo: m.lattice.Lo, Hi: points.Lo}.Size()
		piece := m.frame(first, points.Size())
		for i := range sums {
			sums[i] /= float64(m.taken.Count)
		}
		piece.Values = sums
		return visit(first, piece)
	})
}

// frame returns a part of the mean, without its values.
func (m *Mean) frame(first, size [3]int) *Mesh {
	mesh := &Mesh{Size: size}
	for axis, cell := range m.sim.config.Grid.CellSize {
		mesh.Spacing[axis] = cell * float64(m.lattice.Stride[axis])
		mesh.Origin[axis] = m.taken.Origin[axis]/float64(m.taken.Count) + float64(first[axis])*mesh.Spacing[axis]
	}
	return mesh
}

// Reset makes it a mean of no steps.
func (m *Mean) Reset() {
	m.sums.Clear(0, 1, m.sums.Padded())
	m.taken = Mean{}.taken
}
