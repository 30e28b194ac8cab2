// Package openpmd writes steps of a simulation as openPMD 1.1 with the ED-PIC
// extension, in HDF5. It loads the HDF5 library at run time, so importing it
// makes a program need the system's dynamic loader.
package openpmd

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/guanaco-hpc/guanaco/internal/hdf5"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/internal/durable"
)

var fileName = regexp.MustCompile(`^data_\d{6,}\.h5(` + regexp.QuoteMeta(durable.Partial) + `)?$`)

// Named reports whether a [Writer] would give a file that name.
func Named(name string) bool { return fileName.MatchString(name) }

// Contents says what goes into each file.
type Contents struct {
	// Meshes are what the files have on the lattice. A [sim.Component] brings its whole vector.
	Meshes []sim.Quantity
	// Lattice is counted from the corner of the box. Particles outside its region are left out.
	Lattice sim.Lattice
	// Averaged adds the mean of each mesh over the steps since [Series.Restart].
	Averaged bool
	Species  []string
	// ParticleStride keeps one particle in so many, with that many times the weight.
	ParticleStride int
}

// A Series takes snapshots of a simulation.
type Series struct {
	sim      *sim.Simulation
	config   sim.Config
	dt       float64
	contents Contents
	// names has what the files call each species.
	names  map[string]string
	meshes []mesh
}

// NewSeries prepares to take snapshots of s, which was made from c. After a restart it must come before the first step.
func NewSeries(ctx context.Context, s *sim.Simulation, c sim.Config, contents Contents) (*Series, error) {
	figures, err := c.Figures()
	if err != nil {
		return nil, err
	}
	series := &Series{sim: s, config: c, dt: figures.Dt, contents: contents, names: plainNames(c.Species)}
	return series, series.planMeshes(ctx)
}

var notPlain = regexp.MustCompile(`\W`)

// plainNames gives the species distinct names of the ASCII letters, digits and _ that the standard allows.
func plainNames(species []sim.Species) map[string]string {
	names, taken := map[string]string{}, map[string]bool{}
	for _, s := range species {
		taken[s.Name] = true
	}
	for _, s := range species {
		name := notPlain.ReplaceAllString(s.Name, "_")
		for name != s.Name && taken[name] {
			name += "_"
		}
		names[s.Name], taken[name] = name, true
	}
	return names
}

// A Snapshot is one step on the host, which no longer depends on the simulation.
type Snapshot struct {
	step int
	root *hdf5.Node
}

// Snapshot copies the present step out of the simulation.
func (s *Series) Snapshot(ctx context.Context) (*Snapshot, error) {
	root := hdf5.Attributes{
		"openPMD": "1.1.0", "openPMDextension": uint32(1), "basePath": "/data/%T/",
		"iterationEncoding": "fileBased", "iterationFormat": "data_%T.h5",
		"software": "Guanaco", "date": time.Now().Format("2006-01-02 15:04:05 -0700"),
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		root["softwareVersion"] = build.Main.Version
	}
	iteration := group(hdf5.Attributes{"time": s.sim.Time(), "dt": s.dt, "timeUnitSI": 1.0})
	if len(s.meshes) > 0 {
		meshes := group(s.solver())
		for _, m := range s.meshes {
			record, err := s.mesh(ctx, m)
			if err != nil {
				return nil, err
			}
			meshes.Children[m.name] = record
		}
		root["meshesPath"], iteration.Children["meshes"] = "meshes/", meshes
	}
	if len(s.contents.Species) > 0 {
		particles := group(nil)
		for _, name := range s.contents.Species {
			species, err := s.species(ctx, name)
			if err != nil {
				return nil, err
			}
			particles.Children[s.names[name]] = species
		}
		root["particlesPath"], iteration.Children["particles"] = "particles/", particles
	}
	file, data := group(root), group(nil)
	// Readers take the name for a number, and fail on leading zeros.
	file.Children["data"], data.Children[strconv.Itoa(s.sim.Step())] = data, iteration
	return &Snapshot{s.sim.Step(), file}, nil
}

func group(a hdf5.Attributes) *hdf5.Node {
	return &hdf5.Node{Attributes: a, Children: map[string]*hdf5.Node{}}
}

// A dimension is the powers of length, mass, time and current in a unit.
type dimension [4]float64

func (d dimension) attribute() []float64 { return append(d[:], 0, 0, 0) }

// A Writer writes snapshots to files.
type Writer struct{ library *hdf5.Library }

// NewWriter loads the HDF5 library. If there is none, the error says what to install.
func NewWriter() (*Writer, error) {
	library, err := hdf5.Load()
	if err != nil {
		return nil, fmt.Errorf("openPMD output: %w", err)
	}
	return &Writer{library}, nil
}

// Write makes data_STEP.h5 in a folder. No reader sees it until it is whole.
func (w *Writer) Write(dir string, s *Snapshot) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return durable.Create(filepath.Join(dir, fmt.Sprintf("data_%06d.h5", s.step)), func(partial string) error {
		return w.library.Write(partial, s.root)
	})
}
