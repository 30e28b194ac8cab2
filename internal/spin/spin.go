// Package spin waits for events that are usually microseconds away, which is
// less than it costs to park a goroutine and wake it.
package spin

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A round takes about a microsecond. Counting polls is cheaper than reading a
// clock, and ends under testing/synctest too.
const rounds, polls = 50, 400

// longest is when a spin ends that has had to share its processor. Without it,
// each of many waiters would take its whole count of rounds from those with work.
const longest = 200 * time.Microsecond

var origin = time.Now()

// Patience times one spin, from the first call of Lasts. The zero Patience is fresh.
type Patience struct{ end time.Duration }

// Lasts reports whether the spin may go on.
func (p *Patience) Lasts() bool {
	now := time.Since(origin)
	if p.end == 0 {
		p.end = now + longest
	}
	return now < p.end
}

// Until polls ready for some 50 µs, yielding to other goroutines as it goes,
// and reports whether it became true.
func Until(ready func() bool) bool {
	var patience Patience
	for range rounds {
		if poll(ready) {
			return true
		}
		if !patience.Lasts() {
			break
		}
		runtime.Gosched()
	}
	return false
}

// Rounds is [Until] for a few microseconds, n, and with no regard to the clock.
func Rounds(n int, ready func() bool) bool {
	for range n {
		if poll(ready) {
			return true
		}
		runtime.Gosched()
	}
	return false
}

// Busy is [Rounds] for a waiter that has a core to itself. It does not yield, which
// would wake another thread, and the system would take a busy core for that.
func Busy(n int, ready func() bool) bool {
	for range n {
		if poll(ready) {
			return true
		}
	}
	return false
}

func poll(ready func() bool) bool {
	for range polls {
		if ready() {
			return true
		}
	}
	return false
}

// A Bell lets one goroutine wait for a condition that others bring about.
type Bell struct {
	parked atomic.Bool
	wake   chan struct{}
}

// NewBell returns a bell on which nobody waits.
func NewBell() *Bell { return &Bell{wake: make(chan struct{}, 1)} }

// Wait spins and then parks until ready, which must read atomics, is true.
func (b *Bell) Wait(ready func() bool) {
	for !Until(ready) {
		b.parked.Swap(true) // which no load overtakes, even under an emulator
		if !ready() {
			<-b.wake
		}
		b.parked.Store(false)
	}
}

// Ring wakes the waiter, if it is parked. Call it after changing the condition.
func (b *Bell) Ring() {
	if b.parked.Load() {
		select {
		case b.wake <- struct{}{}:
		default:
		}
	}
}
