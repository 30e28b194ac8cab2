package compile

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
)

const reportFault = "please report this, and use the debug backend meanwhile"

func (c *translator) refusal(construct, remedy string) *Error {
	return &Error{Kernel: c.binding.Name, Pos: c.lib.position(c.pos), Construct: construct, Remedy: remedy}
}

func (c *translator) refuse(construct, remedy string) { panic(c.refusal(construct, remedy)) }

// needConstant refuses something that a constant would have allowed, unless
// unrolling a loop around it may yet supply that constant.
func (c *translator) needConstant(construct, remedy string) {
	if c.rolled != nil && !c.stale() {
		c.rolled.unrolling, c.forcedBy = forced, c.refusal(construct, remedy)
		c.restart()
	}
	c.refuse(construct, remedy)
}

// refuseInvalid refuses an expression that the type checker could not make
// sense of, naming the cause within it or in a declaration that it uses.
func (c *translator) refuseInvalid(e ast.Node) {
	c.at(e.Pos())
	c.refuseProblem(e.Pos(), e.End())
	for node := range ast.Preorder(e) {
		if id, ok := node.(*ast.Ident); ok && c.fn.info.Uses[id] != nil {
			c.refuseProblemOnLine(c.fn.info.Uses[id].Pos())
		}
	}
	c.refuse("this expression depends on a package that is not registered", "keep it to host code, or call kernel.Register in that package")
}

func (c *translator) refuseProblem(from, to token.Pos) {
	var first *problem
	for _, p := range c.lib.problemsSoFar() {
		if from <= p.pos && p.pos < to && (first == nil || p.pos < first.pos) {
			first = &p
		}
	}
	if first != nil {
		c.setPos(first.pos)
		c.refuse(first.construct, first.remedy)
	}
}

func (c *translator) refuseProblemOnLine(pos token.Pos) {
	file := c.lib.fset.File(pos)
	if file == nil {
		return
	}
	line, end := file.PositionFor(pos, false).Line, token.Pos(file.Base()+file.Size())
	if line < file.LineCount() {
		end = file.LineStart(line + 1)
	}
	c.refuseProblem(file.LineStart(line), end)
}

// supported returns t, or refuses it.
func (c *translator) supported(t *typ) *typ {
	if t.culprit == nil {
		return t
	}
	switch under := t.culprit.Underlying().(type) {
	case *types.Map:
		c.refuse("maps are not supported", "use an array, or a switch")
	case *types.Chan:
		c.refuse("channels are not supported", "exchange data through arrays, between parallel loops")
	case *types.Basic:
		if under.Kind() == types.UnsafePointer {
			c.refuse("unsafe.Pointer is not supported", "use slices, and math.Float32bits and its kin")
		}
	}
	c.refuseProblemOnLine(t.culpritPos)
	c.refuseProblemOnLine(c.pos)
	c.refuse(fmt.Sprintf("type %v cannot be used in a kernel", t), "use numbers, slices and views, or structs and arrays of them")
	return nil
}
