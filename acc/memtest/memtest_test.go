package memtest

import (
	"errors"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// stick holds some bits of a word at 0.
type stick struct {
	Word kernel.View[uint64]
	Bits uint64
}

func (k stick) Run(b kernel.Block) {
	word := k.Word.In(b)
	for i := range b.Elements(1) {
		word[i] &^= k.Bits
	}
}

func TestStuckBitsAndSharedAddressesAreFoundAndGoodMemoryPasses(t *testing.T) {
	dev, err := acc.Default()
	if err != nil {
		t.Fatal(err)
	}
	const bytes = 80_001
	live := dev.Usage().Live
	if err := Run(t.Context(), dev, bytes); err != nil {
		t.Error(err)
	}
	if Run(t.Context(), dev, 0) == nil {
		t.Error("a test of no memory passes")
	}
	err = run(t.Context(), dev, bytes, func(b []*acc.Buffer[uint64]) queue.Task {
		return queue.Over(1, stick{b[0].View().Slice(10_000, 10_001), 1 << 40})
	})
	if fault, ok := errors.AsType[*FaultError](err); !ok || *fault != (FaultError{1, 80_000, 1 << 40}) {
		t.Errorf("a stuck bit in the last word gives %v", err)
	}
	err = run(t.Context(), dev, bytes, func(b []*acc.Buffer[uint64]) queue.Task {
		return queue.Copy(b[0].Slice(64, 96), b[0].Slice(4160, 4192))
	})
	if fault, ok := errors.AsType[*FaultError](err); !ok || fault.Words != 32 || fault.Offset != 512 {
		t.Errorf("32 words that share their cells with others give %v", err)
	}
	if now := dev.Usage().Live; now != live {
		t.Errorf("%d bytes were not freed", now-live)
	}
}
