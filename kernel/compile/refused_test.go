package compile_test

import (
	"fmt"
	"math"
	"sort"
	"strconv"
	"time"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/kernel"
)

// refused has one thing that the compiler refuses in each case, and the cases
// are in the order of the comments that give their messages.
type refused struct {
	Case  int   `kernel:"const"`
	Table []int `kernel:"const"`
	N     int
	X, Y  []int
	V     kernel.View[int]
}

var counter int

func (k refused) Run(b kernel.Block) {
	k.hostCode()
	k.parallelLoops(b)
	k.runTimeChoices(b)
}

func (k refused) hostCode() {
	switch k.Case {
	case 0:
		k.Y[0] = counter // want "package variable counter"
	case 1:
		k.Y[0] = map[int]int{}[0] // want "maps are not supported"
	case 2:
		var c chan int // want "channels are not supported"
		c <- 1
	case 3:
		go k.hostCode() // want "goroutines are not supported"
	case 4:
		defer k.hostCode() // want "defer is not supported"
	case 5:
		goto end // want "goto is not supported; use a labelled break"
	case 6:
		k.Y[0] = make([]int, 4)[k.N] // want "make allocates, and a kernel has no heap; declare a variable, or use kernel.Local"
	case 7:
		k.Y[0] = append(k.X, 1)[0] // want "append allocates"
	case 8:
		fmt.Println(k.N) // want "use kernel.Printf"
	case 9:
		sort.Ints(k.Y) // want "package sort is not registered; keep it to host code or, if it is yours, add to it:\n\n\t//go:embed *.go"
	case 10:
		k.Y[0] = int(math.J0(2)) // want "undefined: math.J0"
	case 11:
		k.Y[0] = *(*int)(unsafe.Pointer(&k.N)) // want "unsafe.Pointer is not supported"
	case 12:
		k.Y[0] = len(string(rune(k.N))) // want "a conversion from int32 to string"
	case 13:
		panic(k.N) // want "panic with a constant string"
	case 14:
		kernel.Printf("%v", k.X) // want "not a real number or a boolean"
	case 15:
		kernel.Printf("%v", colour(k.N)) // want "formats itself"
	case 16:
		k.Y[0] = k.V.Slice(0, 1).Len() // want "View.Slice is for host code"
	case 17:
		if k.X == nil { // want "compare their lengths"
			return
		}
	case 18:
		k.Table[0]++ // want "a write to Table, which the kernel holds in a const field"
	}
end:
}

type colour int

func (c colour) String() string { return "colour " + strconv.Itoa(int(c)) }

func (k refused) parallelLoops(b kernel.Block) {
	var outer int
rows:
	for i := range b.Threads(k.N) {
		switch k.Case {
		case 19:
			outer = i // want "outer is declared outside this parallel loop and assigned inside it"
		case 20:
			k.Y[i] = outer // want "outer is read inside the parallel loop that accumulates into it"
			outer++
		case 21:
			outer += i
			outer *= i // want "outer is updated in two different ways"
		case 22:
			outer = 1
			if i > 3 {
				outer = 2 // want "outer is updated in two different ways"
			}
		case 23:
			outer /= i // want "/= on outer"
		case 24:
			k.Y[kernel.Next(&outer)] = i
			outer = i // want "elsewhere updated atomically"
		case 25:
			if k.X[i] > 0 {
				break rows // want "break leaves a parallel loop"
			}
		case 26:
			return // want "return leaves a parallel loop"
		case 27:
			for j := range b.Threads(2) { // want "a parallel loop (Threads) inside another (Threads)"
				k.Y[j]++
			}
		case 28:
			k.Y[i] = kernel.Shared[int](b, 4)[0] // want "kernel.Shared inside a loop over items"
		case 29:
			assign := func(p *int) { *p = i } // want "outer is declared outside this parallel loop"
			assign(&outer)
		}
	}
groups:
	for g := range b.Groups(k.N) {
		for i := range g.Lanes(k.N) {
			if k.Case == 30 && i > 0 {
				continue groups // want "continue leaves a parallel loop"
			}
		}
	}
	k.Y[0] = outer
}

func (k refused) runTimeChoices(b kernel.Block) {
	switch k.Case {
	case 31:
		from, to := k.X, k.Y
		for range k.N {
			to[0] = from[0] // want "which array, function or type to stands for is decided at run time, at refused_test.go:"
			from, to = to, from
		}
	case 32:
		var t term = unknown{}
		if k.N > 0 {
			t = number(1)
		}
		k.Y[0] = t.at(1) // want "which array, function or type t stands for"
	case 33:
		for i := range 100 {
			k.Y[i] = [2][]int{k.X, k.Y}[k.N][i] // want "a value of type []int is chosen at run time"
		}
	case 34:
		k.Y[0] = kernel.Local[int](b, k.N)[0] // want "the length of kernel.Local is not known"
	case 35:
		k.Y[0] = kernel.Shared[int](b, k.N+b.Index())[0] // want "the length of kernel.Shared is not known"
	case 36:
		k.Y[0] = kernel.Shared[int](b, 1<<40)[0] // want "an array takes more than"
	case 37:
		k.Y[0] = len(kernel.Shared[[]int](b, 1)) // want "which holds pointers"
	case 38:
		var p *int
		for i := k.N; ; i++ {
			x := k.X[i]
			if p = &x; x > 0 {
				break
			}
		}
		k.Y[0] = *p // want "x is used through a pointer, slice, closure or interface after"
	case 39:
		k.Y[0] = factorial(k.N)
	case 40:
		k.Y[0] = int(tick)
	case 41:
		switch any(colour(k.N)).(type) {
		case printable:
			k.Y[0] = 1
		case int:
		}
	}
}

func factorial(n int) int {
	if n == 0 {
		return 1
	}
	return n * factorial(n-1) // want "bound the recursion by constants"
}

const tick = time.Millisecond // want "package time is not registered"

type printable interface{ fmt.Stringer } // want "package fmt is for host code"
