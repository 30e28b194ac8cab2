package acc

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/tagged"
	"github.com/guanaco-hpc/guanaco/internal/device"
	"github.com/guanaco-hpc/guanaco/kernel"
)

// Config is how to open a device. The zero value suits most programs.
type Config struct {
	// Workers is the number of goroutines of the pool backend; 0 means
	// GOMAXPROCS. Other backends ignore it.
	Workers int
	// Exact keeps multiplications and additions from fusing, so that each rounds.
	Exact bool
	// OnCompile is called once for each version of a kernel that the device
	// compiles, by the goroutine that needed it.
	OnCompile func(*Code)
}

// Backends returns the names of the backends linked into the program, sorted.
func Backends() []string { return backend.Names() }

// DefaultBackend returns the backend and device index that GUANACO_BACKEND
// names, as in "opencl" or "cuda:1", or else the build tags' backend and 0.
func DefaultBackend() (name string, index int, err error) {
	setting := os.Getenv("GUANACO_BACKEND")
	name, number, numbered := strings.Cut(strings.ToLower(strings.TrimSpace(setting)), ":")
	if numbered {
		if index, err = strconv.Atoi(number); err != nil {
			return "", 0, fmt.Errorf("GUANACO_BACKEND=%q: want a backend's name, or a name and a device index as in cuda:1", setting)
		}
	}
	name = cmp.Or(name, tagged.Default())
	if _, err := backend.Lookup(name); err != nil {
		return "", 0, fmt.Errorf("GUANACO_BACKEND: %w", err)
	}
	return name, index, nil
}

// Devices describes the devices of a backend, or says why it cannot start.
func Devices(backendName string) ([]Properties, error) {
	_, list, err := start(backendName)
	return list, err
}

func start(name string) (backend.Driver, []Properties, error) {
	driver, err := backend.Lookup(name)
	if err != nil {
		return nil, nil, err
	}
	list, err := driver.Devices()
	if err != nil {
		return nil, nil, fmt.Errorf("backend %s cannot start: %w", name, err)
	}
	return driver, list, nil
}

// Open opens a device of the named backend, and never falls back on another. An
// empty name means the backend of [DefaultBackend], and then index 0 its device.
func Open(backendName string, index int, c Config) (*Device, error) {
	if backendName == "" {
		name, preferred, err := DefaultBackend()
		if err != nil {
			return nil, err
		}
		backendName, index = name, cmp.Or(index, preferred)
	}
	if c.Workers < 0 {
		return nil, fmt.Errorf("the number of workers is %d: want at least 1, or 0 for the default", c.Workers)
	}
	driver, list, err := start(backendName)
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= len(list) {
		return nil, fmt.Errorf("backend %s has no device %d: it has %d, numbered from 0", backendName, index, len(list))
	}
	d, err := driver.Open(index, backend.Config{Workers: c.Workers})
	if err != nil {
		return nil, fmt.Errorf("opening %s device %d: %w", backendName, index, err)
	}
	return Adopt(d, c), nil
}

// Adopt takes charge of a device that a backend's package has opened, for
// instance on a native context that the program already has.
func Adopt(d backend.Device, c Config) *Device {
	var observer device.Observer
	if c.OnCompile != nil {
		observer = func(p *device.Program, k kernel.Kernel) { c.OnCompile(&Code{k, p.IR, p}) }
	}
	return (*Device)(device.New(d, !c.Exact, observer))
}

var shared struct {
	sync.Mutex // guards device
	device     *Device
}

// Default returns the device of [DefaultBackend]. Every caller gets the same
// one, until that is closed; it need not be.
func Default() (*Device, error) {
	shared.Lock()
	defer shared.Unlock()
	if shared.device == nil || shared.device.state().Closing() {
		d, err := Open("", 0, Config{})
		if err != nil {
			return nil, err
		}
		shared.device = d
	}
	return shared.device, nil
}
