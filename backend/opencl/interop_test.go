//go:build opencl

package opencl_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend/opencl"
	"github.com/guanaco-hpc/guanaco/internal/diskcache"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

func ExampleBuild() {
	dev, err := acc.Open("opencl", 0, acc.Config{})
	if err != nil {
		log.Fatal(err)
	}
	ramp, err := opencl.Build(dev.Backend(), `
		kernel void ramp(global float* x, float slope) { x[get_global_id(0)] = slope * get_global_id(0); }`, "ramp")
	if err != nil {
		log.Fatal(err)
	}
	x, err := acc.Alloc[float32](dev, 4)
	if err != nil {
		log.Fatal(err)
	}

	result := make([]float32, 4)
	q := queue.NonBlocking(dev)
	err = errors.Join(
		q.Enqueue(queue.Native(ramp.Launch([]int{4}, nil, opencl.Buffer(0), float32(0.5)), x)),
		q.Enqueue(queue.Download(result, x)),
		q.Wait(context.Background()),
		ramp.Close(),
		dev.Close())
	fmt.Println(result, err)
	// Output: [0 0.5 1 1.5] <nil>
}

type increment struct{ X kernel.View[int32] }

func (k increment) Run(b kernel.Block) {
	x := k.X.In(b)
	for i := range b.Elements(len(x)) {
		x[i]++
	}
}

const reverseSource = `
kernel void reverse(global int* x, local int* copy, int factor) {
  copy[get_local_id(0)] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_global_id(0)] = factor * copy[get_local_size(0) - 1 - get_local_id(0)];
}`

func buildReverse(t *testing.T, dev *acc.Device) (*opencl.Kernel, *acc.Buffer[int32]) {
	k, err := opencl.Build(dev.Backend(), reverseSource, "reverse")
	must(t, err)
	t.Cleanup(func() { _ = k.Close() }) // a test may have closed it
	x, err := acc.Alloc[int32](dev, 2048)
	must(t, err)
	return k, x
}

func TestHandWrittenKernelKeepsItsPlaceInTheQueue(t *testing.T) {
	dev := open(t)
	k, x := buildReverse(t, dev)
	part, host := x.Slice(1024, 1028), []int32{1, 2, 3, 4}
	must(t, run(t, dev,
		queue.Upload(part, host),
		queue.Over(x.Len(), increment{x.View()}),
		queue.Native(k.Launch([]int{4}, []int{4}, opencl.Buffer(0), opencl.Local(16), int32(10)), part),
		queue.Over(x.Len(), increment{x.View()}),
		queue.Download(host, part)))
	if want := []int32{51, 41, 31, 21}; !slices.Equal(host, want) {
		t.Errorf("got %v, want %v", host, want)
	}
}

func TestMistakesWithAHandWrittenKernelAreNamed(t *testing.T) {
	dev := open(t)
	_, err := opencl.Build(dev.Backend(), "kernel void f() { missing = 1; }", "f")
	mustSay(t, err, "missing")
	_, err = opencl.Build(dev.Backend(), reverseSource, "forward")
	mustSay(t, err, "CL_INVALID_KERNEL_NAME")

	k, x := buildReverse(t, dev)
	four, buffer, local, one := []int{4}, opencl.Buffer(0), opencl.Local(16), int32(1)
	for want, task := range map[string]queue.Task{
		"takes 3 arguments, not 1":   queue.Native(k.Launch(four, four, buffer), x),
		"argument 2 is a int":        queue.Native(k.Launch(four, four, buffer, local, 1), x),
		"CL_INVALID_ARG_SIZE":        queue.Native(k.Launch(four, four, buffer, local, int64(1)), x),
		"queue.Native was given 0":   queue.Native(k.Launch(four, four, buffer, local, one)),
		"starts at byte 4":           queue.Native(k.Launch(four, four, buffer, local, one), x.Slice(1, 5)),
		"must be positive":           queue.Native(k.Launch([]int{-4}, nil, buffer, local, one), x),
		"the same one to three axes": queue.Native(k.Launch(four, []int{2, 2}, buffer, local, one), x),
		"CL_INVALID_WORK_GROUP_SIZE": queue.Native(k.Launch(four, []int{3}, buffer, local, one), x),
	} {
		mustSay(t, run(t, dev, task), want)
	}
	good := k.Launch(four, four, buffer, local, one)
	if err := run(t, open(t), queue.Native(good)); !errors.Is(err, opencl.ErrForeign) {
		t.Errorf("on another device: %v", err)
	}
	must(t, k.Close())
	mustSay(t, run(t, dev, queue.Native(good, x)), "closed")
}

