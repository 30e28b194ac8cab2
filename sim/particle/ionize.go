package particle

import (
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/rand"
	"github.com/guanaco-hpc/guanaco/sim/atom"
	"github.com/guanaco-hpc/guanaco/sim/pusher"
)

// ionize decides how many electrons each ion loses in a step, and deposits what
// that takes from E. It leaves the number above pendingShift in the ion's
// freed, and the sum for each bin in Incoming, for [emit].
type ionize[T kernel.Float] struct {
	Tiling  tiling
	Store   store[T]
	Force   force[T] // with a Kick of 1
	Patches patches[T]
	Epoch   int32
	Levels  kernel.View[atom.Level[T]]
	Current bool
	Dice    dice
}

const pendingShift = 16

// dice give the random numbers of one process in one step.
type dice struct{ Seed, Stream uint64 }

// newDice keeps clear of the streams that loading uses. process is below 2¹⁶.
func newDice(seed uint64, step, process int) dice {
	return dice{seed, 1<<63 | uint64(step)<<24 | uint64(process)<<8}
}

// roll returns a particle's bits for one of 256 uses.
func (d dice) roll(use int32, id uint64) rand.Bits { return rand.At(d.Seed, d.Stream|uint64(use), id) }

func (k ionize[T]) Run(b kernel.Block) {
	l, t, pool := k.Tiling.Layout, k.Tiling.tile(b.Index()), k.Store.open(b)
	state, levels := &k.Store.Tiles.In(b)[t.slot], k.Levels.In(b)
	bins, counts := k.Store.bins(b, t), k.Store.Incoming.In(b)[t.slot*l.rows():]
	if state.Count == 0 || pool.stripped(b, bins, len(levels)) {
		return
	}
	fields, sums := k.Force.load(b, k.Tiling.Rings, t), newTileSums[T](b, l, 3)
	var total int32
	for g := range b.Groups(l.rows()) {
		start := l.rowStart(g.Index())
		var count int32
		pool.eachPage(bins, g.Index(), 1, pool.items, func(first, n int) {
			for i := range g.Lanes(n) {
				p := pool.items.get(first + i)
				cell := l.cell(start, p.tag)
				if int(p.freed) == len(levels) || outside(t, cell, p.place) {
					continue
				}
				e, magnetic := fields.at(cell, p.place)
				lost, energy := k.strip(levels, p, e, magnetic)
				if lost == 0 {
					continue
				}
				pool.items.freed[first+i] = p.freed | lost<<pendingShift
				count += lost
				// The bound keeps the quotient finite in a field of 0.
				if work := p.weight * energy; k.Current && work > 0 {
					for c := range 3 {
						sums.spread(b, c, cell, p.place, -e[c]*work/max(e.Dot(e), work))
					}
				}
			}
		})
		counts[g.Index()] = count
		total += count
	}
	if total == 0 {
		return
	}
	state.Counted = k.Epoch
	for c := range 3 {
		sums.fold(b, t, c, -1, c)
	}
	k.Patches.save(b, t, sums, k.Epoch)
}

// stripped reports whether every ion of a tile has lost all its levels.
func (p pool[T]) stripped(b kernel.Block, bins []chain, levels int) bool {
	least, wanted := int32(levels), columns[T]{format: format{Ions: true}, freed: p.items.freed}
	for g := range b.Groups(len(bins)) {
		p.eachPage(bins, g.Index(), 2, wanted, func(first, n int) {
			for i := range g.Lanes(n) {
				least = min(least, p.items.freed[first+i])
			}
		})
	}
	return int(least) == levels
}

// strip returns how many electrons an ion loses in a step, and the energy that
// bound them. Each waits a random time after the last, so the rate equations
// hold for a step of any length. Field and time are those of the ion's frame.
func (k ionize[T]) strip(levels []atom.Level[T], p particle[T], e, b pusher.Vector[T]) (lost int32, energy T) {
	const never = 0x1p-53 // the least chance that the dice resolve
	gamma := pusher.Gamma(p.u)
	own := e.Scale(gamma).Add(p.u.Cross(b)).Add(p.u.Scale(-p.u.Dot(e) / (gamma + 1)))
	field, left := kernel.Sqrt(own.Dot(own)), 1/gamma
	for ; int(p.freed+lost) < len(levels); lost++ {
		level := levels[p.freed+lost]
		if field < level.Threshold {
			rate := level.Rate(field)
			if rate*left < never {
				break
			}
			chance, _ := rand.Uniform[float64](k.Dice.roll(p.freed+lost, p.id))
			if left += kernel.Log1p(-T(chance)) / rate; left <= 0 {
				break
			}
		}
		energy += level.Energy
	}
	return lost, energy
}

// emit adds the electrons that [ionize] has freed to the bins of their ions' rows.
type emit[T kernel.Float] struct {
	Tiling          tiling
	Ions, Electrons store[T]
	// Decided is the epoch of ionize.
	Decided, Epoch int32
}

func (k emit[T]) Run(b kernel.Block) {
	l, t := k.Tiling.Layout, k.Tiling.tile(b.Index())
	state := &k.Ions.Tiles.In(b)[t.slot]
	if state.Counted != k.Decided || state.Done == k.Epoch {
		return
	}
	ions, pool := k.Ions.open(b), k.Electrons.open(b)
	bins, counts := k.Electrons.bins(b, t), k.Ions.Incoming.In(b)[t.slot*l.rows():]
	pages, incoming := pool.needs(b, bins, counts, l.rows())
	if !pool.claim(pages, sending) {
		return
	}
	for g := range b.Groups(l.rows()) {
		if row := g.Index(); counts[row] > 0 {
			bin, born := bins[row], newList[T](b, k.Electrons.Format, ions.page)
			for at := k.Ions.Bins.In(b)[t.slot*l.rows()+row].begin(); at.left > 0; at = ions.next(at) {
				first, n := ions.span(at)
				for k.collect(g, ions, first, n, born) {
					bin = pool.drain(g, bin, born, 1)
				}
			}
			bins[row] = bin
		}
	}
	k.Electrons.Tiles.In(b)[t.slot].Count += int32(incoming)
	state.Done = k.Epoch
	pool.release(pages)
}

// collect takes one electron from each of n ions that has any pending, and reports whether one had.
func (k emit[T]) collect(g kernel.Group, ions pool[T], first, n int, born list[T]) bool {
	for i := range g.Lanes(n) {
		if p := ions.items.get(first + i); p.freed>>pendingShift != 0 {
			ions.items.freed[first+i] = p.freed + 1 - 1<<pendingShift
			p.id, p.freed = electronID(k.Ions.Species, p.freed&(1<<pendingShift-1), p.id), 0
			born.add(p)
		}
	}
	return born.size() > 0
}

// The limits that keep the ids of freed electrons apart, from each other and from those that are loaded.
const (
	MaxIonSpecies = 1 << 6 // the place of an ionizing species among all
	MaxLevels     = 1 << 7
)

func electronID(species int, level int32, ion uint64) uint64 {
	const ionBits = 50
	return 1<<63 | uint64(species*MaxLevels+int(level))<<ionBits | ion&(1<<ionBits-1)
}
