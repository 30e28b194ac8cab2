package cuda

import "github.com/guanaco-hpc/guanaco/internal/gpudirect"

// Direct implements [gpudirect.Memory]. Where borrowed memory came from is unknown.
func (m *memory) Direct() (uintptr, gpudirect.Context) {
	if m.borrowed || m.device.pool != 0 {
		return 0, nil
	}
	return uintptr(m.address), m.device
}

// Within implements [gpudirect.Context].
func (d *device) Within(f func() error) error { return d.do(f) }
