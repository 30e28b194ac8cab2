package deck

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/guanaco-hpc/guanaco/sim/internal/spelling"
)

// units lists every key outside [constants], with its unit if it has one.
var units = map[string]string{
	"grid.cells":             "",
	"grid.cell_size":         "m",
	"grid.boundary":          "",
	"grid.particle_boundary": "",
	"grid.origin":            "m",

	"time.dt":      "s",
	"time.courant": "",
	"time.steps":   "",
	"time.stop":    "s",

	"numerics.shape":     "",
	"numerics.pusher":    "",
	"numerics.solver":    "",
	"numerics.current":   "",
	"numerics.gather":    "",
	"numerics.filter":    "",
	"numerics.precision": "",
	"numerics.seed":      "",

	"window.direction":  "",
	"window.start_time": "s",

	"laser.direction":          "",
	"laser.plane":              "m",
	"laser.focus":              "m",
	"laser.wavelength":         "m",
	"laser.a0":                 "",
	"laser.polarization":       "",
	"laser.waist":              "m",
	"laser.duration_fwhm":      "s",
	"laser.peak_time":          "s",
	"laser.phase":              "rad",
	"laser.chirp":              "rad/s²",
	"laser.polarization_angle": "rad",
	"laser.angle":              "rad",
	"laser.towards":            "",
	"laser.offset":             "m",
	"laser.field":              "V/m",

	"external.electric": "V/m",
	"external.magnetic": "T",

	"species.name":                "",
	"species.particle":            "",
	"species.charge_state":        "",
	"species.density":             "m⁻³",
	"species.min_density":         "m⁻³",
	"species.per_cell":            "",
	"species.positions_from":      "",
	"species.momentum":            "γv/c",
	"species.momentum_spread":     "γv/c",
	"species.mass":                "kg",
	"species.charge":              "C",
	"species.temperature":         "eV",
	"species.density_table":       "",
	"species.beam.center":         "m",
	"species.beam.size":           "m",
	"species.beam.charge":         "C",
	"species.beam.peak_density":   "m⁻³",
	"species.frozen_until":        "s",
	"species.test":                "",
	"species.as_given":            "",
	"species.ionization":          "",
	"species.electrons":           "",
	"species.adk_rate":            "",
	"species.ionization_energies": "eV",
	"species.effective_charges":   "",
	"species.ionization_current":  "",

	"collisions.species":     "",
	"collisions.coulomb_log": "",

	"output.energy.period": "",
	"output.png.period":    "",

	"output.openpmd.period":          "",
	"output.openpmd.first_step":      "",
	"output.openpmd.last_step":       "",
	"output.openpmd.fields":          "",
	"output.openpmd.species":         "",
	"output.openpmd.lower":           "",
	"output.openpmd.upper":           "",
	"output.openpmd.stride":          "",
	"output.openpmd.particle_stride": "",
	"output.openpmd.average":         "",

	"checkpoint.period":    "",
	"checkpoint.keep":      "",
	"checkpoint.wall_time": "s",
}

// listsOfTables are the tables that a deck may repeat.
var listsOfTables = []string{"laser", "species", "collisions"}

// constantsTable is the one table whose keys the deck chooses.
const constantsTable = "constants"

// keysOf returns the keys of a table, sorted. The top level is "".
func keysOf(table string) []string {
	names := map[string]bool{}
	if table == "" {
		names[constantsTable] = true
	} else {
		table += "."
	}
	for key := range units {
		if rest, ok := strings.CutPrefix(key, table); ok {
			name, _, _ := strings.Cut(rest, ".")
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// strength matches what other codes take in place of a0.
var strength = regexp.MustCompile(`(?i)intensity|amplitude|energy|power|^e_?(0|max)$`)

// suggest says which key was meant by one that the table lacks. A key that is
// spelt right but stands under the wrong header is nearer than any misspelling.
func suggest(table, name string) string {
	var elsewhere []string
	for _, key := range slices.Sorted(maps.Keys(units)) {
		if strings.HasSuffix(key, "."+name) {
			elsewhere = append(elsewhere, key)
		}
	}
	if elsewhere != nil {
		return "did you mean " + strings.Join(elsewhere, " or ") + "?"
	}
	if table == "laser" && strength.MatchString(name) {
		return "a pulse's strength is a0, which is 0.855 × the wavelength in µm × √(the intensity in 10¹⁸ W/cm²), or 0.311 × that wavelength × the field in TV/m"
	}
	known := keysOf(table)
	if nearest := spelling.Nearest(name, known); spelling.Alike(name, nearest) {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "the keys here are " + strings.Join(known, ", ")
}

// checkKeys finds unknown keys in a table and those below it. It runs before
// all else, since a misspelt key is a missing one too and this says more.
func (v value) checkKeys() {
	known := keysOf(v.schema)
	for _, name := range v.names() {
		child := v.get(name)
		_, isLeaf := units[child.schema]
		switch {
		case !slices.Contains(known, name):
			child.failf("unknown key; %s", suggest(v.schema, name))
			return
		case slices.Contains(listsOfTables, child.schema) || child.isDiagnostics():
			for _, table := range child.tables() {
				table.checkKeys()
			}
		case !isLeaf && child.schema != constantsTable:
			child.checkKeys()
		}
	}
}
