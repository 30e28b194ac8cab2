package deck

import (
	"fmt"
	"iter"
	"math"
	"strings"

	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/profile"
)

// A region is a box in the lab frame, in m.
type region struct{ from, to [3]float64 }

// path returns the region that the box covers during the run.
func (d *Deck) path() region {
	grid := d.Config.Grid
	r := region{grid.Corner(), grid.Corner()}
	for a, n := range grid.Cells {
		r.to[a] += float64(n) * grid.CellSize[a]
	}
	if w := d.Config.Window; w != nil {
		a := w.Direction.Axis
		travel := grid.CellSize[a] * max(0, math.Floor(sim.SpeedOfLight*(float64(d.Steps)*d.dt()-w.StartTime)/grid.CellSize[a]))
		if w.Direction.Negative {
			r.from[a] -= travel
		} else {
			r.to[a] += travel
		}
	}
	return r
}

// around narrows a region to where a table or a beam has its density, so that samples do not miss a small one.
func (r region) around(density sim.Formula) region {
	narrow := func(a int, from, to float64) {
		if from < r.to[a] && to > r.from[a] {
			r.from[a], r.to[a] = max(r.from[a], from), min(r.to[a], to)
		}
	}
	for a := range r.from {
		switch density := density.(type) {
		case sim.Table:
			if at := density.Coordinates(a); len(at) > 0 {
				narrow(a, at[0], at[len(at)-1])
			}
		case sim.Beam:
			narrow(a, density.Centre[a]-profile.Reach*density.Size[a], density.Centre[a]+profile.Reach*density.Size[a])
		}
	}
	return r
}

// samples yields places spread over a region, or only one if nothing varies.
// A deck with many long formulas gets fewer, so that the time to read it is bounded.
func (d *Deck) samples(r region, varies bool) iter.Seq[[3]float64] {
	const most, operandsInAll = 1 << 15, 1 << 25
	count := 1
	if varies {
		count = min(most, operandsInAll/max(d.doc.operands, 1))
	}
	return func(yield func([3]float64) bool) {
		for i := range count {
			var p [3]float64
			for a, share := range sim.Scatter(i) {
				p[a] = r.from[a] + share*(r.to[a]-r.from[a])
			}
			if !yield(p) {
				return
			}
		}
	}
}

// place returns, for instance, " at y = 2e-06 m".
func place(p [3]float64, varies [3]bool) string {
	var parts []string
	for a, v := range p {
		if varies[a] {
			parts = append(parts, fmt.Sprintf("%v = %.4g m", sim.Axis(a), v))
		}
	}
	if parts == nil {
		return ""
	}
	return " at " + strings.Join(parts, ", ")
}
