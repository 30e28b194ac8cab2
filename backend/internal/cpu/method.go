package cpu

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/internal/simd"
	"github.com/guanaco-hpc/guanaco/internal/core"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A method runs launches by calling their Go method, one block after another.
type method struct {
	seed        uint64 // 0 keeps blocks and iterations in order
	grid, block core.Block
}

func blockOf(state *core.Block) kernel.Block { return *(*kernel.Block)(unsafe.Pointer(&state)) }

func (m *method) call(name string, l *backend.Launch) (err error) {
	defer func() {
		cause := recover()
		if stop, _ := cause.(error); errors.Is(stop, core.ErrCanceled) {
			err = stop
		} else if cause != nil {
			err = faultOf(name, cause)
		}
	}()
	// The blocks are shuffled as the items of a parallel loop are.
	m.grid = core.Block{Seed: m.seed, Cancel: l.Cancel}
	m.block = core.Block{Count: l.Blocks, GroupWidth: simd.Lanes, Seed: m.seed, Cancel: l.Cancel}
	for m.block.Index = range blockOf(&m.grid).Threads(l.Blocks) {
		l.Kernel.Run(blockOf(&m.block))
	}
	m.seed = m.grid.Seed
	return nil
}

// faultOf turns a panic into the error that compiled code would have given. It
// must be called while the panic's frames are still on the stack.
func faultOf(name string, cause any) *ir.FaultError {
	text := strings.TrimPrefix(fmt.Sprint(cause), "runtime error: ")
	e := &ir.FaultError{Kernel: name, Fault: ir.Fault{Kind: ir.PanicFault, Text: text, Pos: panicPos()}}
	// The runtime's message leaves the length out when the index is negative.
	if v := reflect.ValueOf(cause); v.Type().String() == "runtime.boundsError" {
		if x, y := v.FieldByName("x"), v.FieldByName("y"); x.CanInt() && y.CanInt() {
			e.Kind, e.Text, e.Index, e.Limit = ir.SliceFault, "", x.Int(), y.Int()
			if strings.HasPrefix(text, "index") {
				e.Kind = ir.IndexFault
			}
		}
	}
	return e
}

// panicPos returns the innermost line of the kernel's own code under a panic.
func panicPos() ir.Pos {
	var pcs [32]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(0, pcs[:])])
	// Package kernel is told by its folder, since a closure that is inlined takes its caller's name.
	dense := runtime.FuncForPC(reflect.ValueOf(kernel.Dense).Pointer())
	library, _ := dense.FileLine(dense.Entry())
	inLibrary := func(file string) bool {
		return path.Dir(file) == path.Dir(library) && !strings.HasSuffix(file, "_test.go")
	}
	for panicking, more := false, true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		switch {
		case f.Function == "runtime.gopanic":
			panicking = true
		case panicking && !strings.HasPrefix(f.Function, "runtime.") && !inLibrary(f.File):
			return ir.Pos{File: f.File, Line: f.Line}
		}
	}
	return ir.Pos{}
}
