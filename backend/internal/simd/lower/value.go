package lower

import (
	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A value is where an IR value is held.
//
// If uniform, a float fills one vector, and anything else is a scalar.
// Otherwise a Bool is a mask; a 64-bit number is two vectors, unless it is an
// integer whose range fits 32 bits; and the rest is one vector of 32-bit lanes.
type value struct {
	t       ir.Type
	r       ir.Range
	uniform bool
	regs    [2]mach.Reg
	// low is the low 32 bits of an integer that takes two vectors, computed in
	// 32 bits where that can be done. Indices need no more.
	low mach.Reg
	// source, if set, is memory that the kernel does not change and that holds the active lanes.
	source *array
}

// An array is consecutive elements in memory.
type array struct {
	at mach.Address
	t  ir.Type
}

func integer(scalar mach.Reg) value {
	return value{t: ir.Int64, r: ir.Int64.Range(), uniform: true, regs: [2]mach.Reg{scalar}}
}

// isWide reports whether the value needs lanes of 64 bits.
func (v value) isWide() bool {
	fits := v.t.IsInt() && v.r.Within(ir.Int32.Range()) && (v.t.IsSigned() || v.r.Lo >= 0)
	return v.t.Size() == 8 && !fits
}

// parts returns how many registers hold the value.
func (v value) parts() int {
	if v.isWide() && !v.uniform {
		return 2
	}
	return 1
}

// laneType returns the type of the lanes that hold a value of type t.
func laneType(t ir.Type, wide bool) ir.Type {
	if wide || t.Size() == 4 {
		return t
	}
	return ir.Int32
}

func (l *lowerer) constant(t ir.Type, bits uint64) value {
	v := value{t: t, r: ir.Range{Lo: int64(bits), Hi: int64(bits)}, uniform: true, regs: [2]mach.Reg{l.int(int64(bits))}}
	if t.IsFloat() {
		v.regs[0] = l.filled(t, bits)
	}
	return v
}

// vectors returns v in lanes of 64 bits if wide, or else its low 32 bits, twice.
// A Bool gives 0 or 1.
func (l *lowerer) vectors(v value, wide bool) [2]mach.Reg {
	r := v.regs[0]
	switch {
	case v.uniform && v.t.IsFloat():
	case v.uniform && wide:
		r = l.splat(ir.Int64, r)
	case v.uniform:
		r = l.splat(ir.Int32, r)
	case v.t == ir.Bool:
		r = l.blend(r, ir.Int32, l.filled(ir.Int32, 1), l.filled(ir.Int32, 0))
	case v.isWide() && wide:
		return v.regs
	case v.isWide():
		r = v.low
	case wide:
		return l.widen(r, laneType(v.t, false), ir.Int64)
	}
	return [2]mach.Reg{r, r}
}

func (l *lowerer) narrow(v value) mach.Reg { return l.vectors(v, false)[0] }

// varied returns the varying value of type t and range r that is in the given
// vectors, whose lanes are 64 bits if wide.
func (l *lowerer) varied(t ir.Type, r ir.Range, regs [2]mach.Reg, wide bool) value {
	v := value{t: t, r: r, regs: regs}
	switch {
	case t == ir.Bool && l.class(regs[0]) == mach.Vector:
		v.regs[0] = l.compareLanes(mach.Ne, ir.Int32, regs[0], l.filled(ir.Int32, 0), 0)
	case !t.IsInt():
	case wide && v.isWide():
		v.low = l.shorten(regs, ir.Int64, ir.Int32)
	case wide:
		v.regs[0] = l.shorten(regs, ir.Int64, ir.Int32)
	case v.isWide():
		v.regs, v.low = l.widen(regs[0], ir.Int32, ir.Int64), regs[0]
	}
	return v
}

// mask returns a Bool as a mask.
func (l *lowerer) mask(v value) mach.Reg {
	if !v.uniform {
		return v.regs[0]
	}
	bits := l.scalar(ir.Sub, l.int(0), v.regs[0])
	if c, known := l.intValue(bits); known {
		return l.constMask(c)
	}
	return l.apply(mach.Mask, mach.MaskOf, 0, bits)
}

// part returns the mask for one of the vectors that hold lanes of type t.
func (l *lowerer) part(mask mach.Reg, t ir.Type, part int) mach.Reg {
	bits, known := l.maskBits[mask]
	bits >>= part * l.width / 2
	switch vectors := l.traits.MasksAreVectors(); {
	case mask == 0, t.Size() < 8, part == 0 && !vectors:
		return mask
	case known && vectors:
		var doubled int64
		for lane := range l.width {
			doubled |= bits >> (lane / 2) & 1 << lane
		}
		return l.constMask(doubled)
	case known:
		return l.constMask(bits)
	}
	return l.pure(mach.Mask, mach.Inst{Op: mach.HalfMask, Src: [3]mach.Reg{mask}, Imm: int64(part)})
}

// blend returns the lanes of x where mask is set, and of y elsewhere. A mask of 0 is all lanes.
func (l *lowerer) blend(mask mach.Reg, t ir.Type, x, y mach.Reg) mach.Reg {
	if mask == 0 {
		return x
	}
	return l.pure(mach.Vector, mach.Inst{Op: mach.Blend, Type: t, Mask: mask, Src: [3]mach.Reg{y, x}})
}

func (l *lowerer) compareLanes(c mach.Cond, t ir.Type, x, y, mask mach.Reg) mach.Reg {
	return l.pure(mach.Mask, mach.Inst{Op: mach.Compare, Cond: c, Type: t, Mask: mask, Src: [3]mach.Reg{x, y}})
}

// shapeOf returns a value, with no registers yet, in the form that in has.
func (l *lowerer) shapeOf(in *ir.Instr) value {
	return value{t: in.Type, r: in.Range, uniform: !l.spread.varies(in)}
}

// registersAs returns the registers that hold v in the form of shape.
func (l *lowerer) registersAs(shape, v value) [2]mach.Reg {
	switch {
	case shape.uniform:
		return v.regs
	case shape.t == ir.Bool:
		return [2]mach.Reg{l.mask(v)}
	}
	return l.vectors(v, shape.isWide())
}

// declare returns a variable of the given shape, with any value.
func (l *lowerer) declare(shape value) value {
	class := mach.Vector
	if shape.uniform && !shape.t.IsFloat() {
		class = mach.Scalar
	} else if shape.t == ir.Bool {
		class = mach.Mask
	}
	for i := range shape.parts() {
		shape.regs[i] = l.variable(class, 0)
	}
	return shape
}

// assign sets a variable in the lanes of mask, or in all if that is 0.
func (l *lowerer) assign(variable, v value, mask mach.Reg) {
	if mask != 0 {
		v = l.choose(value{t: ir.Bool, regs: [2]mach.Reg{mask}}, variable.r, v, l.read(variable))
	}
	regs := l.registersAs(variable, v)
	for i := range variable.parts() {
		l.set(variable.regs[i], regs[i])
	}
}

func (l *lowerer) read(variable value) value {
	v := variable
	for i := range v.parts() {
		v.regs[i] = l.get(v.regs[i])
	}
	if v.uniform {
		return v
	}
	return l.varied(v.t, v.r, v.regs, v.isWide())
}

// lanes are those of a vector that the code in hand runs for.
type lanes struct {
	// inside is false outside the innermost parallel loop, where code runs once.
	inside bool
	// mask is 0 for all lanes.
	mask mach.Reg
	// count, if not 0, says that the lanes are the first so many.
	count mach.Reg
}

func (l *lowerer) allLanes() lanes { return lanes{inside: true, count: l.int(int64(l.width))} }

func (l *lowerer) firstLanes(count mach.Reg) mach.Reg {
	if n, known := l.intValue(count); known {
		return l.constMask(1<<min(n, int64(l.width)) - 1)
	}
	return l.apply(mach.Mask, mach.MaskFirst, 0, count)
}

// activeMask returns the active lanes as a register, even if they are all.
func (l *lowerer) activeMask() mach.Reg {
	if l.lanes.mask == 0 {
		return l.constMask(-1)
	}
	return l.lanes.mask
}

func (l *lowerer) activeBits() mach.Reg { return l.bitsOf(l.activeMask()) }

func (l *lowerer) bitsOf(mask mach.Reg) mach.Reg {
	if bits, known := l.maskBits[mask]; known {
		return l.int(bits)
	}
	return l.apply(mach.Scalar, mach.MaskBits, 0, mask)
}

func (l *lowerer) activeCount() mach.Reg {
	if l.lanes.count != 0 {
		return l.lanes.count
	}
	return l.op(ir.OnesCount, ir.Uint64, l.activeBits())
}

// activeEnds returns the numbers of the first and the last active lane.
func (l *lowerer) activeEnds() (first, last mach.Reg) {
	if l.lanes.count != 0 {
		return l.int(0), l.scalar(ir.Add, l.lanes.count, l.int(-1))
	}
	bits := l.activeBits()
	return l.apply(mach.Scalar, mach.LowestBit, 0, bits), l.scalar(ir.Xor, l.op(ir.LeadingZeros, ir.Uint64, bits), l.int(63))
}

// A run is an integer that is first in the first lane and one more in each
// next. If packed is set, it counts only the lanes of that mask.
type run struct{ first, packed mach.Reg }

// countUp returns the value of in, which is first in lane 0 and counts up.
func (l *lowerer) countUp(in *ir.Instr, first mach.Reg) value {
	l.runs[in] = run{first: first}
	lane := value{t: in.Type, r: ir.Range{Hi: int64(l.width - 1)}, regs: [2]mach.Reg{l.laneNumbers(1)}}
	if c, known := l.intValue(first); known && c == 0 {
		return lane
	}
	return l.arith(ir.Add, in.Type, in.Range, value{t: in.Type, r: in.Range, uniform: true, regs: [2]mach.Reg{first}}, lane)
}

func (l *lowerer) laneNumbers(stride int64) mach.Reg {
	return l.sequence(ir.Int32, func(lane int64) int64 { return lane * stride })
}
