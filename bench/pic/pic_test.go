package pic_test

import (
	"testing"
	"time"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/bench"
	"github.com/guanaco-hpc/guanaco/bench/pic"
)

func TestEachRunTakesTheSameStepsAndCountsItsItems(t *testing.T) {
	const n = 8
	items := map[string]float64{"thermal": 3 * 32 * n * n * n, "vacuum": 16 * n * n * n, "wakefield": 32 * 4 * n * 768}
	dev, err := acc.Open("pool", 0, acc.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	for _, b := range pic.All() {
		var checksums [2]float64
		for i := range checksums {
			results, err := b.Measure(t.Context(), n, bench.Plan{Turns: 1 + i, Time: time.Nanosecond}, bench.PlainGo(), bench.On(dev))
			if err != nil || len(results) != 1 || results[0].Items != items[b.Name] {
				t.Fatalf("%s: %+v, %v", b.Name, results, err)
			}
			checksums[i] = results[0].Checksum
		}
		if checksums[0] != checksums[1] || dev.Usage().Live != 0 {
			t.Errorf("%s: the energies are %v, and %d bytes are left", b.Name, checksums, dev.Usage().Live)
		}
	}
}
