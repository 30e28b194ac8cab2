package particle

import (
	"unsafe"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// An attribute is one array of a species, with an element for each particle.
type attribute struct {
	size int // of an element, in bytes
	grow func(n int)
}

func newAttribute[E any](r *device.Runner, name string, view *kernel.View[E]) attribute {
	return attribute{int(unsafe.Sizeof(*new(E))), func(n int) { device.Grow(r, name, view, n) }}
}

func (p *Plasma[T]) attributes(species int) []attribute {
	r, s, name := p.runner, &p.stores[species], p.species[species].Name+" "
	var list []attribute
	for axis, letter := range []string{"x", "y", "z"}[:s.Format.Dims] {
		list = append(list, newAttribute(r, name+letter, &s.Words[axis]))
		if wide[T]() {
			list = append(list, newAttribute(r, name+"fine "+letter, &s.Fine[axis]))
		}
	}
	for axis, label := range []string{"ux", "uy", "uz"} {
		list = append(list, newAttribute(r, name+label, &s.U[axis]))
	}
	if !s.Format.Even {
		list = append(list, newAttribute(r, name+"weight", &s.Weight))
	}
	if s.Format.IDs {
		list = append(list, newAttribute(r, name+"id", &s.ID))
	}
	if s.Format.Ions {
		list = append(list, newAttribute(r, name+"freed electrons", &s.Freed))
	}
	return list
}
