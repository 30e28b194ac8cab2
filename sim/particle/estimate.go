package particle

import (
	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// Estimate returns how many bytes the pool of a species takes with so many
// particles in each of so many cells. A pool that fills gradually takes more.
func (p *Plasma[T]) Estimate(species int, cells, perCell float64, gradually bool) int64 {
	particles, page := cells*perCell, float64(p.stores[species].Format.Page)
	bins := cells / float64(min(p.layout.Tile[0], p.grid.Own().Size()[0]))
	// Half a page of each bin is empty, and the pool has an eighth to spare.
	room := max(particles+bins*page/2, bins*page) * 9 / 8
	const pageLists = 3 * 4 // Links, Stack and Returned
	each, widest := pageLists/page, 0
	for _, a := range p.attributes(species) {
		each, widest = each+float64(a.size), max(widest, a.size)
	}
	if gradually {
		each += float64(widest) // which exists twice while the pool grows
	}
	return int64(room * each)
}

// Stored waits for the device and returns how many particles a species holds on
// all ranks, with those that the window has just passed.
func (p *Plasma[T]) Stored(species int) (n int, err error) {
	tiles := device.Download(p.runner, p.stores[species].Tiles)
	if err := p.runner.Wait(); err != nil {
		return 0, err
	}
	for _, t := range tiles {
		n += int(t.Count)
	}
	device.Reduce(p.runner, comm.Sum, &n)
	return n, p.runner.Wait()
}

// Loads waits for the device and returns the work of this rank's tiles, in pushes of a particle.
func (p *Plasma[T]) Loads() []grid.Load {
	const moverCost = 2 // what it adds to change rows: a second deposit, and the way to another bin
	t := p.tiling()
	counts := make([]int, t.Span.Count())
	for i, s := range p.stores {
		if tiles := device.Download(p.runner, s.Tiles); p.runner.Wait() == nil && !p.frozen(i) {
			for slot, state := range tiles {
				counts[slot] += int(state.Count) + moverCost*int(state.Movers)
			}
		}
	}
	var loads []grid.Load
	for block := range counts {
		one := t.tile(block)
		box := grid.Box{Lo: one.origin, Hi: one.origin}
		for axis, n := range one.size {
			box.Hi[axis] += n
		}
		if box = box.Within(p.grid.Own()); box.Count() > 0 && counts[one.slot] > 0 {
			loads = append(loads, grid.Load{Box: box, Work: float64(counts[one.slot])})
		}
	}
	return loads
}
