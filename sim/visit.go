package sim

import (
	"context"
	"fmt"
	"math"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
	"github.com/guanaco-hpc/guanaco/sim/field"
	"github.com/guanaco-hpc/guanaco/sim/particle"
)

// Cloud returns this rank's particles of a species at the present step, for a kernel
// that is given to [Simulation.Launch].
func (s *Simulation) Cloud(species string) (particle.Cloud, error) {
	i, err := s.find(species)
	if err != nil {
		return nil, err
	}
	return s.engine.cloud(i), nil
}

// Probe returns this rank's fields at the present step, in V/m and T, for a
// kernel that is given to [Simulation.Launch].
func (s *Simulation) Probe() field.Probe { return s.engine.probe() }

// Launch runs a kernel of the caller's on the run's device, and waits for it. A
// fault in the kernel ends the run.
func (s *Simulation) Launch(ctx context.Context, blocks int, k kernel.Kernel) error {
	if err := s.ended(ctx); err != nil {
		return err
	}
	s.runner.Enqueue(queue.Blocks(blocks, k))
	return s.finish(nil)
}

// WatchExits returns a gate that has, after each step, the particles of a
// species that left the box in it. It lasts as long as the run.
func (s *Simulation) WatchExits(species string) (*particle.Gate, error) { return s.watch(species, nil) }

// WatchPlane is [Simulation.WatchExits] for the particles that cross a plane,
// either way. It lies across an axis, at a coordinate of the lab frame in m.
func (s *Simulation) WatchPlane(species string, axis Axis, at float64) (*particle.Gate, error) {
	g := s.config.Grid
	if axis < X || int(axis) >= len(g.Cells) || math.IsNaN(at) {
		return nil, fmt.Errorf("a box of %d axes has no plane across axis %d at %g m", len(g.Cells), int(axis), at)
	}
	if g.ParticleWalls(axis) == Periodic {
		corner := g.Corner()[axis]
		at = corner + math.Mod(at-corner, float64(g.Cells[axis])*g.CellSize[axis])
	}
	return s.watch(species, &particle.Plane{Axis: int(axis), At: at})
}

func (s *Simulation) watch(species string, plane *particle.Plane) (*particle.Gate, error) {
	i, err := s.find(species)
	if err != nil {
		return nil, err
	}
	return s.engine.gate(i, plane), s.finish(nil)
}

// A visitable engine gives kernels of the caller's their handles.
type visitable interface {
	cloud(species int) particle.Cloud
	probe() field.Probe
	gate(species int, plane *particle.Plane) *particle.Gate
}

func (r *run[T]) cloud(species int) particle.Cloud { return r.plasma.Cloud(species, r.weightUnit()) }

func (r *run[T]) probe() field.Probe { return r.fields.Probe(r.unit(Ex), r.unit(Bx)) }

func (r *run[T]) gate(species int, plane *particle.Plane) *particle.Gate {
	return r.plasma.NewGate(species, r.weightUnit(), plane)
}
