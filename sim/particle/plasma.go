package particle

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// A Species is one kind of particle.
type Species struct {
	Name string
	// Charge and Mass are in units of the positron's.
	Charge, Mass float64
	Source       Source
	// EvenDensity, unless 0, is the density at which every particle loads. Their one weight is then not stored.
	EvenDensity float64
	IDs         bool
	// FrozenSteps is the number of steps in which it neither moves nor makes a current.
	FrozenSteps int
	// Test particles deposit neither charge nor current.
	Test bool
	// Ionization is nil for a species whose charge stays as it is.
	Ionization *Ionization
}

// A Plasma is the particles of one rank. All ranks call its methods together.
type Plasma[T kernel.Float] struct {
	runner    *device.Runner
	grid      *grid.Grid
	layout    layout
	species   []Species
	stores    []store[T]
	tables    []table
	statuses  kernel.View[status]
	patches   patches[T]
	gates     []*Gate
	epoch     int32
	migration migration
	// pushed is this rank's share of what Pushed still lacks.
	pushed int64

	// Steps counts the steps taken.
	Steps int
	// Pushed counts every step of every particle, up to the last [Plasma.Agree].
	Pushed int64
	// Peak is the highest density loaded, as a [Source] gave it. Until then it is this rank's.
	Peak float64
}

// NewPlasma returns empty species.
func NewPlasma[T kernel.Float](r *device.Runner, g *grid.Grid, m Methods, species []Species) *Plasma[T] {
	return newPlasma[T](r, g, newLayout(g, m, int(unsafe.Sizeof(T(0))), r.Properties()), species)
}

func newPlasma[T kernel.Float](r *device.Runner, g *grid.Grid, l layout, species []Species) *Plasma[T] {
	p := &Plasma[T]{runner: r, grid: g, layout: l, species: species, statuses: device.Alloc[status](r, "pool statuses", len(species))}
	for i, s := range species {
		f := format{Dims: g.Dims, IDs: s.IDs, Ions: s.Ionization != nil, Page: l.pageSize(s.Source.PerCell)}
		f.Words, f.Even = travellerWords[T](f), s.EvenDensity != 0
		p.tables = append(p.tables, newTable(r, s))
		p.stores = append(p.stores, store[T]{Format: f, Even: T(s.Source.weight(s.EvenDensity)), Statuses: p.statuses, Species: i})
	}
	p.allocateTiles()
	p.migration = newMigration(r, g, len(species))
	p.keep()
	return p
}

// allocateTiles gives the plasma empty tiles for the rank's cells.
func (p *Plasma[T]) allocateTiles() {
	r, l, tiles := p.runner, p.layout, p.tiling().Span.Count()
	for i := range p.stores {
		s, name := &p.stores[i], p.species[i].Name
		s.Bins, s.Incoming = device.Alloc[chain](r, name+" bins", tiles*l.rows()), device.Alloc[int32](r, name+" incoming", tiles*l.rows())
		s.Outboxes, s.Tiles = device.Alloc[chain](r, name+" outboxes", tiles*2*l.Groups), device.Alloc[tileState](r, name+" tiles", tiles)
	}
	if len(p.species) > 0 {
		p.patches = patches[T]{device.Alloc[T](r, "patches", tiles*3*l.depositPatch().count()), device.Alloc[int32](r, "patch epochs", tiles)}
	}
}

func (p *Plasma[T]) tiling() tiling { return newTiling(p.layout, p.grid) }

func (p *Plasma[T]) launch(t tiling, k kernel.Kernel) {
	if n := t.Span.Count(); n > 0 {
		p.runner.Enqueue(queue.Blocks(n, k))
	}
}

// Agree brings Pushed and Peak up to date.
func (p *Plasma[T]) Agree() {
	device.Reduce(p.runner, comm.Sum, &p.pushed)
	device.Reduce(p.runner, comm.Max, &p.Peak)
	p.Pushed, p.pushed = p.Pushed+p.pushed, 0
}

// Load fills a box of cells from each species' source. It waits for the device.
// A formula that gives an impossible value makes a [*FormulaError].
func (p *Plasma[T]) Load(box grid.Box) error {
	return p.complete(true, func() {
		for i, s := range p.species {
			if box := s.Source.narrow(p.grid, box); s.Source.Density != nil && box.Count() > 0 {
				t := p.tiling().around(box, 1)
				p.launch(t, p.load(t, i, box))
			}
		}
	})
}

