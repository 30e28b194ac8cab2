package bench

import (
	"context"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/bench/internal/kernels"
)

// A Peak is the most that a device has been seen to do in a second.
type Peak struct {
	Bytes float64 // to and from its main memory
	Flops float64 // in float32
}

// MeasurePeak times a large triad, and a kernel of nothing but multiply-adds.
func MeasurePeak(ctx context.Context, dev *acc.Device) (Peak, error) {
	stream, err := Benchmark{Name: "triad", Prepare: triad}.Measure(ctx, largeStream, Plan{}, On(dev))
	if err != nil {
		return Peak{}, err
	}
	arithmetic, err := Benchmark{Name: "fma", Prepare: fma}.Measure(ctx, 1<<13*dev.Properties().Workers, Plan{}, On(dev))
	if err != nil {
		return Peak{}, err
	}
	return Peak{stream[0].Bytes / stream[0].Seconds, arithmetic[0].Flops / arithmetic[0].Seconds}, nil
}

func (p Peak) share(c Cost, seconds float64) float64 {
	if p.Bytes == 0 || p.Flops == 0 {
		return 0
	}
	return max(c.Bytes/p.Bytes, c.Flops/p.Flops) / seconds
}

func fma(s *Setup, n int) Work {
	out := Zeros[float32](s, n)
	cost := Cost{Items: float64(n), Flops: 2 * kernels.FMASteps * kernels.FMAChains * float64(n)}
	return over(n, kernels.FMA{Factor: 0.5, Term: 1, Out: out.View}).with(cost, nil, nil)
}
