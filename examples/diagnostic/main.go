// Diagnostic builds a run with package sim, and measures it with a kernel of its own.
//
// A cold plasma is set swinging. The kernel sums the power q v·E that the field
// gives the electrons, which swings at twice the plasma frequency.
//
// It runs on the ranks of an MPI launcher, or with -ranks on so many in one process.
package main

import (
	"context"
	"embed"
	"flag"
	"fmt"
	"log"
	"math"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm"
	_ "github.com/guanaco-hpc/guanaco/comm/mpi"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/field"
	"github.com/guanaco-hpc/guanaco/sim/formula"
	"github.com/guanaco-hpc/guanaco/sim/particle"
	"github.com/guanaco-hpc/guanaco/sim/pusher"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

// Power sums q v·E over each block's particles, with q in e and v in c.
type Power struct {
	Particles particle.Cloud
	Fields    field.Probe
	Sums      []float64 // one for each block, so that their order is fixed
}

func (k Power) Run(b kernel.Block) {
	var sum float64
	k.Particles.Each(b, func(p particle.Particle) {
		e, _, _ := k.Fields.At(b, p.Position)
		u := pusher.Vector[float64](p.Momentum)
		sum += p.Weight * p.Charge * u.Dot(e) / pusher.Gamma(u) // a reduction
	})
	k.Sums[b.Index()] = sum
}

// power returns what the field gives a species, in W/m².
func power(ctx context.Context, s *sim.Simulation, species string) (float64, error) {
	cloud, err := s.Cloud(species)
	if err != nil {
		return 0, err
	}
	k := Power{cloud, s.Probe(), make([]float64, cloud.Blocks())}
	if err := s.Launch(ctx, cloud.Blocks(), k); err != nil {
		return 0, err
	}
	total := []float64{0}
	for _, sum := range k.Sums {
		total[0] += sum
	}
	err = comm.AllReduce(s.Comm(), comm.Sum, total) // the cloud has only this rank's particles
	return sim.ElementaryCharge * sim.SpeedOfLight * total[0], err
}

const (
	density        = 1e25 // m⁻³
	length         = 6.4e-6
	swing          = 0.01 // the peak of u
	stepsPerPeriod = 800
)

var omega = sim.ElementaryCharge * math.Sqrt(density/(sim.Permittivity*sim.ElectronMass))

// measure returns the power at each eighth of half a plasma period.
func measure(ctx context.Context, ranks *comm.Comm) ([]float64, error) {
	dev, err := acc.Default()
	if err != nil {
		return nil, err
	}
	s, err := sim.New(ctx, dev, sim.Config{
		Grid: sim.Grid{Cells: []int{128}, CellSize: []float64{length / 128}, Boundary: []sim.Boundary{sim.Periodic}},
		Time: sim.Time{Dt: 2 * math.Pi / omega / stepsPerPeriod},
		Species: []sim.Species{{
			Name: "e", Mass: sim.ElectronMass, Charge: -sim.ElementaryCharge,
			Density: formula.Constant(density), Lattice: []int{8},
			Momentum: [3]sim.Formula{formula.MustParse(fmt.Sprintf("%g * sin(2 * pi * x / %g)", swing, length))},
		}},
	}, sim.WithRanks(ranks, nil))
	if err != nil {
		return nil, err
	}
	defer s.Close()
	powers := make([]float64, 8)
	for i := range powers {
		if err := s.Advance(ctx, stepsPerPeriod/16); err != nil {
			return nil, err
		}
		if powers[i], err = power(ctx, s, "e"); err != nil {
			return nil, err
		}
	}
	return powers, nil
}

func main() {
	n := flag.Int("ranks", 0, "how many ranks share the box")
	flag.Parse()
	err := comm.Run(context.Background(), *n, func(ctx context.Context, ranks *comm.Comm) error {
		powers, err := measure(ctx, ranks)
		if ranks.Rank() == 0 {
			for i, p := range powers {
				fmt.Printf("%d/16 of a period: %+.3g W/m²\n", i+1, p)
			}
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
}
