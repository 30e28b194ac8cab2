package cuda

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/cgen"
)

// A stream is the CUDA stream behind one queue.
type stream struct {
	device   *device
	handle   Stream
	borrowed bool // other code made it, and destroys it

	// record is where kernels report a failed check, and report its mirror in
	// pinned memory, which they write themselves so that Sync needs no copy.
	record, mirror DevicePtr
	report         *cgen.Record
	ledger         cgen.Ledger

	words []uint64
	// extra is the list in which cuLaunchKernel takes packed parameters. The
	// driver has read them when it returns.
	extra struct {
		bufferKey uintptr
		buffer    unsafe.Pointer
		sizeKey   uintptr
		size      *uint
		endKey    uintptr
	}
	// overflow holds the words of a kernel that has too many to be parameters.
	overflow      DevicePtr
	overflowBytes int
	// held is host memory that copies may read until the next Sync.
	held [][]byte

	event eventHandle // for the next Timestamp
	rows  copy2D      // reused, so that a strided copy allocates nothing
}

var _ interface {
	backend.Timer
	backend.PeerCopier
	backend.RowCopier
} = (*stream)(nil)

func (d *device) NewStream() (backend.Stream, error) { return d.newStream(&stream{}) }

// newStream completes s, which has a handle only if that is borrowed.
func (d *device) newStream(s *stream) (backend.Stream, error) {
	s.device = d
	s.extra.bufferKey, s.extra.sizeKey, s.extra.endKey, s.extra.size = launchBuffer, launchBufferSize, launchEnd, new(uint)
	err := d.do(func() (err error) {
		if !s.borrowed {
			// It must not wait for what other code issues to the default stream.
			if err := d.cu.StreamCreate.Call(&s.handle, streamNonBlocking); err != nil {
				return err
			}
		}
		var report unsafe.Pointer
		if err := d.cu.MemHostAlloc.Call(&report, uint(cgen.RecordBytes), hostAllocMapped); err != nil {
			return err
		}
		s.report = (*cgen.Record)(report)
		*s.report = cgen.Record{}
		if err := d.cu.MemHostGetDevicePointer.Call(&s.mirror, report, 0); err != nil {
			return err
		}
		if s.record, err = d.alloc(cgen.RecordBytes); err != nil {
			return err
		}
		return s.resetRecord(d.service)
	})
	if errors.Is(err, errClosed) {
		return nil, err
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *stream) Close() error {
	d := s.device
	return d.do(func() error {
		var errs []error
		for _, address := range []DevicePtr{s.record, s.overflow} {
			if address != 0 {
				errs = append(errs, d.free(address))
			}
		}
		if s.report != nil {
			errs = append(errs, d.cu.MemFreeHost.Call(unsafe.Pointer(s.report)))
		}
		if s.event != 0 {
			errs = append(errs, d.cu.EventDestroy.Call(s.event))
		}
		if s.handle != 0 && !s.borrowed {
			errs = append(errs, d.cu.StreamDestroy.Call(s.handle))
		}
		return errors.Join(errs...)
	})
}

func (s *stream) Upload(dst backend.Memory, offset int, src []byte) error {
	return s.device.do(func() error { return s.upload(addressOf(dst, offset), src) })
}

func (s *stream) upload(dst DevicePtr, src []byte) error {
	return s.device.cu.MemcpyHtoDAsync.Call(dst, unsafe.Pointer(&src[0]), uint(len(src)), s.handle)
}

// uploadCopy uploads bytes that the caller will change. Whether the driver has
// read pageable memory by the time that it returns is not promised.
func (s *stream) uploadCopy(dst DevicePtr, src []byte) error {
	src = slices.Clone(src)
	s.held = append(s.held, src)
	return s.upload(dst, src)
}

func (s *stream) Download(dst []byte, src backend.Memory, offset int) error {
	return s.device.do(func() error {
		return s.device.cu.MemcpyDtoHAsync.Call(unsafe.Pointer(&dst[0]), addressOf(src, offset), uint(len(dst)), s.handle)
	})
}

// Reaches is true of every card: the driver goes through the host where it must.
func (s *stream) Reaches(peer backend.Device) bool {
	_, ok := peer.(*device)
	return ok
}

func (s *stream) Copy(dst backend.Memory, dstOffset int, src backend.Memory, srcOffset, size int) error {
	d, to, from := s.device, dst.(*memory).device, src.(*memory).device
	return d.do(func() error {
		if to.context == d.context && from.context == d.context {
			return d.cu.MemcpyDtoDAsync.Call(addressOf(dst, dstOffset), addressOf(src, srcOffset), uint(size), s.handle)
		}
		if err := errors.Join(d.connect(to), d.connect(from)); err != nil {
			return err
		}
		return d.cu.MemcpyPeerAsync.Call(addressOf(dst, dstOffset), to.context, addressOf(src, srcOffset), from.context, uint(size), s.handle)
	})
}

// repeats reports whether pattern is its first n bytes over and over.
func repeats(pattern []byte, n int) bool {
	return len(pattern)%n == 0 && bytes.Equal(pattern[n:], pattern[:len(pattern)-n])
}

func (s *stream) Fill(dst backend.Memory, offset, size int, pattern []byte) error {
	cu, start := s.device.cu, addressOf(dst, offset)
	return s.device.do(func() error {
		switch {
		case repeats(pattern, 1):
			return cu.MemsetD8Async.Call(start, pattern[0], uint(size), s.handle)
		case repeats(pattern, 4) && start%4 == 0:
			return cu.MemsetD32Async.Call(start, binary.NativeEndian.Uint32(pattern), uint(size/4), s.handle)
		}
		// Each copy doubles what is filled.
		err := s.uploadCopy(start, pattern)
		for done := len(pattern); done < size && err == nil; done *= 2 {
			err = cu.MemcpyDtoDAsync.Call(start+DevicePtr(done), start, uint(min(done, size-done)), s.handle)
		}
		return err
	})
}
