package sim_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/atom"
	"github.com/guanaco-hpc/guanaco/sim/checkpoint"
)

// save writes a checkpoint and opens it.
func (r trial) save() *checkpoint.File {
	r.t.Helper()
	if r.Comm().Rank() != 0 {
		r.must(r.Save(r.t.Context(), nil))
		return nil
	}
	path, err := checkpoint.Folder(r.t.TempDir()).Write(r.Step(), 1, func(w *checkpoint.Writer) error { return r.Save(r.t.Context(), w) })
	r.must(err)
	file, err := checkpoint.Open(path)
	r.must(err)
	r.t.Cleanup(func() { file.Close() })
	return file
}

// restartable is the nonlinear wake in a window, with particles at random places, and 1 % of nitrogen.
func restartable() sim.Config {
	config := wake(3072, 2)
	config.Window = &sim.Window{StartTime: (2304 - 704) * wakeCell / c}
	e := &config.Species[0]
	e.Lattice, e.PerCell, e.IDs = nil, 4, true
	config.Species = append(config.Species, sim.Species{
		Name: "N", Mass: 14 * sim.ProtonMass, Density: parse(wakeProfile, 0.01*wakeDensity, wakeCell, 3968*wakeCell), PerCell: 1, IDs: true,
		Ionization: &sim.Ionization{Model: atom.Model{Energies: atom.Energies(7), Tunnelling: atom.ADK}, Electrons: "e"},
	})
	return config
}

func TestRestartGoesOnAsIfTheRunHadNeverStopped(t *testing.T) {
	dev, err := acc.Default()
	if err != nil {
		t.Fatal(err)
	}
	config := restartable()
	whole := startOn(t, dev, config)
	before := whole.advance(800).save()
	moving := whole.advance(1700).save()
	ex := whole.advance(wakeSteps - 2500).field(sim.Ex)
	if !slices.ContainsFunc(whole.particles("N"), func(ion sim.Particle) bool { return ion.Charge > 5 }) {
		t.Error("the pulse has not reached the nitrogen's inner shell")
	}
	for _, file := range []*checkpoint.File{before, moving} {
		r := startOn(t, dev, config, sim.From(file))
		from := r.Step()
		got := r.advance(wakeSteps - from).field(sim.Ex)
		below(t, fmt.Sprintf("from step %d, Ex over its peak", from), distance(got.Values, ex.Values)/largest(ex.Values), 1e-3)
		if dev.Properties().Asynchronous { // which adds currents in any order
			continue
		}
		same := reflect.DeepEqual(r.energies(), whole.energies()) && r.ParticleSteps() == whole.ParticleSteps()
		for component := sim.Ex; component <= sim.Bz; component++ {
			same = same && reflect.DeepEqual(r.field(component), whole.field(component))
		}
		for _, s := range config.Species {
			particles := byID(r.particles(s.Name))
			same = same && len(particles) > 0 && slices.Equal(particles, byID(whole.particles(s.Name)))
		}
		if !same {
			t.Errorf("the restart from step %d is not bit-identical", from)
		}
	}
}

func TestRestartIsBitIdenticalInAnyBoxAndWithOtherWorkers(t *testing.T) {
	serial, pool := open(t, "serial", acc.Config{}), open(t, "pool", acc.Config{Workers: 3})
	backwards := busy(2, 3, sim.Float64)
	backwards.Window = &sim.Window{Direction: sim.Direction{Axis: sim.Y, Negative: true}}
	for _, config := range []sim.Config{busy(3, 2, sim.Float32), backwards} {
		r := startOn(t, serial, config)
		for _, steps := range []int{0, 7} {
			restarted := startOn(t, pool, config, sim.From(r.advance(steps).save()))
			if !reflect.DeepEqual(finish(restarted), finish(r)) {
				t.Errorf("in %d dimensions the restart differs at step %d", len(config.Grid.Cells), r.Step())
			}
		}
	}
}

