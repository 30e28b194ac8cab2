package sim

import (
	"errors"
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/sim/checkpoint"
	"github.com/guanaco-hpc/guanaco/sim/field"
	"github.com/guanaco-hpc/guanaco/sim/grid"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
	"github.com/guanaco-hpc/guanaco/sim/laser"
	"github.com/guanaco-hpc/guanaco/sim/particle"
)

// A run is the engine of one precision.
type run[T kernel.Float] struct {
	config   Config
	figures  Figures
	grid     *grid.Grid
	fields   *field.Solver[T]
	plasma   *particle.Plasma[T]
	ionizer  *particle.Ionizer[T] // nil unless a species ionizes
	drain    *field.Drain[T]      // nil unless that makes a current
	collider *particle.Collider[T]
	filter   *field.Filter[T] // nil unless the current is smoothed
	lasers   []laser.Pulse
	external *field.External[T] // nil without external fields
	// fresh is the number of planes that the window has brought out of its front
	// absorber and that have no background yet.
	fresh int
}

func newRun[T kernel.Float](r *device.Runner, c Config, figures Figures, g *grid.Grid) *run[T] {
	species := c.plasma()
	collisions := c.collisions(species)
	e := &run[T]{
		config: c, figures: figures, grid: g,
		fields: field.NewSolver[T](r, g, c.Numerics.Solver),
		plasma: particle.NewPlasma[T](r, g, c.Numerics.methods(), species),
		lasers: c.pulses(),
	}
	e.ionizer, e.collider = particle.NewIonizer(e.plasma), particle.NewCollider(e.plasma, collisions)
	if e.ionizer != nil && e.ionizer.Drains() {
		e.drain = field.NewDrain(r, e.fields)
	}
	if c.Numerics.Filter {
		e.filter = field.NewFilter[T](r, g)
	}
	if c.ExternalField != [6]Signal{} {
		e.external = field.NewExternal[T](r, g, c.ExternalField, e.scales())
	}
	r.Keep("fresh planes", checkpoint.Value(&e.fresh))
	return e
}

// scales returns the factors that take each component from SI to the solver's units.
func (r *run[T]) scales() (scales [6]float64) {
	for c := range scales {
		scales[c] = 1 / r.unit(Component(c))
	}
	return scales
}

// felt returns the E and B that particles feel at the present step.
func (r *run[T]) felt() grid.Array[T] {
	if r.external == nil {
		return r.fields.Array
	}
	return r.external.Plus(r.fields.Array, float64(r.plasma.Steps)*r.figures.Dt)
}

func (r *run[T]) start() error {
	r.fields.Impose(r.config.InitialField, r.scales())
	if err := r.load(r.grid.Whole()); err != nil {
		return err
	}
	if r.addBeamFields() || r.config.InitialField != [6]Formula{} {
		r.fields.Start()
	}
	r.neutralise(r.grid.Whole())
	return nil
}

func (r *run[T]) load(box grid.Box) error {
	err := r.plasma.Load(box)
	if bad, ok := errors.AsType[*particle.FormulaError](err); ok {
		return &ConfigError{"species." + r.config.Species[bad.Species].Name + "." + bad.Formula, bad.Cause}
	}
	return err
}

func (r *run[T]) neutralise(box grid.Box) {
	if len(r.config.Species) > 0 {
		r.depositCharge(r.filter, box, func(to grid.Array[T], box grid.Box) { r.plasma.AddCharge(to, r.fields.Array, box) })
		r.fields.Neutralise(box)
	}
}

// deposit has add put a current or a charge in so many parts of the fields, from
// first, through the filter unless that is nil. What other ranks add arrives with their Finish.
func (r *run[T]) deposit(filter *field.Filter[T], first, parts int, box grid.Box, add func(grid.Array[T], grid.Box)) {
	if filter != nil {
		filter.Add(r.fields.From(first), parts, box, add)
		return
	}
	r.fields.OpenGuards(first, parts)
	add(r.fields.From(first), box)
	r.fields.StartSums(first, parts)
}

// depositCharge makes part [field.Charge] what add puts there, within a box.
func (r *run[T]) depositCharge(filter *field.Filter[T], box grid.Box, add func(grid.Array[T], grid.Box)) {
	r.fields.Clear(field.Charge, 1, box)
	r.deposit(filter, field.Charge, 1, box, add)
	r.fields.Finish()
}

// advance overlaps each exchange with work: particles travel during the fields'
// step, the current and E during that of the interior, and B while particles settle.
func (r *run[T]) advance(step int, observed bool) error {
	if err := r.ionize(step); err != nil {
		return err
	}
	r.collider.Step(step)
	w, particles := r.grid.Window, len(r.config.Species) > 0
	slides := w.Sign != 0 && w.Sign*w.Corner[w.Axis] < r.travel(step+1)
	if err := r.plasma.Step(r.felt(), slides); err != nil {
		return err
	}
	if particles {
		r.deposit(r.filter, field.E, 3, r.grid.Whole(), func(to grid.Array[T], _ grid.Box) { r.plasma.TakeCurrent(to, r.fields.CurrentShares()) })
	}
	r.plasma.Expect()
	var sheets []field.Sheet
	for _, l := range r.lasers {
		sheets = l.AppendSheets(sheets, r.grid, step)
	}
	r.fields.Step(observed || particles, sheets)
	if err := r.plasma.Admit(); err != nil {
		return err
	}
	if r.fields.Finish(); slides {
		return r.slide()
	}
	return nil
}

