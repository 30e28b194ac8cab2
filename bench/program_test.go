package bench_test

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/bench"
)

// TestMain lets the test binary play a peer, which says the words of its second argument in turn.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "peer" {
		m.Run()
		return
	}
	questions := bufio.NewScanner(os.Stdin)
	for word := range strings.FieldsSeq(os.Args[2]) {
		if word == "crash" {
			fmt.Fprintln(os.Stderr, "no room for", os.Args[3:])
			os.Exit(1)
		}
		fmt.Println(word)
		questions.Scan()
	}
}

func TestProgramIsTimedAndChecked(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	triad := selected(t, "triad")[0]
	for script, want := range map[string]string{
		"ready 9 0.25 0.32": "0.25 s for 2400 bytes",
		"absent":            "1 result",
		"ready 9 0.25 0.33": "the checksum is 0.33",
		"hello":             `it printed "hello"`,
		"ready soon":        `its answer to "run 1" is "soon"`,
		"ready 9":           "ended without an answer",
		"ready crash":       "exit status 1: no room for [triad 100]",
	} {
		results, err := triad.Measure(t.Context(), 100, once, bench.Program(self, "peer", script), bench.PlainGo())
		got := fmt.Sprintf("%v s for %v bytes", results[0].Seconds, results[0].Bytes)
		if err != nil {
			got = err.Error()
		} else if len(results) == 1 {
			got = "1 result"
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}
