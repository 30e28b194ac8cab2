// Package openpmd writes steps of a simulation as openPMD 1.1 with the ED-PIC
// extension, in HDF5. It loads the HDF5 library at run time, so importing it
// makes a program need the system's dynamic loader.
//
// On several ranks the calls of a [Series] are collectives. Rank 0 writes the
// one file of a step, and holds only a piece of a mesh or of a species at a time.
package openpmd

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/guanaco-hpc/guanaco/internal/hdf5"
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/internal/durable"
)

var fileName = regexp.MustCompile(`^data_\d{6,}\.h5$`)

// Named reports whether a [Series] would give a file that name.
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

// A Series writes a file for each of some steps of a simulation.
type Series struct {
	sim      *sim.Simulation
	config   sim.Config
	dt       float64
	contents Contents
	// names has what the files call each species.
	names  map[string]string
	meshes []mesh
}

// NewSeries prepares to write s, which was made from c. After a restart it must come before the first step.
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

// A Library is HDF5, which only rank 0 needs.
type Library struct{ hdf5 *hdf5.Library }

// Load finds the library. If there is none, the error says what to install.
func Load() (*Library, error) {
	library, err := hdf5.Load()
	if err != nil {
		return nil, fmt.Errorf("openPMD output: %w", err)
	}
	return &Library{library}, nil
}

// Write writes the present step into a folder. No reader sees the file until commit
// has put it on the disk as data_STEP.h5, which it may do while the simulation goes on.
// Other ranks than 0 use neither the library nor the folder, and have nothing to commit.
func (s *Series) Write(ctx context.Context, l *Library, dir string) (commit func() error, err error) {
	if s.sim.Comm().Rank() != 0 {
		return func() error { return nil }, s.write(ctx, nowhere{})
	}
	if err := durable.MakeFolder(dir); err != nil {
		return nil, err
	}
	draft := durable.Draft(filepath.Join(dir, fmt.Sprintf("data_%06d.h5", s.sim.Step())))
	file, err := l.hdf5.Create(draft.Path())
	if err == nil {
		err = cmp.Or(s.write(ctx, file), file.Close())
	}
	if err != nil {
		draft.Discard()
		return nil, err
	}
	return draft.Commit, nil
}

// A store takes a file's contents, as an [hdf5.File] does.
type store interface {
	Put(path string, slab hdf5.Slab, values any) error
	Append(path string, values any) error
	Write(root *hdf5.Node) error
}

// nowhere is the store of the ranks that only send their share.
type nowhere struct{}

func (nowhere) Put(string, hdf5.Slab, any) error { return nil }
func (nowhere) Append(string, any) error         { return nil }
func (nowhere) Write(*hdf5.Node) error           { return nil }

// write streams the large datasets first, and then the tree that describes them.
func (s *Series) write(ctx context.Context, to store) error {
	// Readers take the name for a number, and fail on leading zeros.
	step := strconv.Itoa(s.sim.Step())
	root := hdf5.Attributes{
		"openPMD": "1.1.0", "openPMDextension": uint32(1), "basePath": "/data/%T/",
		"iterationEncoding": "fileBased", "iterationFormat": "data_%T.h5",
		"software": "Guanaco", "date": time.Now().Format("2006-01-02 15:04:05 -0700"),
	}
	if v := version(); v != "" {
		root["softwareVersion"] = v
	}
	iteration := group(hdf5.Attributes{"time": s.sim.Time(), "dt": s.dt, "timeUnitSI": 1.0})
	if len(s.meshes) > 0 {
		meshes := group(s.solver())
		for _, m := range s.meshes {
			record, err := s.mesh(ctx, to, path.Join("data", step, "meshes", m.name), m)
			if err != nil {
				return err
			}
			meshes.Children[m.name] = record
		}
		root["meshesPath"], iteration.Children["meshes"] = "meshes/", meshes
	}
	if len(s.contents.Species) > 0 {
		particles := group(nil)
		for _, name := range s.contents.Species {
			species, err := s.species(ctx, to, path.Join("data", step, "particles", s.names[name]), name)
			if err != nil {
				return err
			}
			particles.Children[s.names[name]] = species
		}
		root["particlesPath"], iteration.Children["particles"] = "particles/", particles
	}
	file, data := group(root), group(nil)
	file.Children["data"], data.Children[step] = data, iteration
	return to.Write(file)
}

// version returns that of Guanaco, which may be a library of the program, or "".
func version() string {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	for _, module := range append(build.Deps, &build.Main) {
		if module.Path == "github.com/guanaco-hpc/guanaco" {
			return module.Version
		}
	}
	return ""
}

func group(a hdf5.Attributes) *hdf5.Node {
	return &hdf5.Node{Attributes: a, Children: map[string]*hdf5.Node{}}
}

// A dimension is the powers of length, mass, time and current in a unit.
type dimension [4]float64

func (d dimension) attribute() []float64 { return append(d[:], 0, 0, 0) }
