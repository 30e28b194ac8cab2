//go:build unix

package dynlib

import (
	"runtime"

	"github.com/ebitengine/purego"
)

func open(path string) (uintptr, error) {
	// dlerror's text belongs to the thread that called dlopen.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func unload(handle uintptr) error { return purego.Dlclose(handle) }

func lookup(handle uintptr, name string) uintptr {
	address, _ := purego.Dlsym(handle, name) // 0 says all that the error does
	return address
}
