package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/bench"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/compile"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/deck"
)

type explainCmd struct {
	Subject string      `arg:"" name:"benchmark-or-deck" predictor:"benchmark-or-deck" help:"A deck's file, or one of the benchmarks: ${benchmarks}."`
	Kernels []string    `arg:"" optional:"" name:"kernel" help:"Show only kernels whose names contain one of these, in any case."`
	Show    string      `enum:"all,names,ir,code" default:"all" help:"What to print of each kernel: ${enum}."`
	Set     []string    `placeholder:"KEY=VALUE" sep:"none" help:"Override a key of the deck."`
	Device  deviceFlags `embed:""`
}

// Help adds an example to "guanaco explain --help".
func (*explainCmd) Help() string {
	return "For a kernel of your own, acc.Device.Compile gives the same.\n\nExample:\n\n    guanaco explain dot\n    guanaco explain thermal.toml push --show ir"
}

func (c *explainCmd) Run(ctx context.Context, con *console) (err error) {
	dev, err := c.Device.open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dev.Close()) }()
	if p := dev.Properties(); p.Engine == backend.EngineGo {
		return usageError{fmt.Errorf("backend %s calls each kernel's Go method here, so it has no code to show; pick another with --backend", p.Backend)}
	}
	kernels, err := c.subjectKernels(ctx, dev)
	if err != nil {
		return err
	}
	var names []string
	seen := map[string]bool{} // launches that differ only in their arguments share their code
	for _, k := range kernels {
		bound, err := compile.Bind(k)
		if err != nil {
			return err
		}
		if seen[bound.Key] {
			continue
		}
		seen[bound.Key], names = true, append(names, bound.Name)
		if c.wants(bound.Name) {
			if err := c.show(con.out, dev, bound); err != nil {
				return err
			}
		}
	}
	if !slices.ContainsFunc(names, c.wants) {
		return usageError{fmt.Errorf("no kernel of %s matches %s; there are:\n  %s",
			c.Subject, strings.Join(c.Kernels, " or "), strings.Join(names, "\n  "))}
	}
	return nil
}

func (c *explainCmd) show(w io.Writer, dev *acc.Device, bound *compile.Binding) error {
	fmt.Fprintf(w, "== %s\n", bound.Name)
	if c.Show == "names" {
		return nil
	}
	code, err := dev.Compile(bound.Kernel)
	if err != nil {
		return err
	}
	if c.Show != "code" {
		fmt.Fprintf(w, "-- IR\n%v\n", code.IR)
	}
	if c.Show != "ir" {
		fmt.Fprintf(w, "-- %s\n%s\n", dev.Properties().Engine, code.Listing())
	}
	return nil
}

func (c *explainCmd) wants(name string) bool {
	return len(c.Kernels) == 0 || slices.ContainsFunc(c.Kernels, func(part string) bool {
		return strings.Contains(strings.ToLower(name), strings.ToLower(part))
	})
}

func (c *explainCmd) subjectKernels(ctx context.Context, dev *acc.Device) ([]kernel.Kernel, error) {
	b, unknown := bench.Lookup(c.Subject)
	if unknown != nil {
		if _, err := os.Stat(c.Subject); errors.Is(err, fs.ErrNotExist) {
			return nil, usageError{fmt.Errorf("there is no file %s, and %w", c.Subject, unknown)}
		}
		return c.deckKernels(ctx, dev)
	}
	if len(c.Set) > 0 {
		return nil, usageError{fmt.Errorf("--set is for decks, and %s is a benchmark", b.Name)}
	}
	code, err := b.Compile(ctx, dev)
	if err != nil {
		return nil, err
	}
	return []kernel.Kernel{code.Kernel}, nil
}

func (c *explainCmd) deckKernels(ctx context.Context, dev *acc.Device) ([]kernel.Kernel, error) {
	d, err := deck.Load(c.Subject, deck.Overrides{Set: c.Set})
	if err != nil {
		return nil, usageError{err}
	}
	s, err := sim.New(ctx, dev, d.Config)
	if err != nil {
		return nil, advise(d.Locate(err))
	}
	kernels := s.Kernels()
	return kernels, s.Close()
}
