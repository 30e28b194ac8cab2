package deck

import (
	"math"
	"strconv"
	"strings"

	"github.com/guanaco-hpc/guanaco/sim"
)

type particle struct{ mass, charge float64 } // kg, C

var particles = map[string]particle{
	"electron": {sim.ElectronMass, -sim.ElementaryCharge},
	"positron": {sim.ElectronMass, sim.ElementaryCharge},
	"proton":   {sim.ProtonMass, sim.ElementaryCharge},
}

type chemicalElement struct {
	number int
	weight float64 // the standard atomic weight: the mean over natural isotopes, in u
}

var elements = map[string]chemicalElement{
	"H": {1, 1.008}, "He": {2, 4.0026}, "Li": {3, 6.94}, "Be": {4, 9.0122}, "B": {5, 10.81}, "C": {6, 12.011},
	"N": {7, 14.007}, "O": {8, 15.999}, "F": {9, 18.998}, "Ne": {10, 20.180}, "Na": {11, 22.990}, "Mg": {12, 24.305},
	"Al": {13, 26.982}, "Si": {14, 28.085}, "P": {15, 30.974}, "S": {16, 32.06}, "Cl": {17, 35.45}, "Ar": {18, 39.95},
	"K": {19, 39.098}, "Ca": {20, 40.078}, "Sc": {21, 44.956}, "Ti": {22, 47.867}, "V": {23, 50.942}, "Cr": {24, 51.996},
	"Mn": {25, 54.938}, "Fe": {26, 55.845}, "Co": {27, 58.933}, "Ni": {28, 58.693}, "Cu": {29, 63.546}, "Zn": {30, 65.38},
	"Ga": {31, 69.723}, "Ge": {32, 72.630}, "As": {33, 74.922}, "Se": {34, 78.971}, "Br": {35, 79.904}, "Kr": {36, 83.798},
	"Rb": {37, 85.468}, "Mo": {42, 95.95}, "Ag": {47, 107.87}, "Sn": {50, 118.71}, "Xe": {54, 131.29}, "Cs": {55, 132.91},
	"Ta": {73, 180.95}, "W": {74, 183.84}, "Pt": {78, 195.08}, "Au": {79, 196.97}, "Pb": {82, 207.2},
}

// findElement returns the one whose symbol a value is, in any letter case.
func findElement(name value) (chemicalElement, bool) {
	for symbol, e := range elements {
		if strings.ToLower(symbol) == name.word() {
			name.node.meaning = strconv.Quote(symbol)
			return e, true
		}
	}
	return chemicalElement{}, false
}

// particle reads what a species is made of: a named particle, or a mass and a charge.
func (r reader) particle(species value) particle {
	mass, charge := species.get("mass"), species.get("charge")
	if species.get("particle").present() || !mass.present() && !charge.present() {
		species.exclude("particle", "mass", "charge")
		return readParticle(species)
	}
	species.exclude("mass and charge", "charge_state", "ionization")
	read := func(v value, most float64) float64 {
		n := r.number(v)
		if math.Abs(n) > most {
			v.refuseScale(n, "for one particle")
		}
		return n
	}
	return particle{read(mass, maxMass), read(charge, maxCharge)}
}

// readParticle reads a species' particle and charge state.
func readParticle(species value) particle {
	name, state := species.get("particle"), species.get("charge_state")
	if p, ok := particles[name.word()]; ok {
		name.node.meaning = strconv.Quote(name.word())
		if state.present() {
			state.failf("only an element has a charge state, and %s is none", name.word())
		}
		return p
	}
	if a, ok := findElement(name); ok {
		lost := optional(state, 0, value.count)
		if lost > a.number {
			state.failf("is %d, but %s has only %d to lose", lost, name.data(), a.number)
		}
		return particle{a.weight*sim.AtomicMassUnit - float64(lost)*sim.ElectronMass, float64(lost) * sim.ElementaryCharge}
	}
	name.want(`"electron", "positron", "proton" or the symbol of an element (H to Rb, Mo, Ag, Sn, Xe, Cs, Ta, W, Pt, Au, Pb)`)
	return particle{}
}
