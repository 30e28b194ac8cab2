package deck

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/guanaco-hpc/guanaco/sim"
	"github.com/guanaco-hpc/guanaco/sim/diagnostic"
	"github.com/guanaco-hpc/guanaco/sim/formula"
)

// A Kind of diagnostic is named as its tables under [output] are.
type Kind string

// The kinds. docs/diagnostics.md describes them.
const (
	Spectrum     Kind = "spectrum"
	PhaseSpace   Kind = "phase_space"
	ChargeStates Kind = "charge_states"
	Beam         Kind = "beam"
	Probe        Kind = "probe"
	Tracks       Kind = "tracks"
	Plane        Kind = "plane"
	Exits        Kind = "exits"
)

// ownKeys has the keys of each kind, with their units, besides those that they share.
var ownKeys = map[Kind]map[string]string{
	Spectrum:     {"quantity": "", "bins": "", "range": ""},
	PhaseSpace:   {"quantities": "", "bins": "", "ranges": ""},
	ChargeStates: {},
	Beam:         {},
	Probe:        {"position": "m", "frame": ""},
	Tracks:       {"count": ""},
	Plane:        {"axis": "", "position": "m"},
	Exits:        {},
}

func init() {
	for kind, own := range ownKeys {
		keys := map[string]string{"name": "", "period": ""}
		if kind != Probe {
			keys["species"], keys["filter"] = "", ""
		}
		maps.Copy(keys, own)
		for key, unit := range keys {
			units["output."+string(kind)+"."+key] = unit
		}
	}
}

// Kinds returns every kind, sorted.
func Kinds() []Kind { return slices.Sorted(maps.Keys(ownKeys)) }

// A Diagnostic is one table of a [Kind].
type Diagnostic struct {
	Kind Kind
	// Name is fit for a file name, and no other of its kind has it.
	Name   string
	Period int
	// Species is an index into those of the run. It and Filter mean nothing to a probe.
	Species int
	Filter  formula.Formula
	// Axes are those of a histogram, and Quantities their formulas as the deck spells them.
	Axes       []diagnostic.Axis
	Quantities []string
	// Position is a probe's, and has a plane's along Axis.
	Position [3]float64
	Axis     sim.Axis
	// Moving says that a probe goes with the window.
	Moving bool
	// Count is the most particles to track.
	Count int
}

// isDiagnostics reports whether v is a list of tables of one kind.
func (v value) isDiagnostics() bool {
	kind, ok := strings.CutPrefix(v.schema, "output.")
	return ok && ownKeys[Kind(kind)] != nil && v.isList()
}

func (d *Deck) readDiagnostics(r reader) {
	for _, kind := range Kinds() {
		v := d.doc.find("output." + string(kind))
		tables := []value{v}
		if v.isList() || !v.present() {
			tables = v.tables()
		}
		taken := map[string]bool{}
		for _, table := range tables {
			o := r.diagnostic(kind, table, d)
			if d.doc.err != nil {
				return
			}
			key := sameFile(o.Name)
			if taken[key] {
				table.get("name").failf("another %s is called %q; give each a name of its own", kind, o.Name)
			}
			if taken[key] = true; o.Period > 0 {
				d.Diagnostics = append(d.Diagnostics, o)
			}
			// A period of 0 keeps the IDs, so that a restart may turn the tracks on or off.
			if kind == Tracks {
				d.Config.Species[o.Species].IDs = true
			}
		}
	}
}

