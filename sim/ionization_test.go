package sim_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/kernel/kerneltest"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/atom"
	"github.com/guanaco-hpc/guanaco/sim/formula"
)

// gas returns atoms too heavy to move, and the empty species "e" for their electrons.
func gas(model atom.Model, density float64, perCell int) []sim.Species {
	return []sim.Species{
		{Name: "ions", Mass: 1e-10, Density: formula.Constant(density), Lattice: []int{perCell}, Ionization: &sim.Ionization{Model: model, Electrons: "e"}},
		{Name: "e", Mass: sim.ElectronMass, Charge: -sim.ElementaryCharge, IDs: true},
	}
}

// inStaticField returns a thin gas on 100 cells so long that nothing moves along x.
func inStaticField(model atom.Model, perCell int, dt float64, e ...float64) sim.Config {
	config := oneAxis.config(100, 1e3, sim.Periodic)
	config.Time.Dt, config.Species = dt, gas(model, 1e10, perCell)
	for axis, value := range e {
		config.InitialField[axis] = formula.Constant(value)
	}
	return config
}

// chargeStates returns the share of the ions in each.
func (r trial) chargeStates() []float64 {
	ions := r.particles("ions")
	shares := make([]float64, len(r.config.Species[0].Ionization.Energies)+1)
	for _, ion := range ions {
		shares[int(ion.Charge)] += 1 / float64(len(ions))
	}
	return shares
}

func TestHydrogenTunnelsAtItsRateWhateverTheStepAndTheDirection(t *testing.T) {
	hydrogen, diagonal := atom.Model{Energies: atom.Energies(1), Tunnelling: atom.ADK}, 3e10/math.Sqrt(3)
	for _, c := range []struct {
		steps int
		field []float64
	}{{320, []float64{3e10}}, {1, []float64{3e10}}, {8, []float64{diagonal, diagonal, diagonal}}} {
		r := start(t, inStaticField(hydrogen, 1000, 32e-15/float64(c.steps), c.field...)).advance(c.steps)
		near(t, fmt.Sprintf("neutral share after %d steps", c.steps), r.chargeStates()[0], 0.369, 0.006/0.369)
	}
}

func TestLevelsFollowTheRateEquationsWithinOneStep(t *testing.T) {
	const field, dt = 2e11, 60e-15
	helium := atom.Model{Energies: []float64{46, 54.417765}, Tunnelling: atom.ADK}
	levels := atom.Levels[float64](helium, atom.Units{Field: 1, Time: dt, Energy: 1})
	a, b := levels[0].Rate(field), levels[1].Rate(field)
	shares := start(t, inStaticField(helium, 1000, dt, field)).advance(1).chargeStates()
	near(t, "singly charged share", shares[1], a/(b-a)*(math.Exp(-a)-math.Exp(-b)), 0.02)
}

func TestAFastAtomFeelsTheFieldAndTheTimeOfItsOwnFrame(t *testing.T) {
	const u = 0.75 // γ = 1.25
	config := inStaticField(atom.Model{Energies: atom.Energies(1), Tunnelling: atom.ADK}, 1000, 1.25*32e-15, 6e10/1.25, 0, 0, 0, 3e10/u/c)
	config.Species[0].Momentum[sim.Z] = formula.Constant(u)
	near(t, "neutral share", start(t, config).advance(1).chargeStates()[0], 0.369, 0.006/0.369)
}

func TestAFreedElectronHasItsIonsPlaceVelocityAndWeightAndAnIDOfItsOwn(t *testing.T) {
	const field, dt, drift = 3e11, 1e-16, 1e-3
	config := inStaticField(atom.Model{Energies: atom.Energies(2), Suppression: true}, 3, dt, field)
	ions := &config.Species[0]
	ions.Mass, ions.Density, ions.Momentum[sim.Y] = 100*sim.ElectronMass, parse("1e10 + 1e5 * x"), formula.Constant(drift)
	r := start(t, config).advance(1)
	parents := map[float64]sim.Particle{}
	kick := field * sim.ElementaryCharge * dt / 2 / (sim.ElectronMass * c)
	for _, ion := range r.particles("ions") {
		if parents[ion.Position[sim.X]] = ion; ion.Charge != 2 || math.Abs(ion.Momentum[sim.X]/(2*kick/100)-1) > 1e-5 {
			t.Fatalf("an ion is %+v, want it stripped and pushed with its new charge", ion)
		}
	}
	ids := map[uint64]bool{}
	for _, e := range r.particles("e") {
		ion := parents[e.Position[sim.X]]
		if ids[e.ID] = true; e.Weight != ion.Weight || e.Momentum[sim.Y] != ion.Momentum[sim.Y] || math.Abs(e.Momentum[sim.X]/kick+1) > 1e-5 {
			t.Fatalf("an electron is %+v, and the ion there %+v", e, ion)
		}
	}
	if len(ids) != 600 {
		t.Errorf("300 atoms of helium gave %d different ids", len(ids))
	}
	near(t, "electrons to an ion", r.density("e").At(50, 0, 0)/r.density("ions").At(50, 0, 0), 2, 1e-5)
}

