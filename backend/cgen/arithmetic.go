package cgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

var operators = map[ir.Op]string{
	ir.Add: "+", ir.Sub: "-", ir.Mul: "*", ir.Div: "/", ir.Rem: "%", ir.And: "&", ir.Or: "|", ir.Xor: "^",
	ir.Shl: "<<", ir.Shr: ">>", ir.Eq: "==", ir.Ne: "!=", ir.Lt: "<", ir.Le: "<=",
}

var mathNames = map[ir.Op]string{
	ir.Abs: "fabs", ir.Sqrt: "sqrt", ir.Floor: "floor", ir.Ceil: "ceil", ir.Trunc: "trunc", ir.RoundEven: "rint", ir.FMA: "fma",
}

// pure returns the expression of a pure operation. Casting it to the value's
// stored type completes it.
func (g *generator) pure(in *ir.Instr) expr {
	x, stored := in.Args[0], storedType(in)
	switch in.Op {
	case ir.Rounded: // the compiler is told to fuse nothing
		return expr{g.value(x), in.Type}
	case ir.Select:
		return expr{fmt.Sprintf("%s ? %s : %s", operand(g.value(x)), operand(g.as(in.Args[1], stored)), operand(g.as(in.Args[2], stored))), stored}
	case ir.Bitcast:
		if in.Type.IsFloat() {
			return expr{g.fromBits(g.value(x), in.Type), in.Type}
		}
		return expr{g.toBits(g.value(x), x.Type), in.Type}
	case ir.Convert:
		// The compiler would take a float to fit a narrow type, and drop checks that rely on its range.
		if x.Type.IsFloat() && in.Type.Size() < 4 {
			return expr{g.as(x, ir.Int32), ir.Int32}
		}
		return expr{g.as(x, stored), stored}
	}

	op, t := in.Op, x.Type
	narrow := t == ir.Int64 && stored != ir.Int64 &&
		!slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return storedType(arg) != ir.Int32 }) &&
		(op != ir.Shl && op != ir.Shr || in.Args[1].Range.Within(ir.Range{Hi: 31}))
	if narrow {
		t = ir.Int32
	}
	if wraps(op, t) && (op == ir.Shl || !narrow && !cannotOverflow(in)) {
		t = wordOf(t)
	}
	args := make([]string, len(in.Args))
	for i, arg := range in.Args {
		args[i] = g.as(arg, t)
	}
	return g.apply(op, t, args...)
}

// wraps reports whether Go wraps an operation that C would leave undefined.
func wraps(op ir.Op, t ir.Type) bool {
	return t.IsInt() && (op == ir.Add || op == ir.Sub || op == ir.Mul || op == ir.Neg || op == ir.Shl)
}

// cannotOverflow reports whether the operands' ranges keep a signed sum or
// product inside its type. Signed C then tells the compiler as much.
func cannotOverflow(in *ir.Instr) bool {
	x, y := in.Args[0].Range, in.Args[len(in.Args)-1].Range
	negated := y.Mul(ir.Range{Lo: -1, Hi: -1})
	r := map[ir.Op]ir.Range{ir.Add: x.Add(y), ir.Sub: x.Add(negated), ir.Mul: x.Mul(y), ir.Neg: negated}[in.Op]
	return in.Type.IsSigned() && r != ir.Int64.Range() && r.Within(in.Type.Range())
}

// combine returns x op y, for operands of type t about which nothing is known.
func (g *generator) combine(op ir.Op, t ir.Type, x, y string) string {
	if op == ir.Invalid {
		return y
	}
	work := t
	if wraps(op, t) {
		work = wordOf(t)
	}
	return g.cast(g.apply(op, work, g.cast(expr{x, t}, work), g.cast(expr{y, t}, work)), t)
}

// apply returns an operation on operands of type t, in which it must not overflow.
func (g *generator) apply(op ir.Op, t ir.Type, args ...string) expr {
	promoted := t
	if t.IsInt() && t.Size() < 4 {
		promoted = ir.Int32
	}
	x := operand(args[0])
	switch {
	case (op == ir.Div || op == ir.Sqrt) && t == ir.Float32 && g.target.LooseDivision && !g.kernel.FastMath:
		// float64 has over twice the digits, so rounding its result again is correct rounding.
		g.widens = true
		for i := range args {
			args[i] = g.cast(expr{args[i], t}, ir.Float64)
		}
		return expr{g.cast(g.apply(op, ir.Float64, args...), t), t}
	case op.IsCompare():
		return expr{x + " " + operators[op] + " " + operand(args[1]), ir.Bool}
	case operators[op] != "":
		return expr{x + " " + operators[op] + " " + operand(args[1]), promoted}
	case op == ir.Neg && t.IsFloat() && g.target.Dialect == C:
		// GCC would fold the sign into a fused multiply-add, and lose it from a zero.
		return expr{g.fromBits(g.toBits(x, t)+" ^ "+g.literal(unsigned(t), 1<<(8*t.Size()-1)), t), t}
	case op == ir.Neg && x[0] == '-':
		return expr{"-(" + x + ")", promoted}
	case op == ir.Neg:
		return expr{"-" + x, promoted}
	case op == ir.Not && t == ir.Bool:
		return expr{"!" + x, t}
	case op == ir.Not:
		return expr{"~" + x, promoted}
	case mathNames[op] != "":
		return expr{g.dialect.math(mathNames[op], t) + "(" + strings.Join(args, ", ") + ")", t}
	}
	return expr{g.function(op, t) + "(" + strings.Join(args, ", ") + ")", t}
}

// function returns the helper for an operation that C has no operator for.
func (g *generator) function(op ir.Op, t ir.Type) string {
	name, d := g.typeName(t), g.dialect
	params := fmt.Sprintf("%[1]s x, %[1]s y", name)
	if op == ir.OnesCount || op == ir.LeadingZeros {
		params = name + " x"
	}
	return g.helper(name, op.String()+"_"+name, params, func() []string {
		switch op {
		case ir.OnesCount:
			return []string{"return " + fmt.Sprintf(d.onesCount.of(t), "x") + ";"}
		case ir.LeadingZeros:
			return []string{"return " + fmt.Sprintf(d.leadingZeros.of(t), "x") + ";"}
		case ir.MulHi:
			return []string{"return " + fmt.Sprintf(d.mulHi, "x", "y") + ";"}
		}
		order, merge := "<", " | "
		if op == ir.Max {
			order, merge = ">", " & "
		}
		if !t.IsFloat() {
			return []string{"return x " + order + " y ? x : y;"}
		}
		lines := []string{"// Go's: -0 is less than +0, and a NaN on either side wins."}
		if t == ir.Float32 && d.minMax32 != "" {
			lines = append(lines, fmt.Sprintf(d.minMax32, op))
		}
		return append(lines,
			name+" tie = "+g.fromBits(g.toBits("x", t)+merge+g.toBits("y", t), t)+";",
			"return x == y ? tie : (x "+order+" y) | (x != x) ? x : y;")
	})
}
