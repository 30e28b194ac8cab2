package comm_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/backendtest/faulty"
	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// A card is a device whose memory only copies can reach. It runs no kernels.
type (
	card       struct{ backend.Device }
	cardMemory []byte
	cardStream struct{ backend.Stream }
)

func (card) Properties() backend.Properties {
	return backend.Properties{Backend: "card", Kind: acc.GPU}
}
func (card) Alloc(size int) (backend.Memory, error) { return make(cardMemory, size), nil }
func (card) NewStream() (backend.Stream, error)     { return cardStream{}, nil }
func (card) Close() error                           { return nil }
func (cardMemory) Host() unsafe.Pointer             { return nil }
func (cardMemory) Free() error                      { return nil }
func (cardStream) Sync() error                      { return nil }
func (cardStream) Close() error                     { return nil }

func (cardStream) Upload(dst backend.Memory, offset int, src []byte) error {
	copy(dst.(cardMemory)[offset:], src)
	return nil
}

func (cardStream) Download(dst []byte, src backend.Memory, offset int) error {
	copy(dst, src.(cardMemory)[offset:])
	return nil
}

// A station is a rank's queue and port. It collects errors, so that checks read straight.
type station struct {
	*comm.Port
	q   *queue.Queue
	err error
}

func (s *station) note(errs ...error) { s.err = errors.Join(append(errs, s.err)...) }

// put enqueues an upload, so what reads the buffer must keep the queue's order.
func (s *station) put(data []int32) *acc.Buffer[int32] {
	b, err := acc.Alloc[int32](s.q.Device(), len(data))
	s.note(err, s.q.Enqueue(queue.Upload(b, data)))
	return b
}

func (s *station) holds(b *acc.Buffer[int32], want []int32) {
	got := make([]int32, b.Len())
	s.note(s.q.Enqueue(queue.Download(got, b)), s.q.Wait(context.Background()), equal(got, want))
}

func onDevice(c *comm.Comm, dev *acc.Device, f func(s *station)) error {
	q := queue.NonBlocking(dev)
	s := &station{Port: comm.NewPort(c, q), q: q}
	f(s)
	return errors.Join(s.err, s.Close(), dev.Close())
}

func onDefault(c *comm.Comm, f func(s *station)) error {
	dev, err := acc.Open("", 0, acc.Config{Workers: 1})
	if err != nil {
		return err
	}
	return onDevice(c, dev, f)
}

func onBoth(c *comm.Comm, f func(s *station)) error {
	return errors.Join(onDefault(c, f), onDevice(c, acc.Adopt(card{}, acc.Config{}), f))
}

func views(c *comm.Comm) error {
	left, right := ring(c)
	return onBoth(c, func(s *station) {
		for _, n := range lengths {
			src, dst := s.put(series(c.Rank(), n+2)), s.put(make([]int32, n+5))
			r := comm.StartReceiveView(s.Port, left, 0, dst.View().Slice(1, n+4))
			send := comm.StartSendView(s.Port, right, 0, src.View().Slice(2, n+2))
			s.note(src.Free(), comm.WaitAll(r, send, r), same(r.Len(), n))
			s.holds(dst, slices.Concat([]int32{0}, series(left, n+2)[2:], make([]int32, 4)))

			// One end may be the host's.
			send = comm.StartSend(c, right, 1, series(7, n+5))
			s.note(comm.StartReceiveView(s.Port, left, 1, dst.View()).Wait(), send.Wait())
			send = comm.StartSendView(s.Port, right, 1, dst.View())
			got, err := comm.Receive[int32](c, left, 1)
			s.note(err, send.Wait(), equal(got, series(7, n+5)))
		}
	})
}

