package openpmd

import (
	"cmp"

	"github.com/guanaco-hpc/guanaco/internal/hdf5"
	"github.com/guanaco-hpc/guanaco/sim"
)

// solver returns what ED-PIC asks of the group of meshes.
func (s *Series) solver() hdf5.Attributes {
	g, n := s.config.Grid, s.config.Numerics
	var fields, particles []string
	for _, a := range slowestFirst(s.config, func(a sim.Axis) sim.Axis { return a }) {
		for side, wall := range g.Boundary[a] {
			fields = append(fields, [...]string{sim.Wrap: "periodic", sim.Absorb: "open", sim.Reflect: "reflecting"}[wall])
			particles = append(particles, [...]string{sim.Wrap: "periodic", sim.Absorb: "absorbing", sim.Reflect: "reflecting"}[g.ParticleWalls(a)[side]])
		}
	}
	attributes := hdf5.Attributes{
		"fieldSolver":   [...]string{sim.Yee: "Yee", sim.Lehe: "Lehe", sim.CKC: "CK"}[n.Solver],
		"fieldBoundary": fields, "particleBoundary": particles, "currentSmoothing": "none", "chargeCorrection": "none",
	}
	if n.Filter {
		attributes["currentSmoothing"], attributes["currentSmoothingParameters"] = "Binomial", "period=1;numPasses=1;compensator=false"
	}
	return attributes
}

// methods returns what ED-PIC asks of a species.
func (s *Series) methods(species sim.Species) hdf5.Attributes {
	n := s.config.Numerics
	attributes := hdf5.Attributes{
		"particleShape": float64(cmp.Or(n.Shape, 2)), "particleSmoothing": "none", "particleInterpolation": "energyConserving",
		"particlePush":      [...]string{sim.Boris: "Boris", sim.Vay: "Vay", sim.HigueraCary: "other"}[n.Pusher],
		"currentDeposition": "Esirkepov",
	}
	switch {
	case s.sim.Time() < species.FrozenUntil:
		attributes["particlePush"] = "none"
	case n.Pusher == sim.HigueraCary: // which the standard has no name for
		attributes["particlePushParameters"] = "HigueraCary"
	}
	switch {
	case species.Test || s.sim.Time() < species.FrozenUntil:
		attributes["currentDeposition"] = "none"
	case !n.Esirkepov:
		attributes["currentDeposition"], attributes["currentDepositionParameters"] = "other", "EZ"
	}
	if n.ConserveMomentum {
		attributes["particleInterpolation"] = "momentumConserving"
	}
	return attributes
}
