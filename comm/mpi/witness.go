package mpi

import (
	"fmt"
	"os"
	"os/exec"
)

// startWitness has the rank named if this process dies before it calls dismiss.
//
// Open MPI and Slurm name a rank that is killed. Hydra prints only a process id,
// and kills the other ranks before they could. So a shell waits on a pipe from
// this process. It inherits the connection to Hydra, which therefore learns of
// the death only when the shell has spoken. If there is no shell, nobody does.
func startWitness(rank int) (dismiss func()) {
	if os.Getenv("PMI_FD") == "" || os.Getenv("MPI_LOCALNRANKS") == "" {
		return func() {}
	}
	host, _ := os.Hostname() // The rank is enough.
	shell := exec.Command("/bin/sh", "-c", `trap '' USR1 USR2; read -r line || printf '%s\n' "$1" >&2`, "witness",
		fmt.Sprintf("rank %d: its process on %s was killed or has crashed", rank, host))
	shell.Stderr = os.Stderr
	pipe, err := shell.StdinPipe()
	if err != nil || shell.Start() != nil {
		return func() {}
	}
	return func() {
		// It may have died of a signal to the process group.
		_, _ = fmt.Fprintln(pipe)
		_ = shell.Wait()
	}
}
