package faulty_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend/backendtest/faulty"
)

// A verdict keeps the failure of a sweep from the test.
type verdict struct {
	testing.TB
	text string
}

func (v *verdict) Fatalf(format string, args ...any) {
	v.text = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestSweepCatchesALostErrorAndALeak(t *testing.T) {
	for want, finish := range map[string]func(first *acc.Buffer[int], err error) error{
		"":             func(first *acc.Buffer[int], err error) error { return errors.Join(err, first.Free()) },
		"the error is": func(first *acc.Buffer[int], _ error) error { return first.Free() },
		"left open":    func(_ *acc.Buffer[int], err error) error { return err },
	} {
		v, failed := &verdict{TB: t}, 0
		var kept []*acc.Buffer[int] // from the garbage collector
		var sweep sync.WaitGroup
		sweep.Go(func() {
			failed = faulty.Sweep(v, faulty.Open(t, "serial"), func(dev *acc.Device) error {
				first, err1 := acc.Alloc[int](dev, 1)
				second, err2 := acc.Alloc[int](dev, 1)
				kept = append(kept, first)
				return finish(first, errors.Join(err1, err2, second.Free()))
			})
		})
		if sweep.Wait(); !strings.Contains(v.text, want) || want == "" && failed != 2 {
			t.Errorf("after %d failed calls the sweep says %q, want %q", failed, v.text, want)
		}
	}
}
