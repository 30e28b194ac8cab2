package openpmd

import (
	"context"
	"path"
	"slices"

	"github.com/guanaco-hpc/guanaco/internal/hdf5"
	"github.com/guanaco-hpc/guanaco/sim"
)

// A mesh is a record of one component, or of three.
type mesh struct {
	name       string
	dimension  dimension
	components []sim.Quantity
	means      []*sim.Mean // nil unless the record is of them
}

// describe returns the record that holds a quantity.
func describe(q sim.Quantity, names map[string]string) mesh {
	switch q := q.(type) {
	case sim.Component:
		if q >= sim.Bx {
			return mesh{name: "B", dimension: dimension{0, 1, -2, -1}, components: []sim.Quantity{sim.Bx, sim.By, sim.Bz}}
		}
		return mesh{name: "E", dimension: dimension{1, 1, -3, -1}, components: []sim.Quantity{sim.Ex, sim.Ey, sim.Ez}}
	case sim.NumberDensity:
		return mesh{name: names[string(q)] + "_density", dimension: dimension{-3}, components: []sim.Quantity{q}}
	}
	return mesh{name: "chargeDensity", dimension: dimension{-3, 0, 1, 1}, components: []sim.Quantity{q}}
}

// Bytes returns about how many bytes the meshes take on the devices of all ranks together.
func (c Contents) Bytes() int64 {
	buffers := min(len(c.Meshes), 1) // for the samples of one step
	if c.Averaged {
		for _, q := range c.Meshes {
			buffers += len(describe(q, nil).components)
		}
	}
	return 8 * int64(buffers) * int64(c.Lattice.Count())
}

func (s *Series) planMeshes(ctx context.Context) error {
	for _, q := range s.contents.Meshes {
		m := describe(q, s.names)
		if slices.ContainsFunc(s.meshes, func(other mesh) bool { return other.name == m.name }) {
			continue
		}
		if s.meshes = append(s.meshes, m); !s.contents.Averaged {
			continue
		}
		m.name += "_mean"
		for i, component := range m.components {
			mean, err := s.sim.NewMean(ctx, "openPMD "+m.name+" "+sim.Axis(i).String(), component, s.contents.Lattice)
			if err != nil {
				return err
			}
			m.means = append(m.means, mean)
		}
		s.meshes = append(s.meshes, m)
	}
	return nil
}

// Average takes the present step into the means.
func (s *Series) Average() { s.eachMean((*sim.Mean).Add) }

// Restart empties the means.
func (s *Series) Restart() { s.eachMean((*sim.Mean).Reset) }

func (s *Series) eachMean(do func(*sim.Mean)) {
	for _, m := range s.meshes {
		for _, mean := range m.means {
			do(mean)
		}
	}
}

// slowestFirst returns a value for each of the box's axes, in the order of a dataset's.
func slowestFirst[T any](c sim.Config, value func(sim.Axis) T) []T {
	var values []T
	for axis := range slices.Backward(c.Grid.Cells) {
		values = append(values, value(sim.Axis(axis)))
	}
	return values
}

// mesh streams a record's components to their path, and returns its node.
func (s *Series) mesh(ctx context.Context, to store, at string, m mesh) (*hdf5.Node, error) {
	shape := func(of [3]int) []uint64 {
		return slowestFirst(s.config, func(a sim.Axis) uint64 { return uint64(of[a]) })
	}
	record, whole := group(hdf5.Attributes{}), shape(s.contents.Lattice.Size())
	for i, q := range m.components {
		component, at := record, at
		if len(m.components) > 1 {
			name := sim.Axis(i).String()
			component, at = group(hdf5.Attributes{}), path.Join(at, name)
			record.Children[name] = component
		}
		component.Attributes["unitSI"] = 1.0
		component.Attributes["position"] = slowestFirst(s.config, func(a sim.Axis) float64 { return q.Offset()[a] / float64(s.contents.Lattice.Stride[a]) })
		put := func(first [3]int, piece *sim.Mesh) error {
			if i == 0 && first == [3]int{} {
				s.label(record.Attributes, m, piece)
			}
			return to.Put(at, hdf5.Slab{Whole: whole, First: shape(first), Size: shape(piece.Size)}, s.narrow(piece.Values))
		}
		var err error
		if m.means != nil {
			err = m.means[i].Pieces(put)
		} else {
			err = s.sim.SamplePieces(ctx, q, s.contents.Lattice, put)
		}
		if err != nil {
			return nil, err
		}
	}
	return record, nil
}

// label gives a record the attributes that its components share, from the first piece of the first.
func (s *Series) label(a hdf5.Attributes, m mesh, first *sim.Mesh) {
	a["geometry"], a["dataOrder"], a["fieldSmoothing"] = "cartesian", "C", "none"
	a["axisLabels"] = slowestFirst(s.config, sim.Axis.String)
	a["gridSpacing"] = slowestFirst(s.config, func(a sim.Axis) float64 { return first.Spacing[a] })
	a["gridGlobalOffset"] = slowestFirst(s.config, func(a sim.Axis) float64 {
		return first.Origin[a] - m.components[0].Offset()[a]*s.config.Grid.CellSize[a]
	})
	a["gridUnitSI"], a["unitDimension"] = 1.0, m.dimension.attribute()
	// B too is at the whole step, as the mean of its two half steps.
	a["timeOffset"] = 0.0
	if m.means != nil {
		count, step := m.means[0].Steps()
		a["timeOffset"], a["averagedSteps"] = (step-float64(s.sim.Step()))*s.dt, uint64(count)
	}
}

// narrow returns values in the precision of the run.
func (s *Series) narrow(values []float64) any {
	if s.config.Numerics.Precision == sim.Float64 {
		return values
	}
	narrow := make([]float32, len(values))
	for i, v := range values {
		narrow[i] = float32(v)
	}
	return narrow
}
