package acc_test

import (
	"embed"
	"errors"
	"fmt"
	"log"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/tagged"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

//go:embed *.go
var source embed.FS

func init() {
	kernel.Register(source)
	backend.Register("broken", broken{})
}

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// broken is a backend whose library is missing.
type broken struct{ backend.Driver }

func (broken) Devices() ([]backend.Properties, error) { return nil, errors.New("install libbroken") }

func open(t *testing.T, name string, c acc.Config) *acc.Device {
	t.Helper()
	dev, err := acc.Open(name, 0, c)
	must(t, err)
	t.Cleanup(func() { must(t, dev.Close()) })
	return dev
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one that says %q", err, want)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestEnvironmentPicksTheDefault(t *testing.T) {
	for setting, want := range map[string]string{"": tagged.Default(), "debug": "debug", "Serial:0": "serial"} {
		t.Setenv("GUANACO_BACKEND", setting)
		if name, index, err := acc.DefaultBackend(); name != want || index != 0 || err != nil {
			t.Errorf("%q gives %s:%d and error %v, want %s:0", setting, name, index, err, want)
		}
	}
}

func TestBackendThatCannotStartIsAnError(t *testing.T) {
	for setting, want := range map[string]string{
		"broken": "install libbroken", "abacus": "debug, ", "pool:1": "no device 1", "pool:-1": "no device -1", "pool:first": "device index",
	} {
		t.Setenv("GUANACO_BACKEND", setting)
		says(t, errorOf(acc.Default()), want)
	}
	for _, name := range []string{"cuda", "opencl"} {
		if !slices.Contains(acc.Backends(), name) {
			says(t, errorOf(acc.Devices(name)), "-tags "+name)
		}
	}
	says(t, errorOf(acc.Open("pool", 0, acc.Config{Workers: -1})), "workers")
	says(t, errorOf(acc.Open("pool", 0, acc.Config{Workers: 1 << 30})), "too many")
}

func TestDefaultIsSharedUntilClosed(t *testing.T) {
	t.Setenv("GUANACO_BACKEND", "pool")
	var devices [3]*acc.Device
	for i := range devices {
		var err error
		devices[i], err = acc.Default()
		must(t, err)
		if i > 0 {
			must(t, devices[i].Close())
		}
	}
	if devices[0] != devices[1] || devices[1] == devices[2] {
		t.Errorf("got devices %p, %p and, after Close, %p", devices[0], devices[1], devices[2])
	}
}

func TestListedDevicesAreThoseThatOpen(t *testing.T) {
	for _, name := range []string{"debug", "pool", "serial"} {
		list, err := acc.Devices(name)
		must(t, err)
		p := open(t, name, acc.Config{}).Properties()
		if len(list) != 1 || list[0] != p || p.Backend != name || p.Kind != acc.CPU || p.Engine == "" || !p.Float64 {
			t.Errorf("%s lists %+v and opens %+v", name, list, p)
		}
	}
}

func TestPoolHonoursGOMAXPROCS(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	for asked, want := range map[int]int{0: 5, 3: 3} {
		p := open(t, "pool", acc.Config{Workers: asked}).Properties()
		if p.Engine == backend.EngineGo {
			want = 1
		}
		if p.Workers != want {
			t.Errorf("asking for %d workers gives %d, want %d", asked, p.Workers, want)
		}
	}
}

func TestAllocRefusesBadRequests(t *testing.T) {
	dev := open(t, "serial", acc.Config{})
	says(t, errorOf(acc.Alloc[*int](dev, 1)), "pointers")
	says(t, errorOf(acc.Alloc[string](dev, 1)), "pointers")
	says(t, errorOf(acc.Alloc[[2]struct{ _ []int }](dev, 1)), "pointers")
	says(t, errorOf(acc.Alloc[struct{}](dev, 1)), "empty")
	says(t, errorOf(acc.Alloc[int](dev, -1)), "negative")
	says(t, errorOf(acc.Alloc[int](nil, 1)), "nil")
	for _, err := range []error{
		errorOf(acc.Alloc[byte](dev, math.MaxInt)), errorOf(acc.Alloc[int32](dev, math.MaxInt)), errorOf(acc.Alloc[[1 << 20]int64](dev, 1<<30)),
	} {
		if !errors.Is(err, acc.ErrOutOfMemory) {
			t.Errorf("got error %v, want out of memory", err)
		}
	}
	must(t, errorOf(acc.Alloc[struct {
		A [3]complex64
		B bool
	}](dev, 1)))
	must(t, dev.Close())
	says(t, errorOf(acc.Alloc[int](dev, 1)), "closed")
}

func TestDeviceCountsLiveAndPeakBytes(t *testing.T) {
	dev := open(t, "serial", acc.Config{})
	expect := func(live, peak int64) {
		t.Helper()
		if got := dev.Usage(); got != (acc.Usage{Live: live, Peak: peak}) {
			t.Errorf("got %+v, want %d and %d", got, live, peak)
		}
	}
	a, err := acc.Alloc[float64](dev, 100_000)
	must(t, err)
	b, err := acc.Alloc[int16](dev, 5)
	must(t, err)
	expect(800_010, 800_010)
	must(t, a.Free())
	says(t, a.Free(), "freed")
	says(t, errorOf(a.Memory()), "freed")
	expect(10, 800_010)
	must(t, dev.Close())
	expect(0, 800_010)
	says(t, errorOf(b.Memory()), "closed")
	must(t, b.Free())
}

func TestUnreachableBufferIsFreed(t *testing.T) {
	dev := open(t, "serial", acc.Config{})
	must(t, errorOf(acc.Alloc[byte](dev, 1<<20)))
	for range 10_000 {
		if runtime.GC(); dev.Usage().Live == 0 {
			return
		}
	}
	t.Error("the buffer is still live")
}

type axpy struct {
	Power int `kernel:"const"`
	Tile  int
	A     float32
	X, Y  []float32
}

func (k axpy) Run(b kernel.Block) {
	tile := kernel.Shared[float32](b, k.Tile)
	for i := range b.Threads(k.Tile) {
		tile[i] = k.X[i]
	}
	for i := range b.Threads(k.Tile) {
		k.Y[i] = k.A*tile[k.Tile-1-i] + float32(k.Power)
	}
}

func TestEachVersionOfAKernelIsCompiledOnce(t *testing.T) {
	var compiled atomic.Int32
	dev := open(t, "serial", acc.Config{OnCompile: func(c *acc.Code) {
		if _, ok := c.Kernel.(axpy); !ok || c.IR.Name != "acc_test.axpy" || c.Listing() == "" {
			t.Errorf("the observer was given %+v", c)
		}
		compiled.Add(1)
	}})
	x, y := make([]float32, 8), make([]float32, 8)
	versions := []axpy{
		{Power: 1, Tile: 4, X: x, Y: y},
		{Power: 2, Tile: 4, X: x, Y: y}, // another constant
		{Power: 1, Tile: 8, X: x, Y: y}, // another size of array
		{Power: 1, Tile: 4, X: x, Y: x}, // overlap
	}
	var group sync.WaitGroup
	for i := range 8 * len(versions) {
		group.Go(func() {
			k := versions[i%len(versions)]
			k.A = float32(i)
			if c, err := dev.Compile(k); err != nil || c.IR.Pins[0].Bits != uint64(k.Tile) {
				t.Errorf("compiling %+v gives other code, or error %v", k, err)
			}
		})
	}
	group.Wait()
	if got := int(compiled.Load()); got != len(versions) {
		t.Errorf("%d versions took %d compilations", len(versions), got)
	}
}

func TestExactTurnsFusionOff(t *testing.T) {
	for _, exact := range []bool{false, true} {
		c, err := open(t, "debug", acc.Config{Exact: exact}).Compile(axpy{Power: 3, Tile: 4})
		must(t, err)
		fused := false
		ir.Walk(c.IR.Body, func(in *ir.Instr) { fused = fused || in.Op == ir.FMA })
		if fused == exact {
			t.Errorf("with Exact %v the IR is:\n%v", exact, c.IR)
		}
	}
}

func ExampleAlloc() {
	dev, err := acc.Open("serial", 0, acc.Config{})
	if err != nil {
		log.Panic(err)
	}
	defer dev.Close()
	x, err := acc.Alloc[float32](dev, 1000)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(dev, "holds", dev.Usage().Live, "bytes in", x.Len(), "elements")
	// Output: serial device 0 holds 4000 bytes in 1000 elements
}

func TestRowsArePaddedUnlessThatWouldWasteMuch(t *testing.T) {
	dev := open(t, "serial", acc.Config{})
	for nx, want := range map[int]int{0: 0, 3: 3, 11: 16, 16: 16, 17: 17, 100: 112} {
		b, err := acc.Alloc2[float32](dev, nx, 5)
		if must(t, err); b.View().Pitch() != want || b.View().Size().X != nx {
			t.Errorf("rows of %d have the layout %+v, want a pitch of %d", nx, b.View(), want)
		}
	}
	says(t, errorOf(acc.Alloc2[int](dev, 3, -1)), "negative")
	says(t, errorOf(acc.Alloc2[int](nil, 3, 1)), "nil")
	says(t, errorOf(acc.Alloc2[struct{}](dev, 3, 1)), "empty")
	says(t, errorOf(acc.Alloc3[byte](dev, 1<<30, 1<<30, 16)), "out of memory")
}

func TestHostMemoryRefusesBadRequests(t *testing.T) {
	dev := open(t, "serial", acc.Config{})
	says(t, errorOf(acc.WrapSlice(dev, []string{"a"})), "pointers")
	says(t, errorOf(acc.AllocPinned[int](dev, -1)), "negative")
	says(t, errorOf(acc.AllocPinned[int](dev, 1<<55)), "out of memory")
	says(t, errorOf(acc.AllocPinned[int](nil, 1)), "nil")
	if p, err := acc.AllocPinned[int](dev, 0); err != nil || len(p.Data) != 0 {
		t.Errorf("pinning nothing gave %v, %v", p, err)
	}
}

func TestFlatBufferHoldsARectangleAndItsPadding(t *testing.T) {
	dev, err := acc.Open("serial", 0, acc.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	b, err := acc.Alloc2[float32](dev, 30, 3)
	if err != nil || b.Flat().Len() != 2*32+30 || b.Flat().View() != b.View().Flat() {
		t.Errorf("the buffer is %+v, %v", b, err)
	}
}
