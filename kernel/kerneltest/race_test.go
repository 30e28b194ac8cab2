package kerneltest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/kerneltest"
)

// racy has one race in each case, between the lines that carry the case's name.
type racy struct {
	Case    string `kernel:"const"`
	X, Y, N []int
}

func (k racy) Run(b kernel.Block) {
	var tile [16]int
	switch k.Case {
	case "neighbour":
		for i := range b.Elements(8) {
			x := k.X[i+1] // neighbour
			k.X[i] = x    // neighbour
		}
	case "blocks":
		k.X[2] = b.Index() // blocks
	case "barrier":
		for i := range b.Elements(8) {
			k.X[i] = 1 // barrier
		}
		for i := range b.Elements(8) {
			k.Y[i] = k.X[i+1] // barrier
		}
	case "tile":
		for i := range b.Threads(8) {
			tile[i] = k.X[i]                 // tile
			k.Y[b.Index()*8+i] = tile[7-i&7] // tile
		}
	case "groups":
		for g := range b.Groups(2) {
			for i := range g.Lanes(4) {
				tile[i+3*g.Index()] = i // groups
			}
		}
		k.Y[b.Index()] = tile[k.N[0]]
	case "lanes":
		for g := range b.Groups(2) {
			var row [16]int
			for i := range g.Lanes(4) {
				row[i/2] = i // lanes
			}
			k.Y[2*b.Index()+g.Index()] = row[k.N[0]]
		}
	case "atomic":
		for i := range b.Elements(8) {
			k.Y[i] = k.N[0]              // atomic
			kernel.AtomicAdd(&k.N[0], 1) // atomic
		}
	case "distinct": // the rows overlap, since their pitch is too short
		for at := range b.Elements2(kernel.Index2{}, kernel.Index2{X: 4, Y: 4}) {
			k.X[at.Y*len(k.N)+at.X]++ // distinct
		}
	case "overlap":
		for i := range b.Elements(8) {
			k.Y[i] = k.X[i] + 1 // overlap
		}
	}
}

func TestRacesAreReportedWithMemoryIndexAndBothLines(t *testing.T) {
	text, err := source.ReadFile("race_test.go")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"neighbour": "X[1] is read by item 0 of block 0 at %s, and X[1] is written by item 1 of block 0 at %s",
		"blocks":    "X[2] is written by block 0 at %s, and X[2] is written by block 1 at %s",
		"tile":      "tile[4] is read by item 3 of block 0 at %[2]s, and tile[4] is written by item 4 of block 0 at %[1]s",
		"barrier":   "X[4] is read by item 3 of block 0 at %[2]s, and X[4] is written by item 4 of block 1 at %[1]s",
		"groups":    "tile[3] is written by item 3 of group 0 of block 0 at %s, and tile[3] is written by item 0 of group 1 of block 0 at %s",
		"lanes":     "row[0] is written by item 0 of group 0 of block 0 at %s, and row[0] is written by item 1 of group 0 of block 0 at %s",
		"atomic":    "N[0] is accessed atomically by item 0 of block 0 at %[2]s, and N[0] is read by item 1 of block 0 at %[1]s",
		"distinct":  "X[3] is written by item [3 0] of block 0 at %s, and X[3] is read by item [0 1] of block 0 at %s",
		"overlap":   "Y[0] is written by item 0 of block 0 at %s, and X[1] is read by item 1 of block 0 at %s",
	} {
		t.Run(name, func(t *testing.T) {
			var lines []string
			for i, line := range strings.Split(string(text), "\n") {
				if strings.HasSuffix(line, "// "+name) {
					lines = append(lines, fmt.Sprint("race_test.go:", i+1))
				}
			}
			k := racy{name, make([]int, 32), make([]int, 32), make([]int, 3)}
			if name == "overlap" {
				k.Y = k.X[1:]
			}
			wantFailure(t, func(t testing.TB) { kerneltest.Blocks(t, 2, k) },
				"kernel kerneltest_test.racy: race: "+fmt.Sprintf(want, lines[0], lines[len(lines)-1]))
		})
	}
}

