//go:build mpi

package comm_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/guanaco-hpc/guanaco/comm"
	_ "github.com/guanaco-hpc/guanaco/comm/mpi"
	"github.com/guanaco-hpc/guanaco/internal/mpitest"
)

const (
	programEnv = "GUANACO_TEST_PROGRAM"
	passed     = "all ranks passed"
)

type program func(ctx context.Context, c *comm.Comm) error

func checking(checks ...[]check) program {
	return func(_ context.Context, c *comm.Comm) error { return runChecks(c, slices.Concat(checks...)) }
}

// failing has one rank fail while the others wait for it.
func failing(rank int, fail func() error) program {
	return func(ctx context.Context, c *comm.Comm) error {
		if err := comm.Barrier(c); err != nil {
			return err
		}
		if c.Rank() == rank {
			return fail()
		}
		if err := stall(ctx, c); err != nil {
			fmt.Println("unexpected:", err)
		}
		return errors.New("unexpected: a consequence")
	}
}

// programs are what this binary runs when a launcher starts it.
var programs = map[string]program{
	"conformance": checking(conformance, []check{{"signals", signals}}),
	"allocations": checking([]check{{"allocations", allocations}}),
	"threads":     checking(threaded),
	"racing":      checking(threaded[2:3]),
	"error":       failing(2, func() error { return errors.New("boom") }),
	"error on 0":  failing(0, func() error { return errors.New("boom") }),
	"panic":       failing(2, func() error { panic("boom") }),
	"kill":        failing(2, func() error { return syscall.Kill(os.Getpid(), syscall.SIGKILL) }),
	"all fail":    func(context.Context, *comm.Comm) error { return errors.New("boom") },
	"last fails": func(_ context.Context, c *comm.Comm) error {
		if c.Rank() != 2 {
			return nil
		}
		time.Sleep(100 * time.Millisecond)
		return errors.New("boom")
	},
	"heedless": func(_ context.Context, c *comm.Comm) error {
		if c.Rank() != 2 {
			time.Sleep(time.Hour)
		}
		return errors.New("boom")
	},
}

func TestMain(m *testing.M) {
	name := os.Getenv(programEnv)
	if name == "" {
		os.Exit(m.Run())
	}
	var rank int
	err := comm.Run(context.Background(), 0, func(ctx context.Context, c *comm.Comm) error {
		if rank = c.Rank(); c.InProcess() {
			return errors.New("the launcher went unnoticed")
		}
		return programs[name](ctx, c)
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(3)
	}
	if rank == 0 {
		// A launcher must not take the exit of the other ranks for a crash.
		time.Sleep(50 * time.Millisecond)
		fmt.Println(passed)
	}
}

func allocations(c *comm.Comm) error {
	left, right := ring(c)
	out, in := series(0, 1000), series(0, 1000)
	return same(testing.AllocsPerRun(200, func() {
		_ = comm.WaitAll(comm.StartReceive(c, left, 0, in), comm.StartSend(c, right, 0, out))
	}), 2)
}

// nowhere hides its value from the compiler.
var nowhere *int

// signals shows that Go's handlers have outlived MPI_Init.
func signals(*comm.Comm) (err error) {
	for _, sig := range []syscall.Signal{syscall.SIGUSR1, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		got := make(chan os.Signal, 1)
		signal.Notify(got, sig)
		if err := syscall.Kill(os.Getpid(), sig); err != nil {
			return err
		}
		<-got
		signal.Stop(got)
	}
	defer func() {
		_, ok := recover().(runtime.Error)
		err = same(ok, true)
	}()
	return same(*nowhere, 0)
}

func launch(t *testing.T, m mpitest.MPI, n int, name string) (string, error) {
	out, err := m.With(programEnv+"="+name).Command(t, n, os.Args[0]).CombinedOutput()
	return string(out), err
}

// pass also holds that neither library nor launcher has anything to say.
func pass(t *testing.T, m mpitest.MPI, n int, name string) {
	t.Helper()
	if out, err := launch(t, m, n, name); err != nil || out != passed+"\n" {
		t.Errorf("%s on %d ranks: %v\n%s", name, n, err, out)
	}
}

func TestMPIConformance(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, m mpitest.MPI) {
		pass(t, m.With("GUANACO_MAX_TAG=32767"), 8, "conformance")
		pass(t, m.OverTCP().With("GUANACO_MAX_TAG=2", "GUANACO_MPI_THREADS=serialized"), 3, "conformance")
		pass(t, m.With("GUANACO_MPI_THREADS=single"), 2, "conformance")
	})
}

