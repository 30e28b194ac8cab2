package particle

import (
	"fmt"
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/internal/boxes"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// A migration takes the particles of one step to the ranks next to this one.
// Each gets a headcount, and then one message with the travellers of every species.
type migration struct {
	neighbours []int
	// peers and ends are those of [emigrate].
	peers kernel.View[int32]
	ends  kernel.View[int64]
	// leaving and coming count the words of out and in, for each neighbour and then each species.
	leaving, coming []int64
	out, in         kernel.View[uint32]
}

func newMigration(r *device.Runner, g *grid.Grid, species int) (m migration) {
	peers := make([]int32, boxes.Ways)
	for way := range peers {
		if rank, ok := g.Neighbour(boxes.Way(way)); ok && species > 0 {
			if !slices.Contains(m.neighbours, rank) {
				m.neighbours = append(m.neighbours, rank)
			}
			peers[way] = int32(slices.Index(m.neighbours, rank))
		}
	}
	if n := len(m.neighbours) * species; n > 0 {
		m.peers, m.ends = device.Upload(r, "neighbours", peers), device.Alloc[int64](r, "headcounts", n)
		m.leaving, m.coming = make([]int64, n), make([]int64, n)
	}
	return m
}

// starts returns where each of some stretches starts, and where the last ends.
func starts(lengths []int64) []int64 {
	at := make([]int64, len(lengths)+1)
	for i, n := range lengths {
		at[i+1] = at[i] + n
	}
	return at
}

// inOrder runs a kernel whose order is that of its blocks' turns. A CPU, whose
// results never vary, gives it one block. Any other device gives it so many.
func (p *Plasma[T]) inOrder(blocks int, k kernel.Kernel) {
	if p.layout.ByCell {
		blocks = min(blocks, 1)
	}
	if blocks > 0 {
		p.runner.Enqueue(queue.Blocks(blocks, k))
	}
}

// sendOff starts to send the particles that the push over each species' tiling has left for other ranks.
func (p *Plasma[T]) sendOff(pushed []tiling) {
	r, m, species := p.runner, &p.migration, len(p.species)
	if m.neighbours == nil {
		return
	}
	pack := func(words kernel.View[uint32]) {
		for i, t := range pushed {
			p.inOrder(t.Span.Count(), emigrate[T]{t, p.stores[i], m.peers, m.ends, species, words})
		}
	}
	r.Enqueue(queue.Zero(acc.Part[int64](m.ends)))
	pack(kernel.View[uint32]{})
	if r.Enqueue(queue.Download(m.leaving, acc.Part[int64](m.ends))); r.Wait() != nil {
		return
	}
	for i, rank := range m.neighbours {
		device.Swap(r, rank, device.Headcounts, m.leaving[i*species:][:species], m.coming[i*species:][:species])
	}
	at := starts(m.leaving)
	if total := int(at[len(m.leaving)]); total > 0 {
		device.Reserve(r, "particles to send", &m.out, total)
		device.Set(r, m.ends, 0, at[:len(m.leaving)])
		pack(m.out)
		p.post(device.Send, m.out, at)
	}
}

// post starts a message for each neighbour that has any words.
func (p *Plasma[T]) post(start func(*device.Runner, int, device.Tag, kernel.View[uint32], int, int), words kernel.View[uint32], at []int64) {
	for i, rank := range p.migration.neighbours {
		if first, end := at[i*len(p.species)], at[(i+1)*len(p.species)]; end > first {
			start(p.runner, rank, device.Travellers, words, int(first), int(end-first))
		}
	}
}

// Expect waits until the other ranks have said how many particles [Plasma.Step]
// has sent here, and makes room for them.
func (p *Plasma[T]) Expect() {
	if m := &p.migration; m.neighbours != nil && p.runner.Await(device.Headcounts) {
		at := starts(m.coming)
		device.Reserve(p.runner, "particles received", &m.in, int(at[len(m.coming)]))
		p.post(device.Receive, m.in, at)
	}
}

// Admit waits for those particles, and for the device, and takes them to their
// bins. It ends the step, so it comes after [Plasma.TakeCurrent].
func (p *Plasma[T]) Admit() error {
	m := &p.migration
	if m.neighbours == nil {
		return nil
	}
	if !p.runner.Await(device.Travellers) {
		return p.runner.Wait()
	}
	return p.admit(m.in, m.coming, false)
}

// admit takes travellers to their bins. lengths counts their words, for each
// species in turn, any number of times over. It waits for the device.
func (p *Plasma[T]) admit(words kernel.View[uint32], lengths []int64, loading bool) error {
	const perBlock = 1 << 12
	at := starts(lengths)
	switch total := at[len(lengths)]; {
	case total == 0:
		return nil
	case total > math.MaxUint32:
		return fmt.Errorf("%d bytes of particles come to one rank at once: %w", 4*total, acc.ErrOutOfMemory)
	}
	t, some := p.tiling(), make([]bool, len(p.species))
	for i, n := range lengths {
		s := p.stores[i%len(p.species)]
		count := int(n) / s.Format.Words
		p.inOrder(ceilDiv(count, perBlock), enlist[T]{t, s, words, int(at[i]), count})
		some[s.Species] = some[s.Species] || n > 0
	}
	return p.complete(loading, func() {
		for i, s := range p.stores {
			if some[i] {
				p.launch(t, admit[T]{t, s, words})
			}
		}
	})
}
