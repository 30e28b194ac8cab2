package faulty

import (
	"errors"
	"slices"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A device passes calls on to another, through its account. It has none of the
// optional interfaces, so the queue copies row by row and each row can fail.
type device struct {
	account
	inner backend.Device
}

func (d *device) Properties() backend.Properties { return d.inner.Properties() }
func (d *device) Close() error                   { return d.inner.Close() }

func (d *device) Compile(k *ir.Kernel) (p backend.Program, err error) {
	err = d.call("Compile", func() error {
		p, err = d.inner.Compile(k)
		return err
	})
	return p, err
}

func (d *device) Alloc(size int) (backend.Memory, error) {
	m := &memory{account: &d.account}
	err := d.call("Alloc", func() (err error) {
		m.Memory, err = d.inner.Alloc(size)
		return err
	})
	if err != nil {
		return nil, err
	}
	d.opened(1)
	return m, nil
}

func (d *device) NewStream() (backend.Stream, error) {
	s := &stream{account: &d.account, asynchronous: d.Properties().Asynchronous}
	err := d.call("NewStream", func() (err error) {
		s.inner, err = d.inner.NewStream()
		return err
	})
	if err != nil {
		return nil, err
	}
	d.opened(1)
	return s, nil
}

type memory struct {
	*account
	backend.Memory
}

func (m *memory) Free() error {
	m.opened(-1)
	return m.Memory.Free()
}

// inner returns what m wraps, if anything.
func inner(m backend.Memory) backend.Memory {
	if wrapped, ok := m.(*memory); ok {
		return wrapped.Memory
	}
	return m
}

type stream struct {
	*account
	inner        backend.Stream
	asynchronous bool
}

func (s *stream) Launch(l *backend.Launch) error {
	launch := *l
	launch.Views = slices.Clone(l.Views)
	for i, v := range l.Views {
		launch.Views[i].Memory = inner(v.Memory)
	}
	return s.call("Launch", func() error { return s.inner.Launch(&launch) })
}

func (s *stream) Upload(dst backend.Memory, offset int, src []byte) error {
	return s.call("Upload", func() error { return s.inner.Upload(inner(dst), offset, src) })
}

func (s *stream) Download(dst []byte, src backend.Memory, offset int) error {
	return s.call("Download", func() error { return s.inner.Download(dst, inner(src), offset) })
}

func (s *stream) Copy(dst backend.Memory, dstOffset int, src backend.Memory, srcOffset, size int) error {
	return s.call("Copy", func() error { return s.inner.Copy(inner(dst), dstOffset, inner(src), srcOffset, size) })
}

func (s *stream) Fill(dst backend.Memory, offset, size int, pattern []byte) error {
	return s.call("Fill", func() error { return s.inner.Fill(inner(dst), offset, size, pattern) })
}

// Sync waits even when it fails. It can fail only where work may be left for it,
// since elsewhere that would repeat the failure of the call before.
func (s *stream) Sync() error {
	err := s.inner.Sync()
	if !s.asynchronous {
		return err
	}
	return errors.Join(err, s.call("Sync", func() error { return nil }))
}

func (s *stream) Close() error {
	s.opened(-1)
	return s.inner.Close()
}
