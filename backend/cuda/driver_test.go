//go:build cuda && linux

package cuda_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend/cuda"
	"github.com/guanaco-hpc/guanaco/backend/cuda/internal/probe"
	"github.com/guanaco-hpc/guanaco/internal/diskcache"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// worksAfresh tries card 0 as a new process would find it.
func worksAfresh(t *testing.T) {
	t.Helper()
	d, err := cuda.OpenAfresh(0)
	must(t, err)
	dev := acc.Adopt(d, acc.Config{})
	works(t, dev)
	must(t, dev.Close())
}

func TestPropertiesDescribeEachCard(t *testing.T) {
	theDouble(t)
	cards, err := acc.Devices(cuda.Name)
	must(t, err)
	want := acc.Properties{
		Backend: "cuda", Index: 1, Name: "Test double B", Engine: "sm_75", Kind: acc.GPU, Workers: 2,
		GroupWidth: 32, SharedBytes: 48 << 10, MemoryBytes: 64 << 20, Float64: true, Asynchronous: true,
	}
	if len(cards) != 2 || cards[1] != want {
		t.Errorf("the cards are %+v; want two, the second %+v", cards, want)
	}
}

func TestMissingLibrariesSayWhatToInstall(t *testing.T) {
	theDouble(t)
	t.Setenv(cuda.CompilerEnv, t.TempDir())
	_, err := cuda.OpenAfresh(0)
	wantError(t, err, "NVRTC", "install the CUDA 12 toolkit", cuda.CompilerEnv)
	t.Setenv(cuda.DriverEnv, t.TempDir())
	_, err = cuda.OpenAfresh(0)
	wantError(t, err, "install NVIDIA's driver", cuda.DriverEnv)
}

func TestMismatchedVersionsSayWhatToInstall(t *testing.T) {
	for want, settings := range map[string]map[string]int{
		"driver is of CUDA 11.8: install":  {"driver version": 11080},
		"CUDA 12.9 cannot load: update":    {"nvrtc version": 13000},
		"install the NVRTC of CUDA 12":     {"driver version": 13000, "nvrtc version": 13000, "arch 0": 70},
		"nvidia-smi and CUDA_VISIBLE_DEVI": {"fail code": 100, "fail call": 1},
	} {
		t.Run(want, func(t *testing.T) {
			d := theDouble(t)
			for name, value := range settings {
				d.set(name, value)
			}
			_, err := cuda.OpenAfresh(0)
			wantError(t, err, want)
		})
	}
}

func TestPTXIsOnlyForACardNewerThanNVRTC(t *testing.T) {
	for name, c := range map[string]struct{ arch, driver, nvrtc, virtualLoads int }{
		"known card":              {arch: 90, driver: 12090, nvrtc: 12090},
		"NVRTC newer than driver": {arch: 86, driver: 12020, nvrtc: 12090},
		"old NVRTC":               {arch: 75, driver: 13000, nvrtc: 12000},
		"newer card":              {arch: 120, driver: 13000, nvrtc: 12090, virtualLoads: 1},
	} {
		t.Run(name, func(t *testing.T) {
			d := theDouble(t)
			d.set("arch 0", c.arch)
			d.set("driver version", c.driver)
			d.set("nvrtc version", c.nvrtc)
			if n := d.count("virtual loads", func() { worksAfresh(t) }); n != c.virtualLoads {
				t.Errorf("PTX was loaded %d times, want %d", n, c.virtualLoads)
			}
		})
	}
}

func TestCacheSparesTheCompilerUntilItIsDamagedOrStale(t *testing.T) {
	d, dir := theDouble(t), t.TempDir()
	t.Setenv(diskcache.Env, dir)
	compiles := func(when string, want int) {
		t.Helper()
		if got := d.count("compiles", func() { worksAfresh(t) }); got != want {
			t.Errorf("%s: %d compiles, want %d", when, got, want)
		}
	}
	compiles("cold", 1)
	compiles("warm", 0)

	entries, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	if must(t, err); len(entries) != 1 {
		t.Fatalf("the cache holds %q", entries)
	}
	must(t, os.Truncate(entries[0], 1000))
	compiles("damaged", 1)
	compiles("mended", 0)
	d.set("refuse images", 1)
	compiles("refused by the driver", 1)
	d.set("arch 0", 90)
	compiles("another card", 1)
	d.set("nvrtc version", 12080)
	compiles("another NVRTC", 1)
}

func TestGridFollowsOccupancy(t *testing.T) {
	d := theDouble(t)
	d.set("registers", 0)
	// The double has 2 multiprocessors, each of 1024 threads and 65536 registers.
	for _, c := range []struct{ registers, n, blocks, threads int }{
		{32, 1, 1, 256}, {32, 257, 2, 256}, {32, 1 << 15, 32, 256}, {128, 1 << 15, 16, 256}, {168, 1 << 15, 24, 128}, {255, 1 << 15, 8, 256},
	} {
		d.put("registers", c.registers)
		dev := open(t, 0)
		x := buffer(t, dev, ramp(c.n))
		must(t, run(t, dev, add(x, 1)))
		if blocks, threads := d.get("blocks"), d.get("threads"); blocks != c.blocks || threads != c.threads {
			t.Errorf("%+v: it ran on %d blocks of %d threads", c, blocks, threads)
		}
		expect(t, dev, x, plus(ramp(c.n), 1))
	}
}

