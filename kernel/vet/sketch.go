package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel/compile"
)

// sketchOf returns what an expression shows of its value. A field that a literal
// leaves out stays open, since it may be assigned later.
func sketchOf(info *types.Info, e ast.Expr) (s compile.Sketch) {
	tv := info.Types[e]
	if tv.Type == nil || tv.IsNil() || types.IsInterface(tv.Type) {
		return s
	}
	s.Type, s.Value = tv.Type, tv.Value
	switch e := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			s.Fields = sketchOf(info, e.X).Fields
		}
	case *ast.CallExpr:
		if tv.Value == nil && info.Types[e.Fun].IsType() {
			s.Fields = sketchOf(info, e.Args[0]).Fields
		}
	case *ast.CompositeLit:
		fields, ok := tv.Type.Underlying().(*types.Struct)
		if !ok {
			break
		}
		s.Fields = map[string]compile.Sketch{}
		for i, element := range e.Elts {
			name := fields.Field(i).Name()
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				name, element = types.ExprString(pair.Key), pair.Value
			}
			s.Fields[name] = sketchOf(info, element)
		}
	}
	return s
}

// representatives returns instantiations of t that between them give each type
// parameter each of its stand-ins, or none if one has no stand-in.
func representatives(t *types.Named) (all []types.Type) {
	if t.TypeParams().Len() == 0 {
		return []types.Type{t}
	}
	var choices [][]types.Type
	most := 0
	for param := range t.TypeParams().TypeParams() {
		list := standIns(param.Constraint())
		if len(list) == 0 {
			return nil
		}
		choices, most = append(choices, list), max(most, len(list))
	}
	for i := range most {
		var args []types.Type
		for _, list := range choices {
			args = append(args, list[i%len(list)])
		}
		// A constraint may name other type parameters, which become their stand-ins.
		for k, arg := range args {
			args[k] = substitute(arg, t.TypeParams(), args)
		}
		instance, _ := types.Instantiate(nil, t, args, false) // only validation fails
		all = append(all, instance)
	}
	return all
}

// standIns returns types to try for a constraint: the basic types that satisfy
// it or, if it has methods, the interface itself.
func standIns(constraint types.Type) (list []types.Type) {
	set, ok := constraint.Underlying().(*types.Interface)
	if !ok {
		return nil
	}
	if set.NumMethods() > 0 && set.IsMethodSet() {
		return []types.Type{constraint}
	}
	for kind := types.Complex128; kind >= types.Bool; kind-- {
		if types.Satisfies(types.Typ[kind], set) {
			list = append(list, types.Typ[kind])
		}
	}
	return list
}

// substitute replaces the type parameters among the arguments of a named type.
func substitute(t types.Type, params *types.TypeParamList, args []types.Type) types.Type {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.TypeArgs().Len() == 0 {
		return t
	}
	own := slices.Collect(named.TypeArgs().Types())
	for i, arg := range own {
		if param, ok := arg.(*types.TypeParam); ok && slices.Contains(slices.Collect(params.TypeParams()), param) {
			own[i] = args[param.Index()]
		}
	}
	instance, _ := types.Instantiate(nil, named.Origin(), own, false) // only validation fails
	return instance
}
