package deck

import (
	"fmt"
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/sim"
)

// OpenPMD says when a run writes openPMD files, and what they hold.
type OpenPMD struct {
	// Period is in steps, and 0 is never. Only steps from First to Last count.
	Period, First, Last int
	// Meshes has [sim.Ex] for all of E, and [sim.Bx] for all of B.
	Meshes  []sim.Quantity
	Lattice sim.Lattice
	// Average is the number of steps in the meshes' means, or 0 for no means.
	Average        int
	Species        []string
	ParticleStride int
}

func (d *Deck) readOpenPMD() {
	table, c := d.doc.find("output.openpmd"), d.Config
	o := OpenPMD{
		Period:         readPeriod(table),
		First:          optional(table.get("first_step"), 0, value.count),
		Last:           optional(table.get("last_step"), math.MaxInt, value.count),
		Average:        optional(table.get("average"), 0, value.count),
		ParticleStride: optional(table.get("particle_stride"), 1, value.positive),
		Lattice:        sim.Lattice{Region: c.Grid.Whole(), Stride: [3]int{1, 1, 1}},
	}
	if o.Last < o.First {
		table.get("last_step").failf("is before first_step")
	}
	if o.Period > 0 && o.Average > o.Period {
		table.get("average").want(fmt.Sprintf("at most the period, %d", o.Period))
	}
	axes := len(c.Grid.Cells)
	if v := table.get("stride"); v.present() {
		copy(o.Lattice.Stride[:], perAxis(v, axes, value.positive))
	}
	if v := table.get("lower"); v.present() {
		copy(o.Lattice.Lo[:], perAxis(v, axes, value.count))
	}
	if v := table.get("upper"); v.present() {
		copy(o.Lattice.Hi[:], perAxis(v, axes, value.count))
	}
	for a, n := range c.Grid.Cells {
		if hi := o.Lattice.Hi[a]; hi > n {
			table.get("upper").failf("is cell %d along %v, and the box has %d", hi, sim.Axis(a), n)
		} else if lo := o.Lattice.Lo[a]; lo >= hi {
			table.get("lower").failf("is cell %d along %v, and must be below the upper end, %d", lo, sim.Axis(a), hi)
		}
	}

	var densities []sim.Quantity
	for _, s := range c.Species {
		o.Species, densities = append(o.Species, s.Name), append(densities, sim.NumberDensity(s.Name))
	}
	meshes := map[string][]sim.Quantity{"e": {sim.Ex}, "b": {sim.Bx}, "rho": {sim.ChargeDensity{}}, "density": densities}
	o.Meshes = slices.Concat(meshes["e"], meshes["b"], meshes["rho"], densities)
	if v := table.get("fields"); v.present() {
		o.Meshes = slices.Concat(list(v, 0, len(meshes), `a list of "E", "B", "rho" and "density"`, func(v value) []sim.Quantity { return choice(v, meshes) })...)
	}
	if v, all := table.get("species"), o.Species; v.present() {
		o.Species = list(v, 0, len(all), "a list of species' names", func(v value) string {
			if !slices.Contains(all, v.text()) {
				v.want(fmt.Sprintf("among %q", all))
			}
			return v.text()
		})
	}
	d.OpenPMD = o
}
