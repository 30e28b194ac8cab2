package output

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/deck"
)

// defaultDevice serves all ranks, so that each kernel is compiled once.
func defaultDevice(t testing.TB) *acc.Device {
	t.Helper()
	dev, err := acc.Default()
	if err != nil {
		t.Fatal(err)
	}
	return dev
}

// runOn runs a deck on so many ranks, each with the options that choose gives it.
func runOn(t testing.TB, ranks int, d *deck.Deck, counts []int, choose func(rank int, o *Options)) error {
	dev := defaultDevice(t)
	return comm.RunInProcess(t.Context(), ranks, func(ctx context.Context, c *comm.Comm) error {
		o := Options{Ranks: Ranks{c, counts}}
		choose(c.Rank(), &o)
		_, err := Run(ctx, dev, d, o)
		return err
	})
}

// into gives a folder to rank 0, and to the others one that cannot be written.
func into(f Folder) func(int, *Options) {
	return func(rank int, o *Options) {
		if o.Folder = f; rank != 0 {
			o.Folder.Path = os.DevNull
		}
	}
}

func filesOf(t *testing.T, dir string) (names []string) {
	t.Helper()
	if err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return names
}

func summaryIn(t *testing.T, dir string) (s Summary) {
	t.Helper()
	if err := json.Unmarshal(fileIn(t, dir, summaryFile), &s); err != nil {
		t.Fatal(err)
	}
	return s
}

// sameResults wants the same files, and in each table the same numbers to a part in 10⁴ of their column's largest.
func sameResults(t *testing.T, dir, like string) {
	t.Helper()
	names := filesOf(t, like)
	if got := filesOf(t, dir); !slices.Equal(got, names) {
		t.Fatalf("the files are %v, want %v", got, names)
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return filepath.Ext(name) != ".csv" }) {
		got, err := readColumns(filepath.Join(dir, name), nil)
		want, late := readColumns(filepath.Join(like, name), nil)
		if err := errors.Join(err, late); err != nil || len(want) == 0 {
			t.Fatalf("%s has %d columns: %v", name, len(want), err)
		}
		for _, column := range slices.Sorted(maps.Keys(want)) {
			tolerance := 1e-4 * max(slices.Max(want[column]), -slices.Min(want[column]))
			if column == "gauss_residual" { // which is all rounding
				tolerance = 1e-5
			}
			if !slices.EqualFunc(got[column], want[column], func(a, b float64) bool { return math.Abs(a-b) <= tolerance }) {
				t.Errorf("%s of %s is %.7g, want %.7g", column, name, got[column], want[column])
			}
		}
	}
}

// In warm, particles cross every border between ranks, the plane and the walls. More pass the tracks' filter than a first pick has room for.
const warm = `
grid = {cells = [40, 36], cell_size = 0.05e-6, boundary = ["absorbing", "periodic"]}
time = {courant = 0.9, steps = 12}
window = {direction = "+x", start_time = 6e-16}
checkpoint = {period = 12, keep = 1}
species = [{name = "e", particle = "electron", density = "1e25 * (1 + x / 1e-6)", per_cell = 2, momentum_spread = [0.3, 0.3, 0.1]}]
[output]
energy.period = 4
spectrum = {period = 6, bins = 5}
phase_space = {period = 6, quantities = ["x", "uy"], bins = [3, 4]}
beam = {period = 6, filter = "y > 0.4e-6 and ux > 0"}
probe = {period = 3, position = [1e-6, 0.9e-6]}
tracks = {period = 3, count = 20}
plane = {period = 5, axis = "y", position = 0.9e-6}
exits.period = 5
`

func TestRanksWriteTheFilesOfOneAndRestartOnAnotherCount(t *testing.T) {
	d, one, four, restarted := readDeck(t, warm), t.TempDir(), t.TempDir(), t.TempDir()
	for _, c := range []struct {
		deck   *deck.Deck
		ranks  int
		counts []int
		folder Folder
	}{
		{d, 1, nil, Folder{Path: one}},
		{d, 4, []int{2, 2}, Folder{Path: four}},
		{readDeck(t, warm, "time.steps=7"), 2, []int{1, 2}, Folder{Path: restarted}},
		{d, 3, []int{3, 1}, Folder{restarted, Resume}},
	} {
		if err := runOn(t, c.ranks, c.deck, c.counts, into(c.folder)); err != nil {
			t.Fatalf("%d ranks: %v", c.ranks, err)
		}
	}
	sameResults(t, four, one)
	sameResults(t, restarted, one)
	if s, want := summaryIn(t, four), summaryIn(t, one); s.ParticleSteps != want.ParticleSteps || !slices.Equal(s.Ranks, []int{2, 2}) || s.Status != Finished {
		t.Errorf("the summary is %+v, and %+v on one rank", s, want)
	}
}

