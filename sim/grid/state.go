package grid

import (
	"io"
	"iter"

	"github.com/guanaco-hpc/guanaco/internal/boxes"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// Pieces takes one part to rank 0 and visits it there, in boxes of at most
// [device.Piece] points that follow the order of their indices. An error from
// visit ends the visits, and is returned on every rank.
func (s *Store[T]) Pieces(part int, visit func(Box, []T) error) (err error) {
	for piece := range s.shape.Points(s.grid.Whole()).Pieces(device.Piece) {
		var values []T
		for rank, box := range s.holders(piece) {
			share := device.Fetch(s.runner, rank, func() []T { return s.download(part, box) })
			if box == piece {
				values = share
			} else if len(share) > 0 {
				if values == nil {
					values = make([]T, piece.Count())
				}
				copyRows(box, values, piece, share, box)
			}
		}
		if s.runner.Wait() != nil {
			break
		}
		if err == nil && s.split.Rank == 0 {
			err = visit(piece, values)
		}
	}
	return s.runner.Share(err)
}

// holders yields ranks that have some of a box of points, and which: all of them on rank 0, and else only this one.
func (s *Store[T]) holders(points Box) iter.Seq2[int, Box] {
	return func(yield func(int, Box) bool) {
		if s.split.Rank != 0 {
			if box := points.Within(s.cells); box.Count() > 0 {
				yield(s.split.Rank, box)
			}
			return
		}
		cells, l := points, s.shape.Lattice
		for axis, first := range l.Lo {
			cells = cells.Range(axis, first+(points.Lo[axis]-first)*l.Stride[axis], first+(points.Hi[axis]-1-first)*l.Stride[axis]+1)
		}
		for rank := range s.split.owners(cells) {
			if box := points.Within(s.shareOf(s.split, rank)); box.Count() > 0 && !yield(rank, box) {
				return
			}
		}
	}
}

// copyRows copies a box between the packed values of two that hold it.
func copyRows[T any](box Box, to []T, toBox Box, from []T, fromBox Box) {
	n := box.Size()[0]
	for row := range box.Pieces(n) {
		copy(to[toBox.Index(row.Lo):][:n], from[fromBox.Index(row.Lo):])
	}
}

// download waits for the device and returns one part in a box, with x running fastest.
func (s *Store[T]) download(part int, box Box) []T {
	m := s.single(part, box, device.Alloc[T](s.runner, s.name+", packed", box.Count()))
	defer s.release(m)
	s.Launch(box, boxes.Pack[T](m))
	return device.Download(s.runner, m.Buffer)
}

// upload undoes [Store.download].
func (s *Store[T]) upload(part int, box Box, values []T) {
	m := s.single(part, box, device.Upload(s.runner, s.name+", packed", values))
	defer s.release(m)
	s.Launch(box, boxes.Unpack[T](m))
}

// single pairs one part in a box with a buffer.
func (s *Store[T]) single(part int, box Box, buffer kernel.View[T]) boxes.Move[T] {
	return s.move(&boxes.Side{Boxes: []boxes.Slot{{Box: box}}}, s.From(part), 1, buffer)
}

// release frees the buffer and the table of what [Store.single] returned.
func (s *Store[T]) release(m boxes.Move[T]) {
	device.Free(s.runner, m.Buffer)
	device.Free(s.runner, m.Boxes)
}

// Save writes each part without guards, x running fastest.
func (s *Store[T]) Save(w io.Writer) error {
	for part := range s.shape.Parts {
		if err := s.Pieces(part, func(_ Box, values []T) error { return device.Write(w, values) }); err != nil {
			return err
		}
	}
	return nil
}

// Restore undoes [Store.Save]. It leaves the guards out of date.
func (s *Store[T]) Restore(r io.Reader, size int64) (err error) {
	points := s.shape.Points(s.grid.Whole())
	if err := device.CheckSize[T](size, s.shape.Parts*points.Count()); err != nil {
		return err
	}
	for part := range s.shape.Parts {
		for piece := range points.Pieces(device.Piece) {
			var values []T
			if s.split.Rank == 0 {
				if values, err = device.Read[T](r, piece.Count()); err != nil {
					return err
				}
			}
			for rank, box := range s.holders(piece) {
				share := values
				if values != nil && box != piece {
					share = make([]T, box.Count())
					copyRows(box, share, box, values, piece)
				}
				if share = device.Hand(s.runner, 0, rank, share); len(share) > 0 {
					s.upload(part, box, share)
				}
			}
			if err := s.runner.Wait(); err != nil {
				return err
			}
		}
	}
	return nil
}