func (r reader) diagnostic(kind Kind, table value, d *Deck) Diagnostic {
	c := d.Config
	o := Diagnostic{Kind: kind, Name: "fields", Period: table.get("period").count()}
	if kind != Probe {
		var names []string
		for _, s := range c.Species {
			names = append(names, s.Name)
		}
		if v := table.get("species"); v.present() || len(names) != 1 {
			if o.Species = slices.Index(names, v.text()); o.Species < 0 {
				v.want(fmt.Sprintf("among %q", names))
				return o
			}
		}
		o.Name, o.Filter = names[o.Species], optional(table.get("filter"), formula.Constant(1), r.ofParticle)
	}
	if v := table.get("name"); v.present() {
		o.Name = v.name()
	}
	switch kind {
	case Spectrum:
		o.Quantities = []string{optional(table.get("quantity"), "energy", value.text)}
		o.Axes = []diagnostic.Axis{r.binAxis(table.get("quantity"), o.Quantities[0], optional(table.get("bins"), 200, value.positive), table.get("range"))}
	case PhaseSpace:
		r.phaseSpace(&o, table)
	case ChargeStates:
		ionization := c.Species[o.Species].Ionization
		if ionization == nil {
			table.get("species").failf("%s has no ionization, so its charge state never changes", c.Species[o.Species].Name)
			return o
		}
		states := len(ionization.Energies) + 1
		o.Axes = []diagnostic.Axis{{Quantity: r.parseOfParticle(table, "charge"), Bins: states, Low: -0.5, High: float64(states) - 0.5}}
	case Probe:
		position := table.get("position")
		o.Position = r.place(position)
		o.Moving = method(table.get("frame"), map[string]bool{"lab": false, "window": true})
		for axis := range r.axes {
			d.checkReached(position, sim.Axis(axis), o.Position[axis], o.Moving)
		}
	case Tracks:
		if o.Count = optional(table.get("count"), 100, value.positive); o.Count > maxTracks {
			table.get("count").want(fmt.Sprint("at most ", maxTracks))
		}
	case Plane:
		axes := map[string]sim.Axis{}
		for axis := range sim.Axis(r.axes) {
			axes[axis.String()] = axis
		}
		o.Axis = choice(table.get("axis"), axes)
		o.Position[o.Axis] = r.number(table.get("position"))
		d.checkReached(table.get("position"), o.Axis, o.Position[o.Axis], false)
	}
	bins := 1.0
	for _, a := range o.Axes {
		bins *= float64(a.Bins)
	}
	if bins > diagnostic.MaxBins {
		table.get("bins").failf("makes more than the limit of %d bins", diagnostic.MaxBins)
	}
	return o
}

func (r reader) phaseSpace(o *Diagnostic, table value) {
	itself := func(v value) value { return v }
	quantities := table.get("quantities")
	o.Quantities = list(quantities, 2, 2, `a list of two formulas, such as ["x", "ux"]`, value.text)
	bins, ranges := []int{128, 128}, make([]value, 2)
	if v := table.get("bins"); v.isList() {
		bins = list(v, 2, 2, "a count, or a list of two", value.positive)
	} else if v.present() {
		bins = []int{v.positive(), v.positive()}
	}
	if min(bins[0], bins[1]) < 2 {
		table.get("bins").failf("must be 2 or more along each axis")
	}
	if v := table.get("ranges"); v.present() {
		ranges = list(v, 2, 2, "a list of two ranges", itself)
	}
	for i, text := range o.Quantities {
		o.Axes = append(o.Axes, r.binAxis(quantities, text, bins[i], ranges[i]))
	}
}

// binAxis reads ends that are missing, "auto", or a list of the lower and the upper.
func (r reader) binAxis(quantity value, text string, bins int, ends value) diagnostic.Axis {
	a := diagnostic.Axis{Quantity: r.parseOfParticle(quantity, text), Bins: bins}
	if ends.present() && !ends.is("auto") {
		pair := list(ends, 2, 2, `"auto" or a list of the lower and the upper end`, r.number)
		if a.Low, a.High = pair[0], pair[1]; !(a.Low < a.High) || math.IsInf(a.High-a.Low, 0) {
			ends.failf("runs from %g to %g; give finite ends, the lower first", a.Low, a.High)
		}
	}
	return a
}

func (r reader) ofParticle(v value) formula.Formula {
	text, ok := v.data().(string)
	if !ok {
		v.want("a formula in quotes")
	}
	return r.parseOfParticle(v, text)
}

func (r reader) parseOfParticle(v value, text string) formula.Formula {
	f, err := diagnostic.Parse(v.doc.scope, text)
	if err != nil {
		v.failf("must be a formula of a particle, not %.80q: %v", text, err)
	}
	r.checkAxes(v, f)
	return f
}

// checkReached refuses a coordinate that is never in the box.
func (d *Deck) checkReached(v value, axis sim.Axis, at float64, moving bool) {
	const rounding = 1e-9
	c := d.Config
	length := float64(c.Grid.Cells[axis]) * c.Grid.CellSize[axis]
	low, high := c.Grid.Corner()[axis], c.Grid.Corner()[axis]+length
	reached := at >= low-rounding*length && at <= high+rounding*length
	if w := c.Window; w != nil && w.Direction.Axis == axis && !moving {
		// A restart may take the window further than this run does.
		ahead := w.Direction.Negative && at < low || !w.Direction.Negative && at > high
		reached = reached || ahead && math.Abs(at-low) <= d.farthest()
	}
	if !reached {
		v.failf("%v = %g m is never in the box, which starts out from %g to %g m", axis, at, low, high)
	}
}
