package output

import (
	"context"
	"time"

	"github.com/guanaco-hpc/guanaco/comm"
)

// stretch is about how long a run goes between looks at its context and reports of progress.
const stretch = 100 * time.Millisecond

// An agreement holds all that comes from outside the simulation and steers it.
// Signals and clocks differ among ranks, so none acts on its own.
type agreement struct {
	interrupted, overdue bool
	// requested stays set until a checkpoint has answered the request.
	requested bool
	// took is how long the last stretch lasted.
	took time.Duration
}

// agree has all ranks act on what any one has seen.
func (r *run) agree(took time.Duration) error {
	limit := r.deck.Checkpoint.WallTime
	votes := []int64{0, 0, 0, int64(took)}
	for i, yes := range []bool{r.stop.Err() != nil, limit > 0 && time.Since(r.Start).Seconds() >= limit, r.signalled() || r.agreed.requested} {
		if yes {
			votes[i] = 1
		}
	}
	err := comm.AllReduce(r.Ranks.Comm, comm.Max, votes)
	r.agreed = agreement{votes[0] > 0, votes[1] > 0, votes[2] > 0, time.Duration(votes[3])}
	return err
}

// signalled takes a request for a checkpoint, if one is waiting.
func (r *run) signalled() bool {
	select {
	case <-r.CheckpointOn:
		return true
	default:
		return false
	}
}

func (r *run) steps(ctx context.Context) error {
	if err := r.agree(0); err != nil {
		return err
	}
	for pace := 1; ; {
		step := r.sim.Step()
		early := step < r.deck.Steps && (r.agreed.interrupted || r.agreed.overdue)
		last := early || step == r.deck.Steps
		// The checkpoint comes first, so that a restart records this step as a run that never stopped would.
		if err := r.checkpoint(ctx, last, early); err != nil {
			return err
		}
		next := min(r.deck.Steps, every(r.deck.Checkpoint.Period).next(step))
		for _, output := range r.recorders {
			began := time.Now()
			if err := output.record(ctx, last); err != nil {
				return err
			}
			r.spend(output.name, began)
			next = min(next, output.next(step))
		}
		if last {
			return nil
		}
		n := min(pace, next-step)
		if err := r.advance(ctx, n); err != nil {
			return err
		}
		pace = max(1, min(2*pace, int(time.Duration(n)*stretch/max(r.agreed.took, 1))))
	}
}

// advance takes a stretch of steps, and agrees on what follows.
func (r *run) advance(ctx context.Context, steps int) error {
	s, first, began := &r.summary, r.sim.Step() == r.summary.FirstStep, time.Now()
	err := r.sim.Advance(ctx, steps)
	took := time.Since(began)
	r.spend("steps", began)
	if s.Seconds += took.Seconds(); err != nil {
		return err
	}
	if s.ParticleSteps = r.sim.ParticleSteps() - r.pushedBefore; first {
		s.StartupSeconds = time.Since(r.Start).Seconds()
		r.firstSeconds, r.firstPushed = s.Seconds, s.ParticleSteps
	}
	if r.Progress != nil {
		r.Progress(r.sim.Step())
	}
	return r.agree(took)
}
