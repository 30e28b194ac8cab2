package field

import (
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// This file solves Poisson's equation on the nodes, with a weight for each axis
// and the potential 0 on each face that is not periodic.

// The parts of a level.
const (
	density = iota
	potential
	spare
	levelParts
)

const (
	// A cycle leaves about a tenth of the error, whatever the cells and the weights.
	cycles = 12
	// smoothings is the number of Jacobi steps that a cycle takes on each level. It is even.
	smoothings = 4
	// levelGuard is as far as [resample] reaches, and so the fewest cells that a rank may have of a divided axis.
	levelGuard = 2
)

// A level is the equation on one grid.
type level struct {
	*grid.Store[float64]
	runner  *device.Runner
	grid    *grid.Grid
	weights [3]float64 // of the second difference along each axis, and 0 along one of a single cell
	axis    int        // the one with the most weight
}

// A multigrid is levels that span one box. Each has half the cells of the one
// before, rounded up, along the axis on which that has the most weight. Smoothing
// leaves an error that is smooth along that axis, however the weights differ.
type multigrid []level

func newMultigrid(r *device.Runner, g grid.Grid, weights [3]float64) multigrid {
	g.Guard = levelGuard
	for axis, n := range g.Cells {
		if n == 1 {
			weights[axis] = 0
		}
	}
	axis := slices.Index(weights[:], slices.Max(weights[:]))
	m := multigrid{{grid.NewScratch[float64](r, "potential", &g, levelParts), r, &g, weights, axis}}
	if weights[axis] == 0 || !g.Periodic[axis] && g.Cells[axis] == 2 {
		return m
	}
	next := halved(g, axis)
	ratio := float64(next.Cells[axis]) / float64(g.Cells[axis])
	weights[axis] *= ratio * ratio
	return append(m, newMultigrid(r, next, weights)...)
}

// halved returns the next grid. If that leaves a rank too thin, every rank has all of it.
func halved(g grid.Grid, axis int) grid.Grid {
	g.Cells[axis], g.Split.Cuts[axis] = (g.Cells[axis]+1)/2, halves(g.Split.Cuts[axis])
	var start int
	for _, cut := range g.Split.Cuts[axis] {
		if cut < start+levelGuard || cut > g.Cells[axis]-levelGuard {
			g.Split = grid.Split{}
		}
		start = cut
	}
	return g
}

func halves(cuts []int) (half []int) {
	for _, cut := range cuts {
		half = append(half, (cut+1)/2)
	}
	return half
}

func (m multigrid) free() {
	for _, l := range m {
		l.Free()
	}
}

// solve finds the first level's potential from its density, less the mean if all faces are periodic.
func (m multigrid) solve() {
	if last := len(m) - 1; last > 0 && m[last].weights == [3]float64{} {
		m.separate()
		m = m[:last]
	}
	m[0].clear(potential)
	for range cycles {
		m[0].relax(spare, potential, 0, 1)
		m.improve(spare)
	}
}

// improve takes the first level's potential through one V-cycle, given the part that holds its residual.
func (m multigrid) improve(residual int) {
	if len(m) > 1 {
		m.restrict(residual)
		m[1].clear(potential)
		m[1:].improve(density)
		m[:2].prolong(potential, 1)
	}
	// The steps make the Chebyshev polynomial that is least on the eigenvalues of what the next level cannot hold.
	l := m[0]
	least, most := 2*l.weights[l.axis], 4*(l.weights[0]+l.weights[1]+l.weights[2])
	from, to := potential, spare
	for i := range smoothings {
		root := (most+least)/2 + (most-least)/2*math.Cos(math.Pi*(float64(i)+0.5)/smoothings)
		l.relax(to, from, 1, 1/root)
		from, to = to, from
	}
}

// separate moves to the last level the mean of the first one's density along
// some axes. The last has one cell along those, and the first one's along the others.
func (m multigrid) separate() {
	for i := range len(m) - 1 {
		m[i:].restrict(density)
	}
	m.prolong(density, -1)
}

// restrict makes the second level's density the local mean of a part of the first.
func (m multigrid) restrict(part int) {
	fine, coarse := m[0], m[1]
	fine.FillGuards(part, 1)
	coarse.clear(density)
	box, ratio := fine.unknowns(), m.ratio()
	box = box.Range(fine.axis, (box.Lo[fine.axis]+1)/2, (box.Hi[fine.axis]+1)/2)
	coarse.Launch(box, resample{
		From: fine.From(part), To: coarse.From(density), Box: box, Axis: fine.axis,
		Halves: 4, Before: 2, Taps: 4, Step: 1 / ratio, Slope: ratio, Gain: ratio,
	})
	if coarse.grid.Split.Ranks() != fine.grid.Split.Ranks() {
		first := coarse.Index(density, [3]int{})
		values := device.Download(coarse.runner, coarse.Data.Slice(first, first+coarse.Part))
		if coarse.runner.Wait() == nil {
			device.ReduceAll(coarse.runner, comm.Sum, values)
			device.Set(coarse.runner, coarse.Data, first, values)
		}
	}
}

// prolong adds gain times a part of the last level to that of the first, by way of those between.
func (m multigrid) prolong(part int, gain float64) {
	fine, coarse := m[0], m[1]
	if len(m) > 2 {
		coarse.clear(part)
		m[1:].prolong(part, 1)
	}
	coarse.FillGuards(part, 1)
	fine.Launch(fine.unknowns(), resample{
		From: coarse.From(part), To: fine.From(part), Box: fine.unknowns(), Axis: fine.axis,
		Halves: 1, Taps: 2, Step: m.ratio(), Slope: 1, Gain: gain,
	})
}

// ratio returns the cells of the second level over those of the first.
func (m multigrid) ratio() float64 {
	return float64(m[1].grid.Cells[m[0].axis]) / float64(m[0].grid.Cells[m[0].axis])
}

// unknowns returns this rank's nodes, but for those in a face that is not periodic.
func (l level) unknowns() grid.Box {
	box := l.grid.Own()
	for axis := range l.grid.Dims {
		if !l.grid.Periodic[axis] {
			box.Lo[axis] = max(box.Lo[axis], 1)
		}
	}
	return box
}

func (l level) clear(part int) { l.Clear(part, 1, l.Padded()) }

// relax makes one part keep times the potential in another, plus step times its residual.
func (l level) relax(to, from int, keep, step float64) {
	l.FillGuards(from, 1)
	l.Launch(l.unknowns(), relax{l.grid.Dims, l.Array, to, from, l.unknowns(), l.weights, keep, step})
}

type relax struct {
	Dims       int `kernel:"const"`
	Level      grid.Array[float64]
	To, From   int
	Box        grid.Box
	Weights    [3]float64
	Keep, Step float64
}

func (k relax) Run(b kernel.Block) {
	data := k.Level.Data.In(b)
	for at := range b.Elements3(k.Box.Bounds()) {
		node := grid.Cell(at)
		i, residual := k.Level.Index(k.From, node), data[k.Level.Index(density, node)]
		for axis := range k.Dims {
			next := k.Level.Stride(axis)
			residual += k.Weights[axis] * (data[i-next] - data[i] + (data[i+next] - data[i]))
		}
		data[k.Level.Index(k.To, node)] = k.Keep*data[i] + k.Step*residual
	}
}

// resample adds to each node those around it on a level with other cells along Axis.
type resample struct {
	From, To grid.Array[float64]
	Box      grid.Box
	Axis     int
	// Node n takes so many Taps, from node n×Halves/2 - Before.
	Halves, Before, Taps int
	// It lies at n×Step among them. A tap's weight is Gain there, and falls by Slope of that for each cell.
	Step, Slope, Gain float64
}

func (k resample) Run(b kernel.Block) {
	from, to, stride := k.From.Data.In(b), k.To.Data.In(b), k.From.Stride(k.Axis)
	for at := range b.Elements3(k.Box.Bounds()) {
		node := grid.Cell(at)
		n := node[k.Axis]
		first := n*k.Halves>>1 - k.Before
		i, distance := k.From.Index(0, node)+(first-n)*stride, float64(first)-float64(n)*k.Step
		var sum float64
		for tap := range k.Taps {
			sum += max(1-k.Slope*math.Abs(distance+float64(tap)), 0) * from[i+tap*stride]
		}
		grid.Accumulate(&to[k.To.Index(0, node)], k.Gain*sum)
	}
}
