package deck

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A value is what a document has at a key, which may be nothing. A method that
// finds the wrong thing notes the fault in the document and returns a zero, so
// that reading a deck is straight-line code.
type value struct {
	doc    *document
	node   *node  // nil if the key is missing
	at     origin // the node's, or that of the nearest one above it
	key    string // as --set spells it: species.e.density
	schema string // as units spells it: species.density
}

// longestKey is the most bytes of a key that a message shows as they are.
const longestKey = 80

func (d *document) top() value { return value{doc: d, node: d.root} }

func (v value) present() bool { return v.node != nil }

func (v value) data() any {
	if v.node == nil {
		return nil
	}
	return v.node.data
}

func (v value) failf(format string, operands ...any) {
	v.doc.fail(v.at, v.key, fmt.Sprintf(format, operands...))
}

// want notes that the value is not what it must be.
func (v value) want(what string) {
	switch data := v.data().(type) {
	case nil:
		v.failf("is missing; give %s", what)
	case map[string]*node:
		v.failf("must be %s, not a table", what)
	case []*node:
		v.failf("must be %s, not a list of %d", what, len(data))
	case string:
		v.failf("must be %s, not %.80q", what, data)
	default:
		v.failf("must be %s, not %v", what, data)
	}
}

// exclude refuses the keys of a table that another one takes the place of.
func (v value) exclude(by string, keys ...string) {
	for _, key := range keys {
		if other := v.get(key); other.present() {
			other.failf("cannot be given together with %s", by)
		}
	}
}

// inUnit returns, for instance, " in m".
func (v value) inUnit() string {
	if unit := units[v.schema]; unit != "" {
		return " in " + unit
	}
	return ""
}

func (v value) descend(n *node) value {
	if v.node = n; n != nil {
		v.at = cmp.Or(n.origin, v.at)
	}
	return v
}

func (v value) get(name string) value {
	child := v.descend(v.node.child(name))
	if len(name) > longestKey || strings.ContainsFunc(name, unicode.IsControl) {
		name = fmt.Sprintf("%.*q", longestKey, name)
	}
	child.key, child.schema = name, name
	if v.key != "" {
		child.key, child.schema = v.key+"."+name, v.schema+"."+name
	}
	return child
}

// names returns a table's keys in the order of the file. A missing table is an empty one.
func (v value) names() []string {
	table, ok := v.data().(map[string]*node)
	if !ok && v.present() {
		v.want("a table")
	}
	return slices.SortedFunc(maps.Keys(table), func(a, b string) int {
		return cmp.Or(table[a].end-table[b].end, strings.Compare(a, b))
	})
}

// tables returns the tables of a list of them. A missing list is an empty one.
func (v value) tables() []value {
	list, ok := v.data().([]*node)
	if !ok && v.present() {
		v.want("a list of [[" + v.key + "]] tables")
	}
	if len(list) > maxTables {
		v.failf("has %d tables, and the limit is %d", len(list), maxTables)
		return nil
	}
	tables := make([]value, len(list))
	for i := range list {
		tables[i] = v.table(list, i)
	}
	return tables
}

// table returns one of the list that v holds.
func (v value) table(list []*node, i int) value {
	table := v.descend(list[i])
	table.key += "." + list[i].label(i)
	return table
}

// list reads a list of fewest to most elements.
func list[T any](v value, fewest, most int, what string, read func(value) T) []T {
	nodes, ok := v.data().([]*node)
	if !ok || len(nodes) < fewest || len(nodes) > most {
		if len(nodes) > most && units[v.schema] != "" {
			v.failf("must be %s, not a list of %d; commas part its elements, and decimals take a point", what, len(nodes))
		}
		v.want(what)
		return make([]T, fewest)
	}
	elements := make([]T, len(nodes))
	for i, n := range nodes {
		elements[i] = read(v.descend(n))
	}
	return elements
}

// perAxis reads a list with an element for each axis, or one element for all.
func perAxis[T any](v value, axes int, read func(value) T) []T {
	if !v.isList() {
		return slices.Repeat([]T{read(v)}, axes)
	}
	return list(v, axes, axes, fmt.Sprintf("a list of %d, as grid.cells is", axes), read)
}

func (v value) isList() bool {
	_, ok := v.data().([]*node)
	return ok
}

// optional reads a value that has a default.
func optional[T any](v value, otherwise T, read func(value) T) T {
	if !v.present() {
		return otherwise
	}
	return read(v)
}

func (v value) flag() bool {
	on, ok := v.data().(bool)
	if !ok {
		v.want("true or false")
	}
	return on
}

func (v value) text() string {
	s, ok := v.data().(string)
	if !ok {
		v.want("a name in quotes")
		return ""
	}
	v.node.meaning = strconv.Quote(s)
	return s
}

// validName keeps a species' name usable in a dotted key, as part of a file
// name, and as a CSV heading that no spreadsheet takes for a formula.
var validName = regexp.MustCompile(`^\pL[\pL\pM\pN_+ -]{0,47}$`)

// name reads one that validName allows.
func (v value) name() string {
	if !validName.MatchString(v.text()) {
		v.want("a letter and then up to 47 letters, digits, spaces, _, + or -")
	}
	return v.text()
}

// sameFile is the key under which names clash, since some file systems ignore letter case and how an accent is encoded.
func sameFile(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// word returns a string without letter case and outer spaces, and "" for anything else.
func (v value) word() string {
	s, _ := v.data().(string)
	return strings.ToLower(strings.TrimSpace(s))
}

// is reports whether v is a word, which is in lower case. What joins its
// parts does not count: "HigueraCary" and "higuera_cary" are "higuera-cary".
func (v value) is(word string) bool {
	if joints.ReplaceAllString(v.word(), "$1") != joints.ReplaceAllString(word, "$1") {
		return false
	}
	v.node.meaning = strconv.Quote(word)
	return true
}

var joints = regexp.MustCompile(`(\pL)[-_ ]+| `)

// choice reads one of the options, whose keys are in lower case.
func choice[T any](v value, options map[string]T) (none T) {
	for word, option := range options {
		if v.is(word) {
			return option
		}
	}
	v.want(oneOf(options))
	return none
}

// oneOf returns, for instance, `"x" or "y"`.
func oneOf[T any](options map[string]T) string {
	return `"` + strings.Join(slices.Sorted(maps.Keys(options)), `" or "`) + `"`
}

// method reads a choice whose default is the zero value.
func method[T any](v value, options map[string]T) (chosen T) {
	return optional(v, chosen, func(v value) T { return choice(v, options) })
}
