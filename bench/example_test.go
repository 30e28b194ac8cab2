package bench_test

import (
	"context"
	"embed"
	"fmt"
	"log"
	"time"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/bench"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

// Square sets Y to the squares of X.
type Square struct{ X, Y kernel.View[float32] }

func (k Square) Run(b kernel.Block) {
	x, y := k.X.In(b), k.Y.In(b)
	for i := range b.Elements(len(y)) {
		y[i] = x[i] * x[i]
	}
}

// Plain Go and two backends take turns at a kernel of your own.
func Example() {
	square := bench.Benchmark{Name: "square", Prepare: func(s *bench.Setup, n int) bench.Work {
		x, y := bench.Make(s, n, func(i int) float32 { return float32(i) }), bench.Zeros[float32](s, n)
		return bench.Work{
			Tasks: []queue.Task{queue.Over(n, Square{x.View, y.View})},
			Go: func() {
				for i, v := range x.Host {
					y.Host[i] = v * v
				}
			},
			Checksum: func() float64 { return bench.Mean(y.All) },
			Cost:     bench.Cost{Items: float64(n), Bytes: 8 * float64(n)},
		}
	}}

	contestants := []bench.Contestant{bench.PlainGo()}
	for _, backend := range []string{"serial", "pool"} {
		dev, err := acc.Open(backend, 0, acc.Config{})
		if err != nil {
			log.Fatal(err)
		}
		defer dev.Close()
		contestants = append(contestants, bench.On(dev))
	}
	results, err := square.Measure(context.Background(), 1000, bench.Plan{Time: 10 * time.Millisecond}, contestants...)
	if err != nil {
		fmt.Println(err)
	}
	for _, r := range results { // bench.WriteRows would print their times
		fmt.Println(r.Contestant, r.Checksum, r.Seconds > 0)
	}
	// Output:
	// go 332833.5 true
	// serial 332833.5 true
	// pool 332833.5 true
}
