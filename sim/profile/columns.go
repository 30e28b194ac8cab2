package profile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// What a column holds, if it is not an axis from 0 to 2.
const (
	density = 3
	ignored = 4
)

// Remedies.
const (
	nameTheColumns = `name them in a line above, as in "y, density"`
	oneUseOfCommas = "where commas part the columns, decimals take a point"
)

var (
	// A heading is a name, and perhaps a unit: "y", "y (m)", "y_m", "n [m^-3]".
	heading     = regexp.MustCompile(`^([^(\[/]*?)(?:\s*[(\[/]\s*(.*?)\s*[)\]]?|_(.?m|c?m-?3)|\s+in\s+(.*))?$`)
	spacedUnit  = regexp.MustCompile(`\s+([(\[])`)
	densityName = regexp.MustCompile(`(?i)^n(_.*|[eip0])?$|dens`)
	lengthUnit  = regexp.MustCompile(`^[(\[]?([cmuµμnk]?m|microns?)[)\]]?$`)
	metres      = regexp.MustCompile(`^(m|met(er|re)s?)$`)
	perVolume   = regexp.MustCompile(`^(1?/|per )?m(\^|\*\*)?[{(]?[-−⁻]?[3³][})]?$`)
)

// A layout says what each cell of a row holds.
type layout struct {
	columns []int
	// headings has one for each column, or is nil. They are on that line.
	headings []string
	line     int
}

// headingCells splits a line that is no row of numbers. It may be a comment.
func headingCells(line string) []string {
	line = spacedUnit.ReplaceAllString(strings.TrimLeft(line, "#% "), "$1")
	cells := split(line, likelySeparator(line))
	for i, cell := range cells {
		cells[i] = strings.Trim(cell, ", ")
	}
	return cells
}

// parseHeading returns the axis that a heading names, or else ignored, and the heading's name and unit.
func parseHeading(text string) (axis int, name, unit string) {
	name = text
	if match := heading.FindStringSubmatch(text); match != nil {
		name, unit = match[1], match[2]+match[3]+match[4]
	}
	if axis = slices.Index([]string{"x", "y", "z"}, strings.ToLower(name)); axis < 0 {
		axis = ignored
	}
	return axis, name, unit
}

// namedLayout takes cells for headings if some name an axis. The density is the
// only other one, or the only one that is named as a density is.
func namedLayout(cells []string, line int) (l layout, ok bool) {
	l = layout{headings: cells, line: line}
	var others, densities []int
	for i, cell := range cells {
		axis, name, _ := parseHeading(cell)
		if l.columns = append(l.columns, axis); axis == ignored && cell != "" {
			if others = append(others, i); densityName.MatchString(name) {
				densities = append(densities, i)
			}
		}
	}
	if len(others) == 1 {
		densities = others
	}
	if len(densities) != 1 || len(others) == len(filled(cells)) {
		return layout{}, false
	}
	l.columns[densities[0]] = density
	return l, true
}

// assumedLayout takes the n cells of a row for the axes of the box and the density, unless the title above it says otherwise.
func assumedLayout(n, dims int, title []string, line int) (layout, error) {
	l := layout{columns: append([]int{0, 1, 2}[:dims], density), line: line}
	if len(title) == n {
		l.headings = title
	}
	for i, cell := range l.headings {
		if axis, name, _ := parseHeading(cell); axis != ignored || i < n-1 && densityName.MatchString(name) {
			return l, fmt.Errorf("the headings %.80q do not say which column is which; keep one density, and %s", title, nameTheColumns)
		}
	}
	if n != dims+1 {
		return l, fmt.Errorf("has %d columns, and a box of %d axes needs %d unless you %s; %s", n, dims, dims+1, nameTheColumns, oneUseOfCommas)
	}
	return l, nil
}

// check refuses columns that a box of dims axes cannot use.
func (l layout) check(dims int) error {
	for i, text := range l.headings {
		_, _, unit := parseHeading(text)
		switch column := l.columns[i]; {
		case column == ignored:
		case !isUnitOf(column, unit):
			return fmt.Errorf("the column %.80q is in another unit; give coordinates in m and densities in m^-3", text)
		case column != density && column >= dims:
			return fmt.Errorf("the box has no axis %s", text)
		case slices.Contains(l.columns[:i], column):
			return fmt.Errorf("there are two columns for %s", text)
		}
	}
	return nil
}

func isUnitOf(column int, unit string) bool {
	return unit == "" || column == density && perVolume.MatchString(unit) || column != density && metres.MatchString(unit)
}

// isUnits reports whether cells are a row of units, as some programs write below the headings.
func isUnits(cells []string) bool { return slices.ContainsFunc(cells, lengthUnit.MatchString) }

// addUnits joins a row of units to the headings above it.
func addUnits(headings, units []string) []string {
	joined := slices.Clone(headings)
	for i, unit := range units[:min(len(units), len(headings))] {
		if unit = strings.Trim(unit, "()[]"); unit != "" {
			joined[i] += " (" + unit + ")"
		}
	}
	return joined
}

// parse returns x, y, z and the density of a row. It may change cells.
func (l layout) parse(cells []string, separator rune) (values [4]float64, err error) {
	if !slices.Contains(l.columns, ignored) { // so an empty cell cannot shift the others unnoticed
		cells = slices.DeleteFunc(cells, isEmpty)
	}
	if len(cells) != len(l.columns) {
		err = fmt.Errorf("has %d columns, and the table has %d", len(cells), len(l.columns))
		if separator == ',' && len(cells) > len(l.columns) {
			err = fmt.Errorf("%w; %s", err, oneUseOfCommas)
		}
		return values, err
	}
	for i, column := range l.columns {
		if column == ignored {
			continue
		}
		if values[column], err = parseNumber(cells[i]); err != nil {
			return values, err
		}
	}
	if values[density] < 0 {
		return values, fmt.Errorf("the density %g is negative", values[density])
	}
	return values, nil
}

// withoutPadding returns the layout without its columns that have no heading, if they are all that it ignores.
func (l layout) withoutPadding() layout {
	if compact, ok := namedLayout(filled(l.headings), l.line); ok && !slices.Contains(compact.columns, ignored) {
		return compact
	}
	return l
}

// isSentence reports whether what looks like headings is a title such as "density along y".
func (l layout) isSentence(line string) bool {
	return likelySeparator(line) == ' ' && slices.Contains(l.columns, ignored) && l.columns[0] >= density
}
