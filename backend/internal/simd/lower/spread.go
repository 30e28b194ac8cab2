package lower

import "github.com/guanaco-hpc/guanaco/kernel/ir"

// A spread says which values differ between lanes, and where lanes part.
type spread struct {
	width int
	flags []uint8 // by ID
	// around are the regions that enclose the instruction in hand.
	around  []*ir.Instr
	changed bool
	// shared are quotients that are taken to be the same in every lane.
	shared map[*ir.Instr]bool
}

const (
	varying = 1 << iota // the value may differ between lanes
	// divergent marks a region that lanes may leave at different times.
	divergent
	// leaky marks a region that some lanes may leave for an outer one while others come to its end.
	leaky
)

func analyze(k *ir.Kernel, width int) *spread {
	return (&spread{width: width, flags: make([]uint8, k.IDs)}).settle(k.Body)
}

// assuming returns the spread inside a parallel loop whose guesses are right.
// Nothing from outside the loop varies.
func (s *spread) assuming(loop *ir.Instr, guesses []guess) *spread {
	right := &spread{width: s.width, flags: make([]uint8, len(s.flags)), shared: map[*ir.Instr]bool{}}
	for _, g := range guesses {
		right.shared[g.in] = !g.counts()
	}
	return right.settle([]*ir.Instr{loop})
}

func (s *spread) settle(body []*ir.Instr) *spread {
	for s.changed = true; s.changed; {
		s.changed = false
		s.body(body, false)
	}
	return s
}

func (s *spread) is(in *ir.Instr, flag uint8) bool { return s.flags[in.ID]&flag != 0 }
func (s *spread) varies(in *ir.Instr) bool         { return s.is(in, varying) }

func (s *spread) mark(in *ir.Instr, flag uint8, when bool) {
	if when && !s.is(in, flag) {
		s.flags[in.ID] |= flag
		s.changed = true
	}
}

func (s *spread) flow(to, from []*ir.Instr) {
	for i, v := range from {
		s.mark(to[i], varying, s.varies(v))
	}
}

func (s *spread) body(body []*ir.Instr, inLanes bool) {
	for _, in := range body {
		switch {
		case in.Op.IsRegion():
			s.region(in, inLanes)
		case in.Op == ir.Break:
			s.leave(in)
		case in.Op == ir.Continue:
			params := s.around[len(s.around)-1].Params
			s.flow(params[len(params)-len(in.Args):], in.Args)
		case in.Op == ir.Atomic, in.Op == ir.CompareSwap, in.Op == ir.Load && in.Mem.Space == ir.Private:
			s.mark(in, varying, inLanes)
		case splitOfIndex(in, s.width) != ir.Div && !s.shared[in]:
			for _, a := range in.Args {
				s.mark(in, varying, s.varies(a))
			}
		}
	}
}

func (s *spread) region(in *ir.Instr, inLanes bool) {
	switch in.Op {
	case ir.If:
		s.mark(in, divergent, s.varies(in.Args[0]))
	case ir.Loop:
		s.flow(in.Params, in.Args)
	case ir.For:
		s.mark(in, divergent, s.varies(in.Args[0]) || s.varies(in.Args[1]))
		s.flow(in.Params[:1], in.Args[:1])
		s.flow(in.Params[1:], in.Args[2:])
		s.flow(in.Results, in.Params[1:])
	case ir.Elements, ir.Threads, ir.Lanes:
		s.mark(in.Params[0], varying, true)
		inLanes = true
	}
	s.around = append(s.around, in)
	s.body(in.Body, inLanes)
	s.body(in.Else, inLanes)
	s.around = s.around[:len(s.around)-1]
	for _, r := range in.Results {
		s.mark(r, varying, s.is(in, divergent))
	}
}

func (s *spread) leave(in *ir.Instr) {
	s.flow(in.Target.Results, in.Args)
	parted := false
	for i := len(s.around) - 1; s.around[i] != in.Target; i-- {
		parted = parted || s.is(s.around[i], divergent)
		s.mark(s.around[i], leaky, parted)
	}
	s.mark(in.Target, divergent, parted)
}

// splitOfIndex returns Div or Rem if in takes that of the index of a Threads or
// Lanes loop by a multiple of the vector's width, as GPU code does to find a row
// and a column. The row is then the same in every lane, and the column counts up.
func splitOfIndex(in *ir.Instr, width int) ir.Op {
	if len(in.Args) != 2 || in.Args[0].Op != ir.Param || !in.Op.IsPure() {
		return 0
	}
	c, ok := in.Args[1].Int()
	if loop := in.Args[0].Target.Op; !ok || c <= 0 || loop != ir.Threads && loop != ir.Lanes {
		return 0
	}
	switch w := int64(width); {
	case in.Op == ir.Div && c%w == 0, in.Op == ir.Shr && 1<<c >= w:
		return ir.Div
	case in.Op == ir.Rem && c%w == 0, in.Op == ir.And && c&(w-1) == w-1:
		return ir.Rem
	}
	return 0
}
