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
	"github.com/guanaco-hpc/guanaco/backend/interpreter"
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

func TestContextStopsTheGoMethodsParallelLoopsAndTheInterpreter(t *testing.T) {
	debug, err := acc.Open("debug", 0, acc.Config{})
	must(t, err)
	for dev, loops := range map[*acc.Device][]int{debug: {3, 4, 5, 6, 7}, acc.Adopt(interpreter.Device{}, acc.Config{}): {0, 1, 2, 3, 7, 9, 10}} {
		for _, loop := range loops {
			ctx, cancel := context.WithCancel(t.Context())
			q, x := queue.Blocking(dev, queue.WithContext(ctx)), make([]int32, 3)
			_, err := dev.Compile(endless{loop, x})
			must(t, err)
			// The delay only makes it likely that the kernel has begun.
			time.AfterFunc(20*time.Millisecond, cancel)
			err = errors.Join(q.Enqueue(queue.Blocks(1, endless{loop, x})), q.Close())
			if !errors.Is(err, context.Canceled) || errors.Is(err, queue.ErrStillRunning) {
				t.Fatalf("loop %d on %s: the error is %v", loop, dev.Properties().Backend, err)
			}
		}
		must(t, dev.Close())
	}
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