// orderly shares memory in the ways that the language allows.
type orderly struct{ X, Bins, Y []int }

func (k orderly) Run(b kernel.Block) {
	var tile [16]int
	for i := range b.Threads(16) {
		tile[i] = k.X[i]
		k.Bins[k.X[i]]++
		k.Bins[2] = 1
		kernel.AtomicAdd(&k.Bins[0], 1)
	}
	for g := range b.Groups(2) {
		var row [16]int
		for i := range g.Lanes(16) {
			row[i] = tile[15-i]
		}
		for i := range g.Lanes(8) {
			k.Y[16*b.Index()+8*g.Index()+i] = row[2*i]
		}
	}
}

func TestBarriersUpdatesAndAtomicsAreNoRaces(t *testing.T) {
	k := orderly{make([]int, 16), make([]int, 3), make([]int, 48)}
	k.X[15] = 1
	if kerneltest.Blocks(t, 3, k); k.Bins[0] != 3*31 || k.Y[32] != 1 {
		t.Errorf("the results are %v", k)
	}
}

// lastBlock has the block that finishes last add up what all have written.
type lastBlock struct {
	Release, Acquire, InItems, Late bool `kernel:"const"`
	Parts, Done, Sum                []int
}

func (k lastBlock) Run(b kernel.Block) {
	for i := range b.Threads(4) {
		k.Parts[4*b.Index()+i] = i
		if k.InItems {
			kernel.Fence()
		}
	}
	if k.Release {
		kernel.Fence()
	}
	if k.Late {
		k.Parts[4*b.Index()+1] = 7
	}
	if kernel.AtomicAdd(&k.Done[0], 1) == b.Count()-1 {
		if k.Acquire {
			kernel.Fence()
		}
		sum := 0
		for i := range b.Threads(len(k.Parts)) {
			sum += k.Parts[i]
		}
		k.Sum[0] = sum
	}
}

func TestBlocksAreOrderedOnlyByAFenceOnEachSide(t *testing.T) {
	for _, c := range []struct {
		k    lastBlock
		race string
	}{
		{lastBlock{Release: true, Acquire: true}, ""},
		{lastBlock{InItems: true, Acquire: true}, ""},
		{lastBlock{Release: true}, "Parts[0] is written by item 0 of block 0"},
		{lastBlock{Acquire: true}, "Parts[0] is written by item 0 of block 0"},
		{lastBlock{Release: true, Acquire: true, Late: true}, "Parts[1] is written by block 0"},
	} {
		c.k.Parts, c.k.Done, c.k.Sum = make([]int, 12), make([]int, 1), make([]int, 1)
		if c.race != "" {
			wantFailure(t, func(t testing.TB) { kerneltest.Blocks(t, 3, c.k) }, c.race)
		} else if kerneltest.Blocks(t, 3, c.k); c.k.Sum[0] != 18 {
			t.Errorf("the sum is %d, want 18", c.k.Sum[0])
		}
	}
}

// crowded has updates that meet on one element, though each index looks like an item's own.
type crowded struct {
	Case  string `kernel:"const"`
	Pitch int
	X, Y  []int
}

func (k crowded) Run(b kernel.Block) {
	switch k.Case {
	case "two views of one memory":
		for i := range b.Elements(len(k.Y)) {
			k.X[i]++
			k.Y[i] += 2
		}
	case "a sum of two axes for a row":
		for at := range b.Elements3(kernel.Index3{}, kernel.Index3{X: 4, Y: 3, Z: 3}) {
			k.X[(at.Y+at.Z)*k.Pitch+at.X]++
		}
	}
}

func TestNoUpdateIsLostWhereIndicesOnlyLookDistinct(t *testing.T) {
	for name, want := range map[string]int{"two views of one memory": 3, "a sum of two axes for a row": 2} {
		t.Run(name, func(t *testing.T) {
			x := make([]int, 40)
			if kerneltest.Over(t, len(x), crowded{name, 4, x, x[1:]}); x[5] != want {
				t.Errorf("x[5] is %d, want %d", x[5], want)
			}
		})
	}
}
