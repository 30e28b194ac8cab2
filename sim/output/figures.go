package output

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/guanaco-hpc/guanaco/sim/deck"
	"github.com/guanaco-hpc/guanaco/sim/output/picture"
)

// writeFigures writes the numbers to look at before a run, as a table for people, with some rows on memory among them.
func writeFigures(w io.Writer, d *deck.Deck, memory string) error {
	f, err := d.Config.Figures()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(format string, operands ...any) { fmt.Fprintf(table, format+"\n", operands...) }

	grid := d.Config.Grid
	var sizes, box []string
	for a, n := range grid.Cells {
		sizes = append(sizes, picture.Quantity(grid.CellSize[a], "m"))
		box = append(box, picture.Quantity(float64(n)*grid.CellSize[a], "m"))
	}
	per := extensive(d)

	row("box\t%s", strings.Join(box, " × "))
	row("cells\t%s, each %s", product(grid.Cells), strings.Join(sizes, " × "))
	row("steps\t%d of %.6g s, to %s", d.Steps, f.Dt, picture.Quantity(float64(d.Steps)*f.Dt, "s"))
	row("Courant margin\t%.6g", f.CourantMargin)
	for i, l := range d.Config.Lasers {
		if l.Field != nil {
			row("laser %d\tby formula", i)
			continue
		}
		row("laser %d\ta0 %.6g, wavelength %s, %.6g cells per wavelength", i, l.A0, picture.Quantity(l.Wavelength, "m"), f.CellsPerWavelength[i])
	}
	for _, s := range f.Species {
		row("species %s\tpeak density %.6g m⁻³, ωp Δt %.6g, weighting %.6g%s", s.Name, s.PeakDensity, s.PlasmaFrequencyDt, s.Weighting, per)
	}
	row("macro particles\t%d if every cell is loaded", f.NominalParticles)
	row("%s", memory)
	u := f.Units
	row("field units\tlength %.6g m, E %.6g V/m, B %.6g T", u.Length, u.Electric, u.Magnetic)
	if u.Mass > 0 {
		row("particle units\tmass %.6g kg%s, charge %.6g C%s, energy %.6g J%s", u.Mass, per, u.Charge, per, u.Energy, per)
	}
	return table.Flush()
}
