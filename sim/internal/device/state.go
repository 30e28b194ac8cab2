package device

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/guanaco-hpc/guanaco/sim/checkpoint"
)

// Piece is the most elements that saving or restoring a state moves at a time.
const Piece = 1 << 17

// A section is a state under its name. If it is divided, each rank has a part of
// it and all call its methods, in which rank 0 alone writes and reads. Otherwise
// rank 0's stands for all.
type section struct {
	name    string
	state   checkpoint.State
	divided bool
}

// Keep makes s a part of every checkpoint, under a name of its own. States are
// restored in the order of these calls. One that is added between [Runner.Restore]
// and [Runner.Resume] is restored at once, if the checkpoint has it.
func (r *Runner) Keep(name string, s checkpoint.State) { r.keep(section{name, s, false}) }

// KeepDivided is [Runner.Keep] for a state of which each rank has a part. Only
// rank 0 is to use its writer or its reader.
func (r *Runner) KeepDivided(name string, s checkpoint.State) { r.keep(section{name, s, true}) }

func (r *Runner) keep(s section) {
	r.kept = append(r.kept, s)
	if r.err == nil && r.restoring && Broadcast(r, r.Rank() == 0 && r.from.Has(s.name)) {
		r.Fail(r.restore(s))
	}
}

// Save writes every state to rank 0's w.
func (r *Runner) Save(w *checkpoint.Writer) error {
	for _, s := range r.kept {
		var err error
		var saved bool
		if r.Rank() == 0 {
			err = w.Save(s.name, hooks{save: func(to io.Writer) error { saved = true; return s.state.Save(to) }})
		}
		if s.divided && !saved {
			_ = s.state.Save(io.Discard) // the error is the runner's, or rank 0's
		}
		if err := r.Share(err); err != nil {
			return err
		}
	}
	return nil
}

// Restore reads every state from rank 0's file, and waits for the device.
func (r *Runner) Restore(from *checkpoint.File) error {
	r.restoring, r.from = true, from
	for _, s := range r.kept {
		if r.Wait() == nil {
			r.Fail(r.restore(s))
		}
	}
	return r.Wait()
}

func (r *Runner) restore(s section) error {
	read := func(from io.Reader, size int64) error {
		if s.divided {
			return s.state.Restore(from, Broadcast(r, size))
		}
		data, err := io.ReadAll(from)
		if err != nil {
			return err
		}
		if data = broadcast(r, data); r.err != nil {
			return r.err
		}
		return s.state.Restore(bytes.NewReader(data), int64(len(data)))
	}
	if r.Rank() == 0 {
		if err := r.from.Restore(s.name, hooks{restore: read}); err != nil {
			return err
		}
		return r.Share(nil)
	}
	// What is wrong here is wrong on rank 0 too, which can name the file, so its error goes first.
	return r.Share(read(bytes.NewReader(nil), 0))
}

// Resume says that the run moves on from the checkpoint that it was restored from.
func (r *Runner) Resume() { r.restoring, r.from = false, nil }

// hooks make a state of functions.
type hooks struct {
	save    func(io.Writer) error
	restore func(io.Reader, int64) error
}

func (h hooks) Save(w io.Writer) error                { return h.save(w) }
func (h hooks) Restore(r io.Reader, size int64) error { return h.restore(r, size) }

// Write puts values in a checkpoint.
func Write[T any](w io.Writer, values []T) error { return binary.Write(w, binary.LittleEndian, values) }

// Read undoes [Write].
func Read[T any](r io.Reader, n int) ([]T, error) {
	values := make([]T, n)
	return values, binary.Read(r, binary.LittleEndian, values)
}

// CheckSize returns an error unless size bytes are n elements.
func CheckSize[T any](size int64, n int) error {
	if want := int64(n) * int64(binary.Size(*new(T))); size != want {
		return fmt.Errorf("it has %d bytes, and this set-up needs %d", size, want)
	}
	return nil
}
