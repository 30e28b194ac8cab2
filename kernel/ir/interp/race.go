package interp

import (
	"fmt"
	"strings"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A RaceError is two accesses to one element, of which the result depends on
// an order that nothing fixes.
type RaceError struct {
	Kernel        string
	First, Second Access // in the order in which they ran here
}

// An Access is one side of a race.
type Access struct {
	Op     ir.Op // Load, Store, Update, Atomic or CompareSwap
	Memory string
	// Index counts the elements of a view, and the scalars of an array.
	Index int
	By    string // such as "item 3 of group 1 of block 0"
	Pos   ir.Pos
}

func (e *RaceError) Error() string {
	return fmt.Sprintf("kernel %s: race: %v, and %v", e.Kernel, e.First, e.Second)
}

func (a Access) String() string {
	verb := "updated"
	switch a.Op {
	case ir.Load:
		verb = "read"
	case ir.Store:
		verb = "written"
	case ir.Atomic, ir.CompareSwap:
		verb = "accessed atomically"
	}
	return fmt.Sprintf("%s[%d] is %s by %s at %v", a.Memory, a.Index, verb, a.By, a.Pos)
}

// A detector remembers who has touched each element.
type detector struct {
	order
	// Elements are known by address, so views that overlap share them.
	elements [ir.Group + 1]map[*byte]*element
}

// A use is a class of accesses.
type use uint8

const (
	read use = iota
	write
	atomicRead
	atomicWrite
)

var conflicts = [...][]use{
	read:        {write, atomicWrite},
	write:       {write, read, atomicWrite, atomicRead},
	atomicRead:  {write},
	atomicWrite: {write, read},
}

type element struct {
	// Each use keeps its latest access, and the earliest that is unordered with
	// that one. Without fences, whatever races with any access races with these.
	touches  [len(conflicts)][2]touch
	released *frontier // by the atomics so far
}

type touch struct {
	moment
	in    *ir.Instr
	index int // in bytes
}

// forget starts a space afresh for a new block or group.
func (d *detector) forget(space ir.Space) {
	if space != ir.Private {
		d.elements[space] = nil
	}
}

// access notes an access at a byte offset of data, and returns any race that it completes.
func (d *detector) access(k *ir.Kernel, in *ir.Instr, data []byte, offset int) error {
	space := in.Mem.Space
	if space == ir.Private || space == ir.Constant {
		return nil
	}
	if d.elements[space] == nil {
		d.elements[space] = map[*byte]*element{}
	}
	e := d.elements[space][&data[offset]]
	if e == nil {
		e = new(element)
		d.elements[space][&data[offset]] = e
	}
	u, now := useOf(in), touch{d.now(), in, offset}
	for _, other := range conflicts[u] {
		for _, before := range e.touches[other] {
			if !d.follows(before.moment) && !storeSameConstant(before.in, in) {
				return &RaceError{k.Name, before.describe(), now.describe()}
			}
		}
	}
	kept := &e.touches[u]
	if d.follows(kept[0].moment) && !d.follows(kept[1].moment) {
		kept[0] = kept[1]
	}
	kept[1] = now
	if u == write {
		e.released = nil
	}
	if in.Op == ir.Atomic || in.Op == ir.CompareSwap {
		d.current.heard = d.current.heard.union(e.released)
	}
	if u == atomicWrite {
		e.released = e.released.union(d.current.fenced)
	}
	return nil
}

// storeSameConstant looks at the code, since data that happen to be equal would hide a race.
func storeSameConstant(a, b *ir.Instr) bool {
	return a.Op == ir.Store && b.Op == ir.Store && a.Args[1].Op == ir.Const && a.Args[1] == b.Args[1]
}

func useOf(in *ir.Instr) use {
	switch {
	case in.Op == ir.Load:
		return read
	case in.Op == ir.Store:
		return write
	case in.Op == ir.CompareSwap && in.Args[1] == in.Args[2]:
		return atomicRead
	}
	return atomicWrite
}

func (t touch) describe() Access {
	size := t.in.Mem.ElemSize
	if t.in.Mem.Space != ir.Global {
		size = accessType(t.in).Size()
	}
	var names []string
	for s := t.strand; s.loop != nil; s = s.loop.parent {
		names = append(names, s.name())
	}
	return Access{t.in.Op, t.in.Mem.Name, t.index / size, strings.Join(names, " of "), t.in.Pos}
}

func (s *strand) name() string {
	switch region := s.loop.region; {
	case region == nil:
		return fmt.Sprint("block ", s.index[0])
	case region.Op == ir.Groups:
		return fmt.Sprint("group ", s.index[0])
	case len(region.Params) > 1:
		return fmt.Sprint("item ", s.index[:len(region.Params)])
	}
	return fmt.Sprint("item ", s.index[0])
}
