package output

import (
	"context"
	"math"
	"path/filepath"

	"github.com/guanaco-hpc/guanaco/sim/deck"
	"github.com/guanaco-hpc/guanaco/sim/openpmd"
)

// An archivist writes an openPMD file, which reaches the disk while the simulation goes on.
type archivist struct {
	deck.OpenPMD
	background
	run    *run
	series *openpmd.Series
}

func contents(o deck.OpenPMD) openpmd.Contents {
	return openpmd.Contents{Meshes: o.Meshes, Lattice: o.Lattice, Averaged: o.Average > 0, Species: o.Species, ParticleStride: o.ParticleStride}
}

func (r *run) openArchive(ctx context.Context) (_ recorder, err error) {
	a := &archivist{OpenPMD: r.deck.OpenPMD, run: r}
	if a.Period > 0 {
		a.series, err = openpmd.NewSeries(ctx, r.sim, r.deck.Config, contents(a.OpenPMD))
	}
	return a, err
}

// span returns the step of the first periodic file from a step on, and the first step of that file's means.
func (a *archivist) span(step int) (from, to int) {
	to = max(step, a.First)
	if !every(a.Period).due(to, false) {
		to = every(a.Period).next(to)
	}
	if a.Period == 0 || to > a.Last {
		return math.MaxInt, math.MaxInt
	}
	return to - max(a.Average, 1) + 1, to
}

func (a *archivist) next(step int) int {
	from, _ := a.span(step + 1)
	return max(from, step+1)
}

func (a *archivist) record(ctx context.Context, last bool) error {
	step := a.run.sim.Step()
	from, to := a.span(step)
	due := step == to || last && a.Period > 0 && a.First <= step && step <= a.Last
	if !due && step < from {
		return nil
	}
	if step <= from {
		a.series.Restart()
	}
	if a.series.Average(); !due {
		return nil
	}
	// Waiting first leaves no draft behind if the last file has failed.
	if err := a.flush(); err != nil {
		return err
	}
	commit, err := a.series.Write(ctx, a.run.hdf5, filepath.Join(a.run.dir, openPMDDir))
	if err != nil {
		return err
	}
	return a.start(commit)
}
