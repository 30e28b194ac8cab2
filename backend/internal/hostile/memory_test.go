//go:build unix

package hostile

import (
	"errors"
	"math/big"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// paint stores to every element of a box, and to one of the caller's choice.
type paint struct {
	Box kernel.View3[int32]
	At  kernel.Index3
}

func (k paint) Run(b kernel.Block) {
	box := k.Box.In(b)
	for p := range b.Elements3(kernel.Index3{}, box.Size()) {
		box.Set(p.X, p.Y, p.Z, -1)
	}
	box.Set(k.At.X, k.At.Y, k.At.Z, -1)
}

// succeeds reports whether f returns, rather than panics.
func succeeds(f func()) (ok bool) {
	defer func() { ok = recover() == nil }()
	f()
	return
}

// reachOf returns the index of the last element of a box, in exact arithmetic.
func reachOf(l kernel.Layout) *big.Int {
	times := func(count, pitch int) *big.Int {
		return new(big.Int).Mul(big.NewInt(int64(count-1)), big.NewInt(int64(pitch)))
	}
	sum := times(l.Size.X, 1)
	return sum.Add(sum, times(l.Size.Y, l.RowPitch)).Add(sum, times(l.Size.Z, l.PlanePitch))
}

func TestNoViewOrCopyReachesPastItsBuffer(t *testing.T) {
	r, f, boxes := rand.New(rand.NewPCG(3, 4)), newFence(t), 0
	number := func(small int) int {
		if r.IntN(5) == 0 {
			return edges[r.IntN(len(edges))]
		}
		return r.IntN(small)
	}
	corner := func() kernel.Index3 { return kernel.Index3{X: number(4), Y: number(3), Z: number(3)} }
	for _, q := range append(engines(t), oracle(t)) {
		for range 5000 {
			within(t, f, length, r.IntN(2) == 0, func(x []int32) {
				buffer, err := acc.WrapSlice(q.Device(), x)
				must(t, err)
				defer func() { must(t, buffer.Free()) }()
				first, l := number(8), kernel.Layout{Size: corner(), RowPitch: number(8), PlanePitch: number(30)}
				var box kernel.View3[int32]
				if !succeeds(func() { box = kernel.NewView3(buffer.View().Slice(first, length), l) }) {
					return
				}
				if l.Len() > 0 {
					if boxes++; first < 0 || reachOf(l).Cmp(big.NewInt(int64(length-first))) >= 0 {
						t.Fatalf("%+v from %d on is taken to fit in %d elements", l, first, length)
					}
				}
				succeeds(func() { box = box.Sub(corner(), box.Size()) })
				useBox(t, q, box, corner())
			})
		}
	}
	if boxes < 100 {
		t.Errorf("only %d boxes had elements", boxes)
	}
}

// useBox reaches a box by kernel, fill and copies.
func useBox(t *testing.T, q *queue.Queue, box kernel.View3[int32], at kernel.Index3) {
	size := box.Size()
	inside := min(at.X, at.Y, at.Z) >= 0 && at.X < size.X && at.Y < size.Y && at.Z < size.Z
	if err := launch(q, 2, paint{box, at}); (err == nil) != inside {
		t.Fatalf("storing at %v in %+v: %v", at, box.Layout(), err)
	}
	flat := make([]int32, size.X*size.Y*size.Z)
	host := kernel.NewSlice3(flat, kernel.Dense(size.X, size.Y, size.Z))
	must(t, errors.Join(q.Enqueue(queue.Upload3(box, host)), q.Enqueue(queue.Fill3(box, 7)), q.Enqueue(queue.Download3(host, box))))
	if slices.ContainsFunc(flat, func(v int32) bool { return v != 7 }) {
		t.Fatalf("%+v holds %v", box.Layout(), flat)
	}
}

func TestViewCannotBeGivenLargerElements(t *testing.T) {
	for _, pair := range [][2]any{
		{kernel.View[int8]{}, kernel.View[int64]{}}, {kernel.View[int8]{}, acc.Part[int64]{}}, {&acc.Buffer[int8]{}, &acc.Buffer[int64]{}},
	} {
		if reflect.TypeOf(pair[0]).ConvertibleTo(reflect.TypeOf(pair[1])) {
			t.Errorf("%T converts to %T", pair[0], pair[1])
		}
	}
}

func TestFreedOrBorrowedMemoryReachesNoKernel(t *testing.T) {
	const n = 1 << 16 // enough for pages of its own, which Free unmaps
	for _, q := range append(engines(t), oracle(t)) {
		buffer, err := acc.Alloc3[int32](q.Device(), n, 1, 1)
		must(t, err)
		memory, err := buffer.Flat().Memory()
		must(t, err)
		if _, err := acc.Wrap[int32](q.Device(), memory, n); err == nil {
			t.Error("two buffers own one memory")
		}
		task := queue.Blocks(1, paint{Box: buffer.View()})
		must(t, q.Enqueue(task))
		must(t, buffer.Free())
		if _, err := acc.Wrap[int32](q.Device(), memory, n); err == nil {
			t.Error("freed memory has become a buffer")
		}
		for _, task := range []queue.Task{task, queue.Blocks(1, paint{Box: buffer.View()}), queue.Fill3(buffer.View(), 1)} {
			if err := errors.Join(q.Enqueue(task), q.Wait(t.Context())); !errors.Is(err, acc.ErrFreed) {
				t.Errorf("%v: the error is %v", task, err)
			}
		}
	}
}
