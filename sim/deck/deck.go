// Package deck reads a simulation's TOML input file. docs/deck.md lists the keys.
//
// A deck that loads can run: every fault that can be known beforehand is an
// [*Error] with the file, the key and the cause.
package deck

import (
	"errors"
	"fmt"
	"io"

	"github.com/guanaco-hpc/guanaco/sim"
)

// The limits of a deck. Package formula has those of its formulas.
const (
	maxBytes     = 128 << 10 // the TOML parser takes quadratic time in the keys of a table
	maxTables    = 64        // in one list, such as that of species
	maxConstants = 1000
	maxSteps     = 1_000_000_000
	maxTracks    = 1 << 20 // particles that one table follows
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
	// Warnings describe what may be a slip, and may as well be meant.
	Warnings []string

	doc *document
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
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxBytes {
		return nil, &Error{File: name, Cause: fmt.Sprintf("the deck is longer than the limit of %d bytes", maxBytes)}
	}
	doc, err := parseDocument(name, data)
	if err != nil {
		return nil, err
	}
	d := &Deck{doc: doc}
	for _, stage := range []func(){
		func() { o.apply(doc) }, doc.top().checkKeys, func() { d.readConfig(o.open) },
		d.checkGridScales, // first, since a grid in another unit makes all else look wrong
		d.validate, d.readRun, d.checkScales, d.checkSpecies, d.checkScreening, d.checkSignals,
	} {
		if stage(); doc.err != nil {
			return nil, doc.err
		}
	}
	return d, nil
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
