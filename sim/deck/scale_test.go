package deck

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"testing"
)

const everyUnit = `
grid = {cells = [64, 640], cell_size = [2e-7, 4e-8], boundary = "absorbing"}
time = {dt = 1e-16, steps = 10}
window.direction = "+y"
output.probe = {period = 1, position = 1e-6}
output.plane = {period = 1, species = "e", axis = "y", position = 1e-3}
laser = [
  {direction = "+y", plane = 1e-6, wavelength = 8e-7, a0 = 1, polarization = "z", waist = 3e-6, duration_fwhm = 1e-14},
  {direction = "+y", plane = 1e-6, polarization = "z", field = 1e9},
]
species = [
  {name = "e", mass = "m_e", charge = "-q_e", density = 1e25, per_cell = 1},
  {name = "H", particle = "H", ionization = "adk", electrons = "e"},
  {name = "b", particle = "electron", per_cell = 1, beam = {center = 5e-6, size = 1e-6, charge = 1e-9}},
]
`

func TestEveryKeyWithAUnitRefusesAValuePlainlyInAnother(t *testing.T) {
	// No value of these tells a slip from what is meant.
	tried := map[string]bool{"species.min_density": true, "checkpoint.wall_time": true}
	mustRead(t, everyUnit, Overrides{})
	for _, setting := range []string{
		"grid.cell_size=[0.2,0.04]", "grid.cell_size=[0.2,4e-8]", "grid.cell_size=1e-30", "grid.origin=-20",
		"time.dt=0.1", "time.stop=130", "time.stop=0.13", "window.start_time=120",
		"laser.0.plane=1", "laser.0.focus=15", "laser.0.offset=[2,0]", "laser.0.wavelength=0.8", "laser.0.wavelength=800", "laser.0.waist=5",
		"laser.0.duration_fwhm=12", "laser.0.peak_time=40", "laser.0.phase=90", "laser.0.angle=20", "laser.0.polarization_angle=45",
		"laser.0.chirp=0.001", "laser.0.a0=1.2e13", "laser.0.a0=1e19", "laser.1.field=1e18", "external.electric=[0,0,1e23]", "external.magnetic=[0,0,1e15]",
		"species.e.mass=1836", "species.e.mass=0.511", "species.e.charge=-1", "species.e.charge=-4.8e-10", "species.e.density=1e31",
		"species.e.temperature=1.6e-16", "species.e.momentum=[6e7,0,0]", "species.e.momentum=[5e-22,0,0]",
		"species.e.momentum_spread=[3e6,0,0]", "species.e.momentum_spread=[1e-23,0,0]", "species.e.frozen_until=5",
		"species.H.ionization_energies=[0.5]", "species.H.ionization_energies=[2.2e-18]",
		"species.b.beam.center=5", "species.b.beam.size=1", "species.b.beam.charge=100", "species.b.beam={center=5e-6,size=1e-6,peak_density=1e31}",
		"output.probe.position=[1e-6,50]", "output.plane.position=50",
	} {
		key, _, _ := strings.Cut(setting, "=")
		schema := strings.NewReplacer(".0.", ".", ".1.", ".", ".e.", ".", ".H.", ".", ".b.", ".").Replace(key)
		if schema == "species.beam" {
			schema += ".peak_density"
		}
		tried[schema] = true
		_, err := Read("deck.toml", strings.NewReader(everyUnit), Overrides{Set: []string{setting}})
		fault, ok := errors.AsType[*Error](err)
		// One of a beam's keys may be blamed together with another.
		table, _, _ := strings.Cut(key, "beam.")
		if !ok || !strings.HasPrefix(fault.Key, table) || !regexp.MustCompile(` `+regexp.QuoteMeta(cmp.Or(units[schema], "V/m"))+`([ ,;]|$)`).MatchString(fault.Cause) {
			t.Errorf("%s gives %v", setting, err)
		}
	}
	for key, unit := range units {
		if unit != "" && !tried[key] {
			t.Errorf("%s is in %s, and no other unit is tried", key, unit)
		}
	}
}

