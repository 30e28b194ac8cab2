package dynlib

import (
	"fmt"
	"syscall"
)

func open(path string) (uintptr, error) {
	handle, err := syscall.LoadLibrary(path)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	return uintptr(handle), nil
}

func unload(handle uintptr) error { return syscall.FreeLibrary(syscall.Handle(handle)) }

func lookup(handle uintptr, name string) uintptr {
	address, _ := syscall.GetProcAddress(syscall.Handle(handle), name) // 0 says all that the error does
	return address
}