func TestKernelThatSpillsIsBuiltAgainWithAllRegisters(t *testing.T) {
	d := theDouble(t)
	for local, want := range map[int]string{0: "__launch_bounds__(256)", 16: "__launch_bounds__(256, 1)"} {
		d.set("local bytes", local)
		var listing string
		works(t, openWith(t, cuda.Name, 0, acc.Config{OnCompile: func(code *acc.Code) { listing = code.Listing() }}))
		if !strings.Contains(listing, want) {
			t.Errorf("with %d local bytes there is no %s in:\n%s", local, want, listing)
		}
	}
}

func TestPoolGivesBackWhatItKeptBeforeMemoryRunsOut(t *testing.T) {
	d := theDouble(t)
	d.set("memory 0", 8<<20)
	dev, err := cuda.OpenAfresh(0)
	must(t, err)
	for _, size := range []int{1 << 20, 8 << 20} {
		m, err := dev.Alloc(size)
		must(t, err)
		must(t, m.Free())
	}
	m, err := dev.Alloc(5 << 20)
	must(t, err)
	_, err = dev.Alloc(4 << 20)
	wantError(t, err, "asked for 4194304 bytes (4.0 MiB), with 3145728 bytes (3.0 MiB) free of 8388608")
	must(t, errors.Join(m.Free(), dev.Close()))
}

func TestPeerCopiesAreDirectWhereTheyCanBe(t *testing.T) {
	for counter, noAccess := range map[string]int{"direct peer copies": 0, "staged peer copies": 1} {
		t.Run(counter, func(t *testing.T) {
			d := theDouble(t)
			d.set("no peer access", noAccess)
			// The second device of card 0 finds access enabled already.
			far := open(t, 1)
			for range 2 {
				near := open(t, 0)
				x, y := buffer(t, near, ramp(10)), buffer(t, far, make([]int32, 10))
				copies := d.count(counter, func() {
					must(t, run(t, near, queue.Copy(y, x)))
					must(t, run(t, far, queue.Copy(y, x)))
				})
				if expect(t, far, y, ramp(10)); copies != 2 {
					t.Errorf("%d of 2 copies were so", copies)
				}
			}
		})
	}
}

func TestPinnedMemoryIsKnownToTheDriver(t *testing.T) {
	d, dev := theDouble(t), open(t, 0)
	p, err := acc.AllocPinned[int32](dev, 3000)
	must(t, err)
	if n := d.count("pinned copies", func() { buffer(t, dev, p.Data) }); n != 1 {
		t.Errorf("%d pinned copies, want 1", n)
	}
	if n := d.count("pinned copies", func() { must(t, run(t, dev, add(p.Buffer, 2))) }); n != 0 || p.Data[2999] != 2 {
		t.Errorf("a kernel on mapped memory took %d copies, and made an element %d", n, p.Data[2999])
	}
	rows := kernel.NewView2(buffer(t, dev, ramp(60)).View(), kernel.Index2{X: 2, Y: 20}, 3)
	if n := d.count("strided copies", func() { must(t, run(t, dev, queue.Download2(kernel.NewSlice2(p.Data, rows.Size(), 5), rows))) }); n != 1 {
		t.Errorf("20 rows took %d strided copies, want 1", n)
	}
	must(t, p.Free())
	if n := d.count("pinned copies", func() { buffer(t, dev, p.Data) }); n != 0 {
		t.Errorf("%d pinned copies after Free", n)
	}
}

func TestLostContextFailsEverythingAfterIt(t *testing.T) {
	if !alone(t) {
		return
	}
	dev, err := acc.Open(cuda.Name, 0, acc.Config{})
	must(t, err)
	x := buffer(t, dev, ramp(10))
	q := queue.NonBlocking(dev)
	trap := compileHandWritten(t, dev, "trap").Launch(cuda.Grid{Blocks: [3]int{1}, Threads: [3]int{1}})
	must(t, q.Enqueue(queue.Native(trap)))
	err = q.Wait(t.Context())
	if e, ok := errors.AsType[*cuda.Error](err); !ok || e.Code != 719 {
		t.Errorf("a trap gave: %v", err)
	}
	wantError(t, err, "CUDA_ERROR_LAUNCH_FAILED", "process restarts")
	_ = q.Enqueue(add(x, 1)) // an error reaches Wait too
	wantError(t, q.Wait(t.Context()), "CUDA_ERROR_LAUNCH_FAILED")
	wantError(t, dev.Close(), "CUDA_ERROR_LAUNCH_FAILED")
}

func TestLaunchAllocatesNothing(t *testing.T) {
	theDouble(t)
	dev := open(t, 0)
	q, task := queue.Blocking(dev), add(buffer(t, dev, ramp(1)), 1)
	if allocs := testing.AllocsPerRun(100, func() { must(t, q.Enqueue(task)) }); allocs != 0 {
		t.Errorf("%v allocations a launch", allocs)
	}
}

func TestExitInALaunchEndsTheProcess(t *testing.T) {
	const status = 42
	d := theDouble(t)
	kinds := map[string]func(*acc.Device, ...queue.Option) *queue.Queue{"blocking": queue.Blocking, "non-blocking": queue.NonBlocking}
	if kind := os.Getenv(childEnv); kind != "" {
		dev := open(t, 0)
		x := buffer(t, dev, ramp(10))
		go func() { // another goroutine is in the driver as the process ends
			for run(t, dev, queue.Zero(x)) == nil {
			}
		}()
		d.set("exit", status)
		q := kinds[kind](dev)
		must(t, q.Enqueue(queue.Over(10, probe.Add{X: x.View()})))
		t.Fatalf("the process went on: %v", q.Close())
	}
	for kind := range kinds {
		cmd := child(t, kind)
		if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status {
			t.Errorf("%s queue: the process ended with %v, want status %d\n%s", kind, err, status, strings.TrimSpace(string(out)))
		}
	}
}
