package output

import (
	"context"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"

	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/output/picture"
)

// A painter draws a frame while the simulation goes on.
type painter struct {
	every
	background
	run  *run
	view view
	// newest has the paths of the last frame's pictures, within the run's folder.
	newest []string
}

func (r *run) openPictures(context.Context) (recorder, error) {
	return &painter{every: every(r.deck.PNGPeriod), run: r, view: newView(r.deck.Config)}, nil
}

func (p *painter) record(ctx context.Context, last bool) error {
	r := p.run
	if !p.due(r.sim.Step(), last) {
		return nil
	}
	f, err := p.view.capture(ctx, r.sim, r.deck.Config.Species)
	if err != nil || !r.root {
		return err
	}
	p.newest = nil
	for _, name := range slices.Sorted(maps.Keys(f.figures)) {
		p.newest = append(p.newest, filepath.Join(pictureDir, f.file(name)))
	}
	return p.start(func() error { return f.write(filepath.Join(r.dir, pictureDir)) })
}

// A view is the slice of the box that pictures show.
type view struct {
	along, across sim.Axis // horizontal and vertical
	// lasers holds the axes of the lasers' fields, the first laser's first.
	lasers []sim.Axis
	region sim.Region
}

// newView lays the axis of propagation horizontally. In a box of three axes it
// slices across the polarization, where the laser has no longitudinal field to hide the wake's.
func newView(c sim.Config) view {
	var v view
	if len(c.Lasers) > 0 {
		v.along = c.Lasers[0].Direction.Axis
	} else if c.Window != nil {
		v.along = c.Window.Direction.Axis
	}
	others := func(a sim.Axis) []sim.Axis {
		return slices.DeleteFunc([]sim.Axis{sim.X, sim.Y, sim.Z}, func(b sim.Axis) bool { return a == b })
	}
	for _, l := range c.Lasers {
		if l.Circular {
			l.Polarization = others(l.Direction.Axis)[1]
		} else if math.Abs(math.Tan(l.PolarizationAngle)) > 1 {
			l.Polarization = sim.X + sim.Y + sim.Z - l.Direction.Axis - l.Polarization
		}
		if !slices.Contains(v.lasers, l.Polarization) {
			v.lasers = append(v.lasers, l.Polarization)
		}
	}
	transverse := others(v.along)
	if len(c.Grid.Cells) == 3 && len(v.lasers) > 0 && v.lasers[0] == transverse[0] {
		slices.Reverse(transverse)
	}
	v.across, v.region = transverse[0], c.Grid.Middle(transverse[1])
	return v
}

// maxSamples is the most that a picture has along an axis, which is more than it has pixels.
const maxSamples = 2048

// sample returns a quantity in the slice, which in a box of two axes is all of it and may not fit on one rank.
// So cells are merged down to maxSamples: a density into its mean, and a field, whose mean would be 0, into its extreme.
func (v view) sample(ctx context.Context, s *sim.Simulation, q sim.Quantity) (*sim.Mesh, error) {
	lattice := sim.Lattice{Region: v.region, Stride: [3]int{1, 1, 1}}
	cells, m := lattice.Size(), new(sim.Mesh)
	_, density := q.(sim.NumberDensity)
	var merged [3]int
	return m, s.SamplePieces(ctx, q, lattice, func(first [3]int, piece *sim.Mesh) error {
		if m.Values == nil {
			for a, n := range cells {
				merged[a] = (n-1)/maxSamples + 1
				m.Size[a], m.Spacing[a] = (n-1)/merged[a]+1, float64(merged[a])*piece.Spacing[a]
				m.Origin[a] = piece.Origin[a] + (m.Spacing[a]-piece.Spacing[a])/2
			}
			m.Values = make([]float64, m.Size[sim.X]*m.Size[sim.Y]*m.Size[sim.Z])
		}
		for i, value := range piece.Values {
			index, count, stride := 0, 1, 1
			for a, n := range piece.Size {
				at := (first[a] + i%n) / merged[a]
				index, count = index+at*stride, count*min(merged[a], cells[a]-at*merged[a])
				i, stride = i/n, stride*m.Size[a]
			}
			if into := &m.Values[index]; density {
				*into += value / float64(count)
			} else if !(math.Abs(value) <= math.Abs(*into)) {
				*into = value
			}
		}
		return nil
	})
}

// figure returns a figure of one layer, with the mesh's values in it.
func (v view) figure(title string, layer picture.Layer, m *sim.Mesh) picture.Figure {
	axis := func(a sim.Axis) picture.Axis {
		from := m.Origin[a] - m.Spacing[a]/2
		return picture.Axis{Name: a.String(), Unit: "m", From: from, To: from + float64(m.Size[a])*m.Spacing[a], Samples: m.Size[a]}
	}
	layer.Values = make([]float64, 0, len(m.Values))
	var at [3]int
	for at[v.across] = range m.Size[v.across] {
		for at[v.along] = range m.Size[v.along] {
			layer.Values = append(layer.Values, m.At(at[sim.X], at[sim.Y], at[sim.Z]))
		}
	}
	return picture.Figure{Title: title, X: axis(v.along), Y: axis(v.across), Layers: []picture.Layer{layer}}
}

// A frame is the figures of one step, by the start of their file names.
type frame struct {
	step    int
	figures map[string]picture.Figure
}

// capture copies what a frame shows out of the simulation, which may then go on. The figures are empty but on rank 0.
func (v view) capture(ctx context.Context, s *sim.Simulation, species []sim.Species) (frame, error) {
	f := frame{s.Step(), map[string]picture.Figure{}}
	when := fmt.Sprintf(" at %s, step %d", picture.Quantity(s.Time(), "s"), s.Step())
	electric := func(a sim.Axis) sim.Component { return sim.Ex + sim.Component(a) }

	for i, axis := range append(slices.Clone(v.lasers), v.along) {
		m, err := v.sample(ctx, s, electric(axis))
		if err != nil {
			return frame{}, err
		}
		name, title := electric(axis).String(), "Laser field"
		if i == len(v.lasers) {
			title = "Longitudinal field"
		}
		f.figures[name] = v.figure(title+when, picture.Layer{Name: name, Unit: "V/m", Style: picture.Signed}, m)
	}
	for i, sp := range species {
		m, err := v.sample(ctx, s, sim.NumberDensity(sp.Name))
		if err != nil {
			return frame{}, err
		}
		density := v.figure("Density of "+sp.Name+when, picture.Layer{Name: "Density of " + sp.Name, Unit: "m⁻³", Style: picture.Density}, m)
		f.figures["density_"+sp.Name] = density
		if i == 0 && len(v.lasers) > 0 && density.Y.Samples > 1 {
			laser := magnitude(f.figures[electric(v.lasers[0]).String()].Layers[0])
			density.Title, density.Layers = "Laser and plasma"+when, []picture.Layer{density.Layers[0], laser}
			f.figures["overview"] = density
		}
	}
	return f, nil
}

func magnitude(field picture.Layer) picture.Layer {
	values := make([]float64, len(field.Values))
	for i, v := range field.Values {
		values[i] = math.Abs(v)
	}
	return picture.Layer{Name: "|" + field.Name + "|", Unit: field.Unit, Style: picture.Glow, Values: values}
}

func (f frame) file(name string) string { return fmt.Sprintf("%s_%06d.png", name, f.step) }

func (f frame) write(dir string) error {
	for name, figure := range f.figures {
		if err := writePNG(filepath.Join(dir, f.file(name)), figure); err != nil {
			return err
		}
	}
	return nil
}
