package output

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/guanaco-hpc/guanaco/sim/deck"
	"github.com/guanaco-hpc/guanaco/sim/internal/durable"
	"github.com/guanaco-hpc/guanaco/sim/output/picture"
)

// A drawing is a picture or a chart.
type drawing interface{ WritePNG(w io.Writer) error }

func writePNG(path string, d drawing) error {
	if err := durable.Write(path, d.WritePNG); err != nil {
		return fmt.Errorf("drawing %s: %w", filepath.Base(path), err)
	}
	return nil
}

// A plotter is a recorder that has plots when the run is over, by their paths
// in its folder. What spans steps comes from the files, which outlast a restart.
type plotter interface {
	plots() (map[string]drawing, error)
}

// The most that a plot shows of a file.
const (
	maxPlottedRows   = 8192
	maxPlottedTracks = 16
)

// columns are those of a CSV file, by heading.
type columns map[string][]float64

// readColumns reads the rows of a file that keep allows, or every so many of them if they are too many to plot.
func readColumns(path string, keep func(row []string) bool) (columns, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader := csv.NewReader(file)
	header, err := reader.Read()
	var rows [][]string
	for n, stride := 0, 1; err == nil; {
		var row []string
		if row, err = reader.Read(); err != nil || keep != nil && !keep(row) {
			continue
		}
		if n%stride == 0 {
			rows = append(rows, row)
		}
		if n++; len(rows) > maxPlottedRows {
			for i := 0; i < len(rows); i += 2 {
				rows[i/2] = rows[i]
			}
			rows, stride = rows[:(len(rows)+1)/2], 2*stride
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	c := columns{}
	for _, row := range rows {
		for i, text := range row {
			v, err := strconv.ParseFloat(text, 64)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			c[header[i]] = append(c[header[i]], v)
		}
	}
	return c, nil
}

// history returns a chart of columns against time. The legend has their names without the prefix.
func (c columns) history(title string, y picture.Axis, prefix string, names ...string) picture.Chart {
	chart := picture.Chart{Title: title, X: picture.Axis{Name: "Time", Unit: "s"}, Y: y}
	for _, name := range names {
		chart.Curves = append(chart.Curves, picture.Curve{Name: name, X: c["time"], Y: c[prefix+name]})
	}
	if len(names) == 1 && prefix == "" {
		chart.Curves[0].Name = ""
	}
	return chart
}

// extensive returns the end of the unit of what a box holds, which with fewer than three axes is per length or per area.
func extensive(d *deck.Deck) string {
	return [...]string{1: "/m²", 2: "/m", 3: ""}[len(d.Config.Grid.Cells)]
}

// countUnit is [extensive] for a number of particles.
func countUnit(d *deck.Deck) string {
	return [...]string{1: "m⁻²", 2: "m⁻¹", 3: ""}[len(d.Config.Grid.Cells)]
}

func (t energyTable) plots() (map[string]drawing, error) {
	if t.every == 0 {
		return nil, nil
	}
	c, err := readColumns(filepath.Join(t.run.dir, energyFile), nil)
	if err != nil {
		return nil, err
	}
	names := []string{"electric", "magnetic"}
	for _, s := range t.run.deck.Config.Species {
		names = append(names, s.Name+"_kinetic")
	}
	c["total"] = make([]float64, len(c["time"]))
	for _, name := range names {
		for i, v := range c[name] {
			c["total"][i] += v
		}
	}
	chart := c.history("Energies", picture.Axis{Name: "Energy", Unit: "J" + extensive(t.run.deck)}, "", append(names, "total")...)
	chart.Zero = true
	return map[string]drawing{energyPlot: chart}, nil
}

func (in *instrument) plots() (map[string]drawing, error) {
	d, file := in.run.deck, in.path()+".png"
	if in.Kind == deck.Spectrum || in.Kind == deck.PhaseSpace {
		if in.histogram == nil {
			return nil, nil
		}
		return map[string]drawing{file: in.plotHistogram()}, nil
	}
	var keep func(row []string) bool
	var ids []string
	if in.Kind == deck.Tracks {
		keep = func(row []string) bool {
			if id := row[2]; len(ids) < maxPlottedTracks && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
			// A float64 cannot tell all IDs apart, so each gets a small number.
			number := slices.Index(ids, row[2])
			row[2] = strconv.Itoa(number)
			return number >= 0
		}
	}
	c, err := readColumns(filepath.Join(in.run.dir, in.path()+".csv"), keep)
	if err != nil {
		return nil, err
	}
	energy := picture.Axis{Name: "Kinetic energy", Unit: "eV"}
	var chart picture.Chart
	switch in.Kind {
	case deck.ChargeStates:
		var states []string
		for state := range in.Axes[0].Bins {
			if slices.ContainsFunc(c[fmt.Sprint("state_", state)], func(w float64) bool { return w > 0 }) {
				states = append(states, strconv.Itoa(state))
			}
		}
		chart = c.history("Charge states: "+in.Name, picture.Axis{Name: "Ions", Unit: countUnit(d)}, "state_", states...)
	case deck.Beam:
		axes := particleColumns[:len(d.Config.Grid.Cells)]
		// A name has no dot, so this is no other beam's file.
		return map[string]drawing{
			file:                         c.history("Beam charge: "+in.Name, picture.Axis{Name: "Charge", Unit: "C" + extensive(d)}, "", "charge"),
			in.path() + ".emittance.png": c.history("Beam emittance: "+in.Name, picture.Axis{Name: "Normalised emittance", Unit: "m"}, "emittance_", axes...),
		}, nil
	case deck.Probe:
		chart = c.history("Probe: "+in.Name, picture.Axis{Name: "Electric field", Unit: "V/m"}, "", fieldColumns[:3]...)
	case deck.Tracks:
		chart = c.history("Tracks: "+in.Name, energy, "")
		for id := range ids {
			var track picture.Curve
			for i, other := range c["id"] {
				if int(other) == id {
					track.X, track.Y = append(track.X, c["time"][i]), append(track.Y, c["energy"][i])
				}
			}
			chart.Curves = append(chart.Curves, track)
		}
	case deck.Plane:
		chart = c.history(fmt.Sprintf("Crossing %v = %s: %s", in.Axis, picture.Quantity(in.Position[in.Axis], "m"), in.Name), energy, "", "energy")
	default:
		chart = c.history("Leaving the box: "+in.Name, energy, "", "energy")
	}
	chart.Dots = in.gate != nil
	return map[string]drawing{file: chart}, nil
}

// plotHistogram draws the last spectrum or phase space.
func (in *instrument) plotHistogram() drawing {
	h, unit := in.histogram, countUnit(in.run.deck)
	var axes [2]picture.Axis
	for i, text := range in.Quantities {
		a, name := h.Axes[i], strings.Join(strings.Fields(text), " ")
		axes[i] = picture.Axis{
			Name: fmt.Sprintf("%.60s", name), Unit: map[string]string{"x": "m", "y": "m", "z": "m", "energy": "eV"}[name],
			From: a.Low, To: a.High, Samples: a.Bins,
		}
	}
	when := fmt.Sprintf(": %s, step %d", in.Name, in.measured)
	if in.Kind == deck.PhaseSpace {
		layer := picture.Layer{Name: "Particles in a bin", Unit: unit, Style: picture.Logarithmic, Values: h.Weights}
		return picture.Figure{Title: "Phase space" + when, X: axes[0], Y: axes[1], Layers: []picture.Layer{layer}}
	}
	// Bins too narrow to see are shown by the fullest of each run of them.
	var steps picture.Curve
	for i, run := 0, int(math.Ceil(float64(len(h.Weights))/(maxPlottedRows/2))); i < len(h.Weights); i += run {
		end := min(i+run, len(h.Weights))
		weight := slices.Max(h.Weights[i:end])
		steps.X, steps.Y = append(steps.X, h.Axes[0].Edge(i), h.Axes[0].Edge(end)), append(steps.Y, weight, weight)
	}
	return picture.Chart{Title: "Spectrum" + when, X: axes[0], Y: picture.Axis{Name: "Particles in a bin", Unit: unit}, Curves: []picture.Curve{steps}, Log: true}
}
