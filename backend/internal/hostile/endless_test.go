//go:build unix

package hostile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend/internal/simd"
	"github.com/guanaco-hpc/guanaco/queue"
)

// eachPool runs a subtest on a pool device of each instruction set, with more workers than cores.
func eachPool(t *testing.T, test func(*testing.T, *acc.Device)) {
	for _, engine := range simd.Engines() {
		t.Setenv("GUANACO_ISA", engine.Name)
		dev, err := acc.Open("pool", 0, acc.Config{Workers: runtime.GOMAXPROCS(0) + 1})
		must(t, err)
		t.Run(engine.Name, func(t *testing.T) { test(t, dev) })
		must(t, dev.Close())
	}
}

// interrupt starts an endless kernel, calls stop once that is running, and
// returns its error once it has stopped.
func interrupt(ctx context.Context, t *testing.T, dev *acc.Device, loop int, stop func()) error {
	q, x := queue.NonBlocking(dev, queue.WithContext(ctx)), make([]int32, 3)
	must(t, q.Enqueue(queue.Blocks(dev.Properties().Workers, endless{loop, x})))
	for atomic.LoadInt32(&x[0]) == 0 && !q.Empty() {
		time.Sleep(100 * time.Microsecond)
	}
	stop()
	return q.Close()
}

func TestEndlessLoopStopsNeitherTheCollectorNorAContext(t *testing.T) {
	eachPool(t, func(t *testing.T, dev *acc.Device) {
		for loop := range endlessLoops {
			t.Run(fmt.Sprint(loop), func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				if err := interrupt(ctx, t, dev, loop, func() { runtime.GC(); cancel() }); !errors.Is(err, context.Canceled) {
					t.Errorf("the error is %v", err)
				}
			})
		}
	})
}

func TestCtrlCReachesAProgramInAnEndlessLoop(t *testing.T) {
	eachPool(t, func(t *testing.T, dev *acc.Device) {
		ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt)
		defer stop()
		err := interrupt(ctx, t, dev, 0, func() { must(t, unix.Kill(os.Getpid(), unix.SIGINT)) })
		if cause := context.Cause(ctx); cause == nil || !errors.Is(err, cause) {
			t.Errorf("the error is %v, and the context's %v", err, cause)
		}
	})
}

func TestDeadlineEndsAnEndlessLoopOnTheCallersGoroutine(t *testing.T) {
	eachPool(t, func(t *testing.T, dev *acc.Device) {
		k := endless{1, make([]int32, 3)}
		for patience := time.Millisecond; k.X[0] == 0; patience *= 2 { // until the kernel has had time to start
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			q := queue.Blocking(dev, queue.WithContext(ctx))
			if err := errors.Join(q.Enqueue(queue.Blocks(1, k)), q.Close()); !errors.Is(err, context.DeadlineExceeded) {
				t.Fatalf("the error is %v", err)
			}
			cancel()
		}
	})
}
