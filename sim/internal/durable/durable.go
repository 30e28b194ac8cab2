// Package durable is the way by which a run's results reach the disk. It
// replaces files so that, whenever the process or the machine dies, a name holds
// either all of the old file or all of the new.
package durable

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
)

// Partial ends the name of a file that is still being written.
const Partial = ".part"

// A Draft is the path of a file that is written under another name, until it is whole.
type Draft string

// Path returns that other name.
func (d Draft) Path() string { return string(d) + Partial }

// Commit gives the file its name once it is on the disk. After a failure nothing is left of it.
func (d Draft) Commit() error {
	err := sync(d.Path(), os.O_WRONLY)
	if err == nil {
		err = attempt("rename", d.Path(), func() error { return os.Rename(d.Path(), string(d)) })
	}
	if err != nil {
		d.Discard()
		return err
	}
	if runtime.GOOS == "windows" { // which cannot sync a folder
		return nil
	}
	return sync(filepath.Dir(string(d)), os.O_RDONLY)
}

// Discard removes what a failure has left, if anything.
func (d Draft) Discard() { _ = os.Remove(d.Path()) }

// Write has fill write a [Draft] of a file, and commits it. It makes the file's folder if need be.
func Write(path string, fill func(w io.Writer) error) error {
	draft := Draft(path)
	file, err := Open(draft.Path(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	if err := cmp.Or(fill(buffered), buffered.Flush(), file.Close()); err != nil {
		draft.Discard()
		return err
	}
	return draft.Commit()
}

func sync(path string, flag int) error {
	file, err := Open(path, flag)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
