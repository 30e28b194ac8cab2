package deck

import (
	"fmt"
	"strconv"
	"strings"
)

// Settings returns what the deck says about the simulation itself, by dotted
// key. It leaves out how long the run lasts, what it writes and as_given, which a restart may change.
func (d *Deck) Settings() map[string]string {
	settings := map[string]string{}
	if d.doc != nil {
		doc := *d.doc
		doc.top().flatten(settings)
	}
	return settings
}

func (v value) flatten(into map[string]string) {
	switch v.schema {
	case "time.steps", "time.stop", "species.as_given", "output", "checkpoint":
		return
	}
	list, _ := v.data().([]*node)
	switch {
	case v.node.isTable():
		for _, name := range v.names() {
			v.get(name).flatten(into)
		}
	case len(list) > 0 && list[0].isTable():
		for _, table := range v.tables() {
			table.flatten(into)
		}
	case !v.isList() || len(list) > 0:
		into[v.key] = v.node.spell()
	}
}

// spell returns a value in one way, however the deck wrote its numbers and choices and spaced its formulas.
func (n *node) spell() string {
	if n.meaning != "" {
		return n.meaning
	}
	switch data := n.data.(type) {
	case []*node:
		var elements []string
		for _, element := range data {
			elements = append(elements, element.spell())
		}
		return "[" + strings.Join(elements, ", ") + "]"
	case string:
		return strconv.Quote(strings.Join(strings.Fields(data), ""))
	case int64:
		if int64(float64(data)) == data {
			return fmt.Sprint(float64(data))
		}
	}
	return fmt.Sprint(n.data)
}
