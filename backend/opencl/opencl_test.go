//go:build opencl

package opencl_test

import (
	"embed"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend/backendtest"
	"github.com/guanaco-hpc/guanaco/backend/cgen"
	"github.com/guanaco-hpc/guanaco/backend/opencl"
	"github.com/guanaco-hpc/guanaco/internal/diskcache"
	"github.com/guanaco-hpc/guanaco/internal/dynlib/signaltest"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

func TestConformance(t *testing.T) { backendtest.Run(t, "opencl", 0) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustSay(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("the error does not say %q: %v", words, err)
	}
}

func open(t *testing.T) *acc.Device {
	t.Helper()
	dev, err := acc.Open("opencl", 0, acc.Config{})
	must(t, err)
	t.Cleanup(func() { must(t, dev.Close()) })
	return dev
}

// run does tasks in a queue of their own.
func run(t *testing.T, dev *acc.Device, tasks ...queue.Task) error {
	q := queue.NonBlocking(dev)
	for _, task := range tasks {
		_ = q.Enqueue(task) // an error reaches Wait too
	}
	return errors.Join(q.Wait(t.Context()), q.Close())
}

type rootOver[T kernel.Float] struct {
	Divisor T
	X       []T
}

func (k rootOver[T]) Run(b kernel.Block) {
	for i := range b.Elements(len(k.X)) {
		k.X[i] = kernel.Sqrt(k.X[i]) / k.Divisor
	}
}

// mustWork builds a kernel and checks its result.
func mustWork(t *testing.T, dev *acc.Device) {
	t.Helper()
	x := []float32{4, 16, 36}
	must(t, run(t, dev, queue.Over(len(x), rootOver[float32]{2, x})))
	if !slices.Equal(x, []float32{1, 2, 3}) {
		t.Errorf("got %v", x)
	}
}

// The second child finds the binaries of the first, and so skips most of the compiler.
func TestSignalsStayGos(t *testing.T) {
	if os.Getenv(diskcache.Env+"_SET") == "" {
		t.Setenv(diskcache.Env+"_SET", "1")
		t.Setenv(diskcache.Env, t.TempDir())
	}
	t.Setenv("POCL_CACHE_DIR", t.TempDir())
	signaltest.Run(t, func(t *testing.T) { mustWork(t, open(t)) })
}

func TestWhatIsMissingIsNamedWithItsRemedy(t *testing.T) {
	const wantEnv = "GUANACO_TEST_WANT"
	if want := os.Getenv(wantEnv); want != "" {
		_, err := acc.Open("opencl", 0, acc.Config{})
		mustSay(t, err, want)
		return
	}
	for setting, want := range map[string]string{
		"OCL_ICD_VENDORS=" + t.TempDir():        "install your GPU's OpenCL driver",
		"GUANACO_OPENCL_LIBRARY=" + t.TempDir(): "ocl-icd-libopencl1",
		"GUANACO_OPENCL_THREADS=many":           `GUANACO_OPENCL_THREADS="many"`,
	} {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), setting, wantEnv+"="+want)
		if out, err := child.CombinedOutput(); err != nil {
			t.Errorf("with %s: %v\n%s", setting, err, out)
		}
	}
}

// A run with a given driver names what it is there to cover, so that another cannot stand in unseen.
func TestDeviceIsTheExpectedOne(t *testing.T) {
	p := open(t).Properties()
	if got, want := p.Name+" "+p.Engine, os.Getenv("GUANACO_TEST_DEVICE"); !strings.Contains(got, want) || p.Workers < 1 || p.SharedBytes < 1 {
		t.Errorf("want %q, got %+v", want, p)
	}
}

func TestBinaryIsCachedAndRebuiltWhenDamaged(t *testing.T) {
	dir := t.TempDir()
	t.Setenv(diskcache.Env, dir)
	entry := func() (string, os.FileInfo) {
		mustWork(t, open(t))
		files, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
		if len(files) != 1 {
			t.Fatalf("the cache holds %v", files)
		}
		info, err := os.Stat(files[0])
		must(t, err)
		return files[0], info
	}
	file, first := entry()
	if _, second := entry(); !os.SameFile(first, second) {
		t.Error("a good entry was rebuilt")
	}
	must(t, os.Truncate(file, first.Size()/2))
	if _, third := entry(); third.Size() <= first.Size()/2 {
		t.Error("a damaged entry was kept")
	}
}

func TestDeviceWithoutFloat64RefusesIt(t *testing.T) {
	dev := open(t)
	opencl.TargetOf(dev.Backend()).NoFloat64 = true
	err := run(t, dev, queue.Over(1, rootOver[float64]{2, []float64{1}}))
	mustSay(t, err, "float64, which this device lacks")
	if !errors.Is(err, cgen.ErrUnsupported) {
		t.Errorf("%v is not ErrUnsupported", err)
	}
	mustWork(t, dev)
}

