package diagnostic

import (
	"context"
	"slices"

	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/field"
)

// A Reading is the fields at a place, in V/m and T.
type Reading struct {
	E, B [3]float64
	// Inside is false, and the fields 0, if the place is not in the box.
	Inside bool
}

// Fields returns a reading at each place of the lab frame. The places are rank 0's, and so are the readings.
func Fields(ctx context.Context, s *sim.Simulation, places [][3]float64) ([]Reading, error) {
	places, err := comm.Broadcast(s.Comm(), 0, places)
	if err != nil {
		return nil, err
	}
	k := read{s.Probe(), places, make([]Reading, len(places))}
	if err := s.Launch(ctx, len(places)/1024+1, k); err != nil {
		return nil, err
	}
	type found struct {
		Reading
		place int
	}
	var mine []found
	for i, r := range k.Readings {
		if r.Inside {
			mine = append(mine, found{r, i})
		}
	}
	ranks, err := comm.Gather(s.Comm(), 0, mine)
	if ranks == nil {
		return nil, err
	}
	for _, f := range slices.Concat(ranks...) {
		k.Readings[f.place] = f.Reading
	}
	return k.Readings, nil
}

type read struct {
	Probe    field.Probe
	Places   [][3]float64
	Readings []Reading
}

func (k read) Run(b kernel.Block) {
	for i := range b.Elements(len(k.Places)) {
		var r Reading
		r.E, r.B, r.Inside = k.Probe.At(b, k.Places[i])
		k.Readings[i] = r
	}
}
