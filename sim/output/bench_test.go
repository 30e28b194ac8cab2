package output_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/sim/deck"
	"github.com/guanaco-hpc/guanaco/sim/output"
)

const (
	electrons = "[[species]]\nname = 'e'\nparticle = 'electron'\nper_cell = 4\ntemperature = 2000\n"
	plasma    = electrons + "density = 1e23\n"
	nitrogen  = "[[species]]\nname = 'N'\nparticle = 'N'\nper_cell = 4\ndensity = 1e22\nionization = 'adk'\nelectrons = 'e'\n"
	absorbing = "grid.boundary=['absorbing', 'absorbing', 'absorbing']"
)

func every(kind, keys string) string {
	return fmt.Sprintf("%s[[output.%s]]\nperiod = 1\n%s\n", plasma, kind, keys)
}

// A feature is the tables of a deck. Its box is a cube, unless flat names an axis that has three cells.
type feature struct {
	name, tables, flat string
	set                []string
}

func features(scale int) []feature {
	var many strings.Builder
	for i := range 12 {
		many.WriteString(strings.Replace(plasma, "'e'", fmt.Sprintf("'e%d'", i), 1))
	}
	return []feature{
		{name: "plasma", tables: plasma},
		{name: "thin-x", tables: plasma, flat: "x"},
		{name: "thin-z", tables: plasma, flat: "z"},
		{name: "empty-but-a-foil", tables: electrons + "density = '1e23 * (y < 2e-6)'\n"},
		{name: "crowded-cell", tables: electrons + "density = '1e23 * (max(x, max(y, z)) < 1e-6)'\n", set: []string{fmt.Sprint("species.e.per_cell=", 1000*scale)}},
		{name: "12-species", tables: many.String()},
		{name: "vacuum"},
		{name: "absorbers", set: []string{absorbing}},
		{name: "window", tables: plasma + "[window]\ndirection = '+y'\n", set: []string{absorbing}},
		{name: "filter", tables: plasma, set: []string{"numerics.filter=binomial"}},
		{name: "external", tables: plasma + "[external]\nelectric = [0, 0, '1e9 * sin(x / 1e-5)']\n"},
		{name: "ionization-idle", tables: plasma + nitrogen},
		{name: "ionization", tables: plasma + nitrogen + "[external]\nelectric = [0, 0, 3e10]\n"},
		{name: "collisions", tables: plasma + "[[collisions]]\nspecies = ['e', 'e']\n"},
		{name: "energy", tables: plasma, set: []string{"output.energy.period=1"}},
		{name: "png", tables: plasma, set: []string{"output.png.period=4"}},
		{name: "spectrum", tables: every("spectrum", "")},
		{name: "phase-space", tables: every("phase_space", "quantities = ['x', 'ux']")},
		{name: "beam", tables: every("beam", "")},
		{name: "probe", tables: every("probe", "position = [5e-6, 5e-6, 5e-6]")},
		{name: "tracks", tables: every("tracks", "")},
		{name: "plane", tables: every("plane", "axis = 'y'\nposition = 5e-6")},
		{name: "exits", tables: every("exits", ""), set: []string{absorbing}},
		{name: "checkpoint", tables: plasma + "[checkpoint]\nperiod = 4\n"},
	}
}

// BenchmarkFeatures runs each feature on a box of odd sizes, and on one with ten times the cells.
func BenchmarkFeatures(b *testing.B) {
	const steps = 16
	dev, err := acc.Default()
	if err != nil {
		b.Fatal(err)
	}
	for _, scale := range []int{1, 10} {
		for _, f := range features(scale) {
			cells, count := make([]int, 3), float64(scale)*41*41*41
			for axis, name := range []string{"x", "y", "z"} {
				switch f.flat {
				case "":
					cells[axis] = int(math.Cbrt(count)) | 1
				case name:
					cells[axis] = 3
				default:
					cells[axis] = int(math.Sqrt(count/3)) | 1
				}
			}
			text := fmt.Sprintf("[grid]\ncells = [41, 41, 41]\ncell_size = 1e-6\nboundary = 'periodic'\n[time]\ncourant = 0.99\nsteps = %d\n[output.png]\nperiod = 0\n%s", steps, f.tables)
			b.Run(fmt.Sprintf("%s/scale=%d", f.name, scale), func(b *testing.B) {
				d, err := deck.Read("bench.toml", strings.NewReader(text), deck.Overrides{Cells: cells, Set: f.set})
				if err != nil {
					b.Fatal(err)
				}
				start, rest := math.Inf(1), math.Inf(1)
				for b.Loop() {
					s, err := output.Run(b.Context(), dev, d, output.Options{Folder: output.Folder{Path: b.TempDir()}})
					if err != nil {
						b.Fatal(err)
					}
					start, rest = min(start, s.StartupSeconds), min(rest, s.WallSeconds-s.StartupSeconds)
				}
				n := float64(cells[0] * cells[1] * cells[2])
				b.ReportMetric(1e9*start/n, "start-ns/cell")
				b.ReportMetric(1e9*rest/n/(steps-1), "ns/cell-step")
			})
		}
	}
}
