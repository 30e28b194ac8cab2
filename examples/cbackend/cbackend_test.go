package cbackend

import (
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend/backendtest"
)

func TestConformance(t *testing.T) { backendtest.Run(t, Name, 0) }

func TestMissingCompilerSaysWhatToInstall(t *testing.T) {
	t.Setenv("CC", "no-such-compiler")
	if _, err := acc.Open(Name, 0, acc.Config{}); err == nil || !strings.Contains(err.Error(), "install GCC or Clang") {
		t.Errorf("got %v", err)
	}
}
