package cuda

import (
	"cmp"
	"errors"
	"runtime"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/cgen"
)

func (s *stream) Launch(l *backend.Launch) error {
	p := l.Program.(*program)
	var header [cgen.ScalarWords]uint64
	header[cgen.RecordWord], header[cgen.TicketWord] = uint64(s.record), s.ledger.Ticket()
	s.words = append(append(s.words[:0], header[:]...), l.Scalars...)
	for _, v := range l.Views {
		s.words = append(s.words, uint64(addressOf(v.Memory, v.Offset)), uint64(v.Len))
	}
	params := unsafe.Slice((*byte)(unsafe.Pointer(&s.words[0])), 8*len(s.words))
	return s.device.do(func() error {
		if p.code.Indirect {
			if err := s.spill(params); err != nil {
				return err
			}
			s.words[0], params = uint64(s.overflow), params[:8]
		}
		grid := [3]uint32{uint32(l.Blocks), 1, 1}
		block := [3]uint32{uint32(p.code.Threads), 1, 1}
		if err := s.launch(p.function, grid, block, p.code.DynamicBytes, params); err != nil {
			return err
		}
		s.ledger.Issued(l.ID, p.kernel)
		return nil
	})
}

// launch issues a kernel whose parameters are packed as C would lay them out.
// The context is current.
func (s *stream) launch(f funcHandle, grid, block [3]uint32, sharedBytes int, params []byte) error {
	var extra *unsafe.Pointer
	if len(params) > 0 {
		s.extra.buffer, *s.extra.size = unsafe.Pointer(&params[0]), uint(len(params))
		extra = (*unsafe.Pointer)(unsafe.Pointer(&s.extra))
	}
	return s.device.cu.LaunchKernel.Call(f, grid[0], grid[1], grid[2], block[0], block[1], block[2], uint32(sharedBytes), s.handle, nil, extra)
}

// spill puts the words of the next launch in s.overflow. The stream's order
// keeps them from replacing those of an earlier launch before it has run.
func (s *stream) spill(words []byte) error {
	d := s.device
	if len(words) > s.overflowBytes {
		if err := d.cu.StreamSynchronize.Call(s.handle); err != nil {
			return err
		}
		larger, err := d.alloc(len(words))
		if err != nil {
			return err
		}
		old := s.overflow
		s.overflow, s.overflowBytes = larger, len(words)
		if old != 0 {
			if err := d.free(old); err != nil {
				return err
			}
		}
	}
	return s.uploadCopy(s.overflow, words)
}

func (s *stream) Sync() error {
	return s.device.do(func() error {
		if err := s.device.cu.StreamSynchronize.Call(s.handle); err != nil {
			return err
		}
		clear(s.held)
		s.held = s.held[:0]
		if !s.ledger.Pending() {
			return nil
		}
		failure := s.ledger.Settle(s.report)
		if failure == nil {
			return nil
		}
		// Were this to fail, later kernels would not run, and each Sync would say so.
		if err := s.resetRecord(s.handle); err != nil {
			return errors.Join(failure, err)
		}
		return failure
	})
}

// resetRecord clears the record and its mirror, by way of a stream. No kernel is pending, and the context is current.
func (s *stream) resetRecord(through Stream) error {
	cu, fresh := s.device.cu, &cgen.Record{Mirror: uint64(s.mirror)}
	err := cu.MemcpyHtoDAsync.Call(s.record, unsafe.Pointer(fresh), uint(cgen.RecordBytes), through)
	if err = cmp.Or(err, cu.StreamSynchronize.Call(through)); err == nil {
		*s.report = cgen.Record{}
	}
	runtime.KeepAlive(fresh)
	return err
}
