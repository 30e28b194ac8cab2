package output

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/checkpoint"
)

// The sections that a deck's run adds to those of its simulation.
const (
	deckSection   = "deck"
	tablesSection = "tables"
)

func checkpoints(dir string) checkpoint.Folder {
	return checkpoint.Folder(filepath.Join(dir, checkpointDir))
}

// checkpoint writes one if the period, a signal or an early stop calls for it.
func (r *run) checkpoint(ctx context.Context, last, early bool) error {
	step := r.sim.Step()
	wanted := early || r.agreed.requested || step > 0 && every(r.deck.Checkpoint.Period).due(step, last)
	if r.agreed.requested = false; !wanted || step == r.saved {
		return nil
	}
	// A checkpoint does not hold the gates.
	for _, in := range r.gated {
		if err := in.once(ctx); err != nil {
			return err
		}
	}
	if err := r.flush(); err != nil {
		return err
	}
	defer r.spend("checkpoints", time.Now())
	path, err := r.save(ctx)
	if err != nil {
		return fmt.Errorf("the checkpoint of step %d: %w", step, err)
	}
	// A launcher passes one signal to all ranks, and some get it late.
	r.signalled()
	r.saved = step
	r.notef("wrote %s", path)
	return nil
}

func (r *run) save(ctx context.Context) (path string, err error) {
	if !r.root {
		return "", r.sim.Save(ctx, nil)
	}
	if err := r.tables.mark(); err != nil {
		return "", err
	}
	return checkpoints(r.dir).Write(r.sim.Step(), r.deck.Checkpoint.Keep, func(w *checkpoint.Writer) error {
		if err := w.Save(deckSection, checkpoint.Settings(r.deck.Settings())); err != nil {
			return err
		}
		if err := w.Save(tablesSection, checkpoint.Value(r.tables.lengths)); err != nil {
			return err
		}
		return r.sim.Save(ctx, w)
	})
}

// blameDeck makes a setting that is not the checkpoint's a fault of the deck.
func blameDeck(err error) error {
	if differs, ok := errors.AsType[*checkpoint.MismatchError](err); ok {
		return &sim.ConfigError{Key: differs.Key, Cause: differs.Cause()}
	}
	return err
}

// resume restores the simulation from the folder's newest good checkpoint.
func (r *run) resume(ctx context.Context, dev *acc.Device, with []sim.Option) (err error) {
	var file *checkpoint.File
	if r.root {
		if file, err = r.reopen(); err != nil {
			return blameDeck(err)
		}
	}
	if r.sim, err = sim.New(ctx, dev, r.deck.Config, append(with, sim.From(file))...); err != nil {
		return blameDeck(err)
	}
	if r.saved = r.sim.Step(); r.saved > r.deck.Steps {
		cause := fmt.Sprintf("the last step is %d, and the checkpoint is already at step %d", r.deck.Steps, r.saved)
		return errors.Join(&sim.ConfigError{Key: "time.steps", Cause: cause}, r.sim.Close())
	}
	if r.root {
		r.notef("going on from %s", file.Path())
	}
	return nil
}

// reopen takes the folder of an earlier run, and returns its checkpoint.
func (r *run) reopen() (*checkpoint.File, error) {
	r.dir = r.Folder.Path
	lock, err := lock(r.dir)
	if err != nil {
		return nil, err
	}
	r.held = append(r.held, lock)
	file, err := checkpoints(r.dir).Newest(func(err error) { r.notef("passing over %v", err) })
	if err != nil {
		return nil, err
	}
	r.held = append(r.held, file)
	if err := file.Restore(deckSection, checkpoint.Settings(r.deck.Settings())); err != nil {
		return nil, err
	}
	return file, file.Restore(tablesSection, checkpoint.Value(&r.tables.lengths))
}
