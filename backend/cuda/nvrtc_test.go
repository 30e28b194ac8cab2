//go:build cuda && linux

package cuda_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/guanaco-hpc/guanaco/backend/cuda"
	"github.com/guanaco-hpc/guanaco/backend/cuda/internal/probe"
	"github.com/guanaco-hpc/guanaco/internal/diskcache"
	"github.com/guanaco-hpc/guanaco/internal/dynlib/signaltest"
	"github.com/guanaco-hpc/guanaco/kernel/compile"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// architectures maps compute capabilities to the shared memory that a block can opt in to. sm_89 has the limits of sm_86.
var architectures = map[int]int{75: 64 << 10, 80: 163 << 10, 86: 99 << 10, 90: 227 << 10}

// logsEnv names a folder that keeps NVRTC's logs from one run of the tests to the next.
const logsEnv = "GUANACO_TEST_NVRTC_LOGS"

const verbose = "--ptxas-options=-v"

// realNVRTC loads NVIDIA's compiler, from CUDA_HOME, beside the double.
func realNVRTC(t *testing.T) cuda.NVRTC {
	t.Helper()
	t.Setenv(cuda.CompilerEnv, "")
	t.Setenv("CUDA_CACHE_DISABLE", "1") // a hit in NVRTC's own cache has no log
	nvrtc, err := cuda.LoadNVRTC()
	must(t, err)
	return nvrtc
}

// A usage is what ptxas says of a kernel.
type usage struct{ registers, stackBytes, spilledBytes int }

var usageLog = regexp.MustCompile(`(?s)(\d+) bytes stack frame, (\d+) bytes spill stores.*?Used (\d+) registers`)

func usageOf(log string) (usage, error) {
	match := usageLog.FindStringSubmatch(log)
	if match == nil {
		return usage{}, fmt.Errorf("the log does not count registers:\n%s", log)
	}
	number := func(i int) int { n, _ := strconv.Atoi(match[i]); return n }
	return usage{registers: number(3), stackBytes: number(1), spilledBytes: number(2)}, nil
}

type spillRule bool

const spillsAllowed, noSpills spillRule = true, false

func compileForEveryArchitecture(t *testing.T, kernels []*ir.Kernel, spills spillRule) {
	if onGPU {
		return
	}
	t.Run("NVRTC", func(t *testing.T) {
		nvrtc, archs := realNVRTC(t), slices.Sorted(maps.Keys(architectures))
		if spills == spillsAllowed { // The source for each of the others is that for one of these.
			archs = []int{archs[0], archs[len(archs)-1]}
		}
		if dir := os.Getenv(logsEnv); dir != "" {
			t.Setenv(diskcache.Env, dir)
		}
		var group errgroup.Group
		group.SetLimit(runtime.GOMAXPROCS(0))
		for _, k := range kernels {
			group.Go(func() error {
				var report []string
				for _, arch := range archs {
					u, err := build(nvrtc, k, arch, false)
					if err == nil && u.spilledBytes > 0 { // as a device does
						u, err = build(nvrtc, k, arch, true)
					}
					if err == nil && spills == noSpills && u.spilledBytes > 0 {
						err = fmt.Errorf("it spills %d bytes at %d registers", u.spilledBytes, u.registers)
					}
					if err != nil {
						t.Errorf("%s for sm_%d: %v", k.Name, arch, err)
					}
					report = append(report, fmt.Sprintf("sm_%d %d+%d", arch, u.registers, u.stackBytes))
				}
				t.Logf("%s: registers+stack bytes: %s", k.Name, strings.Join(report, ", "))
				return nil
			})
		}
		must(t, group.Wait())
		t.Logf("%d kernels", len(kernels))
	})
}

// build compiles a kernel, and checks that the result is a cubin with its entry point.
// The log of a build that passed is kept in the disk cache, as many recur.
func build(nvrtc cuda.NVRTC, k *ir.Kernel, arch int, allRegisters bool) (usage, error) {
	code, err := nvrtc.Generate(k, architectures[arch], allRegisters)
	if err != nil {
		return usage{}, err
	}
	key := diskcache.Key{Source: code.Source, Options: append(code.Options, verbose), Compiler: "log of " + nvrtc.String(), Target: strconv.Itoa(arch)}
	if log, ok := diskcache.Get(key); ok {
		return usageOf(string(log))
	}
	image, log, err := nvrtc.BuildSource(code.Source, arch, key.Options...)
	if err != nil {
		return usage{}, err
	}
	var header elf.Header64 // package elf refuses the rest of a cubin
	if _, err := binary.Decode(image, binary.LittleEndian, &header); err != nil {
		return usage{}, err
	}
	if elf.Machine(header.Machine) != elf.EM_CUDA || !bytes.Contains(image, []byte(".text."+code.Entry+"\x00")) ||
		!strings.Contains(log, fmt.Sprintf("'sm_%d'", arch)) {
		return usage{}, fmt.Errorf("the result is not a cubin of %s:\n%s", code.Entry, log)
	}
	diskcache.Put(key, []byte(log))
	return usageOf(log)
}

func TestFloat64SumsCompileForCardsThatCannotAddThemAtomically(t *testing.T) {
	binding, err := compile.Bind(probe.Total{})
	must(t, err)
	k, err := binding.Compile(compile.Target{GroupWidth: 32})
	must(t, err)
	_, err = build(realNVRTC(t), k, 52, false)
	must(t, err)
}

func TestSpillsAreSeen(t *testing.T) {
	const source = `extern "C" __global__ void crowd(volatile float* x) {
		float held[64];
		#pragma unroll
		for (int i = 0; i < 64; i++) held[i] = x[i];
		#pragma unroll
		for (int i = 0; i < 64; i++) x[i] = held[63 - i];
	}`
	nvrtc := realNVRTC(t)
	for limit, spills := range map[int]bool{32: true, 255: false} {
		_, log, err := nvrtc.BuildSource(source, 80, verbose, fmt.Sprint("--maxrregcount=", limit))
		must(t, err)
		if u, err := usageOf(log); err != nil || (u.spilledBytes > 0) != spills {
			t.Errorf("with %d registers: %+v, %v", limit, u, err)
		}
	}
}

func TestNVRTCGivesPTXForACardThatItDoesNotKnow(t *testing.T) {
	ptx, _, err := realNVRTC(t).BuildSource(handWritten, 990, "-DBIAS=1")
	if must(t, err); !bytes.Contains(ptx, []byte(".entry mirror")) || slices.Index(ptx, 0) != len(ptx)-1 {
		t.Errorf("the result is not PTX that ends in a NUL:\n%q", ptx)
	}
}

func TestNVRTCErrorsCarryItsLog(t *testing.T) {
	_, _, err := realNVRTC(t).BuildSource("__global__ void k() { undeclared(); }", 80)
	wantError(t, err, "NVRTC_ERROR_COMPILATION", `kernel.cu(1): error: identifier "undeclared"`)
}

func TestNVRTCLeavesSignalsToGo(t *testing.T) {
	signaltest.Run(t, func(t *testing.T) {
		nvrtc := realNVRTC(t)
		for range 2 {
			_, _, err := nvrtc.BuildSource(handWritten, 80, "-DBIAS=1")
			must(t, err)
		}
	})
}
