//go:build mpi && cuda

package comm_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/internal/dynlib"
	"github.com/guanaco-hpc/guanaco/internal/mpitest"
)

func init() {
	programs["cuda"] = checking([]check{{"views", views}, {"tasks", tasks}, {"halos", halos}, {"device pointers", pointersArrived}})
}

// pointersArrived asks testdata/aware.c whether it was given any.
func pointersArrived(*comm.Comm) error {
	lib, err := dynlib.Spec{Env: "GUANACO_MPI_LIBRARY"}.Open()
	if err != nil {
		return err
	}
	want := os.Getenv("GUANACO_MPI_CUDA") != "0"
	return errors.Join(same(lib.Lookup("aware_sends").Call() > 0, want), same(lib.Lookup("aware_receives").Call() > 0, want))
}

// It needs the CUDA test double in GUANACO_TEST_DOUBLE, and its headers in GUANACO_TEST_CUDA_HEADERS.
func TestMPITakesDevicePointersIfItIsCUDAAware(t *testing.T) {
	mpich, double := mpitest.All(t)[1], os.Getenv("GUANACO_TEST_DOUBLE")
	aware := filepath.Join(t.TempDir(), "libaware.so")
	out, err := exec.Command(mpich.Compiler, "-Wall", "-Werror", "-shared", "-fPIC", "-isystem", os.Getenv("GUANACO_TEST_CUDA_HEADERS"),
		"testdata/aware.c", double, "-o", aware).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	m := mpich.With("GUANACO_MPI_LIBRARY="+aware, "GUANACO_BACKEND=cuda", "GUANACO_CUDA_LIBRARY="+double, "GUANACO_NVRTC_LIBRARY="+double, "GUANACO_CACHE="+t.TempDir())
	pass(t, m, 2, "cuda")
	pass(t, m.With("GUANACO_MPI_THREADS=funneled"), 2, "cuda")
	pass(t, m.With("GUANACO_MPI_CUDA=0"), 2, "cuda")
}
