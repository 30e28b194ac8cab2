// Package interp runs IR an instruction at a time, to test the compiler and its
// passes, and to find races in kernels.
//
// It trusts nothing. An access outside its memory, a value outside its Range, or
// an operand that the IR rules out is an error that wraps [ErrViolation].
package interp

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/guanaco-hpc/guanaco/internal/core"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// ErrViolation marks IR that broke one of its promises while it ran.
var ErrViolation = errors.New("the IR broke a promise")

// Run runs the blocks of a verified kernel in order. Scalars are encoded as
// [ir.Instr.Bits] is, and each view is the little-endian bytes of its elements.
// A kernel that fails gives an [*ir.FaultError].
func Run(k *ir.Kernel, scalars []uint64, views [][]byte, blocks int) error {
	return Options{}.Run(k, scalars, views, blocks)
}

// Options adjust a run.
type Options struct {
	// Races stops it at the first race, with a [*RaceError]. That keeps some 300
	// bytes for each element that the kernel touches.
	//
	// Two accesses to an element race if they come from different blocks, or from
	// different iterations of one parallel loop, unless both only read, both store
	// the same constant, both are updates or atomics, or a fence and an atomic after
	// one meet an atomic and a fence before the other.
	Races bool
	// Cancel, unless nil, stops it with an error once it is not 0.
	Cancel *atomic.Uint32
	// EmptyLens holds, by index, the length of each view whose elements take no bytes.
	EmptyLens map[int]int
}

// Run is the function [Run] with options.
func (o Options) Run(k *ir.Kernel, scalars []uint64, views [][]byte, blocks int) error {
	if len(scalars) != len(k.Scalars) || len(views) != len(k.Views) {
		return fmt.Errorf("kernel %s takes %d scalars and %d views, not %d and %d",
			k.Name, len(k.Scalars), len(k.Views), len(scalars), len(views))
	}
	m := machine{k: k, scalars: scalars, views: views, blocks: int64(blocks), values: make([]uint64, k.IDs), options: o}
	if o.Races {
		m.races = &detector{order: order{current: &strand{}}}
	}
	m.allocate()
	grid := m.startLoop(nil)
	for m.block = 0; m.block < m.blocks && m.err == nil; m.block++ {
		m.iterate(grid, [3]int64{m.block}, ir.Shared, k.Body)
	}
	return m.err
}

type machine struct {
	k             *ir.Kernel
	scalars       []uint64
	views, arrays [][]byte
	block, blocks int64
	values        []uint64  // by ID
	passed        []uint64  // room for assign
	err           error     // the first failure, which ends the run
	races         *detector // nil unless they are wanted
	options       Options
}

func (m *machine) startLoop(region *ir.Instr) *loop {
	if m.races == nil {
		return nil
	}
	return m.races.startLoop(region)
}

// iterate runs one block, group or item, which has its own arrays of a space.
func (m *machine) iterate(l *loop, index [3]int64, space ir.Space, body []*ir.Instr) {
	m.spoil(space)
	if m.races != nil {
		m.races.forget(space)
		m.races.startStrand(l, index)
		defer m.races.endStrand()
	}
	m.body(body)
}

func (m *machine) violate(in *ir.Instr, format string, operands ...any) {
	if m.err == nil {
		m.err = fmt.Errorf("kernel %s: %v: %w: %v %v: %s",
			m.k.Name, in.Pos, ErrViolation, in.Op, in, fmt.Sprintf(format, operands...))
	}
}

func (m *machine) value(in *ir.Instr) uint64 {
	switch in.Op {
	case ir.Const:
		return in.Bits
	case ir.Arg:
		m.set(in, m.scalars[in.Bits])
	case ir.Len:
		m.set(in, uint64(m.length(in.Mem)))
	case ir.BlockIndex:
		return uint64(m.block)
	case ir.BlockCount:
		return uint64(m.blocks)
	}
	return m.values[in.ID]
}

func (m *machine) length(view *ir.Memory) int {
	if view.ElemSize == 0 {
		return m.options.EmptyLens[view.Index]
	}
	return len(m.views[view.Index]) / view.ElemSize
}

func (m *machine) set(in *ir.Instr, bits uint64) {
	if x := int64(bits); in.Type.IsInt() && (x < in.Range.Lo || x > in.Range.Hi) {
		m.violate(in, "%d is outside its range %v", x, in.Range)
	}
	m.values[in.ID] = bits
}

// assign reads every source before it writes, as a Continue may permute its Params.
func (m *machine) assign(targets, sources []*ir.Instr) {
	m.passed = m.passed[:0]
	for _, s := range sources {
		m.passed = append(m.passed, m.value(s))
	}
	for i, t := range targets {
		m.set(t, m.passed[i])
	}
}

