//go:build opencl

package opencl_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend/opencl"
	"github.com/guanaco-hpc/guanaco/internal/dynlib/signaltest"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

type triangle struct{ Sum []int32 }

func (k triangle) Run(b kernel.Block) {
	var sum int32
	for i := range b.Threads(100) {
		sum += int32(i)
	}
	k.Sum[0] = sum
}

// PoCL 3 has no sub-groups, so it refuses the first source.
func TestKernelThatDoesNotBuildWithSubGroupsIsBuiltWithout(t *testing.T) {
	dev, sum := open(t), []int32{0}
	target := opencl.TargetOf(dev.Backend())
	target.SubGroups, target.MaxThreads, target.GroupWidth = true, 32, 32
	if must(t, run(t, dev, queue.Blocks(1, triangle{sum}))); sum[0] != 4950 {
		t.Errorf("the sum is %d", sum[0])
	}
}

// rowSums has its groups reduce, broadcast, meet and vote.
type rowSums struct{ X, Next, Sums []int32 }

func (k rowSums) Run(b kernel.Block) {
	for g := range b.Groups(4) {
		var sum int32
		for i := range g.Lanes(50) {
			sum += k.X[i]
		}
		at := kernel.AtomicAdd(&k.Next[0], 1)
		for i := range g.Lanes(50) {
			k.Sums[50*int(at)+i] = sum
		}
	}
}

// Were the code for sub-groups wrong, building without them would hide it.
func TestSubGroupsAreUsedWhereExpected(t *testing.T) {
	dev := open(t)
	code, err := dev.Compile(rowSums{})
	must(t, err)
	want := strings.Contains(dev.Properties().Engine, "with sub-groups")
	for _, call := range []string{"sub_group_shuffle_xor", "sub_group_broadcast", "sub_group_barrier", "sub_group_any"} {
		if got := strings.Contains(code.Listing(), call); got != want {
			t.Errorf("on %s, the source calls %s: %t", dev.Properties().Engine, call, got)
		}
	}
}

type endless struct{ X []int32 }

func (k endless) Run(kernel.Block) {
	for kernel.AtomicLoad(&k.X[0]) == 0 {
	}
}

// Only the end of a child process stops the kernel, so the device stays open.
func TestEndlessKernelStopsNeitherADeadlineTheCollectorNorSignals(t *testing.T) {
	signaltest.Run(t, func(t *testing.T) {
		dev, err := acc.Open("opencl", 0, acc.Config{})
		must(t, err)
		k := endless{[]int32{0}}
		_, err = dev.Compile(k)
		must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if err := queue.Blocking(dev, queue.WithContext(ctx)).Enqueue(queue.Blocks(1, k)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the error is %v", err)
		}
		runtime.GC()
	})
}
