package deck

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Overrides change a deck as it is read. They apply in the order of the fields.
type Overrides struct {
	// Set holds settings such as "species.e.per_cell=8": a dotted key, in which
	// a species goes by its name and a laser by its index, and a TOML value. A
	// value that is not TOML is a string.
	Set []string
	// Cells replaces grid.cells, unless it is nil. The cells keep their size.
	Cells []int
	// Steps replaces time.steps, unless it is nil.
	Steps *int
	// Open, unless nil, takes the place of [os.Open] for the deck and its tables.
	Open func(path string) (io.ReadCloser, error)
}

func (o Overrides) open(path string) (io.ReadCloser, error) {
	if o.Open != nil {
		return o.Open(path)
	}
	return os.Open(path)
}

// Along returns counts of cells or ranks without the 1s that follow those of a box's
// axes, since PIConGPU's command lines give three numbers to a box of two.
func Along(axes int, counts []int) []int {
	for len(counts) > axes && counts[len(counts)-1] == 1 {
		counts = counts[:len(counts)-1]
	}
	return counts
}

func (o Overrides) apply(doc *document) {
	for _, setting := range o.Set {
		doc.assign(setting)
	}
	if o.Cells != nil {
		from := origin{flag: "-g"}
		var cells []any
		for _, n := range o.Cells {
			cells = append(cells, int64(n))
			from.flag += fmt.Sprint(" ", n)
		}
		if axes, ok := doc.find("grid.cells").data().([]*node); ok {
			if cells = cells[:len(Along(len(axes), o.Cells))]; len(axes) != len(cells) {
				doc.fail(from, "grid.cells", fmt.Sprintf("the deck's box has %d axes; give one number for each", len(axes)))
			}
		}
		doc.put("grid.cells", cells, from)
	}
	if o.Steps != nil {
		doc.put("time.steps", int64(*o.Steps), origin{flag: fmt.Sprint("-s ", *o.Steps)})
	}
}

// assign carries out a KEY=VALUE. The value is TOML, or else a string.
func (d *document) assign(setting string) {
	from := origin{flag: "--set " + setting}
	key, text, _ := strings.Cut(setting, "=")
	key, text = strings.TrimSpace(key), strings.TrimSpace(text)
	const mostParts = 4 // as in species.e.beam.size
	if path := strings.Split(key, "."); text == "" || len(path) > mostParts || slices.Contains(path, "") {
		d.fail(from, "", "a setting is KEY=VALUE, as in time.steps=100")
		return
	}
	var parsed map[string]any
	switch err := toml.Unmarshal([]byte("value = "+text), &parsed); {
	case err == nil && len(parsed) == 1:
		d.put(key, parsed["value"], from)
	case strings.ContainsAny(text[:1], `[{"'`):
		d.fail(from, key, `the value is not valid TOML; words in a list need quotes that the shell leaves, as in 'grid.boundary=["periodic"]'`)
	default:
		d.put(key, text, from)
	}
}

// put stores data at a dotted key, making tables on the way.
func (d *document) put(key string, data any, from origin) {
	path := strings.Split(key, ".")
	n := d.root
	for i, name := range path {
		above := strings.Join(path[:i], ".")
		if list, ok := n.data.([]*node); ok {
			if at := element(list, name); at >= 0 {
				n = list[at]
				continue
			}
			if isKey := i == len(path)-1 || slices.Contains(keysOf(above), name); len(list) != 1 || !isKey {
				d.fail(from, key, fmt.Sprintf("%s has no entry %q; %s", above, name, describeLabels(list)))
				return
			}
			n = list[0] // the only laser or species needs no label
		}
		table, ok := n.data.(map[string]*node)
		if !ok {
			d.fail(from, key, above+" is not a table")
			return
		}
		if table[name] == nil {
			table[name] = newNode(map[string]any{}, from)
			if i == 0 && slices.Contains(listsOfTables, name) {
				table[name].data = []*node{}
			}
		}
		n = table[name]
	}
	*n = *newNode(data, from)

	// Each of these says what the other does, so the newer one stands.
	if other, ok := map[string]string{"time.dt": "courant", "time.courant": "dt", "time.steps": "stop", "time.stop": "steps"}[key]; ok {
		if table, ok := d.root.child("time").data.(map[string]*node); ok {
			delete(table, other)
		}
	}
}

func describeLabels(list []*node) string {
	if len(list) == 0 {
		return "it is empty"
	}
	labels := make([]string, len(list))
	for i, n := range list {
		labels[i] = n.label(i)
	}
	return "it has " + strings.Join(labels, ", ")
}
