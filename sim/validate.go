package sim

import (
	"fmt"
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/particle"
)

// A ConfigError is a fault in a [Config].
type ConfigError struct {
	// Key is the deck's dotted key. A species goes by its name and a laser by
	// its index: "species.e.density", "laser.0.waist".
	Key   string
	Cause string
}

func (e *ConfigError) Error() string { return e.Key + ": " + e.Cause }

const (
	// maxAlong and maxPerCell keep the indices of a kernel within 32 bits.
	maxAlong   = 1 << 30
	maxPerCell = 1 << 20
	// maxCells keeps the number of particles within 63.
	maxCells = 1 << 42
)

// maxTheta bounds kT/mc², far above any plasma's.
const maxTheta = 1e6

// A checker keeps the first fault that it is told of.
type checker struct{ err error }

func (c *checker) require(ok bool, key, format string, operands ...any) {
	if !ok && c.err == nil {
		c.err = &ConfigError{key, fmt.Sprintf(format, operands...)}
	}
}

func (c *checker) finite(key string, value float64) {
	c.require(!math.IsNaN(value) && !math.IsInf(value, 0), key, "is %g; it must be finite", value)
}

func (c *checker) positive(key string, value float64) {
	c.finite(key, value)
	c.require(value > 0, key, "is %g; it must be above 0", value)
}

func (c *checker) notNegative(key string, value float64) {
	c.finite(key, value)
	c.require(value >= 0, key, "is %g; it must not be negative", value)
}

// Validate returns the first fault in c as a [*ConfigError], or nil. The values
// of formulas are checked when particles load.
func (c Config) Validate() error {
	var check checker
	if c.Grid.validate(&check); check.err != nil {
		return check.err
	}
	c.validateTime(&check)
	check.require(c.Numerics.Shape >= 0 && c.Numerics.Shape <= 4, "numerics.shape", "is %d; it must be from 1 to 4", c.Numerics.Shape)
	check.require(c.Numerics.Pusher >= Boris && c.Numerics.Pusher <= HigueraCary, "numerics.pusher", "must be boris, vay or higuera-cary")
	check.require(c.Numerics.Solver >= Yee && c.Numerics.Solver <= CKC, "numerics.solver", "must be yee, lehe or ckc")
	check.require(c.Numerics.Precision == Float32 || c.Numerics.Precision == Float64, "numerics.precision", "must be float32 or float64")
	for i := range c.Species {
		c.validateSpecies(&check, i)
		c.validateIonization(&check, i)
	}
	c.validateCollisions(&check)
	for i := range c.Lasers {
		c.validateLaser(&check, i)
	}
	if w := c.Window; w != nil {
		if a := w.Direction.Axis; c.validateDirection(&check, "window.direction", w.Direction) {
			check.require(c.Grid.Boundary[a] == Absorbing && c.Grid.ParticleWalls(a) == Absorbing, "window.direction", "is along %v, so both faces must be absorbing there", a)
		}
		check.notNegative("window.start_time", w.StartTime)
	}
	return check.err
}

func (g Grid) validate(check *checker) {
	dims := len(g.Cells)
	check.require(dims >= 1 && dims <= 3, "grid.cells", "has %d numbers; a box has one to three axes", dims)
	check.require(len(g.CellSize) == dims, "grid.cell_size", "has %d numbers, but grid.cells has %d", len(g.CellSize), dims)
	check.require(len(g.Boundary) == dims, "grid.boundary", "has %d entries, but grid.cells has %d", len(g.Boundary), dims)
	check.require(g.ParticleBoundary == nil || len(g.ParticleBoundary) == dims, "grid.particle_boundary", "has %d entries, but grid.cells has %d", len(g.ParticleBoundary), dims)
	check.require(g.Origin == nil || len(g.Origin) == dims, "grid.origin", "has %d numbers, but grid.cells has %d", len(g.Origin), dims)
	if check.err != nil {
		return
	}
	total := 1.0
	for a, n := range g.Cells {
		check.require(n >= 1, "grid.cells", "has %d cells along %v; it needs at least 1", n, Axis(a))
		check.require(n <= maxAlong, "grid.cells", "has %d cells along %v; the limit is %d", n, Axis(a), maxAlong)
		check.positive("grid.cell_size", g.CellSize[a])
		check.finite("grid.origin", g.Corner()[a])
		g.validateWalls(check, Axis(a))
		total *= float64(n)
	}
	check.require(total <= maxCells, "grid.cells", "makes %.4g cells; the limit is %.4g", total, float64(maxCells))
}

