package sim_test

import (
	"math"
	"testing"

	"github.com/guanaco-hpc/guanaco/sim"
)

func TestFaultsInAConfigNameTheirKeyAndCause(t *testing.T) {
	for _, test := range []struct {
		key, cause string
		spoil      func(*sim.Config)
	}{
		{"grid.cells", "one to three axes", func(c *sim.Config) { c.Grid = sim.Grid{} }},
		{"grid.cells", "at least 1", func(c *sim.Config) { c.Grid.Cells[0] = 0 }},
		{"grid.cells", "24 of its absorbers", func(c *sim.Config) { c.Grid.Cells[1] = 24 }},
		{"grid.cells", "the limit is", func(c *sim.Config) { c.Grid.Cells = []int{1 << 40, 1 << 40} }},
		{"grid.cell_size", "has 1 numbers", func(c *sim.Config) { c.Grid.CellSize = []float64{1} }},
		{"grid.cell_size", "finite", func(c *sim.Config) { c.Grid.CellSize[0] = math.NaN() }},
		{"time", "needs dt or courant", func(c *sim.Config) { c.Time = sim.Time{} }},
		{"time", "both", func(c *sim.Config) { c.Time.Courant = 0.5 }},
		{"time.dt", "Courant limit", func(c *sim.Config) { c.Time.Dt *= 1.1 }},
		{"time.courant", "Courant limit", func(c *sim.Config) { c.Time = sim.Time{Courant: 1.01} }},
		{"numerics.shape", "from 1 to 4", func(c *sim.Config) { c.Numerics.Shape = 5 }},
		{"species.e.name", "earlier species", func(c *sim.Config) { c.Species = append(c.Species, c.Species[0]) }},
		{"species.e.mass", "above 0", func(c *sim.Config) { c.Species[0].Mass = 0 }},
		{"species.e.per_cell", "needs 1 to", func(c *sim.Config) { c.Species[0].PerCell = 0 }},
		{"species.e.per_cell", "needs 1 to", func(c *sim.Config) { c.Species[0].PerCell, c.Species[0].Lattice = 0, []int{-2, -2} }},
		{"species.e.positions_from", "not another species", func(c *sim.Config) { c.Species[0].PositionsFrom = "e" }},
		{"species.e.momentum_spread", "negative", func(c *sim.Config) { c.Species[0].MomentumSpread[2] = -1 }},
		{"species.e.momentum_spread", "at most", func(c *sim.Config) { c.Species[0].MomentumSpread[2] = 1e30 }},
		{"laser.0.direction", "absorbing", func(c *sim.Config) { c.Lasers[0].Direction.Axis = sim.X }},
		{"laser.0.plane", "between the absorbers", func(c *sim.Config) { c.Lasers[0].Plane = 0 }},
		{"laser.0.wavelength", "too short", func(c *sim.Config) { c.Lasers[0].Wavelength = 1e-9 }},
		{"laser.0.polarization", "across the beam", func(c *sim.Config) { c.Lasers[0].Polarization = sim.Y }},
		{"window.direction", "lacks", func(c *sim.Config) { c.Window = &sim.Window{Direction: sim.Direction{Axis: sim.Z}} }},
	} {
		config, e := line{2, sim.Y}.config(64, 25e-9, sim.Absorbing), electrons("e", n0)
		e.PerCell = 1
		config.Species, config.Lasers = []sim.Species{e}, []sim.Laser{pulse(sim.Direction{Axis: sim.Y}, 12*25e-9)}
		if err := config.Validate(); err != nil {
			t.Fatal(err)
		}
		test.spoil(&config)
		wantConfigError(t, config.Validate(), test.key, test.cause)
	}
}
