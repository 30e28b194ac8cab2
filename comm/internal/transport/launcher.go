package transport

import (
	"os"
	"strconv"
)

// A Family is a group of MPI libraries that one launcher can start.
type Family int

// The families. PMIx starts libraries of both.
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
	sized  bool // whether the rank counts only together with a size
}{
	{"Open MPI's mpirun", OpenMPI, "OMPI_COMM_WORLD_RANK", []string{"OMPI_COMM_WORLD_SIZE"}, false},
	{"a PMI launcher (mpiexec or srun)", MPICH, "PMI_RANK", []string{"PMI_SIZE", "PALS_NRANKS", "SLURM_STEP_NUM_TASKS"}, false},
	{"a PMI launcher (mpiexec -pmi-port)", MPICH, "PMI_ID", nil, false},
	{"Cray's mpiexec", MPICH, "PALS_RANKID", []string{"PALS_NRANKS"}, false},
	{"Cray's aprun", MPICH, "ALPS_APP_PE", nil, false},
	{"a PMIx launcher", Either, "PMIX_RANK", []string{"SLURM_STEP_NUM_TASKS"}, false},
	{"srun", Either, "SLURM_PROCID", []string{"SLURM_STEP_NUM_TASKS"}, true},
}

// Launched finds the launcher in the environment.
func Launched() (Launcher, bool) {
	for _, l := range launchers {
		rank, err := strconv.Atoi(os.Getenv(l.rank))
		if err != nil {
			continue
		}
		found := Launcher{Name: l.name, Family: l.family, Rank: rank}
		for _, name := range l.sizes {
			if size, err := strconv.Atoi(os.Getenv(name)); err == nil && size > 0 {
				found.Size = size
				break
			}
		}
		if found.Size > 0 || !l.sized {
			return found, true
		}
	}
	return Launcher{}, false
}
