package deck

import (
	"math"
	"path/filepath"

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

// table reads the file that v names, from the deck's folder.
func (r reader) table(v value) sim.Table {
	path := v.text()
	if v.doc.err != nil {
		return sim.Table{}
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(v.doc.file), path)
	}
	file, err := v.doc.open(path)
	if err != nil {
		v.failf("%v", err)
		return sim.Table{}
	}
	defer file.Close()
	t, err := profile.Read(file, r.axes)
	if err != nil {
		v.failf("%s: %v", path, err)
	}
	return t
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

// maxMassOrCharge, in kg or C, is above that of a grain of dust and far below 1.
const maxMassOrCharge = 1e-9

// particle reads what a species is made of: a named particle, or a mass and a charge.
func (r reader) particle(species value) particle {
	mass, charge := species.get("mass"), species.get("charge")
	if species.get("particle").present() || !mass.present() && !charge.present() {
		species.exclude("particle", "mass", "charge")
		return readParticle(species)
	}
	species.exclude("mass and charge", "charge_state", "ionization")
	read := func(v value) float64 {
		n := r.number(v)
		if math.Abs(n) > maxMassOrCharge {
			v.failf("%g is out of all proportion for one particle; give it%s", n, v.inUnit())
		}
		return n
	}
	return particle{read(mass), read(charge)}
}
