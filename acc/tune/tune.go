// Package tune finds, by timing them, the number of blocks and the values of a
// kernel's declared constants that suit a device.
//
// A field declares its candidates in a tag. It may be an integer or a bool, in
// the kernel or in a struct within it:
//
//	type Matmul struct {
//		Tile int `kernel:"const" tune:"8,16,32"`
//		...
//	}
//
// Every candidate must compute the same thing. One that the device cannot
// compile is passed over, and one that fails when it runs is an error.
//
// A search waits for the queue, then runs the kernel on its own buffers and
// slices, and puts back what it wrote, even after a failure or the end of the
// context. Nothing else may use them meanwhile. The finding is kept in memory
// and in the disk cache, for that device, that code, and sizes in the same
// power of two.
package tune

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/internal/device"
	"github.com/guanaco-hpc/guanaco/internal/diskcache"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/compile"
	"github.com/guanaco-hpc/guanaco/queue"
)

// A Result is the fastest way found to launch a kernel:
//
//	q.Enqueue(queue.Blocks(r.Blocks, r.Kernel))
type Result[K kernel.Kernel] struct {
	// Kernel is a copy of the one given, with its tuned fields set.
	Kernel K
	Blocks int
	// Time is that of one launch, when the search was made.
	Time time.Duration
	// Cached is set if an earlier search was used, and nothing ran.
	Cached bool
}

// scales are the numbers of blocks that Over tries, as multiples of the device's own choice.
var scales = []float64{1, 1. / 2, 2, 1. / 4, 4, 1. / 16, 16, 1. / 128}

// Over tunes what queue.Over(n, k) would launch: the number of blocks, and the declared constants.
func Over[K kernel.Kernel](ctx context.Context, q *queue.Queue, n int, k K) (Result[K], error) {
	if n < 0 {
		return Result[K]{}, fmt.Errorf("tuning %T: the size of the launch is negative: %d", k, n)
	}
	return find(ctx, q, k, scales, func(c *candidate[K]) (size, usual int) { return n, c.program.Blocks(n) })
}

// Blocks tunes the declared constants of a kernel that must have an exact number
// of blocks, which count gives for each candidate.
func Blocks[K kernel.Kernel](ctx context.Context, q *queue.Queue, count func(K) int, k K) (Result[K], error) {
	return find(ctx, q, k, scales[:1], func(c *candidate[K]) (size, usual int) {
		n := count(c.kernel)
		return n, n
	})
}

// A choice is what a search finds, and the cache keeps.
type choice struct {
	Candidate int
	Scale     float64
	Time      time.Duration
}

// A candidate is a kernel with one combination of constants, compiled.
type candidate[K kernel.Kernel] struct {
	kernel  K
	binding *compile.Binding
	program *device.Program
	// A launch has size items to share out, usually among usual blocks.
	size, usual int
}

func (c *candidate[K]) blocks(scale float64) int {
	if scale == 1 || !c.program.Divisible {
		return c.usual
	}
	return max(1, min(int(scale*float64(c.usual)), c.size, math.MaxInt32))
}

type search[K kernel.Kernel] struct {
	device *device.Device
	space  *space[K]
	scales []float64
	divide func(*candidate[K]) (size, usual int)
}

func find[K kernel.Kernel](ctx context.Context, q *queue.Queue, k K, scales []float64, divide func(*candidate[K]) (int, int)) (r Result[K], err error) {
	s := &search[K]{device: (*device.Device)(q.Device()), scales: scales, divide: divide}
	if s.space, err = spaceOf(k); err == nil {
		r, err = s.find(ctx, q)
	}
	if err != nil {
		return Result[K]{}, fmt.Errorf("tuning %T: %w", k, err)
	}
	return r, nil
}