// Step moves every particle by one step through fields, whose parts are E and B
// at the time of the places. It waits for the device. If the window slides after
// it, particles go to the ranks that will have them then. [Plasma.Expect] and
// [Plasma.Admit] bring those of other ranks here.
func (p *Plasma[T]) Step(fields grid.Array[T], slides bool) error {
	p.openGates()
	t, w := p.tiling(), p.grid.Window
	if home := &t.Rings[w.Axis].Home; slides {
		home[0], home[1] = home[0]+w.Sign, home[1]+w.Sign
	}
	active := make([]tiling, len(p.species))
	for i := range active {
		active[i] = p.active(t, i)
	}
	err := p.complete(false, func() {
		for i, t := range active {
			p.launch(t, p.push(t, i, fields))
			p.launch(t, p.deliver(t, i))
		}
	})
	if p.Steps++; err == nil {
		p.sendOff(active)
	}
	return err
}

// TakeCurrent takes the current of the last step from E, the first parts of
// fields. shares has, for each axis, the share of the current that acts at each
// plane of nodes, or is empty. Like every deposit, it puts what belongs to other ranks in the guards.
func (p *Plasma[T]) TakeCurrent(fields grid.Array[T], shares [3]kernel.View[T]) {
	if len(p.species) > 0 {
		k := p.current(fields)
		k.Shares = shares
		p.launch(k.Tiling, k)
	}
}

// complete starts an epoch, and repeats its launches with more pages until no tile is short of them.
func (p *Plasma[T]) complete(loading bool, launch func()) error {
	p.epoch++
	for short := len(p.species) > 0; short; {
		launch()
		statuses := device.Download(p.runner, p.statuses)
		for i := range p.stores {
			p.settle(i, 0, 0)
		}
		if err := p.runner.Wait(); err != nil {
			return err
		}
		short = false
		for i, s := range statuses {
			if s.Invalid != 0 {
				return p.species[i].Source.explain(i, p.grid, int(^s.Invalid))
			}
			if p.Peak = max(p.Peak, s.Peak); !p.frozen(i) {
				p.pushed += s.Pushed
			}
			largest := int(max(s.Short[sending], s.Short[receiving]))
			if largest == 0 {
				continue
			}
			more := 2 * largest
			if loading {
				// What a load wants is exact. An eighth more is room for a warm plasma to
				// spread, and on a CPU takes no memory until it is used.
				more += int(s.Wanted + s.Wanted/8)
			}
			p.grow(i, more)
			short = true
		}
	}
	return nil
}

func (p *Plasma[T]) settle(species, first, last int) {
	s := p.stores[species]
	p.runner.Enqueue(queue.Blocks(1, settle{s.Stack, s.Returned, s.Statuses, species, first, last}))
}

// grow adds at least the given number of pages to a pool. Only one attribute
// at a time exists twice.
func (p *Plasma[T]) grow(species, more int) {
	r, s := p.runner, &p.stores[species]
	old, limit := max(s.Links.Len(), 1), math.MaxInt32/s.Format.Page
	if old+more > limit {
		r.Fail(fmt.Errorf("a species needs room for %d particles, and one device holds %d: %w",
			(old+more)*s.Format.Page, math.MaxInt32, acc.ErrOutOfMemory))
		return
	}
	pages := min(old+max(more, old/4), limit)
	for _, a := range p.attributes(species) {
		a.grow(pages * s.Format.Page)
	}
	name := p.species[species].Name
	device.Grow(r, name+" page links", &s.Links, pages)
	device.Grow(r, name+" free pages", &s.Stack, pages)
	device.Move(r, name+" returned pages", &s.Returned, pages, 0, 0, 0)
	p.settle(species, old, pages)
}

// AddCharge adds the charge density of every species to the first part of target, in a box of nodes.
func (p *Plasma[T]) AddCharge(target, fields grid.Array[T], box grid.Box) {
	t := p.beginSurvey(box)
	for i, s := range p.species {
		p.launch(t, p.survey(t, i, fields, s.deposited()))
	}
	p.endSurvey(target, box)
}

// AddChargeOf is [Plasma.AddCharge] for one species.
func (p *Plasma[T]) AddChargeOf(species int, target, fields grid.Array[T], box grid.Box) {
	t := p.beginSurvey(box)
	p.launch(t, p.survey(t, species, fields, p.species[species].deposited()))
	p.endSurvey(target, box)
}

// AddDensity is [Plasma.AddCharge] for the number density of one species.
func (p *Plasma[T]) AddDensity(species int, target, fields grid.Array[T], box grid.Box) {
	t := p.beginSurvey(box)
	k := p.survey(t, species, fields, 1)
	k.Image, k.Freed = 1, 0
	p.launch(t, k)
	p.endSurvey(target, box)
}