// loads returns the work of this rank, in pushes of a particle.
func (r *run[T]) loads() []grid.Load {
	const cell = 0.2
	own := r.grid.Own()
	return append(r.plasma.Loads(), grid.Load{Box: own, Work: cell * float64(own.Count())})
}

// follow takes everything to its rank under the grid's new split.
func (r *run[T]) follow(old grid.Split) error {
	r.fields.Follow()
	if r.filter != nil {
		r.filter.Follow()
	}
	if r.drain != nil {
		r.drain.Follow()
	}
	if r.external != nil {
		r.external.Follow()
	}
	return r.plasma.Follow(old)
}

// resume readies a run that has been restored.
func (r *run[T]) resume() { r.fields.Refresh(field.E, field.Vectors) }

// travel returns the number of cells that the window has moved by a step. The
// Courant limit keeps it from growing by more than one a step.
func (r *run[T]) travel(step int) int {
	const rounding = 1e-9
	steps := float64(step) - r.config.Window.StartTime/r.figures.Dt
	return int(math.Floor(max(steps*r.grid.Courant[r.grid.Window.Axis]+rounding, 0)))
}

// freshPlanes is how many planes get their background at once, since that costs
// about the same for one plane as for a tile's worth.
const freshPlanes = 16

func (r *run[T]) slide() error {
	w := &r.grid.Window
	r.fields.Slide()
	w.Corner[w.Axis] += w.Sign
	if err := r.load(r.grid.Front(1)); err != nil {
		return err
	}
	if r.fresh++; r.fresh == freshPlanes {
		r.neutraliseFresh()
		r.fresh = 0
	}
	return nil
}

// neutraliseFresh gives a background to the planes that have left the front
// absorber. Gauss's law does not hold inside it, so the background is the
// opposite of the charge loaded only if all was quiet there. If not, it also
// has the charge that the absorber left, which the fields treat just the same.
// A measurement does this early but leaves the planes fresh, so that later ones do not depend on it.
func (r *run[T]) neutraliseFresh() {
	if r.fresh == 0 {
		return
	}
	planes := AbsorberCells + r.fresh
	if r.grid.Window.Sign < 0 {
		planes++ // a cell has the nodes at its lower face, so the absorber's edge is in the next
	}
	r.neutralise(r.grid.Front(planes))
}

func (r *run[T]) energies() (Energies, error) {
	r.neutraliseFresh()
	var tallies []particle.Tally
	var err error
	r.depositCharge(r.filter, r.grid.Whole(), func(to grid.Array[T], _ grid.Box) { tallies, err = r.plasma.Measure(to, r.felt()) })
	if err != nil {
		return Energies{}, err
	}
	var planes [3][]int
	for _, l := range r.lasers {
		planes[l.Axis] = append(planes[l.Axis], l.Node(r.grid))
	}
	for axis := range r.grid.Dims {
		// The filter spreads an absorber's weakened current over one more plane.
		for side, plane := range [2]int{AbsorberCells, r.grid.Cells[axis] - AbsorberCells} {
			if r.filter != nil && r.grid.Absorbs(axis, side) {
				planes[axis] = append(planes[axis], plane)
			}
		}
	}
	totals, err := r.fields.Measure(planes)
	if err != nil {
		return Energies{}, err
	}
	perCell := Permittivity / 2 * r.unit(Ex) * r.unit(Ex) * r.config.Grid.cellVolume()
	e := Energies{Electric: perCell * totals.Electric, Magnetic: perCell * totals.Magnetic}
	r.plasma.Agree()
	peak := r.plasma.Peak
	for i, s := range r.config.Species {
		kinetic := tallies[i].Kinetic * r.weightUnit() * s.Mass * SpeedOfLight * SpeedOfLight
		e.Species = append(e.Species, SpeciesEnergy{s.Name, kinetic, tallies[i].Count})
		peak = max(peak, r.figures.Species[i].PeakDensity)
	}
	if peak > 0 {
		e.GaussResidual = totals.Residual * r.config.densityUnit() / peak
	}
	return e, nil
}

// unit returns that of a component in the solver.
func (r *run[T]) unit(c Component) float64 {
	if c >= Bx {
		return r.figures.Units.Magnetic
	}
	return r.figures.Units.Electric
}

// weightUnit returns the number of real particles in a macro particle of weight 1.
func (r *run[T]) weightUnit() float64 { return r.config.densityUnit() * r.config.Grid.cellVolume() }

func (r *run[T]) particles(species int, visit func(Particle)) error {
	return r.plasma.Each(species, r.weightUnit(), visit)
}

func (r *run[T]) stored(species int) (int, error) { return r.plasma.Stored(species) }

func (r *run[T]) particleSteps() int64 { return r.plasma.Pushed }

func (r *run[T]) agree() { r.plasma.Agree() }

func (r *run[T]) kernels() []kernel.Kernel {
	kernels := slices.Concat(r.plasma.Kernels(r.fields.Array), r.fields.Kernels(), r.collider.Kernels())
	if r.ionizer != nil {
		kernels = append(kernels, r.ionizer.Kernels(r.fields.Array)...)
	}
	if r.drain != nil {
		kernels = append(kernels, r.drain.Kernels()...)
	}
	return kernels
}
