package openpmd

import (
	"context"
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/internal/hdf5"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/rand"
	"github.com/guanaco-hpc/guanaco/sim"
)

// A selection is the particles that go into a file, with a slice for each attribute.
type selection struct {
	position [3][]float64
	momentum [3]any
	weight   []float64
	charge   []float32 // of an ionizing species, over e
	id       []uint64
}

func choose[T kernel.Float](ctx context.Context, s *Series, species sim.Species) (selection, error) {
	var p selection
	var momentum [3][]T
	lo, hi := s.sim.Bounds(s.contents.Lattice.Region)
	dims, stride, whole := len(s.config.Grid.Cells), s.contents.ParticleStride, s.config.Grid.Whole()
	// Arrays that grew as they filled would leave several times their size as garbage.
	// Room that a region leaves unused is never touched.
	stored, err := s.sim.Stored(species.Name)
	if err != nil {
		return p, err
	}
	room := min(stored, stored/stride+stored/stride/8+1)
	for axis := range dims {
		p.position[axis] = make([]float64, 0, room)
	}
	for axis := range momentum {
		momentum[axis] = make([]T, 0, room)
	}
	if p.weight = make([]float64, 0, room); species.IDs {
		p.id = make([]uint64, 0, room)
	}
	err = s.sim.EachParticle(ctx, species.Name, func(item sim.Particle) {
		for axis, at := range item.Position[:dims] {
			// The faces of the box are not tested, so that rounding loses no particle there.
			if r := s.contents.Lattice; r.Lo[axis] > 0 && at < lo[axis] || r.Hi[axis] < whole.Hi[axis] && at >= hi[axis] {
				return
			}
		}
		if stride > 1 && lot(item)%uint64(stride) != 0 {
			return
		}
		for axis := range dims {
			p.position[axis] = append(p.position[axis], item.Position[axis])
		}
		for axis, u := range item.Momentum {
			momentum[axis] = append(momentum[axis], T(u))
		}
		if species.Ionization != nil {
			p.charge = append(p.charge, float32(item.Charge))
		}
		if p.weight = append(p.weight, item.Weight*float64(stride)); species.IDs {
			p.id = append(p.id, item.ID)
		}
	})
	p.momentum = [3]any{momentum[0], momentum[1], momentum[2]}
	return p, err
}

// lot draws a number that a particle with an id keeps for life. Taking every
// nth in storage would favour some cells over others.
func lot(p sim.Particle) uint64 {
	key := p.ID
	if key == 0 {
		key = math.Float64bits(p.Position[sim.X]) ^ 3*math.Float64bits(p.Position[sim.Y]) ^ 5*math.Float64bits(p.Position[sim.Z])
	}
	return uint64(rand.At(0, 0, key)[0])
}

func (s *Series) species(ctx context.Context, name string) (*hdf5.Node, error) {
	species := sim.Species{Name: name} // for which choose reports that there is none
	index := slices.IndexFunc(s.config.Species, func(s sim.Species) bool { return s.Name == name })
	if index >= 0 {
		species = s.config.Species[index]
	}
	species.IDs = species.IDs || species.Ionization != nil
	pick := choose[float32]
	if s.config.Numerics.Precision == sim.Float64 {
		pick = choose[float64]
	}
	p, err := pick(ctx, s, species)
	if err != nil {
		return nil, err
	}
	n := len(p.weight)
	constant := func(value float64) *hdf5.Node {
		return group(hdf5.Attributes{"value": value, "shape": []uint64{uint64(n)}, "unitSI": 1.0})
	}
	dims := len(s.config.Grid.Cells)
	momentum := record(vector(3, func(a sim.Axis) *hdf5.Node { return dataset(p.momentum[a], species.Mass*sim.SpeedOfLight) }), dimension{1, 1, -1}, 1)
	if s.sim.Step() > 0 {
		momentum.Attributes["timeOffset"] = -s.dt / 2
	}
	weighting := record(dataset(p.weight, 1), dimension{}, 1)
	weighting.Attributes["macroWeighted"] = uint32(1)
	charge := constant(species.Charge)
	if species.Ionization != nil {
		charge = dataset(p.charge, sim.ElementaryCharge)
	}
	node := &hdf5.Node{Attributes: s.methods(species), Children: map[string]*hdf5.Node{
		"position":        record(vector(dims, func(a sim.Axis) *hdf5.Node { return dataset(p.position[a], 1) }), dimension{1}, 0),
		"positionOffset":  record(vector(dims, func(sim.Axis) *hdf5.Node { return constant(0) }), dimension{1}, 0),
		"momentum":        momentum,
		"weighting":       weighting,
		"charge":          record(charge, dimension{0, 0, 1, 1}, 1),
		"mass":            record(constant(species.Mass), dimension{0, 1}, 1),
		"particlePatches": s.patch(p),
	}}
	if species.IDs {
		makeUnique(p.id, index)
		node.Children["id"] = record(dataset(p.id, 1), dimension{}, 0)
	}
	return node, nil
}

// makeUnique turns the ids of one species into ids that no other has, as the standard asks. Those of
// loaded particles count from 0 in each species. Those of freed electrons have the top bit, and name their ion already.
func makeUnique(ids []uint64, species int) {
	const loadedBits = 50
	for i, id := range ids {
		if id>>63 == 0 {
			ids[i] |= uint64(species) << loadedBits
		}
	}
}

// span returns a patch's offset and extent along an axis: those of lo up to hi, unless a particle lies on or past
// a face. The standard leaves the upper bound out of the patch.
func span(lo, hi float64, places []float64) (offset, extent float64) {
	last := math.Inf(-1)
	if len(places) > 0 {
		lo, last = min(lo, slices.Min(places)), slices.Max(places)
	}
	if lo+(hi-lo) > last {
		return lo, hi - lo
	}
	// The margin is more than the rounding of this difference and of a reader's sum.
	return lo, last - lo + 0x1p-50*(math.Abs(lo)+math.Abs(last))
}

// patch describes the particles as one patch, which is the region.
func (s *Series) patch(p selection) *hdf5.Node {
	lo, hi := s.sim.Bounds(s.contents.Lattice.Region)
	var offset, extent [3]float64
	for axis, places := range p.position {
		offset[axis], extent[axis] = span(lo[axis], hi[axis], places)
	}
	length := func(of func(sim.Axis) float64) *hdf5.Node {
		v := vector(len(s.config.Grid.Cells), func(a sim.Axis) *hdf5.Node { return dataset([]float64{of(a)}, 1) })
		v.Attributes["unitDimension"] = dimension{1}.attribute()
		return v
	}
	return &hdf5.Node{Children: map[string]*hdf5.Node{
		"numParticles":       dataset([]uint64{uint64(len(p.weight))}, 1),
		"numParticlesOffset": dataset([]uint64{0}, 1),
		"offset":             length(func(a sim.Axis) float64 { return offset[a] }),
		"extent":             length(func(a sim.Axis) float64 { return extent[a] }),
	}}
}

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
