package particle

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/coulomb"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// A Collision is that of two species, or of one with itself. They must keep ids.
type Collision struct {
	A, B int
	Law  coulomb.Law
}

// MaxCollisions is the number of them that have random numbers of their own.
const MaxCollisions = 1 << 15

// A Collider scatters the particles of a plasma off each other.
type Collider[T kernel.Float] struct {
	plasma     *Plasma[T]
	collisions []Collision
	scratch    scratch
}

// NewCollider returns one that does nothing if there are no collisions.
func NewCollider[T kernel.Float](p *Plasma[T], collisions []Collision) *Collider[T] {
	return &Collider[T]{p, collisions, scratch{Used: device.Alloc[int64](p.runner, "shuffled counts", min(len(collisions), 1))}}
}

// Step applies each collision in turn, for the length of one step.
func (c *Collider[T]) Step(step int) {
	p := c.plasma
	for i, pair := range c.collisions {
		room := p.stores[pair.A].U[0].Len()
		if pair.B != pair.A {
			room += p.stores[pair.B].U[0].Len()
		}
		if s := &c.scratch; room > s.Order.Len() {
			device.Move(p.runner, "shuffled order", &s.Order, room, 0, 0, 0)
			device.Move(p.runner, "shuffled buckets", &s.Ends, room, 0, 0, 0)
			device.Move(p.runner, "shuffled keys", &s.Keys, room, 0, 0, 0)
		}
		device.Set(p.runner, c.scratch.Used, 0, []int64{0})
		k := c.collide(i, step)
		p.launch(k.Tiling, k)
	}
}

// Kernels returns those of [Collider.Step].
func (c *Collider[T]) Kernels() []kernel.Kernel {
	var kernels []kernel.Kernel
	for i := range c.collisions {
		kernels = append(kernels, c.collide(i, 0))
	}
	return kernels
}

func (c *Collider[T]) collide(i, step int) collide[T] {
	p, pair := c.plasma, c.collisions[i]
	side := func(species int) party[T] {
		return party[T]{p.stores[species], p.species[species].Charge, p.species[species].Mass}
	}
	k := collide[T]{
		Tiling: p.tiling(), A: side(pair.A), Alike: pair.A == pair.B, Law: pair.Law, Scratch: c.scratch,
		Dice: newDice(p.species[pair.A].Source.Seed, step, MaxIonSpecies+i),
	}
	if !k.Alike {
		k.B = side(pair.B)
	}
	return k
}
