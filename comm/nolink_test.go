//go:build !mpi

package comm_test

import (
	"context"
	"testing"

	"github.com/guanaco-hpc/guanaco/comm"
)

func TestLauncherWithoutTheTransportSaysWhatToImport(t *testing.T) {
	t.Setenv("PMI_RANK", "1")
	t.Setenv("PMI_SIZE", "2")
	err := comm.Run(t.Context(), 0, func(context.Context, *comm.Comm) error { return nil })
	if err := refused(err, `import _ "github.com/guanaco-hpc/guanaco/comm/mpi"`); err != nil {
		t.Error(err)
	}
}
