package compile

import (
	"go/types"
	"slices"
	"strings"
	"sync"
)

// An instance is a function or method together with its type arguments.
type instance struct {
	*function
	lib *library
	fn  *types.Func
	// name is "path.Func" or "path.Type.Method", and set only for library code,
	// whose instructions and refusals take the position of the call.
	name string

	params []*types.TypeParam
	args   []*typ
	locals map[*types.Named]*types.Named // the types that a generic body declares
	known  sync.Map                      // types.Type to *typ
}

// instance returns fn with the given arguments for its own type parameters or
// its receiver's.
func (l *library) instance(fn *types.Func, args []*typ) *instance {
	fn = fn.Origin()
	if _, in := l.findInstance(fn, args); in != nil { // without waiting for another's checker
		return in
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	others, in := l.findInstance(fn, args)
	if in != nil {
		return in
	}
	path := fn.Pkg().Path()
	f := importer{l}.checkBody(l.packages[path], l.packages[path].funcs[fn.Pos()])
	in = &instance{
		function: f, lib: l, fn: fn, args: args,
		params: slices.AppendSeq(slices.Collect(f.sig.RecvTypeParams().TypeParams()), f.sig.TypeParams().TypeParams()),
		locals: map[*types.Named]*types.Named{},
	}
	if (path == kernelPath || builtinFiles[path] != "") && !strings.HasSuffix(l.fset.File(fn.Pos()).Name(), "_test.go") {
		in.name = fn.Pkg().Name() + "."
		if f.sig.Recv() != nil {
			in.name += receiverOf(fn).Obj().Name() + "."
		}
		in.name += fn.Name()
	}
	l.instances.Store(fn, append(others, in))
	return in
}

// findInstance returns the instances of fn so far, and any that has the given arguments.
func (l *library) findInstance(fn *types.Func, args []*typ) (all []*instance, found *instance) {
	known, _ := l.instances.Load(fn)
	all, _ = known.([]*instance)
	if i := slices.IndexFunc(all, func(in *instance) bool { return slices.Equal(in.args, args) }); i >= 0 {
		found = all[i]
	}
	return all, found
}

func receiverOf(method *types.Func) *types.Named {
	t := types.Unalias(method.Signature().Recv().Type())
	if p, ok := t.(*types.Pointer); ok {
		t = types.Unalias(p.Elem())
	}
	named, _ := t.(*types.Named)
	return named
}

// resolve returns what a type in the function's source means in this instance.
func (in *instance) resolve(t types.Type) *typ {
	if len(in.args) == 0 {
		return in.lib.typ(t)
	}
	if resolved, ok := in.known.Load(t); ok {
		return resolved.(*typ)
	}
	in.lib.mu.Lock()
	defer in.lib.mu.Unlock()
	resolved := in.lib.intern(in.substitute(t))
	in.known.Store(t, resolved)
	return resolved
}

func (in *instance) resolveAll(list *types.TypeList) []*typ {
	var all []*typ
	for t := range list.Types() {
		all = append(all, in.resolve(t))
	}
	return all
}

func (in *instance) substitute(t types.Type) types.Type {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		if i := slices.Index(in.params, t); i >= 0 {
			return in.args[i].goType
		}
		return types.Typ[types.Invalid]
	case *types.Named:
		return in.substituteNamed(t)
	case *types.Pointer:
		return types.NewPointer(in.substitute(t.Elem()))
	case *types.Slice:
		return types.NewSlice(in.substitute(t.Elem()))
	case *types.Array:
		return types.NewArray(in.substitute(t.Elem()), t.Len())
	case *types.Struct:
		var fields []*types.Var
		var tags []string
		for f := range t.Fields() {
			tags = append(tags, t.Tag(len(fields)))
			fields = append(fields, types.NewField(f.Pos(), f.Pkg(), f.Name(), in.substitute(f.Type()), f.Embedded()))
		}
		return types.NewStruct(fields, tags)
	case *types.Signature:
		return in.substituteSignature(t)
	case *types.Interface:
		var methods []*types.Func
		for m := range t.Methods() {
			methods = append(methods, types.NewFunc(m.Pos(), m.Pkg(), m.Name(), in.substituteSignature(m.Signature())))
		}
		return types.NewInterfaceType(methods, nil).Complete()
	}
	return t
}

func (in *instance) substituteNamed(t *types.Named) types.Type {
	if t.TypeArgs().Len() > 0 {
		var args []types.Type
		for arg := range t.TypeArgs().Types() {
			args = append(args, in.substitute(arg))
		}
		instantiated, _ := types.Instantiate(in.lib.context, t.Origin(), args, false) // only validation fails
		return instantiated
	}
	obj := t.Obj()
	if obj.Pos() < in.decl.Pos() || obj.Pos() >= in.decl.End() {
		return t
	}
	local := in.locals[t]
	if local == nil {
		local = types.NewNamed(types.NewTypeName(obj.Pos(), obj.Pkg(), obj.Name(), nil), nil, nil)
		in.locals[t] = local
		local.SetUnderlying(in.substitute(t.Underlying()))
	}
	return local
}

func (in *instance) substituteSignature(t *types.Signature) *types.Signature {
	tuple := func(list *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range list.Variables() {
			vars = append(vars, types.NewParam(v.Pos(), v.Pkg(), v.Name(), in.substitute(v.Type())))
		}
		return types.NewTuple(vars...)
	}
	return types.NewSignatureType(nil, nil, nil, tuple(t.Params()), tuple(t.Results()), t.Variadic())
}
