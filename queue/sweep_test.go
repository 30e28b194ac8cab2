package queue_test

import (
	"errors"
	"io"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/backendtest/faulty"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// everyKindOfTask uses two queues of dev and a buffer of peer, and checks its result.
func everyKindOfTask(t *testing.T, dev, peer *acc.Device, newQueue opener) (err error) {
	var undo []func() error
	defer func() {
		for _, f := range undo {
			err = errors.Join(err, f())
		}
	}()
	first, second := newQueue(dev, queue.WithOutput(io.Discard)), newQueue(dev)
	undo = append(undo, first.Close, second.Close)
	x, err := acc.Alloc[int32](dev, 4)
	if undo = append(undo, x.Free); err != nil {
		return err
	}
	far := alloc(t, peer, 4)
	undo = append(undo, far.Free)
	for range 2 { // the second is the first's memory again, which must be cleared
		scratch, err := queue.Alloc[int32](first, 4)
		if err != nil {
			return err
		}
		enqueue(first, queue.Fill2(kernel.NewView2(scratch.View(), kernel.Index2{X: 1, Y: 2}, 2), 5), queue.Copy(x, scratch))
		must(t, scratch.Free())
	}
	var g queue.Graph
	g.Add(queue.Upload(x.Slice(1, 2), []int32{1}))
	g.Add(queue.Blocks(2, bump{x.View(), 3}))
	var ready queue.Event
	got, host := make([]int32, 4), []int32{0}
	enqueue(first, g.Task(), queue.Over(1, talk{host, 0}), queue.Record(&ready))
	enqueue(second, queue.Await(&ready), queue.Copy(far, x), queue.Zero(x), queue.Copy(x, far), do(func() {}), queue.Download(got, x))
	if err := errors.Join(first.Wait(t.Context()), second.Wait(t.Context())); err != nil {
		return err
	}
	same(t, got, []int32{5, 1, 5, 2})
	same(t, host, []int32{1})
	return nil
}

func TestEachCallOfABackendMayFail(t *testing.T) {
	for name, device := range map[string]func() backend.Device{
		"pool": func() backend.Device { return faulty.Open(t, "pool") },
		"fake": func() backend.Device { return &fake{} },
	} {
		for kind, newQueue := range kinds {
			t.Run(name+"/"+kind, func(t *testing.T) {
				peer := open(t, "fake")
				failed := faulty.Sweep(t, device(), func(dev *acc.Device) error { return everyKindOfTask(t, dev, peer, newQueue) })
				if t.Logf("%d calls were failed", failed); failed < 20 || peer.Usage().Live != 0 {
					t.Errorf("the peer holds %d bytes", peer.Usage().Live)
				}
			})
		}
	}
}
