package sim

import (
	"math"

	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/profile"
)

// A Beam is a [Species.Density] that gets no background. It starts with its own
// field: that of a rigid bunch with the mean momentum at its centre.
type Beam = profile.Gaussian

// A Table is a [Species.Density] given by samples. [profile.Read] makes one from text.
type Table = profile.Table

// beam returns the species' Beam, and whether it has one that makes a field.
func (s Species) beam() (Beam, bool) {
	b, ok := s.Density.(Beam)
	return b, ok && !s.Test && s.Charge != 0
}

// course returns the axis along which a beam moves most, its momentum along
// that, and the largest one across.
func (s Species) course(b Beam) (axis int, along, across float64) {
	for a, f := range s.Momentum {
		if f == nil {
			continue
		}
		u := f.At(b.Centre[X], b.Centre[Y], b.Centre[Z])
		if !(math.Abs(u) <= math.Abs(along)) {
			axis, along, u = a, u, along
		}
		across = max(across, math.Abs(u))
	}
	return axis, along, across
}

func (c Config) validateBeam(check *checker, s Species) {
	b, ok := s.Density.(Beam)
	if !ok {
		return
	}
	// A beam must have so many times its size inside the box, and keep to its axis within so many rad.
	const room, straight = 3, 0.01
	key := "species." + s.Name + "."
	for a, cell := range c.Grid.CellSize {
		lo := c.Grid.Corner()[a]
		hi := lo + float64(c.Grid.Cells[a])*cell
		check.require(b.Size[a] >= cell/2, key+"beam.size", "is %g m along %v; it must be at least half a cell, %g m", b.Size[a], Axis(a), cell/2)
		check.require(b.Centre[a]-room*b.Size[a] >= lo && b.Centre[a]+room*b.Size[a] <= hi, key+"beam.center",
			"is %g m along %v; %d times beam.size on each side must lie in the box, from %g to %g m", b.Centre[a], Axis(a), room, lo, hi)
	}
	check.positive(key+"beam", b.Peak)
	if _, charged := s.beam(); charged {
		_, along, across := s.course(b)
		check.require(across <= straight*math.Abs(along), key+"momentum", "must lie along one axis at the centre of a beam, within %g rad", straight)
		check.require(s.FrozenUntil == 0 || along == 0, key+"frozen_until", "is not for a moving beam, whose field would leave without it")
	}
}

// addBeamFields adds the field of each beam that has been loaded, and reports whether there is one.
func (r *run[T]) addBeamFields() (added bool) {
	for i, s := range r.config.Species {
		b, ok := s.beam()
		if !ok {
			continue
		}
		r.depositCharge(r.filter, r.grid.Whole(), func(to grid.Array[T], box grid.Box) { r.plasma.AddChargeOf(i, to, r.fields.Array, box) })
		axis, u, _ := s.course(b)
		r.fields.AddMoving(axis, u)
		added = true
	}
	return added
}