func tasks(c *comm.Comm) error {
	left, right := ring(c)
	return onBoth(c, func(s *station) {
		for _, n := range []int{0, 3, 30_000} {
			b := s.put(series(c.Rank(), n))
			s.note(s.q.Enqueue(comm.SendTask(s.Port, right, 0, b)), s.q.Enqueue(comm.ReceiveTask(s.Port, left, 0, b)))
			s.holds(b, series(left, n))
			s.note(s.q.Enqueue(comm.AllReduceTask(s.Port, comm.Max, b)))
			s.holds(b, series(c.Size()-1, n))
		}
		b := s.put(series(0, 4))
		_ = s.q.Enqueue(comm.SendTask(s.Port, right, 0, b.Slice(0, 3)))
		_ = s.q.Enqueue(comm.ReceiveTask(s.Port, left, 0, b))
		s.note(refused(s.q.Wait(context.Background()), "sent 3 elements, where 4 are expected"))
	})
}

// halos gives each cell its place in the whole field, which parts of unequal sizes make up.
func halos(c *comm.Comm) error {
	ranks := [3]int{1, 1, 1}
	for axis, left := 0, c.Size(); left > 1; axis++ {
		factor := 2
		for left%factor != 0 {
			factor++
		}
		ranks[axis%3] *= factor
		left /= factor
	}
	at := [3]int{c.Rank() % ranks[0], c.Rank() / ranks[0] % ranks[1], c.Rank() / ranks[0] / ranks[1]}
	edge := func(part int) int { return 3*part + part*(part-1)/2 }
	return onDefault(c, func(s *station) {
		for _, l := range []comm.HaloLayout{
			{Ranks: ranks, Width: [3]int{1, 2, 3}, Periodic: [3]bool{true, true, true}},
			{Ranks: ranks, Width: [3]int{2, 1, 0}, Periodic: [3]bool{false, true, true}},
		} {
			var size [3]int
			for axis := range size {
				size[axis] = edge(at[axis]+1) - edge(at[axis]) + 2*l.Width[axis]
			}
			own, want := make([]int32, size[0]*size[1]*size[2]), make([]int32, size[0]*size[1]*size[2])
			for i := range own {
				place, inside, exists := 1, true, true
				for axis, local := range [3]int{i % size[0], i / size[0] % size[1], i / size[0] / size[1]} {
					global, all := edge(at[axis])+local-l.Width[axis], edge(ranks[axis])
					inside = inside && local >= l.Width[axis] && local < size[axis]-l.Width[axis]
					exists = exists && (l.Periodic[axis] || global >= 0 && global < all)
					place = 100*place + (global+all)%all
				}
				if exists {
					want[i] = int32(place)
				}
				if inside {
					own[i] = int32(place)
				}
			}
			b := s.put(own)
			field := kernel.NewView3(b.View(), kernel.Dense(size[0], size[1], size[2]))
			h, err := comm.NewHalo[int32](s.Port, 2, l, field.Size())
			if s.note(err); err == nil {
				s.note(h.Start(field), refused(h.Start(field), "before the last"), h.Wait(), h.Close(), same(h.Start(field), comm.ErrClosed))
				s.holds(b, want)
			}
		}
	})
}

func TestPortRefusesMemoryThatIsNotItsDevicesAndPassesOnItsQueuesFailure(t *testing.T) {
	c := comm.Single()
	err := onDefault(c, func(s *station) {
		other := acc.Adopt(card{}, acc.Config{})
		foreign, err := acc.Alloc[int32](other, 1)
		freed, good := s.put(series(0, 1)), s.put(series(0, 1))
		s.note(err, freed.Free(), same(errors.Is(comm.StartSendView(s.Port, 0, 0, freed.View()).Wait(), acc.ErrFreed), true),
			same(errors.Is(comm.StartSendView(s.Port, 0, 0, foreign.View()).Wait(), acc.ErrWrongDevice), true), other.Close())
		_ = s.q.Enqueue(queue.Func(func(context.Context) error { return errors.New("packing failed") }))
		s.note(refused(comm.StartSendView(s.Port, 0, 0, good.View()).Wait(), "packing failed"))
		_, narrow := comm.NewHalo[int32](s.Port, 0, comm.HaloLayout{Width: [3]int{2}}, kernel.Index3{X: 5, Y: 1, Z: 1})
		_, tooMany := comm.NewHalo[int32](s.Port, 0, comm.HaloLayout{Ranks: [3]int{2}}, kernel.Index3{X: 5, Y: 1, Z: 1})
		s.note(refused(narrow, "cannot hold"), refused(tooMany, "there are 1 ranks"))
	})
	if err != nil {
		t.Error(err)
	}
}

