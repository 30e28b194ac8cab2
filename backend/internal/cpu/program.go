package cpu

import (
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/internal/simd"
	"github.com/guanaco-hpc/guanaco/internal/shared"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// The work division follows from the range and the kernel alone, so that sums
// are grouped alike whatever the number of workers.
const (
	maxBlocks = 256
	// The fewest items that are worth a block, without and with inner loops.
	lightShare, heavyShare = 4096, 64
	// debugBlocks is prime so that shares end in the middle of rows.
	debugBlocks = 7
)

type program struct {
	name    string
	code    *simd.Program      // nil where the Go method runs
	share   int                // the fewest items in a block; 0 on the debug backend
	release func() (last bool) // lets go of code
}

// machineCode holds the code of all the open devices' programs.
var machineCode shared.Table[source, *simd.Program]

type source struct {
	kernel *ir.Kernel
	engine string
}

func (d *device) Compile(k *ir.Kernel) (backend.Program, error) {
	p := &program{name: k.Name}
	if !d.shuffle {
		p.share = leastShare(k)
	}
	if d.properties.Engine != backend.EngineGo {
		var err error
		anyFits := func(*simd.Program) bool { return true }
		p.code, p.release, err = machineCode.Get(source{k, d.engine.Name}, anyFits, func() (*simd.Program, error) { return d.engine.Compile(k) })
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}

func leastShare(k *ir.Kernel) int {
	share := lightShare
	ir.Walk(k.Body, func(outer *ir.Instr) {
		if outer.Op != ir.Elements {
			return
		}
		ir.Walk(outer.Body, func(in *ir.Instr) {
			if in.Op == ir.Loop || in.Op == ir.For {
				share = heavyShare
			}
		})
	})
	return share
}

func (p *program) Blocks(n int) int {
	if p.share == 0 {
		return max(1, min(n, debugBlocks))
	}
	if n <= p.share {
		return 1
	}
	// A share of just under whole vectors wastes fewer lanes than one just over.
	share := max(p.share, ceilDiv(n, maxBlocks*simd.Lanes)*simd.Lanes)
	return ceilDiv(n, share)
}

// ceilDiv divides positive numbers, rounding up.
func ceilDiv(a, b int) int { return (a-1)/b + 1 }

func (p *program) Listing() string {
	if p.code == nil {
		return "This device calls the kernel's Go method and generates no code.\n"
	}
	return p.code.Listing()
}

func (p *program) Close() error {
	if p.code != nil && p.release() {
		p.code.Close()
	}
	return nil
}
