package openpmd

import (
	"context"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/internal/hdf5"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/deck"
)

// A memory is a store that keeps what a file would have: the tree, and each streamed dataset as float64.
type memory struct {
	root     *hdf5.Node
	datasets map[string][]float64
	// largest is the most values that came at once.
	largest int
}

func (m *memory) floats(values any) (all []float64) {
	for _, v := range reflect.ValueOf(values).Seq2() {
		all = append(all, v.Convert(reflect.TypeFor[float64]()).Float())
	}
	m.largest = max(m.largest, len(all))
	return all
}

// Put wants slabs of three axes.
func (m *memory) Put(path string, s hdf5.Slab, values any) error {
	if m.datasets[path] == nil {
		m.datasets[path] = slices.Repeat([]float64{math.NaN()}, int(s.Whole[0]*s.Whole[1]*s.Whole[2]))
	}
	for i, v := range m.floats(values) {
		z, y, x := uint64(i)/s.Size[2]/s.Size[1], uint64(i)/s.Size[2]%s.Size[1], uint64(i)%s.Size[2]
		m.datasets[path][((s.First[0]+z)*s.Whole[1]+s.First[1]+y)*s.Whole[2]+s.First[2]+x] = v
	}
	return nil
}

func (m *memory) Append(path string, values any) error {
	m.datasets[path] = append(m.datasets[path], m.floats(values)...)
	return nil
}

func (m *memory) Write(root *hdf5.Node) error {
	m.root = root
	return nil
}

// written returns the file of a deck's last step, from so many ranks along each axis. Means are over all steps.
func written(t *testing.T, text string, counts ...int) *memory {
	t.Helper()
	d, err := deck.Read("deck.toml", strings.NewReader(text), deck.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	for i := range d.Config.Species {
		d.Config.Species[i].IDs = true
	}
	o, m, ranks := d.OpenPMD, &memory{datasets: map[string][]float64{}}, 1
	for _, n := range counts {
		ranks *= n
	}
	err = comm.RunInProcess(t.Context(), ranks, func(ctx context.Context, c *comm.Comm) error {
		dev, err := acc.Default()
		if err != nil {
			return err
		}
		s, err := sim.New(ctx, dev, d.Config, sim.WithRanks(c, counts))
		if err != nil {
			return err
		}
		defer s.Close()
		series, err := NewSeries(ctx, s, d.Config, Contents{o.Meshes, o.Lattice, o.Average > 0, o.Species, o.ParticleStride})
		for err == nil && s.Step() < d.Steps {
			err = s.Advance(ctx, 1)
			series.Average()
		}
		if err != nil {
			return err
		}
		if c.Rank() != 0 {
			return series.write(ctx, nowhere{})
		}
		return series.write(ctx, m)
	})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// In large, a mesh has more samples than a piece, and the species more particles than a batch.
const large = `
grid = {cells = [70, 50, 84], cell_size = 1e-6, boundary = "periodic"}
time = {courant = 0.9, steps = 2}
numerics.shape = 1
output.openpmd = {period = 2, average = 2, fields = ["E", "rho"], lower = [1, 0, 3], stride = [1, 1, 2], particle_stride = 3}
species = [{name = "e", particle = "electron", density = "1e22 * (1 + x / 7e-5 + y / 1e-4 + z / 2e-4)", per_cell = 1, momentum_spread = [0.1, 0.1, 0.1]}]
`

func TestRanksStreamTheFileOfOneInPieces(t *testing.T) {
	one, many := written(t, large), written(t, large, 2, 1, 3)
	if len(one.datasets) != 16 || len(many.datasets) != 16 {
		t.Fatalf("there are %d and %d datasets", len(one.datasets), len(many.datasets))
	}
	for path, want := range one.datasets {
		got := many.datasets[path]
		if strings.Contains(path, "particles") {
			slices.Sort(got)
			slices.Sort(want)
		}
		tolerance := 1e-4 * max(slices.Max(want), -slices.Min(want))
		if strings.HasSuffix(path, "/id") {
			tolerance = 0
		}
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance }) {
			t.Errorf("%s differs, with %d values for %d", path, len(got), len(want))
		}
	}
	if mesh := len(one.datasets["data/2/meshes/E/x"]); mesh != 69*50*41 || many.largest >= mesh || len(one.datasets["data/2/particles/e/id"]) <= batch {
		t.Errorf("a mesh has %d values, and %d came at once", mesh, many.largest)
	}
	if !reflect.DeepEqual(one.root.Children, many.root.Children) {
		t.Error("the attributes differ")
	}
}
