package chart

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/plotter"

	"github.com/guanaco-hpc/guanaco/bench"
)

var results = []bench.Result{
	{Name: "a<b", Size: 1, Contestant: "go", Seconds: 8},
	{Name: "a<b", Size: 1, Contestant: "pool", Seconds: 2, Turns: []float64{4, 2}},
	{Name: "a<b", Size: 2, Contestant: "pool", Seconds: 5},
}

func TestMarksAreSpeedsOverTheFirstOfTheirLine(t *testing.T) {
	labels, all := arrange(results)
	if pool := all[1]; len(labels) != 2 || !slices.Equal(pool.XYs, plotter.XYs{{X: 4, Y: 0}, {X: 1, Y: -1}}) || pool.XErrors[0].Low != 2 {
		t.Errorf("the labels are %v, and pool has %+v", labels, pool)
	}
}

func TestNamesStayText(t *testing.T) {
	var svg strings.Builder
	if err := Write(&svg, "svg", results); err != nil || !strings.Contains(svg.String(), "a&lt;b 2") {
		t.Errorf("%v:\n%s", err, &svg)
	}
}
