package output

import (
	"fmt"
	"io"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/deck"
)

// A need is the memory that a deck's run takes, in bytes.
type need struct {
	sim.Memory
	// Output is what is in the device's memory, which on a CPU includes a file that is being written.
	Output int64
}

func (n need) total() int64 { return n.Total() + n.Output }

func estimate(d *deck.Deck, p acc.Properties) (need, error) {
	m, err := d.Config.Memory(p, d.Steps)
	n := need{Memory: m}
	if err == nil && d.OpenPMD.Period > 0 {
		var host int64
		if n.Output, host = contents(d.OpenPMD).Bytes(d.Config, m.Count); p.Kind == acc.CPU {
			n.Output += host
		}
	}
	return n, err
}

// WritePlan writes the start-up figures, the memory that the run needs on a
// device, and a warning for each scale that it resolves poorly.
func WritePlan(w io.Writer, d *deck.Deck, p acc.Properties) error {
	n, err := estimate(d, p)
	if err != nil {
		return err
	}
	warnings, err := d.Config.Coarse()
	if err != nil {
		return err
	}
	warnings = append(warnings, d.Warnings...)
	if p.MemoryBytes > 0 && n.total() > p.MemoryBytes {
		warnings = append(warnings, fmt.Sprintf("the run cannot fit in the %s that %s has", bytesOf(p.MemoryBytes), p.Name))
	}
	memory := fmt.Sprintf("about %s: grid %s, %.3g particles %s, output %s",
		bytesOf(n.total()), bytesOf(n.Grid), float64(n.Count), bytesOf(n.Particles), bytesOf(n.Output))
	if n.Freed > 0 {
		memory += fmt.Sprintf("; up to %s more if every ion is stripped", bytesOf(n.Freed))
	}
	if err := writeFigures(w, d, memory); err != nil {
		return err
	}
	for _, warning := range warnings {
		if _, err := fmt.Fprintln(w, "warning:", warning); err != nil {
			return err
		}
	}
	return nil
}

func bytesOf(n int64) string {
	if n >= 999.5e6 {
		return fmt.Sprintf("%.1f GB", float64(n)/1e9)
	}
	return fmt.Sprintf("%.3g MB", float64(n)/1e6)
}
