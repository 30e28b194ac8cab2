package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/sim/deck"
)

// usageMark starts the text of a usageError on its way to rank 0, since only text crosses between processes.
const usageMark = "usage: "

// onRanks calls f for n ranks, or for those of the launcher, and returns how the
// run ended on the process of rank 0 alone. The others get a console that shows nothing.
//
// f is to heed ctx itself: when that has stopped it, it returns [context.Canceled] on every rank.
func onRanks(ctx context.Context, n int, con *console, f func(*comm.Comm, *console) error) error {
	_, launched := comm.Launched()
	if launched {
		n = 0
	}
	var started bool
	var own error // rank 0's
	err := comm.Run(context.WithoutCancel(ctx), n, func(_ context.Context, c *comm.Comm) error {
		var err error
		if c.Rank() == 0 {
			started = true
			own = f(c, con)
			err = own
		} else if err = f(c, &console{io.Discard, io.Discard}); isUsage(err) {
			err = fmt.Errorf("%s%w", usageMark, err)
		}
		if errors.Is(err, context.Canceled) {
			return nil
		}
		return err
	})
	first, several := errors.AsType[*comm.RankError](err)
	_, echo := errors.AsType[*comm.RankError](own)
	switch {
	case !started && !launched && !several:
		return usageError{err}
	case err == nil && own != nil:
		return errInterrupted
	case !several:
		return err
	case own != nil && !echo && isUsage(own):
		return own
	case own != nil && !echo && !errors.Is(own, context.Canceled):
		// A failure that all ranks share is rank 0's to tell, whichever was the first to return it.
		return &comm.RankError{Rank: 0, Err: own}
	}
	if text, ok := strings.CutPrefix(first.Err.Error(), usageMark); ok {
		return usageError{&comm.RankError{Rank: first.Rank, Err: errors.New(text)}}
	}
	return err
}

func isUsage(err error) bool {
	_, ok := errors.AsType[usageError](err)
	return ok
}

// alone returns on only one of the processes that a launcher started, so that a fault which all have found is told once.
func alone(ctx context.Context) {
	if _, launched := comm.Launched(); launched {
		_ = comm.Run(ctx, 0, func(context.Context, *comm.Comm) error { return errors.New("the command line is bad") })
	}
}

// ranks returns the number that -d asks for.
func (c *simCmd) ranks() int {
	const tooMany = 1 << 30
	n := 1
	for _, count := range c.Ranks {
		n = min(n*min(count, tooMany), tooMany)
	}
	return n
}

// An order is what rank 0 was told to run and has read, which is all that the others go by.
// So they cannot disagree, and need not see its disk.
type order struct {
	Command simCmd
	// Paths are those of the deck and its tables, whose contents travel apart.
	Paths    []string
	contents []*bytes.Buffer
}

// load returns rank 0's command, but with this rank's choice of device, and its deck.
func (c *simCmd) load(ranks *comm.Comm) (_ *simCmd, d *deck.Deck, err error) {
	var o order
	if ranks.Rank() == 0 {
		o.Command = *c
		if d, err = o.check(ranks.Size()); err != nil {
			return nil, nil, usageError{err}
		}
	}
	if err := o.broadcast(ranks); err != nil || ranks.Rank() == 0 {
		return c, d, err
	}
	o.Command.Device = c.Device
	d, err = o.read(o.replay)
	return &o.Command, d, err
}

func (o *order) broadcast(ranks *comm.Comm) error {
	head, err := json.Marshal(o)
	if err == nil {
		head, err = comm.Broadcast(ranks, 0, head)
	}
	if err == nil && ranks.Rank() != 0 {
		err = json.Unmarshal(head, o)
	}
	for i := 0; err == nil && i < len(o.Paths); i++ {
		if ranks.Rank() == 0 {
			_, err = comm.Broadcast(ranks, 0, o.contents[i].Bytes())
			continue
		}
		var data []byte
		data, err = comm.Broadcast[byte](ranks, 0, nil)
		o.contents = append(o.contents, bytes.NewBuffer(data))
	}
	return err
}

// check reads the deck from the disk, and says whether so many ranks can run it.
func (o *order) check(size int) (*deck.Deck, error) {
	c := o.Command
	flag := "-d " + strings.Trim(fmt.Sprint(c.Ranks), "[]")
	if c.Ranks != nil && c.ranks() != size {
		return nil, fmt.Errorf("%s asks for %s, but the launcher started %d; make them agree, or leave out -d", flag, plural(c.ranks(), "rank"), size)
	}
	open := o.record
	if size == 1 {
		open = nil
	}
	d, err := o.read(open)
	if err != nil {
		return nil, offerExample(c.Deck, err)
	}
	if _, err := d.Config.Split(size, deck.Along(len(d.Config.Grid.Cells), c.Ranks)); err != nil && c.Ranks != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	} else if err != nil {
		return nil, err
	}
	return d, nil
}

func (o *order) read(open func(string) (io.ReadCloser, error)) (*deck.Deck, error) {
	c := o.Command
	return deck.Load(c.Deck, deck.Overrides{Set: c.Set, Cells: c.Grid, Steps: c.Steps, Open: open})
}

// record opens a file, and keeps what is read of it.
func (o *order) record(path string) (io.ReadCloser, error) {
	if slices.Contains(o.Paths, path) {
		return o.replay(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	kept := new(bytes.Buffer)
	o.Paths, o.contents = append(o.Paths, path), append(o.contents, kept)
	return recording{file, io.TeeReader(file, kept)}, nil
}

func (o *order) replay(path string) (io.ReadCloser, error) {
	i := slices.Index(o.Paths, path)
	if i < 0 {
		return nil, &fs.PathError{Op: "receive", Path: path, Err: fs.ErrNotExist}
	}
	return io.NopCloser(bytes.NewReader(o.contents[i].Bytes())), nil
}

// A recording takes no more of a file than its reader does, whose limits therefore hold.
type recording struct {
	fs.File
	tee io.Reader
}

func (r recording) Read(p []byte) (int, error) { return r.tee.Read(p) }
