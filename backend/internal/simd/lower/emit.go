package lower

import (
	"encoding/binary"

	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// An emitter builds a Func. It computes each pure value once, and ahead of
// every loop that does not change it.
type emitter struct {
	f           mach.Func
	isa         mach.ISA
	traits      mach.Traits
	vectorBytes int
	width       int // the lanes of 32 bits in a vector

	origin *ir.Instr
	scopes []scope
	depth  []int // by register: the scope that assigns it
	known  map[mach.Inst]mach.Reg
	homes  map[mach.Operand]mach.Reg
	pooled map[string]int32
	// The constant masks, and their bits.
	masks    map[int64]mach.Reg
	maskBits map[mach.Reg]int64
}

// A scope is code in which each instruction has run whenever a later one does.
type scope struct {
	insts  []*mach.Inst
	known  []mach.Inst
	isLoop bool
}

func newEmitter(isa mach.ISA) emitter {
	traits := isa.Traits()
	return emitter{
		f: mach.Func{Regs: make([]mach.RegInfo, 1)}, isa: isa, traits: traits, vectorBytes: traits.VectorBytes, width: traits.VectorBytes / 4,
		masks: map[int64]mach.Reg{}, maskBits: map[mach.Reg]int64{},
		scopes: make([]scope, 1), depth: make([]int, 1),
		known: map[mach.Inst]mach.Reg{}, homes: map[mach.Operand]mach.Reg{}, pooled: map[string]int32{},
	}
}

func (e *emitter) finish() *mach.Func {
	e.f.Insts = make([]mach.Inst, len(e.scopes[0].insts))
	for i, in := range e.scopes[0].insts {
		e.f.Insts[i] = *in
	}
	e.f.Pool = append(e.f.Pool, make([]byte, overreach*e.vectorBytes)...)
	return &e.f
}

// scoped emits code whose values nothing after it may reuse.
func (e *emitter) scoped(isLoop bool, emit func()) {
	e.scopes = append(e.scopes, scope{isLoop: isLoop})
	emit()
	inner := e.scopes[len(e.scopes)-1]
	e.scopes = e.scopes[:len(e.scopes)-1]
	for _, in := range inner.known {
		delete(e.known, in)
	}
	outer := &e.scopes[len(e.scopes)-1]
	outer.insts = append(outer.insts, inner.insts...)
}

func (e *emitter) register(c mach.Class, depth int) mach.Reg {
	if len(e.f.Regs) > maxRegs {
		panic(tooLarge{})
	}
	e.f.Regs = append(e.f.Regs, mach.RegInfo{Class: c})
	e.depth = append(e.depth, depth)
	return mach.Reg(len(e.f.Regs) - 1)
}

func (e *emitter) class(r mach.Reg) mach.Class { return e.f.Regs[r].Class }

// effect emits an instruction here.
func (e *emitter) effect(in mach.Inst) {
	in.Origin = e.origin
	s := &e.scopes[len(e.scopes)-1]
	s.insts = append(s.insts, new(in))
}

// fresh emits an instruction here and returns its result.
func (e *emitter) fresh(c mach.Class, in mach.Inst) mach.Reg {
	in.Dst = e.register(c, len(e.scopes)-1)
	e.effect(in)
	return in.Dst
}

// pure returns the result of an instruction that is safe to run anywhere. Its
// operands must not be variables.
func (e *emitter) pure(c mach.Class, in mach.Inst) mach.Reg {
	if r, ok := e.known[in]; ok {
		return r
	}
	ready := 0
	for _, r := range in.Reads() {
		ready = max(ready, e.depth[r])
	}
	for ready+1 < len(e.scopes) && !e.scopes[ready+1].isLoop {
		ready++
	}
	s, r := &e.scopes[ready], e.register(c, ready)
	e.known[in], s.known = r, append(s.known, in)
	in.Dst, in.Origin = r, e.origin
	s.insts = append(s.insts, new(in))
	return r
}

// variable returns a register that may be assigned again, starting as initial or,
// if that is 0, as anything. Only set and get may touch it.
func (e *emitter) variable(c mach.Class, initial mach.Reg) mach.Reg {
	if initial == 0 {
		return e.fresh(c, mach.Inst{Op: mach.Undefined})
	}
	return e.get(initial)
}

func (e *emitter) get(variable mach.Reg) mach.Reg {
	return e.fresh(e.class(variable), mach.Inst{Op: mach.Move, Src: [3]mach.Reg{variable}})
}

func (e *emitter) set(variable, to mach.Reg) {
	e.effect(mach.Inst{Op: mach.Move, Dst: variable, Src: [3]mach.Reg{to}})
}

type label int64

func (e *emitter) newLabel() label {
	e.f.Labels++
	return label(e.f.Labels - 1)
}

func (e *emitter) bind(l label) { e.effect(mach.Inst{Op: mach.Label, Imm: int64(l)}) }
func (e *emitter) jump(l label) { e.effect(mach.Inst{Op: mach.Branch, Imm: int64(l)}) }

// jumpIf branches on a comparison of scalars as type t.
func (e *emitter) jumpIf(x mach.Reg, c mach.Cond, y mach.Reg, t ir.Type, to label) {
	a, aKnown := e.intValue(x)
	b, bKnown := e.intValue(y)
	switch {
	case !aKnown || !bKnown:
		e.effect(mach.Inst{Op: mach.Branch, Cond: c, Type: t, Src: [3]mach.Reg{x, y}, Imm: int64(to)})
	case holds(a, c, b, t):
		e.jump(to)
	}
}

func holds(x int64, c mach.Cond, y int64, t ir.Type) bool {
	if c == mach.Ne || c == mach.Ge || c == mach.Gt {
		return !holds(x, c.Not(), y, t)
	}
	op := [...]ir.Op{mach.Eq: ir.Eq, mach.Lt: ir.Lt, mach.Le: ir.Le}[c]
	return ir.Eval(op, ir.Bool, t, uint64(x), uint64(y), 0) != 0
}

func (e *emitter) jumpIfNone(mask mach.Reg, to label) {
	e.effect(mach.Inst{Op: mach.Branch, Cond: mach.None, Mask: mask, Imm: int64(to)})
}

// ifEqual emits one piece of code for when two scalars are equal, and another for when not.
func (e *emitter) ifEqual(x, y mach.Reg, then, otherwise func()) {
	differ, done := e.newLabel(), e.newLabel()
	e.jumpIf(x, mach.Ne, y, ir.Int64, differ)
	e.scoped(false, then)
	e.jump(done)
	e.bind(differ)
	e.scoped(false, otherwise)
	e.bind(done)
}

// forever emits a loop that only a branch in its body leaves.
func (e *emitter) forever(body func()) {
	head := e.newLabel()
	e.scoped(true, func() {
		e.bind(head)
		body()
		e.jump(head)
	})
}

// count emits a loop over the scalars from first up to limit, exclusive, and
// returns the first one that it did not visit.
func (e *emitter) count(first, limit mach.Reg, step int64, body func(i mach.Reg)) (rest mach.Reg) {
	a, aKnown := e.intValue(first)
	if b, bKnown := e.intValue(limit); aKnown && bKnown && b <= a {
		return first
	} else if aKnown && bKnown && uint64(b-a) <= uint64(step) {
		e.scoped(false, func() { body(first) })
		return e.int(a + step)
	}
	head, end, counter := e.newLabel(), e.newLabel(), e.variable(mach.Scalar, first)
	e.jumpIf(first, mach.Ge, limit, ir.Int64, end)
	e.scoped(false, func() {
		e.scoped(true, func() {
			e.bind(head)
			i := e.get(counter)
			body(i)
			e.set(counter, e.fresh(mach.Scalar, arithInst(ir.Add, ir.Int64, i, e.int(step))))
			e.jumpIf(counter, mach.Lt, limit, ir.Int64, head)
		})
	})
	e.bind(end)
	return e.get(counter)
}

// repeatUntil emits a loop that goes from one scalar to the one that its body returns, until that reaches limit.
func (e *emitter) repeatUntil(first, limit mach.Reg, body func(from mach.Reg) (to mach.Reg)) {
	head, next := e.newLabel(), e.variable(mach.Scalar, first)
	e.scoped(true, func() {
		e.bind(head)
		e.set(next, body(e.get(next)))
		e.jumpIf(next, mach.Lt, limit, ir.Int64, head)
	})
}

func arithInst(fn ir.Op, t ir.Type, operands ...mach.Reg) mach.Inst {
	in := mach.Inst{Op: mach.Arith, Fn: fn, Type: t}
	copy(in.Src[:], operands)
	return in
}

// housed returns the register whose value always stands at home.
func (e *emitter) housed(home mach.Operand) mach.Reg {
	r, ok := e.homes[home]
	if !ok {
		r = e.register(home.Class, 0)
		e.f.Regs[r].Home, e.homes[home] = home, r
	}
	return r
}

func (e *emitter) int(v int64) mach.Reg {
	return e.housed(mach.Operand{Kind: mach.Immediate, Value: v})
}

// intValue returns the value of a constant scalar.
func (e *emitter) intValue(r mach.Reg) (v int64, known bool) {
	home := &e.f.Regs[r].Home
	return home.Value, home.Kind == mach.Immediate
}

func (e *emitter) constMask(bits int64) mach.Reg {
	bits &= 1<<e.width - 1
	if r, ok := e.masks[bits]; ok {
		return r
	}
	home := mach.Operand{Kind: mach.Immediate, Class: mach.Mask, Value: bits}
	if e.traits.MasksAreVectors() {
		home = e.f.Regs[e.sequence(ir.Int32, func(lane int64) int64 { return -(bits >> lane & 1) })].Home
	}
	r := e.register(mach.Mask, 0)
	e.f.Regs[r].Home, e.masks[bits], e.maskBits[r] = home, r, bits
	return r
}

// word returns the scalar at an offset in the frame that does not change.
func (e *emitter) word(offset uintptr) mach.Reg {
	return e.housed(mach.Operand{Kind: mach.Memory, Area: mach.Frame, Value: int64(offset)})
}

// pool returns the place of data among the code's constants.
func (e *emitter) pool(data []byte) int32 {
	at, ok := e.pooled[string(data)]
	if !ok {
		for unit := min(max(len(data), 4), e.vectorBytes); len(e.f.Pool)%unit != 0 || len(e.f.Pool)%4 != 0; {
			e.f.Pool = append(e.f.Pool, 0)
		}
		at = int32(len(e.f.Pool))
		e.f.Pool, e.pooled[string(data)] = append(e.f.Pool, data...), at
	}
	return at
}

func laneBytes(data []byte, t ir.Type, bits uint64) []byte {
	return binary.LittleEndian.AppendUint64(data, bits)[:len(data)+t.Size()]
}

// filled returns the constant vector with bits in every lane.
func (e *emitter) filled(t ir.Type, bits uint64) mach.Reg {
	if !e.traits.FoldsSplats {
		return e.sequence(t, func(int64) int64 { return int64(bits) })
	}
	at := e.pool(laneBytes(nil, t, bits))
	return e.housed(mach.Operand{Kind: mach.Memory, Class: mach.Vector, Area: mach.Pool, Splat: uint8(t.Size()), Value: int64(at)})
}

// sequence returns the constant vector with f(i) in lane i.
func (e *emitter) sequence(t ir.Type, f func(lane int64) int64) mach.Reg {
	var data []byte
	for lane := range e.vectorBytes / t.Size() {
		data = laneBytes(data, t, uint64(f(int64(lane))))
	}
	return e.housed(mach.Operand{Kind: mach.Memory, Class: mach.Vector, Area: mach.Pool, Value: int64(e.pool(data))})
}

// splat returns the vector with the bits of a scalar in every lane of type t.
func (e *emitter) splat(t ir.Type, scalar mach.Reg) mach.Reg {
	switch home := e.f.Regs[scalar].Home; home.Kind {
	case mach.Immediate:
		return e.filled(t, uint64(home.Value))
	case mach.Memory:
		home.Class, home.Splat = mach.Vector, uint8(t.Size())
		return e.housed(home)
	}
	return e.apply(mach.Vector, mach.Splat, bitsType(t), scalar)
}

// bitsType returns the unsigned type of the size of t.
func bitsType(t ir.Type) ir.Type {
	return [...]ir.Type{1: ir.Uint8, 2: ir.Uint16, 4: ir.Uint32, 8: ir.Uint64}[t.Size()]
}

// apply returns the result of a pure operation that needs no other fields.
func (e *emitter) apply(c mach.Class, op mach.Op, t ir.Type, operands ...mach.Reg) mach.Reg {
	in := mach.Inst{Op: op, Type: t}
	copy(in.Src[:], operands)
	return e.pure(c, in)
}

// op returns the result of arithmetic on registers of one class.
func (e *emitter) op(fn ir.Op, t ir.Type, operands ...mach.Reg) mach.Reg {
	return e.pure(e.class(operands[0]), arithInst(fn, t, operands...))
}

// scalar returns the result of 64-bit signed arithmetic, folding what is constant.
func (e *emitter) scalar(fn ir.Op, x, y mach.Reg) mach.Reg {
	a, aKnown := e.intValue(x)
	b, bKnown := e.intValue(y)
	switch {
	case aKnown && bKnown:
		return e.int(int64(ir.Eval(fn, ir.Int64, ir.Int64, uint64(a), uint64(b), 0)))
	case aKnown && fn.Commutes():
		return e.scalar(fn, y, x)
	case bKnown && b == 0 && (fn == ir.Add || fn == ir.Sub), bKnown && b == 1 && (fn == ir.Mul || fn == ir.Div):
		return x
	case bKnown && b == 0 && fn == ir.Mul, bKnown && b == 1 && fn == ir.Rem:
		return e.int(0)
	case aKnown && a == 0 && fn == ir.Sub:
		return e.op(ir.Neg, ir.Int64, y)
	case fn == ir.Div:
		return e.quotient(ir.Int64, x, y)
	case fn == ir.Rem:
		return e.scalar(ir.Sub, x, e.scalar(ir.Mul, e.quotient(ir.Int64, x, y), y))
	}
	return e.op(fn, ir.Int64, x, y)
}

// quotient divides scalars here, since that may trap if it moves, unless it has been done.
func (e *emitter) quotient(t ir.Type, x, y mach.Reg) mach.Reg {
	in := arithInst(ir.Div, t, x, y)
	if _, done := e.known[in]; !done {
		e.remember(in, e.fresh(mach.Scalar, in))
	}
	return e.known[in]
}

// remember has r stand for the result of in, for the rest of the present scope.
func (e *emitter) remember(in mach.Inst, r mach.Reg) {
	s := &e.scopes[len(e.scopes)-1]
	e.known[in], s.known = r, append(s.known, in)
}
