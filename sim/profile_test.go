package sim_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/profile"
)

func TestThermalPlasmaHasJüttnersMoments(t *testing.T) {
	// The enthalpy h is K₃(1/θ)/K₂(1/θ). With a drift, <u> is Γβh and <γ> is Γh - θ/Γ.
	for _, test := range []struct{ theta, h, drift float64 }{{1e-4, 1.00025001875, 0}, {1, 4.370441, 0}, {1, 4.370441, -2}, {100, 400.005, 1}} {
		config := oneAxis.config(64, 1e-6, sim.Periodic)
		e := electrons("e", 1)
		e.PerCell, e.Momentum[sim.Y] = 2048, parse("%g", test.drift)
		e.Temperature = test.theta * sim.ElectronMass * c * c / sim.ElementaryCharge
		config.Species = []sim.Species{e}
		var kinetic, along, pressure, across float64
		particles := start(t, config).particles("e")
		for _, p := range particles {
			u, share := p.Momentum, 1/float64(len(particles))
			gamma := math.Sqrt(1 + u[0]*u[0] + u[1]*u[1] + u[2]*u[2])
			kinetic, along, pressure, across = kinetic+share*(gamma-1), along+share*u[1], pressure+share*u[2]*u[2]/gamma, across+share*u[0]*u[0]
		}
		boost, name := math.Hypot(1, test.drift), fmt.Sprintf(" at θ = %g, u = %g", test.theta, test.drift)
		near(t, "kinetic energy"+name, kinetic, boost*test.h-test.theta/boost-1, 0.01)
		near(t, "pressure"+name, pressure, test.theta/boost, 0.015)
		if test.drift != 0 {
			near(t, "momentum"+name, along, test.drift*test.h, 0.01)
		} else {
			near(t, "spread"+name, e.Spread(sim.X), math.Sqrt(across), 0.03)
		}
	}
}

func TestTableLoadsAsTheFormulaThatItSamples(t *testing.T) {
	text := bytes.NewBufferString("y x n\n")
	for _, y := range []float64{1, 2.5, 3, 7, 9} {
		for _, x := range []float64{2, 3, 11} {
			fmt.Fprintln(text, y, x, 1+x*y+y)
		}
	}
	table, err := profile.Read(text, 2)
	if err != nil {
		t.Fatal(err)
	}
	sampled, exact := electrons("sampled", 0), electrons("exact", 0)
	sampled.Density, sampled.PerCell = table, 3
	exact.Density, exact.PositionsFrom = parse("(1 + x*y + y) * (2 < x < 11) * (1 < y < 9)"), "sampled"
	r := start(t, sim.Config{
		Grid: sim.Grid{Cells: []int{16, 12}, CellSize: []float64{1, 1}, Boundary: []sim.Boundary{sim.Periodic, sim.Periodic}},
		Time: sim.Time{Courant: 1}, Species: []sim.Species{sampled, exact},
	})
	want := r.density("exact").Values
	below(t, "error of the density", distance(r.density("sampled").Values, want)/largest(want), 1e-6)
}

// bunch returns a box of cells of 1 µm with a beam of electrons in its middle, which moves along axis.
func bunch(cells []int, ends sim.Boundary, size []float64, axis sim.Axis, u float64) sim.Config {
	beam := sim.Beam{Peak: 1e20}
	for a, n := range cells {
		beam.Centre[a], beam.Size[a] = float64(n)/2*1e-6, size[a]*1e-6
	}
	e := electrons("e", 0)
	e.Density, e.Lattice, e.Momentum[axis] = beam, slices.Repeat([]int{1}, len(cells)), parse("%g", u)
	return sim.Config{
		Grid: sim.Grid{Cells: cells, CellSize: slices.Repeat([]float64{1e-6}, len(cells)), Boundary: slices.Repeat([]sim.Boundary{ends}, len(cells))},
		Time: sim.Time{Courant: 0.95}, Species: []sim.Species{e},
	}
}

func TestFastBeamStartsWithTheFieldOfALineCharge(t *testing.T) {
	const u, radius, length = 100, 2, 3
	r := start(t, bunch([]int{48, 48, 32}, sim.Reflecting, []float64{radius, radius, length}, sim.Z, u))
	// The particles' shape adds a quarter of a cell² to each variance.
	perLength := -sim.ElementaryCharge * 1e20 * 2 * math.Pi * radius * radius * 1e-12 * length / math.Hypot(length, 0.5)
	want := perLength / (2 * math.Pi * sim.Permittivity * 7.5e-6) * -math.Expm1(-7.5*7.5/(2*radius*radius+0.5))
	near(t, "Ex beside the beam", r.field(sim.Ex).At(31, 24, 16), want, 0.02)
	near(t, "c By beside the beam", c*r.field(sim.By).At(31, 24, 16), want*math.Exp(-0.25/(2*length*length)), 0.02)
	near(t, "c Bx beside the beam", c*r.field(sim.Bx).At(24, 31, 16), -want*math.Exp(-0.25/(2*length*length)), 0.02)
	below(t, "Ez over Ex", largest(r.field(sim.Ez).Values)/math.Abs(want), 1e-3)
}

func TestBeamWhoseTailTouchesAConductorHasTheFieldOfItsCharge(t *testing.T) {
	config := bunch([]int{12, 40}, sim.Reflecting, []float64{1.99, 4}, sim.Y, 5)
	config.Numerics.Precision, config.Numerics.Shape = sim.Float64, 3
	r := start(t, config)
	ex, ey := r.field(sim.Ex), r.field(sim.Ey)
	charge, err := r.Sample(t.Context(), sim.ChargeDensity{}, sim.Lattice{Region: config.Grid.Whole(), Stride: [3]int{1, 1, 1}})
	r.must(err)
	for _, x := range []int{1, 6, 11} {
		divergence := (ex.At(x, 20, 0) - ex.At(x-1, 20, 0) + ey.At(x, 20, 0) - ey.At(x, 19, 0)) / 1e-6
		near(t, "ε0 ∇·E", sim.Permittivity*divergence, charge.At(x, 20, 0), 1e-7)
	}
}

func TestBeamTakesItsFieldAlongAndLeavesNoCharge(t *testing.T) {
	for _, ends := range []sim.Boundary{sim.Periodic, sim.Absorbing} {
		const u, cells = -2, 64
		config := bunch([]int{64, 320}, ends, []float64{3, 5}, sim.Y, u)
		config.Numerics.Precision, config.Time = sim.Float64, sim.Time{Dt: 0.5e-6 / c * math.Hypot(1, u) / -u}
		config.Species[0].Mass *= 1e6
		if ends == sim.Absorbing {
			config.Grid.Boundary[sim.X] = sim.Reflecting
		}
		r := start(t, config)
		before := r.field(sim.Ex).Values
		after := r.advance(2 * cells).field(sim.Ex).Values
		below(t, "change of the field around the beam", distance(after[64*40:64*200], before[64*(40+cells):])/largest(before), 0.01)
		below(t, "Gauss residual", r.energies().GaussResidual, 1e-10)
	}
}
