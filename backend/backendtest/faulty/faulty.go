// Package faulty tests that a program survives its device: it fails each
// compilation, allocation, launch and copy of a piece of work in turn.
package faulty

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
)

// ErrInjected is wrapped by the error of each call that [Sweep] fails.
var ErrInjected = errors.New("injected failure")

// Sweep takes charge of d, and calls work on it again and again. Each time it
// fails one call of the backend, the next in turn, until none is left. Then
// work must succeed, and Sweep returns how many calls it has failed.
//
// Work must return an error that wraps [ErrInjected] whenever a call has failed,
// and must always close its queues and free its buffers. It has the same device
// each time, so its kernels are compiled once.
func Sweep(t testing.TB, d backend.Device, work func(*acc.Device) error) (failed int) {
	t.Helper()
	wrapped := &device{inner: d}
	dev := acc.Adopt(wrapped, acc.Config{})
	defer func() {
		if err := dev.Close(); err != nil {
			t.Errorf("closing the device: %v", err)
		}
	}()
	try := func(p plan) bool {
		t.Helper()
		wrapped.arm(p)
		err := work(dev)
		open, injected := wrapped.outcome()
		switch {
		case injected == nil && err != nil:
			t.Fatalf("with no failure injected: %v", err)
		case injected != nil && !errors.Is(err, ErrInjected):
			t.Fatalf("after the %v, the error is: %v", injected, err)
		case open != 0:
			t.Fatalf("%d memories or streams are left open; the work returned: %v", open, err)
		case injected != nil:
			failed++
		}
		return injected != nil
	}
	// The device keeps what it has compiled, so each try starts at the kernel that the last one failed.
	for spared := 0; try(plan{compiles: true, spared: spared}); spared = 1 {
	}
	for spared := 0; try(plan{spared: spared}); spared++ {
	}
	return failed
}

// Open opens device 0 of a linked backend, for [Sweep].
func Open(t testing.TB, name string) backend.Device {
	t.Helper()
	driver, err := backend.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	d, err := driver.Open(0, backend.Config{})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// A plan picks the call to fail.
type plan struct {
	compiles bool // among the calls of Compile, or else among all others
	spared   int  // so many go before it
}

// An account counts the calls of a device and of all that is made from it.
type account struct {
	mu       sync.Mutex // guards the rest
	plan     plan
	calls    int
	injected error
	open     int // memories and streams
}

func (a *account) arm(p plan) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.plan, a.calls, a.injected = p, 0, nil
}

func (a *account) outcome() (open int, injected error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.open, a.injected
}

// call runs f, unless this is the call to fail.
func (a *account) call(method string, f func() error) error {
	var err error
	a.mu.Lock()
	if a.plan.compiles == (method == "Compile") {
		if a.calls++; a.calls == a.plan.spared+1 {
			err = fmt.Errorf("%w of call %d, %s", ErrInjected, a.calls, method)
			a.injected = err
		}
	}
	a.mu.Unlock()
	if err != nil {
		return err
	}
	return f()
}

func (a *account) opened(n int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open += n
}
