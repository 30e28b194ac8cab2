// Package interpreter is a device for tests, which runs a kernel's IR an
// instruction at a time and can check it for races. It is not among the
// registered backends: acc.Adopt takes a [Device].
package interpreter

import (
	"bytes"
	"cmp"
	"errors"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
	"github.com/guanaco-hpc/guanaco/kernel/ir/interp"
)

// A Device runs blocks one after another, in order. Like a GPU, it has memory of
// its own and reports failures late. It splits a range over at most 7 blocks.
type Device struct {
	// Races makes a launch fail with an [*interp.RaceError] at its first race.
	Races bool
	// The rest is what the device claims to be. A GroupWidth of 0 means 32.
	Kind       backend.Kind
	GroupWidth int
	NoFloat64  bool
}

// Properties implements [backend.Device].
func (d Device) Properties() backend.Properties {
	return backend.Properties{
		Backend: "interpreter", Engine: "ir", Kind: d.Kind, Workers: 1, GroupWidth: cmp.Or(d.GroupWidth, 32), SharedBytes: 32 << 10,
		Float64: !d.NoFloat64, Asynchronous: true,
	}
}

// Alloc implements [backend.Device].
func (Device) Alloc(size int) (backend.Memory, error) {
	if size > 1<<30 {
		return nil, backend.ErrOutOfMemory
	}
	return &memory{make([]byte, size)}, nil
}

// Compile implements [backend.Device].
func (d Device) Compile(k *ir.Kernel) (_ backend.Program, err error) {
	ir.Walk(k.Body, func(in *ir.Instr) {
		if in.Type == ir.Float64 && d.NoFloat64 {
			err = errors.New("the device has no float64")
		}
	})
	return program{k, d.Races}, err
}

// NewStream implements [backend.Device].
func (Device) NewStream() (backend.Stream, error) { return new(stream), nil }

// Close implements [backend.Device].
func (Device) Close() error { return nil }

type memory struct{ bytes []byte }

func (*memory) Host() unsafe.Pointer { return nil }
func (*memory) Free() error          { return nil }

func from(m backend.Memory, offset int) []byte { return m.(*memory).bytes[offset:] }

type program struct {
	kernel *ir.Kernel
	races  bool
}

func (program) Blocks(n int) int  { return min(max(n, 1), 7) }
func (p program) Listing() string { return p.kernel.String() }
func (program) Close() error      { return nil }

type stream struct{ failure error }

func (s *stream) Launch(l *backend.Launch) error {
	if s.failure == nil {
		s.failure = interpret(l)
	}
	return nil
}

func interpret(l *backend.Launch) error {
	p := l.Program.(program)
	k, options := p.kernel, interp.Options{Races: p.races, Cancel: l.Cancel, EmptyLens: map[int]int{}}
	views := make([][]byte, len(l.Views))
	for i, v := range l.Views {
		if size := k.Views[i].ElemSize; size == 0 {
			options.EmptyLens[i] = v.Len
		} else if v.Len > 0 {
			views[i] = from(v.Memory, v.Offset)[:v.Len*size]
		}
	}
	if err := options.Run(k, l.Scalars, views, l.Blocks); err != nil {
		return &backend.LaunchError{ID: l.ID, Err: err}
	}
	return nil
}

func (*stream) Upload(dst backend.Memory, offset int, src []byte) error {
	copy(from(dst, offset), src)
	return nil
}

func (*stream) Download(dst []byte, src backend.Memory, offset int) error {
	copy(dst, from(src, offset))
	return nil
}

func (s *stream) Copy(dst backend.Memory, dstOffset int, src backend.Memory, srcOffset, size int) error {
	return s.Upload(dst, dstOffset, from(src, srcOffset)[:size])
}

func (s *stream) Fill(dst backend.Memory, offset, size int, pattern []byte) error {
	return s.Upload(dst, offset, bytes.Repeat(pattern, size/len(pattern)))
}

func (s *stream) Sync() error {
	err := s.failure
	s.failure = nil
	return err
}

func (*stream) Close() error { return nil }
