package compile

import (
	"fmt"
	"go/ast"
	"go/types"
)

// A callee translates a call of one function.
type callee func(args []value) []value

// A closure is a function value. Which one a variable holds is always known.
type closure struct{ call callee }

func (c *translator) closureOf(x value) callee {
	f, ok := c.known(x).(*closure)
	if !ok {
		c.fail("nil pointer dereference")
	}
	return f.call
}

// functionNamed returns the package-level function that e names, if it does.
func (c *translator) functionNamed(e ast.Expr) *instance {
	info := c.fn.info
	switch e := e.(type) {
	case *ast.ParenExpr:
		return c.functionNamed(e.X)
	case *ast.IndexExpr:
		return c.functionNamed(e.X)
	case *ast.IndexListExpr:
		return c.functionNamed(e.X)
	case *ast.SelectorExpr:
		return c.functionNamed(e.Sel)
	case *ast.Ident:
		if fn, ok := info.Uses[e].(*types.Func); ok && fn.Signature().Recv() == nil {
			return c.lib.instance(fn, c.fn.resolveAll(info.Instances[e].TypeArgs))
		}
	}
	return nil
}

func (c *translator) callExpr(e *ast.CallExpr) []value {
	c.typeAndValue(e)
	fun := ast.Unparen(e.Fun)
	if c.fn.info.Types[fun].IsType() {
		return []value{c.conversion(e)}
	}
	if name := c.builtinName(e); name != "" {
		return c.callBuiltin(name, e)
	}
	var call callee
	if fn := c.functionNamed(fun); fn != nil {
		call = func(args []value) []value { return c.invoke(fn, args) }
	} else if s, ok := fun.(*ast.SelectorExpr); ok && c.isMethodValue(s) {
		call = c.methodOf(s)
	} else {
		call = c.closureOf(c.eval(fun))
	}
	args := c.evalAll(e.Args...)
	c.at(e.Lparen)
	if sig := c.typeOf(e.Fun).goType.Underlying().(*types.Signature); sig.Variadic() && !e.Ellipsis.IsValid() {
		last := sig.Params().Len() - 1
		args = append(args[:last], c.pack(args[last:], c.lib.typ(sig.Params().At(last).Type())))
	}
	return call(args)
}

func (c *translator) conversion(e *ast.CallExpr) value {
	t := c.typeOf(e)
	// To a type parameter, a constant is converted exactly and not by way of its default type.
	if x := c.typeAndValue(e.Args[0]).Value; x != nil && t.plain {
		return c.constant(x, t)
	}
	x := c.eval(e.Args[0])
	c.at(e.Lparen)
	return c.convert(x, t)
}

// pack makes the slice that a variadic function takes.
func (c *translator) pack(values []value, t *typ) value {
	array := value{t: c.arrayOf(c.supported(t.elem()), len(values))}
	for _, x := range values {
		array.leaves = append(array.leaves, c.flatten(c.coerce(x, t.elem())).leaves...)
	}
	return c.sliceOfArray(c.placeOf(c.temporary(array)), t)
}

func (c *translator) isMethodValue(e *ast.SelectorExpr) bool {
	sel := c.fn.info.Selections[e]
	return sel != nil && sel.Kind() == types.MethodVal
}

func (c *translator) methodOf(e *ast.SelectorExpr) callee {
	receiver := c.place(e.X)
	c.at(e.Sel.Pos())
	return c.method(receiver, c.fn.info.Uses[e.Sel].Pkg(), e.Sel.Name)
}

// method binds a method, as seen from package from, to its receiver.
func (c *translator) method(receiver place, from *types.Package, name string) callee {
	if c.guess != nil {
		if call := c.guessedMethod(receiver, from, name); call != nil {
			return call
		}
	}
	fn, x := c.findMethod(receiver, from, name)
	return func(args []value) []value { return c.invoke(fn, append([]value{x}, args...)) }
}

func (c *translator) methodValue(e *ast.SelectorExpr, sel *types.Selection) *closure {
	from, name := sel.Obj().Pkg(), e.Sel.Name
	if sel.Kind() == types.MethodExpr {
		t := c.typeOf(e.X)
		return &closure{func(args []value) []value {
			return c.method(c.placeOf(c.temporary(c.coerce(args[0], t))), from, name)(args[1:])
		}}
	}
	fn, x := c.findMethod(c.place(e.X), from, name)
	bound := c.placeOf(c.temporary(x))
	return &closure{func(args []value) []value { return c.invoke(fn, append([]value{c.load(bound)}, args...)) }}
}

