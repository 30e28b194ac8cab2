package deck

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A document is a deck's TOML as a tree that knows where each part came from.
type document struct {
	file string
	text []byte
	root *node
	open func(path string) (io.ReadCloser, error)
	err  error // the first fault that reading met
}

// A node holds a table (map[string]*node), a list ([]*node) or a TOML scalar.
type node struct {
	data any
	origin
}

// An origin is a place in the file or a flag. The zero origin is unknown.
type origin struct {
	end  int // the offset after the key, so that 0 is no key's
	flag string
}

func newNode(data any, from origin) *node {
	switch data := data.(type) {
	case map[string]any:
		table := make(map[string]*node, len(data))
		for name, child := range data {
			table[name] = newNode(child, from)
		}
		return &node{table, from}
	case []any:
		list := make([]*node, len(data))
		for i, child := range data {
			list[i] = newNode(child, from)
		}
		return &node{list, from}
	}
	return &node{data, from}
}

// child returns nil unless n is a table that has the key.
func (n *node) child(name string) *node {
	if n == nil {
		return nil
	}
	table, _ := n.data.(map[string]*node)
	return table[name]
}

// label returns what a dotted key calls table i of a list: its name, or else its index.
func (n *node) label(i int) string {
	if name := n.child("name"); name != nil {
		if s, ok := name.data.(string); ok && validName.MatchString(s) {
			return s
		}
	}
	return strconv.Itoa(i)
}

// element returns the index of the table with that label or index, or -1.
func element(list []*node, label string) int {
	for i, n := range list {
		if n.label(i) == label || strconv.Itoa(i) == label {
			return i
		}
	}
	return -1
}

func parseDocument(file string, data []byte) (*document, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, &Error{File: file, Cause: err.Error()}
	}
	top := map[string]any{}
	if err := toml.Unmarshal(text, &top); err != nil {
		fault := &Error{File: file, Cause: "not valid TOML: " + strings.TrimPrefix(err.Error(), "toml: ")}
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			fault.Line, _ = syntax.Position()
			if lines := strings.Split(string(text), "\n"); fault.Line >= 1 && fault.Line <= len(lines) {
				fault.Cause += fmt.Sprintf(", in %.80q", strings.TrimSpace(lines[fault.Line-1]))
			}
		}
		return nil, fault
	}
	d := &document{file: file, text: text, root: newNode(top, origin{})}
	d.locateKeys()
	// [laser] for [[laser]] can only mean one laser.
	for _, name := range listsOfTables {
		if n := d.root.child(name); n != nil {
			if _, ok := n.data.(map[string]*node); ok {
				n.data = []*node{{n.data, n.origin}}
			}
		}
	}
	return d, nil
}

// locateKeys gives the nodes their origins, which Unmarshal does not keep.
func (d *document) locateKeys() {
	var parser unstable.Parser
	parser.Reset(d.text)
	table := d.root
	headers := map[*node]int{} // how many [[headers]] each list has had
	for parser.NextExpression() {
		expression := parser.Expression()
		n := d.root
		if expression.Kind == unstable.KeyValue {
			n = table
		}
		for key := expression.Key(); key.Next() && n != nil; {
			part := key.Node()
			here := origin{end: int(part.Raw.Offset + part.Raw.Length)}
			if n = n.child(string(part.Data)); n == nil {
				break
			}
			if n.end == 0 {
				n.origin = here
			}
			if list, ok := n.data.([]*node); ok && expression.Kind != unstable.KeyValue {
				if expression.Kind == unstable.ArrayTable && key.IsLast() {
					list[headers[n]].origin = here
					headers[n]++
				}
				n = list[headers[n]-1]
			}
		}
		if expression.Kind != unstable.KeyValue {
			table = n
		}
	}
}

// fail notes a fault, unless there is one already.
func (d *document) fail(at origin, key, cause string) {
	if d.err != nil {
		return
	}
	fault := &Error{File: d.file, Flag: at.flag, Key: key, Cause: cause}
	if at.end > 0 {
		fault.Line = 1 + bytes.Count(d.text[:at.end], []byte("\n"))
	}
	d.err = fault
}

// find returns the value at a dotted key, in which a table of a list goes by its label.
func (d *document) find(key string) value {
	v := d.top()
	for name := range strings.SplitSeq(key, ".") {
		if list, ok := v.data().([]*node); ok {
			if i := element(list, name); i >= 0 {
				v = v.tables()[i]
				continue
			}
		}
		v = v.get(name)
	}
	return v
}

// assign carries out a KEY=VALUE. The value is TOML, or else a string.
func (d *document) assign(setting string) {
	from := origin{flag: "--set " + setting}
	key, text, _ := strings.Cut(setting, "=")
	key, text = strings.TrimSpace(key), strings.TrimSpace(text)
	if text == "" || slices.Contains(strings.Split(key, "."), "") {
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
			if len(list) != 1 || !slices.Contains(keysOf(above), name) {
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
