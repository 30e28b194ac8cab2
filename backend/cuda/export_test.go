//go:build cuda && linux

package cuda

import (
	"reflect"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/cgen"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// OpenAfresh loads both libraries again, so that it sees the double's settings
// of the moment, and opens a card.
func OpenAfresh(index int) (backend.Device, error) {
	cu, err := loadDriver()
	if err != nil {
		return nil, err
	}
	return cu.open(&cu.cards[index], 0)
}

// Symbols returns the names of the C functions that the backend calls.
func Symbols() (names []string) {
	for _, table := range []reflect.Type{reflect.TypeFor[driverAPI](), reflect.TypeFor[nvrtcAPI]()} {
		for field := range table.Fields() {
			names = append(names, symbolOf(field))
		}
	}
	return names
}

// NVRTC is the compiler that the backend would load, with no driver.
type NVRTC struct{ *compiler }

func LoadNVRTC() (NVRTC, error) {
	c, err := loadCompiler(13000)
	return NVRTC{c}, err
}

// Generate returns a kernel's source and options as a device would make them, given its card's shared memory.
func (c NVRTC) Generate(k *ir.Kernel, optInSharedBytes int, allRegisters bool) (*cgen.Program, error) {
	target := (&card{Properties: backend.Properties{GroupWidth: 32}, optInSharedBytes: optInSharedBytes}).target()
	target.AllRegisters = allRegisters
	code, err := cgen.Generate(k, target)
	if err == nil {
		code.Options = c.options(code)
	}
	return code, err
}

func (c NVRTC) String() string { return c.path + " " + c.version.String() }

func (c NVRTC) BuildSource(source string, arch int, options ...string) (image []byte, log string, err error) {
	target, err := c.architectureFor(&card{arch: arch})
	if err != nil {
		return nil, "", err
	}
	return c.compile("kernel.cu", source, target, options)
}

// Current returns the context of the calling thread.
func Current() (context Context, err error) {
	cu, err := loadedDriver()
	if err != nil {
		return 0, err
	}
	if err := cu.CtxPopCurrent.Call(&context); err != nil || context == 0 {
		return 0, nil //nolint:nilerr // It fails when there is none.
	}
	return context, cu.CtxPushCurrent.Call(context)
}