func TestAPictureOfAWideBoxMergesCellsAlikeOnAnyRanks(t *testing.T) {
	const cells, merged = 2*maxSamples + 4, 3
	d := readDeck(t, pulse, fmt.Sprint("grid.cells=[", cells, "]"), "laser.plane=20e-6", "species.e.density=1e22*(1+x/1e-6)")
	dev, v := defaultDevice(t), newView(d.Config)
	err := comm.RunInProcess(t.Context(), 3, func(ctx context.Context, c *comm.Comm) error {
		s, err := sim.New(ctx, dev, d.Config, sim.WithRanks(c, nil))
		if err != nil {
			return err
		}
		defer s.Close()
		if err := s.Advance(ctx, 60); err != nil {
			return err
		}
		for _, q := range []sim.Quantity{sim.Ey, sim.NumberDensity("e")} {
			full, err := s.Sample(ctx, q, sim.Lattice{Region: v.region, Stride: [3]int{1, 1, 1}})
			if err != nil {
				return err
			}
			got, err := v.sample(ctx, s, q)
			if err != nil {
				return err
			}
			var want []float64
			for run := range slices.Chunk(full.Values, merged) {
				var mean, extreme float64
				for _, value := range run {
					if mean += value / float64(len(run)); math.Abs(value) > math.Abs(extreme) {
						extreme = value
					}
				}
				if want = append(want, mean); q == sim.Ey {
					want[len(want)-1] = extreme
				}
			}
			if c.Rank() == 0 && (!slices.Equal(got.Values, want) || slices.Max(want) == 0 || math.Abs(got.Origin[sim.X]-full.Origin[sim.X]-0.05e-6) > 1e-15) {
				t.Errorf("%v: %d samples from %g are not the %d of the merged cells", q, len(got.Values), got.Origin[sim.X], len(want))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhatOnlyOneRankSeesSteersAllAtTheSameStep(t *testing.T) {
	const ranks, seer = 3, 2
	for _, c := range []struct {
		event  string
		status Status
		steps  int
	}{{"context", Interrupted, 1}, {"clock", Suspended, 0}, {"request", Finished, 9}} {
		d, dir := readDeck(t, tiny, "time.steps=9", "checkpoint={wall_time=3600}"), t.TempDir()
		dev := defaultDevice(t)
		err := comm.RunInProcess(t.Context(), ranks, func(ctx context.Context, rank *comm.Comm) error {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			requests, reached := make(chan os.Signal, 1), 0
			o := Options{Ranks: Ranks{Comm: rank}, Folder: Folder{Path: dir}, CheckpointOn: requests}
			if rank.Rank() == seer && c.event == "clock" {
				o.Start = time.Now().Add(-2 * time.Hour)
			}
			o.Progress = func(step int) {
				if reached = step; rank.Rank() == seer && step == 1 && c.event == "context" {
					cancel()
				} else if rank.Rank() == seer && step == 1 {
					requests <- os.Interrupt
				}
			}
			_, err := Run(ctx, dev, d, o)
			if reached != c.steps || errors.Is(err, context.Canceled) != (c.status == Interrupted) {
				return fmt.Errorf("at step %d: %w", reached, err)
			}
			return nil
		})
		saved := filesOf(t, filepath.Join(dir, checkpointDir))
		if s := summaryIn(t, dir); err != nil || s.Status != c.status || !slices.Equal(saved[1:], []string{fmt.Sprintf("step_%06d.ckpt", min(c.steps, 1))}) {
			t.Errorf("%s: error %v, summary %+v, checkpoints %v", c.event, err, s, saved)
		}
	}
}

func TestAPanicOnOneRankEndsAllAndIsInTheSummary(t *testing.T) {
	dir := t.TempDir()
	err := runOn(t, 3, readDeck(t, tiny, "time.steps=1000"), nil, func(rank int, o *Options) {
		if o.Folder.Path = dir; rank == 1 {
			o.Progress = func(int) { panic("out of luck") }
		}
	})
	failure, ok := errors.AsType[*comm.RankError](err)
	if s := summaryIn(t, dir); !ok || failure.Rank != 1 || s.Status != Failed || !strings.Contains(s.Error, "rank 1") || !strings.Contains(s.Error, "out of luck") {
		t.Errorf("error %v, summary %+v", err, s)
	}
}
