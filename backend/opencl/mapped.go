package opencl

import (
	"errors"
	"slices"
	"sync"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/internal/hostcopy"
)

// Mapping waits for the command queue. That pays for so many bytes, or in place of a command for each of so many planes.
const leastMappedBytes, leastMappedPlanes = 1 << 20, 4

// MoveBox has all the cores do a large move on PoCL's CPU, which maps a buffer
// in place and would itself copy on one thread.
func (s *stream) MoveBox(box *backend.Box) error {
	if !s.device.isPoCLOnCPU() || isWrapped(box.Dst.Memory) || isWrapped(box.Src.Memory) ||
		hostcopy.Traffic(box) < leastMappedBytes && box.Planes < leastMappedPlanes {
		return errors.ErrUnsupported
	}
	b := *box
	for _, side := range slices.Compact([]backend.Memory{b.Dst.Memory, b.Src.Memory}) {
		if m, ok := side.(*memory); ok {
			if !m.mapping.TryLock() { // Waiting would tie this queue to the other's tasks.
				return errors.ErrUnsupported
			}
			defer m.mapping.Unlock()
		}
	}
	return s.mapped(b.Dst.Memory, mapRead|mapWrite, func(dst unsafe.Pointer) error {
		if b.Src.Memory == b.Dst.Memory {
			moveOnHost(&b, dst, dst, s.device.units)
			return nil
		}
		return s.mapped(b.Src.Memory, mapRead, func(src unsafe.Pointer) error {
			moveOnHost(&b, dst, src, s.device.units)
			return nil
		})
	})
}

// isWrapped reports whether m was made elsewhere, so that it may forbid mapping or be part of another.
func isWrapped(m backend.Memory) bool { return m != nil && m.(*memory).wrapped }

// mapped calls f with the first byte of m, once the commands issued so far are done, or at once with nil for nil.
// When it returns, m is no longer mapped.
func (s *stream) mapped(m backend.Memory, flags uintptr, f func(first unsafe.Pointer) error) error {
	if m == nil {
		return f(nil)
	}
	first, err := create("clEnqueueMapBuffer", cl.EnqueueMapBuffer, s.queue, handleOf(m), 1, flags, 0, uintptr(m.(*memory).size), 0, 0, 0)
	if err != nil {
		return err
	}
	err = f(*(*unsafe.Pointer)(unsafe.Pointer(&first))) // the driver's memory, which never moves
	return errors.Join(err,
		check("clEnqueueUnmapMemObject", cl.EnqueueUnmapMemObject.Fast(s.queue, handleOf(m), first, 0, 0, 0)),
		check("clFinish", cl.Finish.Fast(s.queue)))
}

// moveOnHost takes the first byte of each side that is a memory.
func moveOnHost(b *backend.Box, dst, src unsafe.Pointer, threads int) {
	if dst != nil {
		b.Dst.Host = unsafe.Add(dst, b.Dst.Offset)
	}
	if src != nil {
		b.Src.Host = unsafe.Add(src, b.Src.Offset)
	}
	n := max(1, min(threads, hostcopy.Pieces(b)))
	var others sync.WaitGroup
	for i := 1; i < n; i++ {
		others.Go(func() { hostcopy.Move(b, i, i+1, n) })
	}
	hostcopy.Move(b, 0, 1, n)
	others.Wait()
}
