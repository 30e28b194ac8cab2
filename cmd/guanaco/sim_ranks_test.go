package main

import (
	"context"
	"encoding/csv"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/comm"
)

// sameEnergies compares two runs' energy.csv, to a share of each column's largest value. Gauss's law must hold in the first.
func sameEnergies(t *testing.T, dir, like string, share float64) {
	t.Helper()
	read := func(dir string) map[string][]float64 {
		rows, err := csv.NewReader(strings.NewReader(fileText(t, dir, "energy.csv"))).ReadAll()
		if err != nil || len(rows) < 3 {
			t.Fatalf("%d rows, %v", len(rows), err)
		}
		columns := map[string][]float64{}
		for _, row := range rows[1:] {
			for i, text := range row {
				v, err := strconv.ParseFloat(text, 64)
				if err != nil {
					t.Fatal(err)
				}
				columns[rows[0][i]] = append(columns[rows[0][i]], v)
			}
		}
		return columns
	}
	got := read(dir)
	for name, want := range read(like) {
		near := func(a, b float64) bool { return math.Abs(a-b) <= share*slices.Max(want) }
		if name == "gauss_residual" {
			near = func(a, _ float64) bool { return a < 1e-3 }
		}
		if !slices.EqualFunc(got[name], want, near) {
			t.Errorf("%s is %v, want %v", name, got[name], want)
		}
	}
}

func TestRanksInOneProcessPrintOnceAndRestartOnAnotherCount(t *testing.T) {
	whole, j := newJob(t).run(statusOK, ""), newJob(t)
	printed := simulate(t, statusOK, j.args("-d 2 1 1 -s 100")...)
	for _, text := range []string{"Courant margin", "2, which need", "running 2 ranks", "step 100 of", "wrote", "finished"} {
		if strings.Count(printed, text) != 1 {
			t.Errorf("%q is not there once:\n%s", text, printed)
		}
	}
	j.run(statusOK, "-d 3 --restart", "200 steps")
	sameEnergies(t, j.dir, whole.dir, 1e-3)
}

func TestABadSplitOrDeckIsToldOnceWithStatus2(t *testing.T) {
	j := newJob(t)
	for args, cause := range map[string]string{
		"-d many":                        "expected a whole number for each axis",
		"-d 0":                           "1 or more ranks",
		"-d 100000":                      "one process runs",
		"-d 2 2":                         "-d 2 2: ",
		"-d 51":                          "-d 51: ",
		"-d 3 --set species.e.percell=1": "unknown key",
		"-d 3 --restart":                 "no good checkpoint",
		// Only loading finds this one, and only on the last rank.
		"-d 2 --set species.e.per_cell=[1] --set species.e.density=where(abs(x-7.02e-6)<1e-13,-1,1e25)": "species.e.density: ",
	} {
		if printed := simulate(t, statusUsage, j.args(args)...); strings.Count(printed, cause) != 1 || strings.Count(printed, "guanaco: ") != 1 {
			t.Errorf("%s: want %q once:\n%s", args, cause, printed)
		}
	}
}

func TestOtherRanksGoByWhatRank0HasRead(t *testing.T) {
	dir := t.TempDir()
	text := strings.Replace(restartDeck, "density = 1e25", `density_table = "table.csv"`, 1)
	first := simCmd{Deck: filepath.Join(dir, "deck.toml"), Steps: new(0)}
	if err := errors.Join(os.WriteFile(first.Deck, []byte(text), 0o666), os.WriteFile(filepath.Join(dir, "table.csv"), []byte("0 1e24\n1e-5 3e24\n"), 0o666)); err != nil {
		t.Fatal(err)
	}
	err := comm.RunInProcess(t.Context(), 3, func(_ context.Context, ranks *comm.Comm) error {
		c := simCmd{Deck: "absent.toml", Restart: true}
		if ranks.Rank() == 0 {
			c = first
		}
		c.Device.Within.Workers = ranks.Rank()
		agreed, d, err := c.load(ranks)
		if err != nil {
			return err
		}
		if n := d.Config.Species[0].Density.At(5e-6, 0, 0); math.Abs(n/2e24-1) > 1e-12 || d.Steps != 0 || agreed.Restart || agreed.Device.Within.Workers != ranks.Rank() {
			t.Errorf("rank %d has %+v, %d steps and a density of %g", ranks.Rank(), agreed, d.Steps, n)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestRanksShareOutTheCoresUnlessToldANumber(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	for _, c := range []struct{ ranks, given, want int }{{1, 0, 0}, {2, 0, 3}, {8, 0, 1}, {2, 5, 5}} {
		err := comm.RunInProcess(t.Context(), c.ranks, func(_ context.Context, ranks *comm.Comm) error {
			f, err := deviceFlags{"pool", withinFlags{Workers: c.given}}.shared(ranks)
			if f.Within.Workers != c.want {
				t.Errorf("%+v: %d workers", c, f.Within.Workers)
			}
			return err
		})
		if err != nil {
			t.Error(err)
		}
	}
}
