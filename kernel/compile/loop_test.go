package compile_test

import (
	"iter"
	"testing"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

type stencil data

//nolint:intrange // each form of loop is under test
func (k stencil) Run(kernel.Block) {
	var w [4][4][4]int
	for z := range 4 {
		for y := range w[z] {
			for x := 0; x <= 3; x++ {
				w[z][y][x] = k.X[x]
				for n := 16; n > 0; n /= 2 {
					w[z][y][x] = w[z][y][x]*k.X[y+4*z] ^ n
				}
			}
		}
	}
	for i := range 64 {
		k.Y[i] = w[i%4][i/4%4][i/16]
	}
}

func TestShortConstantLoopsUnrollAndLeaveArraysInRegisters(t *testing.T) {
	code := agrees[stencil](t)
	wantOps(t, code, map[ir.Op]int{ir.For: 0, ir.Loop: 0})
	wantArrays(t, code)
}

type longLoops data

func (k longLoops) Run(kernel.Block) {
	for i := range 256 {
		k.Y[i] = i
	}
	for i := 200; i >= 0; i-- {
		k.Y[i] *= 3
	}
	for i := range 60 {
		for j := range 60 {
			k.Y[i] ^= k.X[j%32] << (j % 7)
		}
	}
}

func TestLongLoopsStayLoops(t *testing.T) {
	wantOps(t, agrees[longLoops](t), map[ir.Op]int{ir.For: 2, ir.Loop: 1})
}

type steadyLimits data

func (k steadyLimits) Run(kernel.Block) {
	for i := k.X[0]; i < k.X[1]+k.X[2]; i++ {
		k.Y[i] += i
	}
	for i := int32(1); i <= int32(k.X[3]&63); i += 1 {
		k.Y[i]++
	}
	k.Y[99] = 1
}

func TestCountedLoopsMayLoadTheirLimit(t *testing.T) {
	wantOps(t, agrees[steadyLimits](t), map[ir.Op]int{ir.For: 2, ir.Loop: 0})
}

type movingLimits data

//nolint:intrange // a range would evaluate each limit once
func (k movingLimits) Run(kernel.Block) {
	n := 12
	for i := 0; i < n; i++ {
		n -= k.X[i] & 1
		k.Y[0]++
	}
	for i := 0; i < 20; i++ {
		i += k.X[i] % 3
		k.Y[1] += i
	}
	k.Y[2] = 9
	for i := 0; i < k.Y[2]; i++ {
		k.Y[k.X[i]%2+2]--
	}
	for i := 0; i < 30-i; i++ {
		k.Y[4] += i
	}
	calls := 0
	limit := func() int { calls++; return k.X[5] }
	for i := 0; i < limit(); i++ {
		k.Y[5] += calls
	}
}

func TestLoopsThatOnlyLookCountedKeepGoMeaning(t *testing.T) { agrees[movingLimits](t) }

type shiftRegister data

func (k shiftRegister) Run(kernel.Block) {
	var a, b, c int
	weights, at := [3]int{2, 3, 5}, 1
	for _, x := range k.X {
		a, b, c = b, c, x
		weights[at] += a
		at = 2 - at // as it was
	}
	k.Y[0], k.Y[1] = weights[0], weights[1]
}

func TestLoopsCarryOnlyWhatChanges(t *testing.T) {
	code := agrees[shiftRegister](t)
	wantArrays(t, code)
	ir.Walk(code.Body, func(in *ir.Instr) {
		if in.Op == ir.For && len(in.Params) != 4 {
			t.Errorf("the loop has %d parameters, want the index, b, c and one weight\n%v", len(in.Params), code)
		}
	})
}

type ownVariables data

func (k ownVariables) Run(kernel.Block) {
	var pointers [6]*int
	for i := 0; i < 3; i++ { //nolint:intrange // the form under test
		pointers[i] = &i
	}
	for i := 5; i >= 3; i-- {
		pointers[i] = &i
	}
	for i, p := range pointers {
		k.Y[i] = *p
	}
}

func TestEachIterationHasItsOwnVariable(t *testing.T) { agrees[ownVariables](t) }

// noted yields the elements of x, and then writes how many it yielded.
func noted(x []int, count *int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		n := 0
		for i, v := range x {
			if n++; !yield(i, v) {
				break
			}
		}
		*count += n
	}
}