func TestRestartOfAnotherSetUpNamesTheKey(t *testing.T) {
	dev, config := open(t, "debug", acc.Config{}), oneAxis.config(30, 1e-6, sim.Periodic)
	file := startOn(t, dev, config).save()
	config.Numerics.Precision = sim.Float64
	_, err := sim.New(t.Context(), dev, config, sim.From(file))
	if fault, ok := errors.AsType[*checkpoint.MismatchError](err); !ok || fault.Key != "numerics.precision" {
		t.Errorf("got %v", err)
	}
}

func TestRestartRefusesADensityTableThatHasChanged(t *testing.T) {
	dev, config := open(t, "debug", acc.Config{}), oneAxis.config(30, 1e-6, sim.Periodic)
	rising := func(peak float64) []sim.Species {
		e := electrons("e", 0)
		e.PerCell, e.Density = 1, sim.Table{Counts: [3]int{2}, Data: []float64{0, 30e-6, 0, peak}}
		return []sim.Species{e}
	}
	config.Species = rising(1e20)
	file := startOn(t, dev, config).save()
	config.Species = rising(1e20)
	startOn(t, dev, config, sim.From(file))
	config.Species = rising(2e20)
	_, err := sim.New(t.Context(), dev, config, sim.From(file))
	if fault, ok := errors.AsType[*checkpoint.MismatchError](err); !ok || fault.Key != "species.e.density_table" {
		t.Errorf("got %v", err)
	}
}

func TestMeasuringChangesNoLaterMeasurement(t *testing.T) {
	dev, config := open(t, "pool", acc.Config{}), restartable()
	config.Window.StartTime = 0
	watched := startOn(t, dev, config)
	for range 8 {
		watched.advance(7).energies()
	}
	if got, want := watched.energies(), startOn(t, dev, config).advance(56).energies(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// slabs returns the places within their cells of the particles of some slabs along x,
// of which the window has loaded the last half.
func slabs(t *testing.T, seed uint64) [][]float64 {
	const across, perCell, count = 32, 32, 8
	config := sim.Config{
		Grid:     sim.Grid{Cells: []int{40, across}, CellSize: []float64{1, 1}, Boundary: []sim.Boundary{sim.Absorbing, sim.Periodic}},
		Time:     sim.Time{Dt: 0.5 / c},
		Numerics: sim.Numerics{Seed: seed},
		Species:  []sim.Species{electrons("e", 1)},
		Window:   &sim.Window{},
	}
	config.Species[0].PerCell, config.Species[0].IDs = perCell, true
	places := make([][]float64, count)
	for _, p := range byID(start(t, config).advance(count).particles("e")) {
		if slab := int(p.Position[sim.X]) - (40 - count/2); slab >= 0 {
			places[slab] = append(places[slab], math.Mod(p.Position[sim.X], 1), math.Mod(p.Position[sim.Y], 1))
		}
	}
	for _, slab := range places {
		if len(slab) != 2*across*perCell {
			t.Fatalf("a slab has %d coordinates", len(slab))
		}
	}
	return places
}

func TestNoTwoSlabsCellsOrSeedsShareARandomPattern(t *testing.T) {
	// The places are uniform, with a mean of ½ and a variance of 1/12.
	worst := func(sets [][]float64) (most float64) {
		for i, a := range sets {
			for _, b := range sets[:i] {
				var sum float64
				for k := range a {
					sum += 12 * (a[k] - 0.5) * (b[k] - 0.5)
				}
				most = max(most, math.Abs(sum)/math.Sqrt(float64(len(a))))
			}
		}
		return most
	}
	sets := append(slabs(t, 0), slabs(t, 1)...)
	below(t, "√N × correlation of two slabs", worst(sets), 5)
	below(t, "√N × correlation of two cells", worst(slices.Collect(slices.Chunk(sets[0], 64))), 5)
}
