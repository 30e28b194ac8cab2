package compile

import (
	"go/ast"
	"go/types"
	"slices"
)

// refuseLostResult refuses a Run method that assigns to a field of its receiver
// and uses it nowhere else. The receiver is a copy, so the author, who meant the
// field to carry a result, would find it unchanged.
func (c *translator) refuseLostResult(run *instance) {
	info, receiver := run.info, run.sig.Recv()
	var assigned []*ast.SelectorExpr
	uses := map[types.Object]int{} // of the receiver and its fields, less those that are accounted for
	for node := range ast.Preorder(run.decl.Body) {
		switch n := node.(type) {
		case *ast.Ident:
			uses[info.Uses[n]]++
		case *ast.SelectorExpr:
			if isFieldOf(info, receiver, n) {
				uses[receiver]--
			}
		case *ast.AssignStmt, *ast.IncDecStmt:
			target, operands := partsOf(info, n)
			if field := heldField(info, receiver, target); field != nil {
				assigned = append(assigned, field)
				for _, e := range append(operands, target) {
					if sameText(e, target) {
						uses[info.Uses[field.Sel]]--
					}
				}
			}
		}
	}
	for _, field := range assigned {
		if name := types.ExprString(field); uses[receiver] == 0 && uses[info.Uses[field.Sel]] == 0 {
			c.setPos(field.Pos())
			c.refuse("what is assigned to "+name+" is lost, since each block has its own copy of the kernel",
				"make the field a slice or a view, and for a sum write "+name+"[0] += x")
		}
	}
}

// partsOf returns the first target of an assignment and, if it has no other, the
// operands of the operator or built-in function that gives its value.
func partsOf(info *types.Info, statement ast.Node) (target ast.Expr, operands []ast.Expr) {
	s, ok := statement.(*ast.AssignStmt)
	if !ok {
		return statement.(*ast.IncDecStmt).X, nil
	}
	if e, ok := s.Rhs[0].(*ast.BinaryExpr); ok && len(s.Lhs) == 1 {
		operands = []ast.Expr{e.X, e.Y}
	} else if e, ok := s.Rhs[0].(*ast.CallExpr); ok && len(s.Lhs) == 1 && info.Types[e.Fun].IsBuiltin() {
		operands = slices.Clone(e.Args)
	}
	return s.Lhs[0], operands
}

// isFieldOf reports whether e selects a field, not a promoted one, of the struct v.
func isFieldOf(info *types.Info, v *types.Var, e *ast.SelectorExpr) bool {
	id, _ := e.X.(*ast.Ident)
	s := info.Selections[e]
	return info.Uses[id] == v && s != nil && s.Kind() == types.FieldVal && len(s.Index()) == 1 && !s.Indirect()
}

// heldField returns the field of v in which e lies, unless a slice or pointer leads out of it.
func heldField(info *types.Info, v *types.Var, e ast.Expr) *ast.SelectorExpr {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		if isFieldOf(info, v, e) {
			return e
		}
		if s := info.Selections[e]; s != nil && !s.Indirect() {
			return heldField(info, v, e.X)
		}
	case *ast.IndexExpr:
		if t := info.TypeOf(e.X); t != nil {
			if _, isArray := t.Underlying().(*types.Array); isArray {
				return heldField(info, v, e.X)
			}
		}
	}
	return nil
}
