package compile

import (
	"go/ast"
	"go/constant"
	"go/token"
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// unrolling is what is known of whether to unroll a loop.
type unrolling uint8

const (
	untried    unrolling = iota
	overBudget           // it could be unrolled, but makes too much code
	forced               // its body needs the constants that unrolling gives
	unbounded            // constants do not decide how often it runs
)

const (
	maxTrips     = 4096
	maxCodeTrips = 64
	maxLoopSteps = 1 << 16
)

// unrollBudget returns the instructions that the iterations before the last of
// an unrolled loop may take. A long loop is unrolled only if it needs none, and
// one around a parallel loop has little to gain.
func unrollBudget(trips int, holdsParallel bool) int {
	switch {
	case trips > maxCodeTrips:
		return 0
	case holdsParallel:
		return 1 << 11
	case trips <= 4:
		return 1 << 16
	case trips <= 8:
		return 1 << 14
	}
	return 1 << 12
}

// An unroller decides, iteration by iteration, whether a loop goes on unrolling.
type unroller struct {
	*translator
	loop  ast.Stmt
	facts *site
	start tally
	done  int
}

func (c *translator) newUnroller(loop ast.Stmt) *unroller {
	return &unroller{translator: c, loop: loop, facts: c.siteAt(loop.Pos(), loopSite), start: c.tally}
}

// affords reports whether to unroll the next iteration of a loop of so many trips.
func (u *unroller) affords(trips int) bool {
	instrs, budget := u.instrs-u.start.instrs, unrollBudget(trips, u.parallels > u.start.parallels)
	// Later iterations reuse work of the first, so a forecast from it is too high.
	hopeless := instrs*(trips-1) > 4*budget*u.done
	switch {
	case u.facts.unrolling == unbounded || u.facts.unrolling == overBudget:
		return false
	case u.done >= maxTrips:
		u.giveUp(unbounded)
	case u.facts.unrolling == forced, instrs <= budget && !hopeless && u.steps-u.start.steps <= maxLoopSteps:
		return true
	default:
		u.giveUp(overBudget)
	}
	return false
}

// giveUp leaves the rest of the iterations to a loop, and the next pass all.
func (u *unroller) giveUp(why unrolling) {
	u.facts.unrolling = why
	if u.done > 0 {
		u.learnt++
	}
}

func (u *unroller) unroll(iteration func()) {
	outer := u.site
	u.done++
	u.site = u.siteAt(u.loop.Pos(), u.done)
	u.spend()
	iteration()
	u.site = outer
}

func (u *unroller) roll(region *ir.Instr, body func(*join)) {
	u.repeat(u.facts, region, func(j *join) {
		if u.facts.unrolling == overBudget {
			u.rolled = u.facts
		}
		body(j)
	})
}

// repeat emits a Loop or For. It carries the cells that are known to change,
// and learns of any others.
func (c *translator) repeat(facts *site, loop *ir.Instr, body func(*join)) {
	j := c.open(loop)
	if loop.Op == ir.For {
		c.b.Param(loop, ir.Int64)
	}
	var numbers []cell
	var after []change
	carried := map[cell]bool{}
	for _, x := range c.cellsOf(facts) {
		carried[x] = true
		if start, ok := x.get().(*ir.Instr); ok {
			loop.Args, numbers = append(loop.Args, start), append(numbers, x)
			param := c.b.Param(loop, start.Type)
			param.Name = x.v.name
			c.set(x, param)
		} else {
			after = append(after, change{x, commonLeaf(x, []leaf{x.get(), new(conflict)}, loop.Pos)})
			c.set(x, after[len(after)-1].leaf)
		}
	}
	head := len(c.trail)
	c.guarded(func() {
		c.site = facts
		body(j)
	})
	var found []change
	if c.end == nil {
		c.end = c.b.New(ir.Continue, ir.Void)
		c.end.Target = loop
		for _, x := range numbers {
			c.end.Args = append(c.end.Args, c.instr(x.get()))
		}
		for _, ch := range c.changes(head, j.declared) {
			if !carried[ch.cell] {
				c.learnChange(facts, ch.cell)
				found = append(found, ch)
			}
		}
	}
	loop.Body = c.close(j)
	if loop.Op == ir.Loop {
		c.merge(j)
	} else {
		c.seal(j)
		for _, x := range numbers {
			result := c.b.Result(loop, c.instr(x.get()).Type)
			result.Name = x.v.name
			c.set(x, result)
		}
		for _, ch := range after {
			c.set(ch.cell, ch.leaf)
		}
	}
	for _, ch := range found {
		if in, ok := ch.leaf.(*ir.Instr); ok {
			c.set(ch.cell, c.unknown(in.Type))
		}
	}
}

// count translates a loop whose Int64 index runs from lo up to hi.
func (c *translator) count(loop ast.Stmt, lo, hi *ir.Instr, iteration func(i *ir.Instr)) {
	if lo.Range.Lo >= hi.Range.Hi {
		return
	}
	u := c.newUnroller(loop)
	trips, known := ir.Linearize(hi).Minus(ir.Linearize(lo))
	if known && 0 < trips && trips <= maxTrips && lo.Range.Hi <= math.MaxInt64-trips {
		for u.affords(int(trips)) {
			i := c.op(ir.Add, lo, c.int(u.done))
			u.unroll(func() { iteration(i) })
			if c.end != nil || u.done == int(trips) {
				return
			}
		}
	}
	c.at(loop.Pos())
	u.roll(c.b.New(ir.For, ir.Void, c.op(ir.Add, lo, c.int(u.done)), hi), func(j *join) { iteration(j.region.Params[0]) })
}

// loopBody translates one iteration, which continue leaves.
func (c *translator) loopBody(t *jumpTarget, body *ast.BlockStmt) {
	c.scope(func(j *join) {
		t.next = j
		c.statements(body.List)
	})
}

func (c *translator) forStmt(s *ast.ForStmt, label string) {
	c.breakable(label, true, func(t *jumpTarget) {
		outer := c.names
		if c.optional(s.Init); c.end == nil && !c.countedFor(s, t) {
			c.generalFor(s, t, outer)
		}
	})
}

// countedFor translates "for i := lo; i < hi; i++", and reports whether s is that.
func (c *translator) countedFor(s *ast.ForStmt, t *jumpTarget) bool {
	cond := c.countedCondition(s)
	if cond == nil || c.irregular[s] {
		return false
	}
	index := c.names
	lo := c.number(c.load(c.placeOf(index.v)))
	limit := func() *ir.Instr { return c.number(c.eval(cond.Y)) }
	hi, ok := c.try(limit, func(hi *ir.Instr, hasEffect bool) bool {
		fits := hi.Type != ir.Uint64 || lo.Range.Lo >= 0 && hi.Range.Lo >= 0
		return !hasEffect && fits && (cond.Op == token.LSS || hi.Range.Hi < hi.Type.Range().Hi)
	})
	if !ok {
		return false
	}
	end := c.cast(ir.Convert, ir.Int64, hi)
	if cond.Op == token.LEQ {
		end = c.op(ir.Add, end, c.int(1))
	}
	c.count(s, c.cast(ir.Convert, ir.Int64, lo), end, func(i *ir.Instr) {
		i = c.cast(ir.Convert, lo.Type, i)
		c.names = index.outer
		v := c.declare(index.object, single(index.v.t, i))
		if c.loopBody(t, s.Body); c.end != nil {
			return
		}
		regular := c.number(c.load(c.placeOf(v))) == i
		c.names = index.outer
		c.declare(index.object, single(index.v.t, c.unknown(lo.Type)))
		c.try(limit, func(again *ir.Instr, hasEffect bool) bool {
			regular = regular && !hasEffect && c.sameValue(hi, again, sameValueDepth)
			return false
		})
		if !regular {
			c.irregular[s] = true
			c.restart()
		}
	})
	return true
}

// countedCondition returns the condition of a loop that has the form of a counted one.
func (c *translator) countedCondition(s *ast.ForStmt) *ast.BinaryExpr {
	init, ok := s.Init.(*ast.AssignStmt)
	if !ok || init.Tok != token.DEFINE || len(init.Lhs) != 1 || c.names == nil || !c.names.v.t.scalar.IsInt() {
		return nil
	}
	info := c.fn.info
	isIndex := func(e ast.Expr) bool {
		id, ok := e.(*ast.Ident)
		return ok && info.Uses[id] == c.names.object
	}
	cond, ok := s.Cond.(*ast.BinaryExpr)
	if !ok || cond.Op != token.LSS && cond.Op != token.LEQ || !isIndex(cond.X) {
		return nil
	}
	switch post := s.Post.(type) {
	case *ast.IncDecStmt:
		if post.Tok == token.INC && isIndex(post.X) {
			return cond
		}
	case *ast.AssignStmt:
		step := info.Types[post.Rhs[0]].Value
		if post.Tok == token.ADD_ASSIGN && isIndex(post.Lhs[0]) && step != nil && constant.Compare(step, token.EQL, constant.MakeInt64(1)) {
			return cond
		}
	}
	return nil
}

// generalFor unrolls a loop for as long as its condition is a constant.
func (c *translator) generalFor(s *ast.ForStmt, t *jumpTarget, outer *name) {
	condition := func() *ir.Instr {
		if s.Cond == nil {
			return c.b.Bool(true)
		}
		return c.number(c.eval(s.Cond))
	}
	u, forecast := c.newUnroller(s), 0
	if s.Cond == nil {
		forecast = maxTrips
	} else if s.Post != nil && u.facts.unrolling == untried {
		forecast = u.forecast(condition, s.Post)
	}
	for u.facts.unrolling == untried || u.facts.unrolling == forced {
		cond, kept := c.try(condition, func(cond *ir.Instr, _ bool) bool {
			if cond.Op != ir.Const {
				u.giveUp(unbounded)
				return false
			}
			return cond.Bits == 0 || u.affords(max(forecast, u.done+1))
		})
		if !kept {
			break
		}
		if cond.Bits == 0 {
			return
		}
		u.unroll(func() {
			if c.loopBody(t, s.Body); c.end == nil {
				c.renew(outer)
				c.optional(s.Post)
			}
		})
		if c.end != nil {
			return
		}
	}
	c.at(s.Pos())
	c.foreseeStep(u.facts, s.Post, outer)
	u.roll(c.b.New(ir.Loop, ir.Void), func(j *join) {
		t.exit = j
		c.branch(c.op(ir.Not, condition()), func() { c.leave(j) }, nil)
		if c.end == nil {
			c.loopBody(t, s.Body)
		}
		if c.end == nil {
			c.optional(s.Post)
		}
	})
}

// foreseeStep has a loop carry the variable of its own that post steps. A pass
// that had to find that out would take it for a constant, and so might learn
// nothing of most of the body, or of what follows the loop.
func (c *translator) foreseeStep(loop *site, post ast.Stmt, outer *name) {
	var target ast.Expr
	switch post := post.(type) {
	case *ast.IncDecStmt:
		target = post.X
	case *ast.AssignStmt:
		target = post.Lhs[0]
	}
	id, _ := target.(*ast.Ident)
	for n := c.names; n != outer; n = n.outer {
		stepped := siteCell{n.v.site, 0}
		if n.object == c.fn.info.Uses[id] && n.v.t.kind == scalarKind && n.v.homes == nil && !slices.Contains(loop.changes, stepped) {
			loop.changes = append(loop.changes, stepped)
		}
	}
}

// forecast returns how often a loop runs if its body leaves the condition alone.
func (u *unroller) forecast(condition func() *ir.Instr, post ast.Stmt) (trips int) {
	j, instrs := u.open(nil), u.instrs
	u.guarded(func() {
		for u.site = u.siteAt(post.Pos(), forecastSite); trips <= maxCodeTrips && u.end == nil; trips++ {
			cond := condition()
			if cond.Op != ir.Const {
				u.giveUp(unbounded)
			}
			if cond != u.b.Bool(true) {
				return
			}
			u.optional(post)
		}
	})
	u.close(j)
	u.instrs = instrs
	return trips
}

// renew gives the next iteration its own copies of the variables declared since outer.
func (c *translator) renew(outer *name) {
	old := c.names
	for c.names = outer; old != outer; old = old.outer {
		c.declare(old.object, c.load(c.placeOf(old.v)))
	}
}
