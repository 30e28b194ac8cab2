package mpi

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guanaco-hpc/guanaco/comm/internal/transport"
)

const (
	// heartbeat is how often a rank polls while its program does not.
	heartbeat = 10 * time.Millisecond
	// patience is how long after a failure a rank waits for the others.
	patience = 4 * time.Second
	// headStart is how long the others then leave rank 0 to report and exit.
	headStart = 2 * time.Second
)

// An ending is how far a run is from its end. Rank 0 decides: it passes on the
// first failure that it hears of, and says when every rank has closed.
type ending struct {
	failure  atomic.Pointer[failure]
	broken   atomic.Bool  // whether a call of the library has failed
	heard    atomic.Bool  // whether a failure has arrived from another rank
	done     atomic.Int64 // on rank 0, how many others have closed
	finished atomic.Bool  // on the others, whether rank 0 has said that all have
	closed   chan struct{}
	dismiss  func() // tells the witness that the process ends on purpose
}

type failure struct {
	rank int
	err  error
	at   time.Time
}

// failedFor reports whether a failure is older than d.
func (e *ending) failedFor(d time.Duration) bool {
	f := e.failure.Load()
	return f != nil && time.Since(f.at) > d
}

// Start implements [transport.Transport]. Its goroutine lets a rank hear of a
// failure during a long kernel, and ends a process that does not heed one.
func (t *link) Start() {
	t.dismiss = sync.OnceFunc(startWitness(t.place.Rank))
	go func() {
		for tick := time.Tick(heartbeat); ; {
			select {
			case <-t.closed:
				return
			case <-tick:
			}
			if t.Poll(); t.failedFor(patience + headStart/2) {
				t.quit()
			}
		}
	}()
}

// quit ends a failed process at once. It reports only what rank 0's program cannot.
func (t *link) quit() {
	t.dismiss()
	if f := t.failure.Load(); t.place.Rank == 0 || !t.heard.Load() {
		fmt.Fprintf(os.Stderr, "rank %d: %v\n", f.rank, f.err)
	} else {
		time.Sleep(headStart)
	}
	os.Exit(1)
}

// hear acts on a packet about the end of the run.
func (t *link) hear(p *packet) {
	switch p.kind {
	case kindFailed:
		if !t.heard.Swap(true) {
			go t.inbox.Fail(int(p.Tag), errors.New(string(p.content[:p.Size])))
		}
	case kindDone:
		t.done.Add(1)
	case kindFinished:
		t.finished.Store(true)
	}
}

// tell sends a packet from rank 0 to all the others, or from another to rank 0.
// The caller holds mu.
func (t *link) tell(kind int64, about int, text string) {
	content := []byte(text[:min(len(text), transport.Eager)])
	e := transport.Envelope{Tag: int64(about), From: int64(t.place.Rank), Size: int64(len(content))}
	if t.place.Rank != 0 {
		t.post(0, kind, e, content, nil)
		return
	}
	for to := 1; to < t.place.Size; to++ {
		t.post(to, kind, e, content, nil)
	}
}

// Abort implements [transport.Transport].
func (t *link) Abort(rank int, err error) {
	t.mu.Lock()
	if t.place.Rank == 0 || !t.heard.Load() {
		t.tell(kindFailed, rank, err.Error())
	}
	t.failure.Store(&failure{rank, err, time.Now()})
	t.discard()
	t.mu.Unlock()
	t.pollUntil(t.quiet)
}

// quiet reports whether nothing is under way, not even what follows a transfer's end.
func (t *link) quiet() bool {
	t.polling.Lock()
	defer t.polling.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.unprobed) == 0 && len(t.ops) == 0
}

// pollUntil reports whether ready came true. If the run fails and patience
// runs out first, the library is never called again.
func (t *link) pollUntil(ready func() bool) bool {
	var came bool
	transport.PollUntil(t, func() bool {
		came = ready()
		return came || t.failedFor(patience)
	})
	if came {
		return true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stopped = true
	return false
}

// Close implements [transport.Transport]. After a failure, rank 0 alone returns,
// to report it. The others leave with status 0 if they can, since a launcher
// that saw them fail would kill rank 0 before it had.
func (t *link) Close() {
	orderly := t.agreeToEnd()
	close(t.closed)
	t.dismiss()
	if orderly {
		t.finalise()
	}
	if t.place.Rank != 0 && t.failure.Load() != nil {
		if !orderly {
			t.quit()
		}
		os.Exit(0)
	}
}

// agreeToEnd reports whether every rank has closed and knows of any failure.
func (t *link) agreeToEnd() bool {
	say := func(kind int64) bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.tell(kind, 0, "")
		return !t.stopped
	}
	// A failure that has been heard of is passed on by another goroutine.
	settled := func() bool {
		return (t.failure.Load() != nil || !t.heard.Load() && !t.broken.Load()) && t.quiet()
	}
	t.mu.Lock()
	t.discard()
	t.mu.Unlock()
	if t.place.Rank == 0 {
		all := func() bool { return t.done.Load() == int64(t.place.Size-1) && settled() }
		return t.pollUntil(all) && say(kindFinished) && t.pollUntil(t.quiet)
	}
	return t.pollUntil(settled) && say(kindDone) && t.pollUntil(func() bool { return t.finished.Load() && settled() })
}

// finalise leaves MPI. Every message has arrived, so a failure now costs nothing.
func (t *link) finalise() {
	t.polling.Lock()
	defer t.polling.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stopped = true
	limit := time.Minute
	if t.failure.Load() != nil {
		limit = patience
	}
	t.jobs <- t.leave
	select {
	case <-t.jobDone:
	case <-time.After(limit):
	}
}
