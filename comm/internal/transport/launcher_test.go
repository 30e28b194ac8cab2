package transport

import (
	"strings"
	"testing"
)

func TestLauncherIsFoundFromItsVariables(t *testing.T) {
	const step = "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 "
	for variables, want := range map[string]struct {
		family     Family
		rank, size int
		ok         bool
	}{
		"":                                 {},
		"SLURM_PROCID=0 SLURM_NTASKS=8":    {}, // a batch script, outside srun
		"PMI_RANK=0 PMI_SIZE=1":            {},
		step:                               {Either, 1, 2, true},
		step + "PMIX_RANK=1":               {Either, 1, 2, true},
		step + "PMI_RANK=1 PMI_SIZE=2":     {Either, 1, 2, true},
		"PMIX_RANK=3":                      {Either, 3, 0, true},
		"PALS_RANKID=3 PALS_NRANKS=4":      {MPICH, 3, 4, true},
		"PMI_ID=3 PMI_PORT=localhost:1234": {MPICH, 3, 0, true},
		step + "PMI_RANK=5 PMI_SIZE=8 MPI_LOCALNRANKS=4":                   {MPICH, 5, 8, true},
		step + "OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8 PMIX_RANK=5": {OpenMPI, 5, 8, true},
	} {
		t.Run(variables, func(t *testing.T) {
			for _, l := range launchers {
				t.Setenv(l.rank, "")
			}
			for variable := range strings.FieldsSeq(variables) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			if l, ok := Launched(); ok != want.ok || ok && (l.Family != want.family || l.Rank != want.rank || l.Size != want.size) {
				t.Errorf("got %+v, %t; want %+v", l, ok, want)
			}
		})
	}
}
