package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/guanaco-hpc/guanaco/sim/internal/durable"
)

// ErrNone says that a folder holds no checkpoint that can be used.
var ErrNone = errors.New("no good checkpoint")

// A Folder is the path of a folder that holds a checkpoint for each of some steps.
type Folder string

const damaged = ".damaged"

var fileName = regexp.MustCompile(`^step_(\d{6,18})\.ckpt(` + regexp.QuoteMeta(durable.Partial) + `)?$`)

// Named reports whether a [Folder] would give a file that name.
func Named(name string) bool { return fileName.MatchString(name) }

type entry struct {
	path    string
	step    int
	partial bool
}

// list returns the folder's checkpoints, the newest first.
func (f Folder) list() ([]entry, error) {
	files, err := os.ReadDir(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var entries []entry
	for _, file := range files {
		if m := fileName.FindStringSubmatch(file.Name()); m != nil {
			step, _ := strconv.Atoi(m[1]) // 18 digits fit
			entries = append(entries, entry{filepath.Join(string(f), file.Name()), step, m[2] != ""})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(b.step, a.step) })
	return entries, nil
}

// Write adds the checkpoint of a step and returns its path. Only when that is on
// the disk does it remove all but the newest keep, and what a killed run left half written.
func (f Folder) Write(step, keep int, save func(*Writer) error) (string, error) {
	path := filepath.Join(string(f), fmt.Sprintf("step_%06d.ckpt", step))
	err := durable.Write(path, func(file io.Writer) error {
		w := NewWriter(file)
		if err := save(w); err != nil {
			return err
		}
		return w.Close()
	})
	if err != nil {
		return "", err
	}
	entries, err := f.list()
	for _, e := range entries {
		switch {
		case e.partial || keep <= 0 && e.step < step:
			err = errors.Join(err, durable.Remove(e.path))
		case e.step <= step:
			keep--
		}
	}
	return path, err
}

// Newest opens the newest checkpoint that is not damaged, and tells skipped of each
// that is. It adds ".damaged" to their names, so that they never count among the kept.
func (f Folder) Newest(skipped func(error)) (*File, error) {
	entries, err := f.list()
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if e.partial {
			continue
		}
		file, err := Open(e.path)
		if !errors.Is(err, ErrDamaged) {
			return file, err
		}
		skipped(err)
		if err := os.Rename(e.path, e.path+damaged); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("%s holds %w", f, ErrNone)
}
