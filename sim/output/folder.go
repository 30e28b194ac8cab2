package output

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/guanaco-hpc/guanaco/sim/checkpoint"
	"github.com/guanaco-hpc/guanaco/sim/internal/durable"
	"github.com/guanaco-hpc/guanaco/sim/openpmd"
)

// What a run writes into its folder.
const (
	energyFile    = "energy.csv"
	energyPlot    = "energy.png"
	summaryFile   = "summary.json"
	reportFile    = "report.html"
	diagnosticDir = "diagnostics"
	pictureDir    = "png"
	openPMDDir    = "openpmd"
	checkpointDir = "checkpoints"
)

var pictureName = regexp.MustCompile(`^(E[xyz]|overview|density_.+)_\d{6,}\.png$`)

// ErrOccupied says that a folder holds the results of another run.
var ErrOccupied = errors.New("holds the results of another run")

// ErrInUse says that another run is writing into a folder.
var ErrInUse = errors.New("is in use by a run that has not ended")

// A Policy says what to do about a folder that holds a run already.
type Policy int

// The policies.
const (
	// Refuse fails with [ErrOccupied].
	Refuse Policy = iota
	// Renumber takes the first free one of PATH-2, PATH-3 and so on.
	Renumber
	// Overwrite removes the other run's results, and no other file.
	Overwrite
	// Resume goes on from the run's newest good checkpoint, and fails with [checkpoint.ErrNone] without one.
	Resume
)

// A Folder is where a run's results are to go.
type Folder struct {
	Path   string
	Policy Policy
}

// Check says, without touching the folder, whether the policy would refuse it.
func (f Folder) Check() error {
	switch f.Policy {
	case Refuse:
		return checkFree(f.Path)
	case Resume:
		if _, err := os.Stat(f.Path); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("there is no folder %s, and so %w", f.Path, checkpoint.ErrNone)
		}
	}
	return nil
}

func checkFree(dir string) error {
	found, err := results(dir)
	if len(found) > 0 {
		return fmt.Errorf("%s %w", dir, ErrOccupied)
	}
	return err
}

// results returns the paths of the files in dir that a run writes.
func results(dir string) ([]string, error) {
	var paths []string
	for sub, matches := range map[string]func(string) bool{
		".": func(name string) bool {
			return slices.Contains([]string{energyFile, energyPlot, summaryFile, reportFile}, name)
		},
		diagnosticDir: diagnosticNamed,
		pictureDir:    pictureName.MatchString,
		openPMDDir:    openpmd.Named,
		checkpointDir: checkpoint.Named,
	} {
		entries, err := os.ReadDir(filepath.Join(dir, sub))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if matches(strings.TrimSuffix(entry.Name(), durable.Partial)) {
				paths = append(paths, filepath.Join(dir, sub, entry.Name()))
			}
		}
	}
	return paths, nil
}

// claim makes the folder this run's, and returns its path and its lock.
func (f Folder) claim() (string, io.Closer, error) {
	dir := f.Path
	for n := 2; ; n++ {
		held, err := claim(dir, f.Policy == Overwrite)
		if f.Policy != Renumber || !errors.Is(err, ErrOccupied) && !errors.Is(err, ErrInUse) {
			return dir, held, err
		}
		dir = f.Numbered(n)
	}
}

// Numbered returns the path that [Renumber] gives the nth run, from the second.
func (f Folder) Numbered(n int) string { return fmt.Sprintf("%s-%d", filepath.Clean(f.Path), n) }

func claim(dir string, overwrite bool) (io.Closer, error) {
	if err := durable.MakeFolder(dir); err != nil {
		return nil, err
	}
	held, err := lock(dir)
	if err != nil {
		return nil, err
	}
	if overwrite {
		var old []string
		old, err = results(dir)
		for _, path := range old {
			err = errors.Join(err, durable.Remove(path))
		}
	}
	if err == nil {
		err = createSummary(dir)
	}
	if err != nil {
		return nil, errors.Join(err, held.Close())
	}
	return held, nil
}

// createSummary is what only one of two runs that start together can do, even without a lock.
func createSummary(dir string) error {
	if err := checkFree(dir); err != nil {
		return err
	}
	file, err := durable.Open(filepath.Join(dir, summaryFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s %w", dir, ErrOccupied)
	} else if err != nil {
		return err
	}
	return file.Close()
}