func TestMPIExchangeAllocatesOnlyItsRequests(t *testing.T) {
	pass(t, mpitest.All(t)[1], 2, "allocations")
}

func TestMPIWithManyGoroutines(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, m mpitest.MPI) {
		pass(t, m, 2, "threads")
		pass(t, m.OverTCP(), 2, "threads")
	})
}

// This is the test to run under -race.
func TestMPIWithRacingRequests(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, m mpitest.MPI) {
		pass(t, m, 3, "racing")
		pass(t, m.With("GUANACO_MPI_THREADS=funneled"), 2, "racing")
	})
}

func TestMPIFailureEndsAllRanksWithOneMessage(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, m mpitest.MPI) {
		t.Parallel()
		for name, want := range map[string]string{
			"error": "rank 2: boom", "error on 0": "rank 0: boom", "panic": "rank 2: panic: boom",
			"all fail": ": boom", "last fails": "rank 2: boom", "heedless": "rank 2: boom",
		} {
			out, err := launch(t, m, 4, name)
			if err == nil || strings.Count(out, "boom") != 1 || !strings.Contains(out, want) || strings.Contains(out, "unexpected") {
				t.Errorf("%s: %v\n%s", name, err, out)
			}
			if name != "heedless" && (refused(err, "exit status 3") != nil || strings.Contains(out, "BAD TERMINATION")) {
				t.Errorf("%s did not end in order, with rank 0's status: %v\n%s", name, err, out)
			}
		}
		out, err := launch(t, m, 4, "kill")
		if err == nil || strings.Count(out, "rank ") != 1 || !strings.Contains(out, "rank 2") {
			t.Errorf("kill: %v\n%s", err, out)
		}
	})
}

func TestMPILibraryOfAnotherLauncherIsAnError(t *testing.T) {
	all := mpitest.All(t)
	for _, m := range all[1:] {
		out, err := launch(t, all[0].With("GUANACO_MPI_LIBRARY="+m.Library), 3, "all fail")
		if err == nil || strings.Count(out, "does not match the launcher") != 1 || strings.Contains(out, "boom") {
			t.Errorf("%s under Open MPI: %v\n%s", m.Name, err, out)
		}
	}
	out, err := launch(t, all[1].With("GUANACO_MPI_LIBRARY="+all[0].Library), 3, "all fail")
	if err == nil || strings.Count(out, "does not match the launcher") != 1 || strings.Contains(out, "boom") {
		t.Errorf("Open MPI under MPICH: %v\n%s", err, out)
	}
	// Under srun the library's family is unknown, and only its count of the ranks tells.
	alone := exec.CommandContext(t.Context(), os.Args[0])
	alone.Env = append(os.Environ(), programEnv+"=all fail", "SLURM_PROCID=0", "SLURM_STEP_NUM_TASKS=2", "UCX_TLS=self,sm", "GUANACO_MPI_LIBRARY="+all[1].Library)
	if out, err := alone.CombinedOutput(); err == nil || !strings.Contains(string(out), "does not match the launcher, srun: it finds 1 of the ranks") {
		t.Errorf("MPICH as a world of its own: %v\n%s", err, out)
	}
	out, err = launch(t, all[0].With("GUANACO_MPI_LIBRARY=/nowhere/libmpi.so"), 2, "all fail")
	if err == nil || !strings.Contains(out, "cannot be loaded") || strings.Contains(out, "boom") {
		t.Errorf("with no library: %v\n%s", err, out)
	}
}
