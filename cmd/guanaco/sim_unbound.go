//go:build !linux

package main

// affinity is the same for all processes, which are taken to share the cores of their host.
func affinity() string { return "" }
