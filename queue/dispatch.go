package queue

import "github.com/guanaco-hpc/guanaco/internal/spin"

// This file decides which goroutine gets the executor. Handing a task to another
// core and its result back costs more than a small kernel does. So the queue's
// own goroutine leaves new tasks alone for a moment, in which a Wait may take them.

// The queue's goroutine looks for tasks every lookRounds µs or so, and leaves
// after idleLooks in which nothing happened. Each look costs the enqueuer a cache miss.
const lookRounds, idleLooks = 2, 25

// dispatch sees to it that the pending tasks will run. The caller holds q.mu.
func (q *Queue) dispatch() {
	if q.active || len(q.pending) == 0 {
		return
	}
	if len(q.waiters) > 0 {
		q.summoned.Store(true)
	}
	if !q.watching {
		q.watching = true
		go q.start()
	}
}

// watch is the queue's goroutine, which starts without the executor.
func (q *Queue) watch() {
	for q.claim() && q.run() {
	}
}

// claim ends a time of watching, and reports whether it has taken the executor.
func (q *Queue) claim() bool {
	q.hangBack()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.watching = false
	q.summoned.Store(false)
	if q.active || len(q.pending) == 0 {
		return false
	}
	q.active = true
	return true
}

// hangBack returns when there are tasks that nobody is getting on with, or no
// reason to stay.
func (q *Queue) hangBack() {
	summoned := func() bool { return q.summoned.Load() }
	tail, done := q.tail.Load(), q.done.Load()
	var patience spin.Patience
	for idle := 0; idle < idleLooks && !spin.Rounds(lookRounds, summoned) && !q.closed.Load(); idle++ {
		switch now := q.done.Load(); {
		case now == done && tail > done:
			return
		case now > done && q.parallel.Load() > done:
			return // Parallel launches have a use for this core.
		case now > done:
			idle, done, patience = 0, now, spin.Patience{}
		case !patience.Lasts():
			return
		}
		tail = q.tail.Load()
	}
}

// retire gives up the executor unless tasks are pending, and reports whether
// its goroutine is now to watch for more.
func (q *Queue) retire() (retired, watch bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.pending) > 0 {
		return false, false
	}
	watch = !q.blocking && !q.watching && q.shut == nil
	q.active, q.watching = false, q.watching || watch
	return true, watch
}

// mayHelp reports whether a goroutine that waits until ending closes may run
// the pending tasks itself. It cannot leave a kernel half way, so the wait must
// be one that nothing ends, or only what stops the kernel too. The caller holds q.mu.
func (q *Queue) mayHelp(ending <-chan struct{}) bool {
	return !q.active && len(q.pending) > 0 && q.hosted <= q.done.Load() &&
		(ending == nil || ending == q.ctx.Done()) && q.mayRunHere()
}

// mayRunHere reports whether a caller that runs a kernel itself still returns
// when the queue's context ends.
func (q *Queue) mayRunHere() bool { return q.stoppable || q.ctx.Done() == nil }

// help runs the pending tasks, for which w waits, on the caller's goroutine. It
// reports whether the caller is left with the executor, to hand back, as it is
// unless a task panics. The caller holds q.mu, which help unlocks meanwhile.
func (q *Queue) help(w *waiter) (returned bool) {
	q.active = true
	q.take()
	q.mu.Unlock()

	defer func() {
		if !returned {
			cause := recover()
			if cause == nil {
				// The goroutine is exiting, so the failure is for the next wait.
				_ = q.giveUp(w, nil)
				_ = q.abort(nil)
				return
			}
			_ = q.abort(cause) // w reports it.
		}
		q.mu.Lock()
	}()
	for q.next < len(q.batch) {
		q.advance()
	}
	q.settle()
	return true
}

// runHere runs one task on the caller's goroutine, which has the executor.
func (q *Queue) runHere(e entry) (err error) {
	returned := false
	defer func() {
		if !returned {
			err = q.abort(recover())
		}
	}()
	q.execute(e)
	q.settle()
	returned = true
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.handBack()
}

// handBack publishes what a caller has run and settled, gives up the executor,
// and returns the queue's failure. The caller holds q.mu.
func (q *Queue) handBack() error {
	err := q.failure
	q.publishLocked()
	q.active = false
	q.dispatch()
	return err
}
