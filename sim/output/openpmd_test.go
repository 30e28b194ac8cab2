//go:build hdf5 && linux

package output

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestOpenPMDFilesComeAtEachPeriodAndTheEndWithinTheirRange(t *testing.T) {
	for set, want := range map[string]string{
		"average=4":     "data_000000.h5 data_000010.h5 data_000020.h5 data_000025.h5",
		"first_step=1":  "data_000010.h5 data_000020.h5 data_000025.h5",
		"first_step=21": "data_000025.h5",
		"last_step=19":  "data_000000.h5 data_000010.h5",
	} {
		dir, plain := t.TempDir(), t.TempDir()
		if _, err := runPulse(t.Context(), t, dir, nil, "output.openpmd.period=10", "output.openpmd."+set); err != nil {
			t.Fatal(err)
		}
		entries, err := os.ReadDir(filepath.Join(dir, openPMDDir))
		var got []string
		for _, e := range entries {
			got = append(got, e.Name())
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: the files are %v, %v", set, got, err)
		}
		if _, err := runPulse(t.Context(), t, plain, nil); err != nil {
			t.Fatal(err)
		}
		with, _ := os.ReadFile(filepath.Join(dir, energyFile))
		if without, err := os.ReadFile(filepath.Join(plain, energyFile)); err != nil || !slices.Equal(with, without) {
			t.Errorf("%s: the output changed the energies (%v)", set, err)
		}
	}
}

func TestAnOpenPMDFileThatCannotBeWrittenFailsTheRunWithTheCause(t *testing.T) {
	dir := t.TempDir()
	s, err := runPulse(t.Context(), t, dir, func(int) {
		if err := os.MkdirAll(filepath.Join(dir, openPMDDir, "data_000010.h5.part", "x"), 0o777); err != nil {
			t.Error(err)
		}
	}, "output.openpmd.period=10")
	if err == nil || !strings.Contains(err.Error(), "Is a directory") || s.Status != Failed {
		t.Errorf("error %v, summary %+v", err, s)
	}
}

func TestAnOpenPMDFileThatFailsAtAnyCallOrSizeIsAnError(t *testing.T) {
	d := readDeck(t, tiny, "time.steps=0", "output.openpmd.period=1")
	failEachFileCall(t, d, 2, func(call fileCall) bool { return strings.Contains(call.path, openPMDDir) })

	// The library's own writes meet a limit on the size of files, which the summary and the report are within.
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	for size := uint64(6000); ; size += 2000 {
		dir := t.TempDir()
		lowered := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: limit.Max})
		err := runOn(t, 2, d, nil, into(Folder{Path: dir}))
		if err := errors.Join(lowered, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)); err != nil {
			t.Fatal(err)
		}
		files := filesOf(t, filepath.Join(dir, openPMDDir))[1:]
		if err == nil {
			whole := t.TempDir()
			err := runOn(t, 2, d, nil, into(Folder{Path: whole}))
			if name := filepath.Join(openPMDDir, "data_000000.h5"); err != nil || size < 20000 || len(fileIn(t, dir, name)) != len(fileIn(t, whole, name)) {
				t.Errorf("a file that fits in %d bytes is not whole (%v)", size, err)
			}
			return
		}
		if !strings.Contains(err.Error(), "File too large") || len(files) > 0 || summaryIn(t, dir).Status != Failed {
			t.Fatalf("%d bytes: error %v, files %v", size, err, files)
		}
	}
}

func TestAnOpenPMDFileNeedsNoLock(t *testing.T) {
	dir := t.TempDir()
	_, err := runPulse(t.Context(), t, dir, func(step int) {
		if step == 1 {
			draft := filepath.Join(dir, openPMDDir, "data_000025.h5.part")
			if err := os.WriteFile(draft, nil, 0o666); err != nil {
				t.Error(err)
			} else if held, err := lock(draft); err == nil {
				t.Cleanup(func() { _ = held.Close() })
			}
		}
	}, "output.openpmd.period=25")
	if err != nil {
		t.Error(err)
	}
}
