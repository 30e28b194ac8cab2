package transport

import "syscall"

func yield() { _, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) } // It cannot fail.

// nap sleeps by system call, since Go's timers take a millisecond. Waking early does no harm.
func nap() { _ = syscall.Nanosleep(&syscall.Timespec{Nsec: 50_000}, nil) }
