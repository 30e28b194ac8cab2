package particle

import "github.com/guanaco-hpc/guanaco/sim/grid"

// deposited returns the charge that the grid sees of a particle.
func (s Species) deposited() float64 {
	if s.Test {
		return 0
	}
	return s.Charge
}

// frozen reports whether a species stays as it is in the coming step.
func (p *Plasma[T]) frozen(species int) bool { return p.Steps < p.species[species].FrozenSteps }

// lag returns how many steps a species' momenta are behind its places: 0 until it has moved, and then ½.
func (p *Plasma[T]) lag(species int) float64 {
	if p.Steps > p.species[species].FrozenSteps {
		return 0.5
	}
	return 0
}

// active returns the tiles in which a species has work. All that a frozen one needs
// is to lose the particles that the window passes, which a push that moves nothing does.
func (p *Plasma[T]) active(t tiling, species int) tiling {
	w, own := p.grid.Window, p.grid.Own()
	switch {
	case !p.frozen(species):
		return t
	case w.Sign > 0:
		return t.around(own.Plane(w.Axis, own.Lo[w.Axis]), 2)
	case w.Sign < 0:
		return t.around(own.Plane(w.Axis, own.Hi[w.Axis]-1), 2)
	}
	t.Span = grid.Box{}
	return t
}
