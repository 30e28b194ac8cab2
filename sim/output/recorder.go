package output

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"golang.org/x/sync/errgroup"
)

// A recorder is one of a run's outputs. Every rank has one, and they record together.
type recorder interface {
	// next returns the first step after the given one at which the run must stop for it.
	next(step int) int
	// record writes what is due. It is called at the first step, the last, those
	// that next asks for, and any number of others.
	record(ctx context.Context, last bool) error
	// flush waits until all that was recorded has been written. It does not involve other ranks, so it may follow a failure.
	flush() error
}

// A namedRecorder has the name under which the report lists its time.
type namedRecorder struct {
	recorder
	name string
}

// withRecorders opens the outputs, runs the steps, and waits until all is written.
func (r *run) withRecorders(ctx context.Context) error {
	err := r.open(ctx)
	if err == nil {
		err = r.steps(ctx)
	}
	if late := r.flush(); !errors.Is(err, late) {
		err = errors.Join(err, late)
	}
	return errors.Join(err, r.tables.close())
}

func (r *run) open(ctx context.Context) error {
	type opener struct {
		name string
		open func(context.Context) (recorder, error)
	}
	openers := []opener{{"energies", r.openEnergy}, {"pictures", r.openPictures}, {"openPMD", r.openArchive}}
	for _, d := range r.deck.Diagnostics {
		openers = append(openers, opener{string(d.Kind) + " " + d.Name, func(context.Context) (recorder, error) { return r.openInstrument(d) }})
	}
	for _, o := range openers {
		output, err := o.open(ctx)
		if err != nil {
			return err
		}
		r.recorders = append(r.recorders, namedRecorder{output, o.name})
	}
	return nil
}

func (r *run) flush() error {
	var first error
	for _, output := range r.recorders {
		began := time.Now()
		first = cmp.Or(first, output.flush())
		r.spend(output.name, began)
	}
	return first
}

// every is a period in steps, or 0 for never.
type every int

// due reports whether a step is a multiple of the period, or the last one.
func (period every) due(step int, last bool) bool {
	return period > 0 && (last || step%int(period) == 0)
}

func (period every) next(step int) int {
	if period == 0 {
		return math.MaxInt
	}
	return step - step%int(period) + int(period)
}

// A background writes one thing at a time while the simulation goes on. Its first failure is final.
type background struct{ group errgroup.Group }

// start waits for the last thing, and starts the next unless that failed.
func (b *background) start(write func() error) error {
	err := b.flush()
	if err == nil {
		b.group.Go(write)
	}
	return err
}

func (b *background) flush() error { return b.group.Wait() }
