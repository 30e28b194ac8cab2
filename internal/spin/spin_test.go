package spin

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

// Slowness can only lower the count.
func TestWaitersThatShareAProcessorStopSpinningEarly(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const waiters = 1024
	var calls atomic.Int64
	var all sync.WaitGroup
	for range waiters {
		all.Go(func() { Until(func() bool { return calls.Add(1) < 0 }) })
	}
	all.Wait()
	if each := calls.Load() / waiters / polls; each > rounds/4 {
		t.Errorf("each waiter spun for %d of %d rounds", each, rounds)
	}
}
