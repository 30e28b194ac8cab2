package openpmd

import (
	"context"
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

// Bytes returns about how many bytes the meshes take on the device, and how many a snapshot takes
// on the host, given the number of particles in the run.
func (c Contents) Bytes(config sim.Config, particles int64) (device, host int64) {
	const wide = 8
	cells, size := int64(c.Lattice.Count()), int64(4)
	if config.Numerics.Precision == sim.Float64 {
		size = wide
	}
	for _, q := range c.Meshes {
		values := cells * int64(len(describe(q, nil).components))
		if host += values * size; c.Averaged {
			device, host = device+values*wide, host+values*size
		}
	}
	if len(c.Meshes) > 0 {
		device, host = device+cells*wide, host+cells*wide
	}
	if len(c.Species) > 0 {
		share := float64(len(c.Species)) / float64(len(config.Species)*c.ParticleStride) *
			float64(sim.Lattice{Region: c.Lattice.Region, Stride: [3]int{1, 1, 1}}.Count()) /
			float64(sim.Lattice{Region: config.Grid.Whole(), Stride: [3]int{1, 1, 1}}.Count())
		host += int64(share*float64(particles)) * (wide*int64(len(config.Grid.Cells)+1) + 3*size)
	}
	return device, host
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

func (s *Series) mesh(ctx context.Context, m mesh) (*hdf5.Node, error) {
	record := group(hdf5.Attributes{})
	for i, q := range m.components {
		var values *sim.Mesh
		var err error
		if m.means != nil {
			values, err = m.means[i].Mesh()
		} else {
			values, err = s.sim.Sample(ctx, q, s.contents.Lattice)
		}
		if err != nil {
			return nil, err
		}
		component := &hdf5.Node{
			Data:  s.narrow(values.Values),
			Shape: slowestFirst(s.config, func(a sim.Axis) uint64 { return uint64(values.Size[a]) }),
			Attributes: hdf5.Attributes{
				"unitSI":   1.0,
				"position": slowestFirst(s.config, func(a sim.Axis) float64 { return q.Offset()[a] / float64(s.contents.Lattice.Stride[a]) }),
			},
		}
		if len(m.components) == 1 {
			record = component
		} else {
			record.Children[sim.Axis(i).String()] = component
		}
		if i == 0 {
			s.label(record.Attributes, m, values)
		}
	}
	return record, nil
}

// label gives a record the attributes that its components share, from the first of them.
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
