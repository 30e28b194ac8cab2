package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"
)

// A Plan says how long to measure. The zero Plan is a good one.
type Plan struct {
	// Turns is how many times each contestant is timed; 0 means 6, the fewest
	// for which benchstat gives an interval.
	Turns int
	// Time is about how long each contestant runs, over all its turns; 0 means
	// the benchmark's own, or 150 ms. A turn has at least one run, but a
	// contestant that has run for five times as long as this, and for a second,
	// takes no more turns.
	Time time.Duration
}

// A Result is the measurement of one benchmark, at one size, for one contestant.
type Result struct {
	Name       string `json:"name"`
	Size       int    `json:"size"`
	Contestant string `json:"contestant"`
	// Backend and Engine are empty for plain Go and for programs.
	Backend string `json:"backend,omitzero"`
	Engine  string `json:"engine,omitzero"`
	Workers int    `json:"workers,omitzero"`

	// Turns has, for each turn, the least time of a run in seconds: from
	// enqueueing to the end of the wait. Seconds is the least of these.
	Turns   []float64 `json:"turns"`
	Seconds float64   `json:"seconds"`
	// Spread is the slowest turn less the fastest, over the median.
	Spread float64 `json:"spread"`
	Cost
	// Share is the part of the contestant's [Peak] that it reached: of bandwidth
	// or of arithmetic, whichever is more. Work that fits the caches can pass 1.
	Share float64 `json:"share,omitzero"`
	// VersusGo is the speed over that of plain Go. VersusFirst is that over the
	// speed of First, the first other contestant. Both are 0 for those two themselves.
	VersusGo    float64 `json:"versus_go,omitzero"`
	VersusFirst float64 `json:"versus_first,omitzero"`
	First       string  `json:"first,omitzero"`

	Checksum float64 `json:"checksum"`
}

// Measure has the contestants take turns at the benchmark. Preparing, and a first
// run that compiles, are not timed. Each checksum must agree with that of plain
// Go or, without it, of the first contestant. One that fails or disagrees has an
// error and no result, and the others keep theirs.
func (b Benchmark) Measure(ctx context.Context, size int, plan Plan, contestants ...Contestant) ([]Result, error) {
	if size < 1 || plan.Turns < 0 || plan.Time < 0 {
		return nil, fmt.Errorf("benchmark %s: the size is %d, with %d turns in %v: each must be positive", b.Name, size, plan.Turns, plan.Time)
	}
	plan = Plan{cmp.Or(plan.Turns, 6), cmp.Or(plan.Time, b.Time, 150*time.Millisecond)}
	field := make([]*runner, len(contestants))
	for i, c := range contestants {
		field[i] = &runner{Contestant: c}
		field[i].warmUp(ctx, b, size)
	}
	runtime.GC() // rather than during a turn
	for range plan.Turns {
		for _, r := range field {
			r.takeTurn(plan)
		}
	}
	for _, r := range field {
		r.finish()
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("benchmark %s: %w", b.Name, context.Cause(ctx))
	}
	b.judge(field)

	var results []Result
	var failures []error
	for _, r := range field {
		if r.err == nil {
			results = append(results, r.result(b.Name, size, field))
		} else if !errors.Is(r.err, errAbsent) {
			failures = append(failures, fmt.Errorf("benchmark %s at size %d on %s: %w", b.Name, size, r.Name, r.err))
		}
	}
	return results, errors.Join(failures...)
}

// A runner is a contestant during one measurement. After an error it does nothing.
type runner struct {
	Contestant
	entry entry
	err   error
	// batch is how many runs are timed together. It grows until the clock's own cost is nothing.
	batch   int
	spent   time.Duration
	turns   []float64
	outcome outcome
}

func (r *runner) warmUp(ctx context.Context, b Benchmark, size int) {
	if r.entry, r.err = r.enter(ctx, b, size); r.err == nil {
		r.batch = 1
		_, r.err = r.entry.run(1)
		r.entry.rest()
	}
}

func (r *runner) takeTurn(plan Plan) {
	const longBatch = 200 * time.Microsecond
	if r.err != nil || r.spent > max(5*plan.Time, time.Second) {
		return
	}
	defer r.entry.rest()
	best, length := math.Inf(1), plan.Time/time.Duration(plan.Turns)
	for start := time.Now(); math.IsInf(best, 1) || time.Since(start) < length; {
		var took time.Duration
		began := time.Now()
		if took, r.err = r.entry.run(r.batch); r.err != nil {
			return
		}
		r.spent, best = r.spent+took, min(best, max(took, 1).Seconds()/float64(r.batch))
		if time.Since(began) < longBatch {
			r.batch = min(2*r.batch, 1<<24)
		}
	}
	r.turns = append(r.turns, best)
}

func (r *runner) finish() {
	if r.err == nil {
		r.outcome, r.err = r.entry.outcome()
	}
	if sum := r.outcome.checksum; r.err == nil && (math.IsNaN(sum) || math.IsInf(sum, 0)) {
		r.err = fmt.Errorf("the checksum is %v", sum)
	}
	if r.entry != nil {
		r.err = cmp.Or(r.err, r.entry.close())
	}
}

// find returns the first runner that has not failed and that is, or is not, plain Go.
func find(field []*runner, yardstick bool) *runner {
	for _, r := range field {
		if r.err == nil && r.yardstick == yardstick {
			return r
		}
	}
	return nil
}

// judge fails the runners whose results are wrong.
func (b Benchmark) judge(field []*runner) {
	oracle := cmp.Or(find(field, true), find(field, false))
	for _, r := range field {
		if r.err != nil || !r.outcome.hasResult {
			continue
		}
		got, want := r.outcome.checksum, oracle.outcome.checksum
		if math.Abs(got-want) > b.Tolerance*math.Abs(want)+max(r.outcome.slack, oracle.outcome.slack) {
			r.err = fmt.Errorf("the checksum is %v, but %v on %s", got, want, oracle.Name)
		}
	}
}

func (r *runner) result(name string, size int, field []*runner) Result {
	sorted := slices.Sorted(slices.Values(r.turns))
	best, worst := sorted[0], sorted[len(sorted)-1]
	result := Result{
		Name: name, Size: size, Contestant: r.Name,
		Backend: r.properties.Backend, Engine: r.properties.Engine, Workers: r.properties.Workers,
		Turns: r.turns, Seconds: best, Spread: (worst - best) / sorted[len(sorted)/2], Checksum: r.outcome.checksum,
	}
	for _, other := range field { // a program does not know the cost
		result.Cost = cmp.Or(result.Cost, other.outcome.Cost)
	}
	result.Share = r.Peak.share(result.Cost, best)
	if plain := find(field, true); plain != nil && plain != r {
		result.VersusGo = slices.Min(plain.turns) / best
	}
	if first := find(field, false); !r.yardstick && first != r {
		result.VersusFirst, result.First = slices.Min(first.turns)/best, first.Name
	}
	return result
}