func (s *search[K]) find(ctx context.Context, q *queue.Queue) (Result[K], error) {
	if s.device == nil {
		return Result[K]{}, q.Wait(ctx)
	}
	index, first, err := s.firstCandidate()
	if err != nil {
		return Result[K]{}, err
	}
	key := s.key(first)
	if known, ok := s.recall(key); ok {
		if c, err := s.candidate(known.Candidate); err == nil {
			return Result[K]{c.kernel, c.blocks(known.Scale), known.Time, true}, nil
		}
	}
	if err := q.Wait(ctx); err != nil {
		return Result[K]{}, err
	}
	best, winner, err := s.race(ctx, index)
	if err != nil {
		return Result[K]{}, err
	}
	s.device.Tuned.Store(key, best)
	if text, err := json.Marshal(best); err == nil {
		diskcache.Put(s.diskKey(key), text)
	}
	return Result[K]{winner.kernel, winner.blocks(best.Scale), best.Time, false}, nil
}

func (s *search[K]) candidate(index int) (c *candidate[K], err error) {
	c = &candidate[K]{kernel: s.space.at(index)}
	if c.binding, err = compile.Bind(c.kernel); err != nil {
		return nil, err
	}
	if c.program, err = s.device.Program(c.binding); err != nil {
		return nil, err
	}
	c.size, c.usual = s.divide(c)
	return c, nil
}

// firstCandidate returns the first that compiles or, if none does, why the first does not.
func (s *search[K]) firstCandidate() (index int, c *candidate[K], refusal error) {
	for index := range s.space.size {
		c, err := s.candidate(index)
		if err == nil {
			return index, c, nil
		}
		if refusal == nil {
			refusal = err
		}
	}
	return 0, nil, refusal
}

// race times the candidates from first on.
func (s *search[K]) race(ctx context.Context, first int) (best choice, winner *candidate[K], err error) {
	b := newBench(ctx, (*acc.Device)(s.device))
	defer func() { err = errors.Join(err, b.close()) }()
	for index := first; index < s.space.size; index++ {
		c, err := s.candidate(index)
		if err != nil {
			continue
		}
		if err := b.save(c.binding, c.program.IR); err != nil {
			return choice{}, nil, err
		}
		var tried []int
		for _, scale := range s.scales {
			blocks := c.blocks(scale)
			if slices.Contains(tried, blocks) {
				continue
			}
			tried = append(tried, blocks)
			elapsed, err := b.time(queue.Blocks(blocks, c.kernel), best.Time)
			if err != nil {
				return choice{}, nil, fmt.Errorf("with %s%d blocks: %w", s.space.describe(index), blocks, err)
			}
			// A gain within the noise is no reason to leave an earlier candidate.
			if winner == nil || elapsed < best.Time-best.Time/50 {
				best, winner = choice{index, scale, elapsed}, c
			}
		}
	}
	return best, winner, nil
}

// A key is what a finding depends on, besides the device.
type key struct {
	program *device.Program // of the first candidate
	shape   string
}

func (s *search[K]) key(first *candidate[K]) key {
	sizes := []int{bits.Len(uint(first.size))}
	for _, v := range first.binding.Views {
		sizes = append(sizes, bits.Len(uint(v.Len)))
	}
	return key{first.program, fmt.Sprint(s.space.knobs, s.scales, sizes)}
}

func (s *search[K]) diskKey(k key) diskcache.Key {
	p := s.device.Properties()
	return diskcache.Key{
		Source: k.program.IR.String(), Options: []string{k.shape}, Compiler: "tune",
		Target: fmt.Sprint([]any{p.Backend, p.Name, p.Engine, p.Workers}),
	}
}

func (s *search[K]) recall(k key) (c choice, ok bool) {
	known, _ := s.device.Tuned.Load(k)
	if c, ok = known.(choice); ok {
		return c, true
	}
	text, ok := diskcache.Get(s.diskKey(k))
	if !ok || json.Unmarshal(text, &c) != nil {
		return choice{}, false
	}
	s.device.Tuned.Store(k, c)
	return c, true
}
