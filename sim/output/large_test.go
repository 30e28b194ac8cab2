//go:build large

package output

import (
	"runtime"
	"strings"
	"testing"
)

var everyOutput = strings.Replace(tiny, "output.energy.period = 0", "", 1) + `
[output]
energy.period = 1
png.period = 2
spectrum = {period = 2, bins = 4}
beam.period = 2
tracks = {period = 2, count = 3}
plane = {period = 2, axis = "x", position = 1e-6}
`

func TestEachFailureOfAnyFileIsAnError(t *testing.T) {
	failEachFileCall(t, readDeck(t, everyOutput), 1, func(fileCall) bool { return true })
}

func TestEachFailureOfTheDeviceUnderEveryOutputIsAnError(t *testing.T) {
	for _, policy := range []Policy{Refuse, Resume} {
		failEachDeviceCall(t, policy, everyOutput, `grid.boundary="absorbing"`, `window.direction="+x"`, "output.png.period=0")
	}
}

func TestMemoryStaysFlatOverAHundredThousandSteps(t *testing.T) {
	const steps, settled = 100_000, 20_000
	d := readDeck(t, everyOutput, "time.steps=100000", `grid.boundary="absorbing"`, `window={direction="+x", start_time=0}`, "checkpoint.period=1000",
		"output.energy.period=10", "output.png.period=10000", "output.spectrum.period=10", "output.beam.period=10", "output.tracks.period=10")
	for _, ranks := range []int{1, 2} {
		type use struct{ heap, device, files, goroutines int }
		var uses []use
		look := func(step int) {
			// Halfway between pictures, none is being drawn.
			if step%settled == settled-5000 {
				var m runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&m)
				uses = append(uses, use{int(m.HeapAlloc), int(defaultDevice(t).Usage().Live), openFiles(), runtime.NumGoroutine()})
			}
		}
		if err := runOn(t, ranks, d, nil, func(rank int, o *Options) {
			if o.Folder.Path = t.TempDir(); rank == 0 {
				o.Progress = look
			}
		}); err != nil || len(uses) != steps/settled {
			t.Fatalf("%d looks, %v", len(uses), err)
		}
		t.Logf("%d ranks: %+v", ranks, uses)
		// The margin is 3 bytes for each step.
		if first, last := uses[0], uses[len(uses)-1]; last.heap > first.heap+256<<10 || last.device > first.device*5/4 || last.files > first.files || last.goroutines > first.goroutines+2 {
			t.Errorf("%d ranks: the use has grown from %+v to %+v", ranks, first, last)
		}
	}
}
