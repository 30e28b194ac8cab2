package device

import (
	"fmt"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/internal/proflabel"
	"github.com/guanaco-hpc/guanaco/internal/shared"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/compile"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A Program is one specialisation of a kernel, compiled for a device and kept
// until that closes.
type Program struct {
	Device *Device
	IR     *ir.Kernel
	Code   backend.Program
	// Labels name the kernel in a CPU profile.
	Labels proflabel.Set
	// Divisible is [ir.Kernel.Divisible].
	Divisible bool

	release func() bool // lets go of IR
}

// Blocks returns how many blocks suit a range of n elements.
func (p *Program) Blocks(n int) int {
	if !p.Divisible {
		return 1
	}
	return p.Code.Blocks(n)
}

func (p *Program) close() error {
	defer p.release()
	return p.Code.Close()
}

// translations holds the IR of all the open devices' programs.
var translations shared.Table[translation, *ir.Kernel]

type translation struct {
	key    string
	target compile.Target
}

// A variant names the programs that differ only in their pinned arguments.
type variant struct {
	key           string
	overlap, wide bool
}

// Program returns the code for a binding, which it compiles the first time.
func (d *Device) Program(b *compile.Binding) (*Program, error) {
	v := variant{b.Key, b.Overlap(), b.Wide()}
	for {
		if p := d.cached(v, b); p != nil {
			return p, nil
		}
		// A flight that another goroutine leads may be for other pins, so
		// neither its program nor its error need be ours.
		led := false
		var fresh *Program
		_, err, _ := d.compiles.Do(fmt.Sprint(v), func() (_ any, err error) {
			if led = true; d.cached(v, b) == nil {
				fresh, err = d.compile(v, b)
			}
			return nil, err
		})
		switch {
		case led && err != nil:
			return nil, err
		case fresh != nil:
			if d.compiled != nil {
				d.compiled(fresh, b.Kernel)
			}
			return fresh, nil
		}
	}
}

// An Observer is told of each new program, and of the value that it was compiled for.
type Observer func(*Program, kernel.Kernel)

func (d *Device) cached(v variant, b *compile.Binding) *Program {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, p := range d.programs[v] {
		if b.Fits(p.IR) {
			return p
		}
	}
	return nil
}

func (d *Device) compile(v variant, b *compile.Binding) (*Program, error) {
	target := compile.Target{GroupWidth: d.properties.GroupWidth, Fuse: d.fuse, Overlap: v.overlap, Wide: v.wide}
	k, release, err := translations.Get(translation{v.key, target}, b.Fits, func() (*ir.Kernel, error) { return b.Compile(target) })
	if err != nil {
		return nil, err
	}
	p := &Program{Device: d, IR: k, release: release, Labels: proflabel.New("kernel", b.Name), Divisible: k.Divisible()}
	err = d.Use(func() (err error) {
		if p.Code, err = d.driver.Compile(k); err != nil {
			return fmt.Errorf("compiling %s for %v: %w", b.Name, d, err)
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.programs[v] = append(d.programs[v], p)
		return nil
	})
	if err != nil {
		release()
		return nil, err
	}
	return p, nil
}
