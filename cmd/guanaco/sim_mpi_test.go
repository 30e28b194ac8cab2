//go:build mpi && unix

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/guanaco-hpc/guanaco/internal/mpitest"
)

// eachMPI runs f under Open MPI and MPICH, with every tag but 0 to 63 refused.
func eachMPI(t *testing.T, f func(t *testing.T, m mpitest.MPI)) {
	for _, m := range mpitest.All(t)[:2] {
		t.Run(m.Name, func(t *testing.T) { f(t, m.With(asProgram+"=1", "GUANACO_MAX_TAG=63")) })
	}
}

// launch runs "guanaco sim" on n ranks and returns all that was printed.
func launch(t *testing.T, m mpitest.MPI, n, wantStatus int, args ...string) string {
	t.Helper()
	cmd := m.Command(t, n, os.Args[0], append([]string{"sim"}, args...)...)
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != wantStatus {
		t.Fatalf("%d ranks of sim %v: %v, want status %d\n%s", n, args, err, wantStatus, printed)
	}
	return string(printed)
}

func TestEnergiesUnderMPIAreThoseOfOneRank(t *testing.T) {
	for _, c := range []struct {
		deck, args string
		share      float64
		splits     map[int]string
	}{
		{"thermal", "-g 16 16 16 --set species.e.per_cell=8 --set output.energy.period=5", 1e-4, map[int]string{1: "", 2: "", 3: "-d 1 3 1", 4: "-d 2 1 2", 8: "-d 2 2 2"}},
		// The pulse is in the plasma, and the window has moved by a third of the box.
		{"wakefield-2d", "-g 24 160 -s 200 --set laser.duration_fwhm=4e-15 --set laser.waist=1.2e-6 --set laser.focus=3e-6 --set window.start_time=19e-15 " +
			"--set species.e.density=1e25*(y>2e-6) --set output.energy.period=50 --set output.png.period=0",
			1e-3, map[int]string{1: "", 2: "-d 1 2", 3: "", 4: "-d 1 4", 8: "-d 2 4"}},
	} {
		t.Run(c.deck, func(t *testing.T) {
			args := func(dir, more string) []string {
				return append(strings.Fields(c.args+" "+more), "--out", dir, exampleDeck(t, c.deck))
			}
			one := t.TempDir()
			simulate(t, statusOK, args(one, "")...)
			eachMPI(t, func(t *testing.T, m mpitest.MPI) {
				for n, split := range c.splits {
					dir := t.TempDir()
					if printed := launch(t, m, n, statusOK, args(dir, split)...); strings.Count(printed, "finished") != 1 || n > 1 && !strings.Contains(printed, fmt.Sprint("running ", n, " ranks")) {
						t.Errorf("%d ranks printed:\n%s", n, printed)
					}
					sameEnergies(t, dir, one, c.share)
				}
			})
		})
	}
}

func TestAFaultUnderMPIIsToldOnce(t *testing.T) {
	eachMPI(t, func(t *testing.T, m mpitest.MPI) {
		j := newJob(t)
		for _, c := range []struct {
			args   string
			status int
			cause  string
		}{
			{"-d 3", statusUsage, "-d 3 asks for 3 ranks, but the launcher started 2"},
			{"--bogus", statusUsage, "unknown flag --bogus"},
			// The window comes upon this one, on the last rank.
			{"--set species.e.per_cell=[1] --set species.e.density=where(abs(x-8.42e-6)<1e-13,-1,1e25)", statusUsage, "rank 1: "},
		} {
			if printed := launch(t, m, 2, c.status, j.args(c.args)...); strings.Count(printed, c.cause) != 1 || strings.Count(printed, "guanaco: ") != 1 {
				t.Errorf("%s: want %q once:\n%s", c.args, c.cause, printed)
			}
		}
		if summary := fileText(t, j.dir, "summary.json"); !strings.Contains(summary, `"failed"`) || !strings.Contains(summary, "rank 1: ") {
			t.Errorf("the summary is %s", summary)
		}
	})
}

// spawnRanks is [job.spawn] under a launcher. Once the job has printed something, rank finds the process of one.
func (j job) spawnRanks(m mpitest.MPI, n int, more string) (p process, rank func(int) process) {
	pids := j.t.TempDir()
	script := `echo $$ > "` + pids + `/${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" && exec "$0" "$@"`
	cmd := m.Command(j.t, n, "sh", append([]string{"-c", script, os.Args[0], "sim"}, j.args(more)...)...)
	log, err := cmd.StderrPipe()
	if err == nil {
		cmd.Stdout = cmd.Stderr // where some launchers report a kill
		err = cmd.Start()
	}
	if err != nil {
		j.t.Fatal(err)
	}
	return process{cmd, j.t, bufio.NewScanner(log)}, func(rank int) process {
		pid, err := strconv.Atoi(strings.TrimSpace(fileText(j.t, pids, fmt.Sprint(rank))))
		if err != nil {
			j.t.Fatal(err)
		}
		found, err := os.FindProcess(pid)
		if err != nil {
			j.t.Fatal(err)
		}
		return process{Cmd: &exec.Cmd{Process: found}, t: j.t}
	}
}

func TestASignalToOneRankUnderMPICheckpointsAllAndAKillEndsAll(t *testing.T) {
	const endless = "-s 10000000 --set checkpoint.period=0 --set checkpoint.keep=1 "
	eachMPI(t, func(t *testing.T, m mpitest.MPI) {
		j := newJob(t).run(statusOK, "-s 5")
		p, rank := j.spawnRanks(m, 2, endless+"--restart")
		p.await("going on from")
		rank(1).send(syscall.SIGUSR1)
		first := p.await("wrote")
		rank(1).send(syscall.SIGTERM)
		last := p.await("wrote")
		if p.await("guanaco: interrupted"); first == last || p.status() != statusInterrupted {
			t.Errorf("status %d, after %q and %q", p.ProcessState.ExitCode(), first, last)
		}

		p, rank = j.spawnRanks(m, 3, endless+"--restart")
		p.await("going on from")
		survivors := []process{rank(0), rank(2)}
		rank(1).send(syscall.SIGKILL)
		if p.await("rank 1"); p.status() <= 0 {
			t.Errorf("the launcher ended with %v", p.ProcessState)
		}
		for _, s := range survivors {
			// An orphan that nothing reaps stays listed, as a zombie.
			if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", s.Process.Pid)); err == nil && len(stat) > 0 {
				t.Errorf("process %d has outlived the launcher", s.Process.Pid)
			}
		}

		// Three ranks go on from what two have written.
		step, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(filepath.Base(last), "step_"), ".ckpt"))
		if err != nil {
			t.Fatal(err)
		}
		end := fmt.Sprint("--set checkpoint.period=0 -s ", step+30)
		launch(t, m, 3, statusOK, j.args(end+" --restart")...)
		sameEnergies(t, j.dir, newJob(t).run(statusOK, end).dir, 1e-3)
	})
}
