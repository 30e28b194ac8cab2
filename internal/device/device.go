// Package device holds the state behind acc.Device and acc.Buffer, which
// package queue shares: lifetimes, memory accounts and compiled kernels.
package device

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/guanaco-hpc/guanaco/backend"
)

// The errors that packages acc and queue export.
var (
	ErrClosed      = errors.New("already closed")
	ErrFreed       = errors.New("the buffer has been freed")
	ErrWrongDevice = errors.New("the buffer is on another device")
	ErrOwnTask     = errors.New("a task cannot wait for the queue that runs it")
)

// A Queue is what a device needs of each queue that it must drain.
type Queue interface {
	// Inside reports whether the caller is one of the queue's tasks.
	Inside() bool
	// Trim frees what the queue's pool keeps.
	Trim() error
	Close() error
}

// A Device is an open backend device with all that has been made on it.
type Device struct {
	// Tuned holds the findings of package tune.
	Tuned sync.Map

	driver     backend.Device
	properties backend.Properties
	fuse       bool
	compiled   Observer // may be nil
	compiles   singleflight.Group
	errClosed  error
	closeOnce  sync.Once

	calls  sync.RWMutex // read-held over each call of driver, so that none overlaps its Close; guards closed
	closed bool

	mu           sync.Mutex // guards the rest; never held over a call of driver
	closing      bool
	queues       []Queue
	allocations  map[*allocation]struct{}
	live, peak   int64
	programs     map[variant][]*Program
	spareStreams []backend.Stream
}

// New takes charge of an open device. It calls compiled for each new program.
func New(driver backend.Device, fuse bool, compiled Observer) *Device {
	d := &Device{
		driver: driver, properties: driver.Properties(), fuse: fuse, compiled: compiled,
		allocations: map[*allocation]struct{}{},
		programs:    map[variant][]*Program{},
	}
	d.errClosed = fmt.Errorf("%v is %w", d, ErrClosed)
	return d
}

// Driver returns the backend's device.
func (d *Device) Driver() backend.Device { return d.driver }

// Properties describes the device. The caller must not change the result.
func (d *Device) Properties() *backend.Properties { return &d.properties }

func (d *Device) String() string {
	return fmt.Sprintf("%s device %d", d.properties.Backend, d.properties.Index)
}

// Use calls f while the device cannot close, or fails if it has. Calls do not nest.
func (d *Device) Use(f func() error) error {
	d.calls.RLock()
	defer d.calls.RUnlock()
	if d.closed {
		return d.errClosed
	}
	return f()
}

// Attach calls open and then has the device close q before itself.
func (d *Device) Attach(q Queue, open func() error) error {
	return d.Use(func() error {
		if err := open(); err != nil {
			return err
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.closing {
			return d.errClosed
		}
		d.queues = append(d.queues, q)
		return nil
	})
}

// Detach forgets a queue that has closed.
func (d *Device) Detach(q Queue) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.queues = slices.DeleteFunc(d.queues, func(other Queue) bool { return other == q })
}

// Closing reports whether Close has begun.
func (d *Device) Closing() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.closing
}

// Close drains and closes the queues, and then releases everything.
func (d *Device) Close() error {
	d.mu.Lock()
	if slices.ContainsFunc(d.queues, Queue.Inside) {
		d.mu.Unlock()
		return fmt.Errorf("closing %v: %w", d, ErrOwnTask)
	}
	d.closing = true
	queues := slices.Clone(d.queues)
	d.mu.Unlock()

	var errs []error
	for _, q := range queues {
		errs = append(errs, q.Close())
	}
	d.mu.Lock()
	idle := len(d.queues) == 0 // A queue stays while a kernel that it gave up on runs.
	d.mu.Unlock()
	if idle {
		d.closeOnce.Do(func() { errs = append(errs, d.release()) })
	}
	return errors.Join(errs...)
}

func (d *Device) release() error {
	d.calls.Lock()
	defer d.calls.Unlock()
	d.closed = true

	d.mu.Lock()
	allocations := slices.Collect(maps.Keys(d.allocations))
	programs := slices.Concat(slices.Collect(maps.Values(d.programs))...)
	clear(d.programs)
	streams := d.spareStreams
	d.spareStreams = nil
	d.mu.Unlock()

	var errs []error
	for _, s := range streams {
		errs = append(errs, s.Close())
	}
	for _, a := range allocations {
		errs = append(errs, a.freeInUse())
	}
	for _, p := range programs {
		errs = append(errs, p.close())
	}
	return errors.Join(append(errs, d.driver.Close())...)
}
