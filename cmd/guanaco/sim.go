package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/queue"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/checkpoint"
	"github.com/guanaco-hpc/guanaco/sim/deck"
	"github.com/guanaco-hpc/guanaco/sim/output"
)

var programStart = time.Now()

type simCmd struct {
	Deck      string      `arg:"" predictor:"deck" help:"The deck, a TOML file."`
	Grid      axisCounts  `short:"g" placeholder:"NX NY NZ" help:"Cells, a number for each of the deck's axes. They keep their size."`
	Ranks     axisCounts  `short:"d" placeholder:"NX NY NZ" help:"Ranks, a number for each of the deck's axes: the processes of an MPI launcher, or else parts of this one. Each has a device."`
	Steps     *int        `short:"s" placeholder:"N" help:"The last step."`
	Set       []string    `sep:"none" placeholder:"KEY=VALUE" help:"Change a key of the deck. A species goes by its name: species.e.per_cell=8."`
	Device    deviceFlags `embed:""`
	Out       string      `placeholder:"DIR" predictor:"folder" help:"Where the results go. The default is out/DECK, or out/DECK-2 and so on if that holds a run."`
	Overwrite bool        `xor:"folder" help:"Replace the results of an earlier run in that folder."`
	Restart   bool        `xor:"folder" help:"Go on from the newest good checkpoint in that folder."`
	DryRun    bool        `help:"Check the deck, print the start-up figures, the memory needed and each coarse resolution, and stop."`
	Verbose   bool        `help:"Log each buffer by name as it is allocated and freed."`
	Queue     string      `enum:"auto,blocking,non-blocking" default:"auto" help:"The kind of queue: ${enum}."`
}

// Help adds an example to "guanaco sim --help".
func (*simCmd) Help() string {
	return "Example:\n\n    guanaco examples thermal\n    guanaco sim thermal.toml -g 32 32 32 -s 100 --set species.e.per_cell=8"
}

// axisCounts is the value of a flag that takes a word for each axis.
type axisCounts []int

// Decode implements [kong.MapperValue].
func (c *axisCounts) Decode(ctx *kong.DecodeContext) error {
	*c = nil
	for {
		n, err := strconv.Atoi(ctx.Scan.Peek().String())
		if err != nil {
			break
		}
		ctx.Scan.Pop()
		*c = append(*c, n)
	}
	if *c == nil {
		return errors.New("expected a whole number for each axis, as in -g 64 64 64")
	}
	return nil
}

// Validate is called by the parser.
func (c *simCmd) Validate() error {
	if c.Ranks != nil && slices.Min(c.Ranks) < 1 {
		return errors.New("-d needs 1 or more ranks along each axis")
	}
	return nil
}

func (c *simCmd) Run(ctx context.Context, con *console, line *kong.Context) error {
	requests := make(chan os.Signal, 1)
	notifyCheckpoint(requests)
	defer signal.Stop(requests)
	return onRanks(ctx, c.ranks(), con, func(ranks *comm.Comm, con *console) error {
		agreed, d, err := c.load(ranks)
		if err != nil {
			return err
		}
		return advise(agreed.run(ctx, con, d, output.Options{
			Ranks: output.Ranks{Comm: ranks, Counts: deck.Along(len(d.Config.Grid.Cells), agreed.Ranks)}, Command: line.Args, Start: programStart, CheckpointOn: requests,
		}))
	})
}

// advise marks the failures of a run that are the user's to mend, and says how.
func advise(err error) error {
	if errors.Is(err, output.ErrOccupied) {
		return usageError{fmt.Errorf("%w; choose another --out, or add --overwrite", err)}
	}
	if errors.Is(err, checkpoint.ErrNone) {
		return usageError{fmt.Errorf("%w; name the run's folder with --out, or start again with --overwrite in place of --restart", err)}
	}
	if _, ok := errors.AsType[*deck.Error](err); ok || errors.Is(err, output.ErrInUse) {
		return usageError{err}
	}
	return err
}

// run is one rank's part. It fills in the options that the flags give.
func (c *simCmd) run(ctx context.Context, con *console, d *deck.Deck, o output.Options) (err error) {
	device, err := c.Device.shared(o.Ranks.Comm)
	if err != nil {
		return err
	}
	if c.DryRun {
		p, err := device.describe()
		if err != nil {
			return err
		}
		return output.WritePlan(con.out, d, p, o.Ranks)
	}
	if o.Folder = c.folder(); o.Ranks.Comm.Rank() == 0 {
		if err := c.checkFolder(o.Folder); err != nil {
			return err
		}
	}
	dev, err := device.open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dev.Close()) }()
	p := dev.Properties()
	if err := output.WritePlan(con.out, d, p, o.Ranks); err != nil {
		return err
	}
	who := "running"
	if n := o.Ranks.Comm.Size(); n > 1 {
		who = fmt.Sprintf("running %d ranks, the first", n)
	}
	// Rank 0 has the plan only once every rank has counted its workers. Go takes the
	// processor from a long kernel unless another is idle, which delays each message.
	if ranks := o.Ranks.Comm; ranks.InProcess() && ranks.Size() > 1 && ranks.Rank() == 0 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2 * runtime.GOMAXPROCS(0)))
	}
	fmt.Fprintf(con.out, "\n%s on %s (%s): backend %s, engine %s\n", who, p.Name, plural(p.Workers, "worker"), p.Backend, p.Engine)

	progress := newProgress(con.err, d.Steps)
	o.Progress, o.Notes, o.With = progress.report, progress, c.options(progress)
	s, err := output.Run(ctx, dev, d, o)
	progress.end()
	if s != nil {
		fmt.Fprintf(con.out, "%s: %s in %.2f s", s.Status, plural(s.Steps-s.FirstStep, "step"), s.Seconds)
		if s.ParticleSteps > 0 {
			fmt.Fprintf(con.out, ", %.1f ns per particle and step", s.NsPerParticleStep)
		}
		fmt.Fprintf(con.out, ", peak memory %.0f MB\nresults are in %s\n", float64(s.PeakBytes)/1e6, s.Folder)
		if s.Status == output.Interrupted || s.Status == output.Suspended {
			fmt.Fprintf(con.out, "to go on from step %d, add --restart --out %q\n", s.Steps, s.Folder)
		}
	}
	return err
}

func (c *simCmd) options(log io.Writer) []sim.Option {
	var with []sim.Option
	if c.Verbose {
		with = append(with, sim.WithLog(log))
	}
	switch c.Queue {
	case "blocking":
		with = append(with, sim.WithQueue(queue.Blocking))
	case "non-blocking":
		with = append(with, sim.WithQueue(queue.NonBlocking))
	}
	return with
}

func (c *simCmd) folder() output.Folder {
	f := output.Folder{Path: c.Out, Policy: output.Refuse}
	if c.Out == "" {
		name := strings.TrimSuffix(filepath.Base(c.Deck), ".toml")
		f = output.Folder{Path: filepath.Join("out", name), Policy: output.Renumber}
	}
	if c.Overwrite {
		f.Policy = output.Overwrite
	}
	if c.Restart {
		f.Policy = output.Resume
	}
	return f
}

func (c *simCmd) checkFolder(f output.Folder) error {
	if _, err := os.Stat(f.Numbered(2)); err == nil && c.Restart && c.Out == "" {
		return usageError{fmt.Errorf("both %s and %s hold runs of this deck; say with --out which to restart", f.Path, f.Numbered(2))}
	}
	return f.Check()
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
