package profile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of a table.
const (
	MaxBytes = 2 << 30
	maxRows  = 1 << 24 // 256³
	// maxTitle is the most lines above the first row.
	maxTitle = 10_000
)

var errTooLong = fmt.Errorf("the table is longer than the limit of %d bytes", int64(MaxBytes))

type tableReader struct {
	dims, line int
	// title holds the cells of the last line of text, which is on titleLine. It is suspect if it may be a bad row.
	title     []string
	titleLine int
	suspect   bool
	// layout is that of the last headings, until the first row has settled it and set separator.
	layout    layout
	separator rune
	samples   samples
}

// Read reads a table of densities, in m⁻³, for a box of dims axes. A row of the
// text has coordinates, in m, and a density, parted by commas, semicolons, tabs,
// bars or spaces. Headings x, y and z say which axes there are; without them,
// all of the box's come first. Titles above and comments after # are passed over.
func Read(text io.Reader, dims int) (Table, error) {
	if file, ok := text.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
			return Table{}, errTooLong
		}
	}
	limited := &io.LimitedReader{R: text, N: MaxBytes + 1}
	lines := bufio.NewScanner(transform.NewReader(limited, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	lines.Split(scanLines)
	r := tableReader{dims: dims}
	for lines.Scan() && limited.N > 0 {
		r.line++
		if err := r.read(lines.Text()); err != nil {
			return Table{}, fmt.Errorf("line %d: %w", r.line, err)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return Table{}, fmt.Errorf("line %d: is longer than the limit of %d bytes; a table is text, with a line for each sample", r.line+1, bufio.MaxScanTokenSize)
	case err != nil:
		return Table{}, err
	case limited.N == 0:
		return Table{}, errTooLong
	case r.suspect && r.separator == 0:
		return Table{}, fmt.Errorf("line %d: %.80q is not a row of coordinates and a density", r.titleLine, r.title)
	}
	return r.samples.table()
}

func (r *tableReader) read(line string) error {
	if r.separator == 0 {
		if err := r.readAbove(line); err != nil || r.separator == 0 {
			return err
		}
	}
	if line = uncomment(line); isBlank(line) {
		return nil
	}
	values, err := r.layout.parse(split(line, r.separator), r.separator)
	if err != nil {
		return err
	}
	return r.samples.add(values, r.line)
}

// readAbove reads a line of the titles and headings, or settles the layout if it is the first row.
func (r *tableReader) readAbove(line string) error {
	switch {
	case strings.ContainsRune(line, 0):
		return errors.New("is not text; save the table as CSV")
	case r.line > maxTitle:
		return fmt.Errorf("is past the limit of %d lines above the first row of numbers", maxTitle)
	case isBlank(line):
		return nil
	}
	bare := uncomment(line)
	if l, separator := r.findRow(bare); separator != 0 {
		return r.settle(l, separator, len(filled(split(bare, separator))))
	}
	cells := headingCells(line)
	if isUnits(cells) && len(filled(cells)) == len(filled(r.title)) {
		cells = addUnits(r.title, cells)
	}
	if l, ok := namedLayout(cells, r.line); ok && !l.isSentence(line) {
		r.layout, r.suspect = l, false
	} else if r.suspect && r.layout.columns != nil {
		return nil // the first bad row is the one to report
	} else {
		r.suspect = !isBlank(bare) && (r.layout.columns != nil && !isUnits(cells) || slices.ContainsFunc(cells, isNumeric))
	}
	r.title, r.titleLine = cells, r.line
	return nil
}

// findRow returns the layout and the separator that make a row of a line, or 0
// for the separator if none does. The layout is empty if no headings fit.
func (r *tableReader) findRow(line string) (layout, rune) {
	if r.layout.columns != nil {
		for _, l := range []layout{r.layout.withoutPadding(), r.layout} {
			for _, separator := range separators {
				if _, err := l.parse(split(line, separator), separator); err == nil {
					return l, separator
				}
			}
		}
	}
	for _, separator := range separators {
		if cells := filled(split(line, separator)); len(cells) > 1 && !slices.ContainsFunc(cells, func(cell string) bool { return !isNumeric(cell) }) {
			return r.layout.withoutPadding(), separator
		}
	}
	return layout{}, 0
}

// settle fixes the layout at the first row, which has n cells.
func (r *tableReader) settle(l layout, separator rune, n int) (err error) {
	title := filled(r.title)
	if r.suspect && (l.columns != nil || len(title) == n) {
		r.line = r.titleLine
		return fmt.Errorf("%.80q is not a row of coordinates and a density; if it is a title, start it with #", title)
	}
	if l.columns == nil {
		if l, err = assumedLayout(n, r.dims, title, r.titleLine); err != nil {
			return err
		}
	}
	if err := l.check(r.dims); err != nil {
		r.line = l.line
		return err
	}
	r.layout, r.separator = l, separator
	for _, column := range l.columns {
		if column < density {
			r.samples.axes[column] = map[float64]int32{}
		}
	}
	return nil
}
