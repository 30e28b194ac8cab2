// Guanaco runs particle-in-cell simulations, and measures and explains the
// kernels and devices that they run on. See "guanaco --help".
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/bench"
)

// The exit statuses.
const (
	statusOK          = 0
	statusFailed      = 1
	statusUsage       = 2
	statusInterrupted = 130 // as a shell reports death by SIGINT
)

type commands struct {
	Version kong.VersionFlag `help:"Print the version and the backends of this build."`

	Sim        simCmd        `cmd:"" help:"Run the simulation that a deck describes."`
	Examples   examplesCmd   `cmd:"" help:"List the example decks, or write some out."`
	Bench      benchCmd      `cmd:"" help:"Time the benchmark kernels, on one backend or several."`
	Devices    devicesCmd    `cmd:"" help:"List the devices of each backend in this build."`
	Explain    explainCmd    `cmd:"" help:"Show what the compiler makes of a benchmark's or a deck's kernels."`
	Vet        vetCmd        `cmd:"" help:"Report what the compiler would refuse in the kernels of Go packages."`
	Completion completionCmd `cmd:"" help:"Print the lines that make a shell complete commands, flags and names."`
}

const description = `Particle-in-cell simulations and Go kernels, on CPUs and GPUs.

Example:

    guanaco examples wakefield-2d
    guanaco sim wakefield-2d.toml`

// version describes this build in a line.
func version() string {
	number := "(unknown)"
	if build, ok := debug.ReadBuildInfo(); ok {
		number = build.Main.Version
	}
	return fmt.Sprintf("guanaco %s, %s %s/%s, backends %s", number, runtime.Version(), runtime.GOOS, runtime.GOARCH, strings.Join(acc.Backends(), ", "))
}

// A console is where a command writes: results to out, progress and warnings to err.
type console struct{ out, err io.Writer }

// A usageError is a fault in what the user gave: the command line or a deck.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// errInterrupted says that a signal has stopped a command, whichever of its processes got it.
var errInterrupted = errors.New("interrupted")

func main() {
	if os.Getenv("GOGC") == "" {
		// The heap is mostly the kernels' syntax trees, which are small and slow to scan.
		debug.SetGCPercent(300)
	}
	serveGoVet()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A GPU cannot always stop a kernel, so a second Ctrl-C ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// newParser returns the grammar of the command line, bound to a new set of commands.
func newParser(options ...kong.Option) *kong.Kong {
	return kong.Must(&commands{}, append(options,
		kong.Name("guanaco"),
		kong.Description(description),
		kong.Vars{"benchmarks": strings.Join(bench.Names(), ", "), "version": version()},
	)...)
}

// run executes a command line and returns the exit status.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	answered := false // with help, the version or completions
	parser := newParser(
		kong.Writers(stdout, stderr),
		kong.Exit(func(int) { answered = true }),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(&console{stdout, stderr}),
	)
	if completeLine(parser); answered {
		return statusOK
	}
	command, err := parser.Parse(args)
	if answered {
		return statusOK
	}
	if err != nil {
		alone(ctx)
		name := "guanaco"
		if e, ok := errors.AsType[*kong.ParseError](err); ok && e.Context != nil && e.Context.Selected() != nil {
			name = e.Context.Selected().FullPath()
		}
		fmt.Fprintf(stderr, "guanaco: %v\nRun \"%s --help\" for usage.\n", err, name)
		return statusUsage
	}
	err = command.Run()
	if err == nil {
		return statusOK
	}
	if errors.Is(err, errInterrupted) || ctx.Err() != nil && errors.Is(err, context.Canceled) {
		fmt.Fprintln(stderr, "guanaco: interrupted")
		return statusInterrupted
	}
	fmt.Fprintln(stderr, "guanaco:", err)
	if isUsage(err) {
		return statusUsage
	}
	return statusFailed
}
