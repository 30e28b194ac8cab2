package main

import (
	"context"
	"encoding/json"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/bench"
)

const briefly = " --no-peak --turns 2 --time 1ms"

func TestBenchSetsBackendsBesidePlainGo(t *testing.T) {
	printed(t, "bench nbody dot --backend serial,pool --size small,77"+briefly,
		`^nbody +77 +go `, `^nbody +512 +serial .* Gflop/s +[\d.]+$`, `^dot +16384 +pool .* GB/s +[\d.]+ +[\d.]+$`,
		`^  kernels: pool is [\d.]+ × serial, over 2 benchmarks$`)
}

func TestBenchScalesUpToAllWorkers(t *testing.T) {
	printed(t, "bench scaling --backend pool --workers 3 --size 300"+briefly, `^scaling +300 +pool×1 .*\n.* pool×2 .*\n.* pool×3 .*\n\z`)
}

func TestBenchPrintsOnlyJSONWhenAsked(t *testing.T) {
	var results []bench.Result
	if err := json.Unmarshal([]byte(printed(t, "bench histogram --backend pool --workers 1 --size large --no-go --json"+briefly)), &results); err != nil {
		t.Fatal(err)
	}
	if r := results[0]; len(results) != 1 || r.Name != "histogram" || r.Backend != "pool" || r.Checksum != 65201 || r.Workers != 1 || r.Seconds <= 0 {
		t.Errorf("got %+v", results)
	}
}

func TestBenchDrawsAChartBesideBenchstatLines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "speeds.PNG")
	printed(t, "bench add --size 100 --benchstat --chart "+path+briefly, `\A(BenchmarkGuanaco/name=add/on=\w+/size=100 1 .*\n){4}\z`)
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := png.Decode(file); err != nil {
		t.Error(err)
	}
}

func TestBenchListsEveryGroup(t *testing.T) {
	printed(t, "bench --list", `^triad +streams kernels default +16384 33554432$`, `^math64/exp +math64 `, `^thermal +pic default `)
}

func TestBenchRefusesBadFlagsBeforeItRuns(t *testing.T) {
	for flags, cause := range map[string]string{
		"--size huge": `not "huge"`, "--size 0": `not "0"`, "--turns=-1": "--turns", "--json --benchstat": "--benchstat",
		"--chart a.gif": "must end in", "--chart absent/a.png": "absent", "--peer absent": "absent",
	} {
		if o := execute(t.Context(), "bench "+flags); o.status != statusUsage || o.out != "" || !strings.Contains(o.err, cause) {
			t.Errorf("%s: want status 2 and %q, got %+v", flags, cause, o)
		}
	}
}

func TestInterruptedBenchExitsWith130(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if o := execute(ctx, "bench nbody matmul"); o.status != statusInterrupted || strings.Contains(o.out, "matmul") {
		t.Errorf("got %+v", o)
	}
}
