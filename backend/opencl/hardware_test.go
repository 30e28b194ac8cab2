package opencl

import (
	"strings"
	"testing"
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
