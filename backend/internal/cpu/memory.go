package cpu

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/internal/pages"
	"github.com/guanaco-hpc/guanaco/internal/hostmem"
)

const (
	cacheLine = 64
	// From leastMapped bytes on, a buffer has pages of its own: they cost nothing
	// until they are touched, and Free returns them at once.
	leastMapped = 32 << 10
	// Arrays that all start on a page boundary compete for the same cache sets
	// when a kernel walks them together, so each starts stagger bytes further
	// in than the last. An odd number of lines reaches every set in turn.
	stagger, staggerPeriod = 67 * cacheLine, 128 << 10
)

var memoryBytes = sync.OnceValue(func() int64 {
	_, total := hostmem.Bytes()
	return total
})

var mappings atomic.Uint32

type memory struct {
	first unsafe.Pointer
	size  int
	pages []byte // nil for memory on Go's heap
}

func (d *device) Alloc(size int) (backend.Memory, error) {
	if size < leastMapped {
		base := unsafe.Pointer(unsafe.SliceData(make([]byte, size+cacheLine)))
		return &memory{first: unsafe.Add(base, -uintptr(base)%cacheLine), size: size}, nil
	}
	offset := int(mappings.Add(1) * stagger % staggerPeriod)
	mapped, err := pages.Map(min(size, math.MaxInt-offset) + offset)
	if err != nil {
		return nil, fmt.Errorf("%w: mapping %d bytes: %w", backend.ErrOutOfMemory, size, err)
	}
	preferHugePages(mapped)
	return &memory{first: unsafe.Pointer(&mapped[offset]), size: size, pages: mapped}, nil
}

func (d *device) MapHost(host []byte) (backend.Memory, error) {
	return &memory{first: unsafe.Pointer(&host[0]), size: len(host)}, nil
}

func (m *memory) Host() unsafe.Pointer { return m.first }

func (m *memory) Size() int { return m.size }

func (m *memory) Free() error {
	pages.Unmap(m.pages)
	*m = memory{}
	return nil
}

func bytesOf(m backend.Memory, offset, size int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(m.Host(), offset)), size)
}
