//go:build large

package simd_test

import (
	"strings"
	"testing"
)

func init() { growthScale = 4 }

func TestKernelWhoseMachineCodeIsTooLargeIsRefused(t *testing.T) {
	if _, err := tryBuild(t, grown{Part: "parallel loops", N: 6000}); err == nil || !strings.Contains(err.Error(), "split the kernel") {
		t.Errorf("the error is %v", err)
	}
}
