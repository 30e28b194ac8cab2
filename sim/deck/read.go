package deck

import (
	"math"
	"slices"
	"strconv"

	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/field"
	"github.com/guanaco-hpc/guanaco/sim/pusher"
)

const defaultEnergyPeriod = 100

var (
	walls      = map[string]sim.Wall{"periodic": sim.Wrap, "absorbing": sim.Absorb, "reflecting": sim.Reflect}
	pushers    = map[string]pusher.Method{"boris": sim.Boris, "vay": sim.Vay, "higuera-cary": sim.HigueraCary}
	solvers    = map[string]field.Method{"yee": sim.Yee, "lehe": sim.Lehe, "ckc": sim.CKC}
	precisions = map[string]sim.Precision{"float32": sim.Float32, "float64": sim.Float64}
	directions = map[string]sim.Direction{
		"+x": {Axis: sim.X}, "-x": {Axis: sim.X, Negative: true},
		"+y": {Axis: sim.Y}, "-y": {Axis: sim.Y, Negative: true},
		"+z": {Axis: sim.Z}, "-z": {Axis: sim.Z, Negative: true},
	}
)

// A reader reads the values that depend on how many axes the box has.
type reader struct {
	axes   int
	open   opener
	tables map[string]sim.Table // by path
}

// readConfig reads what is simulated.
func (d *Deck) readConfig(open opener) {
	top := d.doc.top()
	d.doc.scope = readConstants(top.get(constantsTable))
	grid, time := top.get("grid"), top.get("time")
	cells := list(grid.get("cells"), 1, 3, "a list of one to three whole numbers", value.count)
	r := reader{axes: len(cells), open: open, tables: map[string]sim.Table{}}
	d.Config = sim.Config{
		Grid: sim.Grid{
			Cells:            cells,
			CellSize:         perAxis(grid.get("cell_size"), r.axes, r.number),
			Boundary:         perAxis(grid.get("boundary"), r.axes, readBoundary),
			ParticleBoundary: optional(grid.get("particle_boundary"), nil, func(v value) []sim.Boundary { return perAxis(v, r.axes, readBoundary) }),
			Origin:           optional(grid.get("origin"), nil, func(v value) []float64 { return perAxis(v, r.axes, r.number) }),
		},
		Time: sim.Time{
			Dt:      optional(time.get("dt"), 0, r.number),
			Courant: optional(time.get("courant"), 0, r.number),
		},
		Numerics:      readNumerics(top.get("numerics")),
		ExternalField: r.external(top.get("external")),
	}
	if window := top.get("window"); window.present() {
		d.Config.Window = &sim.Window{
			Direction: readDirection(window.get("direction")),
			StartTime: optional(window.get("start_time"), 0, r.number),
		}
	}
	for _, laser := range top.get("laser").tables() {
		d.Config.Lasers = append(d.Config.Lasers, r.laser(laser))
	}
	d.Config.Species = r.allSpecies(top.get("species"))
	for _, table := range top.get("collisions").tables() {
		d.Config.Collisions = append(d.Config.Collisions, r.collision(table))
	}
}

// readRun reads how long the run lasts and what it writes, for which the Config must be valid.
func (d *Deck) readRun() {
	r := reader{axes: len(d.Config.Grid.Cells)}
	d.Steps = r.lastStep(d.doc.find("time"), d.dt())
	d.EnergyPeriod = optional(d.doc.find("output.energy.period"), defaultEnergyPeriod, value.count)
	d.PNGPeriod = readPeriod(d.doc.find("output.png"))
	d.readOpenPMD()
	d.readDiagnostics(r)
	d.Checkpoint = r.checkpoint(d.doc.find("checkpoint"))
}

// readPeriod reads the period of an output that is off without its table.
func readPeriod(table value) int {
	if !table.present() {
		return 0
	}
	return table.get("period").count()
}

func readNumerics(table value) sim.Numerics {
	return sim.Numerics{
		Shape:            optional(table.get("shape"), 2, readShape),
		Pusher:           method(table.get("pusher"), pushers),
		Solver:           method(table.get("solver"), solvers),
		Esirkepov:        method(table.get("current"), map[string]bool{"ez": false, "esirkepov": true}),
		ConserveMomentum: method(table.get("gather"), map[string]bool{"energy-conserving": false, "momentum-conserving": true}),
		Filter:           method(table.get("filter"), map[string]bool{"none": false, "binomial": true}),
		Precision:        method(table.get("precision"), precisions),
		Seed:             optional(table.get("seed"), 0, readSeed),
	}
}

// readShape takes no name such as PQS, which is of order 3 in some codes and 4 in others.
func readShape(v value) int {
	const want = "from 1 to 4, the order of the B-spline: 1 for CIC and 2 for TSC"
	if slices.ContainsFunc([]string{"ngp", "cic", "tsc", "pqs", "pcs"}, v.is) {
		v.want(want)
	}
	order := v.count()
	if order == 0 { // which sim would take for its default
		v.want(want)
	}
	return order
}

func readSeed(v value) uint64 {
	if n, ok := v.data().(int64); ok && n >= 0 {
		return uint64(n)
	}
	return uint64(v.count())
}

// readBoundary reads one wall for both faces, or a list with the lower and the upper.
func readBoundary(v value) sim.Boundary {
	wall := func(v value) sim.Wall { return choice(v, walls) }
	if !v.isList() {
		return sim.Boundary{wall(v), wall(v)}
	}
	return sim.Boundary(list(v, 2, 2, "a wall, or a list of the lower and the upper", wall))
}

// lastStep reads time.steps, or finds the first step that reaches time.stop.
func (r reader) lastStep(time value, dt float64) int {
	const rounding = 1e-9
	steps, stop := time.get("steps"), time.get("stop")
	if !stop.present() {
		if steps.count() > maxSteps {
			steps.failf("is past the limit of %d", maxSteps)
		}
		return steps.count()
	}
	seconds := r.number(stop)
	switch {
	case steps.present():
		time.failf("has both steps and stop; give one")
	case !(seconds >= 0 && seconds <= maxSteps*dt):
		stop.refuseScale(seconds, toStep(dt))
	default:
		return int(math.Ceil(seconds/dt - rounding))
	}
	return 0
}

func readDirection(v value) sim.Direction {
	if d, ok := directions["+"+v.word()]; ok {
		v.node.meaning = strconv.Quote("+" + v.word())
		return d
	}
	return choice(v, directions)
}

// dt returns the time step in seconds.
func (d *Deck) dt() float64 {
	return max(d.Config.Time.Dt, d.Config.Time.Courant*d.Config.CourantLimit())
}
