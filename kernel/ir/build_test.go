package ir_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

func ExampleBuilder() {
	out := &ir.Memory{Name: "Out", Elem: ir.Int64, ElemSize: 8}
	k := &ir.Kernel{Name: "Example", Scalars: []ir.Scalar{{Name: "N", Type: ir.Int64}}, Views: []*ir.Memory{out}}
	b := ir.NewBuilder(k)
	sum := b.Op(ir.Add, b.Op(ir.Add, b.Arg(0), b.Int(1)), b.Int(-1))
	square := b.Op(ir.Mul, sum, b.Arg(0))
	square.Name = "square"
	b.Emit(b.New(ir.Store, ir.Void, b.BlockIndex(), square)).Mem = out
	k.Body = b.Close()
	fmt.Print(k)
	// Output:
	// kernel Example
	//   arg $N int64
	//   view Out int64
	// {
	//   v2 int64 = add $N, 1
	//   square.5 int64 = mul $N, $N
	//   store Out[blockindex], square.5
	// }
}

const trials = 8

// A sample is what the Builder gave for an expression, and the values that the
// expression has as it was written, for several sets of arguments.
type sample struct {
	in   *ir.Instr
	want [trials]uint64
}

type expressions struct {
	*ir.Builder
	r      *rand.Rand
	types  []ir.Type
	pool   map[ir.Type][]sample
	values map[*ir.Instr][trials]uint64
}

// leaf returns a constant, or an argument with the tightest range that holds its values.
func (e *expressions) leaf(t ir.Type) sample {
	var s sample
	constant, mask := e.r.IntN(2) == 0, uint64(math.MaxUint64)>>(e.r.IntN(2)*e.r.IntN(64))
	for i := range s.want {
		if s.want[i] = draw(e.r, t); t.IsInt() {
			s.want[i] = t.Wrap(s.want[i] & mask)
		}
		if constant {
			s.want[i] = s.want[0]
		}
	}
	if constant {
		s.in = e.Const(t, s.want[0])
		return s
	}
	e.Kernel.Scalars = append(e.Kernel.Scalars, ir.Scalar{Type: t})
	s.in = e.Arg(len(e.Kernel.Scalars) - 1)
	if t.IsInt() {
		s.in.Range = ir.Range{Lo: math.MaxInt64, Hi: math.MinInt64}
		for _, x := range s.want {
			s.in.Range = s.in.Range.Union(ir.Range{Lo: int64(x), Hi: int64(x)})
		}
	}
	e.values[s.in] = s.want
	return s
}

func (e *expressions) operand(t ir.Type) sample {
	list := e.pool[t]
	if len(list) == 0 || e.r.IntN(4) == 0 {
		e.pool[t] = append(list, e.leaf(t))
		return e.pool[t][len(list)]
	}
	return list[len(list)-1-e.r.IntN(min(len(list), 3))]
}

// isDefined reports whether the IR fixes the value of an operation.
func isDefined(op ir.Op, t, from ir.Type, x, y uint64) bool {
	switch {
	case (op == ir.Div || op == ir.Rem) && t.IsInt():
		return y != 0 && (!t.IsSigned() || int64(y) != -1)
	case op == ir.Shl || op == ir.Shr:
		return y < uint64(8*t.Size())
	case op == ir.Convert && from.IsFloat() && t.IsInt():
		return 0 <= from.Float(x) && from.Float(x) < 127
	}
	return op != ir.Bitcast || !from.IsFloat() || !math.IsNaN(from.Float(x))
}

// grow tries to build one more operation.
func (e *expressions) grow() (s sample, ok bool) {
	op, from := ir.Add+ir.Op(e.r.IntN(int(ir.Bitcast-ir.Add)+1)), e.types[e.r.IntN(len(e.types))]
	if e.r.IntN(2) == 0 {
		op = [...]ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Convert, ir.Convert, ir.Select, ir.Lt, ir.Le}[e.r.IntN(8)]
	}
	if !op.Takes(from) {
		return s, false
	}
	t, operands := from, [3]sample{e.operand(from), e.operand(from), e.operand(from)}
	switch {
	case op.IsCompare():
		t = ir.Bool
	case op == ir.Convert:
		t = e.types[1+e.r.IntN(len(e.types)-1)]
	case op == ir.Bitcast:
		t = map[ir.Type]ir.Type{ir.Uint32: ir.Float32, ir.Float32: ir.Uint32, ir.Uint64: ir.Float64, ir.Float64: ir.Uint64}[from]
	case op == ir.Select:
		operands[0], from = e.operand(ir.Bool), ir.Bool
	}
	for i := range s.want {
		if !isDefined(op, t, from, operands[0].want[i], operands[1].want[i]) {
			return s, false
		}
		s.want[i] = ir.Eval(op, t, from, operands[0].want[i], operands[1].want[i], operands[2].want[i])
	}
	s.in = e.Pure(op, t, []*ir.Instr{operands[0].in, operands[1].in, operands[2].in}[:op.Arity()]...)
	e.pool[t] = append(e.pool[t], s)
	return s, true
}

