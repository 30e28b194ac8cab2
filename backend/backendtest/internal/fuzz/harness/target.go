package harness

import (
	"os"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/internal/simd"
	"github.com/guanaco-hpc/guanaco/kernel/compile"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
	"github.com/guanaco-hpc/guanaco/kernel/ir/interp"
)

// Interpreter names the target that runs IR as it stands. A difference there is
// the fault of the front end or the passes.
const Interpreter = "interpreter"

// engines returns the names of those that this processor runs.
func engines() (names []string) {
	for _, e := range simd.Engines() {
		names = append(names, e.Name)
	}
	return names
}

// A target runs IR. It uses a backend without acc and queue, so that all
// targets share one translation, and that can be of any variant.
type target struct {
	name string
	// The rest is nil for the interpreter.
	device backend.Device
	stream backend.Stream
	memory backend.Memory

	program  backend.Program
	kernel   *ir.Kernel
	launches uint64
	cancel   atomic.Uint32
}

// linked returns the interpreter, the engines of this processor, and the backends that build tags add.
func linked() []string {
	isCPU := func(name string) bool { return name == "debug" || name == "pool" || name == "serial" }
	return slices.Concat([]string{Interpreter}, engines(), slices.DeleteFunc(acc.Backends(), isCPU))
}

func openDevice(name string) (*acc.Device, error) {
	if slices.Contains(engines(), name) {
		if err := os.Setenv("GUANACO_ISA", name); err != nil {
			return nil, err
		}
		name = "serial"
	}
	return acc.Open(name, 0, acc.Config{})
}

// openTarget returns a target that lasts as long as the process.
func openTarget(name string) (*target, error) {
	t := &target{name: name}
	if name == Interpreter {
		return t, nil
	}
	dev, err := openDevice(name)
	if err != nil {
		return nil, err
	}
	t.device = dev.Backend()
	if t.stream, err = t.device.NewStream(); err != nil {
		return nil, err
	}
	t.memory, err = t.device.Alloc(arenaCapacity)
	return t, err
}

// load replaces the target's kernel.
func (t *target) load(k *ir.Kernel) (err error) {
	if t.kernel = k; t.device == nil {
		return nil
	}
	if t.program != nil {
		if err := t.program.Close(); err != nil {
			return err
		}
	}
	t.program, err = t.device.Compile(k)
	return err
}

// run launches the kernel on memory, a copy of the arena in which the binding's views lie.
func (t *target) run(b *compile.Binding, a *arena, memory []byte) error {
	views, inPlace := make([]backend.View, len(b.Views)), make([][]byte, len(b.Views))
	for i, v := range b.Views {
		offset := int(uintptr(v.Host) - uintptr(unsafe.Pointer(&a.bytes[0])))
		views[i], inPlace[i] = backend.View{Memory: t.memory, Offset: offset, Len: v.Len}, memory[offset:][:v.Len*v.ElemSize]
		if t.memory != nil && t.memory.Host() != nil {
			views[i].Host = unsafe.Add(t.memory.Host(), offset)
		}
	}
	if t.device == nil {
		return interp.Run(t.kernel, b.Scalars, inPlace, Blocks)
	}
	t.launches++
	err := t.stream.Upload(t.memory, 0, memory)
	if err == nil {
		err = t.stream.Launch(&backend.Launch{ID: t.launches, Program: t.program, Blocks: Blocks, Scalars: b.Scalars, Views: views, Cancel: &t.cancel})
	}
	if err == nil {
		err = t.stream.Download(memory, t.memory, 0)
	}
	if late := t.stream.Sync(); err == nil {
		err = late
	}
	return err
}