func TestLooseDivisionIsStillRoundedAsGos(t *testing.T) {
	dev := open(t)
	opencl.TargetOf(dev.Backend()).LooseDivision = true
	random := rand.New(rand.NewPCG(1, 2))
	x, want := make([]float32, 500), make([]float32, 500)
	for i := range x {
		x[i] = math.Float32frombits(random.Uint32N(0x7f800000))
		want[i] = kernel.Sqrt(x[i]) / 0.7
	}
	must(t, run(t, dev, queue.Over(len(x), rootOver[float32]{0.7, x})))
	if !slices.Equal(x, want) {
		t.Errorf("got %v, want %v", x, want)
	}
}

type weigh struct {
	Weights [200]int64
	Sum     []int64
}

func (k weigh) Run(kernel.Block) {
	for i, w := range k.Weights {
		k.Sum[0] += int64(i) * w
	}
}

func TestLaunchesInFlightKeepTheirOwnLongArguments(t *testing.T) {
	var tasks []queue.Task
	sum, want := make([]int64, 1), int64(0)
	for round := range int64(3) {
		k := weigh{Sum: sum}
		for i := range k.Weights {
			k.Weights[i] = int64(i) + round<<32
			want += int64(i) * k.Weights[i]
		}
		tasks = append(tasks, queue.Blocks(1, k))
	}
	must(t, run(t, open(t), tasks...))
	if sum[0] != want {
		t.Errorf("got %d, want %d", sum[0], want)
	}
}

// On PoCL the host does the large ones, between commands that do the small ones.
func TestLargeAndSmallCopiesKeepTheirOrder(t *testing.T) {
	const n = 300_001
	dev := open(t)
	a, err := acc.Alloc[int32](dev, 2*n)
	must(t, err)
	b, err := acc.Alloc[int32](dev, 2*n)
	must(t, err)
	want, got := slices.Repeat([]int32{7}, 2*n), make([]int32, 2*n)
	for i := range n {
		want[i] = int32(i)
	}
	must(t, run(t, dev, queue.Fill(a, 7), queue.Upload(a.Slice(1, n+1), want[:n]), queue.Fill(a.Slice(5, 6), -1),
		queue.Copy(b, a), queue.Copy(b.Slice(n+1, 2*n), b.Slice(0, n-1)), queue.Fill(b.Slice(n, n+1), -2), queue.Download(got, b)))
	copy(want[1:], want[:n])
	want[0], want[5], want[n] = 7, -1, -2
	copy(want[n+1:], want)
	if !slices.Equal(got, want) {
		t.Error("the copies have left other values than Go's")
	}
}

func TestOutOfMemoryLeavesTheDeviceUsable(t *testing.T) {
	dev := open(t)
	_, err := acc.Alloc[byte](dev, 1<<50)
	mustSay(t, err, "1125899906842624 bytes")
	if !errors.Is(err, acc.ErrOutOfMemory) {
		t.Errorf("%v is not ErrOutOfMemory", err)
	}
	mustWork(t, dev)
}

// horner has a loop that a block of one thread takes its items through together.
type horner struct {
	Degree          int
	Coefficients, X []float32
	Total           []int32
}

func (k horner) Run(b kernel.Block) {
	var total int32
	for i := range b.Elements(len(k.X)) {
		x, offset := k.X[i], float32(i%7)
		if i%3 == 0 {
			x = -k.Coefficients[0]
		}
		value, previous := offset, float32(1)
		for j := range k.Degree {
			value, previous = value*x+k.Coefficients[j], value
			total += int32(j + i)
		}
		k.X[i] = value - previous + offset
	}
	kernel.AtomicAdd(&k.Total[0], total)
}

func TestItemsThatShareALoopKeepTheirOwnValues(t *testing.T) {
	oracle, err := acc.Open("debug", 0, acc.Config{})
	must(t, err)
	defer oracle.Close()
	dev := open(t)
	try := func(dev *acc.Device, degree int) (horner, error) {
		k := horner{degree, []float32{2, -1, 3, 5}, make([]float32, 301), make([]int32, 1)}
		for i := range k.X {
			k.X[i] = float32(i % 5)
		}
		return k, run(t, dev, queue.Blocks(2, k))
	}
	for degree := -1; degree <= 4; degree++ {
		got, err := try(dev, degree)
		must(t, err)
		want, err := try(oracle, degree)
		must(t, err)
		if !slices.Equal(got.X, want.X) || got.Total[0] != want.Total[0] {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	_, err = try(dev, 5)
	mustSay(t, err, "index out of range [4] with length 4")
}
