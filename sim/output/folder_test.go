package output

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

func TestRunsThatStartTogetherGetFoldersOfTheirOwn(t *testing.T) {
	base := filepath.Join(t.TempDir(), "out", "wake")
	got := make([]string, 4)
	var runs sync.WaitGroup
	for i := range got {
		runs.Go(func() {
			var err error
			if got[i], _, err = (Folder{base, Renumber}).claim(); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	slices.Sort(got)
	if want := []string{base, base + "-2", base + "-3", base + "-4"}; !slices.Equal(got, want) {
		t.Errorf("folders %v, want %v", got, want)
	}
}

func TestOnlyOverwriteRemovesResultsAndItRemovesNothingElse(t *testing.T) {
	for _, result := range []string{"energy.csv", "png/Ey_000500.png", "png/density_He 2+_000500.png", "png/overview_1000000.png", "checkpoints/step_000500.ckpt"} {
		dir := filepath.Join(t.TempDir(), "run [1]")
		files := []string{result, "notes.txt", "png/poster.png", "png/photo_20260101.png"}
		for _, name := range files {
			path := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, nil, 0o666)); err != nil {
				t.Fatal(err)
			}
		}
		gone := func() []string {
			return slices.DeleteFunc(slices.Clone(files), func(name string) bool {
				_, err := os.Stat(filepath.Join(dir, name))
				return err == nil
			})
		}
		if _, _, err := (Folder{dir, Refuse}).claim(); !errors.Is(err, ErrOccupied) || len(gone()) > 0 {
			t.Errorf("Refuse with %s: error %v, removed %v", result, err, gone())
		}
		if _, _, err := (Folder{dir, Overwrite}).claim(); err != nil || !slices.Equal(gone(), []string{result}) {
			t.Errorf("Overwrite with %s: error %v, removed %v", result, err, gone())
		}
	}
}