func TestPlasmasOfEverySizeLoadWithoutAWarning(t *testing.T) {
	for name, text := range map[string]string{
		"microwaves in a tokamak": `
			grid = {cells = [512, 512], cell_size = 1e-4, boundary = "absorbing", origin = [6.2, 0]}
			time = {courant = 0.9, stop = 1e-6}
			external.magnetic = [0, 0, "5.3 * 6.2 / x"]
			laser = {direction = "+y", plane = 2e-3, wavelength = 1.8e-3, a0 = 1e-3, polarization = "x", waist = 0.01, duration_fwhm = 1e-7}
			species = {name = "e", particle = "electron", density = 1e20, per_cell = 8, temperature = 1e4}`,
		"radio waves in the ionosphere": `
			grid = {cells = [20000], cell_size = 0.8, boundary = "absorbing", origin = 2.5e5}
			time = {dt = 1e-9, stop = 0.2}
			laser = {direction = "+x", plane = 2.501e5, wavelength = 60, a0 = 1e-5, polarization = "y", duration_fwhm = 0.01, chirp = 1e6}
			species = {name = "e", particle = "electron", density = 3e11, per_cell = 100, temperature = 0.1}`,
		"the solar wind": `
			grid = {cells = [256, 256], cell_size = 100, boundary = "periodic", origin = [1.5e11, 0]}
			time = {courant = 0.9, stop = 60}
			external.magnetic = [5e-9, 0, 0]
			species = {name = "e", particle = "electron", density = 5e6, per_cell = 8, temperature = 10, momentum = [1.3e-3, 0, 0]}`,
		"a pulsar's polar cap": `
			grid = {cells = [4096], cell_size = 1e-3, boundary = "absorbing", origin = 1e4}
			time = {courant = 0.5, stop = 1e-5}
			external = {magnetic = [1e8, 0, 0], electric = [1e12, 0, 0]}
			species = {name = "pairs", particle = "positron", density = 1e20, per_cell = 8, momentum = [1e6, 0, 0]}`,
		"dust in an ultracold plasma": `
			grid = {cells = [64], cell_size = 1e-6, boundary = "periodic"}
			time = {courant = 0.9, steps = 1e6}
			species = [
				{name = "e", particle = "electron", density = 1e16, per_cell = 8, temperature = 1e-4},
				{name = "dust", mass = 1e-12, charge = "-1e4 * q_e", density = 1e9, per_cell = 1, temperature = 1e-9, momentum = [1e-12, 0, 0]},
			]`,
		"X-rays in gold": `
			grid = {cells = [4096], cell_size = 5e-12, boundary = "absorbing"}
			time = {courant = 0.99, stop = 1e-14}
			laser = {direction = "+x", plane = 1e-10, wavelength = 1e-10, a0 = 0.01, polarization = "y", duration_fwhm = 1e-15}
			species = {name = "e", particle = "electron", density = 4.7e30, per_cell = 8}`,
		"a 10 GeV stage": `
			grid = {cells = [256, 10000, 256], cell_size = [2e-6, 2e-8, 2e-6], boundary = "absorbing"}
			time = {courant = 0.99, stop = "0.3 / c"}
			window.direction = "+y"
			laser = {direction = "+y", plane = 1.9e-4, focus = 0.01, wavelength = 8e-7, a0 = 2, polarization = "x", waist = 6e-5, duration_fwhm = 4e-14}
			species = {name = "e", particle = "electron", density = 1e23, per_cell = 10}
			output.plane = {period = 1000, axis = "y", position = 0.3}`,
	} {
		d, err := Read("deck.toml", strings.NewReader(text), Overrides{})
		if err != nil || d.Warnings != nil {
			t.Errorf("%s: %v, %+v", name, err, d)
		}
	}
}

func TestWhatMayBeASlipOrMeantGetsAWarning(t *testing.T) {
	for _, c := range [][3]string{
		{"laser-foil", "constants.foil=1e28 * (y > 50e-6)", "species electrons is empty at every place"},
		{"thermal", "species.e.min_density=1e30", "species e is empty"},
		{"thermal", "species.e.density=0", ""},
	} {
		got := strings.Join(mustRead(t, example(t, c[0]), Overrides{Set: c[1:2]}).Warnings, "\n")
		if !strings.Contains(got, c[2]) || c[2] == "" && got != "" {
			t.Errorf("%s with %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