func (g Grid) validateWalls(check *checker, a Axis) {
	fields, particles := g.Boundary[a], g.ParticleWalls(a)
	closed := func(b Boundary) bool { return min(b[0], b[1]) >= Absorb && max(b[0], b[1]) <= Reflect }
	check.require(fields == Periodic || closed(fields), "grid.boundary", "along %v must be periodic at both faces, or absorbing or reflecting at each", a)
	check.require(particles == Periodic && fields == Periodic || closed(particles) && closed(fields), "grid.particle_boundary",
		"along %v must be periodic if grid.boundary is, and else absorbing or reflecting at each face", a)
	lo, hi := g.absorbers(a)
	check.require(g.Cells[a] > lo+hi, "grid.cells", "has %d cells along %v; it needs more than the %d of its absorbers", g.Cells[a], a, lo+hi)
	check.require(fields == Periodic || g.Cells[a] > grid.MaxGuard, "grid.cells", "has %d cells along %v; between walls it needs more than %d", g.Cells[a], a, grid.MaxGuard)
}

// absorbers returns the cells that the lower and the upper absorber take along an axis.
func (g Grid) absorbers(a Axis) (lo, hi int) {
	thickness := map[Wall]int{Absorb: AbsorberCells}
	return thickness[g.Boundary[a][0]], thickness[g.Boundary[a][1]]
}

func (c Config) validateTime(check *checker) {
	t, limit := c.Time, c.CourantLimit()
	check.require(t.Dt != 0 || t.Courant != 0, "time", "needs dt or courant, above 0")
	check.require(t.Dt == 0 || t.Courant == 0, "time", "has both dt and courant; give one")
	if t.Dt != 0 {
		check.positive("time.dt", t.Dt)
		check.require(t.Dt <= limit, "time.dt", "%g s is past the Courant limit of %g s", t.Dt, limit)
		return
	}
	check.positive("time.courant", t.Courant)
	check.require(t.Courant <= 1, "time.courant", "%g is past the Courant limit of 1", t.Courant)
}

// validateDirection reports whether d lies along an axis, not periodic, of the box.
func (c Config) validateDirection(check *checker, key string, d Direction) bool {
	inBox := d.Axis >= 0 && int(d.Axis) < len(c.Grid.Cells)
	check.require(inBox, key, "is along an axis that a box of %d lacks", len(c.Grid.Cells))
	if inBox {
		check.require(c.Grid.Boundary[d.Axis] != Periodic, key, "is along %v, so grid.boundary must be absorbing there", d.Axis)
	}
	return check.err == nil
}

func (c Config) validateSpecies(check *checker, i int) {
	s := c.Species[i]
	key := "species." + s.Name + "."
	check.require(s.Name != "", "species.name", "is missing")
	check.require(c.speciesIndex(s.Name) == i, key+"name", "is the name of an earlier species too")
	check.positive(key+"mass", s.Mass)
	check.finite(key+"charge", s.Charge)
	check.notNegative(key+"min_density", s.MinDensity)
	check.require(s.FrozenUntil >= 0, key+"frozen_until", "is %g; it must not be negative", s.FrozenUntil)
	for _, spread := range s.MomentumSpread {
		check.notNegative(key+"momentum_spread", spread)
		check.require(spread <= particle.MaxMomentum, key+"momentum_spread", "is %g; it must be at most %g", spread, particle.MaxMomentum)
	}
	check.notNegative(key+"temperature", s.Temperature)
	check.require(s.theta() <= maxTheta, key+"temperature", "is %g eV; kT/mc² must be at most %g", s.Temperature, maxTheta)
	check.require(s.Temperature == 0 || s.MomentumSpread == [3]float64{}, key+"temperature", "cannot be given together with momentum_spread")
	if s.Density == nil {
		return
	}
	c.validateBeam(check, s)
	if s.PositionsFrom != "" {
		from := c.speciesIndex(s.PositionsFrom)
		check.require(from >= 0 && from != i, key+"positions_from", "%q is not another species", s.PositionsFrom)
		if check.err != nil {
			return
		}
		other := c.Species[from]
		check.require(other.Density != nil && other.PositionsFrom == "", key+"positions_from", "%q has no positions of its own", other.Name)
		check.require(s.perCell() == 0 || s.perCell() == other.perCell() && slices.Equal(s.Lattice, other.Lattice),
			key+"per_cell", "differs from that of %q, whose positions it shares", other.Name)
		return
	}
	check.require(s.Lattice == nil || s.PerCell == 0, key+"per_cell", "is both a number and a lattice; give one")
	check.require(s.Lattice == nil || len(s.Lattice) == len(c.Grid.Cells), key+"per_cell", "has %d numbers, but grid.cells has %d", len(s.Lattice), len(c.Grid.Cells))
	for _, n := range append([]int{s.perCell()}, s.Lattice...) {
		check.require(n >= 1 && n <= maxPerCell, key+"per_cell", "is %d; a species with a density needs 1 to %d", n, maxPerCell)
	}
}
