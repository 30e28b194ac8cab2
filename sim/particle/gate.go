package particle

import (
	"math"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
	"github.com/guanaco-hpc/guanaco/sim/shape"
)

// A Plane lies across an axis, at a coordinate of the lab frame in metres.
type Plane struct {
	Axis int
	At   float64
}

// A Gate has push list the particles of a species that cross a plane or leave the box.
type Gate struct {
	species int
	scale   float64
	plane   *Plane // nil for the faces of the box
	list    passages
}

// Passed returns those of the last step, as they were at its end, in no particular order.
// A particle that the window leaves behind is among those of the step after.
func (g *Gate) Passed() Cloud { return g.list }

// NewGate returns one at a plane, or at the faces of the box if that is nil. Its
// particles have their weights times scale.
func (p *Plasma[T]) NewGate(species int, scale float64, plane *Plane) *Gate {
	g := &Gate{species, scale, plane, passages{Length: device.Alloc[int32](p.runner, p.species[species].Name+" gate count", 1)}}
	p.gates = append(p.gates, g)
	return g
}

// openGates empties the gates and gives each room for every particle within a
// step of it, since a push cannot be repeated for want of room. It waits for the device.
func (p *Plasma[T]) openGates() {
	r, t := p.runner, p.tiling()
	for _, g := range p.gates {
		empty := queue.Zero(acc.Part[int32](g.list.Length))
		r.Enqueue(empty)
		p.launch(t, census[T]{t, p.stores[g.species], p.border(g), g.list.Length})
		near := device.Download(r, g.list.Length)
		if r.Enqueue(empty); r.Wait() != nil {
			return
		}
		device.Reserve(r, p.species[g.species].Name+" at a gate", &g.list.Items, int(near[0]))
	}
}

// passages is a list of particles on the device.
type passages struct {
	Items  kernel.View[Particle]
	Length kernel.View[int32] // one element
}

func (l passages) Blocks() int { return l.Items.Len()>>14 + 1 }

func (l passages) Each(b kernel.Block, visit func(Particle)) {
	items := l.Items.In(b)
	for i := range b.Elements(int(l.Length.In(b)[0])) {
		visit(items[i])
	}
}

// A border is where a gate lies at one step.
type border[T kernel.Float] struct {
	// Axis is that of the plane, or -1 for the faces of the box.
	Axis int `kernel:"const"`
	// Period is the number of cells after which the plane repeats, or 0.
	Period int32 `kernel:"const"`
	// The plane is at a place in an assignment cell of the box.
	Cell  int32
	Place T
}

func (p *Plasma[T]) border(g *Gate) border[T] {
	if g.plane == nil {
		return border[T]{Axis: -1}
	}
	const far = 1 << 30
	axis := g.plane.Axis
	at := (g.plane.At-p.grid.Origin[axis])/p.grid.Size[axis] + shape.Shift(p.layout.Order)
	cell := math.Floor(at)
	b := border[T]{Axis: axis, Cell: int32(min(max(cell-float64(p.grid.Window.Corner[axis]), -far), far)), Place: T(at - cell)}
	if p.grid.Periodic[axis] {
		b.Period = int32(p.grid.Cells[axis])
	}
	return b
}

// side returns a number that changes only at the plane, for a place in a cell of the tile. It
// depends on nothing but what is stored, so one step ends on the side on which the next begins.
func (d border[T]) side(t tile, cell int32, place T) int32 {
	beyond := int32(t.origin[d.Axis]) + cell - d.Cell
	if place < d.Place {
		beyond--
	}
	if d.Period == 0 {
		return beyond >> 31
	}
	return (beyond + 2*(leap+1)*d.Period) / d.Period // which rounds down, as the sum is positive
}

// leap is more cells than a particle goes in a step, rounding included.
const leap = 2

// near reports whether a particle in the cells of a tile from first to last may pass in one step.
func (d border[T]) near(t tile, first, last [3]int32) bool {
	for axis := range 3 {
		first[axis], last[axis] = first[axis]-leap, last[axis]+leap
	}
	if d.Axis < 0 {
		return outside(t, first, [3]T{}) || outside(t, last, [3]T{1, 1, 1})
	}
	return d.side(t, first[d.Axis], 0) != d.side(t, last[d.Axis], 1)
}

// census counts the particles that may pass a gate in the next step.
type census[T kernel.Float] struct {
	Tiling tiling
	Store  store[T]
	Border border[T]
	Count  kernel.View[int32]
}

func (k census[T]) Run(b kernel.Block) {
	t := k.Tiling.tile(b.Index())
	if !k.Border.near(t, [3]int32{}, [3]int32{int32(t.size[0]), int32(t.size[1]), int32(t.size[2])}) {
		return
	}
	var count int32
	k.Store.each(b, t, func(cell [3]int32, _ particle[T]) {
		if k.Border.near(t, cell, cell) {
			count++
		}
	})
	kernel.AtomicAdd(&k.Count.In(b)[0], count)
}

// A witness is the gates of one species, as push has them.
type witness[T kernel.Float] interface {
	// see takes a particle that has come to a cell of the tile from a place in another, or the same.
	see(b kernel.Block, t tile, fromCell [3]int32, from [3]T, cell [3]int32, p particle[T])
}

// witness returns nil for a species without gates, which leaves no trace of them in its push.
func (p *Plasma[T]) witness(species int) witness[T] {
	var w witness[T]
	for _, g := range p.gates {
		if g.species == species {
			w = gate[T]{p.border(g), p.describer(species, g.scale), g.list, w}
		}
	}
	return w
}

// A gate is a [Gate] within push, and leads to the next of its species.
type gate[T kernel.Float] struct {
	Border    border[T]
	Describer describer[T]
	List      passages
	Next      witness[T]
}

//nolint:unused // it is called through witness, which the linter misses for a generic type
func (g gate[T]) see(b kernel.Block, t tile, fromCell [3]int32, from [3]T, cell [3]int32, p particle[T]) {
	var passed bool
	if d := g.Border; d.Axis < 0 {
		passed = outside(t, cell, p.place)
	} else {
		passed = d.side(t, fromCell[d.Axis], from[d.Axis]) != d.side(t, cell[d.Axis], p.place[d.Axis])
	}
	if passed {
		g.List.Items.In(b)[kernel.AtomicAdd(&g.List.Length.In(b)[0], 1)] = g.Describer.describe(t, cell, p)
	}
	if g.Next != nil {
		g.Next.see(b, t, fromCell, from, cell, p)
	}
}
