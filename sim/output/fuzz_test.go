package output

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/queue"
	"github.com/guanaco-hpc/guanaco/sim/checkpoint"
)

// stateful has a section of every kind but a mean.
const stateful = `
grid = {cells = [48], cell_size = 0.05e-6, boundary = "absorbing"}
time = {courant = 0.9, steps = 3}
window.direction = "+x"
checkpoint.period = 100
output.tracks = {period = 1, species = "e", count = 3}
species = [
	{name = "e", particle = "electron", density = 1e24, per_cell = 1, momentum_spread = [0.3, 0.1, 0.1]},
	{name = "H", particle = "H", density = 1e24, per_cell = 1, ionization = "bsi", electrons = "e"},
]
`

type section struct {
	name string
	data []byte
}

func (s section) Save(w io.Writer) error {
	_, err := w.Write(s.data)
	return err
}

func (section) Restore(io.Reader, int64) error { return errors.ErrUnsupported }

// sections takes a file apart in which each has one block.
func sections(file []byte) (all []section) {
	for rest := file[12:]; rest[0] != 0; {
		name, size := int(binary.LittleEndian.Uint16(rest)), int(binary.LittleEndian.Uint32(rest[2:]))
		all, rest = append(all, section{string(rest[6:][:name]), rest[6+name:][:size]}), rest[10+name+size:]
	}
	return all
}

// FuzzRestartFromAnyContents replaces some bytes of a section, makes the checksums right, and goes on from there on one rank or two.
// The run may fail or not, but it may neither panic nor hang.
func FuzzRestartFromAnyContents(f *testing.F) {
	const ranks = 2
	dev, first := defaultDevice(f), f.TempDir()
	if err := runOn(f, ranks, readDeck(f, stateful), nil, into(Folder{Path: first})); err != nil {
		f.Fatal(err)
	}
	used := dev.Usage().Live
	name := filepath.Join(checkpointDir, "step_000003.ckpt")
	good, d := sections(fileIn(f, first, name)), readDeck(f, stateful, "time.steps=20", "checkpoint.period=0")
	f.Add(uint8(0), uint16(0), uint16(0), []byte{})
	f.Add(uint8(128), uint16(0), uint16(0), []byte{})
	for i, s := range good {
		for _, patch := range []string{"", "-9", "2000000000", "99999999999999", "null", "\xff\xff\xff\x7f", "\x00\x00\x00\x80"} {
			f.Add(uint8(i), uint16(0), uint16(len(s.data)), []byte(patch))
			if at := bytes.IndexAny(s.data, "0123456789"); s.data[0] == '{' || s.data[0] == '[' {
				f.Add(uint8(i), uint16(at), uint16(1), []byte(patch))
			} else if len(patch) == 4 {
				for _, at := range []int{0, 4, len(s.data) / 8 * 4, len(s.data) - 4} {
					f.Add(uint8(i), uint16(at), uint16(4), []byte(patch))
				}
			}
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, at, length uint16, patch []byte) {
		dir := t.TempDir()
		var file bytes.Buffer
		w := checkpoint.NewWriter(&file)
		for i, s := range good {
			if i == int(which)%len(good) {
				from := int(at) % (len(s.data) + 1)
				s.data = slices.Concat(s.data[:from], patch, s.data[min(from+int(length), len(s.data)):])
			}
			_ = w.Save(s.name, s) // Close tells of a failure
		}
		if err := errors.Join(w.Close(), os.Mkdir(filepath.Join(dir, checkpointDir), 0o777), os.WriteFile(filepath.Join(dir, name), file.Bytes(), 0o666)); err != nil {
			t.Fatal(err)
		}
		// This is Run without its report, which would take most of the time.
		err := comm.RunInProcess(t.Context(), ranks-int(which>>7), func(ctx context.Context, c *comm.Comm) error {
			r := newRun(ctx, d, Options{Ranks: Ranks{Comm: c}, Folder: Folder{dir, Resume}})
			defer r.release()
			if err := r.begin(ctx, dev); err != nil {
				return err
			}
			r.startSummary(dev.Properties())
			return errors.Join(r.withRecorders(ctx), r.sim.Close())
		})
		if err != nil && length == 0 && len(patch) == 0 {
			t.Errorf("the good checkpoint gives %v", err)
		}
		if _, ok := errors.AsType[*queue.PanicError](err); ok || dev.Usage().Live != used {
			t.Errorf("%d bytes are left after %v", dev.Usage().Live-used, err)
		}
	})
}
