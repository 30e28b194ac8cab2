// Package gpudirect lets a CUDA-aware MPI reach the memory of the CUDA backend,
// though neither package imports the other.
package gpudirect

import "sync/atomic"

// Wanted is set once such an MPI has started. Devices opened from then on do
// without a stream-ordered pool, whose memory CUDA's IPC handles cannot share.
var Wanted atomic.Bool

// A Context calls f on a thread where a CUDA context is current.
type Context interface{ Within(f func() error) error }

// Memory is a backend's allocation that an MPI might address.
type Memory interface {
	// Direct returns the address of its first byte, or 0 if it must be staged.
	Direct() (uintptr, Context)
}
