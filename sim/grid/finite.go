package grid

import (
	"math"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// NotFinite waits for the device and returns the smallest box that holds every
// cell, of any rank, in which one of n parts, from first, is NaN or infinite. They are whole vectors.
func (s *Store[T]) NotFinite(first, n int) (box Box, found bool, err error) {
	if s.reach.Len() == 0 {
		s.reach = device.Alloc[int32](s.runner, s.name+", cells that are not finite", 6)
	}
	s.runner.Enqueue(queue.Fill(acc.Part[int32](s.reach), 0))
	for part := first; part < first+n; part += 3 {
		s.runner.Enqueue(queue.Over(s.cells.Count(), findNotFinite[T]{s.From(part), s.cells, s.reach}))
	}
	reach := device.Download(s.runner, s.reach)
	if s.runner.Wait() == nil {
		device.ReduceAll(s.runner, comm.Max, reach)
	}
	if err := s.runner.Wait(); err != nil || reach[0] == 0 {
		return Box{}, false, err
	}
	for axis := range 3 {
		box.Hi[axis], box.Lo[axis] = int(reach[axis]), math.MaxInt32-int(reach[3+axis])
	}
	return box, true, nil
}

// findNotFinite looks at the three parts of a vector.
type findNotFinite[T kernel.Float] struct {
	Array Array[T]
	Box   Box
	// Reach gets the box's Hi, and then how far its Lo is below MaxInt32.
	Reach kernel.View[int32]
}

func (k findNotFinite[T]) Run(b kernel.Block) {
	data, reach := k.Array.Data.In(b), k.Reach.In(b)
	for at := range b.Elements3(k.Box.Bounds()) {
		var zero T
		for part := range 3 {
			zero += 0 * data[k.Array.Index(part, Cell(at))]
		}
		if zero != 0 {
			for axis, i := range Cell(at) {
				kernel.AtomicMax(&reach[axis], int32(i+1))
				kernel.AtomicMax(&reach[3+axis], math.MaxInt32-int32(i))
			}
		}
	}
}
