//go:build large

package comm_test

import (
	"errors"
	"testing"

	"github.com/guanaco-hpc/guanaco/comm"
)

func TestMessageOverTwoGiBInProcess(t *testing.T) { inProcess(t, 2, check{"over 2 GiB", overTwoGiB}) }

// overTwoGiB touches few of the sender's pages.
func overTwoGiB(c *comm.Comm) (err error) {
	const stride = 1<<20 + 1
	data := make([]byte, 2049*stride+1)
	if c.Rank() == 0 {
		for i := 0; i < len(data); i += stride {
			data[i] = byte(1 + i%255)
		}
		return comm.StartSend(c, 1, 0, data).Wait()
	}
	r := comm.StartReceive(c, 0, 0, data)
	err = errors.Join(r.Wait(), same(r.Len(), len(data)))
	for i := 0; i < len(data) && err == nil; i += stride {
		err = same(data[i], byte(1+i%255))
	}
	return err
}
