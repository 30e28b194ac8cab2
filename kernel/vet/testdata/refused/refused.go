package refused // want package:"registered"

import (
	"embed"
	"fmt"
	"sort"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/vet/testdata/accepted"
)

//go:embed *.go
var source embed.FS

func init() { kernel.Register(source) }

type plain struct{ X []int }

func (k plain) Run(kernel.Block) {
	sort.Ints(k.X) // want "kernel refused.plain: package sort is not registered"
}

type generic[T kernel.Float] struct{ X kernel.View[T] }

func (k generic[T]) Run(b kernel.Block) {
	var last T
	for i := range b.Elements(k.X.Len()) {
		last = k.X.In(b)[i] // want "last is declared outside this parallel loop"
	}
	k.X.In(b)[0] = last
}

var _, _ = generic[float32]{}, generic[float64]{}

type sizedLate struct {
	N int
	X []int
}

func (k sizedLate) Run(b kernel.Block) {
	k.X[0] = kernel.Local[int](b, k.N)[0] // want "the length of kernel.Local is not known"
}

type pastUnknowns[T kernel.Number, O kernel.Operator[T]] struct {
	Order int `kernel:"const"`
	Op    O
	Shape accepted.Shape
	X     []T
}

func (k pastUnknowns[T, O]) Run(b kernel.Block) {
	if k.Order < 1 {
		panic("no order")
	}
	if k.Shape != nil {
		k.X[1] = T(k.Shape.Width())
	}
	weights := kernel.Local[T](b, k.Order+k.Shape.Width())
	k.X[0] = k.Op.Combine(weights[0], k.Op.Identity())
	_ = make([]T, 4) // want "make allocates"
}

type verbose struct {
	Debug bool `kernel:"const"`
}

func (k verbose) Run(kernel.Block) {
	if k.Debug {
		fmt.Println() // want "use kernel.Printf"
	}
}

var _ = verbose{Debug: true}

type tabled struct{}

var widths = []int{1}

func (tabled) Width() int {
	return widths[0] // want "package variable widths"
}

var _ = accepted.Shaped{Shape: tabled{}}

type callback struct {
	F func() // want "field F has type func\\(\\), which a kernel cannot take; use a type with a method"
}

func (callback) Run(kernel.Block) {}

type ragged struct {
	Rows [][]int // want "field Rows has elements of type \\[\\]int, which holds pointers"
}

func (ragged) Run(kernel.Block) {}

type counter struct{ N int }

func (k *counter) Run(kernel.Block) {
	k.N++ // want "a write to field N of a kernel that is passed by pointer"
}

//guanaco:novet
type exempt struct{ F func() }

func (exempt) Run(kernel.Block) {}

var _ = exempt{}
