package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// restartDeck has a window, a laser, absorbers and a warm plasma.
const restartDeck = `
grid = {cells = [200], cell_size = 0.04e-6, boundary = "absorbing"}
time = {courant = 0.95, steps = 300}
window = {direction = "+x", start_time = 5e-15}
output.energy.period = 7
checkpoint.period = 100
[[laser]]
direction = "+x"
plane = 4e-6
wavelength = 0.8e-6
a0 = 1
polarization = "y"
duration_fwhm = 2e-15
[[species]]
name = "e"
particle = "electron"
density = 1e25
per_cell = 8
momentum_spread = [0.01, 0.01, 0.01]
`

// A job is the deck and a folder for its results, on a backend whose results are reproducible.
type job struct {
	t         *testing.T
	deck, dir string
}

func newJob(t *testing.T) job {
	j := job{t, filepath.Join(t.TempDir(), "deck.toml"), filepath.Join(t.TempDir(), "out")}
	if err := os.WriteFile(j.deck, []byte(restartDeck), 0o666); err != nil {
		t.Fatal(err)
	}
	return j
}

func (j job) args(more string) []string {
	return append([]string{j.deck, "--out", j.dir, "--backend", "serial"}, strings.Fields(more)...)
}

// run checks the status, and that what was printed has each of the texts.
func (j job) run(status int, more string, texts ...string) job {
	j.t.Helper()
	printed := simulate(j.t, status, j.args(more)...)
	for _, text := range texts {
		if !strings.Contains(printed, text) {
			j.t.Errorf("sim %s printed no %q:\n%s", more, text, printed)
		}
	}
	return j
}

// matches checks that a job has the rows and the last state of one that never stopped.
func (j job) matches(whole job) {
	j.t.Helper()
	for _, name := range []string{"energy.csv", "checkpoints/step_000300.ckpt"} {
		if fileText(j.t, j.dir, name) != fileText(j.t, whole.dir, name) {
			j.t.Errorf("%s is not that of the run that never stopped", name)
		}
	}
}

func TestRestartLosesAndDoublesNoRow(t *testing.T) {
	whole := newJob(t).run(statusOK, "")
	j := newJob(t).run(statusUsage, "--restart", "no good checkpoint")
	j.run(statusOK, "--set checkpoint.wall_time=1e-9", "suspended", "to go on from step 0")
	j.run(statusOK, "--restart -s 140").run(statusOK, "--restart -s 143", "3 steps")
	j.run(statusUsage, "--restart -s 142", "-s 142: time.steps: the last step is 142, and the checkpoint is already at step 143")
	j.run(statusUsage, "--restart --set laser.a0=2", "laser.0.a0: is 2, but was 1 in")
	j.run(statusUsage, "--restart --set numerics.seed=3", "numerics.seed: is 3, but was not given")
	j.run(statusOK, "--restart --set laser.a0=1.0 --queue non-blocking").matches(whole)

	if err := os.Truncate(filepath.Join(j.dir, "checkpoints/step_000300.ckpt"), 5000); err != nil {
		t.Fatal(err)
	}
	j.run(statusOK, "--restart", "step_000300.ckpt: the checkpoint is damaged", "going on from", "100 steps").matches(whole)
}

func TestOpenPMDWithoutTheLibraryFailsBeforeAnyWorkAndSaysWhatToInstall(t *testing.T) {
	t.Setenv("GUANACO_HDF5_LIBRARY", t.TempDir())
	j := newJob(t).run(statusFailed, "--set output.openpmd.period=10", "libhdf5-103-1", "conda-forge's hdf5")
	if _, err := os.Stat(j.dir); err == nil {
		t.Error("the folder was made")
	}
}

func TestDryRunPrintsTheMemoryAndWhatIsTooCoarse(t *testing.T) {
	const huge = "-g 1000000000 --set species.e.per_cell=10000 --set laser.wavelength=0.2e-6"
	j := newJob(t).run(statusOK, "--dry-run "+huge, "1e+13 particles", "laser 0 has 5 cells per wavelength")
	j.run(statusFailed, huge, "the run needs about")
}

func TestMemtestTestsTheSizeAskedForAndRefusesMoreThanIsFree(t *testing.T) {
	host, _ := os.Hostname()
	printed(t, "devices --memtest --size 3 --ranks 2", `^rank 0 on `+host+`: testing 3 MiB`, `^rank 1 on `+host+`: no fault found`)
	if o := execute(t.Context(), "devices --memtest --size 9000000000000"); o.status != statusUsage {
		t.Errorf("status %d: %s", o.status, o.err)
	}
}

func TestHydrogenExampleFreesEveryBufferExactlyOnceOnEitherQueue(t *testing.T) {
	const reduced = "-g 26 64 26 -s 50 --set laser.duration_fwhm=1e-15 --set window.start_time=5e-15 --set output.png.period=0 --set checkpoint.period=50"
	for _, kind := range []string{"blocking", "non-blocking"} {
		log := simulate(t, statusOK, append(strings.Fields(reduced),
			exampleDeck(t, "wakefield-hydrogen-3d"), "--verbose", "--queue", kind, "--out", t.TempDir())...)
		events := map[string]string{}
		for _, m := range regexp.MustCompile(`(?m)^(allocate|free) buffer (\d+: .+), \d+ bytes$`).FindAllStringSubmatch(log, -1) {
			events[m[2]] += m[1] + " "
		}
		for buffer, got := range events {
			if got != "allocate free " {
				t.Errorf("%s: buffer %s: %s", kind, buffer, got)
			}
		}
		// The electrons have no buffers until ionization frees some.
		for _, name := range []string{": fields, ", ": absorber y, ", ": H freed electrons, ", ": e weight, "} {
			if len(events) == 0 || !strings.Contains(log, name) {
				t.Errorf("%s: the log names no %q", kind, name)
			}
		}
	}
}
