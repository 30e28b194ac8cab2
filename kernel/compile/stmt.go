package compile

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A jumpTarget is a loop, a switch or, at the end of the list, a function.
type jumpTarget struct {
	label      string
	isLoop     bool
	exit, next *join // where break and continue go
	parallel   *parallelLoop
	iterator   *funcLoop
	outer      *jumpTarget
}

func (c *translator) statements(list []ast.Stmt) {
	names := c.names
	for _, s := range list {
		if c.end != nil {
			break
		}
		c.statement(s, "")
	}
	c.names = names
}

func (c *translator) optional(s ast.Stmt) {
	if s != nil {
		c.statement(s, "")
	}
}

func (c *translator) statement(s ast.Stmt, label string) {
	c.at(s.Pos())
	c.spend()
	switch s := s.(type) {
	case *ast.EmptyStmt:
	case *ast.BlockStmt:
		c.statements(s.List)
	case *ast.LabeledStmt:
		c.statement(s.Stmt, s.Label.Name)
	case *ast.ExprStmt:
		c.evalAll(s.X)
	case *ast.DeclStmt:
		c.declStmt(s)
	case *ast.AssignStmt:
		c.assignStmt(s)
	case *ast.IncDecStmt:
		c.incDecStmt(s)
	case *ast.IfStmt:
		c.ifStmt(s)
	case *ast.SwitchStmt:
		c.switchStmt(s, label)
	case *ast.TypeSwitchStmt:
		c.typeSwitchStmt(s, label)
	case *ast.ForStmt:
		c.forStmt(s, label)
	case *ast.RangeStmt:
		c.rangeStmt(s, label)
	case *ast.BranchStmt:
		c.branchStmt(s)
	case *ast.ReturnStmt:
		c.returnStmt(s)
	case *ast.DeferStmt:
		c.refuse("defer is not supported", "make the call where the function returns")
	case *ast.GoStmt:
		c.refuse("goroutines are not supported", "use a parallel loop")
	default:
		c.refuse("channels are not supported", "exchange data through arrays, between parallel loops")
	}
}

func (c *translator) declStmt(s *ast.DeclStmt) {
	decl, ok := s.Decl.(*ast.GenDecl)
	if !ok || decl.Tok != token.VAR {
		return
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		c.at(spec.Pos())
		values := make([]value, len(spec.Names))
		if len(spec.Values) > 0 {
			values = c.evalAll(spec.Values...)
		}
		for i, id := range spec.Names {
			c.declare(c.fn.info.Defs[id], values[i])
		}
	}
}

func (c *translator) ifStmt(s *ast.IfStmt) {
	names := c.names
	c.optional(s.Init)
	cond := c.number(c.eval(s.Cond))
	c.at(s.Pos())
	c.branch(cond, func() { c.statements(s.Body.List) }, func() { c.optional(s.Else) })
	c.names = names
}

// breakable translates a statement that break leaves.
func (c *translator) breakable(label string, isLoop bool, body func(*jumpTarget)) {
	c.scope(func(j *join) {
		c.jumps = &jumpTarget{label: label, isLoop: isLoop, exit: j, parallel: c.parallel, outer: c.jumps}
		body(c.jumps)
	})
}

func (c *translator) switchStmt(s *ast.SwitchStmt, label string) {
	c.breakable(label, false, func(*jumpTarget) {
		c.optional(s.Init)
		tag := single(boolType, c.b.Bool(true))
		if s.Tag != nil {
			tag = c.flatten(c.eval(s.Tag))
		}
		c.cases(s.Body.List, 0, tag)
	})
}

// cases tests the clauses of a switch from the given one on.
func (c *translator) cases(clauses []ast.Stmt, i int, tag value) {
	if i == len(clauses) {
		for i, clause := range clauses {
			if clause.(*ast.CaseClause).List == nil {
				c.caseBody(clauses[i:])
			}
		}
		return
	}
	matches := c.b.Bool(false)
	for _, e := range clauses[i].(*ast.CaseClause).List {
		matches = c.shortCircuit(token.LOR, matches, func() *ir.Instr { return c.equal(tag, c.eval(e)) })
	}
	c.branch(matches, func() { c.caseBody(clauses[i:]) }, func() { c.cases(clauses, i+1, tag) })
}

