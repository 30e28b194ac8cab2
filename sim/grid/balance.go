package grid

import (
	"slices"

	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// A Load is work that is spread evenly over some cells.
type Load struct {
	Box  Box
	Work float64
}

// worthwhile is the share of the busiest rank's work that new cuts must save. Moving
// them costs a few steps, and this keeps them from going to and fro.
const worthwhile = 0.05

// Balanced takes each rank's loads, and returns cuts that give the ranks along
// each axis equal work, if those are worth having. All ranks get the same answer.
func (g *Grid) Balanced(r *device.Runner, loads []Load) (s Split, better bool) {
	s.Rank = g.Split.Rank
	for axis, cuts := range g.Split.Cuts {
		if len(cuts) == 0 {
			continue
		}
		planes := make([]float64, g.Cells[axis])
		for _, l := range loads {
			for i := l.Box.Lo[axis]; i < l.Box.Hi[axis]; i++ {
				planes[i] += l.Work / float64(l.Box.Size()[axis])
			}
		}
		device.ReduceAll(r, comm.Sum, planes)
		s.Cuts[axis] = quantiles(planes, len(cuts))
	}
	// The work of each rank as it is, and then as it would be.
	n := r.Ranks()
	work := make([]float64, 2*n)
	for _, l := range loads {
		work[s.Rank] += l.Work
		for rank := range s.owners(l.Box) {
			work[n+rank] += l.Work * float64(l.Box.Within(s.share(g.Whole(), rank)).Count()) / float64(l.Box.Count())
		}
	}
	device.ReduceAll(r, comm.Sum, work)
	return s, slices.Max(work[n:]) < (1-worthwhile)*slices.Max(work[:n])
}

// quantiles returns n cuts that leave equal work between them, as far as [MinShare] allows.
func quantiles(planes []float64, n int) []int {
	var left float64
	for _, work := range planes {
		left += work
	}
	cuts := make([]int, n)
	var at int
	for i := range cuts {
		later := n - i // ranks after this cut
		due, least, most := left/float64(later+1), at+MinShare, len(planes)-later*MinShare
		for ; at < least || at < most && planes[at]/2 < due; at++ {
			due, left = due-planes[at], left-planes[at]
		}
		cuts[i] = at
	}
	return cuts
}

// Fits reports whether cuts, such as a checkpoint's, can take the place of the grid's.
func (g *Grid) Fits(cuts [3][]int) bool {
	for axis, along := range cuts {
		var start int
		for _, cut := range along {
			if cut < start+MinShare || cut > g.Cells[axis]-MinShare {
				return false
			}
			start = cut
		}
	}
	return Split{Cuts: cuts}.Ranks() == g.Split.Ranks()
}
