package mpi

import (
	"runtime"
	"syscall"
)

// idle first yields to the ranks that share this core. After some milliseconds
// it sleeps, by system call, since Go's timers take a millisecond at least.
func idle(polls int) {
	if polls%32 == 0 {
		runtime.Gosched()
	}
	// Being woken early does no harm.
	if polls < 2000 {
		_, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0)
	} else {
		_ = syscall.Nanosleep(&syscall.Timespec{Nsec: 50_000}, nil)
	}
}
