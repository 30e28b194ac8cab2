// Package compile translates a kernel's Go source to IR.
//
// [Bind] splits a kernel value into a key and arguments, by reflection alone.
// [Binding.Compile] type-checks the registered source, once per package, and
// executes the Run method symbolically: every call is inlined, every struct and
// array is split into scalars, and whatever follows from constants is computed.
//
// A pass over the source assumes the best: that a loop can be unrolled, that it
// leaves a variable alone, that an array needs no memory. Where it finds
// otherwise it notes the fact, and the next pass starts from what is known.
// Facts only accumulate, and a pass that adds none is the translation.
package compile

import (
	"fmt"
	"go/ast"
	"math/bits"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
	"github.com/guanaco-hpc/guanaco/kernel/ir/opt"
)

// A Target is what, besides a binding's Key and pins, selects a version of the code.
type Target struct {
	// GroupWidth is the value of [kernel.Block.GroupWidth].
	GroupWidth int
	// Fuse allows fused multiply-adds where Go's specification does.
	Fuse bool
	// Overlap and Wide become those of the [ir.Kernel].
	Overlap, Wide bool
}

// An Error is a refusal to translate something.
type Error struct {
	Kernel    string
	Pos       ir.Pos // zero if the source was not found
	Construct string // what was refused
	Remedy    string // what to write instead
}

func (e *Error) Error() string {
	if e.Pos == (ir.Pos{}) {
		return fmt.Sprintf("kernel %s: %s; %s", e.Kernel, e.Construct, e.Remedy)
	}
	return fmt.Sprintf("kernel %s: %v: %s; %s", e.Kernel, e.Pos, e.Construct, e.Remedy)
}

// Compile returns the optimised and verified IR of the kernel, or an [*Error].
// Several goroutines may call it, and their kernels are translated side by side.
func (b *Binding) Compile(t Target) (*ir.Kernel, error) {
	return newJob(program, b, t).compile()
}

func (j *job) compile() (*ir.Kernel, error) {
	k, refusal := j.translate()
	if refusal != nil {
		return nil, refusal
	}
	opt.Run(k, opt.Config{Fuse: j.target.Fuse})
	if err := k.Verify(); err != nil {
		return nil, &Error{Kernel: k.Name, Construct: "the compiler made invalid IR: " + err.Error(), Remedy: reportFault}
	}
	return k, nil
}

func newJob(lib *library, b *Binding, t Target) *job {
	return &job{
		lib: lib, binding: b, target: t,
		sites: map[siteKey]*site{}, irregular: map[ast.Stmt]bool{}, pinned: map[ir.Pin]bool{},
		folded: map[foldedCall][]foldedValue{}, arrays: map[arrayType]*typ{},
	}
}

// translate makes passes over the source until one learns nothing new.
func (j *job) translate() (*ir.Kernel, *Error) {
	for {
		j.pass++
		c := newTranslator(j)
		refusal := c.attempt()
		switch {
		case refusal != nil && (!c.stale() || j.totalSteps > maxTotalSteps):
			return nil, refusal
		case !c.stale():
			return c.k, nil
		}
	}
}

// attempt makes one pass. Refusals and restarts arrive as panics.
func (c *translator) attempt() (refusal *Error) {
	defer func() {
		switch r := recover().(type) {
		case nil, restart:
		case *Error:
			refusal = r
		default:
			refusal = c.refusal(fmt.Sprint("the compiler failed: ", r), reportFault)
		}
	}()
	c.translateKernel()
	return nil
}

func (c *translator) translateKernel() {
	if bits.UintSize != 64 {
		c.refuse("int has 32 bits in this program", "build it for a 64-bit processor")
	}
	receiver := c.unpackKernel()
	j := c.open(c.b.New(ir.Scope, ir.Void))
	c.guarded(func() { c.method(receiver, nil, "Run")([]value{{t: blockType}}) })
	if c.end == nil {
		c.splice(j)
	} else { // the kernel's own body may not end in a terminator
		j.region.Body = c.close(j)
		c.b.Emit(j.region)
	}
	c.k.Body = c.b.Close()
	if c.log != nil {
		c.log.Index = len(c.k.Views)
		c.k.Views = append(c.k.Views, c.log)
	}
	ir.Walk(c.k.Body, func(in *ir.Instr) {
		if f := in.Fault; f != nil && f.ID < 0 {
			f.ID = len(c.k.Faults)
			c.k.Faults = append(c.k.Faults, f)
		}
	})
}
