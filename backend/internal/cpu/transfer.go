package cpu

import (
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/internal/simd"
	"github.com/guanaco-hpc/guanaco/internal/hostcopy"
)

// A transfer is a copy or a fill as a workload, whose blocks are its pieces.
type transfer struct {
	box    backend.Box
	pieces int
}

func (t *transfer) run(_ *simd.Frame, first, last int) error {
	hostcopy.Move(&t.box, first, last, t.pieces)
	return nil
}

func (s *stream) MoveBox(b *backend.Box) error {
	pieces := hostcopy.Pieces(b)
	if pieces == 1 {
		hostcopy.Move(b, 0, 1, 1)
		return nil
	}
	s.transfer = transfer{*b, pieces}
	err := s.job.run(&s.transfer, pieces)
	s.transfer = transfer{}
	return err
}

func (s *stream) Upload(dst backend.Memory, offset int, src []byte) error {
	return s.moveLine(bytesOf(dst, offset, len(src)), src, nil)
}

func (s *stream) Download(dst []byte, src backend.Memory, offset int) error {
	return s.moveLine(dst, bytesOf(src, offset, len(dst)), nil)
}

func (s *stream) Copy(dst backend.Memory, dstOffset int, src backend.Memory, srcOffset, size int) error {
	return s.moveLine(bytesOf(dst, dstOffset, size), bytesOf(src, srcOffset, size), nil)
}

func (s *stream) Fill(dst backend.Memory, offset, size int, pattern []byte) error {
	line := bytesOf(dst, offset, size)
	return s.moveLine(line, line, pattern)
}

func (s *stream) moveLine(dst, src, pattern []byte) error {
	side := func(line []byte) backend.Rows { return backend.Rows{Host: unsafe.Pointer(&line[0])} }
	return s.MoveBox(&backend.Box{Dst: side(dst), Src: side(src), Pattern: pattern, Width: len(dst), Rows: 1, Planes: 1})
}
