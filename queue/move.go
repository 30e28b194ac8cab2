package queue

import (
	"errors"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/internal/device"
	"github.com/guanaco-hpc/guanaco/internal/hostcopy"
)

// relayBytes bounds the host memory that a copy between two devices passes through.
const relayBytes = 8 << 20

// spans reports whether t is a copy that has one side on d, so that the other may be anywhere.
func (t *task) spans(d *device.Device) bool {
	_, ok := t.work.(*transfer)
	return ok && len(t.buffers) == 2 && (t.buffers[0].Device() == d || t.buffers[1].Device() == d)
}

func (t *transfer) issue(q *Queue, _ *entry) error {
	if t.width == 0 {
		return nil
	}
	for _, b := range t.buffers {
		if peer := b.Device(); peer != q.device {
			// The peer does not drain this queue, so hold it open for the copy.
			return peer.Use(func() error {
				defer q.sync()
				return t.copyWith(q, b)
			})
		}
	}
	return t.moveHere(q)
}

// moveHere does a transfer whose sides are on the queue's device or the host.
func (t *transfer) moveHere(q *Queue) error {
	if err := t.moveWhole(q); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	first := t.dst.seenFrom(q.device)
	return t.eachPlane(q, func(dst, src backend.Rows) error {
		switch {
		case t.pattern == nil:
			return q.copyRows(dst, src, t.width, t.rows)
		case dst == first:
			return q.fillRows(dst, t.width, t.rows, t.pattern)
		}
		// A plane takes several operations to fill, and only one to copy.
		return q.copyRows(dst, first, t.width, t.rows)
	})
}

// moveWhole does the transfer in one call, if the host or the stream can.
func (t *transfer) moveWhole(q *Queue) error {
	b := &q.box
	b.Dst, b.DstPlanePitch = t.dst.seenFrom(q.device), t.dst.planePitch
	b.Src, b.SrcPlanePitch = t.src.seenFrom(q.device), t.src.planePitch
	b.Pattern, b.Width, b.Rows, b.Planes = t.pattern, t.width, t.rows, t.planes
	defer func() { *b = backend.Box{} }()
	if b.Dst.Memory == nil && b.Src.Memory == nil {
		if q.hostTurn() {
			hostcopy.Move(b, 0, 1, 1)
		}
		return nil
	}
	if mover, ok := q.onStream().(backend.BoxMover); ok {
		return mover.MoveBox(b)
	}
	return errors.ErrUnsupported
}

func (t *transfer) eachPlane(q *Queue, f func(dst, src backend.Rows) error) error {
	dst, src := t.dst.seenFrom(q.device), t.src.seenFrom(q.device)
	for z := range t.planes {
		if err := f(shifted(dst, z*t.dst.planePitch), shifted(src, z*t.src.planePitch)); err != nil {
			return err
		}
	}
	return nil
}

// seenFrom returns the side as host memory, unless it is a device's own.
func (s *side) seenFrom(d *device.Device) backend.Rows {
	r := s.Rows
	if b := s.buffer; r.Host != nil && b != nil && (b.Device() != d || b.OnHost() && !d.Properties().HostMemory) {
		r.Memory = nil
	}
	return r
}

func shifted(r backend.Rows, bytes int) backend.Rows {
	if r.Offset += bytes; r.Host != nil {
		r.Host = unsafe.Add(r.Host, bytes)
	}
	return r
}

func hostRow(r backend.Rows, width int) []byte { return unsafe.Slice((*byte)(r.Host), width) }

// copyWith copies to or from a buffer of another device, which is held open.
func (t *transfer) copyWith(q *Queue, far *device.Buffer) (err error) {
	if far.Host() != nil {
		return t.moveHere(q)
	}
	peer := far.Device()
	if s, ok := q.stream.(backend.PeerCopier); ok && s.Reaches(peer.Driver()) && t.dst.Host == nil && t.src.Host == nil {
		return t.eachPlane(q, func(dst, src backend.Rows) error { return copyEachRow(q.onStream(), dst, src, t.width, t.rows) })
	}

	stream, err := peer.BorrowStream()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, peer.ReturnStream(stream, err == nil)) }()
	read := func(dst, src backend.Rows, width, n int) error {
		defer q.sync()
		return q.copyRows(dst, src, width, n)
	}
	write := func(dst, src backend.Rows, width, n int) error {
		return firstOf(copyRows(stream, dst, src, width, n), stream.Sync())
	}
	if far == t.src.buffer {
		read, write = write, read
	}
	return t.relay(q, read, write)
}

// relay copies through the host, a piece at a time. Read and write each wait for their work.
func (t *transfer) relay(q *Queue, read, write func(dst, src backend.Rows, width, n int) error) error {
	width := min(t.width, relayBytes)
	rows := min(t.rows, relayBytes/width)
	host := backend.Rows{Host: unsafe.Pointer(&make([]byte, width*rows)[0]), Pitch: width}
	return t.eachPlane(q, func(dst, src backend.Rows) error {
		for y := 0; y < t.rows; y += rows {
			for x := 0; x < t.width; x += width {
				w, n := min(width, t.width-x), min(rows, t.rows-y)
				if err := read(host, shifted(src, y*src.Pitch+x), w, n); err != nil || q.failed.Load() {
					return err
				}
				if err := write(shifted(dst, y*dst.Pitch+x), host, w, n); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// hostTurn waits for the stream, and reports whether the host may do a task's work itself.
func (q *Queue) hostTurn() bool {
	q.sync()
	return !q.failed.Load()
}

func (q *Queue) copyRows(dst, src backend.Rows, width, n int) error {
	if dst.Memory != nil || src.Memory != nil {
		return copyRows(q.onStream(), dst, src, width, n)
	}
	if !q.hostTurn() {
		return nil
	}
	return copyEachRow(nil, dst, src, width, n)
}

func copyRows(s backend.Stream, dst, src backend.Rows, width, n int) error {
	if n > 1 {
		if copier, ok := s.(backend.RowCopier); ok {
			if err := copier.CopyRows(dst, src, width, n); !errors.Is(err, errors.ErrUnsupported) {
				return err
			}
		}
	}
	return copyEachRow(s, dst, src, width, n)
}

// copyEachRow needs no stream if both sides are on the host.
func copyEachRow(s backend.Stream, dst, src backend.Rows, width, n int) (err error) {
	for y := 0; y < n && err == nil; y++ {
		switch to, from := shifted(dst, y*dst.Pitch), shifted(src, y*src.Pitch); {
		case to.Memory != nil && from.Memory != nil:
			err = s.Copy(to.Memory, to.Offset, from.Memory, from.Offset, width)
		case to.Memory != nil:
			err = s.Upload(to.Memory, to.Offset, hostRow(from, width))
		case from.Memory != nil:
			err = s.Download(hostRow(to, width), from.Memory, from.Offset)
		default:
			copy(hostRow(to, width), hostRow(from, width))
		}
	}
	return err
}

// fillRows fills the first row, and doubles what is filled with each copy.
func (q *Queue) fillRows(dst backend.Rows, width, n int, pattern []byte) error {
	err := q.onStream().Fill(dst.Memory, dst.Offset, width, pattern)
	for done := 1; done < n && err == nil; done *= 2 {
		err = q.copyRows(shifted(dst, done*dst.Pitch), dst, width, min(done, n-done))
	}
	return err
}
