//go:build !linux

package mpi

import (
	"runtime"
	"time"
)

// idle yields for some milliseconds, and then sleeps.
func idle(polls int) {
	if polls < 2000 {
		runtime.Gosched()
	} else {
		time.Sleep(50 * time.Microsecond)
	}
}
