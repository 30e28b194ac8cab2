package deck

import (
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/profile"
)

// density reads whichever of its three forms a species has, or returns nil.
func (r reader) density(species value, charge float64) sim.Formula {
	if v := species.get("beam"); v.present() {
		species.exclude("beam", "density", "density_table")
		return r.beam(v, charge)
	}
	if v := species.get("density_table"); v.present() {
		species.exclude("density_table", "density")
		return r.table(v)
	}
	if v := species.get("density"); v.present() {
		return r.formula(v)
	}
	return nil
}

func (r reader) beam(table value, each float64) sim.Beam {
	b := sim.Beam{Centre: r.place(table.get("center")), Size: r.place(table.get("size"))}
	switch charge := table.get("charge"); {
	case !charge.present():
		b.Peak = r.number(table.get("peak_density"))
	case each == 0:
		charge.failf("needs particles that have one; give peak_density")
	default:
		table.exclude("charge", "peak_density")
		b.Peak = math.Abs(r.number(charge)/each) / b.Volume()
	}
	return b
}

// table reads the file that v names, from the deck's folder. Species that share a file share its samples.
func (r reader) table(v value) sim.Table {
	path := v.text()
	if strings.ContainsFunc(path, unicode.IsControl) {
		v.failf("is %.80q; %s", path, backslashes)
	}
	if v.doc.err != nil {
		return sim.Table{}
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(v.doc.file), path)
	}
	t, ok := r.tables[path]
	if !ok {
		var err error
		if t, err = r.loadTable(path); err != nil {
			v.failf("%v", err)
		}
		r.tables[path] = t
	}
	return t
}

type opener = func(path string) (io.ReadCloser, error)

func (r reader) loadTable(path string) (sim.Table, error) {
	file, err := r.open(path)
	if err != nil {
		return sim.Table{}, err
	}
	defer file.Close()
	t, err := profile.Read(file, r.axes)
	if err != nil {
		return t, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// densityKey returns the key that gives a species its density.
func densityKey(species value) value {
	for _, key := range []string{"beam", "density_table"} {
		if v := species.get(key); v.present() {
			return v
		}
	}
	return species.get("density")
}