// caseBody translates the first clause, and those that it falls through to.
func (c *translator) caseBody(clauses []ast.Stmt) {
	outer := c.fallsThrough
	for _, clause := range clauses {
		c.fallsThrough = false
		if c.statements(clause.(*ast.CaseClause).Body); !c.fallsThrough {
			break
		}
	}
	c.fallsThrough = outer
}

func (c *translator) typeSwitchStmt(s *ast.TypeSwitchStmt, label string) {
	c.breakable(label, false, func(*jumpTarget) {
		c.optional(s.Init)
		var operand ast.Expr
		switch guard := s.Assign.(type) {
		case *ast.AssignStmt:
			operand = guard.Rhs[0]
		case *ast.ExprStmt:
			operand = guard.X
		}
		x := c.eval(ast.Unparen(operand).(*ast.TypeAssertExpr).X)
		clause := c.typeClause(s.Body.List, x)
		if clause == nil {
			return
		}
		if object := c.fn.info.Implicits[clause]; object != nil {
			if t := c.fn.resolve(object.Type()); t.kind != interfaceKind {
				x, _ = c.assert(x, t)
			}
			c.declare(object, x)
		}
		c.statements(clause.Body)
	})
}

// typeClause returns the clause that the dynamic type of x selects, if any.
func (c *translator) typeClause(clauses []ast.Stmt, x value) (chosen *ast.CaseClause) {
	for _, clause := range clauses {
		clause := clause.(*ast.CaseClause)
		if clause.List == nil {
			chosen = clause
		}
		for _, e := range clause.List {
			if c.hasType(x, c.typeOf(e)) {
				return clause
			}
		}
	}
	return chosen
}

// hasType reports whether the interface value x holds a t.
func (c *translator) hasType(x value, t *typ) bool {
	held, ok := c.known(x).(*variable)
	if !ok {
		return t.kind == nilKind
	}
	if methods, ok := t.goType.Underlying().(*types.Interface); ok {
		return types.Implements(held.t.goType, methods)
	}
	return held.t == t
}

func (c *translator) assert(x value, t *typ) (result value, ok bool) {
	switch {
	case !c.hasType(x, t):
		return value{t: t}, false
	case t.kind == interfaceKind:
		return c.coerce(x, t), true
	}
	return c.load(c.placeOf(c.known(x).(*variable))), true
}

func (c *translator) branchStmt(s *ast.BranchStmt) {
	switch s.Tok {
	case token.GOTO:
		c.refuse("goto is not supported", "use a labelled break or continue")
	case token.FALLTHROUGH:
		c.fallsThrough = true
		return
	}
	t := c.jumps
	for s.Label != nil && t.label != s.Label.Name || s.Tok == token.CONTINUE && !t.isLoop {
		t = t.outer
	}
	from := t.parallel
	if s.Tok == token.CONTINUE {
		from = t.next.parallel
	}
	if from != c.parallel {
		c.refuseLeaving(s.Tok.String())
	}
	c.jump(t, s.Tok)
}

// jump breaks out of a target, or continues it.
func (c *translator) jump(to *jumpTarget, how token.Token) {
	for t := c.jumps; t != to; t = t.outer {
		if t.iterator != nil {
			c.suspend(t, func() { c.jump(to, how) })
			return
		}
	}
	switch {
	case how == token.CONTINUE:
		c.leave(to.next)
	case to.iterator != nil:
		c.suspend(to, func() {})
	default:
		c.leave(to.exit)
	}
}

func (c *translator) returnStmt(s *ast.ReturnStmt) {
	function := c.jumps
	for function.outer != nil {
		function = function.outer
	}
	if function.parallel != c.parallel {
		c.refuseLeaving("return")
	}
	for i, x := range c.evalAll(s.Results...) {
		c.store(c.placeOf(c.results[i]), x)
	}
	c.jump(function, token.BREAK)
}
