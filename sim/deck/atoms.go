package deck

import (
	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/atom"
)

var (
	ionizations = map[string]atom.Model{
		"adk": {Tunnelling: atom.ADK}, "bsi": {Suppression: true}, "adk+bsi": {Tunnelling: atom.ADK, Suppression: true},
	}
	adkRates = map[string]atom.Tunnelling{"standard": atom.ADK, "picongpu": atom.StirlingADK}
)

// ionization reads that of a species, or returns nil if it has none.
func (r reader) ionization(species value) *sim.Ionization {
	kind, rate := species.get("ionization"), species.get("adk_rate")
	energies, charges := species.get("ionization_energies"), species.get("effective_charges")
	electrons, current := species.get("electrons"), species.get("ionization_current")
	if !kind.present() {
		for _, v := range []value{electrons, rate, energies, charges, current} {
			if v.present() {
				v.failf("is only for a species with ionization = %s", oneOf(ionizations))
			}
		}
		return nil
	}
	element, ok := findElement(species.get("particle"))
	if !ok {
		kind.failf(`is only for a species whose particle is an element's symbol, such as "H"`)
		return nil
	}
	z := &sim.Ionization{Model: choice(kind, ionizations), Electrons: electrons.text(), NoCurrent: !optional(current, true, value.flag)}
	if rate.present() {
		if z.Tunnelling == atom.NoTunnelling {
			rate.failf(`is only for "adk" and "adk+bsi"`)
		}
		z.Tunnelling = choice(rate, adkRates)
	}
	numbers := func(v value, what string) []float64 {
		return list(v, 1, element.number, "a list of "+what+", one for each charge state from 0 and no more than the element has electrons", r.number)
	}
	if z.Energies = atom.Energies(element.number); energies.present() || z.Energies == nil {
		if z.Energies = numbers(energies, "energies in eV"); z.Energies[0] < minIonizationEnergy {
			energies.refuseScale(z.Energies[0], "for an atom")
		}
	}
	if slater := atom.SlaterCharges(element.number); charges.is("slater") && slater != nil {
		z.EffectiveCharges = slater[:len(z.Energies)]
	} else if charges.present() {
		z.EffectiveCharges = numbers(charges, `charges (or, up to argon, "slater")`)
	}
	return z
}

func (r reader) collision(table value) sim.Collision {
	pair := sim.Collision{Species: [2]string(list(table.get("species"), 2, 2, "a list of two species' names, which may be the same", value.text))}
	if log := table.get("coulomb_log"); log.present() && !log.is("auto") {
		if pair.CoulombLog = r.number(log); !(pair.CoulombLog > 0) {
			log.want(`above 0, or "auto"`)
		}
	}
	return pair
}
