package deck

import (
	"github.com/guanaco-hpc/guanaco/sim"
)

func (r reader) allSpecies(v value) (all []sim.Species) {
	taken := map[string]string{}
	for _, table := range v.tables() {
		s := r.species(table)
		if other, ok := taken[sameFile(s.Name)]; ok {
			table.get("name").failf("an earlier species is called %q; names go into those of files, so they must differ by more than letter case", other)
		}
		taken[sameFile(s.Name)], all = s.Name, append(all, s)
	}
	return all
}

func (r reader) species(table value) sim.Species {
	name := table.get("name").name()
	p := r.particle(table)
	s := sim.Species{
		Name:           name,
		Mass:           p.mass,
		Charge:         p.charge,
		Ionization:     r.ionization(table),
		MinDensity:     optional(table.get("min_density"), 0, r.number),
		PositionsFrom:  optional(table.get("positions_from"), "", value.text),
		FrozenUntil:    optional(table.get("frozen_until"), 0, r.number),
		Test:           optional(table.get("test"), false, value.flag),
		Density:        r.density(table, p.charge),
		MomentumSpread: vector(table.get("momentum_spread"), r.number),
		Temperature:    optional(table.get("temperature"), 0, r.number),
	}
	asGiven(table) // for its type, even where nothing is in doubt
	switch perCell := table.get("per_cell"); {
	case perCell.isList():
		s.Lattice = perAxis(perCell, r.axes, value.count)
	case perCell.present() || s.Density != nil && s.PositionsFrom == "":
		s.PerCell = perCell.count()
	}
	if momentum := table.get("momentum"); momentum.present() {
		for axis, f := range vector(momentum, r.formula) {
			s.Momentum[axis] = f
		}
	}
	if s.Density == nil {
		for _, key := range []string{"positions_from", "per_cell", "min_density", "momentum", "momentum_spread", "temperature"} {
			if v := table.get(key); v.present() {
				v.failf("has no effect on a species that starts empty; give the species a density, a density_table or a beam")
			}
		}
	}
	return s
}
