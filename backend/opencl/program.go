package opencl

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/cgen"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

type program struct {
	*entry
	code   *cgen.Program
	kernel *ir.Kernel
	units  int
}

// Compile generates a kernel again, with less of the device, for as long as
// the driver's compiler cannot give it the threads that it was written for.
func (d *device) Compile(k *ir.Kernel) (backend.Program, error) {
	for t := d.target; ; {
		code, err := cgen.Generate(k, t)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.name, err)
		}
		// Drivers print warnings about unused values to standard error.
		e, err := d.build(code.Source, code.Entry, slices.Concat(code.Options, d.standard(t, k), []string{"-w"}))
		subGroups := t.SubGroups && code.Threads >= t.GroupWidth
		if err != nil && subGroups { // A compiler may refuse a width for one kernel, or for all.
			t.SubGroups = false
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("kernel %s: %w", k.Name, err)
		}
		info := inquire("clGetKernelWorkGroupInfo", cl.GetKernelWorkGroupInfo, e.handle, d.id)
		switch most := int(info.number(kernelWorkGroupSize)); {
		case info.err != nil:
			return nil, errors.Join(info.err, e.Close())
		case most < code.Threads && code.Threads > 1:
			t.MaxThreads = most
		case subGroups && d.subGroupSize(e, code.Threads) != t.GroupWidth:
			t.SubGroups = false
		default:
			return &program{entry: e, code: code, kernel: k, units: max(d.units, 1)}, nil
		}
		if err := e.Close(); err != nil {
			return nil, err
		}
	}
}

// subGroupSize returns how wide the driver makes a kernel's sub-groups, or 0 if it will not say.
func (d *device) subGroupSize(e *entry, threads int) int {
	local, size := uintptr(threads), uintptr(0)
	if int32(cl.GetKernelSubGroupInfo.Call(e.handle, d.id, kernelMaxSubGroupSizeForNDRange,
		unsafe.Sizeof(local), uintptr(unsafe.Pointer(&local)), unsafe.Sizeof(size), uintptr(unsafe.Pointer(&size)), 0)) != 0 {
		return 0
	}
	return int(size)
}

const (
	// blocksPerUnit fills a compute unit several times over, which evens out
	// uneven blocks, and leaves a large range few blocks to set up and reduce.
	blocksPerUnit = 32
	// leastShare is the fewest elements that are worth a block of one thread.
	leastShare = 64
)

// Blocks makes each share a whole number of rounds of the block's threads.
func (p *program) Blocks(n int) int {
	round := max(p.code.Threads, leastShare)
	rounds := max(n-1, 0)/round + 1
	each := (rounds-1)/(blocksPerUnit*p.units) + 1
	return (rounds-1)/each + 1
}

func (p *program) Listing() string { return p.code.Source }
