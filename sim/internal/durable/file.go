package durable

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Intercept is nil but in tests, which have it fail an operation in place of the system.
var Intercept func(op, path string) error

func attempt(op, path string, do func() error) error {
	if Intercept != nil {
		if err := Intercept(op, path); err != nil {
			return &fs.PathError{Op: op, Path: path, Err: err}
		}
	}
	return do()
}

// MakeFolder makes one, and those that it lies in.
func MakeFolder(dir string) error {
	return attempt("mkdir", dir, func() error { return os.MkdirAll(dir, 0o777) })
}

// Remove removes a file.
func Remove(path string) error {
	return attempt("remove", path, func() error { return os.Remove(path) })
}

// A File has the methods of an [os.File] that results need.
type File struct {
	io.Seeker
	io.ReaderAt
	file *os.File
}

// Open is [os.OpenFile]. To create a file it makes its folder first.
func Open(path string, flag int) (*File, error) {
	if flag&os.O_CREATE != 0 {
		if err := MakeFolder(filepath.Dir(path)); err != nil {
			return nil, err
		}
	}
	var file *os.File
	err := attempt("open", path, func() (err error) {
		file, err = os.OpenFile(path, flag, 0o666)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &File{file, file, file}, nil
}

// Name returns the path that the file was opened by.
func (f *File) Name() string { return f.file.Name() }

func (f *File) Write(p []byte) (n int, err error) {
	err = attempt("write", f.Name(), func() (err error) {
		n, err = f.file.Write(p)
		return err
	})
	return n, err
}

// Truncate changes the file's size.
func (f *File) Truncate(size int64) error {
	return attempt("truncate", f.Name(), func() error { return f.file.Truncate(size) })
}

// Sync puts what was written on the disk.
func (f *File) Sync() error { return attempt("sync", f.Name(), f.file.Sync) }

// Close gives the file back to the system, even if it fails.
func (f *File) Close() error {
	err := f.file.Close()
	return attempt("close", f.Name(), func() error { return err })
}
