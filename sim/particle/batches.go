package particle

import (
	"iter"
	"slices"

	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/queue"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// This file takes whole species through the host, a batch of travellers at a time.

// batches waits for the device and yields the particles that lie in some tiles
// of a store, with those that the window has just passed. A batch has at most
// [device.Piece] of them, unless one tile has more. If release is set, it empties the tiles.
func (p *Plasma[T]) batches(t tiling, from store[T], release bool) iter.Seq[[]uint32] {
	return func(yield func([]uint32) bool) {
		r := p.runner
		states := device.Download(r, from.Tiles)
		for first, tiles := 0, t.Span.Count(); first < tiles && r.Wait() == nil; {
			var lengths []int64
			for count := 0; first+len(lengths) < tiles; {
				n := int(states[t.tile(first+len(lengths)).slot].Count)
				if count > 0 && count+n > device.Piece {
					break
				}
				lengths, count = append(lengths, int64(n*from.Format.Words)), count+n
			}
			// The pool may have grown since the last batch.
			s, at := p.stores[from.Species], starts(lengths)
			s.Bins, s.Outboxes = from.Bins, from.Outboxes
			k := unload[T]{t, s, first, device.Upload(r, "tile starts", at), device.Alloc[uint32](r, "travellers", int(at[len(lengths)])), release}
			r.Enqueue(queue.Blocks(len(lengths), k))
			words := device.Download(r, k.Words)
			p.settle(s.Species, 0, 0)
			device.Free(r, k.Starts)
			device.Free(r, k.Words)
			if first += len(lengths); r.Wait() == nil && len(words) > 0 && !yield(words) {
				return
			}
		}
	}
}

// gather visits on rank 0 the batches of a species, rank after rank. An error
// from visit ends the visits, and is returned on every rank.
func (p *Plasma[T]) gather(species int, visit func(words []uint32) error) (err error) {
	r := p.runner
	next, stop := iter.Pull(p.batches(p.tiling(), p.stores[species], false))
	defer stop()
	for rank := range r.Ranks() {
		for more := r.Rank() == 0 || r.Rank() == rank; more && r.Wait() == nil; {
			words := device.Fetch(r, rank, func() (words []uint32) { words, more = next(); return words })
			if r.Rank() != 0 {
				continue
			}
			if more = len(words) > 0; more && err == nil {
				err = visit(words)
			}
		}
	}
	return r.Share(err)
}

// scatter takes each rank's batch of a species, which may be empty, to the bins of whichever ranks own its particles.
func (p *Plasma[T]) scatter(species int, words []uint32) error {
	r, f := p.runner, p.stores[species].Format
	if r.Ranks() > 1 {
		owners, lengths := make([]int, 0, len(words)/f.Words), make([]int, r.Ranks())
		for one := range slices.Chunk(words, f.Words) {
			var cell [3]int
			for axis := range f.Dims {
				cell[axis] = int(int32(one[axis]))
			}
			owner := p.grid.Split.Owner(cell)
			owners, lengths[owner] = append(owners, owner), lengths[owner]+f.Words
		}
		parts := make([][]uint32, r.Ranks())
		for i, owner := range owners {
			if parts[owner] == nil {
				parts[owner] = make([]uint32, 0, lengths[owner])
			}
			parts[owner] = append(parts[owner], words[i*f.Words:][:f.Words]...)
		}
		words = slices.Concat(device.AllToAll(r, parts)...)
	}
	view, lengths := device.Upload(r, "travellers", words), make([]int64, len(p.species))
	defer device.Free(r, view)
	lengths[species] = int64(len(words))
	r.Fail(p.admit(view, lengths, true))
	return r.Wait()
}

// Follow takes the particles to their ranks, and their tiles, under the grid's
// new split. The pages that one batch leaves serve the next.
func (p *Plasma[T]) Follow(old grid.Split) error {
	r, was := p.runner, *p.grid
	was.Split = old
	t, stores := newTiling(p.layout, &was), slices.Clone(p.stores)
	device.Free(r, p.patches.Values)
	device.Free(r, p.patches.Epochs)
	p.allocateTiles()
	for i, s := range stores {
		next, stop := iter.Pull(p.batches(t, s, true))
		for r.Wait() == nil {
			words, _ := next()
			most := len(words)
			if device.Reduce(r, comm.Max, &most); most == 0 {
				break
			}
			r.Fail(p.scatter(i, words))
		}
		stop()
		device.Free(r, s.Bins)
		device.Free(r, s.Incoming)
		device.Free(r, s.Outboxes)
		device.Free(r, s.Tiles)
	}
	return r.Wait()
}