func TestBarrierSuppressionFreesEachElectronAtItsThreshold(t *testing.T) {
	check := func(model atom.Model, thresholds ...float64) {
		for state, threshold := range thresholds {
			for lost, factor := range []float64{0.99, 1.01} {
				if shares := start(t, inStaticField(model, 1, 1e-16, factor*threshold)).advance(10).chargeStates(); shares[state+lost] < 0.999 {
					t.Errorf("at %g of %g V/m the charge states are %.2f, want all in %d", factor, threshold, shares, state+lost)
				}
			}
		}
	}
	check(atom.Model{Energies: atom.Energies(1), Suppression: true}, 3.2105e10)
	check(atom.Model{Energies: atom.Energies(2), Suppression: true}, 1.0496e11, 2.5706e11)
	check(atom.Model{Energies: atom.Energies(2), Suppression: true, EffectiveCharges: atom.SlaterCharges(2)}, 1.0496e11/1.7, 2.5706e11)
	check(atom.Model{Energies: atom.Energies(7), Suppression: true}, 3.6675e10, 7.6064e10, 1.3027e11, 2.6052e11, 3.3273e11, 8.8190e12, 1.1036e13)
}

func TestTheFieldPaysTheIonizationEnergy(t *testing.T) {
	for _, noCurrent := range []bool{false, true} {
		config := inStaticField(atom.Model{Energies: atom.Energies(1), Suppression: true}, 4, 1e-16, 3.5e10)
		config.Species[0].Density, config.Species[0].Ionization.NoCurrent = formula.Constant(1e26), noCurrent
		r := start(t, config)
		before := r.energies().Electric
		loss := (before - r.advance(10).energies().Electric) / 1e5
		if noCurrent {
			below(t, "loss without the current, J/m³", math.Abs(loss), 1)
		} else {
			near(t, "loss, J/m³", loss, 2.179e8, 0.02)
		}
	}
}

func TestASolidTakesNoMoreThanTheFieldHas(t *testing.T) {
	config := inStaticField(atom.Model{Energies: atom.Energies(1), Suppression: true}, 6, 1e-18, 3.5e10)
	config.Species[0].Density, config.Species[1].FrozenUntil = formula.Constant(5e28), 1
	r := start(t, config)
	before := r.energies().Electric
	below(t, "share of the field's energy that is left", r.advance(1).energies().Electric/before, 1e-10)
}

func TestTheIonizationCurrentAmplifiesNoWaveAtTheCourantLimit(t *testing.T) {
	const size = 2e-9
	electric := func(courant float64) float64 {
		config := oneAxis.config(640, size, sim.Absorbing)
		config.Time.Dt = courant * size / c
		config.Species = gas(atom.Model{Energies: atom.Energies(6), Tunnelling: atom.ADK, Suppression: true, EffectiveCharges: atom.SlaterCharges(6)}, 0, 6)
		config.Species[0].Charge, config.Species[0].Density = 2*sim.ElementaryCharge, parse("4.4e28 * (0.1e-6 < x < 1e-6)")
		config.Lasers = []sim.Laser{{Plane: 16 * size, Wavelength: 0.8e-6, A0: 5, Polarization: sim.Y, DurationFWHM: 25e-15, PeakTime: 37.5e-15}}
		return start(t, config).advance(int(600 / courant)).energies().Electric
	}
	near(t, "electric energy in a foil, J/m²", electric(0.9995), electric(0.9), 0.05)
}

