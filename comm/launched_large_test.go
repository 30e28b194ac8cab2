//go:build mpi && large

package comm_test

import (
	"testing"

	"github.com/guanaco-hpc/guanaco/internal/mpitest"
)

func init() { programs["large"] = checking([]check{{"over 2 GiB", overTwoGiB}}) }

func TestMPIMessageOverTwoGiB(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, m mpitest.MPI) { pass(t, m, 2, "large") })
}
