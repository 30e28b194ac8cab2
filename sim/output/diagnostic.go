package output

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/checkpoint"
	"github.com/guanaco-hpc/guanaco/sim/deck"
	"github.com/guanaco-hpc/guanaco/sim/diagnostic"
	"github.com/guanaco-hpc/guanaco/sim/particle"
)

var (
	particleColumns = []string{"x", "y", "z", "ux", "uy", "uz", "energy", "weight", "charge"}
	fieldColumns    = []string{"Ex", "Ey", "Ez", "Bx", "By", "Bz"}
)

// diagnosticNamed reports whether a file of the diagnostics' folder is one that a run writes.
func diagnosticNamed(name string) bool {
	ext := filepath.Ext(name)
	return (ext == ".csv" || ext == ".png") && slices.ContainsFunc(deck.Kinds(), func(kind deck.Kind) bool { return strings.HasPrefix(name, string(kind)+"_") })
}

// An instrument writes the CSV file of one diagnostic. Its rows start with the step and the time.
type instrument struct {
	deck.Diagnostic
	run  *run
	file io.Writer
	// rows are those that the file does not have yet.
	rows bytes.Buffer
	// measure adds the rows of the present step.
	measure func(ctx context.Context) error
	// measured is the last step that measure has seen, and histogram the last that it made.
	measured  int
	histogram *diagnostic.Histogram
	gate      *particle.Gate
	tracks    diagnostic.Tracks
}

// path returns that of the instrument's files in the run's folder, without an extension.
func (in *instrument) path() string {
	return filepath.Join(diagnosticDir, string(in.Kind)+"_"+in.Name)
}

func (r *run) openInstrument(d deck.Diagnostic) (recorder, error) {
	in := &instrument{Diagnostic: d, run: r, measured: -1}
	var columns []string
	var err error
	switch d.Kind {
	case deck.Spectrum:
		in.measure, columns = in.bins, []string{"low", "high", "weight"}
	case deck.PhaseSpace:
		in.measure, columns = in.bins, []string{"low_1", "high_1", "low_2", "high_2", "weight"}
	case deck.ChargeStates:
		in.measure = in.bins
		for state := range d.Axes[0].Bins {
			columns = append(columns, fmt.Sprint("state_", state))
		}
	case deck.Beam:
		in.measure, columns = in.beam, []string{"count", "weight", "charge"}
		for _, name := range particleColumns[:7] {
			columns = append(columns, name+"_mean", name+"_rms")
		}
		columns = append(columns, "emittance_x", "emittance_y", "emittance_z")
	case deck.Probe:
		in.measure, columns = in.probe, slices.Concat(particleColumns[:3], fieldColumns)
	case deck.Tracks:
		in.measure, columns = in.follow, slices.Concat([]string{"id"}, particleColumns, fieldColumns)
		err = r.sim.Keep("tracks "+d.Name, checkpoint.Value(&in.tracks))
	case deck.Plane:
		in.measure, columns = in.passages, particleColumns
		in.gate, err = r.sim.WatchPlane(in.species().Name, d.Axis, d.Position[d.Axis])
	case deck.Exits:
		in.measure, columns = in.passages, particleColumns
		in.gate, err = r.sim.WatchExits(in.species().Name)
	}
	if in.gate != nil {
		r.gated = append(r.gated, in)
	}
	if err == nil {
		in.file, err = r.table(in.path()+".csv", append([]string{"step", "time"}, columns...))
	}
	return in, err
}

func (in *instrument) species() sim.Species { return in.run.deck.Config.Species[in.Species] }

func (in *instrument) next(step int) int {
	if in.gate != nil {
		return step + 1 // a gate holds one step's particles
	}
	return every(in.Period).next(step)
}

// maxPending bounds the bytes of rows that wait for the end of a period.
const maxPending = 1 << 20

func (in *instrument) record(ctx context.Context, last bool) error {
	due := every(in.Period).due(in.run.sim.Step(), last)
	if due || in.gate != nil {
		if err := in.once(ctx); err != nil {
			return err
		}
	}
	if due || in.rows.Len() > maxPending {
		return in.flush()
	}
	return nil
}

func (in *instrument) flush() error {
	_, err := in.rows.WriteTo(in.file)
	return err
}

