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

	open  []openBody // the innermost last
	known map[expr]*Instr
}

type openBody struct {
	instrs []*Instr
	exprs  []expr // the keys of Builder.known that this body added
}

type expr struct {
	op   Op
	typ  Type
	args [3]*Instr
}

type leaf struct {
	op   Op
	typ  Type
	bits uint64
	mem  *Memory
}

// NewBuilder returns a builder with one open body.
func NewBuilder(k *Kernel) *Builder {
	return &Builder{Kernel: k, open: make([]openBody, 1), known: map[expr]*Instr{}}
}

// Restart empties the kernel's Body and returns a builder for a new one. IDs
// start again from 0, so no old instruction may be used in it, not even a leaf.
func Restart(k *Kernel) *Builder {
	k.Body, k.IDs, k.leaves = nil, 0, nil
	return NewBuilder(k)
}

// Open starts a body nested in the current one.
func (b *Builder) Open() { b.open = append(b.open, openBody{}) }

// Close ends the innermost body and returns its instructions.
func (b *Builder) Close() []*Instr {
	top := b.open[len(b.open)-1]
	b.open = b.open[:len(b.open)-1]
	for _, e := range top.exprs {
		delete(b.known, e)
	}
	return top.instrs
}

// Splice ends the innermost body by making its instructions part of the one around it.
func (b *Builder) Splice() {
	inner, outer := b.open[len(b.open)-1], &b.open[len(b.open)-2]
	b.open = b.open[:len(b.open)-1]
	outer.instrs = append(outer.instrs, inner.instrs...)
	outer.exprs = append(outer.exprs, inner.exprs...)
}

// New returns an instruction that is in no body yet.
func (b *Builder) New(op Op, t Type, args ...*Instr) *Instr {
	b.Kernel.IDs++
	return &Instr{ID: b.Kernel.IDs - 1, Op: op, Type: t, Args: args, Range: t.Range(), Pos: b.Pos}
}

// Emit appends in to the innermost body, as it is, and returns it.
func (b *Builder) Emit(in *Instr) *Instr {
	top := &b.open[len(b.open)-1]
	top.instrs = append(top.instrs, in)
	return in
}

func (b *Builder) leaf(key leaf, r Range) *Instr {
	k := b.Kernel
	if k.leaves == nil {
		k.leaves = map[leaf]*Instr{}
	}
	in := k.leaves[key]
	if in == nil {
		in = b.New(key.op, key.typ)
		in.Bits, in.Mem, in.Range, in.Pos = key.bits, key.mem, r, Pos{}
		k.leaves[key] = in
	}
	return in
}

// Const returns the constant of type t that has the low bits of bits.
func (b *Builder) Const(t Type, bits uint64) *Instr {
	bits = t.Wrap(bits)
	return b.leaf(leaf{op: Const, typ: t, bits: bits}, Range{int64(bits), int64(bits)})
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
	return b.leaf(leaf{op: Arg, typ: t, bits: uint64(i)}, t.Range())
}

// MaxLen bounds the length of a view: no processor addresses more bytes.
const MaxLen = 1 << 57

// Len returns the length of a view.
func (b *Builder) Len(view *Memory) *Instr {
	longest := int64(math.MaxInt32)
	if b.Kernel.Wide {
		longest = MaxLen
	}
	return b.leaf(leaf{op: Len, typ: Int64, mem: view}, Range{0, longest})
}

// BlockIndex returns the number of the block.
func (b *Builder) BlockIndex() *Instr {
	return b.leaf(leaf{op: BlockIndex, typ: Int64}, Range{0, math.MaxInt32 - 1})
}

// BlockCount returns the number of blocks in the launch.
func (b *Builder) BlockCount() *Instr {
	return b.leaf(leaf{op: BlockCount, typ: Int64}, Range{1, math.MaxInt32})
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
	key := expr{op: op, typ: t}
	n := copy(key.args[:], args)
	args = key.args[:n]
	if op.Commutes() && args[1].Op != Const && (args[0].Op == Const || args[0].ID > args[1].ID) {
		args[0], args[1] = args[1], args[0]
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
	b.known[key] = in
	top := &b.open[len(b.open)-1]
	top.exprs = append(top.exprs, key)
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
