package deck

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// remedies are for lines that are not TOML. The first that matches is given.
var remedies = []struct {
	fault  *regexp.Regexp
	remedy string
}{
	{regexp.MustCompile(`\r[^\n]`), "save the file with the line ends of Unix or Windows"},
	{regexp.MustCompile(`[“”„‘’]`), `use straight quotes, "`},
	{regexp.MustCompile(`[\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}]`), "it has a special space; type a plain one"},
	{regexp.MustCompile(`[−–]`), "it has a typeset minus; type -"},
	{regexp.MustCompile(`^\s*(//|/\*|!|;|%)|\s//`), "a comment starts with #"},
	{regexp.MustCompile(`"[^"]*\\`), backslashes},
	{regexp.MustCompile(`(;|[\d.]_X\b.*)\s*$`), "leave out C++'s ; and _X"},
	{regexp.MustCompile(`=\s*[-+]?\d+,\d|\d,0\d`), "decimals take a point, not a comma"},
	{regexp.MustCompile(`=[^"']*(\b\d+\.([eE][-+]?\d|[\s,\]]|$)|[^\d."']\.\d)`), "TOML wants a digit on each side of a point: 1.0e25 or 1e25, and 0.5"},
	{regexp.MustCompile(`=\s*[-+]?[\d.]+[dD][-+]?\d`), "an exponent takes e"},
	{regexp.MustCompile(`=\s*[-+]?[\d.]+([eE][-+]?\d+)?\s*([^\PLeE]|[eE]\pL)`), "a number is in SI units, and takes no name of one"},
	{regexp.MustCompile(`=\s*[-+]?[\d.eE+-]+\s+[-+]?\d`), "a list takes brackets and commas: [128, 256]"},
	{regexp.MustCompile(`=\s*(True|TRUE|False|FALSE|Inf|INF)\b`), "true, false and inf are in lower case"},
	{regexp.MustCompile(`=[^"'=]*([\pL_]{2}|[*/^()]|[^\d.]\pL)[^"']*$|=\pL$`), "a name or a formula needs quotes"},
}

const backslashes = `in double quotes \ starts an escape; write a path with /`

// syntaxError describes why a text is not TOML.
func syntaxError(file string, text []byte, err error) *Error {
	fault := &Error{File: file, Cause: fmt.Sprintf("not valid TOML: %.200s", strings.TrimPrefix(err.Error(), "toml: "))}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		fault.Line, _ = syntax.Position()
	}
	lines := strings.Split(string(text), "\n")
	if fault.Line < 1 || fault.Line > len(lines) {
		return fault
	}
	line := lines[fault.Line-1]
	fault.Cause += fmt.Sprintf(", in %.80q", strings.TrimSpace(line))
	if isTOML := toml.Unmarshal([]byte(line+"\n"), new(map[string]any)) == nil; isTOML { // and so at odds with another line
		return fault
	}
	if !strings.Contains(strings.TrimSpace(line), "\r") {
		line, _, _ = strings.Cut(line, "#")
	}
	for _, r := range remedies {
		if r.fault.MatchString(line) {
			fault.Cause += "; " + r.remedy
			break
		}
	}
	return fault
}