func TestAPulseLeavesNitrogenInTheChargeStatesOfTheRateEquations(t *testing.T) {
	const size = 12.5e-9
	for form, want := range map[atom.Tunnelling]float64{atom.ADK: 0.309, atom.StirlingADK: 0.269} {
		config := oneAxis.config(256, size, sim.Absorbing)
		config.Species = gas(atom.Model{Energies: atom.Energies(7), Tunnelling: form}, 0, 128)
		config.Species[0].Charge, config.Species[0].Density = 2*sim.ElementaryCharge, parse("1e18 * (%g < x < %g)", 64*size, 192*size)
		config.Species[0].FrozenUntil, config.Species[1].FrozenUntil = 1e-12, 1e-12
		config.Lasers = []sim.Laser{{Plane: 16 * size, Wavelength: 0.8e-6, A0: 1.8, Polarization: sim.Y, DurationFWHM: 26.685e-15 * math.Sqrt(2*math.Ln2)}}
		// The peak enters at 100 fs, and by 140 fs the field is far too weak for the inner shell.
		shares := start(t, config).advance(int(140e-15 / config.Time.Dt)).chargeStates()
		t.Logf("form %d: N⁵⁺ %.3f (theory %.3f), N⁶⁺ %.3f", form, shares[5], want, shares[6])
		if miss := shares[5] - want; miss < -0.015 || miss > 0.025 {
			t.Errorf("form %d leaves the shares %.3f, want %.3f in state 5", form, shares, want)
		}
	}
}

// breakdown is a dense gas that an uneven field ionizes, and whose electrons and ions collide.
func breakdown(cells ...int) sim.Config {
	config := sim.Config{Time: sim.Time{Courant: 0.9}, Species: gas(atom.Model{Energies: atom.Energies(2), Tunnelling: atom.ADK, Suppression: true}, 1e27, 0)}
	config.Grid = sim.Grid{Cells: cells, CellSize: []float64{2e-8, 3e-8, 4e-8}[:len(cells)], Boundary: []sim.Boundary{sim.Periodic, sim.Reflecting, sim.Periodic}[:len(cells)]}
	ions := &config.Species[0]
	ions.Mass, ions.Lattice, ions.PerCell, ions.MomentumSpread = 50*sim.ElectronMass, nil, 3, [3]float64{0.2, 0.2, 0.2}
	config.InitialField[sim.Ex], config.InitialField[sim.Ey] = parse("2e11 * sin(x / 5e-8)"), parse("2e11 * cos(x / 7e-8)")
	config.InitialField[sim.Ez] = parse("1e11 * cos(x / 3e-8)")
	config.Collisions = []sim.Collision{{Species: [2]string{"e", "ions"}}, {Species: [2]string{"e", "e"}, CoulombLog: 5}}
	return config
}

func TestGaussLawHoldsWhileAGasBreaksDown(t *testing.T) {
	for _, cells := range [][]int{{40, 36}, {20, 10, 9}} {
		config := breakdown(cells...)
		config.Collisions = nil
		r := start(t, config).advance(20)
		if shares := r.chargeStates(); min(shares[1], shares[2]) < 0.01 {
			t.Errorf("the charge states are %.3f, want a mixture", shares)
		}
		below(t, "residual of Gauss's law", r.energies().GaussResidual, 2e-5)
	}
}

func TestIonizationAndCollisionsDoNotDependOnTheWorkers(t *testing.T) {
	var first []sim.Particle
	for _, workers := range []int{1, 5} {
		got := startOn(t, open(t, "pool", acc.Config{Workers: workers}), breakdown(40, 36)).advance(20).particles("e")
		if first == nil {
			first = got
		} else if len(got) == 0 || !slices.Equal(got, first) {
			t.Errorf("%d workers give other electrons than one does", workers)
		}
	}
}

func TestIonizationAndCollisionsGoOnAlikeAfterARestart(t *testing.T) {
	dev, config := open(t, "pool", acc.Config{}), breakdown(40, 36)
	r := startOn(t, dev, config).advance(3)
	if restarted := startOn(t, dev, config, sim.From(r.save())); !slices.Equal(restarted.advance(9).particles("e"), r.advance(9).particles("e")) {
		t.Error("the restart has other electrons")
	}
}

// The device is laid out as a GPU is, and shuffles its items, so the particles lie in another order.
func TestIonizationAndCollisionsHaveNoRaceAndIgnoreTheOrderInStorage(t *testing.T) {
	config := breakdown(18, 5)
	config.Numerics.Precision = sim.Float64
	want, got := start(t, config).advance(2).particles("e"), startOn(t, kerneltest.RaceDevice(t, backend.GPU), config).advance(2).particles("e")
	want, got = byID(want), byID(got)
	same := func(a, b sim.Particle) bool { return a.ID == b.ID && distance(a.Momentum[:], b.Momentum[:]) < 1e-10 }
	if len(want) < 100 || !slices.EqualFunc(got, want, same) {
		t.Errorf("the %d electrons differ from the default device's %d", len(got), len(want))
	}
}
