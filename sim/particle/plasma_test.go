package particle

import (
	"fmt"
	"slices"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/formula"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

var (
	cpu = acc.Properties{Kind: acc.CPU, GroupWidth: 16}
	gpu = acc.Properties{Kind: acc.GPU, GroupWidth: 32, SharedBytes: 48 << 10}
)

// A bench is three hot species in a periodic box. Their current piles up in E, which acts back on them.
type bench struct {
	*Plasma[float32]
	t      *testing.T
	fields *grid.Store[float32]
}

// newBench lays the box out for a device like the given one, and runs it on serial.
func newBench(t *testing.T, like acc.Properties) bench {
	dev, err := acc.Open("serial", 0, acc.Config{})
	if err != nil {
		t.Fatal(err)
	}
	r := device.NewRunner(dev, device.Options{})
	t.Cleanup(func() { r.Close(); dev.Close() })
	g := &grid.Grid{Dims: 3, Guard: 2, Cells: [3]int{20, 17, 9}, Periodic: [3]bool{true, true, true}, Size: [3]float64{1, 1, 1}, Courant: [3]float64{0.5, 0.5, 0.5}}
	var species []Species
	for i := range uint32(3) {
		source := Source{Density: formula.Constant(1e-3), DensityUnit: 1, PerCell: 4, Spread: [3]float64{2, 2, 2}, Stream: i, SiteStream: i}
		species = append(species, Species{Name: fmt.Sprint(i), Charge: -1, Mass: 1, Source: source})
	}
	b := bench{newPlasma[float32](r, g, newLayout(g, Methods{Order: 2}, 4, like), species), t, grid.NewScratch[float32](r, "fields", g, 6)}
	b.must(b.Load(g.Whole()))
	return b
}

func (b bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// run takes six steps and returns Ey.
func (b bench) run() (ey []float32) {
	for range 6 {
		b.must(b.Step(b.fields.Array, false))
		b.TakeCurrent(b.fields.Array, [3]kernel.View[float32]{})
		b.fields.FillGuards(0, 3)
	}
	b.Agree()
	b.must(b.fields.Pieces(1, func(_ grid.Box, values []float32) error { ey = append(ey, values...); return nil }))
	return ey
}

func TestRunningOutOfPagesChangesNothing(t *testing.T) {
	tight, roomy := newBench(t, cpu), newBench(t, cpu)
	for i := range roomy.stores {
		roomy.grow(i, 10*roomy.stores[i].Links.Len())
	}
	// Leave the middle species without a free page.
	s := tight.stores[1]
	statuses := device.Download(tight.runner, tight.statuses)
	tight.must(tight.runner.Wait())
	statuses[1].Free = 0
	tight.statuses = device.Upload(tight.runner, "statuses", statuses)
	for i := range tight.stores {
		tight.stores[i].Statuses = tight.statuses
	}
	if !slices.Equal(tight.run(), roomy.run()) || tight.Pushed != roomy.Pushed {
		t.Error("the run that ran out has another result")
	}
	if tight.stores[1].Links.Len() == s.Links.Len() {
		t.Error("the pool never grew")
	}
}

func TestEveryPageIsFreeOrInUseExactlyOnce(t *testing.T) {
	for _, like := range []acc.Properties{cpu, gpu} {
		b := newBench(t, like)
		b.run()
		r, s := b.runner, b.stores[0]
		bins, outboxes := device.Download(r, s.Bins), device.Download(r, s.Outboxes)
		links, stack, statuses := device.Download(r, s.Links), device.Download(r, s.Stack), device.Download(r, s.Statuses)
		b.must(r.Wait())
		pages := stack[:statuses[0].Free]
		for _, c := range append(bins, outboxes...) {
			before := len(pages)
			for page := c.Head; page != 0; page = links[page] {
				pages = append(pages, page)
			}
			if got := len(pages) - before; got != ceilDiv(int(c.Count), s.Format.Page) {
				t.Fatalf("%+v has %d pages", c, got)
			}
		}
		slices.Sort(pages)
		if n := len(pages); n != len(links)-1 || len(slices.Compact(pages)) != n {
			t.Errorf("%d pages are accounted for, of %d, or one of them twice", n, len(links)-1)
		}
	}
}

func TestLayoutOfAGPUGivesTheSameCurrent(t *testing.T) {
	want := newBench(t, cpu).run()
	for i, got := range newBench(t, gpu).run() {
		if !(kernel.Abs(got-want[i]) <= 1e-5*slices.Max(want)) {
			t.Fatalf("node %d has %g, want %g", i, got, want[i])
		}
	}
}
