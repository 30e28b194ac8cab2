package comm_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/comm"
)

// A check runs on every rank, with a communicator of its own, over every transport.
type check struct {
	name string
	run  func(c *comm.Comm) error
}

var conformance = []check{
	{"ranks know their places", places},
	{"messages of every size keep their order", orderAcrossSizes},
	{"receives may start in any order of tags", anyOrderOfTags},
	{"a message that does not fit fails its receive alone", misfits},
	{"bad arguments are refused", badArguments},
	{"tags stop at the bound, and do not grow", tagBound},
	{"reductions give every rank the same bits", reductions},
	{"reductions may be waited for in any order", reductionsOutOfOrder},
	{"broadcasts and gathers take any length", broadcastsAndGathers},
	{"all-to-all delivers sparse parts", allToAll},
	{"communicators keep their messages apart", communicatorsApart},
	{"views travel in place or staged", views},
	{"tasks send, receive and reduce", tasks},
	{"halos cross faces, edges and corners", halos},
}

func runChecks(c *comm.Comm, checks []check) error {
	for _, check := range checks {
		own, err := c.Dup()
		if err == nil {
			err = errors.Join(check.run(own), own.Close())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", check.name, err)
		}
	}
	return nil
}

func inProcess(t *testing.T, n int, checks ...check) {
	t.Helper()
	if err := comm.RunInProcess(t.Context(), n, func(_ context.Context, c *comm.Comm) error { return runChecks(c, checks) }); err != nil {
		t.Errorf("on %d ranks: %v", n, err)
	}
}

func TestConformanceInProcess(t *testing.T) {
	for _, n := range []int{1, 2, 3, 4, 7, 8} {
		inProcess(t, n, conformance...)
	}
	inProcess(t, 64, check{"reductions", reductions}, check{"all-to-all", allToAll}, check{"places", places})
	if err := runChecks(comm.Single(), conformance); err != nil {
		t.Error(err)
	}
}

func TestConformanceWithTheTagBoundForced(t *testing.T) {
	for bound, want := range map[string]int{"40000": 32767, "32767": 32767, "2": 2} {
		t.Setenv("GUANACO_MAX_TAG", bound)
		inProcess(t, 3, append(slices.Clip(conformance), check{"bound", func(c *comm.Comm) error { return same(c.MaxTag(), want) }})...)
	}
}

func ring(c *comm.Comm) (left, right int) {
	return (c.Rank() + c.Size() - 1) % c.Size(), (c.Rank() + 1) % c.Size()
}

// series returns n numbers that tell their seed and their places.
func series(seed, n int) []int32 {
	s := make([]int32, n)
	for i := range s {
		s[i] = int32(seed*1_000_003 + i)
	}
	return s
}

func same[T comparable](got, want T) error {
	if got != want {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	return nil
}

func equal[T comparable](got, want []T) error {
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return fmt.Errorf("element %d of %d is %v, want %v", i, len(got), got[i], want[i])
		}
	}
	return same(len(got), len(want))
}

func refused(err error, cause string) error {
	if err == nil || !strings.Contains(err.Error(), cause) {
		return fmt.Errorf("got the error %v, want one with %q", err, cause) //nolint:errorlint // It may be nil.
	}
	return nil
}

func places(c *comm.Comm) error {
	all, err := comm.AllGather(c, []int{c.Rank(), c.LocalRank(), c.LocalSize()})
	for rank, place := range all {
		want := []int{rank, rank, c.Size()}
		if !c.InProcess() && os.Getenv("MPIR_CVAR_NOLOCAL") == "1" { // MPICH then takes each rank for a host
			want = []int{rank, 0, 1}
		}
		err = errors.Join(err, equal(place, want))
	}
	return errors.Join(err, same(len(all), c.Size()), same(c.Host() == "", false))
}

// lengths lie on both sides of the size at which a message leaves its envelope.
var lengths = []int{0, 1, 4097, 3, 4096, 100_000, 4095, 0, 5000, 1000}

