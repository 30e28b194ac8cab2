package opencl

import (
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/backend/cgen"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

func TestOptionalArithmeticIsRefusedOrShown(t *testing.T) {
	const full = fpInfNaN | fpRoundToNearest | fpDenorm
	for want, h := range map[string]hardware{
		"no 64-bit integers":         {float32s: full, embedded: true},
		"does not round":             {float32s: full &^ fpRoundToNearest, embedded: true, extensions: []string{"cles_khr_int64"}},
		"flushing float32 denormals": {float32s: full &^ fpDenorm},
	} {
		target, err := h.defaults()
		if err != nil {
			t.Fatal(err)
		}
		got := h.properties(target).Engine
		if err := h.checkArithmetic(); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSubGroupsNeedADriverThatCanBeAskedTheirWidth(t *testing.T) {
	for version, want := range map[[2]int]bool{{1, 2}: false, {2, 0}: false, {2, 1}: true, {3, 0}: true} {
		h := hardware{major: version[0], minor: version[1], extensions: []string{"cl_khr_subgroup_shuffle"}}
		if got := h.hasSubGroups(); got != want {
			t.Errorf("OpenCL %v: %v", version, got)
		}
	}
}

func TestAFenceGetsALanguageInWhichItReachesTheDevice(t *testing.T) {
	fenced := &ir.Kernel{Body: []*ir.Instr{{Op: ir.Fence}}}
	for major, want := range map[int]string{1: "", 2: "-cl-std=CL2.0", 3: "-cl-std=CL3.0"} {
		h := hardware{major: major}
		if got := strings.Join(h.standard(cgen.Target{}, fenced), " "); got != want || h.standard(cgen.Target{}, &ir.Kernel{}) != nil {
			t.Errorf("OpenCL %d: the flag is %q, want %q, and none without a fence", major, got, want)
		}
	}
}
