package lower

import (
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// overreach is how many vectors beyond either end of an array in the scratch
// area, or the end of the pool, may be read.
const overreach = 4

// layOut gives each array its place. A gap of one vector follows each, where
// whole rows that run past its end may be written back unchanged. Another keeps
// such a write ahead of the first array off the slots of spilled registers.
func (l *lowerer) layOut() {
	at := overreach * l.vectorBytes
	l.pool(make([]byte, overreach*l.vectorBytes))
	for _, m := range l.k.Arrays {
		if m.Space == ir.Constant {
			l.arrays[m] = l.pool(m.Data)
			continue
		}
		l.arrays[m] = int32(at)
		at += l.footprint(m) + l.vectorBytes
	}
	l.tempStart = int32(at)
	l.temp(0)
}

// footprint returns the bytes of an array, in whole vectors. A private array
// holds each element for all the lanes side by side.
func (l *lowerer) footprint(m *ir.Memory) int {
	size := m.Size
	if m.Space == ir.Private {
		size *= l.width
	}
	return l.wholeVectors(size)
}

func (l *lowerer) wholeVectors(bytes int) int {
	return (bytes + l.vectorBytes - 1) / l.vectorBytes * l.vectorBytes
}

// temp returns scratch memory that lasts until the next IR instruction.
func (l *lowerer) temp(bytes int) mach.Address {
	at := max(l.tempAt, l.tempStart)
	l.tempAt = at + int32(l.wholeVectors(bytes))
	l.f.ScratchSize = max(l.f.ScratchSize, int(l.tempAt)+overreach*l.vectorBytes)
	return mach.Address{Area: mach.Scratch, Disp: at}
}

func (l *lowerer) length(view *ir.Memory) mach.Reg {
	return l.argument(len(l.k.Scalars) + 2*view.Index + 1)
}

// elementsIn returns how many values of type t a view has room for.
func (l *lowerer) elementsIn(view *ir.Memory, t ir.Type) mach.Reg {
	return l.scalar(ir.Mul, l.length(view), l.int(int64(view.ElemSize/t.Size())))
}

// start returns the address of a memory, to which an index may be added.
func (l *lowerer) start(m *ir.Memory) mach.Address {
	switch m.Space {
	case ir.Global:
		return mach.Address{Area: mach.Pointer, Base: l.argument(len(l.k.Scalars) + 2*m.Index)}
	case ir.Constant:
		return l.materialize(mach.Address{Area: mach.Pool, Disp: l.arrays[m]})
	}
	return mach.Address{Area: mach.Scratch, Disp: l.arrays[m]}
}

// materialize computes an address into a register.
func (l *lowerer) materialize(a mach.Address) mach.Address {
	return mach.Address{Area: mach.Pointer, Base: l.pure(mach.Scalar, mach.Inst{Op: mach.Locate, Addr: a})}
}

// indexed adds a scalar number of elements of the given size to an address.
func (l *lowerer) indexed(a mach.Address, index mach.Reg, size int) mach.Address {
	if c, known := l.intValue(index); known && magnitude(c) < 1<<24 {
		a.Disp += int32(c) * int32(size)
		return a
	}
	if a.Index != 0 {
		disp := a.Disp
		a.Disp = 0
		a = l.materialize(a)
		a.Disp = disp
	}
	a.Index, a.Scale = index, uint8(size)
	return a
}

// magnitude is the absolute value, which for the least int64 only a uint64 holds.
func magnitude(x int64) uint64 { return uint64(max(x, -x)) }

func displaced(a mach.Address, bytes int) mach.Address {
	a.Disp += int32(bytes)
	return a
}

// A sum is an integer as uniform terms, plus offset, plus stride times the
// lane's number, plus terms that vary in any other way.
type sum struct {
	uniform []mach.Reg
	offset  int64
	stride  int64
	// slots, if set, is the atomic whose results stride steps through. It counts the active lanes only.
	slots   *ir.Instr
	varying []ir.Term
	// wraps says that the sum is right in its low 32 bits only.
	wraps bool
}

func (l *lowerer) split(linear ir.Linear) sum {
	s := sum{offset: linear.Const}
	for _, t := range linear.Terms {
		first := l.value(t.Value).regs[0]
		if l.spread.varies(t.Value) {
			r, counts := l.runs[t.Value]
			packed := r.packed != 0
			if !counts || packed && (r.packed != l.activeMask() || s.stride != 0) || s.slots != nil {
				s.varying = append(s.varying, t)
				continue
			}
			if first, s.stride = r.first, s.stride+t.Scale; packed {
				s.slots = t.Value
			}
		}
		if c, known := l.intValue(first); known {
			s.offset += c * t.Scale
		} else {
			s.uniform = append(s.uniform, l.scalar(ir.Mul, first, l.int(t.Scale)))
		}
	}
	// Outer terms come first, so that their sum moves out of inner loops.
	slices.SortStableFunc(s.uniform, func(x, y mach.Reg) int { return l.depth[x] - l.depth[y] })
	return s
}

// analyzeIndex splits an integer. If its low 32 bits, extended by their sign,
// are all that matters, it may look through 32-bit arithmetic that could wrap.
func (l *lowerer) analyzeIndex(index *ir.Instr, lowBitsSuffice bool) sum {
	exact := l.split(ir.Linearize(index))
	if len(exact.varying) == 0 || !lowBitsSuffice {
		return exact
	}
	low := l.split(ir.LinearizeLow(index))
	if len(low.varying) > 0 && (l.span(exact) < l.span(low) || l.span(low) > int64(2*l.width)) {
		return exact
	}
	low.wraps = true
	return low
}

// laneRange bounds the part of a sum that differs between lanes.
func (l *lowerer) laneRange(s sum) ir.Range {
	return ir.Linear{Terms: s.varying}.Range().Add(ir.Range{Hi: int64(l.width - 1)}.Mul(ir.Range{Lo: s.stride, Hi: s.stride}))
}

// span returns over how many consecutive values the lanes of a sum may lie.
func (l *lowerer) span(s sum) int64 {
	r := l.laneRange(s)
	if !r.Within(ir.Int32.Range()) {
		return math.MaxInt64
	}
	return r.Hi - r.Lo + 1
}

func (l *lowerer) total(terms []mach.Reg) mach.Reg {
	total := l.int(0)
	for _, t := range terms {
		total = l.scalar(ir.Add, total, t)
	}
	return total
}

// scalarOf returns the uniform part of a sum, plus more.
func (l *lowerer) scalarOf(s sum, more mach.Reg) mach.Reg {
	x := l.scalar(ir.Add, l.total(s.uniform), l.scalar(ir.Add, more, l.int(s.offset)))
	if s.wraps {
		return l.extend(ir.Int32, x)
	}
	return x
}

// A place is what a memory operation touches.
type place struct {
	in *ir.Instr
	t  ir.Type
	sum
}

// elementType returns the type with which an access touches its memory.
func elementType(in *ir.Instr) ir.Type {
	if in.Op == ir.Load {
		return in.Type
	}
	return in.Args[1].Type
}

func (l *lowerer) locate(in *ir.Instr) place {
	p := place{in: in, t: elementType(in)}
	p.sum = l.analyzeIndex(in.Args[0], in.Mem.Space != ir.Private && l.isShort(in))
	if w := int64(l.width); in.Mem.Space == ir.Private && p.isUniform() {
		p.uniform, p.offset, p.stride = []mach.Reg{l.scalar(ir.Mul, l.total(p.uniform), l.int(w))}, p.offset*w, 1
	} else if in.Mem.Space == ir.Private {
		p.sum = sum{varying: []ir.Term{{Value: in.Args[0], Scale: math.MaxInt32}}} // no pattern to use
	}
	return p
}

// isShort reports whether the index of a memory operation is under 2^31.
func (l *lowerer) isShort(in *ir.Instr) bool {
	return in.Mem.Space != ir.Global || !l.k.Wide || in.Args[0].Range.Within(ir.Int32.Range())
}

func (s sum) isPacked() bool     { return s.slots != nil }
func (s sum) isUniform() bool    { return len(s.varying) == 0 && s.stride == 0 }
func (s sum) isContiguous() bool { return len(s.varying) == 0 && s.stride == 1 }

// isVector reports whether lane i is at the uniform part plus i.
func (s sum) isVector() bool { return s.isContiguous() && !s.isPacked() }

// address returns that of the uniform part of a place.
func (l *lowerer) address(p place) mach.Address {
	a, size := l.start(p.in.Mem), p.t.Size()
	if p.wraps && (p.in.Mem.Space == ir.Global || magnitude(p.offset) >= 1<<24) {
		return l.indexed(a, l.scalarOf(p.sum, l.int(0)), size)
	} else if p.wraps { // an array is too small for the offset to make it wrap
		p.uniform = []mach.Reg{l.extend(ir.Int32, l.total(p.uniform))}
	}
	inner := len(p.uniform)
	for inner > 0 && l.depth[p.uniform[inner-1]] == l.depth[p.uniform[len(p.uniform)-1]] {
		inner--
	}
	for _, part := range [...]mach.Reg{l.int(p.offset), l.total(p.uniform[:inner]), l.total(p.uniform[inner:])} {
		a = l.indexed(a, part, size)
	}
	return a
}

// index returns each lane's index in the memory of a place.
func (l *lowerer) index(p place) value {
	v, m := l.value(p.in.Args[0]), p.in.Mem
	// Another thread may have changed the source since the index was checked.
	if m.Space == ir.Global || !v.r.Within(ir.Range{Hi: int64(m.Size/p.t.Size()) - 1}) {
		v.source = nil
	}
	if !l.isShort(p.in) {
		return v
	}
	x := l.narrow(v)
	if m.Space == ir.Private {
		v.source = nil
		x = l.op(ir.Add, ir.Int32, l.op(ir.Mul, ir.Int32, x, l.filled(ir.Int32, uint64(l.width))), l.laneNumbers(1))
	}
	return value{t: ir.Int32, r: ir.Int32.Range(), regs: [2]mach.Reg{x}, source: v.source}
}
