package formula

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/guanaco-hpc/guanaco/sim/internal/spelling"
)

// maxProductExponent bounds the powers that become products, whose rounding error grows with the exponent.
const maxProductExponent = 64

var unaryFunctions = map[string]unaryOp{
	"abs": opAbs, "floor": opFloor, "ceil": opCeil, "round": opRound, "sqrt": opSqrt,
	"exp": opExp, "log": opLog, "log2": opLog2, "log10": opLog10, "erf": opErf,
	"sin": opSin, "cos": opCos, "tan": opTan, "asin": opAsin, "acos": opAcos, "atan": opAtan,
	"sinh": opSinh, "cosh": opCosh, "tanh": opTanh,
}

var binaryFunctions = map[string]binaryOp{
	"min": opMin, "max": opMax, "mod": opMod, "hypot": opHypot, "atan2": opAtan2, "pow": opPow,
}

// Functions returns the names of the functions that a formula may call, sorted.
func Functions() []string {
	names := slices.AppendSeq([]string{"where"}, maps.Keys(unaryFunctions))
	names = slices.AppendSeq(names, maps.Keys(binaryFunctions))
	slices.Sort(names)
	return names
}

func call(name string, args []Formula) (Formula, error) {
	name = strings.ToLower(name)
	wrongCount := func(want string) (Formula, error) {
		return Formula{}, fmt.Errorf("%s takes %s, not %d", name, want, len(args))
	}
	if op, ok := unaryFunctions[name]; ok {
		if len(args) != 1 {
			return wrongCount("1 argument")
		}
		return apply(op, args[0]), nil
	}
	if op, ok := binaryFunctions[name]; ok {
		switch variadic := op == opMin || op == opMax; {
		case variadic && len(args) < 2:
			return wrongCount("2 arguments or more")
		case !variadic && len(args) != 2:
			return wrongCount("2 arguments")
		}
		f := args[0]
		for _, next := range args[1:] {
			f = combine(op, f, next)
		}
		return f, nil
	}
	if name != "where" {
		return Formula{}, fmt.Errorf("unknown function %q; the nearest is %q", name, spelling.Nearest(name, Functions()))
	}
	if len(args) != 3 {
		return wrongCount("3 arguments")
	}
	return where(args[0], args[1], args[2]), nil
}

func apply(op unaryOp, a Formula) Formula { return join(unary{op, a.root}, a) }

func combine(op binaryOp, a, b Formula) Formula {
	if n, ok := b.Value(); ok && op == opPow && a.axes != 0 && n == math.Trunc(n) && n != 0 && math.Abs(n) <= maxProductExponent {
		product := join(power{a.root, int(math.Abs(n))}, a)
		if n < 0 {
			return combine(opDiv, Constant(1), product)
		}
		return product
	}
	return join(binary{op, a.root, b.root}, a, b)
}

func where(condition, then, otherwise Formula) Formula {
	switch c, ok := condition.Value(); {
	case !ok:
		return join(choice{condition.root, then.root, otherwise.root}, condition, then, otherwise)
	case c != 0:
		return then
	}
	return otherwise
}

// join returns the formula whose root has these operands, or its value if none of them varies.
func join(root node, operands ...Formula) Formula {
	f := Formula{root: root}
	if isCostly(root) {
		f.calls = 1
	}
	for _, o := range operands {
		f.size += o.size + 1
		f.depth = max(f.depth, o.depth+1)
		f.calls += o.calls
		f.axes |= o.axes
	}
	if v, ok := f.Value(); ok {
		return Constant(v)
	}
	return f
}

func isCostly(n node) bool {
	switch n := n.(type) {
	case unary:
		return n.op >= opExp
	case binary:
		return n.op >= opHypot
	}
	return false
}
