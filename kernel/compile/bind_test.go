package compile_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/compile"
	"github.com/guanaco-hpc/guanaco/kernel/rand"
)

type holding[T any] struct{ Field T }

func (holding[T]) Run(kernel.Block) {}

type constantly[T any] struct {
	Field T `kernel:"const"`
}

func (constantly[T]) Run(kernel.Block) {}

func TestKeysDifferExactlyWhereCodeMay(t *testing.T) {
	classes := [][]kernel.Kernel{
		{holding[int]{1}, holding[int]{2}},
		{&holding[int]{1}},
		{holding[uint]{1}},
		{holding[term]{number(1)}, holding[term]{number(2)}},
		{holding[term]{unknown{}}},
		{holding[term]{}},
		{holding[[]int]{}, holding[[]int]{[]int{1}}},
		{constantly[float64]{0}},
		{constantly[float64]{math.Copysign(0, -1)}},
		{constantly[float64]{math.NaN()}, constantly[float64]{math.NaN()}},
		{constantly[[2]string]{[2]string{"ab", "c"}}},
		{constantly[[2]string]{[2]string{"a", "bc"}}},
		{constantly[term]{sum{sum{number(1)}, number(2)}}},
		{constantly[term]{sum{sum{number(1), number(2)}}}},
		{constantly[term]{&operator{left: number(1)}}, constantly[term]{&operator{left: number(1)}}},
		{constantly[term]{&operator{right: number(1)}}},
	}
	classOf := map[string]int{}
	for class, kernels := range classes {
		for _, k := range kernels {
			classOf[bind(t, k).Key] = class
			mustCompile(t, k)
		}
	}
	for class, kernels := range classes {
		if got := classOf[bind(t, kernels[0]).Key]; got != class {
			t.Errorf("%#v has the key of %#v", kernels[0], classes[got][0])
		}
	}
	if len(classOf) != len(classes) {
		t.Errorf("%d keys for %d classes", len(classOf), len(classes))
	}
}

type mixed struct {
	flag  bool
	Small [2]int8
	Z     complex64
	Fixed int `kernel:"const"`
	Axes  [2]struct{ E kernel.View[rand.Bits] }
	host  []entry
}

func (mixed) Run(kernel.Block) {}

func TestArgumentsAreInTheOrderOfTheCode(t *testing.T) {
	k := mixed{flag: true, Small: [2]int8{-1, 2}, Z: 1 - 2i, Fixed: 9, host: make([]entry, 3)}
	b, code := bind(t, k), mustCompile(t, k)
	if want := []uint64{1, math.MaxUint64, 2, 0x3f800000, 0xc0000000}; !slices.Equal(b.Scalars, want) {
		t.Errorf("Scalars = %x, want %x", b.Scalars, want)
	}
	if got, want := fmt.Sprint(code.Scalars), "[{flag bool} {Small[0] int8} {Small[1] int8} {Z.real float32} {Z.imag float32}]"; got != want {
		t.Errorf("the code takes %s, want %s", got, want)
	}
	bits := reflect.TypeFor[rand.Bits]()
	want := []compile.View{
		{Name: "Axes[0].E", ElemSize: 16, Elem: bits}, {Name: "Axes[1].E", ElemSize: 16, Elem: bits},
		{Name: "host", Host: unsafe.Pointer(&k.host[0]), Len: 3, ElemSize: 16, Elem: reflect.TypeFor[entry]()},
	}
	if !slices.Equal(b.Views, want) {
		t.Errorf("Views = %v, want %v", b.Views, want)
	}
	for i, v := range want {
		if m := code.Views[i]; m.Name != v.Name || m.ElemSize != v.ElemSize {
			t.Errorf("view %d of the code is %v, want %s", i, m, v.Name)
		}
	}
}

// A kernel that is one pointer lies in its interface, where others are pointed to.
func TestAKernelOfOnePointerIsBoundByItsTarget(t *testing.T) {
	key := func(x int) string { return bind(t, constantly[*int]{&x}).Key }
	if one, again, two := key(1), key(1), key(2); one != again || one == two {
		t.Errorf("the keys for 1, 1 and 2 are %q, %q and %q", one, again, two)
	}
}

func TestNamesLeaveOutImportPaths(t *testing.T) {
	if got, want := bind(t, holding[pair[rand.Bits, []int]]{}).Name, "compile_test.holding[compile_test.pair[rand.Bits,[]int]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAPointerIsBoundByItsValueThen(t *testing.T) {
	k := &holding[int]{1}
	b := bind(t, k)
	k.Field = 2
	if got := b.Kernel.(*holding[int]).Field; got != 1 {
		t.Errorf("the binding's kernel holds %d, want 1", got)
	}
}

func TestOverlapIsOfBytesInUse(t *testing.T) {
	x := make([]int, 10)
	for _, c := range []struct {
		k    stencil
		want bool
	}{{stencil{x[:5], x[5:]}, false}, {stencil{x[:6], x[5:]}, true}, {stencil{x, x[5:5]}, false}, {stencil{x[3:4], x}, true}} {
		if got := bind(t, c.k).Overlap(); got != c.want {
			t.Errorf("lengths %d and %d: Overlap = %v", len(c.k.X), len(c.k.Y), got)
		}
	}
}

func TestWideCountsTheScalarsOfAnElement(t *testing.T) {
	for n, want := range map[int]bool{1 << 20: false, 1 << 28: true} {
		if got := (&compile.Binding{Views: []compile.View{{Len: n, ElemSize: 8}}}).Wide(); got != want {
			t.Errorf("%d elements of 8 bytes: Wide = %v", n, got)
		}
	}
}

func TestFieldsThatCannotBeArgumentsAreNamed(t *testing.T) {
	cycle := &operator{}
	cycle.left = cycle
	var doubling term = number(1)
	for range 60 {
		doubling = sum{doubling, doubling}
	}
	for _, c := range []struct {
		k    kernel.Kernel
		want string
	}{
		{nil, "the kernel is nil"},
		{(*plugged)(nil), "the kernel is nil"},
		{holding[func()]{}, "field Field has type func(), which a kernel cannot take; use a type with a method"},
		{holding[[1]pair[int, string]]{}, "field Field[0].Second has type string"},
		{holding[*int]{}, "hold the value itself"},
		{constantly[map[int]int]{}, "has type map[int]int"},
		{holding[[][]int]{}, "elements of type []int, which holds pointers"},
		{holding[kernel.View[*int]]{}, "elements of type *int, which holds pointers"},
		{holding[[5000]int]{}, "more than 4096 numbers"},
		{constantly[term]{cycle}, "refers to itself"},
		{constantly[term]{doubling}, "const fields hold more than"},
	} {
		if _, err := compile.Bind(c.k); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%T: got %v, want %q", c.k, err, c.want)
		}
	}
}

func BenchmarkBind(b *testing.B) {
	k := kernel.Kernel(sized{1, 2, make([]int, 1), make([]int, 1)})
	for b.Loop() {
		if _, err := compile.Bind(k); err != nil {
			b.Fatal(err)
		}
	}
}
