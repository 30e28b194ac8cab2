package sim_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/backendtest/faulty"
	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/checkpoint"
	"github.com/guanaco-hpc/guanaco/sim/deck"
)

// onRanks runs f on so many ranks along each axis, which share the default device, and returns rank 0's result.
func onRanks[T any](t *testing.T, counts []int, config sim.Config, f func(trial) T, with ...sim.Option) (result T) {
	t.Helper()
	dev, err := acc.Default()
	if err != nil {
		t.Fatal(err)
	}
	ranks := 1
	for _, n := range counts {
		ranks *= n
	}
	err = comm.RunInProcess(t.Context(), ranks, func(_ context.Context, c *comm.Comm) error {
		if got := f(startOn(t, dev, config, append(slices.Clip(with), sim.WithRanks(c, counts))...)); c.Rank() == 0 {
			result = got
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// everyModel has walls, absorbers, a filter, ionization, collisions, an external field and a beam.
func everyModel(t *testing.T) sim.Config {
	d, err := deck.Load("testdata/every-model.toml", deck.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	beam := electrons("beam", 0)
	beam.Density, beam.PerCell = sim.Beam{Peak: 1e24, Centre: [3]float64{0.4e-6, 1.5e-6}, Size: [3]float64{0.1e-6, 0.2e-6}}, 2
	beam.IDs, beam.Momentum[sim.Y] = true, parse("10")
	d.Config.Species = append(d.Config.Species, beam)
	return d.Config
}

// In float64, anything but rounding stands out.
func TestManyRanksGiveTheResultOfOne(t *testing.T) {
	backwards := busy(2, 3, sim.Float64)
	backwards.Window.Direction.Negative, backwards.Species[1].FrozenUntil = true, 1
	for _, test := range []struct {
		name   string
		config sim.Config
		steps  int
		splits [][]int
	}{
		{"window along x", busy(1, 2, sim.Float64), 70, [][]int{{2}, {17}}},
		{"window, with frozen ions, backwards", backwards, 70, [][]int{{2, 3}, {3, 7}}},
		{"periodic cube", awkward{[]int{18, 16, 17}, 2, nil}.config(), 6, [][]int{{2, 2, 2}, {4, 4, 4}}},
		{"every model", everyModel(t), 8, [][]int{{2, 4}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.config.Numerics.Precision = sim.Float64
			one := start(t, test.config)
			loaded, want, residual := observe(one), observe(one.advance(test.steps)), one.energies().GaussResidual
			for _, counts := range test.splits {
				t.Run(fmt.Sprint(counts), func(t *testing.T) {
					got := onRanks(t, counts, test.config, func(r trial) [2]outcome {
						both := [2]outcome{observe(r), observe(r.advance(test.steps))}
						if got := r.energies().GaussResidual; !(got < residual+1e-9) {
							t.Errorf("the Gauss residual is %g, and %g on one rank", got, residual)
						}
						return both
					})
					for _, name := range []string{"integers", "positions", "momenta", "weights"} {
						if !slices.Equal(got[0][name], loaded[name]) {
							t.Errorf("the %s that were loaded differ", name)
						}
					}
					got[1].compare(t, want, 1e-8)
				})
			}
		})
	}
}

// A particle in the last half of a cell reaches furthest: with shape 4, two nodes past the face.
func TestParticlesAtAWallFeelItsWholeImageOnAnyRanks(t *testing.T) {
	const cells, size = 16, 1e-6
	for shape := 1; shape <= 4; shape++ {
		config, e := oneAxis.config(cells, size, sim.Reflecting), electrons("e", 1)
		e.Lattice, e.Test, e.IDs = []int{8}, true, true
		config.Species, config.Numerics.Shape, config.Numerics.Precision = []sim.Species{e}, shape, sim.Float64
		config.InitialField[sim.Ez] = parse("1e6 * sin(pi * x / %g)", cells*size)
		kicks := func(r trial) (uz []float64) {
			for _, p := range byID(r.advance(1).particles("e")) {
				uz = append(uz, p.Momentum[sim.Z])
			}
			return uz
		}
		one := kicks(start(t, config))
		mirrored := slices.Clone(one)
		slices.Reverse(mirrored)
		below(t, fmt.Sprint("asymmetry with shape ", shape), distance(one, mirrored)/largest(one), 1e-12)
		below(t, fmt.Sprint("change on two ranks with shape ", shape), distance(one, onRanks(t, []int{2}, config, kicks))/largest(one), 1e-12)
	}
}

// Trapped electrons magnify rounding errors 10⁵ times by the end. In float32 that
// is 2e-3 of Ex on one rank too, and would hide a fault, so this runs in float64.
func TestWakeIsTheSameOnAnyRanksAndRestartsOnOthers(t *testing.T) {
	config := restartable()
	config.Numerics.Precision = sim.Float64
	one := start(t, config)
	loaded := byID(one.particles("e"))
	want := one.advance(wakeSteps).field(sim.Ex).Values
	end := func(r trial) []float64 {
		ex := r.advance(wakeSteps - r.Step()).field(sim.Ex).Values
		all := byID(r.particles("e"))
		if n := len(all); len(slices.CompactFunc(all, func(a, b sim.Particle) bool { return a.ID == b.ID })) != n {
			t.Error("two electrons have one id")
		}
		return ex
	}
	files, results := map[int]*checkpoint.File{}, map[string][]float64{}
	for _, n := range []int{2, 3} {
		results[fmt.Sprint(n, " ranks")] = onRanks(t, []int{n}, config, func(r trial) []float64 {
			got, file := byID(r.particles("e")), r.advance(2500).save()
			if r.Comm().Rank() == 0 {
				if files[n] = file; !slices.Equal(got, loaded) {
					t.Errorf("%d ranks load other particles", n)
				}
			}
			return end(r)
		})
	}
	results["2 ranks and then 3"] = onRanks(t, []int{3}, config, end, sim.From(files[2]))
	results["3 ranks and then 1"] = onRanks(t, []int{1}, config, end, sim.From(files[3]))
	for name, got := range results {
		below(t, name+", Ex over its peak", distance(got, want)/largest(want), 1e-8)
	}
	if dev, _ := acc.Default(); !dev.Properties().Asynchronous && !slices.Equal(onRanks(t, []int{3}, config, end, sim.From(files[3])), results["3 ranks"]) {
		t.Error("a restart on the same ranks is not bit-identical")
	}
}

// sheet is one cell of cold test particles, which crosses a cell in about a step.
func sheet(perCell int) sim.Config {
	config, e := oneAxis.config(256, 1e-6, sim.Periodic), electrons("e", 0)
	e.Density, e.Lattice, e.Momentum[sim.X], e.Test = parse("1e20 * (x > 40e-6) * (x < 41e-6)"), []int{perCell}, parse("1000"), true
	config.Species = []sim.Species{e}
	return config
}

func TestCutsFollowThePlasmaAndNoParticleIsLostWhenAllCrossAtOnce(t *testing.T) {
	const count = 1 << 13
	config := sheet(count)
	probe := sim.Lattice{Region: sim.Region{Lo: [3]int{3}, Hi: [3]int{250, 1, 1}}, Stride: [3]int{5, 1, 1}}
	follow := func(r trial) []float64 {
		mean, err := r.NewMean(t.Context(), "mean", sim.NumberDensity("e"), probe)
		r.must(err)
		for range 5 {
			// The sheet lies in a tile of 16 cells, which the cuts share out.
			at := (40 + r.Step()*95/100) % 256
			if share := r.Share(); r.Comm().Size() == 4 && r.Comm().Rank() == 1 && (share.Lo[0] < at-20 || share.Hi[0] > at+20) {
				t.Errorf("at step %d the sheet is in cell %d, and the second rank has %v", r.Step(), at, share)
			}
			for range 4 {
				mean.Add()
				r.advance(16)
			}
		}
		if n := r.energies().Species[0].Count; n != count || r.ParticleSteps() != int64(count*r.Step()) {
			t.Errorf("%d particles have taken %d steps", n, r.ParticleSteps())
		}
		m, err := mean.Mesh()
		r.must(err)
		return m.Values
	}
	want := follow(start(t, config))
	below(t, "mean density", distance(onRanks(t, []int{4}, config, follow), want)/largest(want), 1e-4)
}

// A cramped device reports as many free bytes as it is told to.
type cramped struct {
	backend.Device
	free atomic.Int64
}

func (d *cramped) FreeBytes() (int64, error) { return d.free.Load(), nil }

func TestCutsStayWhereTheyAreIfOneRankLacksTheMemory(t *testing.T) {
	err := comm.RunInProcess(t.Context(), 4, func(_ context.Context, c *comm.Comm) error {
		driver := &cramped{Device: faulty.Open(t, "serial")}
		dev := acc.Adopt(driver, acc.Config{})
		t.Cleanup(func() { dev.Close() })
		driver.free.Store(1 << 30)
		r := startOn(t, dev, sheet(1<<13), sim.WithRanks(c, nil))
		if c.Rank() == 3 {
			driver.free.Store(100)
		}
		first := r.Share()
		cramped := r.advance(64).Share()
		driver.free.Store(1 << 30)
		if roomy := r.advance(64).Share(); cramped != first || roomy == first {
			t.Errorf("rank %d has %v, then %v without memory, and %v with it", c.Rank(), first, cramped, roomy)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFailureOfTheDeviceAtAnyPointEndsAllRanks(t *testing.T) {
	config := sheet(256)
	config.Grid.Cells[0] = 64
	failures := faulty.Sweep(t, faulty.Open(t, "serial"), func(dev *acc.Device) error {
		return comm.RunInProcess(t.Context(), 2, func(ctx context.Context, c *comm.Comm) error {
			s, err := sim.New(ctx, dev, config, sim.WithRanks(c, nil))
			if err != nil {
				return err
			}
			return errors.Join(s.Advance(ctx, 2), s.Close())
		})
	})
	if failures < 100 {
		t.Errorf("only %d calls were failed", failures)
	}
}

func TestOneRanksContextStopsAllAtTheSameStep(t *testing.T) {
	config := sheet(4)
	want := observe(start(t, config).advance(30))
	got := onRanks(t, []int{4}, config, func(r trial) outcome {
		ctx := t.Context()
		if r.Comm().Rank() == 2 {
			ctx = &endingContext{ctx, 5}
		}
		if err := r.Advance(ctx, 30); !errors.Is(err, context.Canceled) || r.Step() != 6 {
			t.Errorf("rank %d got %v at step %d", r.Comm().Rank(), err, r.Step())
		}
		if _, err := r.Energies(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("rank %d measured, with %v", r.Comm().Rank(), err)
		}
		return observe(r.advance(24))
	})
	got.compare(t, want, 1e-6)
}

func TestSplitCutsWhereThatCostsLeastOrSaysWhyItCannot(t *testing.T) {
	box := func(cells ...int) sim.Config { return sim.Config{Grid: sim.Grid{Cells: cells}} }
	for _, test := range []struct {
		config       sim.Config
		ranks        int
		counts, want []int
		cause        string
	}{
		{box(64, 64, 64), 1, nil, []int{1, 1, 1}, ""},
		{box(64, 64, 64), 16, nil, []int{1, 4, 4}, ""},
		{box(4096, 8), 6, nil, []int{6, 1}, ""},
		{box(16, 16, 16), 64, nil, []int{4, 4, 4}, ""},
		{box(16, 16), 7, nil, nil, "7 ranks cannot divide"},
		{box(16, 16), 5, []int{1, 5}, nil, "16 cells along y"},
		{box(16, 16), 4, []int{2, 1}, nil, "makes 2 ranks, and there are 4"},
		{box(16, 16), 2, []int{2}, nil, "the box has 2"},
	} {
		got, err := test.config.Split(test.ranks, test.counts)
		if !reflect.DeepEqual(got, test.want) || (err != nil) != (test.cause != "") || err != nil && !strings.Contains(err.Error(), test.cause) {
			t.Errorf("%d ranks as %v on %v: got %v and %v", test.ranks, test.counts, test.config.Grid.Cells, got, err)
		}
	}
}
