package ir

import (
	"math"
	"slices"
)

// A Builder appends instructions to a kernel. It folds constants, simplifies,
// bounds integers, and reuses a pure instruction that is still visible.
type Builder struct {
	Kernel *Kernel
	// Pos is given to each new instruction.
	Pos Pos

	// The open bodies lie end to end, so that Splice moves nothing.
	instrs []*Instr
	exprs  []expr      // the keys of known, in the order in which they were added
	open   []bodyStart // the innermost last
	known  map[expr]*Instr
}

type bodyStart struct{ instrs, exprs int }

// An expr is a pure operation, its type and the IDs of its operands. Like a
// leaf, it has no padding and no pointers, and so is quick to hash.
type expr struct {
	op, typ uint16
	args    [3]int32
}

type leaf struct {
	op, typ uint32
	bits    uint64 // of a Len, the view's Index
}

// NewBuilder returns a builder with one open body.
func NewBuilder(k *Kernel) *Builder {
	return &Builder{Kernel: k, open: make([]bodyStart, 1), known: map[expr]*Instr{}}
}

// Restart empties the kernel's Body and returns a builder for a new one. IDs
// start again from 0, so no old instruction may be used in it, not even a leaf.
func Restart(k *Kernel) *Builder {
	k.Body, k.IDs, k.leaves = nil, 0, nil
	return NewBuilder(k)
}

// Open starts a body nested in the current one.
func (b *Builder) Open() { b.open = append(b.open, bodyStart{len(b.instrs), len(b.exprs)}) }

// Close ends the innermost body and returns its instructions.
func (b *Builder) Close() []*Instr {
	top := b.open[len(b.open)-1]
	for _, e := range b.exprs[top.exprs:] {
		delete(b.known, e)
	}
	body := slices.Clone(b.instrs[top.instrs:])
	b.instrs, b.exprs, b.open = b.instrs[:top.instrs], b.exprs[:top.exprs], b.open[:len(b.open)-1]
	return body
}

// Splice ends the innermost body by making its instructions part of the one around it.
func (b *Builder) Splice() { b.open = b.open[:len(b.open)-1] }

// New returns an instruction that is in no body yet.
func (b *Builder) New(op Op, t Type, args ...*Instr) *Instr {
	b.Kernel.IDs++
	return &Instr{ID: b.Kernel.IDs - 1, Op: op, Type: t, Args: args, Range: t.Range(), Pos: b.Pos}
}

// Emit appends in to the innermost body, as it is, and returns it.
func (b *Builder) Emit(in *Instr) *Instr {
	b.instrs = append(b.instrs, in)
	return in
}

func (b *Builder) leaf(op Op, t Type, bits uint64, r Range) *Instr {
	k, key := b.Kernel, leaf{uint32(op), uint32(t), bits}
	if k.leaves == nil {
		k.leaves = map[leaf]*Instr{}
	}
	in := k.leaves[key]
	if in == nil {
		in = b.New(op, t)
		in.Bits, in.Range, in.Pos = bits, r, Pos{}
		k.leaves[key] = in
	}
	return in
}

// Const returns the constant of type t that has the low bits of bits.
func (b *Builder) Const(t Type, bits uint64) *Instr {
	bits = t.Wrap(bits)
	return b.leaf(Const, t, bits, Range{int64(bits), int64(bits)})
}

// Int returns an Int64 constant.
func (b *Builder) Int(x int64) *Instr { return b.Const(Int64, uint64(x)) }

// Bool returns a Bool constant.
func (b *Builder) Bool(x bool) *Instr {
	if x {
		return b.Const(Bool, 1)
	}
	return b.Const(Bool, 0)
}

// Arg returns the value of Kernel.Scalars[i].
func (b *Builder) Arg(i int) *Instr {
	t := b.Kernel.Scalars[i].Type
	return b.leaf(Arg, t, uint64(i), t.Range())
}

// MaxLen bounds the length of a view: no processor addresses more bytes.
const MaxLen = 1 << 57

// Len returns the length of a view.
func (b *Builder) Len(view *Memory) *Instr {
	longest := int64(math.MaxInt32)
	if b.Kernel.Wide {
		longest = MaxLen
	}
	in := b.leaf(Len, Int64, uint64(view.Index), Range{0, longest})
	in.Mem = view
	return in
}

// BlockIndex returns the number of the block.
func (b *Builder) BlockIndex() *Instr {
	return b.leaf(BlockIndex, Int64, 0, Range{0, math.MaxInt32 - 1})
}

// BlockCount returns the number of blocks in the launch.
func (b *Builder) BlockCount() *Instr {
	return b.leaf(BlockCount, Int64, 0, Range{1, math.MaxInt32})
}

// Op returns the value of a pure operation other than Convert and Bitcast.
func (b *Builder) Op(op Op, args ...*Instr) *Instr {
	if op.IsCompare() {
		return b.Pure(op, Bool, args...)
	}
	return b.Pure(op, args[len(args)-1].Type, args...)
}

// Pure returns the value of any pure operation, whose result has type t.
func (b *Builder) Pure(op Op, t Type, args ...*Instr) *Instr {
	var own [3]*Instr
	args = own[:copy(own[:], args)]
	if folded := b.fold(op, t, args); folded != nil {
		return folded
	}
	if op.Commutes() && args[1].Op != Const && (args[0].Op == Const || args[0].ID > args[1].ID) {
		args[0], args[1] = args[1], args[0]
	}
	key := expr{op: uint16(op), typ: uint16(t)}
	for i, a := range args {
		key.args[i] = int32(a.ID)
	}
	if in := b.known[key]; in != nil {
		return in
	}
	if in := b.simplify(op, t, args); in != nil {
		return in
	}
	r := bound(op, t, args)
	if r.Lo == r.Hi {
		return b.Const(t, uint64(r.Lo))
	}
	in := b.Emit(b.New(op, t, slices.Clone(args)...))
	in.Range = r
	b.known[key], b.exprs = in, append(b.exprs, key)
	return in
}

// Param adds a parameter to a loop. The index of a counted or parallel loop
// takes its range from the bounds, which must be in loop.Args already.
func (b *Builder) Param(loop *Instr, t Type) *Instr {
	p := b.New(Param, t)
	p.Target = loop
	loop.Params = append(loop.Params, p)
	if lo, hi, ok := p.Bounds(); ok {
		p.Range = Range{lo.Range.Lo, max(lo.Range.Lo, max(hi.Range.Hi, math.MinInt64+1)-1)}
	}
	return p
}

// Result adds a result to a region.
func (b *Builder) Result(region *Instr, t Type) *Instr {
	r := b.New(Result, t)
	r.Target = region
	region.Results = append(region.Results, r)
	return r
}

// Bounds returns the first value and the exclusive limit of a loop's index.
func (in *Instr) Bounds() (lo, hi *Instr, ok bool) {
	if in.Op != Param {
		return nil, nil, false
	}
	loop := in.Target
	axis := slices.Index(loop.Params, in)
	if axis < loop.Axes() {
		return loop.Args[2*axis], loop.Args[2*axis+1], true
	}
	return nil, nil, false
}
