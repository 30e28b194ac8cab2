// Package memtest looks for faults in a device's memory, by writing patterns
// to it and reading them back.
package memtest

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

const (
	wordBytes = 8
	// bufferWords keeps a buffer within what any device allows in one piece.
	bufferWords = 1 << 24
)

// A pattern gives the word at each index.
type pattern struct{ Factor, Mask uint64 }

func (p pattern) at(index int) uint64 { return uint64(index)*p.Factor ^ p.Mask }

// Each bit is tried both ways: alone, against its neighbours, and in words that
// all differ, which shows two addresses that reach one cell.
var patterns = []pattern{
	{0, 0}, {0, 1<<64 - 1},
	{0, 0x5555555555555555}, {0, 0xaaaaaaaaaaaaaaaa},
	{0x9e3779b97f4a7c15, 0}, {0x9e3779b97f4a7c15, 1<<64 - 1},
}

// A FaultError says that memory did not hold what was written to it.
type FaultError struct {
	// Words is the number of wrong 8-byte words in the first pattern that had any.
	Words uint64
	// Offset is that of the first, in bytes of the memory under test.
	Offset uint64
	// Bits has those that were wrong in any word.
	Bits uint64
}

func (e *FaultError) Error() string {
	return fmt.Sprintf("the memory is faulty: %d wrong words, the first at byte %d, in bits %#016x", e.Words, e.Offset, e.Bits)
}

// Run tests that many bytes, rounded up to whole words. A fault makes a [*FaultError].
func Run(ctx context.Context, dev *acc.Device, bytes int64) error {
	if bytes < 1 || bytes > math.MaxInt-wordBytes {
		return fmt.Errorf("cannot test %d bytes of memory", bytes)
	}
	return run(ctx, dev, bytes, func([]*acc.Buffer[uint64]) queue.Task {
		return queue.Func(func(context.Context) error { return nil })
	})
}

// run enqueues the task that between returns after it has written each pattern.
func run(ctx context.Context, dev *acc.Device, bytes int64, between func([]*acc.Buffer[uint64]) queue.Task) (err error) {
	report, err := acc.Alloc[FaultError](dev, 1)
	if err != nil {
		return err
	}
	q := queue.NonBlocking(dev, queue.WithContext(ctx))
	var buffers []*acc.Buffer[uint64]
	defer func() {
		if closed := q.Close(); err == nil {
			err = closed
		}
		for _, b := range buffers {
			err = errors.Join(err, b.Free())
		}
		err = errors.Join(err, report.Free())
	}()
	for left := int((bytes + wordBytes - 1) / wordBytes); left > 0; left -= bufferWords {
		b, err := acc.Alloc[uint64](dev, min(left, bufferWords))
		if err != nil {
			return err
		}
		buffers = append(buffers, b)
	}
	for _, p := range patterns {
		var writes, checks []queue.Task
		for i, b := range buffers {
			w := write{b.View(), i * bufferWords, p}
			writes, checks = append(writes, queue.Over(b.Len(), w)), append(checks, queue.Over(b.Len(), check{w, report.View()}))
		}
		found := make([]FaultError, 1)
		for _, task := range slices.Concat(writes, []queue.Task{between(buffers)}, checks, []queue.Task{queue.Download(found, report)}) {
			if err := q.Enqueue(task); err != nil {
				return err
			}
		}
		if err := q.Wait(ctx); err != nil {
			return err
		}
		if fault := found[0]; fault.Words > 0 {
			fault.Offset = ^fault.Offset
			return &fault
		}
	}
	return nil
}

type write struct {
	Words   kernel.View[uint64]
	First   int // the index of Words' first among all
	Pattern pattern
}

func (k write) Run(b kernel.Block) {
	words := k.Words.In(b)
	for i := range b.Elements(len(words)) {
		words[i] = k.Pattern.at(k.First + i)
	}
}

// check leaves the complement of the offset in the report, so that the largest is the first.
type check struct {
	Written write
	Report  kernel.View[FaultError]
}

func (k check) Run(b kernel.Block) {
	words, report := k.Written.Words.In(b), &k.Report.In(b)[0]
	for i := range b.Elements(len(words)) {
		index := k.Written.First + i
		if wrong := words[i] ^ k.Written.Pattern.at(index); wrong != 0 {
			kernel.AtomicAdd(&report.Words, 1)
			kernel.AtomicMax(&report.Offset, ^uint64(index*wordBytes))
			kernel.AtomicOr(&report.Bits, wrong)
		}
	}
}
