package transport

import "runtime"

// busyPolls is how many polls in a row, some milliseconds' worth, may find
// nothing before the poller sleeps between them.
const busyPolls = 4000

// PollUntil polls until ready is true. While nothing moves it gives way to
// other goroutines and to the ranks that share its core, and in time it sleeps.
func PollUntil(t Transport, ready func() bool) {
	// With several threads, Gosched wakes an idle one, which takes another rank's core.
	period := 256
	if runtime.GOMAXPROCS(0) == 1 {
		period = 8
	}
	for idle := 1; !ready(); idle++ {
		if t.Poll() {
			idle = 0
			continue
		}
		if idle%period == 0 {
			runtime.Gosched()
		}
		if idle < busyPolls {
			yield()
		} else {
			nap()
		}
	}
}
