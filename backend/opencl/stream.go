package opencl

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/cgen"
)

// A stream is an in-order command queue.
type stream struct {
	device *device
	queue  uintptr

	record *memory
	ledger cgen.Ledger
	// spill holds the words of a launch that has too many to pass by value.
	spill *memory
	// held is host memory that commands may read until the next Sync.
	held [][]byte

	// These are reused, so that a launch allocates nothing.
	words     []uint64
	scratch   [2]uintptr
	status    cgen.Record
	rectangle rectangle
}

func (d *device) NewStream() (backend.Stream, error) {
	queue, err := d.newQueue()
	if err != nil {
		return nil, err
	}
	return d.newStream(queue)
}

// newStream takes over one reference to the command queue.
func (d *device) newStream(queue uintptr) (backend.Stream, error) {
	record, err := d.alloc(cgen.RecordBytes)
	if err != nil {
		return nil, errors.Join(err, check("clReleaseCommandQueue", cl.ReleaseCommandQueue.Fast(queue)))
	}
	return &stream{device: d, queue: queue, record: record}, nil
}

func (s *stream) Launch(l *backend.Launch) error {
	p := l.Program.(*program)
	items := uintptr(l.Blocks) * uintptr(p.code.Threads)
	if items>>s.device.addressBits != 0 {
		return fmt.Errorf("%d blocks of %d work-items are too many for a %d-bit device", l.Blocks, p.code.Threads, s.device.addressBits)
	}
	s.words = append(append(s.words[:0], 0, s.ledger.Ticket()), l.Scalars...)
	for _, v := range l.Views {
		s.words = append(s.words, uint64(v.Offset), uint64(v.Len))
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if err := s.setWords(p); err != nil {
		return err
	}
	if err := s.setBuffer(p.entry, 1, s.record.handle); err != nil {
		return err
	}
	for i, v := range l.Views {
		if err := s.setBuffer(p.entry, 2+i, handleOf(v.Memory)); err != nil {
			return err
		}
	}
	s.scratch = [2]uintptr{items, uintptr(p.code.Threads)}
	if err := p.enqueue(s.queue, s.scratch[:1], s.scratch[1:]); err != nil {
		return err
	}
	s.ledger.Issued(l.ID, p.kernel)
	return nil
}

func (s *stream) setBuffer(e *entry, index int, handle uintptr) error {
	s.scratch[0] = handle
	return setArg(e, index, s.scratch[:1])
}

func (s *stream) setWords(p *program) error {
	if !p.code.Indirect {
		return setArg(p.entry, 0, s.words)
	}
	words := unsafe.Slice((*byte)(unsafe.Pointer(&s.words[0])), 8*len(s.words))
	if s.spill == nil || s.spill.size < len(words) {
		larger, err := s.device.alloc(len(words))
		if err != nil {
			return err
		}
		// OpenCL keeps a released buffer until the commands that use it are done.
		if err = s.freeSpill(); err != nil {
			return errors.Join(err, larger.Free())
		}
		s.spill = larger
	}
	if err := s.Upload(s.spill, 0, s.hold(words)); err != nil {
		return err
	}
	return s.setBuffer(p.entry, 0, s.spill.handle)
}

func (s *stream) freeSpill() error {
	spill := s.spill
	if s.spill = nil; spill == nil {
		return nil
	}
	return spill.Free()
}

// hold returns a copy of data that lives until the next Sync.
func (s *stream) hold(data []byte) []byte {
	s.held = append(s.held, slices.Clone(data))
	return s.held[len(s.held)-1]
}

func (s *stream) Upload(dst backend.Memory, offset int, src []byte) error {
	return check("clEnqueueWriteBuffer", cl.EnqueueWriteBuffer.Fast(s.queue, handleOf(dst), 0, uintptr(offset), uintptr(len(src)), address(src), 0, 0, 0))
}

func (s *stream) Download(dst []byte, src backend.Memory, offset int) error {
	return s.read(dst, src, offset, 0)
}

func (s *stream) read(dst []byte, src backend.Memory, offset int, blocking uintptr) error {
	return check("clEnqueueReadBuffer", cl.EnqueueReadBuffer.Fast(s.queue, handleOf(src), blocking, uintptr(offset), uintptr(len(dst)), address(dst), 0, 0, 0))
}

func (s *stream) Copy(dst backend.Memory, dstOffset int, src backend.Memory, srcOffset, size int) error {
	return check("clEnqueueCopyBuffer", cl.EnqueueCopyBuffer.Fast(s.queue, handleOf(src), handleOf(dst), uintptr(srcOffset), uintptr(dstOffset), uintptr(size), 0, 0, 0))
}

// Fill doubles a first copy of a pattern that OpenCL cannot repeat itself.
func (s *stream) Fill(dst backend.Memory, offset, size int, pattern []byte) error {
	if len(pattern) <= maxPattern && bits.OnesCount(uint(len(pattern))) == 1 {
		return fill(s.queue, handleOf(dst), offset, size, pattern)
	}
	err := s.Upload(dst, offset, s.hold(pattern))
	for done := len(pattern); done < size && err == nil; done *= 2 {
		err = s.Copy(dst, offset+done, dst, offset, min(done, size-done))
	}
	return err
}

// Sync reads the record with a blocking call even after kernels that have no
// checks. OpenCL leaves open which call, if any, reports a command that the driver aborted.
func (s *stream) Sync() error {
	var err error
	s.status = cgen.Record{}
	if s.ledger.Pending() {
		err = s.read(unsafe.Slice((*byte)(unsafe.Pointer(&s.status)), cgen.RecordBytes), s.record, 0, 1)
	}
	failure := s.ledger.Settle(&s.status)
	if err == nil && failure != nil {
		err = fill(s.queue, s.record.handle, 0, cgen.RecordBytes, make([]byte, 4))
	}
	if finished := check("clFinish", cl.Finish.Fast(s.queue)); err == nil {
		err = finished
	}
	s.held = nil
	if err != nil {
		return errors.Join(failure, err)
	}
	return failure
}

func (s *stream) Close() error {
	return errors.Join(s.freeSpill(), s.record.Free(), check("clReleaseCommandQueue", cl.ReleaseCommandQueue.Fast(s.queue)))
}
