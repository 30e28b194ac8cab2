package output

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/sim/internal/durable"
)

// A Status says how a run ended.
type Status string

// The statuses. A run that was killed stays Running.
const (
	Running     Status = "running"
	Finished    Status = "finished"
	Interrupted Status = "interrupted"
	// Suspended is a run that has used up the wall time that its deck allows.
	Suspended Status = "suspended"
	Failed    Status = "failed"
)

// A Summary is the content of summary.json. docs/deck.md explains each key.
type Summary struct {
	// Folder is where the results went.
	Folder string `json:"-"`

	Status  Status   `json:"status"`
	Error   string   `json:"error,omitempty"`
	Command []string `json:"command,omitempty"`
	Backend string   `json:"backend"`
	Engine  string   `json:"engine"`
	Device  string   `json:"device"`
	Workers int      `json:"workers"`
	Cells   []int    `json:"cells"`
	Ranks   []int    `json:"ranks"`

	FirstStep         int     `json:"first_step"`
	Steps             int     `json:"steps"`
	Time              float64 `json:"time"`
	ParticleSteps     int64   `json:"particle_steps"`
	Seconds           float64 `json:"seconds"`
	NsPerParticleStep float64 `json:"ns_per_particle_step"`
	StartupSeconds    float64 `json:"startup_seconds"`
	WallSeconds       float64 `json:"wall_seconds"`
	PeakBytes         int64   `json:"peak_bytes"`
	PeakBytesOf       string  `json:"peak_bytes_of"`
}

func (r *run) startSummary(p acc.Properties) {
	r.pushedBefore = r.sim.ParticleSteps()
	r.summary = Summary{
		Folder: r.dir, Status: Running, Command: r.Command, FirstStep: r.sim.Step(), Cells: r.deck.Config.Grid.Cells, Ranks: r.plan.split,
		Backend: p.Backend, Engine: p.Engine, Device: p.Name, Workers: p.Workers,
	}
}

// widenPeak makes the peak of memory that of the rank with the highest.
func (r *run) widenPeak() error {
	peak := []int64{r.summary.PeakBytes}
	err := comm.AllReduce(r.Ranks.Comm, comm.Max, peak)
	r.summary.PeakBytes = peak[0]
	return err
}

// endSummary notes how far the run has come, and why no further.
func (r *run) endSummary(err error) {
	s := &r.summary
	s.Steps, s.Time = r.sim.Step(), r.sim.Time()
	seconds, pushed := s.Seconds, s.ParticleSteps
	if pushed > r.firstPushed {
		seconds, pushed = seconds-r.firstSeconds, pushed-r.firstPushed
	}
	if pushed > 0 {
		s.NsPerParticleStep = 1e9 * seconds / float64(pushed)
	}
	switch {
	case err != nil:
		s.Status, s.Error = Failed, err.Error()
	case s.Steps == r.deck.Steps:
		s.Status = Finished
	case r.agreed.interrupted:
		s.Status = Interrupted
	default:
		s.Status = Suspended
	}
}

// writeSummary replaces the file in one move, so that it is whole whenever the process dies.
func (r *run) writeSummary() error {
	if !r.root {
		return nil
	}
	r.summary.WallSeconds = time.Since(r.Start).Seconds()
	return durable.Write(filepath.Join(r.dir, summaryFile), func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r.summary)
	})
}

// peakBytes returns the process's peak resident memory where the device's
// memory is part of it and the system tells it, and else the peak of the device's buffers.
func peakBytes(dev *acc.Device) (n int64, of string) {
	// Getrusage would count what the parent process held when it forked.
	if status, err := os.ReadFile("/proc/self/status"); err == nil && dev.Properties().Kind == acc.CPU {
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		if _, err := fmt.Sscanf(rest, "%d kB", &n); err == nil {
			return n << 10, "process"
		}
	}
	return dev.Usage().Peak, "device"
}
