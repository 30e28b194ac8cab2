package picture

import (
	"fmt"
	"image/color"
	"image/png"
	"io"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// palette has colours that stay apart for a reader who confuses red and green.
var palette = []color.Color{
	lineColor, color.NRGBA{0xd9, 0x5f, 0x0e, 0xff}, color.NRGBA{0x12, 0x96, 0x74, 0xff}, color.NRGBA{0xb8, 0x5c, 0xa0, 0xff},
	color.NRGBA{0xd8, 0xa4, 0x00, 0xff}, color.NRGBA{0x58, 0xb0, 0xe0, 0xff}, color.NRGBA{0x70, 0x44, 0x20, 0xff}, color.NRGBA{0x40, 0x40, 0x40, 0xff},
}

// A Curve is some points. One with a name is in the legend.
type Curve struct {
	Name string
	X, Y []float64
}

// A Chart is curves on two axes. It leaves out points that are not finite.
type Chart struct {
	Title string
	// X and Y need no Samples, and take their ends from the curves if they have none.
	X, Y   Axis
	Curves []Curve
	// Log makes Y logarithmic, Zero makes it include 0, and Dots leaves the points unjoined.
	Log, Zero, Dots bool
}

// WritePNG draws the chart.
func (c Chart) WritePNG(w io.Writer) error { return writePNG(w, c.draw) }

func writePNG(w io.Writer, paint func(draw.Canvas) error) error {
	canvas := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dpi))
	if err := paint(draw.Crop(draw.New(canvas), margin, -margin, margin, -margin)); err != nil {
		return fmt.Errorf("picture: %w", err)
	}
	encoder := png.Encoder{CompressionLevel: png.BestSpeed} // the default takes twice as long as all else here
	return encoder.Encode(w, canvas.Image())
}

// decades is the most that a logarithmic axis spans.
const decades = 8

// points returns those of each curve that can be drawn, with the logarithm taken, and the axes that hold them.
func (c Chart) points() (curves []plotter.XYs, x, y Axis) {
	x, y = c.X, c.Y
	var all plotter.XYs
	floor := math.Inf(-1)
	for _, curve := range c.Curves {
		floor = max(floor, math.Log10(largest(curve.Y))-decades)
	}
	for _, curve := range c.Curves {
		var points plotter.XYs
		for i, at := range curve.X {
			v := curve.Y[i]
			if c.Log {
				v = max(math.Log10(v), floor)
			}
			if plotter.CheckFloats(at, v) == nil {
				points = append(points, plotter.XY{X: at, Y: v})
			}
		}
		curves, all = append(curves, points), append(all, points...)
	}
	left, right, bottom, top := plotter.XYRange(all)
	spare := 0.05
	if c.Log {
		// Empty bins lie on the axis, which need be only a little below the least of the others.
		bottom = top
		for _, p := range all {
			if p.Y > floor {
				bottom = min(bottom, p.Y)
			}
		}
		bottom, top, spare = math.Ceil(bottom-1), math.Floor(top+1), 0
		for _, points := range curves {
			for i, p := range points {
				if p.Y == floor {
					points[i].Y = bottom
				}
			}
		}
	} else if c.Zero {
		bottom = min(bottom, 0)
	}
	x.cover(left, right, 0)
	y.cover(bottom, top, spare)
	return curves, x, y
}

// cover gives an axis without ends some that differ, with a share of its length to spare at each.
func (a *Axis) cover(low, high, spare float64) {
	if a.From < a.To {
		return
	}
	room := spare * (high - low)
	switch size := max(math.Abs(low), math.Abs(high)); {
	case !(low <= high) || size == 0:
		low, high, room = 0, 1, spare
	case high-low < 1e-9*size:
		room = size / 10
	}
	a.From, a.To = low-room, high+room
}

func (c Chart) draw(area draw.Canvas) error {
	curves, xAxis, yAxis := c.points()
	x, y := xAxis.unit(), yAxis.unit()
	if c.Log {
		y = unit{c.Y.Unit, 1}
	}
	p := newPlot(c.Title, x.label(c.X.Name), y.label(c.Y.Name))
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 0xe4}, color.Gray{Y: 0xe4}
	p.Add(grid)
	legend := p.Legend
	legend.TextStyle, legend.Top, legend.Left, legend.Padding = p.X.Tick.Label, true, true, 3
	legend.TextStyle.XAlign, legend.TextStyle.YAlign = draw.XLeft, draw.YBottom
	var legendWidth vg.Length
	for i, points := range curves {
		for j := range points {
			points[j].X, points[j].Y = points[j].X/x.size, points[j].Y/y.size
		}
		line, dots, err := plotter.NewLinePoints(points)
		if err != nil {
			return err
		}
		line.Color, line.Width = palette[i%len(palette)], 1
		dots.GlyphStyle = draw.GlyphStyle{Color: line.Color, Radius: 1.5, Shape: draw.CircleGlyph{}}
		if i >= len(palette) {
			line.Dashes = []vg.Length{4, 2}
		}
		if c.Dots || len(points) == 1 {
			p.Add(dots)
		} else if len(points) > 1 {
			p.Add(line)
		}
		if name := c.Curves[i].Name; name != "" {
			legend.Add(name, line)
			legendWidth = min(max(legendWidth, legend.TextStyle.Width(name)+legend.ThumbnailWidth+2*margin), width/3)
		}
	}
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = xAxis.From/x.size, xAxis.To/x.size, yAxis.From/y.size, yAxis.To/y.size
	if c.Log {
		p.Y.Tick.Marker = plot.TickerFunc(decadeTicks)
	}
	p.Draw(draw.Crop(area, 0, -legendWidth, 0, 0))
	legend.Draw(draw.Crop(area, area.Size().X-legendWidth+margin, 0, 0, -2*margin))
	return nil
}

// decadeTicks labels whole logarithms.
func decadeTicks(low, high float64) []plot.Tick {
	var ticks []plot.Tick
	for exponent := int(math.Ceil(low)); float64(exponent) <= high; exponent++ {
		ticks = append(ticks, plot.Tick{Value: float64(exponent), Label: powerOfTen(exponent)})
	}
	return ticks
}
