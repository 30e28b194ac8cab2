package transport

import (
	"os"
	"strconv"
)

// A Family is a group of MPI libraries that one launcher can start.
type Family int

// The families. Slurm starts libraries of both.
const (
	Either Family = iota
	OpenMPI
	MPICH
)

// A Launcher is the program that started this process as one of several.
type Launcher struct {
	Name   string
	Family Family
	// Size is 0 if the launcher does not tell.
	Rank, Size int
}

// launchers lists the variables that give a launcher away, and those that may
// hold its size. Inner launchers come first: mpirun starts its daemons by srun.
// A batch script has SLURM_PROCID but is no step, so it has no SLURM_STEP_NUM_TASKS.
var launchers = []struct {
	name   string
	family Family
	rank   string
	sizes  []string
	also   string // must be set too, unless it is ""
}{
	{"Open MPI's mpirun", OpenMPI, "OMPI_COMM_WORLD_RANK", []string{"OMPI_COMM_WORLD_SIZE"}, ""},
	{"Hydra's mpiexec", MPICH, "PMI_RANK", []string{"PMI_SIZE"}, "MPI_LOCALNRANKS"},
	{"Hydra's mpiexec", MPICH, "PMI_ID", nil, "PMI_PORT"},
	{"Cray's mpiexec", MPICH, "PALS_RANKID", []string{"PALS_NRANKS"}, ""},
	{"Cray's aprun", MPICH, "ALPS_APP_PE", nil, ""},
	{"a PMI launcher", Either, "PMI_RANK", []string{"PMI_SIZE", "SLURM_STEP_NUM_TASKS"}, ""},
	{"a PMIx launcher", Either, "PMIX_RANK", []string{"SLURM_STEP_NUM_TASKS"}, ""},
	{"srun", Either, "SLURM_PROCID", []string{"SLURM_STEP_NUM_TASKS"}, "SLURM_STEP_NUM_TASKS"},
}

// Launched finds the launcher in the environment. One that started a single
// process does not count, so that such a job needs no MPI.
func Launched() (Launcher, bool) {
	for _, l := range launchers {
		rank, err := strconv.Atoi(os.Getenv(l.rank))
		if err != nil || l.also != "" && os.Getenv(l.also) == "" {
			continue
		}
		found := Launcher{Name: l.name, Family: l.family, Rank: rank}
		for _, name := range l.sizes {
			if size, err := strconv.Atoi(os.Getenv(name)); err == nil && size > 0 {
				found.Size = size
				break
			}
		}
		return found, found.Size != 1
	}
	return Launcher{}, false
}
