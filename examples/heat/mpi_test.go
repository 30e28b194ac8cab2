//go:build mpi

package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/guanaco-hpc/guanaco/internal/mpitest"
)

func TestMPIRanksPrintTheOneResult(t *testing.T) {
	heat := filepath.Join(t.TempDir(), "heat")
	if out, err := exec.Command("go", "build", "-o", heat).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	mpitest.Each(t, func(t *testing.T, m mpitest.MPI) {
		out, err := m.Command(t, 3, heat).CombinedOutput()
		if err != nil || string(out) != "the crest is at 0.4539, and in theory at 0.4539\n" {
			t.Errorf("%v\n%s", err, out)
		}
	})
}
