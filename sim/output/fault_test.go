package output

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend/backendtest/faulty"
	"github.com/guanaco-hpc/guanaco/sim/deck"
	"github.com/guanaco-hpc/guanaco/sim/internal/durable"
)

// tiny draws nothing, which would take most of the time of each try.
const tiny = `
grid = {cells = [32], cell_size = 0.05e-6, boundary = "periodic"}
time = {courant = 0.9, steps = 2}
output.energy.period = 0
checkpoint = {period = 1, keep = 1}
species = [{name = "e", particle = "electron", density = 1e24, per_cell = 2, momentum_spread = [0.3, 0.1, 0.1]}]
`

// A fileCall is the nth of an operation on a file, whose path is within the run's folder.
type fileCall struct {
	op, path string
	n        int
}

// intercept calls see before each operation on a file of a folder, until the test ends.
func intercept(t *testing.T, dir string, see func(fileCall) error) {
	var mu sync.Mutex // guards counts, and the calls of see
	counts := map[fileCall]int{}
	durable.Intercept = func(op, path string) error {
		mu.Lock()
		defer mu.Unlock()
		call := fileCall{op: op, path: strings.TrimPrefix(path, dir)}
		counts[call]++
		call.n = counts[call]
		return see(call)
	}
	t.Cleanup(func() { durable.Intercept = nil })
}

// openFiles counts those of the process, or is 0 where the system does not list them.
func openFiles() int {
	entries, _ := os.ReadDir("/proc/self/fd")
	return len(entries)
}

// failEachFileCall runs a deck again and again, and each time fails another of its operations on files that chosen allows.
func failEachFileCall(t *testing.T, d *deck.Deck, ranks int, chosen func(fileCall) bool) {
	try := func(see func(fileCall) error) (string, error) {
		dir := t.TempDir()
		intercept(t, dir, see)
		return dir, runOn(t, ranks, d, nil, into(Folder{Path: dir}))
	}
	var calls []fileCall
	if _, err := try(func(call fileCall) error {
		if chosen(call) {
			calls = append(calls, call)
		}
		return nil
	}); err != nil || len(calls) == 0 {
		t.Fatalf("%d calls, %v", len(calls), err)
	}
	files, used := openFiles(), defaultDevice(t).Usage().Live
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for _, failed := range calls {
		dir, err := try(func(call fileCall) error {
			if call == failed {
				return syscall.ENOSPC
			}
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), syscall.ENOSPC.Error()) {
			t.Errorf("%v: the error is %v", failed, err)
		}
		// Only a failure to write the summary itself leaves it in doubt.
		var s Summary
		data, _ := os.ReadFile(filepath.Join(dir, summaryFile))
		if own := failed.path == "" || strings.Contains(failed.path, summaryFile); !own && (json.Unmarshal(data, &s) != nil || s.Status != Failed) {
			t.Errorf("%v: the summary is %s", failed, data)
		}
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			if strings.HasSuffix(path, durable.Partial) {
				t.Errorf("%v: %s is left", failed, path)
			}
			return nil
		})
		if n := openFiles(); n > files {
			t.Fatalf("%v: %d files are left open", failed, n-files)
		}
		if n := defaultDevice(t).Usage().Live; n != used {
			t.Fatalf("%v: %d bytes are left on the device", failed, n-used)
		}
	}
	t.Logf("%d calls have failed in turn", len(calls))
}

func TestEachFailureOfACheckpointASummaryOrAReportIsAnError(t *testing.T) {
	for _, ranks := range []int{1, 2} {
		failEachFileCall(t, readDeck(t, tiny), ranks, func(call fileCall) bool { return ranks == 1 || strings.Contains(call.path, "step_000002") })
	}
}

func TestEachFailureOfATableIsAnError(t *testing.T) {
	failEachFileCall(t, readDeck(t, tiny, "time.steps=1", "output.energy.period=1"), 1, func(call fileCall) bool { return filepath.Base(call.path) == energyFile })
}

// failEachDeviceCall runs a deck, afresh or from the checkpoint of its first step, with each call of the device failing in turn.
func failEachDeviceCall(t *testing.T, policy Policy, text string, set ...string) {
	d, start, dir := readDeck(t, text, set...), t.TempDir(), t.TempDir()
	if policy == Resume {
		runDeck(t, text, Options{Folder: Folder{Path: start}}, append(set, "time.steps=1")...)
	}
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	n := faulty.Sweep(t, faulty.Open(t, "serial"), func(dev *acc.Device) error {
		if err := errors.Join(os.RemoveAll(dir), os.CopyFS(dir, os.DirFS(start))); err != nil {
			t.Fatal(err)
		}
		s, err := Run(t.Context(), dev, d, Options{Folder: Folder{dir, policy}})
		if s != nil && (s.Status == Failed) != (err != nil) {
			t.Errorf("the status is %s after %v", s.Status, err)
		}
		return err
	})
	t.Logf("%d calls have failed in turn", n)
}

func TestEachFailureOfTheDeviceIsAnError(t *testing.T) {
	failEachDeviceCall(t, Refuse, tiny, "time.steps=1", "numerics.shape=1")
}