// evaluate computes what the Builder built.
func (e *expressions) evaluate(in *ir.Instr) [trials]uint64 {
	values, done := e.values[in]
	if done {
		return values
	}
	var operands [3][trials]uint64
	for i, a := range in.Args {
		operands[i] = e.evaluate(a)
	}
	for i := range values {
		if values[i] = in.Bits; in.Op != ir.Const {
			values[i] = ir.Eval(in.Op, in.Type, in.Args[0].Type, operands[0][i], operands[1][i], operands[2][i])
		}
	}
	e.values[in] = values
	return values
}

func (e *expressions) total(sum ir.Linear, trial int) int64 {
	total := sum.Const
	for _, term := range sum.Terms {
		total += term.Scale * int64(e.evaluate(term.Value)[trial])
	}
	return total
}

// fault describes the first thing that is untrue of a sample, or returns "".
func (e *expressions) fault(s sample) string {
	for i, got := range e.evaluate(s.in) {
		if !same(s.in.Type, got, s.want[i]) {
			return fmt.Sprintf("is %#x, not %#x", got, s.want[i])
		}
		if !s.in.Type.IsInt() {
			continue
		}
		if low := ir.LinearizeLow(s.in); uint32(e.total(low, i)) != uint32(got) {
			return fmt.Sprintf("is %#x, whose low bits are not those of %v", got, low)
		}
		sum := ir.Linearize(s.in)
		total := e.total(sum, i)
		if point := (ir.Range{Lo: total, Hi: total}); total != int64(got) || !point.Within(s.in.Range) || !point.Within(sum.Range()) {
			return fmt.Sprintf("is %d, with range %v and sum %v, which is %d in %v", int64(got), s.in.Range, sum, total, sum.Range())
		}
	}
	return ""
}

func TestSimplificationsRangesAndSumsAreSound(t *testing.T) {
	for seed := range uint64(6000) {
		e := expressions{
			Builder: ir.NewBuilder(&ir.Kernel{}), r: rand.New(rand.NewPCG(seed, 3)), types: []ir.Type{ir.Bool},
			pool: map[ir.Type][]sample{}, values: map[*ir.Instr][trials]uint64{},
		}
		for range 2 {
			e.types = append(e.types, ir.Int8+ir.Type(e.r.IntN(10)))
		}
		for range 80 {
			if s, ok := e.grow(); ok && e.fault(s) != "" {
				e.Kernel.Body = e.Close()
				t.Fatalf("seed %d: %v %s\n%v", seed, s.in, e.fault(s), e.Kernel)
			}
		}
		e.Kernel.Body = e.Close()
		if err := e.Kernel.Verify(); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func argument(b *ir.Builder, t ir.Type) *ir.Instr {
	b.Kernel.Scalars = append(b.Kernel.Scalars, ir.Scalar{Type: t})
	return b.Arg(len(b.Kernel.Scalars) - 1)
}

func TestWideFormsAreNarrowed(t *testing.T) {
	b := ir.NewBuilder(&ir.Kernel{})
	x, u := argument(b, ir.Float32), argument(b, ir.Uint32)
	root := b.Pure(ir.Convert, ir.Float32, b.Op(ir.Sqrt, b.Pure(ir.Convert, ir.Float64, x)))
	if root != b.Op(ir.Sqrt, x) {
		t.Errorf("float32(sqrt(float64(x))) is a %v", root.Op)
	}
	product := b.Op(ir.Mul, b.Pure(ir.Convert, ir.Uint64, u), b.Const(ir.Uint64, 0xd2511f53))
	upper := b.Pure(ir.Convert, ir.Uint32, b.Op(ir.Shr, product, b.Const(ir.Uint64, 32)))
	if upper != b.Op(ir.MulHi, u, b.Const(ir.Uint32, 0xd2511f53)) {
		t.Errorf("the upper half of a product is a %v", upper.Op)
	}
}

func TestARoundTripKeepsAProductFromBeingFused(t *testing.T) {
	b := ir.NewBuilder(&ir.Kernel{})
	x := argument(b, ir.Float32)
	for op, via := range map[ir.Op]ir.Type{ir.Convert: ir.Float64, ir.Bitcast: ir.Uint32} {
		if back := b.Pure(op, ir.Float32, b.Pure(op, via, b.Op(ir.Mul, x, x))); back.Op != ir.Rounded {
			t.Errorf("a %v there and back gives a %v", op, back.Op)
		}
	}
}

func TestTheLengthOfARowIsItsPitch(t *testing.T) {
	b := ir.NewBuilder(&ir.Kernel{})
	i, n := argument(b, ir.Int64), argument(b, ir.Int64)
	if length := b.Op(ir.Sub, b.Op(ir.Mul, b.Op(ir.Add, i, b.Int(1)), n), b.Op(ir.Mul, i, n)); length != n {
		t.Errorf("(i+1)*n - i*n is a %v", length.Op)
	}
}

func TestAnIndexClampedByIfsHasItsRange(t *testing.T) {
	b := ir.NewBuilder(&ir.Kernel{})
	i := argument(b, ir.Int64)
	i = b.Op(ir.Select, b.Op(ir.Lt, i, b.Int(0)), b.Int(0), i)
	i = b.Op(ir.Select, b.Op(ir.Le, b.Int(16), i), b.Int(15), i)
	if want := (ir.Range{Hi: 15}); i.Range != want {
		t.Errorf("got %v, want %v", i.Range, want)
	}
}
