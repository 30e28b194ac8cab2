package sim

import (
	"cmp"
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/particle"
)

// This file takes a valid Config to the types and units of the kernel packages.

func (n Numerics) order() int { return cmp.Or(n.Shape, 2) }

func (n Numerics) methods() particle.Methods {
	return particle.Methods{Order: n.order(), Pusher: n.Pusher, Nodal: n.ConserveMomentum, Esirkepov: n.Esirkepov}
}

// densityUnit returns the density, in m⁻³, at which electrons have ωp Δt = 1.
func (c Config) densityUnit() float64 {
	return Permittivity * ElectronMass / math.Pow(ElementaryCharge*c.dt(), 2)
}

// firstStep returns the first step that reaches a time, which may be +Inf.
func (c Config) firstStep(time float64) int {
	const rounding = 1e-9
	return int(min(math.Ceil(time/c.dt()-rounding), math.MaxInt32))
}

// geometry returns the grid as one of so many ranks along each axis has it at the start.
func (c Config) geometry(ranks [3]int, rank int) *grid.Grid {
	g := &grid.Grid{
		Dims: len(c.Grid.Cells), Cells: c.Grid.Whole().Hi,
		Periodic: [3]bool{true, true, true}, Courant: [3]float64{1, 1, 1},
		Guard: c.Numerics.methods().Guards(ranks != [3]int{1, 1, 1}), Origin: c.Grid.Corner(),
		Split: grid.EvenSplit(c.Grid.Whole().Hi, ranks, rank),
	}
	for axis, size := range c.Grid.CellSize {
		g.Periodic[axis] = c.Grid.Boundary[axis] == Periodic
		for side, wall := range c.Grid.Boundary[axis] {
			g.Mirrors[axis][side], g.Reflects[axis][side] = wall == Reflect, c.Grid.ParticleWalls(Axis(axis))[side] == Reflect
		}
		g.Size[axis], g.Courant[axis] = size, SpeedOfLight*c.dt()/size
	}
	if w := c.Window; w != nil {
		g.Window = grid.Window{Axis: int(w.Direction.Axis), Sign: w.Direction.sign()}
	}
	return g
}

// theta returns kT/mc².
func (s Species) theta() float64 {
	return s.Temperature * ElementaryCharge / (s.Mass * SpeedOfLight * SpeedOfLight)
}

// Spread returns the rms of a component of u in the plasma's own frame, to within a few per cent.
func (s Species) Spread(a Axis) float64 {
	theta := s.theta()
	return max(s.MomentumSpread[a], math.Sqrt(theta*(1+theta*(2.5+6*theta)/(1+1.5*theta))))
}

func (c Config) plasma() []particle.Species {
	var species []particle.Species
	for i, s := range c.Species {
		placer := c.Species[c.placer(i)]
		source := particle.Source{
			Density: s.Density, MinDensity: s.MinDensity, DensityUnit: c.densityUnit(),
			PerCell: placer.perCell(), Momentum: s.Momentum, Spread: s.MomentumSpread, Thermal: particle.NewThermal(s.theta()),
			Seed: c.Numerics.Seed, Stream: uint32(i), SiteStream: uint32(c.placer(i)),
		}
		copy(source.Lattice[:], placer.Lattice)
		species = append(species, particle.Species{
			Name: s.Name, Charge: s.Charge / ElementaryCharge, Mass: s.Mass / ElectronMass, Source: source, IDs: s.IDs,
			FrozenSteps: c.firstStep(s.FrozenUntil), Test: s.Test,
		})
		if f, ok := s.Density.(interface{ Value() (float64, bool) }); ok {
			species[i].EvenDensity, _ = f.Value()
		}
	}
	c.addIonization(species)
	return species
}

// speciesIndex returns the index of the first species of that name, or -1.
func (c Config) speciesIndex(name string) int {
	return slices.IndexFunc(c.Species, func(s Species) bool { return s.Name == name })
}

// perCell returns the number of places in a cell that s itself asks for.
func (s Species) perCell() int {
	if s.Lattice == nil {
		return s.PerCell
	}
	n := 1
	for _, along := range s.Lattice {
		n *= along
	}
	return n
}

// placer returns the index of the species that decides where species i loads.
func (c Config) placer(i int) int {
	if from := c.Species[i].PositionsFrom; from != "" && c.Species[i].Density != nil {
		return c.speciesIndex(from)
	}
	return i
}

// dt returns the time step in seconds.
func (c Config) dt() float64 {
	if c.Time.Dt != 0 {
		return c.Time.Dt
	}
	return c.Time.Courant * c.CourantLimit()
}
