package picture

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"slices"
	"testing"
)

func render(t *testing.T, f Figure) image.Image {
	t.Helper()
	var file bytes.Buffer
	if err := f.WritePNG(&file); err != nil {
		t.Fatal(err)
	}
	img, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func TestTheFirstRowIsAtTheBottomAndTheFirstSampleOnTheLeft(t *testing.T) {
	axis := Axis{Name: "x", To: 1e-6, Samples: 2}
	img := render(t, Figure{X: axis, Y: axis, Layers: []Layer{{Name: "Ex", Unit: "V/m", Values: []float64{1, 0, 0, -1}}}})
	size := img.Bounds().Size()
	if r, _, b, _ := img.At(size.X/5, size.Y*3/4).RGBA(); r < 2*b {
		t.Errorf("the bottom left has red %d and blue %d, want it red", r, b)
	}
	if r, _, b, _ := img.At(size.X*3/4, size.Y/5).RGBA(); b < 2*r {
		t.Errorf("the top right has red %d and blue %d, want it blue", r, b)
	}
}

func TestFlatAndExtremeDataCanBeDrawn(t *testing.T) {
	for _, v := range []float64{0, -3, 1e25, 1e-40} {
		for _, rows := range []int{1, 2} {
			layer := Layer{Unit: "m⁻³", Style: Density, Values: slices.Repeat([]float64{v}, 3*rows)}
			img := render(t, Figure{X: Axis{From: -1, To: 1, Samples: 3}, Y: Axis{To: 1, Samples: rows}, Layers: []Layer{layer}})
			if got, want := img.Bounds().Size(), image.Pt(2*width, 2*height); got != want {
				t.Errorf("%d rows of %v: size %v, want %v", rows, v, got, want)
			}
		}
	}
}

func TestASpikeDoesNotSetADensityScale(t *testing.T) {
	values := append(slices.Repeat([]float64{0, 2}, 1000), 500, math.NaN())
	if s := Density.scale(values); s.low != 0 || s.high != 2 || !s.clipped {
		t.Errorf("scale from %v to %v, clipped %v; want 0 to 2, clipped", s.low, s.high, s.clipped)
	}
}

func TestUnitsFitTheirValues(t *testing.T) {
	for _, c := range []struct {
		v        float64
		si, want string
	}{
		{184.94e-15, "s", "184.9 fs"}, {1e-6, "m", "1 µm"}, {-1.2e13, "V/m", "-12 TV/m"}, {0, "s", "0 s"},
		{2.5e19, "m⁻³", "2.5 10¹⁹ m⁻³"}, {2e6, "m⁻³", "2 10⁶ m⁻³"}, {3e-30, "V/m", "3 10⁻³⁰ V/m"},
	} {
		if got := Quantity(c.v, c.si); got != c.want {
			t.Errorf("Quantity(%v, %s) = %s, want %s", c.v, c.si, got, c.want)
		}
	}
}

func TestTheTypefaceHasTheCharactersOfUnits(t *testing.T) {
	face := fonts().Lookup(typeface, 10).Face
	for _, r := range superscripts.Replace("-0123456789") + "µ−" {
		if glyph, err := face.GlyphIndex(nil, r); glyph == 0 || err != nil {
			t.Errorf("no glyph for %c (error %v)", r, err)
		}
	}
}

func TestAnEmptyBinLiesOnALogarithmicAxis(t *testing.T) {
	curves, _, y := Chart{Log: true, Curves: []Curve{{X: []float64{0, 1, 2}, Y: []float64{4e15, 0, 8e7}}}}.points()
	if got := curves[0][1].Y; got != y.From || y.From != 7 {
		t.Errorf("it is at 10^%v, and the axis starts at 10^%v", got, y.From)
	}
}
