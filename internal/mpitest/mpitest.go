// Package mpitest starts a test's programs under each kind of MPI, with all
// their traffic kept to this machine's shared memory and loopback.
//
// It needs Debian's openmpi-bin and mpich, and MPICH 5 under the prefix that
// GUANACO_TEST_MPICH5 names. The script .ci/mpi provides them.
package mpitest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// patience bounds a run, which ends long before unless it hangs.
const patience = 3 * time.Minute

// local keeps each library on this machine, whichever launcher starts it.
var local = []string{
	"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "OMPI_MCA_osc=^ucx", "OMPI_MCA_oob_tcp_if_include=lo",
	"UCX_TLS=self,sm", "FI_PROVIDER=tcp", "FI_TCP_IFACE=lo",
}

// An MPI is a launcher with its library.
type MPI struct {
	Name string
	// Compiler builds C against the library.
	Compiler string
	// Library is what GUANACO_MPI_LIBRARY would name to choose it.
	Library string

	launcher    []string
	env, tcpEnv []string
}

func hydra(name, compiler, library, launcher string) MPI {
	return MPI{
		Name: name, Compiler: compiler, Library: library,
		launcher: []string{launcher, "-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1"},
		tcpEnv:   []string{"UCX_TLS=self,tcp", "UCX_NET_DEVICES=lo", "MPIR_CVAR_NOLOCAL=1"},
	}
}

// All returns Open MPI, MPICH and one with the standard ABI, in that order.
func All(t testing.TB) []MPI {
	t.Helper()
	prefix := os.Getenv("GUANACO_TEST_MPICH5")
	if prefix == "" {
		t.Fatal("GUANACO_TEST_MPICH5 must name the prefix of MPICH 5, built with the standard ABI")
	}
	const system = "/usr/lib/*-linux-gnu/"
	find := func(pattern string) string {
		found, _ := filepath.Glob(pattern) // The patterns are well formed.
		if len(found) == 0 {
			t.Fatalf("there is no %s", pattern)
		}
		return found[0]
	}
	standard := hydra("standard", prefix+"/bin/mpicc_abi", find(prefix+"/lib/libmpi_abi.so.1"), prefix+"/bin/mpiexec")
	return []MPI{
		{
			Name: "openmpi", Compiler: "mpicc.openmpi", Library: find(system + "libmpi.so.40"),
			launcher: []string{"mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--host", "localhost"},
			tcpEnv:   []string{"OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo"},
		},
		hydra("mpich", "mpicc.mpich", find(system+"libmpich.so.12"), "mpiexec.mpich"),
		standard.With("GUANACO_MPI_LIBRARY=" + standard.Library),
	}
}

// Each runs f as a subtest for each of [All].
func Each(t *testing.T, f func(t *testing.T, m MPI)) {
	t.Helper()
	for _, m := range All(t) {
		t.Run(m.Name, func(t *testing.T) { f(t, m) })
	}
}

// With returns m with more settings, such as "GUANACO_MAX_TAG=63", for its ranks.
func (m MPI) With(env ...string) MPI {
	m.env = slices.Concat(m.env, env)
	return m
}

// OverTCP returns m with its messages sent over the loopback rather than shared memory.
func (m MPI) OverTCP() MPI { return m.With(m.tcpEnv...) }

// Command returns a command that runs n ranks of a program. It is stopped if it
// hangs or outlasts the test.
func (m MPI) Command(t testing.TB, n int, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, m.launcher[0], slices.Concat(m.launcher[1:], []string{"-n", strconv.Itoa(n), program}, args)...)
	cmd.Env = slices.Concat(os.Environ(), local, m.env)
	// A launcher that is killed outright leaves its ranks behind.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}
