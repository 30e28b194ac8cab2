package sim_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/sim"
)

func open(t testing.TB, backend string, config acc.Config) *acc.Device {
	t.Helper()
	dev, err := acc.Open(backend, 0, config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { dev.Close() })
	return dev
}

// busy returns a run that launches every kernel: it has absorbers, periodic
// faces if it has room, a window, a laser, an initial field and three species.
func busy(dims, order int, precision sim.Precision) sim.Config {
	along := sim.Direction{Axis: sim.Axis(min(dims, 2) - 1)}
	config := awkward{[][]int{1: {-70}, 2: {20, -40}, 3: {18, -40, 3}}[dims], order, &along}.config()
	config.Numerics.Precision = precision
	config.Species[0].PerCell = 3
	ions, beam := config.Species[0], config.Species[0]
	ions.Name, ions.Mass, ions.Charge, ions.PositionsFrom = "ions", sim.ProtonMass, sim.ElementaryCharge, "e"
	beam.Name, beam.PerCell, beam.Lattice = "beam", 0, []int{2, 1, 1}[:dims]
	beam.Density, beam.Momentum[sim.Z] = parse("%g * exp(-x / %g)", n0, skinDepth), parse("cos(x / %g)", skinDepth)
	config.Species = append(config.Species, ions, beam)

	laser := pulse(along, 14*config.Grid.CellSize[along.Axis])
	laser.Wavelength, laser.Waist, laser.Circular, laser.DurationFWHM = skinDepth, skinDepth, true, 2*config.CourantLimit()
	laser.A0 = 0.1
	config.Lasers = []sim.Laser{laser}
	config.InitialField[sim.Bz] = parse("%g * sin(x / %g)", e0/c, skinDepth)
	return config
}

// An outcome is everything that a run shows, as named lists of numbers.
type outcome map[string][]float64

func finish(r trial) outcome {
	o := observe(r.advance(12))
	below(r.t, "Gauss residual", r.energies().GaussResidual, 2e-5)
	return o
}

// observe returns an outcome that is whole only on rank 0.
func observe(r trial) outcome {
	e := r.energies()
	o := outcome{"energies": {e.Electric, e.Magnetic}, "integers": {float64(r.ParticleSteps())}}
	for component := sim.Ex; component <= sim.Bz; component++ {
		o[component.String()] = r.field(component).Values
	}
	for _, s := range e.Species {
		o[s.Name+" kinetic"], o[s.Name+" density"] = []float64{s.Kinetic}, r.density(s.Name).Values
		o["integers"] = append(o["integers"], float64(s.Count))
		for _, p := range byID(r.particles(s.Name)) {
			o["integers"], o["weights"] = append(o["integers"], float64(p.ID), p.Charge), append(o["weights"], p.Weight)
			o["positions"], o["momenta"] = append(o["positions"], p.Position[:]...), append(o["momenta"], p.Momentum[:]...)
		}
	}
	return o
}

// compare holds each list of o to that of want, within a share of its largest value.
func (o outcome) compare(t testing.TB, want outcome, tolerance float64) {
	t.Helper()
	if !slices.Equal(o["integers"], want["integers"]) {
		t.Fatal("the particles have other counts, ids or charges")
	}
	var worst float64
	for name, values := range want {
		miss := distance(o[name], values)
		if !(miss <= tolerance*largest(values)) {
			t.Errorf("%s differs by %.2g of its largest value", name, miss/largest(values))
		} else if miss > 0 {
			worst = max(worst, miss/largest(values))
		}
	}
	t.Logf("largest difference %.2g", worst)
}

// Go's own compiler runs the debug backend, and its loops are shuffled, so sums differ by their rounding.
func TestEveryBackendAgreesWithDebug(t *testing.T) {
	for _, test := range []struct {
		dims, order int
		precision   sim.Precision
		tolerance   float64 // of the largest value
	}{
		{1, 3, sim.Float32, 2e-5}, {2, 1, sim.Float32, 2e-5}, {2, 2, sim.Float64, 1e-13}, {3, 2, sim.Float32, 2e-5},
	} {
		config := busy(test.dims, test.order, test.precision)
		want := finish(startOn(t, open(t, "debug", acc.Config{}), config))
		for _, backend := range slices.DeleteFunc(acc.Backends(), func(name string) bool { return name == "debug" }) {
			t.Run(fmt.Sprintf("%dD, shape %d, %s", test.dims, test.order, backend), func(t *testing.T) {
				finish(startOn(t, open(t, backend, acc.Config{}), config)).compare(t, want, test.tolerance)
			})
		}
	}
}

func TestResultsAreBitIdenticalForAnyNumberOfWorkers(t *testing.T) {
	config := busy(3, 2, sim.Float32)
	want := finish(startOn(t, open(t, "serial", acc.Config{}), config))
	for _, workers := range []int{1, 2, 7} {
		if got := finish(startOn(t, open(t, "pool", acc.Config{Workers: workers}), config)); !reflect.DeepEqual(got, want) {
			t.Errorf("%d workers give another result than serial", workers)
		}
	}
}

// An endingContext ends when it has been asked a number of times.
type endingContext struct {
	context.Context
	left int
}

func (c *endingContext) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestDiagnosticsAndCancellingLeaveTheRunAsItWas(t *testing.T) {
	dev := open(t, "pool", acc.Config{})
	for _, vacuum := range []bool{false, true} {
		config := busy(1, 3, sim.Float32)
		if vacuum {
			config.Species = nil
		}
		r := startOn(t, dev, config)
		if err := r.Advance(&endingContext{t.Context(), 5}, 100); !errors.Is(err, context.Canceled) || r.Step() != 5 {
			t.Fatalf("got %v at step %d, want context.Canceled at step 5", err, r.Step())
		}
		if got, want := r.energies(), startOn(t, dev, config).advance(5).energies(); !reflect.DeepEqual(got, want) {
			t.Errorf("the cancelled run has %+v, want %+v", got, want)
		}
		if !reflect.DeepEqual(r.advance(7).field(sim.By), startOn(t, dev, config).advance(12).field(sim.By)) {
			t.Error("the cancelled run goes on to another result")
		}
	}
}

func TestCloseFreesEverythingAndEndsTheRun(t *testing.T) {
	dev := open(t, "pool", acc.Config{})
	r := startOn(t, dev, busy(1, 3, sim.Float32))
	finish(r)
	for _, k := range r.Kernels() {
		_, err := dev.Compile(k)
		r.must(err)
	}
	if r.must(r.Close()); dev.Usage().Live != 0 {
		t.Errorf("%d bytes are still allocated", dev.Usage().Live)
	}
	if err := r.Advance(t.Context(), 1); !errors.Is(err, acc.ErrClosed) {
		t.Errorf("Advance after Close gives %v", err)
	}
	if _, err := r.Energies(t.Context()); !errors.Is(err, acc.ErrClosed) {
		t.Errorf("Energies after Close gives %v", err)
	}
}

func TestBadArgumentsAreRefusedAndTheRunGoesOn(t *testing.T) {
	r := start(t, plane())
	whole := r.config.Grid.Whole()
	_, noComponent := r.Field(t.Context(), sim.Bz+1, whole)
	_, noRegion := r.Field(t.Context(), sim.Ex, sim.Region{Hi: [3]int{25, 20, 1}})
	_, noSpecies := r.Density(t.Context(), "muons", whole)
	if noComponent == nil || noRegion == nil || noSpecies == nil {
		t.Errorf("got %v, %v and %v, want three errors", noComponent, noRegion, noSpecies)
	}
	r.advance(1)
}
