package openpmd

import (
	"context"
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/internal/hdf5"
	"github.com/guanaco-hpc/guanaco/sim"
)

// species streams the particles to their path, and returns their node.
func (s *Series) species(ctx context.Context, to store, at, name string) (*hdf5.Node, error) {
	species := sim.Species{Name: name} // for which the simulation reports that there is none
	index := slices.IndexFunc(s.config.Species, func(s sim.Species) bool { return s.Name == name })
	if index >= 0 {
		species = s.config.Species[index]
	}
	species.IDs = species.IDs || species.Ionization != nil
	p := &stream{series: s, to: to, at: at, species: species, index: index}
	if err := p.run(ctx); err != nil {
		return nil, err
	}
	constant := func(value float64) *hdf5.Node {
		return group(hdf5.Attributes{"value": value, "shape": []uint64{p.count}, "unitSI": 1.0})
	}
	dims := len(s.config.Grid.Cells)
	momentum := record(vector(3, func(sim.Axis) *hdf5.Node { return dataset(nil, species.Mass*sim.SpeedOfLight) }), dimension{1, 1, -1}, 1)
	if s.sim.Step() > 0 {
		momentum.Attributes["timeOffset"] = -s.dt / 2
	}
	weighting := record(dataset(nil, 1), dimension{}, 1)
	weighting.Attributes["macroWeighted"] = uint32(1)
	charge := constant(species.Charge)
	if species.Ionization != nil {
		charge = dataset(nil, sim.ElementaryCharge)
	}
	node := &hdf5.Node{Attributes: s.methods(species), Children: map[string]*hdf5.Node{
		"position":        record(vector(dims, func(sim.Axis) *hdf5.Node { return dataset(nil, 1) }), dimension{1}, 0),
		"positionOffset":  record(vector(dims, func(sim.Axis) *hdf5.Node { return constant(0) }), dimension{1}, 0),
		"momentum":        momentum,
		"weighting":       weighting,
		"charge":          record(charge, dimension{0, 0, 1, 1}, 1),
		"mass":            record(constant(species.Mass), dimension{0, 1}, 1),
		"particlePatches": s.patch(p),
	}}
	if species.IDs {
		node.Children["id"] = record(dataset(nil, 1), dimension{}, 0)
	}
	return node, nil
}

// span returns a patch's offset and extent along an axis: those of lo up to hi, unless the first or last particle
// lies on or past a face. The standard leaves the upper bound out of the patch.
func span(lo, hi, first, last float64) (offset, extent float64) {
	lo = min(lo, first)
	if lo+(hi-lo) > last {
		return lo, hi - lo
	}
	// The margin is more than the rounding of this difference and of a reader's sum.
	return lo, last - lo + 0x1p-50*(math.Abs(lo)+math.Abs(last))
}

// patch describes the particles as one patch, which is the region.
func (s *Series) patch(p *stream) *hdf5.Node {
	lo, hi := s.sim.Bounds(s.contents.Lattice.Region)
	var offset, extent [3]float64
	for axis := range s.config.Grid.Cells {
		offset[axis], extent[axis] = span(lo[axis], hi[axis], p.first[axis], p.last[axis])
	}
	length := func(of func(sim.Axis) float64) *hdf5.Node {
		v := vector(len(s.config.Grid.Cells), func(a sim.Axis) *hdf5.Node { return dataset([]float64{of(a)}, 1) })
		v.Attributes["unitDimension"] = dimension{1}.attribute()
		return v
	}
	return &hdf5.Node{Children: map[string]*hdf5.Node{
		"numParticles":       dataset([]uint64{p.count}, 1),
		"numParticlesOffset": dataset([]uint64{0}, 1),
		"offset":             length(func(a sim.Axis) float64 { return offset[a] }),
		"extent":             length(func(a sim.Axis) float64 { return extent[a] }),
	}}
}

// dataset returns the node of some values, or with nil that of values which were streamed.
func dataset(values any, unit float64) *hdf5.Node {
	return &hdf5.Node{Data: values, Attributes: hdf5.Attributes{"unitSI": unit}}
}

func vector(n int, component func(sim.Axis) *hdf5.Node) *hdf5.Node {
	v := group(hdf5.Attributes{})
	for axis := range sim.Axis(n) {
		v.Children[axis.String()] = component(axis)
	}
	return v
}

// record makes a node a record of one real particle. A macro particle has that times its weight to the given power.
func record(n *hdf5.Node, d dimension, power float64) *hdf5.Node {
	a := n.Attributes
	a["unitDimension"], a["timeOffset"], a["macroWeighted"], a["weightingPower"] = d.attribute(), 0.0, uint32(0), power
	return n
}
