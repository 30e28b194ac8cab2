// Package dynlib loads C libraries at run time, without cgo, and keeps them
// from taking over the process's signals.
//
// Importing it makes a binary depend on the system's dynamic C library and
// turns off Go's deadlock detector, so only the packages that need a library do.
package dynlib

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
)

// ErrMissing is wrapped by the error for a library that cannot be loaded, or
// that lacks a required function.
var ErrMissing = errors.New("cannot be loaded")

// A Spec says how to find a library and what to tell a user who lacks it.
type Spec struct {
	// Name is what messages call the library, such as "the CUDA driver".
	Name string
	// Files are the library's file names, best first.
	Files []string
	// Dirs are searched, in order, after the system's own search has failed.
	Dirs []string
	// Env names the environment variable that gives the library's file or
	// folder. If it is set, no other place is tried.
	Env string
	// Install is the remedy, such as "install the NVIDIA driver".
	Install string
}

// A Library is a loaded C library. As a rule it stays loaded until the process
// ends: drivers keep threads that unloading would orphan.
type Library struct {
	// Path is the name that the library was loaded by.
	Path string

	spec   Spec
	handle uintptr
}

// Open loads the library, under [Guard].
func (s Spec) Open() (*Library, error) {
	var causes []string
	for _, path := range s.candidates() {
		var handle uintptr
		var err error
		Guard(func() { handle, err = open(path) })
		if err == nil {
			return &Library{Path: path, spec: s, handle: handle}, nil
		}
		causes = append(causes, err.Error())
	}
	return nil, s.missing(strings.Join(causes, "; "))
}

// Close unloads the library, under [Guard]. That is the only way to have its exit
// handlers run, since a Go program does not end through the C library's exit.
func (l *Library) Close() (err error) {
	Guard(func() { err = unload(l.handle) })
	return err
}

// candidates returns the names to load, in order.
func (s Spec) candidates() []string {
	if path := os.Getenv(s.Env); path != "" {
		// The loader would search for a name with no folder in it.
		if abs, err := filepath.Abs(path); err == nil {
			path = abs
		}
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			return []string{path}
		}
		if found := s.filesIn(path); len(found) > 0 {
			return found
		}
		return []string{filepath.Join(path, s.Files[0])}
	}
	paths := append([]string(nil), s.Files...)
	for _, dir := range s.Dirs {
		paths = append(paths, s.filesIn(dir)...)
	}
	return paths
}

func (s Spec) filesIn(dir string) []string {
	var paths []string
	for _, file := range s.Files {
		path := filepath.Join(dir, file)
		if _, err := os.Stat(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s Spec) missing(cause string) error {
	return fmt.Errorf("%s %w: %s, or set %s to its file or folder (%s)", s.Name, ErrMissing, s.Install, s.Env, cause)
}

// Lookup returns the named function, or 0 if the library lacks it.
func (l *Library) Lookup(name string) Func { return Func(lookup(l.handle, name)) }

// Bind sets each field of the struct that table points to whose tag is
// `c:"symbol"`. Such a field must be exported and of type [Func]. A missing
// symbol is an error unless the tag is `c:"symbol,optional"`; then the field is 0.
func (l *Library) Bind(table any) error {
	for field, value := range reflect.ValueOf(table).Elem().Fields() {
		tag, ok := field.Tag.Lookup("c")
		if !ok {
			continue
		}
		name, optional := strings.CutSuffix(tag, ",optional")
		f, err := l.Require(name)
		if err != nil && !optional {
			return err
		}
		value.Set(reflect.ValueOf(f))
	}
	return nil
}

// NameOf returns the symbol of a function in a table that [Library.Bind] has set.
func NameOf(table any, f Func) string {
	for field, value := range reflect.ValueOf(table).Elem().Fields() {
		if tag, ok := field.Tag.Lookup("c"); ok && value.Interface() == f {
			return strings.TrimSuffix(tag, ",optional")
		}
	}
	return "a C function"
}

// Require returns the named function, or an error that says what to install.
func (l *Library) Require(name string) (Func, error) {
	f := l.Lookup(name)
	if f == 0 {
		return 0, l.spec.missing(fmt.Sprintf("%s has no %s, so it is too old or another library", l.Path, name))
	}
	return f, nil
}
