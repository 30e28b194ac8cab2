package main

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/guanaco-hpc/guanaco/comm"
)

func TestWaveDecaysAtTheDiscreteRateInEveryCellOnAnyRanks(t *testing.T) {
	const n, rate, steps = 13, 0.2, 21
	// Eight ranks have strips of one row and of two.
	for _, ranks := range []int{1, 2, 3, 8} {
		err := comm.Run(t.Context(), ranks, func(ctx context.Context, c *comm.Comm) error {
			u, err := solve(ctx, c, n, rate, steps)
			if err != nil || c.Rank() != 0 {
				return err
			}
			for i := range n * n {
				if want := wave(n, i%n, i/n) * decay(n, rate, steps); !(math.Abs(float64(u[i])-want) < 2e-6) {
					return fmt.Errorf("cell %d, %d is %v, want %v", i%n, i/n, u[i], want)
				}
			}
			return nil
		})
		if err != nil {
			t.Errorf("on %d ranks: %v", ranks, err)
		}
	}
}

func Example() {
	main()
	// Output: the crest is at 0.4539, and in theory at 0.4539
}
