package output

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/output/picture"
)

const pulse = `
grid = {cells = [128], cell_size = 0.05e-6, boundary = "absorbing"}
time = {courant = 0.95, steps = 25}
output = {energy.period = 10, png.period = 0}
[[laser]]
direction = "+x"
plane = 1e-6
wavelength = 0.8e-6
a0 = 1
polarization = "y"
duration_fwhm = 2e-15
[[species]]
name = "e"
particle = "electron"
density = 1e25
per_cell = [2]
`

// runPulse returns the summary as the file has it.
func runPulse(ctx context.Context, t *testing.T, dir string, progress func(int), set ...string) (Summary, error) {
	t.Helper()
	_, err := Run(ctx, defaultDevice(t), readDeck(t, pulse, set...), Options{Folder: Folder{Path: dir}, Progress: progress})
	return summaryIn(t, dir), err
}

func recordedSteps(t *testing.T, dir string) []string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, energyFile))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(data))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var steps []string
	for _, row := range rows[1:] {
		steps = append(steps, row[0])
	}
	return steps
}

func TestRowsComeAtZeroEachPeriodAndTheEndAndAreReadableAtOnce(t *testing.T) {
	dir := t.TempDir()
	var early []string
	s, err := runPulse(t.Context(), t, dir, func(step int) {
		if step == 20 {
			early = recordedSteps(t, dir)
		}
	})
	if err != nil || s.Status != Finished || s.Steps != 25 {
		t.Errorf("error %v, summary %+v", err, s)
	}
	if got := recordedSteps(t, dir); !slices.Equal(got, []string{"0", "10", "20", "25"}) || !slices.Equal(early, got[:2]) {
		t.Errorf("rows at steps %v, and at %v on reaching step 20", got, early)
	}
}

func TestAnInterruptedRunWritesTheStepThatItReached(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s, err := runPulse(ctx, t, dir, func(int) { cancel() }, "output.png.period=20")
	if !errors.Is(err, context.Canceled) || s.Status != Interrupted || s.Steps != 1 {
		t.Errorf("error %v, summary %+v", err, s)
	}
	if got := recordedSteps(t, dir); !slices.Equal(got, []string{"0", "1"}) {
		t.Errorf("rows at steps %v, want 0 and 1", got)
	}
	if _, err := os.Stat(filepath.Join(dir, "png", "Ey_000001.png")); err != nil {
		t.Error(err)
	}
}

func TestFieldsThatAreNotFiniteFailTheRunEvenIfNoEnergyIsWritten(t *testing.T) {
	for _, period := range []int{0, 10} {
		d, dir := readDeck(t, pulse, "species=[]", fmt.Sprint("output.energy.period=", period)), t.TempDir()
		d.Config.Lasers[0].A0 = 1e200 // which a deck may not ask for
		err := runOn(t, 1+period/10, d, nil, into(Folder{Path: dir}))
		s := summaryIn(t, dir)
		if _, ok := errors.AsType[*sim.NotFiniteError](err); !ok || s.Status != Failed || !strings.Contains(s.Error, "NaN or infinite") {
			t.Errorf("period %d: error %v, summary %+v", period, err, s)
		}
	}
}

func TestAPictureThatCannotBeWrittenFailsTheRun(t *testing.T) {
	dir := t.TempDir()
	s, err := runPulse(t.Context(), t, dir, func(int) {
		if err := os.MkdirAll(filepath.Join(dir, "png", "Ey_000025.png"), 0o777); err != nil {
			t.Error(err)
		}
	}, "output.png.period=100")
	if err == nil || !strings.Contains(err.Error(), "Ey_000025.png") || s.Status != Failed {
		t.Errorf("error %v, summary %+v", err, s)
	}
}

func TestPicturesLieAlongTheBeamAndAcrossThePolarizationInLabCoordinates(t *testing.T) {
	v := newView(sim.Config{
		Grid:   sim.Grid{Cells: []int{8, 3, 2}},
		Lasers: []sim.Laser{{Direction: sim.Direction{Axis: sim.Y}, Polarization: sim.X}},
	})
	if want := (sim.Region{Lo: [3]int{4, 0, 0}, Hi: [3]int{5, 3, 2}}); v.region != want {
		t.Errorf("region %v, want %v", v.region, want)
	}
	v.across = sim.X // for which the values must be transposed
	got := v.figure("", picture.Layer{}, &sim.Mesh{
		Size: [3]int{2, 3, 1}, Origin: [3]float64{0.5, 101, 0}, Spacing: [3]float64{1, 2, 0}, Values: []float64{0, 1, 10, 11, 20, 21},
	})
	want := picture.Figure{
		X:      picture.Axis{Name: "y", Unit: "m", From: 100, To: 106, Samples: 3},
		Y:      picture.Axis{Name: "x", Unit: "m", From: 0, To: 2, Samples: 2},
		Layers: []picture.Layer{{Values: []float64{0, 10, 20, 1, 11, 21}}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
