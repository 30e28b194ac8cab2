package output

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/deck"
)

// A plan says how a deck's run is split, and what each rank needs.
type plan struct {
	deck  *deck.Deck
	split []int
	needs []need // by rank
	// device is this rank's.
	device acc.Properties
}

// A need is the memory that a rank takes, in bytes.
type need struct {
	sim.Memory
	Output int64
	// Of is the same for ranks that draw on the same memory, which has Room, or 0 if that is unknown.
	Of   uint64
	Room int64
}

func (n need) total() int64 { return n.Total() + n.Output }

// newPlan is a collective.
func newPlan(d *deck.Deck, p acc.Properties, ranks Ranks) (*plan, error) {
	c := ranks.Comm
	split, err := d.Config.Split(c.Size(), ranks.Counts)
	if err != nil {
		return nil, err
	}
	memory := fnv.New64()
	if fmt.Fprintln(memory, c.Host()); p.Kind != acc.CPU {
		// A batch system may show each rank another GPU, as its first.
		fmt.Fprintln(memory, p.Backend, p.Index, os.Getenv("CUDA_VISIBLE_DEVICES"))
	}
	mine := need{Of: memory.Sum64(), Room: p.MemoryBytes}
	if mine.Memory, err = d.Config.Memory(p, d.Steps, sim.WithRanks(c, split)); err != nil {
		return nil, err
	}
	if d.OpenPMD.Period > 0 {
		mine.Output = contents(d.OpenPMD).Bytes() / int64(c.Size())
	}
	needs, err := comm.AllGather(c, []need{mine})
	return &plan{d, split, slices.Concat(needs...), p}, err
}

// onDevice returns what a rank needs together with those that share its memory.
func (p *plan) onDevice(rank int) (bytes int64) {
	for _, n := range p.needs {
		if n.Of == p.needs[rank].Of {
			bytes += n.total()
		}
	}
	return bytes
}

// WritePlan writes the start-up figures, the memory that the run needs on each
// rank's device, and a warning for each scale that it resolves poorly. Every rank
// calls it, and rank 0 writes.
func WritePlan(w io.Writer, d *deck.Deck, p acc.Properties, ranks Ranks) error {
	ranks = ranks.orSingle()
	plan, err := newPlan(d, p, ranks)
	if err != nil || ranks.Comm.Rank() != 0 {
		return d.Locate(err)
	}
	return plan.write(w)
}

func (p *plan) write(w io.Writer) error {
	warnings, err := p.deck.Config.Coarse()
	if err != nil {
		return err
	}
	warnings = append(warnings, p.deck.Warnings...)
	var all need
	used, crowded := map[uint64]int64{}, -1
	for rank, n := range p.needs {
		all.Grid, all.Particles, all.Output = all.Grid+n.Grid, all.Particles+n.Particles, all.Output+n.Output
		all.Count, all.Freed = all.Count+n.Count, all.Freed+n.Freed
		if used[n.Of] += n.total(); crowded < 0 && n.Room > 0 && used[n.Of] > n.Room {
			crowded = rank
		}
	}
	memory := fmt.Sprintf("memory\tabout %s: grid %s, %.3g particles %s, output %s",
		bytesOf(all.total()), bytesOf(all.Grid), float64(all.Count), bytesOf(all.Particles), bytesOf(all.Output))
	if all.Freed > 0 {
		memory += fmt.Sprintf("; up to %s more if every ion is stripped", bytesOf(all.Freed))
	}
	name := p.device.Name
	if len(p.needs) > 1 {
		memory += fmt.Sprintf("\nranks\t%s, which need %s", product(p.split), p.eachRank())
		name = fmt.Sprint("the device of rank ", crowded)
	}
	if crowded >= 0 {
		warnings = append(warnings, fmt.Sprintf("the run cannot fit in the %s that %s has", bytesOf(p.needs[crowded].Room), name))
	}
	if err := writeFigures(w, p.deck, memory); err != nil {
		return err
	}
	for _, warning := range warnings {
		if _, err := fmt.Fprintln(w, "warning:", warning); err != nil {
			return err
		}
	}
	return nil
}

// eachRank lists the ranks' needs, or the least and the most if there are many.
func (p *plan) eachRank() string {
	const listed = 8
	if len(p.needs) > listed {
		byTotal := func(a, b need) int { return cmp.Compare(a.total(), b.total()) }
		least, most := slices.MinFunc(p.needs, byTotal), slices.MaxFunc(p.needs, byTotal)
		return fmt.Sprintf("from %s to %s (rank %d)", bytesOf(least.total()), bytesOf(most.total()), slices.Index(p.needs, most))
	}
	var each []string
	for _, n := range p.needs {
		each = append(each, bytesOf(n.total()))
	}
	return strings.Join(each, ", ")
}

// product writes a count for each axis.
func product(counts []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(counts), "[]"), " ", " × ")
}

func bytesOf(n int64) string {
	if n >= 999.5e6 {
		return fmt.Sprintf("%.1f GB", float64(n)/1e9)
	}
	return fmt.Sprintf("%.3g MB", float64(n)/1e6)
}
