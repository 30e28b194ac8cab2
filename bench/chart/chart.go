// Package chart draws the results of package bench. It is apart from that
// package, so that only those who draw depend on gonum.org/v1/plot.
package chart

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/guanaco-hpc/guanaco/bench"
)

// A series is the marks of one contestant.
type series struct {
	plotter.XYs
	plotter.XErrors
	name string
}

// Write draws a line for each benchmark and size. On it, each contestant has a
// mark at its speed over that of the line's first, with a bar back to its slowest
// turn. The format is "png", "svg", "pdf" or another that package plot knows.
func Write(w io.Writer, format string, results []bench.Result) error {
	if len(results) == 0 {
		return errors.New("there are no results to draw")
	}
	labels, all := arrange(results)
	p := plot.New()
	p.X.Label.Text = "speed over the first contestant of the line"
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.TickerFunc(doublings)
	p.Y.Tick.Marker, p.Y.Tick.Length = plot.ConstantTicks(labels), 0
	p.Add(plotter.NewGrid())
	for i, s := range all {
		marks, err := plotter.NewScatter(s)
		if err != nil {
			return err
		}
		bars, err := plotter.NewXErrorBars(s)
		if err != nil {
			return err
		}
		marks.GlyphStyle = draw.GlyphStyle{Color: plotutil.DarkColors[i%len(plotutil.DarkColors)], Radius: 3, Shape: draw.CircleGlyph{}}
		bars.Color = marks.Color
		p.Add(bars, marks)
		p.Legend.Add(s.name, marks)
	}
	// The legend has lines of its own, above the results.
	p.Legend.Top, p.Y.Min, p.Y.Max = true, 0.5-float64(len(labels)), float64(len(all))+0.5
	p.X.Min, p.X.Max = p.X.Min/1.2, p.X.Max*1.2
	picture, err := p.WriterTo(8*vg.Inch, vg.Inch+vg.Points(15*float64(len(labels)+len(all))), format)
	if err != nil {
		return err
	}
	_, err = picture.WriteTo(w)
	return err
}

// arrange puts the lines at 0, -1 and so on.
func arrange(results []bench.Result) (labels []plot.Tick, all []*series) {
	var first bench.Result
	for i, r := range results {
		if i == 0 || r.Name != first.Name || r.Size != first.Size {
			first, labels = r, append(labels, plot.Tick{Value: -float64(len(labels)), Label: fmt.Sprint(r.Name, " ", r.Size)})
		}
		at := slices.IndexFunc(all, func(s *series) bool { return s.name == r.Contestant })
		if at < 0 {
			at, all = len(all), append(all, &series{name: r.Contestant})
		}
		s := all[at]
		speed, slowest := first.Seconds/r.Seconds, first.Seconds/slices.Max(append([]float64{r.Seconds}, r.Turns...))
		s.XYs = append(s.XYs, plotter.XY{X: speed, Y: labels[len(labels)-1].Value})
		s.XErrors = append(s.XErrors, struct{ Low, High float64 }{Low: speed - slowest})
	}
	return labels, all
}

func doublings(lo, hi float64) (ticks []plot.Tick) {
	for x := math.Exp2(math.Ceil(math.Log2(lo))); x <= hi; x *= 2 {
		label := fmt.Sprint(x)
		if x < 1 {
			label = fmt.Sprint("1/", 1/x)
		}
		ticks = append(ticks, plot.Tick{Value: x, Label: label})
	}
	return ticks
}
