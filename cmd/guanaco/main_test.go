package main

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
)

// An outcome is what a command line printed and how it ended.
type outcome struct {
	status   int
	out, err string
}

func execute(ctx context.Context, line string) outcome {
	var out, err strings.Builder
	status := run(ctx, strings.Fields(line), &out, &err)
	return outcome{status, out.String(), err.String()}
}

// printed runs a command line that must succeed, and checks that its output matches each pattern.
func printed(t *testing.T, line string, patterns ...string) string {
	t.Helper()
	o := execute(t.Context(), line)
	if o.status != statusOK || o.err != "" {
		t.Fatalf("guanaco %s: status %d: %s", line, o.status, o.err)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(o.out) {
			t.Errorf("guanaco %s printed nothing like %q:\n%s", line, pattern, o.out)
		}
	}
	return o.out
}

func TestBadUsageExitsWith2AndNamesTheCause(t *testing.T) {
	for line, cause := range map[string]string{
		"":                                 "expected one of",
		"bnech":                            `did you mean "bench"`,
		"bench --wrokers 2":                "--wrokers",
		"bench traid":                      `no benchmark or group is called "traid"`,
		"bench --backend pool,vulkan":      `"vulkan"`,
		"bench --backend pool --device 7":  "7",
		"bench --backend pool --device=-1": "-1",
		"bench --workers=-2":               "workers is -2",
		"explain triad --backend debug":    "no code to show",
		"explain triad --show ptx":         "--show",
		"explain triad --set a=1":          "--set is for decks",
		"explain":                          `Run "guanaco explain --help"`,
		"examples thermla":                 `no example is called "thermla"; there are beam-wake,`,
		"examples --out x":                 "or --all",
		"completion tcsh":                  "bash",
		"explain absent.toml":              "there is no file absent.toml",
	} {
		if o := execute(t.Context(), line); o.status != statusUsage || o.out != "" || !strings.Contains(o.err, cause) {
			t.Errorf("guanaco %s: want status 2 and %q, got %+v", line, cause, o)
		}
	}
}

func TestDevicesListsEachBackendAndMarksTheDefault(t *testing.T) {
	t.Setenv("GUANACO_BACKEND", "serial")
	printed(t, "devices", `^\* +serial +0 +CPU`, `^ +pool +0 +CPU`, `^ +debug +0 +CPU +go`, `^backend absent cannot start: install its driver$`)

	t.Setenv("GUANACO_BACKEND", "vulkan")
	if o := execute(t.Context(), "devices"); o.status != statusUsage || !strings.Contains(o.out, "pool") || !strings.Contains(o.err, "vulkan") {
		t.Errorf("with an unknown default, got %+v", o)
	}
}

func TestBackendThatCannotStartExitsWith1(t *testing.T) {
	if o := execute(t.Context(), "bench --backend absent"); o.status != statusFailed || !strings.Contains(o.err, "install its driver") {
		t.Errorf("got %+v", o)
	}
}

func TestExplainShowsIRAndCode(t *testing.T) {
	const deck = "explain ../../examples/thermal.toml --backend pool --set grid.cells=[16,16,16] --set species=[] "
	if devices, _ := acc.Devices("pool"); devices[0].Engine == backend.EngineGo {
		if o := execute(t.Context(), deck); o.status != statusUsage || !strings.Contains(o.err, "no code to show") {
			t.Errorf("on a processor with no emitter, got %+v", o)
		}
		return
	}
	printed(t, "explain histogram --backend pool", `^== kernels.Histogram$`, `^-- IR$`, `streams.go:\d+`, `^-- \w+\n.`)
	if out := printed(t, "explain dot --backend pool --show code"); strings.Contains(out, "-- IR") {
		t.Errorf("--show code printed the IR:\n%s", out)
	}

	all := printed(t, deck+"--show names", `\A(== .+\n){2,}\z`)
	last := regexp.MustCompile(`== (\w+\.\w+).*\n\z`).FindStringSubmatch(all)[1]
	if some := printed(t, deck+strings.ToUpper(last), `\A== `+last, `^-- IR$`); strings.Count(some, "\n== ")+1 != strings.Count(all, last) {
		t.Errorf("asking for %s showed others:\n%s", last, some)
	}
	if o := execute(t.Context(), deck+"nonesuch"); o.status != statusUsage || !strings.Contains(o.err, last) {
		t.Errorf("asking for a kernel that is not there gave %+v", o)
	}
}

func init() { backend.Register("absent", absentDriver{}) }

// An absentDriver is a backend whose library is not installed.
type absentDriver struct{}

var errAbsent = errors.New("install its driver")

func (absentDriver) Devices() ([]backend.Properties, error)           { return nil, errAbsent }
func (absentDriver) Open(int, backend.Config) (backend.Device, error) { return nil, errAbsent }
