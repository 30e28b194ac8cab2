package main

import (
	"context"
	"math"
	"testing"

	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/sim"
)

// The kinetic energy is K cos²(ωt), so the power is −Kω sin(2ωt).
func TestPowerIsTheRateOfChangeOfTheKineticEnergy(t *testing.T) {
	for _, n := range []int{1, 3} {
		err := comm.RunInProcess(t.Context(), n, func(ctx context.Context, ranks *comm.Comm) error {
			powers, err := measure(ctx, ranks)
			check(t, n, powers)
			return err
		})
		if err != nil {
			t.Error(err)
		}
	}
}

func check(t *testing.T, ranks int, powers []float64) {
	const speed = swing * sim.SpeedOfLight
	peak := omega * density * length * sim.ElectronMass * speed * speed / 4
	for i, got := range powers {
		// Momenta are half a step behind the field, which is worth ωΔt = 0.8 % of the peak.
		if want := -peak * math.Sin(math.Pi*float64(i+1)/4); math.Abs(got-want) > 0.015*peak {
			t.Errorf("on %d ranks, at %d/16 of a period the power is %.4g W/m², want %.4g", ranks, i+1, got, want)
		}
	}
}
