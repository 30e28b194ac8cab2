package main

import (
	"fmt"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/bench"
)

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
}

// Help adds an example to "guanaco completion --help".
func (*completionCmd) Help() string {
	return "Example:\n\n    guanaco completion bash >> ~/.bashrc\n    guanaco completion fish > ~/.config/fish/completions/guanaco.fish"
}

// Run prints the lines that make a shell call this program, with COMP_LINE set, at each Tab.
func (c *completionCmd) Run(con *console) error {
	const bash = "complete -o default -C guanaco guanaco" //nolint:dupword // the completer, and what it completes
	_, err := fmt.Fprintln(con.out, map[string]string{
		"bash": bash,
		"zsh":  "autoload -U compinit bashcompinit && compinit && bashcompinit\n" + bash,
		"fish": "complete -c guanaco -a '(COMP_LINE=(commandline -cp) guanaco)'",
	}[c.Shell])
	return err
}

// completeLine prints the words that could come next and calls the parser's Exit,
// if a shell asked for them. A field's predictor tag says what it takes.
func completeLine(parser *kong.Kong) {
	names, _ := exampleDecks()
	deck := complete.PredictFiles("*" + deckSuffix)
	kongplete.Complete(parser, kongplete.WithPredictors(map[string]complete.Predictor{
		"backend":           complete.PredictSet(acc.Backends()...),
		"benchmark":         complete.PredictFunc(benchmarkWords),
		"benchmark-or-deck": complete.PredictOr(complete.PredictSet(bench.Names()...), deck),
		"deck":              deck,
		"example":           complete.PredictSet(names...),
		"folder":            complete.PredictDirs("*"),
	}))
}

// benchmarkWords returns the names and groups that "guanaco bench" takes.
func benchmarkWords(complete.Args) (words []string) {
	all, _ := benchCatalog() // a shell has nowhere to show an error
	for _, b := range all {
		words = append(append(words, b.Name), b.Groups...)
	}
	return slices.Compact(slices.Sorted(slices.Values(words)))
}
