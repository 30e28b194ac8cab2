package sim

import (
	"io"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/queue"
	"github.com/guanaco-hpc/guanaco/sim/checkpoint"
	"github.com/guanaco-hpc/guanaco/sim/internal/device"
)

// An Option changes how [New] starts a run, but its results only by rounding.
type Option func(*options)

type options struct {
	device.Options
	restart bool
	from    *checkpoint.File
	comm    *comm.Comm
	counts  []int
}

func newOptions(with []Option) options {
	o := options{comm: comm.Single()}
	for _, option := range with {
		option(&o)
	}
	return o
}

// WithLog has a line written for each buffer, by name, as it is allocated and as it is freed.
func WithLog(w io.Writer) Option { return func(o *options) { o.Log = w } }

// WithQueue chooses [queue.Blocking] or [queue.NonBlocking]. The default is the faster for the device.
func WithQueue(open func(*acc.Device, ...queue.Option) *queue.Queue) Option {
	return func(o *options) { o.Queue = open }
}
