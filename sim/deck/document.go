package deck

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/guanaco-hpc/guanaco/sim/formula"
)

// A document is a deck's TOML as a tree that knows where each part came from.
type document struct {
	file string
	text []byte
	root *node
	err  error // the first fault that reading met

	// scope has the constants, once they are read.
	scope *formula.Scope
	// operands counts those of all the formulas that have been read.
	operands int
}

// A node holds a table (map[string]*node), a list ([]*node) or a TOML scalar.
type node struct {
	data any
	origin
	// meaning, once set, stands for data however the deck spelt it.
	meaning string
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
		return &node{data: table, origin: from}
	case []any:
		list := make([]*node, len(data))
		for i, child := range data {
			list[i] = newNode(child, from)
		}
		return &node{data: list, origin: from}
	}
	return &node{data: data, origin: from}
}

func (n *node) isTable() bool {
	_, ok := n.data.(map[string]*node)
	return ok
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
		return nil, syntaxError(file, text, err)
	}
	d := &document{file: file, text: text, root: newNode(top, origin{})}
	d.locateKeys()
	// [laser] for [[laser]] can only mean one laser.
	for _, name := range listsOfTables {
		if n := d.root.child(name); n != nil && n.isTable() {
			n.data = []*node{{data: n.data, origin: n.origin}}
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
				v = v.table(list, i)
				continue
			}
		}
		v = v.get(name)
	}
	return v
}
