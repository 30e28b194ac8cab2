package comm_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/guanaco-hpc/guanaco/comm"
)

// stall leaves a rank in a call that only a failure can end, and says if anything else does.
func stall(ctx context.Context, c *comm.Comm) error {
	_, right := ring(c)
	large := make([]int64, 100_000)
	var err error
	switch c.Rank() % 3 {
	case 0:
		err = comm.AllReduce(c, comm.Sum, large)
	case 1:
		// A rank that fails may drop the message, which ends the send.
		err = cmp.Or(comm.StartSend(c, right, 0, large).Wait(), comm.StartReceive(c, right, 1, large).Wait())
	default:
		err = comm.StartReceive(c, right, 1, large).Wait()
	}
	<-ctx.Done()
	return errors.Join(same(err, c.Err()), same(comm.Barrier(c), c.Err()))
}

func TestFailureOfOneRankEndsAllWithOneErrorThatNamesIt(t *testing.T) {
	for want, fail := range map[string]func(*comm.Comm) error{
		"rank 4: EOF":                  func(*comm.Comm) error { return io.EOF },
		"rank 4: panic: boom":          func(*comm.Comm) error { panic("boom") },
		"rank 4: its goroutine exited": func(*comm.Comm) error { runtime.Goexit(); return nil },
		"rank 4: unexpected EOF":       func(c *comm.Comm) error { c.Abort(io.ErrUnexpectedEOF); return nil },
	} {
		var started atomic.Int32
		err := comm.Run(t.Context(), 7, func(ctx context.Context, c *comm.Comm) error {
			if started.Add(1); c.Rank() == 4 {
				for started.Load() < 7 {
					runtime.Gosched()
				}
				return fail(c)
			}
			if err := stall(ctx, c); err != nil {
				t.Errorf("rank %d: %v", c.Rank(), err)
			}
			return errors.New("a consequence")
		})
		if first, ok := errors.AsType[*comm.RankError](err); !ok || first.Rank != 4 || refused(err, want) != nil {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestEndOfTheContextEndsAllRanks(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := comm.Run(ctx, 3, func(ctx context.Context, c *comm.Comm) error {
		if c.Rank() == 2 {
			cancel()
		}
		return stall(ctx, c)
	})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestWaitingForARankThatHasReturnedIsAnError(t *testing.T) {
	for name, wait := range map[string]func(c *comm.Comm) error{
		"barrier": comm.Barrier,
		"receive": func(c *comm.Comm) error { return comm.StartReceive(c, 1, 0, []int{0}).Wait() },
		"send, then receive": func(c *comm.Comm) error {
			return errors.Join(comm.StartSend(c, 1, 0, make([]int, 10_000)).Wait(), comm.StartReceive(c, 1, 0, []int{0}).Wait())
		},
	} {
		err := comm.Run(t.Context(), 2, func(_ context.Context, c *comm.Comm) error {
			if c.Rank() == 1 {
				return nil
			}
			return wait(c)
		})
		if err := refused(err, "rank 1 has returned"); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestUnequalReductionsAreAnError(t *testing.T) {
	err := comm.Run(t.Context(), 3, func(_ context.Context, c *comm.Comm) error {
		return comm.AllReduce(c, comm.Sum, make([]int, 1+c.Rank()/2))
	})
	if err := refused(err, "reduces 8 bytes and rank 2 reduces 16"); err != nil {
		t.Error(err)
	}
}

func TestRunRefusesWhatItCannotStart(t *testing.T) {
	nothing := func(context.Context, *comm.Comm) error { return nil }
	errs := []error{refused(comm.Run(t.Context(), -1, nothing), "1 to 1024"), refused(comm.Run(t.Context(), 1e9, nothing), "1 to 1024")}
	t.Setenv("GUANACO_MAX_TAG", "many")
	if err := errors.Join(append(errs, refused(comm.Run(t.Context(), 1, nothing), "GUANACO_MAX_TAG"))...); err != nil {
		t.Error(err)
	}
}

func BenchmarkExchange(b *testing.B) {
	b.ReportAllocs()
	err := comm.Run(b.Context(), 2, func(_ context.Context, c *comm.Comm) (err error) {
		out, in := make([]float32, 1024), make([]float32, 1024)
		for i := 0; i < b.N && err == nil; i++ {
			err = comm.WaitAll(comm.StartReceive(c, 1-c.Rank(), 0, in), comm.StartSend(c, 1-c.Rank(), 0, out))
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
}
