package cuda

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/cgen"
	"github.com/guanaco-hpc/guanaco/internal/diskcache"
	"github.com/guanaco-hpc/guanaco/internal/dynlib"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

const (
	// blockThreads is the largest block whose threads can each have all 255
	// registers, so that its size never makes a kernel spill.
	blockThreads = 256
	// waves is how many times over the largest default grid fills the card.
	// Threads stride, so one would do; more even out blocks of unequal cost.
	waves = 4

	// paramBytes is the room for parameters that every card has.
	paramBytes = 4 << 10
)

// A program is a generated kernel, loaded.
type program struct {
	device   *device
	kernel   *ir.Kernel
	code     *cgen.Program
	module   moduleHandle
	function funcHandle
	// registers and localBytes are per thread. Resident is how many blocks fit
	// on a multiprocessor at once, given those and the shared memory.
	registers, localBytes, resident int32
	// wantsHalving says that blocks of half the size would put half as many
	// threads again on a multiprocessor, in the registers that these leave over.
	wantsHalving bool
}

func (c *card) target() cgen.Target {
	return cgen.Target{
		Dialect:     cgen.CUDA,
		MaxThreads:  blockThreads,
		GroupWidth:  c.GroupWidth,
		SubGroups:   true,
		SharedBytes: max(c.SharedBytes, c.optInSharedBytes),
		ParamBytes:  paramBytes,
	}
}

// options returns the flags for generated code.
func (c *compiler) options(code *cgen.Program) []string {
	if c.version < 12040 {
		return code.Options
	}
	// The declarations that this leaves out take most of a small kernel's compile time.
	return append([]string{"--minimal"}, code.Options...)
}

// Compile generates a kernel again where the card shows that other settings suit it better.
func (d *device) Compile(k *ir.Kernel) (backend.Program, error) {
	for target := d.card.target(); ; {
		p, err := d.build(k, target)
		switch {
		case err != nil:
			return nil, err
		case p.localBytes > 0 && !target.AllRegisters: // More blocks are not worth a spill.
			target.AllRegisters = true
		case p.wantsHalving && target.MaxThreads == blockThreads:
			target.MaxThreads = p.code.Threads / 2
		default:
			return p, nil
		}
		if err := p.Close(); err != nil {
			return nil, err
		}
	}
}

func (d *device) build(k *ir.Kernel, target cgen.Target) (*program, error) {
	code, err := cgen.Generate(k, target)
	if err != nil {
		return nil, err
	}
	p := &program{device: d, kernel: k, code: code}
	err = d.do(func() (err error) {
		if p.module, err = d.load(code.Entry, code.Source, d.compiler.options(code)); err != nil {
			return err
		}
		if err := p.prepare(); err != nil {
			return errors.Join(err, d.cu.ModuleUnload.Call(p.module))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// load makes a module of CUDA C++, by way of the disk cache. The context is current.
func (d *device) load(name, source string, options []string) (moduleHandle, error) {
	key := diskcache.Key{Source: source, Options: options, Compiler: "NVRTC " + d.compiler.version.String() + " " + d.compiler.path, Target: d.arch.String()}
	if image, ok := diskcache.Get(key); ok {
		// An image that this driver refuses is stale, and is replaced below.
		if module, err := d.loadImage(image); err == nil {
			return module, nil
		}
	}
	image, _, err := d.compiler.compile(name+".cu", source, d.arch, options)
	if err != nil {
		return 0, err
	}
	diskcache.Put(key, image)
	return d.loadImage(image)
}

func (d *device) loadImage(image []byte) (module moduleHandle, err error) {
	// The driver has a compiler of its own, for PTX.
	dynlib.Guard(func() { err = d.cu.ModuleLoadData.Call(&module, unsafe.Pointer(unsafe.SliceData(image))) })
	return module, err
}

// prepare finds the entry point and how many of its blocks the card can hold.
func (p *program) prepare() error {
	cu, code := p.device.cu, p.code
	if err := cu.ModuleGetFunction.Call(&p.function, p.module, cString(code.Entry)); err != nil {
		return err
	}
	if code.DynamicBytes > 0 {
		// Past 48 KiB, a kernel must opt in to its shared memory.
		if err := cu.FuncSetAttribute.Call(p.function, funcMaxDynamicBytes, int32(code.DynamicBytes)); err != nil {
			return err
		}
	}
	var halves int32
	err := errors.Join(
		cu.FuncGetAttribute.Call(&p.registers, funcRegisters, p.function),
		cu.FuncGetAttribute.Call(&p.localBytes, funcLocalBytes, p.function),
		cu.Occupancy.Call(&p.resident, p.function, int32(code.Threads), uint(code.DynamicBytes)),
		cu.Occupancy.Call(&halves, p.function, int32(code.Threads+1)/2, uint(code.DynamicBytes)),
	)
	p.wantsHalving = code.Threads > p.device.card.GroupWidth && halves >= 3*p.resident
	if err == nil && p.resident == 0 {
		return fmt.Errorf("cuda: kernel %s: %w: the %s has no room for a block of %s", p.kernel.Name, cgen.ErrUnsupported, p.device.card.Name, p.needs())
	}
	return err
}

func (p *program) needs() string {
	return fmt.Sprintf("%d threads of %d registers and %d local bytes, with %d shared bytes", p.code.Threads, p.registers, p.localBytes, p.code.SharedBytes)
}

// Blocks gives each element a thread, until the grid is as large as is useful.
func (p *program) Blocks(n int) int {
	return min((max(n, 1)-1)/p.code.Threads+1, waves*int(p.resident)*p.device.card.Workers)
}

func (p *program) Listing() string {
	return fmt.Sprintf("// %v: a multiprocessor holds %d blocks of %s.\n%s", p.device.arch, p.resident, p.needs(), p.code.Source)
}

func (p *program) Close() error {
	return p.device.do(func() error { return p.device.cu.ModuleUnload.Call(p.module) })
}