func orderAcrossSizes(c *comm.Comm) (err error) {
	left, right := ring(c)
	for _, sendFirst := range []bool{true, false} {
		var sends, receives []*comm.Request
		var got [][]int32
		start := []func(){
			func() {
				for range 4 * len(lengths) {
					got = append(got, make([]int32, 100_001))
					receives = append(receives, comm.StartReceive(c, left, 1, got[len(got)-1]))
				}
			},
			func() {
				for i := range 4 * len(lengths) {
					sends = append(sends, comm.StartSend(c, right, 1, series(c.Rank()+i, lengths[i%len(lengths)])))
				}
			},
		}
		if sendFirst {
			slices.Reverse(start)
		}
		start[0]()
		err = errors.Join(err, comm.Barrier(c))
		start[1]()
		err = errors.Join(err, comm.WaitAll(sends...), comm.WaitAll(receives...))
		for i, r := range receives {
			err = errors.Join(err, equal(got[i][:r.Len()+1], append(series(left+i, lengths[i%len(lengths)]), 0)))
		}
	}
	return err
}

func anyOrderOfTags(c *comm.Comm) (err error) {
	left, right := ring(c)
	var sends []*comm.Request
	for tag := range 3 {
		sends = append(sends, comm.StartSend(c, right, tag, series(tag, 20_000+tag)))
	}
	for _, tag := range []int{2, 0, 1} {
		got, failure := comm.Receive[int32](c, left, tag)
		err = errors.Join(err, failure, equal(got, series(tag, 20_000+tag)))
	}
	return errors.Join(err, comm.WaitAll(sends...))
}

func misfits(c *comm.Comm) (err error) {
	left, right := ring(c)
	for _, n := range []int{9, 50_001} {
		sends := []*comm.Request{comm.StartSend(c, right, 0, series(1, n)), comm.StartSend(c, right, 0, series(2, n)), comm.StartSend(c, right, 0, series(3, n))}
		got := make([]int32, n)
		err = errors.Join(err,
			refused(comm.StartReceive(c, left, 0, got[:n-1]).Wait(), "does not fit"), equal(got, make([]int32, n)),
			refused(comm.StartReceive(c, left, 0, make([]int64, n)).Wait(), "no whole number"),
			comm.StartReceive(c, left, 0, got).Wait(), equal(got, series(3, n)), comm.WaitAll(sends...))
	}
	return err
}

func badArguments(c *comm.Comm) error {
	closed, err := c.Dup()
	if err != nil {
		return err
	}
	_, badRoot := comm.Broadcast(c, -1, []int{1})
	_, badParts := comm.AllToAll(c, make([][]int, c.Size()+1))
	return errors.Join(
		refused(comm.StartSend(c, c.Size(), 0, []int{1}).Wait(), "no rank"), refused(badRoot, "no rank"), refused(badParts, "parts"),
		refused(comm.StartSend(c, 0, 0, []struct{ Names [2]string }{}).Wait(), "pointers"),
		refused(comm.StartReceive(c, 0, 0, []struct{}{}).Wait(), "no size"),
		refused(comm.AllReduce(c, 7, []int{1}), "no operation"),
		closed.Close(), same(comm.Barrier(closed), comm.ErrClosed), comm.Barrier(c))
}

// tagBound has more collectives under way, and more in all, than a low bound has tags.
func tagBound(c *comm.Comm) error {
	left, right := ring(c)
	send := comm.StartSend(c, right, c.MaxTag(), series(5, 30_000))
	got, err := comm.Receive[int32](c, left, c.MaxTag())
	sums, requests := make([][]int32, 20), make([]*comm.Request, 20)
	for i := range sums {
		sums[i] = series(i, 5000)
		requests[i] = comm.StartAllReduce(c, comm.Max, sums[i])
	}
	for i, r := range requests {
		err = errors.Join(err, r.Wait(), equal(sums[i], series(i, 5000)))
	}
	return errors.Join(err, send.Wait(), equal(got, series(5, 30_000)),
		refused(comm.StartSend(c, right, c.MaxTag()+1, got).Wait(), "tag"), refused(comm.StartReceive(c, left, -1, got).Wait(), "tag"))
}