// One device plays the other library: its handles go out, and come in to a second.
func TestHandlesOutliveTheirFirstOwner(t *testing.T) {
	first := open(t)
	x, err := acc.Alloc[int32](first, 3)
	must(t, err)
	q := queue.Blocking(first)
	must(t, q.Enqueue(queue.Upload(x, []int32{1, 2, 3})))
	clContext, clDevice, err := opencl.Handles(first.Backend())
	must(t, err)
	clQueue, err := opencl.CommandQueue(q.Stream())
	must(t, err)
	memory, err := x.Memory()
	must(t, err)
	clMem, err := opencl.Mem(memory)
	must(t, err)

	stranger := open(t).Backend()
	if _, err := opencl.WrapMem(stranger, clMem); !errors.Is(err, opencl.ErrForeign) {
		t.Errorf("a cl_mem of another context: %v", err)
	}
	if _, err := opencl.WrapCommandQueue(stranger, clQueue); !errors.Is(err, opencl.ErrForeign) {
		t.Errorf("a cl_command_queue of another context: %v", err)
	}

	wrapped, err := opencl.WrapContext(clContext, clDevice)
	must(t, err)
	second := acc.Adopt(wrapped, acc.Config{})
	defer second.Close()
	unordered, release, err := opencl.OutOfOrderQueue(clContext, clDevice)
	must(t, err)
	defer release()
	_, err = opencl.WrapCommandQueue(wrapped, unordered)
	mustSay(t, err, "out of order")

	memory, err = opencl.WrapMem(wrapped, clMem)
	must(t, err)
	_, err = acc.Wrap[int32](second, memory, 4)
	mustSay(t, err, "has 12")
	y, err := acc.Wrap[int32](second, memory, 3)
	must(t, err)
	stream, err := opencl.WrapCommandQueue(wrapped, clQueue)
	must(t, err)
	must(t, errors.Join(q.Close(), x.Free()))

	host := make([]int32, 3)
	q = queue.Blocking(second, queue.WithStream(stream))
	must(t, errors.Join(q.Enqueue(queue.Over(3, increment{y.View()})), q.Enqueue(queue.Download(host, y)), q.Close()))
	if !slices.Equal(host, []int32{2, 3, 4}) {
		t.Errorf("got %v", host)
	}
}

func TestAWrappedSubBufferHasPartsAndAReadOnlyBufferIsRefused(t *testing.T) {
	dev := open(t)
	clContext, _, err := opencl.Handles(dev.Backend())
	must(t, err)
	readOnly, half, err := opencl.Foreign(clContext)
	must(t, err)
	defer opencl.Release(readOnly)
	defer opencl.Release(half)
	_, err = opencl.WrapMem(dev.Backend(), readOnly)
	mustSay(t, err, "CL_MEM_READ_WRITE")

	memory, err := opencl.WrapMem(dev.Backend(), half)
	must(t, err)
	x, err := acc.Wrap[int32](dev, memory, 1024)
	must(t, err)
	k, _ := buildReverse(t, dev)
	part, host := x.Slice(512, 516), []int32{1, 2, 3, 4}
	must(t, run(t, dev,
		queue.Upload(part, host),
		queue.Native(k.Launch([]int{4}, []int{4}, opencl.Buffer(0), opencl.Local(16), int32(1)), part),
		queue.Download(host, part)))
	if want := []int32{4, 3, 2, 1}; !slices.Equal(host, want) {
		t.Errorf("got %v, want %v", host, want)
	}
}

func TestAnEditedHeaderIsNotHiddenByTheCache(t *testing.T) {
	t.Setenv(diskcache.Env, t.TempDir())
	dev, dir := open(t), t.TempDir()
	for _, name := range []string{"before", "after"} {
		must(t, os.WriteFile(filepath.Join(dir, "k.h"), []byte("kernel void "+name+"(global int* x) { *x = 1; }"), 0o600))
		k, err := opencl.Build(dev.Backend(), `# include "k.h"`, name, "-I", dir)
		must(t, err)
		must(t, k.Close())
	}
	if files, _ := filepath.Glob(filepath.Join(os.Getenv(diskcache.Env), "*", "*")); len(files) > 0 {
		t.Errorf("the cache holds %v", files)
	}
}

func TestAnotherBackendHasNoHandles(t *testing.T) {
	dev, err := acc.Open("serial", 0, acc.Config{})
	must(t, err)
	defer dev.Close()
	if _, _, err := opencl.Handles(dev.Backend()); !errors.Is(err, opencl.ErrForeign) {
		t.Errorf("got %v", err)
	}
}
