//go:build large

package queue_test

func init() { mixedOperations, closedKernels = 1_000_000, 10_000 }
