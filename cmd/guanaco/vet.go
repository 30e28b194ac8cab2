package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/guanaco-hpc/guanaco/kernel/vet"
)

type vetCmd struct {
	Packages []string `arg:"" optional:"" name:"package" help:"Packages, as the go command takes them; by default, the one here."`
	Tags     string   `help:"Build tags, separated by commas."`
	Tests    bool     `default:"true" negatable:"" help:"Check the kernels in test files too."`
}

// Help adds an example to "guanaco vet --help".
func (*vetCmd) Help() string { return "It needs the go command.\n\nExample:\n\n    guanaco vet ./..." }

// Run leaves loading and caching to go vet, which calls this program back for each package.
func (c *vetCmd) Run(ctx context.Context, con *console) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	args := []string{"vet", "-vettool=" + self, fmt.Sprint("-kernels.tests=", c.Tests)}
	if c.Tags != "" {
		args = append(args, "-tags="+c.Tags)
	}
	command := exec.CommandContext(ctx, "go", append(args, c.Packages...)...)
	command.Stdout, command.Stderr = con.out, con.err
	err = command.Run()
	if _, reported := errors.AsType[*exec.ExitError](err); reported {
		return fmt.Errorf("vet: %w", cmp.Or(ctx.Err(), errors.New("some packages did not pass")))
	}
	return err
}

// serveGoVet takes over the process, and ends it, if go vet started it: with a
// question, or with flags and the file that describes a package.
func serveGoVet() {
	args := os.Args[1:]
	if len(args) == 0 {
		return
	}
	first, last := args[0], args[len(args)-1]
	describes := filepath.Base(last) == "vet.cfg" && (len(args) == 1 || strings.HasPrefix(first, "-"))
	if first == "-V=full" || first == "-flags" || describes {
		unitchecker.Main(vet.Analyzer)
	}
}
