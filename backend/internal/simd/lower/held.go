package lower

import (
	"github.com/guanaco-hpc/guanaco/backend/internal/simd/mach"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// An array with no more elements than lanes, of which each item stores only its
// own, is held in a register. Reading another item's element is then a shuffle.

// holdArrays declares the variables of such arrays, for one block.
func (l *lowerer) holdArrays() {
	scattered := map[*ir.Memory]bool{}
	ir.Walk(l.k.Body, func(in *ir.Instr) {
		if in.Op.Writes() && in.Op != ir.Zero && (in.Op != ir.Store || !isOwnElement(in)) {
			scattered[in.Mem] = true
		}
	})
	l.held = map[*ir.Memory]value{}
	for _, m := range l.k.Arrays {
		if t := m.Elem; (m.Space == ir.Shared || m.Space == ir.Group) && !scattered[m] && t > ir.Bool && m.Size <= l.width*t.Size() {
			l.held[m] = l.declare(value{t: t, r: t.Range()})
		}
	}
}

// isOwnElement reports whether the index of an access is that of a loop whose first item is in lane 0.
func isOwnElement(in *ir.Instr) bool {
	index := in.Args[0]
	return index.Op == ir.Param && (index.Target.Op == ir.Threads || index.Target.Op == ir.Lanes)
}

func (l *lowerer) accessHeld(in *ir.Instr, array value) {
	t := array.t
	switch {
	case in.Op == ir.Zero:
		l.assign(array, l.constant(t, 0), 0)
	case in.Op == ir.Store:
		l.assign(array, l.value(in.Args[1]), l.lanes.mask)
	case isOwnElement(in):
		l.values[in.ID] = l.read(array)
	default:
		table := l.read(array).regs
		clear(table[array.parts():])
		index := l.convert(ir.Int32, ir.Int32.Range(), l.value(in.Args[0]))
		picked := l.pick(t, table, index)
		if l.spread.varies(in) {
			l.values[in.ID] = l.varied(t, t.Range(), picked, array.isWide())
		} else {
			l.values[in.ID] = l.commonLane(array, picked[0])
		}
	}
}

// commonLane returns the uniform value that fills x, and lets x stand for its splat.
func (l *lowerer) commonLane(shape value, x mach.Reg) value {
	lane := laneType(shape.t, shape.isWide())
	v := l.firstLane(shape, lane, x)
	if shape.t.IsInt() {
		l.remember(mach.Inst{Op: mach.Splat, Type: bitsType(lane), Src: [3]mach.Reg{v.regs[0]}}, x)
	}
	return v
}