// body runs instructions and returns the Break or Continue that ended them, or
// nil after a failure or at the end of the kernel.
func (m *machine) body(body []*ir.Instr) *ir.Instr {
	if m.err == nil && m.options.Cancel != nil && m.options.Cancel.Load() != 0 {
		m.err = core.ErrCanceled
	}
	for _, in := range body {
		switch {
		case m.err != nil:
			return nil
		case in.Op.IsPure():
			var v [3]uint64
			for i, a := range in.Args {
				v[i] = m.value(a)
			}
			m.set(in, m.eval(in, in.Op, in.Type, in.Args[0].Type, v))
		case in.Op == ir.Fence && m.races != nil:
			m.races.fence()
		case in.Op == ir.Prefetch, in.Op == ir.Fence:
		case in.Mem != nil:
			m.access(in)
		case in.Op == ir.Break, in.Op == ir.Continue:
			return in
		case in.Op.IsParallel():
			m.parallel(in)
		case in.Op.IsRegion():
			if exit := m.region(in); exit != nil {
				if exit.Target != in {
					return exit
				}
				m.assign(in.Results, exit.Args)
			}
		default:
			m.effect(in)
		}
	}
	return nil
}

func (m *machine) eval(in *ir.Instr, op ir.Op, t, from ir.Type, v [3]uint64) uint64 {
	switch {
	case (op == ir.Div || op == ir.Rem) && t.IsInt() && (v[1] == 0 || t.IsSigned() && int64(v[1]) == -1):
		m.violate(in, "the divisor is %d", int64(v[1]))
	case (op == ir.Shl || op == ir.Shr) && v[1] >= uint64(8*t.Size()):
		m.violate(in, "the count is %d", int64(v[1]))
	}
	return ir.Eval(op, t, from, v[0], v[1], v[2])
}

func (m *machine) effect(in *ir.Instr) {
	switch in.Op {
	case ir.Check:
		index, limit := m.value(in.Args[0]), m.value(in.Args[1])
		if int64(limit) < 0 {
			m.violate(in, "the limit is %d", int64(limit))
		} else if index > limit || index == limit && in.Fault.Kind == ir.IndexFault {
			m.err = m.k.Failure(in.Fault.ID, int64(index), int64(limit))
		}
	case ir.Accumulate:
		r := in.Target
		m.values[r.ID] = ir.Eval(r.Combine, r.Type, r.Type, m.values[r.ID], m.value(in.Args[0]), 0)
	case ir.Fail:
		m.err = m.k.Failure(in.Fault.ID, 0, 0)
	default:
		m.violate(in, "it was reached")
	}
}

// region runs a sequential region and returns the Break that left it, if any.
func (m *machine) region(in *ir.Instr) *ir.Instr {
	switch {
	case in.Op == ir.If && m.value(in.Args[0]) == 0:
		return m.body(in.Else)
	case !in.Op.IsLoop():
		return m.body(in.Body)
	}
	carried, next := in.Params[in.Axes():], in.Args[2*in.Axes():]
	var index, limit int64
	if in.Op == ir.For {
		index, limit = int64(m.value(in.Args[0])), int64(m.value(in.Args[1]))
	}
	for ; in.Op == ir.Loop || index < limit; index++ {
		m.assign(carried, next)
		if in.Op == ir.For {
			m.set(in.Params[0], uint64(index))
		}
		exit := m.body(in.Body)
		if exit == nil || exit.Op == ir.Break {
			return exit
		}
		next = exit.Args
	}
	m.assign(in.Results, next)
	return nil
}

func (m *machine) parallel(in *ir.Instr) {
	for _, r := range in.Results {
		m.values[r.ID] = ir.Identity(r.Combine, r.Type)
	}
	var lo, size [3]int64
	first, last := int64(0), int64(1)
	for axis := range in.Params {
		lo[axis] = int64(m.value(in.Args[2*axis]))
		size[axis] = max(int64(m.value(in.Args[2*axis+1])), lo[axis]) - lo[axis]
		last *= size[axis]
	}
	if in.Op == ir.Elements {
		share := (last + m.blocks - 1) / m.blocks
		first = share * m.block
		last = min(last, first+share)
	}
	space := ir.Private
	if in.Op == ir.Groups {
		space = ir.Group
	}
	l := m.startLoop(in)
	for item := first; item < last && m.err == nil; item++ {
		rest, at := item, lo
		for axis, index := range in.Params {
			at[axis] += rest % size[axis]
			m.set(index, uint64(at[axis]))
			rest /= size[axis]
		}
		m.iterate(l, at, space, in.Body)
	}
	if m.races != nil {
		m.races.endLoop(l)
	}
	for _, r := range in.Results {
		m.set(r, m.values[r.ID])
	}
}
