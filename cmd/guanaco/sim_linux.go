package main

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// affinity describes the cores that the process may run on, or none if the system does not tell.
func affinity() string {
	var cores unix.CPUSet
	_ = unix.SchedGetaffinity(0, &cores)
	return fmt.Sprint(cores)
}
