package bench_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/bench"
)

var sample = []bench.Result{{
	Name: "algo/histogram-256", Size: 1000, Contestant: "my pool", Turns: []float64{2.5e-6, 2e-6}, Seconds: 2e-6, Spread: 0.2,
	Cost: bench.Cost{Items: 1000, Bytes: 4000}, Share: 0.5, VersusGo: 3,
}}

func TestTableGivesEachFigureItsUnit(t *testing.T) {
	var text strings.Builder
	must(t, bench.WriteRows(&text, sample))
	if got, want := strings.Join(strings.Fields(text.String()), " "), "algo/histogram-256 1000 my pool 2 µs 20% 2 ns 2.00 GB/s 50% 3.00"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBenchstatGetsALineForEachTurn(t *testing.T) {
	const name = "BenchmarkGuanaco/name=algo.histogram-256/on=my_pool/size=1000"
	var text strings.Builder
	must(t, bench.WriteBenchstat(&text, sample))
	if want := name + " 1 2500 ns/op 1600 MB/s\n" + name + " 1 2000 ns/op 2000 MB/s\n"; text.String() != want {
		t.Errorf("got %q, want %q", text.String(), want)
	}
}

func TestFindingsAreSlownessAndGrowthThatCachesDoNotExplain(t *testing.T) {
	at := func(name string, size int, seconds, share, versusGo float64) bench.Result {
		return bench.Result{
			Name: name, Size: size, Contestant: "pool", Backend: "pool", Seconds: seconds, Cost: bench.Cost{Items: float64(size)}, Share: share, VersusGo: versusGo,
		}
	}
	got := bench.Findings([]bench.Result{
		at("slow", 10, 2, 0, 0.5), at("level", 10, 1, 0, 0.95), at("brief", 10, 1e-6, 0, 0.1),
		at("linear", 10, 1, 0, 2), at("linear", 100, 12, 0, 2),
		at("square", 10, 1, 0, 2), at("square", 100, 100, 0.1, 2),
		at("cached", 10, 1, 4, 2), at("cached", 100, 50, 0.8, 2),
	})
	want := []string{
		"slow at size 10 on pool has 0.50 of the speed of plain Go: 2 s against 1 s",
		"square on pool takes 100.0 times as long at size 100 as at 10, for 10.0 times the work",
		"runs that are slower than plain Go by less than 2 µs: 1",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
