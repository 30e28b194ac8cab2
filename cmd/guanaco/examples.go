package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/guanaco-hpc/guanaco/examples"
)

type examplesCmd struct {
	Names []string `arg:"" optional:"" name:"name" predictor:"example" help:"Decks to write out. With none, they are listed."`
	All   bool     `help:"Write out every deck."`
	Out   string   `placeholder:"DIR" predictor:"folder" help:"Where to write them. The default is the current folder."`
}

// Help adds an example to "guanaco examples --help".
func (*examplesCmd) Help() string {
	return "A file that is already there is never changed.\n\nExample:\n\n    guanaco examples wakefield-2d\n    guanaco examples --all --out examples"
}

const deckSuffix = ".toml"

// exampleDecks returns the text of each deck by its name, and the names in order.
func exampleDecks() (names []string, texts map[string][]byte) {
	texts = map[string][]byte{}
	files, _ := fs.ReadDir(examples.Decks(), ".") // reading embedded files cannot fail
	for _, file := range files {
		name := strings.TrimSuffix(file.Name(), deckSuffix)
		texts[name], _ = fs.ReadFile(examples.Decks(), file.Name())
		names = append(names, name)
	}
	return names, texts
}

func exampleName(path string) string {
	return strings.TrimSuffix(filepath.Base(strings.ToLower(path)), deckSuffix)
}

// offerExample adds how to get the deck to an error that says it is missing, if an example has its name.
func offerExample(path string, err error) error {
	if _, texts := exampleDecks(); errors.Is(err, fs.ErrNotExist) && texts[exampleName(path)] != nil {
		return fmt.Errorf(`%w; "guanaco examples %s" writes %[2]s%s here`, err, exampleName(path), deckSuffix)
	}
	return err
}

func (c *examplesCmd) Run(con *console) error {
	all, texts := exampleDecks()
	var names []string
	for _, given := range c.Names {
		name := exampleName(given)
		if !slices.Contains(all, name) {
			return usageError{fmt.Errorf("no example is called %q; there are %s", given, strings.Join(all, ", "))}
		}
		names = append(names, name)
	}
	switch {
	case c.All:
		names = all
	case names == nil && c.Out != "":
		return usageError{errors.New("--out needs the names of the decks to write, or --all")}
	case names == nil:
		return listDecks(con.out, all, texts)
	}
	if err := os.MkdirAll(filepath.Clean(c.Out), 0o777); err != nil {
		return err
	}
	var failures []error
	for _, name := range names {
		file := filepath.Join(c.Out, name+deckSuffix)
		if err := writeNew(file, texts[name]); err != nil {
			failures = append(failures, err)
		} else {
			fmt.Fprintln(con.out, file)
		}
	}
	return errors.Join(failures...)
}

func listDecks(w io.Writer, names []string, texts map[string][]byte) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, name := range names {
		comment := strings.ReplaceAll(strings.TrimPrefix(string(texts[name]), "# "), "\n# ", " ")
		sentence, _, _ := strings.Cut(strings.ReplaceAll(comment, "\n", " "), ". ")
		fmt.Fprintf(table, "%s\t%s\n", name, sentence)
	}
	fmt.Fprintln(table, "\n\"guanaco examples NAME\" writes NAME.toml, and \"guanaco sim NAME.toml\" runs it.")
	return table.Flush()
}

// writeNew makes a file. One that is already there is left alone, and is an error if it differs.
func writeNew(name string, text []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		if old, err := os.ReadFile(name); err == nil && bytes.Equal(old, text) {
			return nil
		}
		return usageError{fmt.Errorf("%s is already there and is not the example; move it, or choose another folder with --out", name)}
	}
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
