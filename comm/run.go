package comm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/guanaco-hpc/guanaco/comm/internal/transport"
	"github.com/guanaco-hpc/guanaco/queue"
)

const (
	// portableTag is the largest tag that every MPI must take.
	portableTag = 32767
	// maxInProcess bounds the ranks of one process, each of which keeps a list for every other.
	maxInProcess = 1024
)

// A RankError is the first failure of a run of several ranks.
type RankError struct {
	Rank int
	// Err is what the rank returned, or a *queue.PanicError. From another
	// process only its text arrives.
	Err error
}

func (e *RankError) Error() string { return fmt.Sprintf("rank %d: %v", e.Rank, e.Err) }
func (e *RankError) Unwrap() error { return e.Err }

// Launched reports whether an MPI launcher started this process as one of
// several, and how many. The size is 0 for the few launchers that do not tell.
func Launched() (size int, ok bool) {
	l, ok := transport.Launched()
	if !ok {
		return 0, false
	}
	return l.Size, true
}

// Run calls f for each rank. Under a launcher it calls f once, as this
// process's rank; n must then be 0 or the launcher's size, and a process can
// call Run only once. Otherwise it is [RunInProcess].
//
// An error or a panic on one rank, or the end of ctx, ends the context of every
// rank and makes their pending and later calls fail. Run returns that first
// failure, as a [*RankError] if there are several ranks. So that it is printed
// once, under a launcher a failed Run returns on rank 0 only, which should then
// exit. The other processes end without a word.
func Run(ctx context.Context, n int, f func(ctx context.Context, c *Comm) error) error {
	launcher, ok := transport.Launched()
	if !ok {
		return RunInProcess(ctx, n, f)
	}
	if transport.Open == nil {
		return fmt.Errorf("comm: %s started this program, which lacks the MPI transport: "+
			`import _ "github.com/guanaco-hpc/guanaco/comm/mpi"`, launcher.Name)
	}
	w, err := newWorld()
	if err != nil {
		return err
	}
	r := &rank{world: w}
	w.ranks = []*rank{r}
	if w.remote, err = transport.Open(launcher, r); err != nil {
		return err
	}
	r.place(w.remote.Place())
	w.maxTag = min(w.maxTag, w.remote.MaxTag())
	w.remote.Start()
	if n != 0 && n != r.Size {
		r.abort(fmt.Errorf("%d ranks are asked for, but %s started %d", n, launcher.Name, r.Size))
	}
	w.run(ctx, f)
	_ = w.result() // A failure that has begun must be passed on before the transport closes.
	w.remote.Close()
	return w.result()
}

// RunInProcess calls f for n ranks at once, each on a goroutine, whether or not
// a launcher started the process. An n of 0 means 1. It fails as [Run] does.
func RunInProcess(ctx context.Context, n int, f func(ctx context.Context, c *Comm) error) error {
	if n < 0 || n > maxInProcess {
		return fmt.Errorf("comm: one process runs 1 to %d ranks, not %d", maxInProcess, n)
	}
	w, err := newWorld()
	if err != nil {
		return err
	}
	w.populate(max(n, 1))
	w.run(ctx, f)
	return w.result()
}

// Single returns a communicator of one rank, which needs no [Run].
func Single() *Comm {
	w := &world{maxTag: portableTag, failed: make(chan struct{})}
	w.populate(1)
	return &Comm{rank: w.ranks[0]}
}

var hostname = sync.OnceValue(func() string {
	name, err := os.Hostname()
	if err != nil {
		return "an unnamed host"
	}
	return name
})

// A world is this process's part of a run.
type world struct {
	ranks  []*rank             // all of them, or the one of this process
	remote transport.Transport // nil if all are in this process
	maxTag int
	spin   int // for how many microseconds a wait within the process spins
	// driver holds a token while a goroutine polls remote on behalf of the parked ones.
	driver chan struct{}

	failing atomic.Bool
	failure atomic.Pointer[error] // set once no message is being copied any more
	failed  chan struct{}         // closed after that
}

func newWorld() (*world, error) {
	w := &world{maxTag: portableTag, driver: make(chan struct{}, 1), failed: make(chan struct{})}
	if text := os.Getenv("GUANACO_MAX_TAG"); text != "" {
		bound, err := strconv.Atoi(text)
		if err != nil || bound < 0 {
			return nil, fmt.Errorf("comm: GUANACO_MAX_TAG is %q, not a whole number from 0 up", text)
		}
		w.maxTag = min(w.maxTag, bound)
	}
	return w, nil
}

func (w *world) populate(n int) {
	// A rank with a core of its own outlasts the usual imbalance of a short step,
	// since waking it would take a good part of one. The others give way at once.
	if w.spin = 2; n <= runtime.GOMAXPROCS(0) {
		w.spin = 2000 // waking a core that has gone idle can take a tenth of that
	}
	for i := range n {
		r := &rank{world: w}
		r.place(transport.Place{Rank: i, Size: n, LocalRank: i, LocalSize: n})
		w.ranks = append(w.ranks, r)
	}
}

func (w *world) run(outer context.Context, f func(context.Context, *Comm) error) {
	ctx, cancel := context.WithCancelCause(outer)
	defer cancel(nil)
	var ranks, watcher sync.WaitGroup
	for _, r := range w.ranks {
		ranks.Go(func() { r.call(ctx, f) })
	}
	returned := make(chan struct{})
	watcher.Go(func() {
		select {
		case <-outer.Done():
			w.ranks[0].abort(context.Cause(outer))
		case <-w.failed:
			cancel(w.err())
		case <-returned:
		}
	})
	ranks.Wait()
	close(returned)
	watcher.Wait()
}

// call runs f, and aborts unless it returns nil.
func (r *rank) call(ctx context.Context, f func(context.Context, *Comm) error) {
	if r.world.failing.Load() {
		return
	}
	err := errors.New("its goroutine exited")
	defer func() {
		if value := recover(); value != nil {
			err = &queue.PanicError{Value: value, Stack: debug.Stack()}
		}
		if err != nil {
			r.abort(err)
		} else if r.world.remote == nil && !r.world.failing.Load() {
			r.retire()
		}
	}()
	err = f(ctx, &Comm{rank: r})
}

func (r *rank) abort(err error) { r.Fail(r.Rank, err) }

// Fail implements [transport.Inbox]. A failed wait gives its memory back to the
// program, so the failure shows only when the copies under way have ended.
func (r *rank) Fail(first int, err error) {
	w := r.world
	if w.failing.Swap(true) {
		return
	}
	for _, each := range w.ranks {
		each.shut()
	}
	if w.remote != nil {
		w.remote.Abort(first, err)
	}
	if r.Size > 1 {
		err = &RankError{Rank: first, Err: err}
	}
	w.failure.Store(&err)
	close(w.failed)
}

func (w *world) err() error {
	if err := w.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// result is err once a failure that has begun shows.
func (w *world) result() error {
	if w.failing.Load() {
		<-w.failed
	}
	return w.err()
}
