// Package guanaco is the front door of the module, and declares nothing.
//
// Write a kernel in plain Go with package [kernel], and run it with package
// [queue]; package [github.com/guanaco-hpc/guanaco/acc] has devices and their
// memory. Package [github.com/guanaco-hpc/guanaco/sim] is a particle-in-cell
// code that stands on them, and the command guanaco runs it from a deck.
package guanaco

// These imports make "go get" of the module fetch all that a first program needs.
import (
	_ "github.com/guanaco-hpc/guanaco/kernel" // for writing kernels
	_ "github.com/guanaco-hpc/guanaco/queue"  // for running them
)
