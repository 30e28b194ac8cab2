package compile

import (
	"go/ast"
	"go/types"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// builtinName returns the name of the built-in function that e calls, if any.
func (c *translator) builtinName(e *ast.CallExpr) string {
	fun := ast.Unparen(e.Fun)
	if s, ok := fun.(*ast.SelectorExpr); ok { // of package unsafe
		fun = s.Sel
	}
	if id, ok := fun.(*ast.Ident); ok {
		if b, ok := c.fn.info.Uses[id].(*types.Builtin); ok {
			return b.Name()
		}
	}
	return ""
}

func (c *translator) callBuiltin(name string, e *ast.CallExpr) []value {
	c.at(e.Pos())
	switch name {
	case "make", "new", "append":
		c.refuse(name+" allocates, and a kernel has no heap", "declare a variable, or use kernel.Local or kernel.Shared")
	case "print", "println":
		c.refuse(name+" is for host code", "use kernel.Printf")
	case "Sizeof", "Alignof":
		return []value{c.layoutOf(name, e)}
	case "min", "max", "len", "cap", "clear", "copy", "complex", "real", "imag", "panic":
	default:
		c.refuse(types.ExprString(e.Fun)+" is not supported", "keep it to host code")
	}
	args := c.evalAll(e.Args...)
	c.at(e.Pos())
	x := args[0]
	switch name {
	case "min", "max":
		for _, y := range args[1:] {
			x = c.arithmetic(extremes[name], x, y)
		}
	case "len", "cap":
		x = single(intType, c.lengthOf(x, name == "cap"))
	case "clear":
		c.clear(c.sliceOf(x))
	case "copy":
		if args[1].t.kind == stringKind {
			c.refuse("a copy from a string", "use an array of bytes")
		}
		x = single(intType, c.copyElements(c.sliceOf(x), c.sliceOf(args[1])))
	case "complex":
		x = value{t: c.typeOf(e), leaves: []leaf{c.number(x), c.number(args[1])}}
	case "real":
		x = c.flatten(x).part(0)
	case "imag":
		x = c.flatten(x).part(1)
	case "panic":
		if x.t.kind != stringKind {
			c.refuse("a panic with something other than a string", "panic with a constant string")
		}
		c.fail("panic: " + c.text(x))
	}
	return []value{x}
}

func (c *translator) layoutOf(name string, e *ast.CallExpr) value {
	t := c.typeOf(e.Args[0])
	if !t.plain {
		c.refuse("unsafe."+name+" of a type that holds pointers", "ask it of numbers, or structs and arrays of them")
	}
	n := t.size
	if name == "Alignof" {
		n = t.align
	}
	return single(c.typeOf(e), c.b.Const(ir.Uint64, uint64(n)))
}

func (c *translator) lengthOf(x value, capacity bool) *ir.Instr {
	switch x.t.kind {
	case stringKind:
		return c.int(len(c.text(x)))
	case arrayKind:
		return c.int(x.t.length)
	case pointerKind:
		return c.int(x.t.elem().length)
	}
	if x = c.flatten(x); capacity {
		return c.instr(x.leaves[3])
	}
	return c.instr(x.leaves[2])
}