// Measure is [Plasma.AddCharge] for every node. It also waits for the device and
// tallies each species, with its momenta brought to the time of the fields.
func (p *Plasma[T]) Measure(target, fields grid.Array[T]) ([]Tally, error) {
	t := p.beginSurvey(p.grid.Whole())
	tallies := make([]Tally, len(p.species))
	for i, s := range p.species {
		k := p.survey(t, i, fields, s.deposited())
		k.Tallies = device.Alloc[Tally](p.runner, s.Name+" tallies", t.Span.Count())
		p.launch(t, k)
		partial := device.Download(p.runner, k.Tallies)
		device.Free(p.runner, k.Tallies)
		if err := p.runner.Wait(); err != nil {
			return nil, err
		}
		for _, tile := range partial {
			tallies[i] = Tally{tallies[i].Kinetic + tile.Kinetic, tallies[i].Count + tile.Count}
		}
		device.Reduce(p.runner, comm.Sum, &tallies[i].Kinetic)
		device.Reduce(p.runner, comm.Sum, &tallies[i].Count)
	}
	p.endSurvey(target, p.grid.Whole())
	return tallies, nil
}

// beginSurvey starts an epoch and returns the tiles whose particles touch a box of nodes.
func (p *Plasma[T]) beginSurvey(box grid.Box) tiling {
	p.epoch++
	return p.tiling().around(box, p.grid.Guard)
}

func (p *Plasma[T]) endSurvey(target grid.Array[T], box grid.Box) {
	if len(p.species) > 0 {
		k := p.charge(target, box)
		p.launch(k.Tiling, k)
	}
}

// Kernels returns those of [Plasma.Step], [Plasma.Load] and [Plasma.Measure].
func (p *Plasma[T]) Kernels(fields grid.Array[T]) []kernel.Kernel {
	if len(p.species) == 0 {
		return nil
	}
	t := p.tiling()
	var kernels []kernel.Kernel
	for i, s := range p.species {
		kernels = append(kernels, p.push(t, i, fields), p.deliver(t, i), p.survey(t, i, fields, s.Charge))
		if s.Source.Density != nil {
			kernels = append(kernels, p.load(t, i, p.grid.Whole()))
		}
		if store := p.stores[i]; p.migration.neighbours != nil {
			kernels = append(kernels, emigrate[T]{Tiling: t, Store: store}, enlist[T]{Tiling: t, Store: store}, admit[T]{Tiling: t, Store: store})
		}
	}
	return append(kernels, p.current(fields), p.charge(fields, p.grid.Whole()), settle{})
}

func (p *Plasma[T]) load(t tiling, species int, box grid.Box) load[T] {
	lines := 1 << (p.layout.overhang() * (p.grid.Dims - 1))
	k := load[T]{t, p.stores[species], p.species[species].Source, newFrame(p.grid), box, p.epoch, lines, p.tables[species]}
	if k.Table.Counts != [3]int{} {
		k.Source.Density = nil // its samples are in the host's memory
	}
	return k
}

func (p *Plasma[T]) force(species int, fields grid.Array[T], steps float64) force[T] {
	s := p.species[species]
	f := force[T]{Fields: fields, Kick: T(steps * s.Charge / s.Mass / 2), Charge: T(s.deposited()), Ions: s.Ionization != nil}
	if f.Ions {
		f.Kick = T(steps / s.Mass / 2)
	}
	return f
}

func (p *Plasma[T]) push(t tiling, species int, fields grid.Array[T]) push[T] {
	c := p.grid.Courant
	k := push[T]{
		t, p.stores[species], p.force(species, fields, p.lag(species)+0.5), p.patches, p.epoch,
		[3]T{T(c[0]), T(c[1]), T(c[2])}, p.layout.local(p.species[species].Source.PerCell), p.witness(species),
	}
	if p.frozen(species) {
		k.Force.Kick, k.Courant = 0, [3]T{}
	}
	return k
}

func (p *Plasma[T]) deliver(t tiling, species int) deliver[T] {
	return deliver[T]{t, p.stores[species], p.epoch, p.layout.directions() * p.layout.Groups}
}

// current returns the kernel that takes the patches' current from E.
func (p *Plasma[T]) current(fields grid.Array[T]) collect[T] {
	k, c := p.charge(fields, p.grid.Whole()), p.grid.Courant
	k.Parts, k.Scale = 3, [3]T{T(-1 / c[0]), T(-1 / c[1]), T(-1 / c[2])}
	return k
}

// charge returns the kernel that adds the patches' charge to target.
func (p *Plasma[T]) charge(target grid.Array[T], box grid.Box) collect[T] {
	box = p.grid.Touched(box)
	t := p.tiling().over(box)
	if box.Count() == 0 {
		t.Span = grid.Box{}
	}
	return collect[T]{Tiling: t, Patches: p.patches, Epoch: p.epoch, Parts: 1, Target: target, Scale: [3]T{1}, Box: box, Reach: t.reach()}
}

func (p *Plasma[T]) survey(t tiling, species int, fields grid.Array[T], charge float64) survey[T] {
	return survey[T]{Tiling: t, Store: p.stores[species], Force: p.force(species, fields, p.lag(species)), Patches: p.patches, Epoch: p.epoch, Charge: T(charge), Freed: 1, Image: -1}
}
