package backend_test

import (
	"fmt"
	"log"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/interpreter"
)

// A board is the one device of a new backend. It borrows all but its name from the interpreter.
type board struct{ interpreter.Device }

func (b board) Properties() backend.Properties {
	p := b.Device.Properties()
	p.Backend, p.Name = "mychip", "evaluation board"
	return p
}

type driver struct{}

func (driver) Devices() ([]backend.Properties, error) {
	return []backend.Properties{board{}.Properties()}, nil
}

func (driver) Open(int, backend.Config) (backend.Device, error) { return board{}, nil }

func init() { backend.Register("mychip", driver{}) }

// A backend registers its driver from init, and programs then open it by name.
func Example() {
	dev, err := acc.Open("mychip", 0, acc.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	fmt.Println(dev.Properties().Name)
	// Output: evaluation board
}
