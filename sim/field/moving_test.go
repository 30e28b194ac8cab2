package field_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/sim/field"
	"github.com/guanaco-hpc/guanaco/sim/formula"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// A bunch is a charge with structure on every scale, which moves along an axis.
type bunch struct {
	cells   []int // negative between conductors
	courant [3]float64
	axis    int
	u       float64
}

var (
	cubic = [3]float64{0.5, 0.5, 0.5}
	lumpy = formula.MustParse("exp(-30 * (x-0.4)^2 - 9 * (y^2 + z^2)) + 0.5 * sin(1e9 * (x+2*y+3*z)^2)")
)

func (b bunch) grid(ranks [3]int, rank int) *grid.Grid {
	g := &grid.Grid{Dims: len(b.cells), Guard: 2, Cells: [3]int{1, 1, 1}, Periodic: [3]bool{true, true, true}, Courant: b.courant}
	for axis, n := range b.cells {
		g.Cells[axis], g.Periodic[axis], g.Mirrors[axis] = max(n, -n), n > 0, [2]bool{n < 0, n < 0}
		g.Size[axis] = 1 / float64(g.Cells[axis])
	}
	g.Split = grid.EvenSplit(g.Cells, ranks, rank)
	return g
}

// residual returns the largest error in Gauss's law for the bunch's field, whose charge is about 1.
// That field is a potential's, so it is right if this is small.
func (b bunch) residual(t *testing.T, ranks [3]int) (worst float64) {
	t.Helper()
	dev, err := acc.Default()
	if err != nil {
		t.Fatal(err)
	}
	err = comm.RunInProcess(t.Context(), ranks[0]*ranks[1]*ranks[2], func(_ context.Context, c *comm.Comm) error {
		r, g := device.NewRunner(dev, device.Options{Ranks: c}), b.grid(ranks, c.Rank())
		defer r.Close()
		s := field.NewSolver[float64](r, g, field.Yee)
		s.Set(field.Charge, lumpy, [3]float64{}, 1)
		s.AddMoving(b.axis, b.u)
		s.Refresh(field.E, 3)
		if g.Periodic == [3]bool{true, true, true} {
			var sum float64
			r.Fail(s.Pieces(field.Charge, func(_ grid.Box, values []float64) error {
				for _, v := range values {
					sum += v
				}
				return nil
			}))
			s.Set(field.Background, formula.Constant(1), [3]float64{}, -device.Broadcast(r, sum)/float64(g.Whole().Count()))
		}
		totals, err := s.Measure([3][]int{})
		if c.Rank() == 0 {
			worst = totals.Residual
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return worst
}

func (b bunch) check(t *testing.T, ranks [3]int) {
	t.Helper()
	got := b.residual(t, ranks)
	if t.Logf("%v on %v ranks: residual %.2g", b, ranks, got); !(got < 1e-9) {
		t.Error("want under 1e-9")
	}
}

var oneRank = [3]int{1, 1, 1}

// The number of cycles is fixed, and each sweeps every level as often, so the work goes as the levels' memory does.
func TestMovingFieldIsAsGoodOnMoreCellsForTheSameWorkOnEach(t *testing.T) {
	for _, u := range []float64{0, 30, 1e12} {
		before := math.Inf(1)
		for _, n := range []int{33, 101, 257} {
			b := bunch{[]int{n, -n}, cubic, 1, u}
			b.check(t, oneRank)
			each := float64(field.MovingBytes(b.grid(oneRank, 0), b.axis, u)) / float64(n*n)
			if each > before {
				t.Errorf("%v takes %.0f bytes a cell, and fewer cells take %.0f", b, each, before)
			}
			before = each
		}
	}
}

func TestMovingFieldIsRightAtAnySpeedInABoxThatIsPeriodicAcross(t *testing.T) {
	for _, u := range []float64{3, 1e3, 1e6, 1e9, -1e18} {
		bunch{[]int{13, -40, 10}, cubic, 1, u}.check(t, oneRank)
		bunch{[]int{50, 21}, cubic, 0, u}.check(t, [3]int{3, 2, 1})
	}
}

func TestMovingFieldIsRightInAnyBoxOnAnyRanks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 24 {
		b, ranks := bunch{axis: random.IntN(3), u: math.Pow(10, 7*random.Float64()*random.Float64()-1), courant: [3]float64{1, 1, 1}}, oneRank
		dims := 1 + random.IntN(3)
		for axis := range dims {
			n := 3 + random.IntN([...]int{1: 300, 2: 60, 3: 18}[dims])
			b.cells, b.courant[axis] = append(b.cells, n*(1-2*random.IntN(2))), math.Pow(30, -random.Float64()*random.Float64())
			ranks[axis] = 1 + random.IntN(min(max(n/grid.MinShare, 1), 6-dims))
		}
		t.Run(fmt.Sprint(b.cells), func(t *testing.T) { b.check(t, ranks) })
	}
}

func TestNoRankHoldsTheWholeBoxForAMovingField(t *testing.T) {
	for _, u := range []float64{0, 1e6} {
		b := bunch{[]int{512, -1024, 512}, cubic, 1, u}
		whole, share := field.MovingBytes(b.grid(oneRank, 0), b.axis, u), field.MovingBytes(b.grid([3]int{8, 16, 8}, 77), b.axis, u)
		if t.Logf("u = %g: %d bytes on one rank, %d on each of 1024", u, whole, share); share > whole/200 {
			t.Error("want at most 0.5 % of it")
		}
	}
}
