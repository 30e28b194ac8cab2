// Package simd compiles a kernel's IR to vector machine code and runs it.
//
// Package lower makes code for no particular processor, package mach gives it
// registers, and an instruction set in package x86 or arm64 encodes it.
package simd

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend/internal/pages"
	"github.com/guanaco-hpc/guanaco/backend/internal/simd/lower"
	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/internal/core"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// Lanes is the number of iterations in the widest vector of any instruction set.
const Lanes = 16

// maxArrayBytes bounds a kernel's arrays, so that 32 bits reach all of a frame.
const maxArrayBytes = 1 << 30

// An Engine is an instruction set that this machine runs. The zero Engine is none.
type Engine struct {
	Name string
	isa  mach.ISA
}

// Engines returns those of this machine, the best first.
func Engines() []Engine { return engines() }

// Native returns the engine that GUANACO_ISA names or else the best one, which is
// none on a processor that has no emitter, or if the name is "go".
func Native() (Engine, error) {
	want, names := os.Getenv("GUANACO_ISA"), ""
	for _, e := range engines() {
		if want == "" || strings.EqualFold(want, e.Name) {
			return e, nil
		}
		names += e.Name + ", "
	}
	if want == "" || strings.EqualFold(want, "go") {
		return Engine{}, nil
	}
	return Engine{}, fmt.Errorf("GUANACO_ISA is %q, but this machine runs only: %sgo", want, names)
}

// Lanes returns the number of iterations in a vector.
func (e Engine) Lanes() int { return e.isa.Traits().VectorBytes / 4 }

// A Program is a kernel's machine code.
type Program struct {
	kernel    *ir.Kernel
	isa       mach.ISA
	text      []byte // executable pages
	frameSize int
}

// Compile returns the code of k.
func (e Engine) Compile(k *ir.Kernel) (*Program, error) {
	isa := e.isa
	bytes := 0
	for _, m := range k.Arrays {
		if bytes += m.Size; m.Space == ir.Private {
			bytes += (Lanes - 1) * m.Size
		}
	}
	if bytes > maxArrayBytes {
		return nil, fmt.Errorf("kernel %s: its arrays take %d bytes a block, and the limit is %d; keep the data in a buffer", k.Name, bytes, maxArrayBytes)
	}
	f, _, err := lower.Lower(k, isa)
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", k.Name, err)
	}
	code := mach.Allocate(f, isa)
	text, _ := isa.Encode(code)
	text, err = pages.Code(text)
	if err != nil {
		return nil, fmt.Errorf("kernel %s: mapping its code: %w", k.Name, err)
	}
	if err := announce(k.Name, text); err != nil {
		pages.Unmap(text)
		return nil, err
	}
	return &Program{kernel: k, isa: isa, text: text, frameSize: code.FrameSize}, nil
}

// Close frees the code, which must not be running.
func (p *Program) Close() {
	pages.Unmap(p.text)
	p.text = nil
}

// A Frame is one worker's memory for arguments, arrays and spilled registers.
// The zero Frame is ready, and grows as programs need.
type Frame struct{ memory []byte }

// signalRoom lies below a frame, which is the stack while code runs, for any
// signal handler that has no stack of its own.
const signalRoom = 64 << 10

// Close frees the frame's memory.
func (f *Frame) Close() {
	pages.Unmap(f.memory)
	f.memory = nil
}

// A Launch is what all the blocks of one run of a program share.
type Launch struct {
	// Args are the kernel's scalars, then the address and length of each view.
	// The memory must not be on a goroutine's stack, and the caller keeps it alive.
	Args   []uint64
	Blocks int
	// Cancel, when not 0, stops the code.
	Cancel *atomic.Uint32
}

// Run runs blocks first to last, exclusive. It returns an *[ir.FaultError] if
// the kernel fails, and [core.ErrCanceled] if it is stopped.
func (p *Program) Run(f *Frame, l *Launch, first, last int) error {
	if len(f.memory) < signalRoom+p.frameSize {
		f.Close()
		memory, err := pages.Map(signalRoom + max(2*p.frameSize, signalRoom))
		if err != nil {
			return fmt.Errorf("kernel %s: mapping %d bytes for a block: %w", p.kernel.Name, p.frameSize, err)
		}
		f.memory = memory
	}
	header := (*mach.Header)(unsafe.Pointer(&f.memory[signalRoom]))
	header.First, header.Last, header.Blocks = uint64(first), uint64(last), uint64(l.Blocks)
	header.Cancel = uint64(uintptr(unsafe.Pointer(l.Cancel)))
	copy(unsafe.Slice((*uint64)(unsafe.Add(unsafe.Pointer(header), unsafe.Sizeof(*header))), len(l.Args)), l.Args)
	status := call(&p.text[0], header, l.Cancel)
	runtime.KeepAlive(l)
	switch status {
	case mach.Done:
		return nil
	case mach.Canceled:
		return core.ErrCanceled
	}
	return p.kernel.Failure(status-mach.Faulted, header.Index, header.Limit)
}
