package diagnostic

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/rand"
	"github.com/guanaco-hpc/guanaco/sim/particle"
)

// firstRoom is how many particles a pick expects before it knows.
const firstRoom = 1024

// Particles brings the selection to the host of rank 0, in the order of ID, position and momentum.
func (s Selection) Particles(ctx context.Context) ([]particle.Particle, error) {
	for room := firstRoom; ; {
		picked, n, err := s.pick(ctx, pick{Chance: 1}, room)
		if err == nil {
			n, err = s.reduce(comm.Max, n)
		}
		if err != nil {
			return nil, err
		}
		if n <= room {
			return s.gather(picked)
		}
		room = n
	}
}

// Tracks follows particles of a species that keeps IDs. Checkpoints can hold it as a value.
type Tracks struct {
	// IDs are those that have joined, in order. All ranks have the same.
	IDs []uint64
}

// Follow lets particles of the selection join until most have, picked at random
// if there are too many. It returns those of the selection's cloud that have ever
// joined, whether they still pass its filter or not, in the order of their IDs, on rank 0.
func (t *Tracks) Follow(ctx context.Context, s Selection, most int) ([]particle.Particle, error) {
	wanted := max(most-len(t.IDs), 0)
	k, spare := pick{Known: t.IDs, Chance: float64(min(wanted, 1))}, 4*wanted+firstRoom
	var picked []particle.Particle
	for {
		var n int
		var err error
		if picked, n, err = s.pick(ctx, k, len(t.IDs)+spare); err == nil {
			n, err = s.reduce(comm.Sum, n)
		}
		if err != nil {
			return nil, err
		}
		if n <= len(t.IDs)+spare {
			break
		}
		// Aiming at half the room leaves neither too many nor too few, by a wide margin.
		k.Chance *= float64(spare/2) / float64(n-len(t.IDs))
	}
	picked, err := s.gather(picked)
	if err != nil {
		return nil, err
	}
	var joining []uint64
	for _, p := range picked {
		if !contains(t.IDs, p.ID) {
			joining = append(joining, p.ID)
		}
	}
	slices.SortStableFunc(joining, func(a, b uint64) int { return cmp.Compare(lot(a), lot(b)) })
	if joining, err = comm.Broadcast(s.sim.Comm(), 0, joining[:min(wanted, len(joining))]); err != nil {
		return nil, err
	}
	t.IDs = append(t.IDs, joining...)
	slices.Sort(t.IDs)
	return slices.DeleteFunc(picked, func(p particle.Particle) bool { return !contains(t.IDs, p.ID) }), nil
}

// pick returns how many of this rank's particles k picks, and as many of them as there is room for.
func (s Selection) pick(ctx context.Context, k pick, room int) ([]particle.Particle, int, error) {
	k.Set, k.Picked, k.Count = s.set, make([]particle.Particle, room), make([]int32, 1)
	err := s.sim.Launch(ctx, s.set.Cloud.Blocks(), k)
	n := int(k.Count[0])
	return k.Picked[:min(n, room)], n, err
}

func (s Selection) reduce(op comm.Op, n int) (int, error) {
	all := []int{n}
	err := comm.AllReduce(s.sim.Comm(), op, all)
	return all[0], err
}

// gather returns what all ranks have picked on rank 0, in an order that does not depend on how they store it.
func (s Selection) gather(picked []particle.Particle) ([]particle.Particle, error) {
	ranks, err := comm.Gather(s.sim.Comm(), 0, picked)
	all := slices.Concat(ranks...)
	slices.SortFunc(all, func(a, b particle.Particle) int {
		if a.ID != b.ID {
			return cmp.Compare(a.ID, b.ID)
		}
		return cmp.Or(slices.Compare(a.Position[:], b.Position[:]), slices.Compare(a.Momentum[:], b.Momentum[:]), cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Charge, b.Charge))
	})
	return all, err
}

// lot returns a number from 0 up to 1 that depends only on an ID, and looks random.
func lot(id uint64) float64 {
	u, _ := rand.Uniform[float64](rand.At(0, math.MaxUint64, id))
	return u
}

// contains searches a sorted list. Kernels may call it.
func contains(ids []uint64, id uint64) bool {
	lo, hi := 0, len(ids)
	for lo < hi {
		if middle := (lo + hi) >> 1; ids[middle] < id {
			lo = middle + 1
		} else {
			hi = middle
		}
	}
	return lo < len(ids) && ids[lo] == id
}

// pick lists the particles that are known, and each other of the set by chance. It counts those without room too.
type pick struct {
	Set    set
	Known  []uint64
	Chance float64
	Picked []particle.Particle
	Count  []int32
}

func (k pick) Run(b kernel.Block) {
	k.Set.Cloud.Each(b, func(p particle.Particle) {
		if contains(k.Known, p.ID) || k.Chance > 0 && k.Set.has(p) && lot(p.ID) < k.Chance {
			if i := int(kernel.AtomicAdd(&k.Count[0], 1)); i < len(k.Picked) {
				k.Picked[i] = p
			}
		}
	})
}
