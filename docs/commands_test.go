//go:build commands && unix

package docs_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var needs = flag.String("needs", "", "run the pages that have a block labelled \"sh `word`\", with those blocks")

func (b block) runs() bool { return b.word == "" || b.word == *needs }

func (s *stranger) followsTheDocs(t *testing.T) {
	for _, p := range pages(t) {
		if slices.ContainsFunc(p.blocks, func(b block) bool { return b.language == "sh" && (*needs == "" || b.word == *needs) }) {
			t.Run(filepath.Base(p.path), func(t *testing.T) { s.follow(t, p) })
		}
	}
}

// follow goes through a page as its reader would, in one shell.
func (s *stranger) follow(t *testing.T, p page) {
	const separator = "\x1e"
	script := []string{"guanaco examples --all --out examples >/dev/null"}
	for _, b := range p.blocks {
		script = append(script, "printf '"+separator+"'")
		switch {
		case b.language == "go" && b.word != "":
			script = append(script, fmt.Sprintf("cat >%q <<'END OF FILE'\n%sEND OF FILE", b.word, b.code))
		case b.language != "sh":
		case b.runs():
			script = append(script, shortened(b.code))
		default:
			s.checkWithoutRunning(t, b)
		}
	}
	printed := strings.Split(s.sh(t, t.TempDir(), strings.Join(script, "\n")), separator)
	for i, b := range p.blocks {
		if b.language != "text" || b.word != "printed" || !p.blocks[i-1].runs() {
			continue
		}
		// "…" stands for anything, such as a time.
		want := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(b.code)), "…", "(?s:.*)")
		if !regexp.MustCompile(want).MatchString(printed[i]) {
			t.Errorf("%v: the block before printed\n%s", b, printed[i])
		}
	}
}

var (
	// arguments matches a call of the command, up to where the shell has other uses for the line.
	arguments = regexp.MustCompile(`(?m)(?:^| |/)guanaco ((?:'[^']*'|"[^"]*"|\\\n|[^'"|>;&#)\n])+)`)
	steps     = regexp.MustCompile(`( -s | --steps |period=)(\d+)`)
	lastStep  = regexp.MustCompile(` (-s|--steps) `)
	treePath  = regexp.MustCompile(`(?m)^.*\bgo (?:run|test|build) .*?\./([\w/-]+)`)
)

// shortened returns commands whose simulations take a hundredth of the steps that
// they name, or else two. The installed command stands in for that of a checkout.
func shortened(commands string) string {
	commands = strings.ReplaceAll(commands, "go run ./cmd/guanaco ", "guanaco ")
	return arguments.ReplaceAllStringFunc(commands, func(call string) string {
		if !strings.Contains(call, "guanaco sim ") {
			return call
		}
		call = steps.ReplaceAllStringFunc(call, func(setting string) string {
			parts := steps.FindStringSubmatch(setting)
			n, _ := strconv.Atoi(parts[2]) // it is digits
			return fmt.Sprint(parts[1], (n+99)/100)
		})
		if !lastStep.MatchString(call) {
			call = strings.Replace(call, "guanaco sim ", "guanaco sim -s 2 ", 1)
		}
		return call
	})
}

// checkWithoutRunning checks that the command's flags exist, and so do the packages given to go.
func (s *stranger) checkWithoutRunning(t *testing.T, b block) {
	for _, call := range arguments.FindAllStringSubmatch(b.code, -1) {
		s.sh(t, s.dir, "set +u; guanaco "+call[1]+" --help")
	}
	for _, match := range treePath.FindAllStringSubmatch(b.code, -1) {
		if _, err := os.Stat(filepath.Join(root, match[1])); err != nil {
			t.Errorf("%v: %v", b, err)
		}
	}
}