// findMethod looks through interfaces and embedded fields for a method, and
// returns it with the receiver that it takes.
func (c *translator) findMethod(p place, from *types.Package, name string) (*instance, value) {
	if p.t.kind == interfaceKind {
		held, ok := c.known(c.load(p)).(*variable)
		if !ok {
			c.fail("nil pointer dereference")
		}
		return c.findMethod(c.placeOf(held), from, name)
	}
	object, path, _ := types.LookupFieldOrMethod(p.t.goType, true, from, name)
	fn, ok := object.(*types.Func)
	if !ok {
		c.refuse(fmt.Sprintf("method %s of %v is not in the registered source", name, p.t), "register its package with the pattern *.go")
	}
	p = c.follow(p, path[:len(path)-1])
	if p.t.kind == interfaceKind {
		return c.findMethod(p, from, name)
	}
	_, wantsPointer := types.Unalias(fn.Signature().Recv().Type()).(*types.Pointer)
	named := p.t
	if p.t.kind == pointerKind {
		named = p.t.elem()
	}
	var args []*typ
	for arg := range named.goType.(*types.Named).TypeArgs().Types() {
		args = append(args, c.lib.typ(arg))
	}
	instance := c.lib.instance(fn, args)
	switch isPointer := p.t.kind == pointerKind; {
	case wantsPointer && !isPointer:
		return instance, c.address(p, c.lib.typ(fn.Signature().Recv().Type()))
	case isPointer && !wantsPointer:
		p = c.deref(c.load(p))
	}
	return instance, c.load(p)
}

// invoke inlines a declared function. A method's receiver is the first argument.
func (c *translator) invoke(fn *instance, args []value) []value {
	if fn.name != "" {
		if results, ok := c.intrinsic(fn, args); ok {
			return results
		}
	}
	if fn.decl.Body == nil {
		c.refuseProblemOnLine(fn.fn.Pos())
		c.refuse("function "+fn.fn.Name()+" has no body in Go", "write it in the kernel language")
	}
	if c.depth == 0 {
		c.refuseLostResult(fn)
	}
	return c.memoised(fn, args, func() []value { return c.inline(frame{fn: fn}, fn.sig, fn.decl.Body, args) })
}

func (c *translator) funcLit(e *ast.FuncLit) *closure {
	lexical := frame{fn: c.fn, names: c.names}
	sig := c.fn.info.TypeOf(e).(*types.Signature)
	return &closure{func(args []value) []value { return c.inline(lexical, sig, e.Body, args) }}
}

// inFrame runs body with the names and jump targets of another place in the source.
func (c *translator) inFrame(lexical frame, body func()) {
	if c.depth >= maxCallDepth {
		c.needConstant(fmt.Sprintf("calls nest more than %d deep", maxCallDepth), "bound the recursion by constants, or write a loop")
	}
	saved, pos := c.frame, c.pos
	lexical.site, lexical.depth = c.siteAt(pos, callSite), c.depth+1
	lexical.parallel, lexical.rolled = c.parallel, c.rolled
	c.frame = lexical
	body()
	c.frame = saved
	c.setPos(pos)
	c.unwindIfEnded()
}

func (c *translator) inline(lexical frame, sig *types.Signature, body *ast.BlockStmt, args []value) (results []value) {
	c.inFrame(lexical, func() {
		for result := range sig.Results().Variables() {
			c.results = append(c.results, c.declare(result, value{}))
		}
		c.scope(func(j *join) {
			c.jumps = &jumpTarget{exit: j, parallel: c.parallel}
			if receiver := sig.Recv(); receiver != nil {
				c.declare(receiver, args[0])
				args = args[1:]
			}
			for i, x := range args {
				c.declare(sig.Params().At(i), x)
			}
			c.statements(body.List)
		})
		if c.end == nil {
			for _, v := range c.results {
				results = append(results, c.load(c.placeOf(v)))
			}
		}
	})
	return results
}
