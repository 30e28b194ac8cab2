//go:build opencl

package opencl_test

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/queue"
)

func TestQueuesMoveLargePartsOfOneBufferAtOnce(t *testing.T) {
	const queues, n, rounds = 3, 1 << 19, 100
	dev := open(t)
	b, err := acc.Alloc[int32](dev, queues*n)
	must(t, err)
	var all sync.WaitGroup
	for i := range queues {
		all.Go(func() {
			q, part, host := queue.NonBlocking(dev), b.Slice(i*n, (i+1)*n), make([]int32, n)
			for round := range rounds {
				want := int32(round*queues + i)
				err := errors.Join(q.Enqueue(queue.Fill(part, want)), q.Enqueue(queue.Download(host, part)), q.Wait(t.Context()))
				if lo, hi := slices.Min(host), slices.Max(host); err != nil || lo != want || hi != want {
					t.Errorf("a part holds %d to %d, want %d; the error is %v", lo, hi, want, err)
					return
				}
			}
		})
	}
	all.Wait()
}
