package cuda

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/internal/gpudirect"
)

// A memory is a range of a card's memory.
type memory struct {
	device   *device
	address  DevicePtr
	size     int
	borrowed bool           // other code allocated it, and frees it
	host     unsafe.Pointer // nil unless it is the host's, pinned
}

// cachedShare is the part of a card, as a divisor, up to which a pool keeps
// freed memory for the next allocation rather than give it back to the system.
const cachedShare = 8

// createPool gives the device a pool of its own: the settings of the card's
// default pool belong to the whole process.
func (d *device) createPool() error {
	if !d.card.hasPools || gpudirect.Wanted.Load() {
		return nil
	}
	if err := d.cu.MemPoolCreate.Call(&d.pool, &poolProps{allocType: allocationPinned, location: d.location()}); err != nil {
		return err
	}
	threshold := uint64(d.card.MemoryBytes / cachedShare)
	return d.cu.MemPoolSetAttribute.Call(d.pool, poolReleaseThreshold, unsafe.Pointer(&threshold))
}

func (d *device) Alloc(size int) (backend.Memory, error) {
	var address DevicePtr
	err := d.do(func() (err error) {
		address, err = d.alloc(size)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &memory{device: d, address: address, size: size}, nil
}

// alloc returns memory that every stream sees as zero. The context is current.
func (d *device) alloc(size int) (DevicePtr, error) {
	// A kernel updates a small element by swapping the 32 bits around it.
	padded := (uint(size) + 3) &^ 3
	address, err := d.reserve(padded)
	if failedWith(err, errOutOfMemory) {
		return 0, d.outOfMemory(size)
	}
	if err != nil {
		return 0, err
	}
	err = d.cu.MemsetD8Async.Call(address, 0, padded, d.service)
	if err == nil {
		err = d.cu.StreamSynchronize.Call(d.service)
	}
	if err != nil {
		return 0, errors.Join(err, d.free(address))
	}
	return address, nil
}

func (d *device) reserve(size uint) (address DevicePtr, err error) {
	if d.pool == 0 {
		err = d.cu.MemAlloc.Call(&address, size)
		return address, err
	}
	err = d.cu.MemAllocFromPoolAsync.Call(&address, size, d.pool, d.service)
	if failedWith(err, errOutOfMemory) {
		// The pieces that the pool has kept may be of no use for this size.
		if err = d.trim(); err == nil {
			err = d.cu.MemAllocFromPoolAsync.Call(&address, size, d.pool, d.service)
		}
	}
	return address, err
}

// trim gives the system back what the pool has kept.
func (d *device) trim() error {
	if d.pool == 0 {
		return nil
	}
	// Memory counts as in use until the host has seen its release complete.
	if err := d.cu.StreamSynchronize.Call(d.service); err != nil {
		return err
	}
	return d.cu.MemPoolTrimTo.Call(d.pool, 0)
}

func (d *device) outOfMemory(size int) error {
	err := fmt.Errorf("cuda: %w on the %s: asked for %s", backend.ErrOutOfMemory, d.card.Name, byteCount(uint(size)))
	free, total, cause := d.available()
	if cause != nil {
		return errors.Join(err, cause)
	}
	return fmt.Errorf("%w, with %s free of %s", err, byteCount(free), byteCount(total))
}

func byteCount(n uint) string { return fmt.Sprintf("%d bytes (%.1f MiB)", n, float64(n)/(1<<20)) }

// free releases memory that no stream still uses. The context is current.
func (d *device) free(address DevicePtr) error {
	if d.pool == 0 {
		return d.cu.MemFree.Call(address)
	}
	if err := d.cu.MemFreeAsync.Call(address, d.service); err != nil {
		return err
	}
	// A pool gives back what exceeds its threshold only at a synchronisation.
	return d.cu.StreamSynchronize.Call(d.service)
}

// available empties the pool, whose memory would count as used though Alloc can
// have it, and returns the card's bytes. The context is current.
func (d *device) available() (free, total uint, err error) {
	err = errors.Join(d.trim(), d.cu.MemGetInfo.Call(&free, &total))
	return free, total, err
}

func (d *device) FreeBytes() (int64, error) {
	var free uint
	err := d.do(func() (err error) {
		free, _, err = d.available()
		return err
	})
	return int64(free), err
}

func (m *memory) Host() unsafe.Pointer { return m.host }

func (m *memory) Size() int { return m.size }

func (m *memory) Free() error {
	if m.borrowed {
		return nil
	}
	if m.host != nil {
		return m.device.do(func() error { return m.device.unpin(m.host) })
	}
	return m.device.do(func() error { return m.device.free(m.address) })
}

// addressOf returns the address of a byte of m, or 0 if m is nil, as for an empty view.
func addressOf(m backend.Memory, offset int) DevicePtr {
	if m == nil {
		return 0
	}
	return m.(*memory).address + DevicePtr(offset)
}