func (in *instrument) once(ctx context.Context) error {
	if in.measured == in.run.sim.Step() {
		return nil
	}
	in.measured = in.run.sim.Step()
	return in.measure(ctx)
}

// row adds one, with whole numbers after the time and then the others.
func (in *instrument) row(whole []uint64, values ...float64) {
	line := strconv.AppendInt(in.rows.AvailableBuffer(), int64(in.measured), 10)
	line = strconv.AppendFloat(append(line, ','), in.run.sim.Time(), 'g', -1, 64)
	for _, n := range whole {
		line = strconv.AppendUint(append(line, ','), n, 10)
	}
	for _, v := range values {
		line = strconv.AppendFloat(append(line, ','), v, 'g', -1, 64)
	}
	in.rows.Write(append(line, '\n'))
}

// selection returns the particles that pass the filter, of the gate if there is one and else of the species.
func (in *instrument) selection() (diagnostic.Selection, error) {
	s := in.run.sim
	cloud, err := s.Cloud(in.species().Name)
	if in.gate != nil {
		cloud = in.gate.Passed()
	}
	return diagnostic.Select(s, in.species(), cloud, in.Filter), err
}

func (in *instrument) bins(ctx context.Context) error {
	selection, err := in.selection()
	if err != nil {
		return err
	}
	h, err := selection.Histogram(ctx, in.Axes...)
	if err != nil || !in.run.root {
		return err
	}
	if in.histogram = &h; in.Kind == deck.ChargeStates {
		in.row(nil, h.Weights...)
		return nil
	}
	x, y := h.Axes[0], h.Axes[1]
	for bin, weight := range h.Weights {
		if i, j := bin%x.Bins, bin/x.Bins; in.Kind == deck.Spectrum {
			in.row(nil, x.Edge(i), x.Edge(i+1), weight)
		} else if weight > 0 {
			in.row(nil, x.Edge(i), x.Edge(i+1), y.Edge(j), y.Edge(j+1), weight)
		}
	}
	return nil
}

func (in *instrument) beam(ctx context.Context) error {
	selection, err := in.selection()
	if err != nil {
		return err
	}
	b, err := selection.Beam(ctx)
	if err != nil {
		return err
	}
	var moments []float64
	for _, s := range slices.Concat(b.Position[:], b.Momentum[:], []diagnostic.Spread{b.Energy}) {
		moments = append(moments, s.Mean, s.RMS)
	}
	if moments = append(moments, b.Emittance[:]...); b.Weight == 0 {
		moments = slices.Repeat([]float64{math.NaN()}, len(moments))
	}
	in.row([]uint64{uint64(b.Count)}, append([]float64{b.Weight, b.Charge}, moments...)...)
	return nil
}

func (in *instrument) probe(ctx context.Context) error {
	s, grid, place := in.run.sim, in.run.deck.Config.Grid, in.Position
	if in.Moving {
		corner, _ := s.Bounds(grid.Whole())
		for axis, start := range grid.Corner() {
			place[axis] += corner[axis] - start
		}
	}
	readings, err := diagnostic.Fields(ctx, s, [][3]float64{place})
	for _, r := range readings {
		if r.Inside {
			in.row(nil, slices.Concat(place[:], r.E[:], r.B[:])...)
		}
	}
	return err
}

func (in *instrument) follow(ctx context.Context) error {
	selection, err := in.selection()
	if err != nil {
		return err
	}
	particles, err := in.tracks.Follow(ctx, selection, in.Count)
	if err != nil {
		return err
	}
	var places [][3]float64
	for _, p := range particles {
		places = append(places, p.Position)
	}
	readings, err := diagnostic.Fields(ctx, in.run.sim, places)
	if err != nil {
		return err
	}
	for i, p := range particles {
		in.row([]uint64{p.ID}, slices.Concat(in.describe(p), readings[i].E[:], readings[i].B[:])...)
	}
	return nil
}

func (in *instrument) passages(ctx context.Context) error {
	selection, err := in.selection()
	if err != nil {
		return err
	}
	particles, err := selection.Particles(ctx)
	for _, p := range particles {
		in.row(nil, in.describe(p)...)
	}
	return err
}

// describe returns the values of particleColumns.
func (in *instrument) describe(p particle.Particle) []float64 {
	return slices.Concat(p.Position[:], p.Momentum[:], []float64{diagnostic.Energy(in.species(), p), p.Weight, p.Charge})
}