func firstPair(x []int, sum int, count *int) (int, int) {
rows:
	for i, u := range noted(x, count) {
		for j, v := range noted(x[i:], count) {
			switch {
			case v == 0:
				continue rows
			case u == 1 && v == 1:
				break rows
			case u+v == sum:
				return i, j
			}
		}
	}
	return -1, -1
}

type iterators data

func (k iterators) Run(kernel.Block) { k.Y[0], k.Y[1] = firstPair(k.X, 27, &k.Y[2]) }

func TestIteratorsFinishBeforeAJumpOutOfTheirLoop(t *testing.T) { agrees[iterators](t) }

func evens(b kernel.Block, n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range b.Threads(n / 2) {
			yield(2 * i)
		}
	}
}

type wrappedLoop data

func (k wrappedLoop) Run(b kernel.Block) {
	sum := 1
	for i := range evens(b, len(k.X)) {
		if k.X[i] > 12 {
			continue
		}
		sum += k.X[i]
	}
	k.Y[0] = sum
}

func TestAnIteratorMayWrapAParallelLoop(t *testing.T) {
	wantOps(t, agrees[wrappedLoop](t), map[ir.Op]int{ir.Threads: 1, ir.Accumulate: 1})
}

type reductions data

func (k reductions) Run(b kernel.Block) {
	var stats struct{ lo, hi, scale int }
	var byParity, spilled [2]int
	stats.lo, stats.scale = 99, 3
	seen, all := false, true
	for g := range b.Groups(4) {
		for i := range g.Lanes(8) {
			x := k.X[8*g.Index()+i] * stats.scale
			stats.lo, stats.hi = min(stats.lo, x), max(x, stats.hi)
			byParity[0] = byParity[0] + x&1 //nolint:gocritic // the spelling under test
			byParity[1] -= x
			spilled[0] += x
			spilled[x&1]++
			seen = seen || x == 0
			all = all && x < 45
		}
	}
	k.Y[0], k.Y[1], k.Y[2], k.Y[3], k.Y[4], k.Y[5] = stats.lo, stats.hi, byParity[0], byParity[1], spilled[0], spilled[1]
	if seen != all {
		k.Y[6] = 1
	}
}

func TestFieldsAndConstantElementsAreReductions(t *testing.T) {
	code := agrees[reductions](t)
	wantOps(t, code, map[ir.Op]int{ir.Accumulate: 6, ir.Update: 2})
	wantArrays(t, code, ir.Shared)
}

type provenIndices data

func (k provenIndices) Run(b kernel.Block) {
	var table [16]int
	for i := range b.Threads(len(table)) {
		table[i] = 7 * i
	}
	for i := range b.Elements(min(len(k.X), len(k.Y))) {
		k.Y[i] = table[k.X[i]&15]
	}
	for i := 1; i < len(k.Y)-1; i++ {
		k.Y[i] += k.Y[i-1] - k.Y[i+1]
	}
}

func TestProvenIndicesNeedNoCheck(t *testing.T) {
	wantOps(t, agrees[provenIndices](t), map[ir.Op]int{ir.Check: 0})
}

// summing stores or adds to one element something that follows from a reduction.
type summing struct {
	Case string `kernel:"const"`
	X, Y []float64
}

func (k summing) Run(b kernel.Block) {
	sum := 0.0
	for i := range b.Elements(len(k.X)) {
		sum += k.X[i]
	}
	switch k.Case {
	case "added":
		k.Y[0] += kernel.Log(sum)
	case "by block":
		k.Y[b.Index()] = kernel.Log(sum)
	case "stored":
		k.Y[0] = sum / 2
	case "chosen":
		y := 1.0
		if sum > 1 {
			y = k.X[0]
		}
		k.Y[0] = y
	case "through a call":
		k.Y[0] = kernel.Sin(sum)
	case "through a loop":
		y := 0.0
		for range k.X {
			y += sum
		}
		k.Y[0] = y
	case "through a reduction":
		y := 0.0
		for range b.Threads(len(k.X)) {
			y += sum
		}
		k.Y[0] = y
	}
}

func TestBlocksDoNotShareWorkWhoseResultEachWouldOverwrite(t *testing.T) {
	for name, want := range map[string]bool{
		"added": true, "by block": true,
		"stored": false, "chosen": false, "through a call": false, "through a loop": false, "through a reduction": false,
	} {
		if got := mustCompile(t, summing{Case: name}).Divisible(); got != want {
			t.Errorf("%s: Divisible = %t", name, got)
		}
	}
}
