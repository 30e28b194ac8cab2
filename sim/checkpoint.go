package sim

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/guanaco-hpc/guanaco/sim/checkpoint"
)

// From has [New] go on from a checkpoint of the same [Config], which any device
// may have written. A checkpoint of another grid, or of other species, makes a
// [*checkpoint.MismatchError]. The file must stay open until the last [Simulation.Keep].
// Only rank 0 reads it, and the others give nil. Any number of ranks may have written it.
func From(file *checkpoint.File) Option { return func(o *options) { o.restart, o.from = true, file } }

// Save writes all that the run needs in order to go on. It refuses fields that
// are not finite, and a failure to write leaves the run as it was. Only rank 0
// writes, and the others give nil.
func (s *Simulation) Save(ctx context.Context, w *checkpoint.Writer) error {
	if err := s.CheckFields(ctx); err != nil {
		return err
	}
	return s.runner.Save(w)
}

// Keep adds a state of the caller's to the run's checkpoints, under a name of
// its own. Before the first step of a run that started [From] a checkpoint with
// that name in it, Keep also restores the state. Rank 0's is saved, and restored on all.
func (s *Simulation) Keep(name string, state checkpoint.State) error {
	s.runner.Keep(name, state)
	return s.finish(nil)
}

// settings are the choices that give the numbers in a checkpoint their meaning.
func (c Config) settings() checkpoint.Settings {
	var names, withIDs []string
	species := c.plasma()
	c.collisions(species) // which gives IDs to those that collide
	for _, s := range species {
		if names = append(names, s.Name); s.IDs {
			withIDs = append(withIDs, s.Name)
		}
	}
	settings := checkpoint.Settings{
		"grid.cells":         fmt.Sprint(c.Grid.Cells),
		"grid.cell_size":     fmt.Sprint(c.Grid.CellSize),
		"grid.origin":        fmt.Sprint(c.Grid.Corner()),
		"time.dt":            fmt.Sprint(c.dt()),
		"numerics.shape":     fmt.Sprint(c.Numerics.order()),
		"numerics.precision": [...]string{Float32: "float32", Float64: "float64"}[c.Numerics.Precision],
		"species":            fmt.Sprintf("%q", names),
		"tracked species":    fmt.Sprintf("%q", withIDs),
	}
	// A deck has only the name of a table's file, from which a window goes on loading.
	for _, s := range c.Species {
		if t, ok := s.Density.(Table); ok {
			sum := crc32.NewIEEE()
			_ = binary.Write(sum, binary.LittleEndian, t.Data) // a hash takes any write
			settings["species."+s.Name+".density_table"] = fmt.Sprintf("%v samples with checksum %08x", t.Counts, sum.Sum32())
		}
	}
	return settings
}

func (s *Simulation) restore(from *checkpoint.File) error {
	err := s.runner.Restore(from)
	if err == nil && s.step < 0 && from != nil {
		return fmt.Errorf("%s: %w: it is of step %d", from.Path(), checkpoint.ErrDamaged, s.step)
	}
	s.engine.resume()
	return err
}
