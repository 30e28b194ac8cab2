// Package output runs a deck and writes its results into a folder: energy.csv,
// summary.json, pictures, diagnostics, a report, openPMD files and checkpoints.
// docs/deck.md describes the files, which are the same for any number of ranks.
package output

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/deck"
	"github.com/guanaco-hpc/guanaco/sim/openpmd"
)

// Ranks are those that share a run. The zero value is a single one.
type Ranks struct {
	Comm *comm.Comm
	// Counts has their number along each axis, or is nil to have that chosen.
	Counts []int
}

func (r Ranks) orSingle() Ranks {
	if r.Comm == nil {
		r.Comm = comm.Single()
	}
	return r
}

// Options say where a run's results go and who hears of its progress.
type Options struct {
	Ranks Ranks
	// Folder has the same policy on all ranks. Only rank 0 uses its path.
	Folder Folder
	// Command is recorded in the summary.
	Command []string
	// Start is when the summary's start-up and wall times begin, and the deck's
	// limit on the wall time. If it is zero they begin with Run.
	Start time.Time
	// Progress, if not nil, is told the step that the run has reached, a few times a second.
	Progress func(step int)
	// Notes, if not nil, gets a line on rank 0 for each checkpoint that is read, passed over or written.
	Notes io.Writer
	// A value received from CheckpointOn, on any rank, makes the run write a checkpoint and go on.
	CheckpointOn <-chan os.Signal
	// With is passed to [sim.New].
	With []sim.Option
}

// Run runs a deck on a device. It touches the folder only once the particles
// have loaded; from then on it returns a summary, even with an error.
//
// When ctx ends, Run stops at a whole step, writes a checkpoint, writes that
// step's outputs as those of the last one, and returns the context's error.
//
// Every rank calls Run with the same deck and a device of its own. Rank 0 alone
// touches files and gets the summary. A context that ends on one rank stops all at
// the same step, and all return a context's error. Any other error may be one rank's
// only, which must then end the others, as returning it to [comm.Run] does.
func Run(ctx context.Context, dev *acc.Device, d *deck.Deck, o Options) (*Summary, error) {
	r := newRun(ctx, d, o)
	defer r.release()
	// A step that was cut short would leave nothing fit to write.
	ctx = context.WithoutCancel(ctx)
	if err := r.begin(ctx, dev); err != nil {
		return nil, d.Locate(err)
	}
	r.spend("starting, compiling and loading", r.Start)
	r.startSummary(dev.Properties())
	err := r.writeSummary()
	if err == nil {
		err = d.Locate(r.withRecorders(ctx))
	}
	r.summary.PeakBytes, r.summary.PeakBytesOf = peakBytes(dev)
	if err == nil {
		err = r.widenPeak()
	}
	err = errors.Join(err, r.sim.Close())
	if r.endSummary(err); err != nil {
		// Once a rank has failed, a launcher leaves the others only seconds. The last write reports a failure of this one.
		_ = r.writeSummary()
	}
	// The run has freed its memory by now, so the report adds nothing to the peak.
	if late := r.writeReport(); late != nil && err == nil {
		err = late
		r.endSummary(err)
	}
	if err = errors.Join(err, r.writeSummary()); err == nil && r.summary.Status == Interrupted {
		err = r.stopError()
	}
	if !r.root {
		return nil, err
	}
	return &r.summary, err
}

type run struct {
	Options
	// stop is the caller's context, which is heeded between steps.
	stop context.Context
	// root is set on the rank that has the files.
	root      bool
	deck      *deck.Deck
	plan      *plan
	sim       *sim.Simulation
	dir       string
	summary   Summary
	recorders []namedRecorder
	// gated are the instruments whose gates hold one step's particles.
	gated  []*instrument
	costs  []cost
	tables tables
	hdf5   *openpmd.Library
	// held is what stays open until the run is over.
	held []io.Closer
	// agreed is what the ranks last decided together.
	agreed agreement
	// saved is the step of the last checkpoint.
	saved        int
	pushedBefore int64

	// The first step compiles kernels, so it says little about the speed of the others.
	firstSeconds float64
	firstPushed  int64
}

func newRun(stop context.Context, d *deck.Deck, o Options) *run {
	o.Start, o.Ranks = cmp.Or(o.Start, time.Now()), o.Ranks.orSingle()
	return &run{Options: o, stop: stop, root: o.Ranks.Comm.Rank() == 0, deck: d, saved: -1}
}

// begin loads or restores the simulation, and takes the folder.
func (r *run) begin(ctx context.Context, dev *acc.Device) (err error) {
	if r.root {
		if err = r.Folder.Check(); err == nil && r.deck.OpenPMD.Period > 0 {
			r.hdf5, err = openpmd.Load()
		}
		if err != nil {
			return err
		}
	}
	if r.plan, err = newPlan(r.deck, dev.Properties(), r.Ranks); err != nil {
		return err
	}
	if err := sim.CheckFit(dev, r.plan.onDevice(r.Ranks.Comm.Rank())); err != nil {
		return err
	}
	// This also keeps each rank from allocating until all have seen what is free.
	if err := r.agree(0); err != nil {
		return err
	}
	if r.agreed.interrupted {
		return r.stopError()
	}
	with := append(slices.Clone(r.With), sim.WithRanks(r.Ranks.Comm, r.plan.split))
	if r.Folder.Policy == Resume {
		return r.resume(ctx, dev, with)
	}
	if r.sim, err = sim.New(ctx, dev, r.deck.Config, with...); err != nil || !r.root {
		return err
	}
	var lock io.Closer
	if r.dir, lock, err = r.Folder.claim(); err != nil {
		return errors.Join(err, r.sim.Close())
	}
	r.held = append(r.held, lock)
	return nil
}

// stopError is that of a run whose context has ended, on this rank or another.
func (r *run) stopError() error { return cmp.Or(r.stop.Err(), context.Canceled) }

func (r *run) release() {
	for _, c := range r.held {
		_ = c.Close() // nothing was written to these
	}
}

func (r *run) notef(format string, operands ...any) {
	if r.root && r.Notes != nil {
		fmt.Fprintf(r.Notes, format+"\n", operands...)
	}
}