func reductions(c *comm.Comm) error {
	n, rank := c.Size(), c.Rank()
	sum, least, most := []int{rank + 1, -1}, []float32{float32(rank), -float32(rank)}, []uint8{uint8(rank)}
	// The order of these additions shows in the last bits, and that of two NaNs in the first.
	terms := func(rank int) []float64 {
		random := rand.New(rand.NewPCG(1, uint64(rank)))
		values := make([]float64, 3000)
		for i := range values {
			values[i] = random.NormFloat64() * math.Exp(5*random.NormFloat64())
		}
		values[0] = math.Float64frombits(math.Float64bits(math.NaN()) + uint64(rank))
		return values
	}
	rough := terms(rank)
	err := errors.Join(comm.AllReduce(c, comm.Sum, sum), comm.AllReduce(c, comm.Min, least), comm.AllReduce(c, comm.Max, most), comm.AllReduce(c, comm.Sum, rough))
	bits := make([]uint64, len(rough))
	for i, x := range rough {
		bits[i] = math.Float64bits(x)
	}
	rootBits, failure := comm.Broadcast(c, 0, bits)
	if rank == 0 {
		var want, scale float64
		for other := range n {
			x := terms(other)[2999]
			want, scale = want+x, scale+math.Abs(x)
		}
		err = errors.Join(err, same(math.Abs(rough[2999]-want) <= 1e-14*scale, true), same(math.IsNaN(rough[0]), true))
	}
	return errors.Join(err, failure, equal(bits, rootBits),
		equal(sum, []int{n * (n + 1) / 2, -n}), equal(least, []float32{0, float32(1 - n)}), equal(most, []uint8{uint8(n - 1)}))
}

func reductionsOutOfOrder(c *comm.Comm) (err error) {
	values, requests := make([][]int, 5), make([]*comm.Request, 5)
	for i := range values {
		values[i] = slices.Repeat([]int{i}, 1+1000*i)
		requests[i] = comm.StartAllReduce(c, comm.Sum, values[i])
	}
	for j := range values {
		i := (c.Rank() + 4*j) % 5
		err = errors.Join(err, requests[i].Wait(), equal(values[i], slices.Repeat([]int{i * c.Size()}, 1+1000*i)))
	}
	return err
}

func broadcastsAndGathers(c *comm.Comm) (err error) {
	part := func(rank int) []int32 { return series(rank, lengths[rank%len(lengths)]) }
	for root := range c.Size() {
		got, failure := comm.Broadcast(c, root, part(c.Rank()))
		err = errors.Join(err, failure, equal(got, part(root)))
		parts, failure := comm.Gather(c, root, part(c.Rank()))
		err = errors.Join(err, failure, same(len(parts) == c.Size(), c.Rank() == root))
		for rank, got := range parts {
			err = errors.Join(err, equal(got, part(rank)))
		}
	}
	parts, failure := comm.AllGather(c, part(c.Rank()))
	for rank := range parts {
		err = errors.Join(err, equal(parts[rank], part(rank)))
	}
	return errors.Join(err, failure, same(len(parts), c.Size()))
}

func allToAll(c *comm.Comm) (err error) {
	for round := range 4 {
		part := func(from, to int) []int32 {
			if random := rand.New(rand.NewPCG(uint64(round), uint64(from*1000+to))); random.IntN(c.Size()) < round {
				return series(from-to, random.IntN(9000))
			}
			return nil
		}
		parts := make([][]int32, c.Size())
		for to := range parts {
			parts[to] = part(c.Rank(), to)
		}
		got, failure := comm.AllToAll(c, parts)
		if failure != nil {
			return failure
		}
		for from := range c.Size() {
			err = errors.Join(err, equal(got[from], part(from, c.Rank())))
		}
	}
	return err
}

func communicatorsApart(c *comm.Comm) error {
	other, err := c.Dup()
	if err != nil {
		return err
	}
	left, right := ring(c)
	sends := []*comm.Request{comm.StartSend(c, right, 0, series(1, 9000)), comm.StartSend(other, right, 0, series(2, 9000))}
	second, err2 := comm.Receive[int32](other, left, 0)
	first, err1 := comm.Receive[int32](c, left, 0)
	return errors.Join(err1, err2, equal(first, series(1, 9000)), equal(second, series(2, 9000)), comm.WaitAll(sends...))
}
