package output

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/guanaco-hpc/guanaco/sim/internal/durable"
)

// tables are the CSV files that grow as a run goes.
type tables struct {
	files map[string]*durable.File
	// lengths has the bytes that each file had at the last checkpoint.
	lengths map[string]int64
}

// table opens a CSV file in the run's folder, to which whole rows are then
// written. After a restart it holds what it held when the checkpoint was taken.
func (r *run) table(name string, header []string) (io.Writer, error) {
	if !r.root {
		return io.Discard, nil
	}
	var heading bytes.Buffer
	if err := csv.NewWriter(&heading).WriteAll([][]string{header}); err != nil {
		return nil, err
	}
	file, err := durable.Open(filepath.Join(r.dir, name), os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	if r.tables.files == nil {
		r.tables.files = map[string]*durable.File{}
	}
	r.tables.files[name] = file
	return file, cutBack(file, heading.Bytes(), r.tables.lengths[name])
}

// cutBack leaves a file with its first length bytes, or with only the heading
// if it was empty, and ready for the next row.
func cutBack(file *durable.File, heading []byte, length int64) error {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if size == 0 || length <= 0 {
		length = 0
	} else {
		start, end := make([]byte, len(heading)), make([]byte, 1)
		// A file that is too short fails the comparisons.
		_, _ = file.ReadAt(start, 0)
		_, _ = file.ReadAt(end, length-1)
		if !bytes.Equal(start, heading) || end[0] != '\n' {
			return fmt.Errorf("%s has other columns than the deck asks for, or has changed since the checkpoint; move it away to start a new one", file.Name())
		}
	}
	if err := file.Truncate(length); err != nil {
		return err
	}
	if _, err = file.Seek(length, io.SeekStart); err == nil && length == 0 {
		_, err = file.Write(heading)
	}
	return err
}

// mark puts the files on the disk and notes their lengths.
func (t *tables) mark() (err error) {
	if t.lengths == nil {
		t.lengths = map[string]int64{}
	}
	for name, file := range t.files {
		if t.lengths[name], err = file.Seek(0, io.SeekCurrent); err != nil {
			return err
		}
		if err := file.Sync(); err != nil {
			return err
		}
	}
	return nil
}

// close puts the files on the disk first, since the summary will say that they are whole.
func (t *tables) close() (err error) {
	for _, file := range t.files {
		err = errors.Join(err, file.Sync(), file.Close())
	}
	return err
}
