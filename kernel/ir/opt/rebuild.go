package opt

import (
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// rebuild copies the kernel through a Builder, which folds, simplifies and
// shares pure operations. On the way it dissolves regions that decide nothing,
// bounds Results, drops code that cannot be reached, and reuses loaded and
// stored values. The copy has dense IDs.
func rebuild(k *ir.Kernel) {
	r := rebuilder{old: newTree(k), copies: make([]*ir.Instr, k.IDs), memory: newContents(k)}
	r.exits, r.decided = map[int][]*ir.Instr{}, map[*ir.Instr]decision{}
	body := k.Body
	r.Builder = ir.Restart(k)
	if end := r.body(body); end != nil && end.Op == ir.Fail {
		scope := r.Emit(r.New(ir.Scope, ir.Void))
		scope.Body = []*ir.Instr{r.terminator(end)}
	}
	k.Body = r.Close()
}

type rebuilder struct {
	*ir.Builder
	old     tree
	copies  []*ir.Instr         // by old ID
	exits   map[int][]*ir.Instr // by the old ID of a region: the new Breaks that target it
	memory  *contents
	decided map[*ir.Instr]decision // by new condition
}

type decision struct {
	holds  bool
	closed *bool // of the body in which it is known
}

func (r *rebuilder) value(old *ir.Instr) *ir.Instr {
	if r.copies[old.ID] == nil {
		r.copies[old.ID] = r.leaf(old)
	}
	return r.copies[old.ID]
}

func (r *rebuilder) leaf(old *ir.Instr) *ir.Instr {
	switch old.Op {
	case ir.Const:
		return r.Const(old.Type, old.Bits)
	case ir.Arg:
		return r.Arg(int(old.Bits))
	case ir.Len:
		return r.Len(old.Mem)
	case ir.BlockIndex:
		return r.BlockIndex()
	}
	return r.BlockCount()
}

func (r *rebuilder) values(old []*ir.Instr) []*ir.Instr {
	list := make([]*ir.Instr, len(old))
	for i, v := range old {
		list[i] = r.value(v)
	}
	return list
}

// bind makes in the copy of old.
func (r *rebuilder) bind(old, in *ir.Instr) {
	if in.Type.IsInt() && in.Range.Lo == in.Range.Hi {
		in = r.Const(in.Type, uint64(in.Range.Lo))
	}
	if in.Name == "" && !in.Op.IsLeaf() {
		in.Name = old.Name
	}
	r.copies[old.ID] = in
}

func (r *rebuilder) bindAll(old, values []*ir.Instr) {
	for i, v := range values {
		r.bind(old[i], v)
	}
}

// clone returns a copy of old that has new operands and no contents.
func (r *rebuilder) clone(old *ir.Instr) *ir.Instr {
	r.Pos = old.Pos
	in := r.New(old.Op, old.Type, r.values(old.Args)...)
	in.Combine, in.Mem, in.Fault = old.Combine, old.Mem, old.Fault
	return in
}

// body copies instructions into the open body, up to the old terminator that
// ends them, which it returns. That may come from a dissolved region.
func (r *rebuilder) body(body []*ir.Instr) *ir.Instr {
	for _, old := range body {
		r.Pos = old.Pos
		switch {
		case old.Op.IsPure():
			var args [3]*ir.Instr
			for i, a := range old.Args {
				args[i] = r.value(a)
			}
			r.bind(old, r.Pure(old.Op, old.Type, args[:len(old.Args)]...))
		case old.Op.IsTerminator():
			return old
		case old.Op.IsRegion():
			if end := r.region(old); end != nil {
				return end
			}
		case old.Mem != nil && old.Op != ir.Prefetch, old.Op == ir.Fence:
			r.bind(old, r.memory.access(r.Builder, r.clone(old)))
		case old.Op == ir.Accumulate:
			r.Emit(r.clone(old)).Target = r.copies[old.Target.ID]
		default:
			r.Emit(r.clone(old))
		}
	}
	return nil
}

func (r *rebuilder) terminator(old *ir.Instr) *ir.Instr {
	in := r.clone(old)
	if old.Op == ir.Break {
		in.Target = r.copies[old.Target.ID]
		r.exits[old.Target.ID] = append(r.exits[old.Target.ID], in)
	}
	return in
}

// nested returns the copy of a body of the new region.
func (r *rebuilder) nested(region *ir.Instr, body []*ir.Instr) []*ir.Instr {
	r.Open()
	r.memory.open()
	if end := r.Emit(r.terminator(r.body(body))); end.Op == ir.Continue {
		end.Target = region
	}
	r.memory.close()
	return r.Close()
}

// region copies a region. It returns a terminator if nothing after it can be reached.
func (r *rebuilder) region(old *ir.Instr) *ir.Instr {
	in := r.clone(old)
	r.copies[old.ID] = in
	switch {
	case in.Op.IsLoop():
		return r.loop(old, in)
	case in.Op == ir.Scope:
		return r.scope(old, in, old.Body)
	}
	then, otherwise := old.Body, old.Else
	if cond := in.Args[0]; cond.Op == ir.Not {
		in.Args[0], then, otherwise = cond.Args[0], otherwise, then
	}
	cond := in.Args[0]
	if holds, known := r.truth(cond); known {
		in.Op, in.Args = ir.Scope, nil
		if !holds {
			then = otherwise
		}
		return r.scope(old, in, then)
	}
	r.decided[cond] = decision{true, new(bool)}
	in.Body = r.nested(in, then)
	r.decided[cond] = decision{false, new(bool)}
	in.Else = r.nested(in, otherwise)
	delete(r.decided, cond)
	if holds, known := conditionAfter(in, r.exits[old.ID]); known {
		r.decided[cond] = decision{holds, r.memory.current()}
	}
	return r.finish(old, in)
}

// truth returns the value of a condition that is constant, or that an earlier If has decided.
func (r *rebuilder) truth(cond *ir.Instr) (holds, known bool) {
	if d, ok := r.decided[cond]; ok && !*d.closed {
		return d.holds, true
	}
	return cond.Bits != 0, cond.Op == ir.Const
}

// scope copies a region of which only body runs, and dissolves it unless
// something leaves it early.
func (r *rebuilder) scope(old, in *ir.Instr, body []*ir.Instr) *ir.Instr {
	if slices.ContainsFunc(r.old.breaks[old.ID], func(exit *ir.Instr) bool { return r.old.parent[exit.ID] != old }) {
		in.Body = r.nested(in, body)
		return r.finish(old, in)
	}
	end := r.body(body)
	if !leaves(end, old) {
		return end
	}
	r.bindAll(old.Results, r.values(end.Args))
	return nil
}

func (r *rebuilder) loop(old, in *ir.Instr) *ir.Instr {
	for axis := range old.Axes() {
		if in.Args[2*axis].Range.Lo >= in.Args[2*axis+1].Range.Hi {
			r.skip(old)
			return nil
		}
	}
	for i, p := range old.Params {
		param := r.Param(in, p.Type)
		if c, ok := r.old.counterOf(old, i); ok {
			param.Range = c.reach.Union(in.Args[i].Range)
		}
		r.bind(p, param)
	}
	params, first := carried(old)
	end := terminator(old.Body)
	for i, p := range params {
		if end.Op != ir.Continue || end.Args[i] == p || end.Args[i] == first[i] {
			r.bind(p, r.value(first[i]))
		}
	}
	if in.Op.IsParallel() {
		for _, reduction := range old.Results {
			r.bind(reduction, r.Result(in, reduction.Type))
			r.copies[reduction.ID].Combine = reduction.Combine
		}
	}
	r.memory.forgetWritten(old.Body)
	in.Body = r.nested(in, old.Body)
	if in.Op.IsParallel() {
		r.Emit(in)
		return nil
	}
	return r.finish(old, in)
}

// skip stands for a counted or parallel loop that has no iterations.
func (r *rebuilder) skip(old *ir.Instr) {
	_, first := carried(old)
	for i, result := range old.Results {
		if old.Op == ir.For {
			r.bind(result, r.value(first[i]))
		} else {
			r.bind(result, r.Const(result.Type, ir.Identity(result.Combine, result.Type)))
		}
	}
}

// finish emits a sequential region and gives it its Results.
func (r *rebuilder) finish(old, in *ir.Instr) *ir.Instr {
	r.Emit(in)
	var ways [][]*ir.Instr // the values with which the region can complete
	for _, exit := range r.exits[old.ID] {
		ways = append(ways, exit.Args)
	}
	if in.Op == ir.For {
		ways = append(ways, in.Args[2:])
		if end := terminator(in.Body); end.Op == ir.Continue {
			ways = append(ways, end.Args)
		}
	}
	if len(ways) == 0 {
		return &ir.Instr{Op: ir.Unreachable, Pos: old.Pos}
	}
	r.Pos = old.Pos
	for i, oldResult := range old.Results {
		result, sole := r.Result(in, oldResult.Type), ways[0][i]
		bounds, agree := sole.Range, true
		for _, way := range ways {
			bounds, agree = bounds.Union(way[i].Range), agree && way[i] == sole
		}
		if result.Type.IsInt() {
			result.Range = bounds
		}
		if outside := sole.Op.IsLeaf() || sole.ID < in.ID; agree && outside {
			result = sole
		}
		r.bind(oldResult, result)
	}
	return nil
}
