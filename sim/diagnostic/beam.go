package diagnostic

import (
	"context"
	"math"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/particle"
)

// A Spread is the weighted mean of a quantity, and its root mean square about that.
type Spread struct{ Mean, RMS float64 }

// A Beam sums up some particles. Without any, it is all zeros.
type Beam struct {
	// Count is of macro particles, and Weight of real ones.
	Count  int
	Weight float64
	// Charge is in C. Like Weight, it is per metre in a box of two axes and per square metre in a box of one.
	Charge float64
	// Energy is kinetic, in eV.
	Energy             Spread
	Position, Momentum [3]Spread
	// Emittance is the normalised one, √(⟨x²⟩⟨u²⟩ − ⟨xu⟩²) about the means, in m.
	Emittance [3]float64
}

// Beam measures the selection. It finds the means first and then the moments
// about them, so that a narrow beam far down the lab loses no digits.
func (s Selection) Beam(ctx context.Context) (Beam, error) {
	k := moments{Set: s.set, Partial: make([]sums, s.set.Cloud.Blocks())}
	var beam Beam
	for range 2 {
		if err := s.sim.Launch(ctx, len(k.Partial), k); err != nil {
			return Beam{}, err
		}
		total, err := combine(s.sim.Comm(), sums{}, k.Partial, (*sums).add)
		if err != nil {
			return Beam{}, err
		}
		w := total.Weight
		if w == 0 {
			return Beam{Count: int(total.Count)}, nil
		}
		beam = Beam{Count: int(total.Count), Weight: w, Charge: sim.ElementaryCharge * total.Charge, Energy: total.Energy.spread(k.Energy, w)}
		k.Energy = beam.Energy.Mean
		for axis, a := range []phaseSums{total.X, total.Y, total.Z} {
			x, u := a.Position.spread(k.Position[axis], w), a.Momentum.spread(k.Momentum[axis], w)
			area, covariance := x.RMS*u.RMS, a.Product/w-a.Position.First/w*a.Momentum.First/w
			beam.Position[axis], beam.Momentum[axis], beam.Emittance[axis] = x, u, math.Sqrt(max(area*area-covariance*covariance, 0))
			k.Position[axis], k.Momentum[axis] = x.Mean, u.Mean
		}
	}
	return beam, nil
}

// powerSums are the weighted sums of a quantity and of its square.
type powerSums struct{ First, Second float64 }

func powers(v, weight float64) powerSums { return powerSums{weight * v, weight * v * v} }

func (s *powerSums) add(more powerSums) {
	s.First += more.First
	s.Second += more.Second
}

// spread takes sums about a centre, and their total weight.
func (s powerSums) spread(centre, weight float64) Spread {
	mean := s.First / weight
	return Spread{centre + mean, math.Sqrt(max(s.Second/weight-mean*mean, 0))}
}

type phaseSums struct {
	Position, Momentum powerSums
	Product            float64
}

func (s *phaseSums) add(more phaseSums) {
	s.Position.add(more.Position)
	s.Momentum.add(more.Momentum)
	s.Product += more.Product
}

// sums has no arrays, since only a variable or its field is a reduction.
type sums struct {
	Count          int64
	Weight, Charge float64
	Energy         powerSums
	X, Y, Z        phaseSums
}

func (s *sums) add(more sums) {
	s.Count += more.Count
	s.Weight += more.Weight
	s.Charge += more.Charge
	s.Energy.add(more.Energy)
	s.X.add(more.X)
	s.Y.add(more.Y)
	s.Z.add(more.Z)
}

// moments sums each block's particles about a centre.
type moments struct {
	Set                set
	Energy             float64
	Position, Momentum [3]float64
	Partial            []sums
}

func (k moments) Run(b kernel.Block) {
	var total sums
	k.Set.each(b, func(p particle.Particle) {
		w := p.Weight
		along := func(axis int) phaseSums {
			x, u := p.Position[axis]-k.Position[axis], p.Momentum[axis]-k.Momentum[axis]
			return phaseSums{powers(x, w), powers(u, w), w * x * u}
		}
		total.add(sums{1, w, w * p.Charge, powers(k.Set.energy(p)-k.Energy, w), along(0), along(1), along(2)})
	})
	k.Partial[b.Index()] = total
}
