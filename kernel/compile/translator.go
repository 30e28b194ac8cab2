package compile

import (
	"go/ast"
	"go/token"
	"go/types"
	"math"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A job is what the passes of one translation share: the facts learnt so far.
type job struct {
	lib     *library
	binding *Binding
	target  Target
	guess   *guess // set in a Survey, whose binding has no Key
	pass    int

	sites map[siteKey]*site
	// irregular holds the loops that look counted but change their index or limit.
	irregular map[ast.Stmt]bool
	pinned    map[ir.Pin]bool // with Bits of 0
	// forcedBy is the refusal that a loop was last unrolled to avoid.
	forcedBy   *Error
	totalSteps int
	// folded holds the results of the calls that came to constants.
	folded map[foldedCall][]foldedValue
	// arrays are the types that back slices. Their lengths may follow from the
	// kernel's value, so the library does not keep them.
	arrays map[arrayType]*typ
}

// A site is a declaration, call or loop in one inlined call and one unrolled
// iteration. It is the same from pass to pass, so facts hang on it.
type site struct {
	pass     int
	variable *variable // what it declared in that pass
	// inMemory holds the parts of the variable that cannot stay scalars.
	inMemory []span
	// changes holds the outer cells that a loop carries or reduces into.
	changes   []siteCell
	unrolling unrolling

	visits  int
	repeats []*site // stand for its later visits in one pass
}

type siteKey struct {
	parent    *site
	pos       token.Pos
	iteration int  // from 1, or one of the constants below
	t         *typ // of a variable
}

const (
	variableSite = -iota
	loopSite
	callSite
	forecastSite
)

type siteCell struct {
	site *site
	slot int
}

// A translator makes one pass.
type translator struct {
	*job
	k         *ir.Kernel
	b         *ir.Builder
	unchecked bool

	frame
	pos token.Pos
	// end is the terminator of the open body, once control cannot go on in it.
	end       *ir.Instr
	unwinding bool

	live     []*variable
	declared int // counts variables
	trail    []change
	// logBelow is the serial number of the first variable of the innermost open
	// region. Writes to older ones go on the trail.
	logBelow int

	memories
	faults map[ir.Fault]*ir.Fault
	log    *ir.Memory

	tally
}

// A tally counts what a pass has done so far.
type tally struct {
	instrs, steps, parallels int
	cells, arrayBytes        int // in all variables and arrays
	// learnt counts the facts that the pass should have started with.
	learnt int
}

// stale reports whether the pass's code is to be thrown away. The pass carries
// on, to learn more.
func (t tally) stale() bool { return t.learnt > 0 }

// A frame is the translator's place in the source.
type frame struct {
	fn      *instance
	names   *name
	site    *site
	jumps   *jumpTarget
	results []*variable
	depth   int
	// fallsThrough tells a switch how its clause ended.
	fallsThrough bool

	// These two follow calls rather than the source's nesting.
	parallel *parallelLoop
	rolled   *site // the innermost loop that is overBudget
}

// A name is one link in the list of the variables in scope.
type name struct {
	object types.Object
	v      *variable
	outer  *name
}

// restart is the panic that abandons a stale pass.
type restart struct{}

func newTranslator(j *job) *translator {
	k := &ir.Kernel{Name: j.binding.Name, Overlap: j.target.Overlap, Wide: j.target.Wide}
	return &translator{
		job: j, k: k, b: ir.NewBuilder(k), faults: map[ir.Fault]*ir.Fault{},
		memories: memories{
			tables: map[tableKey]*ir.Memory{}, spare: map[arrayKey][]*ir.Memory{},
			lastWrite: map[*ir.Memory]int{}, oldestReferrer: math.MaxInt,
		},
	}
}

func (c *translator) restart() {
	c.learnt++
	panic(restart{})
}

func (c *translator) siteAt(pos token.Pos, iteration int) *site {
	return c.visit(siteKey{c.site, pos, iteration, nil})
}

func (c *translator) visit(key siteKey) *site {
	s := c.sites[key]
	if s == nil {
		s = new(site)
		c.sites[key] = s
	}
	if s.pass != c.pass {
		s.pass, s.visits, s.variable = c.pass, 0, nil
		return s
	}
	if s.visits++; s.visits > len(s.repeats) {
		s.repeats = append(s.repeats, new(site))
	}
	s = s.repeats[s.visits-1]
	s.pass, s.variable = c.pass, nil
	return s
}

// at moves to a position in the function being translated, unless that is
// library code, which a user cannot mend.
func (c *translator) at(pos token.Pos) {
	if c.fn.name == "" {
		c.setPos(pos)
	}
}

func (c *translator) setPos(pos token.Pos) {
	if pos != c.pos {
		c.pos, c.b.Pos = pos, c.lib.position(pos)
	}
}

// op returns the value of a pure operation.
func (c *translator) op(op ir.Op, args ...*ir.Instr) *ir.Instr {
	first := c.k.IDs
	return c.counted(first, c.b.Op(op, args...))
}

// cast returns the value of a Convert or Bitcast.
func (c *translator) cast(op ir.Op, t ir.Type, x *ir.Instr) *ir.Instr {
	first := c.k.IDs
	return c.counted(first, c.b.Pure(op, t, x))
}

func (c *translator) counted(firstNew int, in *ir.Instr) *ir.Instr {
	if in.ID >= firstNew && !in.Op.IsLeaf() {
		c.spendInstr()
	}
	return in
}

func (c *translator) emit(in *ir.Instr) *ir.Instr {
	c.spendInstr()
	return c.b.Emit(in)
}

func (c *translator) int(x int) *ir.Instr { return c.b.Int(int64(x)) }

// unknown stands for a value in a stale pass.
func (c *translator) unknown(t ir.Type) *ir.Instr { return c.b.New(ir.Invalid, t) }
