// The tests here hold the README and the manual to the product. testing.md says
// what the label of each code block asks of them.
package docs_test

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/guanaco-hpc/guanaco/sim/deck"
)

const (
	modulePath = "github.com/guanaco-hpc/guanaco"
	root       = ".."
)

// A page is what the tests need of a Markdown file.
type page struct {
	path           string // from the root
	blocks         []block
	links, anchors []string
}

// A block is fenced code, whose label is a language and at most one more word.
type block struct {
	file           string
	line           int // of the code's first
	language, word string
	code           string
	// comment is the text of an HTML comment just above the block.
	comment string
}

func (b block) String() string { return fmt.Sprintf("%s:%d", b.file, b.line) }

func pages(t *testing.T) (all []page) {
	t.Helper()
	names, err := filepath.Glob("*.md")
	if err != nil {
		t.Fatal(err)
	}
	all = append(all, readPage(t, "README.md"))
	for _, name := range names {
		all = append(all, readPage(t, filepath.Join("docs", name)))
	}
	return all
}

func blocks(t *testing.T, language string) (found []block) {
	t.Helper()
	for _, p := range pages(t) {
		for _, b := range p.blocks {
			if b.language == language {
				found = append(found, b)
			}
		}
	}
	if found == nil {
		t.Fatalf("no page has a block of %s", language)
	}
	return found
}

func fileText(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)

func readPage(t *testing.T, path string) page {
	t.Helper()
	p, source := page{path: path}, fileText(t, path)
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Heading:
			title := notInAnchor.ReplaceAllString(strings.ToLower(string(n.Lines().Value(source))), "")
			p.anchors = append(p.anchors, strings.ReplaceAll(title, " ", "-"))
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			b := block{file: path, code: string(n.Lines().Value(source))}
			if b.code != "" {
				b.line = 1 + bytes.Count(source[:n.Lines().At(0).Start], []byte("\n"))
			}
			if fenced, ok := n.(*ast.FencedCodeBlock); ok && fenced.Info != nil {
				b.language, b.word, _ = strings.Cut(string(fenced.Info.Value(source)), " ")
			}
			if above, ok := n.PreviousSibling().(*ast.HTMLBlock); ok {
				comment := above.Lines().Value(source)
				if above.HasClosure() {
					comment = append(comment, above.ClosureLine.Value(source)...)
				}
				b.comment = strings.TrimSpace(strings.NewReplacer("<!--", "", "-->", "").Replace(string(comment)))
			}
			p.blocks = append(p.blocks, b)
		}
		return ast.WalkContinue, nil
	})
	return p
}

func TestEveryBlockSaysHowItIsChecked(t *testing.T) {
	scripts, err := filepath.Glob(filepath.Join(root, ".ci", "*"))
	if err != nil {
		t.Fatal(err)
	}
	var ci []byte
	for _, script := range scripts {
		data, _ := os.ReadFile(script) // a folder runs nothing
		ci = append(ci, data...)
	}
	for _, p := range pages(t) {
		for _, b := range p.blocks {
			switch {
			case !slices.Contains([]string{"sh", "go", "toml", "text", "csv", "json", "python", "c"}, b.language):
				t.Errorf("%v: the block needs a fence and a label, such as ```sh or ```text; see docs/testing.md", b)
			case b.language == "sh" && b.word != "" && b.word != "manual" && !bytes.Contains(ci, []byte("-needs "+b.word)):
				t.Errorf("%v: no script in .ci runs the docs' commands with -needs %s", b, b.word)
			}
		}
	}
}

func TestLinksLeadSomewhereAndTheReadmeLeadsEverywhere(t *testing.T) {
	all := pages(t)
	listed := []string{"README.md"}
	for _, p := range all {
		for _, link := range p.links {
			u, err := url.Parse(link)
			if err == nil && u.IsAbs() {
				continue
			}
			target := p.path
			if err == nil && u.Path != "" {
				target = filepath.Join(filepath.Dir(p.path), u.Path)
				_, err = os.Stat(filepath.Join(root, target))
			}
			if err != nil {
				t.Errorf("%s: %v", p.path, err)
			} else if u.Fragment != "" && !slices.Contains(readPage(t, target).anchors, u.Fragment) {
				t.Errorf("%s: %s has no heading for #%s", p.path, target, u.Fragment)
			}
			if p.path == "README.md" {
				listed = append(listed, target)
			}
		}
	}
	for _, p := range all {
		if !slices.Contains(listed, p.path) {
			t.Errorf("README.md has no link to %s", p.path)
		}
	}
}

func TestPartsOfDecksLoad(t *testing.T) {
	for _, b := range blocks(t, "toml") {
		err := toml.Unmarshal([]byte(b.code), new(map[string]any))
		if err == nil && b.word != "" {
			file := filepath.Join(t.TempDir(), "deck.toml")
			if err = os.WriteFile(file, fmt.Appendf(fileText(t, b.word), "\n%s", b.code), 0o666); err == nil {
				_, err = deck.Load(file, deck.Overrides{})
			}
		}
		if err != nil {
			t.Errorf("%v: %v", b, err)
		}
	}
}

func TestTheReadmeQuotesItsExample(t *testing.T) {
	if first := blocks(t, "go")[0]; !bytes.HasSuffix(fileText(t, "examples/saxpy/main.go"), []byte(first.code)) {
		t.Errorf("%v is not examples/saxpy/main.go", first)
	}
}