func TestHaloTakesStructsInAPartOfALargerField(t *testing.T) {
	type cell = kernel.Index2
	a, b, none := cell{X: 1, Y: 2}, cell{X: 3, Y: 4}, cell{}
	err := onDefault(comm.Single(), func(s *station) {
		cells := []cell{none, none, a, b, none, none, none, none, b, a, none, none}
		buffer, err := acc.Alloc[cell](s.q.Device(), len(cells))
		field := kernel.NewView3(buffer.View(), kernel.Dense(6, 2, 1)).Sub(kernel.Index3{X: 1}, kernel.Index3{X: 5, Y: 2, Z: 1})
		h, failure := comm.NewHalo[cell](s.Port, 0, comm.HaloLayout{Width: [3]int{1}, Periodic: [3]bool{true}}, field.Size())
		if s.note(err, failure); s.err == nil {
			s.note(s.q.Enqueue(queue.Upload(buffer, cells)), h.Start(field), h.Wait(), s.q.Enqueue(queue.Download(cells, buffer)), s.q.Wait(t.Context()))
			s.note(equal(cells, []cell{none, b, a, b, a, none, none, a, b, a, b, none}), h.Close(), h.Close())
		}
	})
	if err != nil {
		t.Error(err)
	}
}

func TestHaloRefusesANeighbourOfAnotherSize(t *testing.T) {
	err := comm.Run(t.Context(), 2, func(_ context.Context, c *comm.Comm) error {
		return onDefault(c, func(s *station) {
			field := kernel.NewView3(s.put(series(0, 6)).View(), kernel.Dense(3, 1+c.Rank(), 1))
			h, err := comm.NewHalo[int32](s.Port, 0, comm.HaloLayout{Ranks: [3]int{2}, Width: [3]int{1}}, field.Size())
			if s.note(err); err == nil {
				s.note(h.Start(field), refused(h.Wait(), [2]string{"does not fit", "sent 1 elements, where 2"}[c.Rank()]))
			}
		})
	})
	if err != nil {
		t.Error(err)
	}
}

func TestHaloSurvivesEachFailureOfItsDevice(t *testing.T) {
	faulty.Sweep(t, faulty.Open(t, "pool"), func(dev *acc.Device) (err error) {
		q := queue.NonBlocking(dev)
		p := comm.NewPort(comm.Single(), q)
		defer func() { err = errors.Join(err, q.Close(), p.Close()) }()
		b, err := acc.Alloc3[int32](dev, 4, 1, 1)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, b.Free()) }()
		h, err := comm.NewHalo[int32](p, 0, comm.HaloLayout{Width: [3]int{1}, Periodic: [3]bool{true}}, b.View().Size())
		if err != nil {
			return err
		}
		return errors.Join(h.Start(b.View()), h.Wait(), h.Close())
	})
}

func TestSmallExchangeAllocatesOnlyItsRequests(t *testing.T) {
	c := comm.Single()
	err := onDefault(c, func(s *station) {
		src, dst, host := s.put(series(0, 100)).View(), s.put(series(0, 100)).View(), series(0, 100)
		s.note(same(testing.AllocsPerRun(100, func() {
			_ = comm.WaitAll(comm.StartSend(c, 0, 0, host), comm.StartReceive(c, 0, 0, host))
		}), 2))
		s.note(same(testing.AllocsPerRun(100, func() {
			_ = comm.WaitAll(comm.StartSendView(s.Port, 0, 0, src), comm.StartReceiveView(s.Port, 0, 0, dst))
		}), 4))
	})
	if err != nil {
		t.Error(err)
	}
}
