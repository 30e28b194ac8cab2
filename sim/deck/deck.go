// Package deck reads a simulation's TOML input file. docs/deck.md lists the keys.
//
// A deck that loads can run: every fault that can be known beforehand is an
// [*Error] with the file, the key and the cause.
package deck

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/guanaco-hpc/guanaco/sim"
)

// The limits of a deck. Package formula has those of its formulas.
const (
	MaxBytes  = 128 << 10 // the TOML parser takes quadratic time in the keys of a table
	MaxTables = 64        // species, and lasers
)

// A Deck is a simulation, how long it runs and what it writes.
type Deck struct {
	Config sim.Config
	// Steps is the last step.
	Steps int
	// The periods are in steps, and 0 turns that output off.
	EnergyPeriod, PNGPeriod int
	OpenPMD                 OpenPMD
	Checkpoint              Checkpoint
	// Diagnostics leaves out those that are off.
	Diagnostics []Diagnostic

	doc *document
}

// Overrides change a deck as it is read. They apply in the order of the fields.
type Overrides struct {
	// Set holds settings such as "species.e.per_cell=8": a dotted key, in which
	// a species goes by its name and a laser by its index, and a TOML value. A
	// value that is not TOML is a string.
	Set []string
	// Cells replaces grid.cells, unless it is nil. The cells keep their size.
	Cells []int
	// Steps replaces time.steps, unless it is nil.
	Steps *int
	// Open takes the place of [os.Open] for the deck and its tables, unless it is nil.
	Open func(path string) (io.ReadCloser, error)
}

func (o Overrides) open(path string) (io.ReadCloser, error) {
	if o.Open != nil {
		return o.Open(path)
	}
	return os.Open(path)
}

// An Error is a fault in a deck or in an override of it.
type Error struct {
	File  string
	Line  int    // 0 if unknown
	Flag  string // the override at fault, as a command line spells it, or ""
	Key   string // dotted; "" if the fault is not one key's
	Cause string
}

func (e *Error) Error() string {
	s := e.File
	if e.Line > 0 {
		s += fmt.Sprint(":", e.Line)
	}
	if e.Flag != "" {
		s += " with " + e.Flag
	}
	if e.Key != "" {
		s += ": " + e.Key
	}
	return s + ": " + e.Cause
}

// Load reads the deck in a file.
func Load(path string, o Overrides) (*Deck, error) {
	file, err := o.open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(path, file, o)
}

// Read reads a deck, which errors call by name.
func Read(name string, r io.Reader, o Overrides) (*Deck, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, &Error{File: name, Cause: fmt.Sprintf("the deck is longer than the limit of %d bytes", MaxBytes)}
	}
	doc, err := parseDocument(name, data)
	if err != nil {
		return nil, err
	}
	doc.open = o.open
	d := &Deck{doc: doc}
	for _, stage := range []func(){func() { o.apply(doc) }, doc.top().checkKeys, d.read, d.validate, d.checkScales, d.checkFormulas, d.checkSignals} {
		if stage(); doc.err != nil {
			return nil, doc.err
		}
	}
	return d, nil
}

func (o Overrides) apply(doc *document) {
	for _, setting := range o.Set {
		doc.assign(setting)
	}
	if o.Cells != nil {
		from := origin{flag: "-g"}
		var cells []any
		for _, n := range o.Cells {
			cells = append(cells, int64(n))
			from.flag += fmt.Sprint(" ", n)
		}
		if axes, ok := doc.find("grid.cells").data().([]*node); ok && len(axes) != len(cells) {
			doc.fail(from, "grid.cells", fmt.Sprintf("the deck's box has %d axes; give one number for each", len(axes)))
		}
		doc.put("grid.cells", cells, from)
	}
	if o.Steps != nil {
		doc.put("time.steps", int64(*o.Steps), origin{flag: fmt.Sprint("-s ", *o.Steps)})
	}
}

func (d *Deck) validate() { d.doc.err = d.Locate(d.Config.Validate()) }

// Locate turns a [*sim.ConfigError] from running the deck into an [*Error],
// which has the file and line. It returns any other error as it is.
func (d *Deck) Locate(err error) error {
	fault, ok := errors.AsType[*sim.ConfigError](err)
	if !ok || d.doc == nil {
		return err
	}
	doc := *d.doc
	doc.fail(doc.find(fault.Key).at, fault.Key, fault.Cause)
	return doc.err
}
