//go:build linux

package mpi

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/guanaco-hpc/guanaco/comm/internal/transport"
)

func TestLibraryFollowsTheLauncherAndThenTheLoadedModule(t *testing.T) {
	module := t.TempDir()
	if err := os.WriteFile(filepath.Join(module, "libmpi_cray.so.12"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		family     transport.Family
		path, want string
	}{
		{transport.OpenMPI, module, "libmpi.so.40"},
		{transport.MPICH, "", "libmpi.so.12"},
		{transport.Either, "", "libmpi.so.40"},
		{transport.Either, "/nowhere:" + module, "libmpi_cray.so.12"},
	} {
		t.Setenv("LD_LIBRARY_PATH", c.path)
		if got := files(transport.Launcher{Family: c.family}); got[0] != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
