package cpu

import (
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/internal/simd"
)

// A stream finishes each piece of work before it returns. Workloads are fields
// so that handing one to the pool allocates nothing.
type stream struct {
	job      *job
	method   method
	launch   launch
	transfer transfer
}

func (d *device) NewStream() (backend.Stream, error) {
	s := &stream{job: d.pool.newJob()}
	if d.shuffle {
		s.method.seed = 1
	}
	return s, nil
}

// A launch is a workload of machine code.
type launch struct {
	code *simd.Program
	simd.Launch
}

func (l *launch) run(f *simd.Frame, first, last int) error {
	return l.code.Run(f, &l.Launch, first, last)
}

func (s *stream) Launch(l *backend.Launch) error {
	p := l.Program.(*program)
	if p.code == nil {
		return s.method.call(p.name, l)
	}
	args := s.launch.Args[:0]
	args = append(args, l.Scalars...)
	for _, v := range l.Views {
		args = append(args, uint64(uintptr(v.Host)), uint64(v.Len))
	}
	s.launch = launch{p.code, simd.Launch{Args: args, Blocks: l.Blocks, Cancel: l.Cancel}}
	return s.job.run(&s.launch, l.Blocks)
}

func (s *stream) Sync() error { return nil }

func (s *stream) Close() error {
	s.job.close()
	return nil
}
