package diagnostic

import (
	"context"
	"fmt"
	"math"

	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/formula"
	"github.com/guanaco-hpc/guanaco/sim/particle"
)

// MaxBins is the most bins in a histogram.
const MaxBins = 1 << 22

// An Axis divides the values of a quantity into equal bins.
type Axis struct {
	Quantity formula.Formula
	Bins     int
	// Low and High are the ends, which both count. If they are equal, the particles' own are taken.
	Low, High float64
}

// Edge returns the lower end of a bin.
func (a Axis) Edge(bin int) float64 { return a.Low + (a.High-a.Low)*float64(bin)/float64(a.Bins) }

// A Histogram has the number of real particles in each bin, with the first axis running fastest.
type Histogram struct {
	// Axes has one bin along the second if there is only one.
	Axes    [2]Axis
	Weights []float64
}

// Histogram sorts the particles along one axis or two. It leaves out those for which a quantity is not finite.
// Weights are summed as integers, so in any order, and each is rounded to 2⁻⁶¹ of the total or less.
func (s Selection) Histogram(ctx context.Context, axes ...Axis) (Histogram, error) {
	h := Histogram{Axes: [2]Axis{1: {Bins: 1}}}
	copy(h.Axes[:], axes)
	x, y := h.Axes[0], h.Axes[1]
	if len(axes) > 2 || min(x.Bins, y.Bins) < 1 || x.Bins > MaxBins/y.Bins || !(x.Low <= x.High && y.Low <= y.High) {
		return Histogram{}, fmt.Errorf("a histogram has one or two axes that run upwards, and from 1 to %d bins", MaxBins)
	}
	points, blocks := plane{s.set, [2]formula.Formula{x.Quantity, y.Quantity}}, s.set.Cloud.Blocks()
	survey := bound{points, make([]extent, blocks)}
	if err := s.sim.Launch(ctx, blocks, survey); err != nil {
		return Histogram{}, err
	}
	all, err := combine(s.sim.Comm(), emptyExtent(), survey.Partial, (*extent).add)
	if err != nil {
		return Histogram{}, err
	}
	_, exponent := math.Frexp(all.Weight)
	k := tally{Plane: points, Scale: math.Ldexp(1, 62-exponent), Sums: make([]int64, x.Bins*y.Bins)}
	for i, seen := range []interval{all.X, all.Y} {
		a := &h.Axes[i]
		if a.Low == a.High {
			a.Low, a.High = seen.widened()
		}
		k.Ranges[i], k.Bins[i] = interval{a.Low, a.High}, int32(a.Bins)
	}
	if len(k.Sums) <= maxLocal {
		k.Local = len(k.Sums)
	}
	if err := s.sim.Launch(ctx, blocks, k); err != nil {
		return Histogram{}, err
	}
	if err := comm.AllReduce(s.sim.Comm(), comm.Sum, k.Sums); err != nil {
		return Histogram{}, err
	}
	for _, sum := range k.Sums {
		h.Weights = append(h.Weights, float64(sum)/k.Scale)
	}
	return h, nil
}

// A plane makes points of particles.
type plane struct {
	Set        set
	Quantities [2]formula.Formula `kernel:"const"`
}

func (p plane) each(b kernel.Block, visit func(x, y, weight float64)) {
	p.Set.each(b, func(item particle.Particle) {
		x, y := p.Set.value(p.Quantities[0], item), p.Set.value(p.Quantities[1], item)
		if kernel.Abs(x) <= math.MaxFloat64 && kernel.Abs(y) <= math.MaxFloat64 {
			visit(x, y, item.Weight)
		}
	})
}

type interval struct{ Low, High float64 }

func (i *interval) cover(low, high float64) {
	i.Low = min(i.Low, low)
	i.High = max(i.High, high)
}

// widened returns ends that differ, even if the interval has one value or none.
func (i interval) widened() (low, high float64) {
	switch {
	case i.Low < i.High:
		return i.Low, i.High
	case i.Low > i.High || i.Low == 0:
		return 0, 1
	}
	return i.Low - math.Abs(i.Low)/2, i.Low + math.Abs(i.Low)/2
}

// bin returns which of n holds a value of the interval.
func (i interval) bin(v float64, n int32) int32 {
	return min(int32((v-i.Low)*(float64(n)/(i.High-i.Low))), n-1)
}

// holds allows for a value that another kernel has rounded in another way.
func (i interval) holds(v float64) bool {
	rounding := 1e-12 * (i.High - i.Low)
	return v >= i.Low-rounding && v <= i.High+rounding
}

type extent struct {
	Weight float64
	X, Y   interval
}

func (e *extent) add(more extent) {
	e.Weight += more.Weight
	e.X.cover(more.X.Low, more.X.High)
	e.Y.cover(more.Y.Low, more.Y.High)
}

func emptyExtent() extent {
	none := interval{math.MaxFloat64, -math.MaxFloat64}
	return extent{X: none, Y: none}
}

// bound finds the extent of each block's points.
type bound struct {
	Plane   plane
	Partial []extent
}

func (k bound) Run(b kernel.Block) {
	e := emptyExtent()
	k.Plane.each(b, func(x, y, weight float64) {
		e.Weight += weight
		e.X.cover(x, x)
		e.Y.cover(y, y)
	})
	k.Partial[b.Index()] = e
}

// maxLocal is the most bins that a block sums in its own memory first. Few bins are crowded ones.
const maxLocal = 1024

// tally adds each point's weight, times Scale, to its bin.
type tally struct {
	Plane  plane
	Ranges [2]interval
	Bins   [2]int32
	Scale  float64
	Sums   []int64
	// Local is the number of bins, or 0 if there are more than maxLocal.
	Local int `kernel:"const"`
}

func (k tally) Run(b kernel.Block) {
	local := kernel.Local[int64](b, max(k.Local, 1))
	k.Plane.each(b, func(x, y, weight float64) {
		if !k.Ranges[0].holds(x) || !k.Ranges[1].holds(y) {
			return
		}
		bin, share := k.Ranges[0].bin(x, k.Bins[0])+k.Bins[0]*k.Ranges[1].bin(y, k.Bins[1]), int64(weight*k.Scale)
		if k.Local > 0 {
			local[bin] += share
		} else {
			kernel.AtomicAdd(&k.Sums[bin], share)
		}
	})
	for bin := range b.Threads(k.Local) {
		if local[bin] != 0 {
			kernel.AtomicAdd(&k.Sums[bin], local[bin])
		}
	}
}
