package profile

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// This file takes the text of a table apart, into lines, cells and numbers.

// separators are in the order in which the first row tries them. A space stands for any run of them.
var separators = []rune{',', ';', '|', '\t', ' '}

// maxMagnitude keeps sums and differences of a table's numbers finite.
const maxMagnitude = 1e100

var (
	// A spreadsheet's error looks like a comment.
	spreadsheetError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?])`)
	grouped          = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)
	// Besides the decimal comma and the typeset minus, there is Fortran's 1.0D+25.
	plainNumber = strings.NewReplacer(",", ".", "−", "-", "D", "e", "d", "e")
)

// scanLines is [bufio.ScanLines] for lines that may also end in a carriage return alone.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	switch end := bytes.IndexAny(data, "\r\n"); {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0 || end == len(data)-1 && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	default:
		return end + 1, data[:end], nil
	}
}

// uncomment returns what stands before a comment.
func uncomment(line string) string {
	if i := strings.IndexByte(line, '#'); i >= 0 && !spreadsheetError.MatchString(line[i:]) {
		return line[:i]
	}
	return line
}

// isBlank reports whether a text has no letter or digit, as an empty row or a rule has none.
func isBlank(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// likelySeparator returns the one that parts a line that is no row of numbers.
func likelySeparator(line string) rune {
	for _, separator := range ";\t|," {
		if strings.ContainsRune(line, separator) {
			return separator
		}
	}
	return ' '
}

// split returns the cells of a line, without their quotes and outer spaces.
func split(line string, separator rune) []string {
	var cells []string
	if separator == ' ' {
		cells = strings.Fields(line)
	} else if cells = strings.Split(line, string(separator)); slices.ContainsFunc(cells, hasOpenQuote) {
		r := csv.NewReader(strings.NewReader(line))
		r.Comma, r.TrimLeadingSpace = separator, separator != '\t'
		if quoted, err := r.Read(); err == nil {
			cells = quoted
		}
	}
	for i, cell := range cells {
		cells[i] = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '"' || r == '\'' })
	}
	return cells
}

func hasOpenQuote(cell string) bool { return strings.Count(cell, `"`)%2 == 1 }

func isEmpty(cell string) bool { return cell == "" }

// filled returns the cells that are not empty.
func filled(cells []string) []string { return slices.DeleteFunc(slices.Clone(cells), isEmpty) }

func parseNumber(cell string) (float64, error) {
	value, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		if grouped.MatchString(cell) {
			return 0, fmt.Errorf("the comma in %q may mark decimals or thousands; write the number without it", cell)
		}
		value, err = strconv.ParseFloat(plainNumber.Replace(cell), 64)
	}
	if err != nil || !(math.Abs(value) <= maxMagnitude) {
		return 0, fmt.Errorf("%.80q is not a finite number, up to %g", cell, maxMagnitude)
	}
	return value, nil
}

// isNumeric reports whether a cell is meant as a number, though it may be a bad one.
func isNumeric(cell string) bool {
	_, err := strconv.ParseFloat(plainNumber.Replace(cell), 64)
	return err == nil || spreadsheetError.MatchString(cell)
}
