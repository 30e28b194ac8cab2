package kernel_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// Tally counts bytes by their last two bits, and adds them to Sum[0].
type Tally struct {
	Bytes       []byte
	Counts, Sum []int
}

func (k Tally) Run(b kernel.Block) {
	sum := 0
	for i := range b.Elements(len(k.Bytes)) {
		k.Counts[k.Bytes[i]&3]++ // an update, of which none is lost
		sum += int(k.Bytes[i])   // a reduction over this block's share
	}
	k.Sum[0] += sum
}

// The package that holds a kernel also calls [kernel.Register], which is not shown here.
func Example() {
	k := Tally{Bytes: []byte{1, 2, 3, 5, 9}, Counts: make([]int, 4), Sum: make([]int, 1)}
	if err := queue.Run(context.Background(), len(k.Bytes), k); err != nil {
		log.Fatal(err)
	}
	fmt.Println(k.Counts, k.Sum)
	// Output: [0 3 1 1] [20]
}

// Transpose sets To to From with its axes swapped.
type Transpose struct{ From, To kernel.Slice2[int] }

func (k Transpose) Run(b kernel.Block) {
	for p := range b.Elements2(kernel.Index2{}, k.To.Size()) {
		k.To.Set(p.X, p.Y, k.From.At(p.Y, p.X))
	}
}

func ExampleBlock_Elements2() {
	from := kernel.NewSlice2([]int{1, 2, 3, 4, 5, 6}, kernel.Index2{X: 3, Y: 2}, 3)
	to := kernel.NewSlice2(make([]int, 6), kernel.Index2{X: 2, Y: 3}, 2)
	if err := queue.Run(context.Background(), 6, Transpose{from, to}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(to.Flat())
	// Output: [1 4 2 5 3 6]
}

// Reverse reverses X through the memory of one block.
type Reverse struct{ X []int }

func (k Reverse) Run(b kernel.Block) {
	held := kernel.Shared[int](b, len(k.X))
	for i := range b.Threads(len(held)) {
		held[i] = k.X[i]
	}
	// The end of a parallel loop is a barrier.
	for i := range b.Threads(len(held)) {
		k.X[i] = held[len(held)-1-i]
	}
}

func ExampleShared() {
	x := []int{1, 2, 3, 4}
	if err := queue.Run(context.Background(), 1, Reverse{x}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(x)
	// Output: [4 3 2 1]
}

// Positives lists the positive elements of X in any order, and counts them in Len[0].
type Positives struct{ X, List, Len []int }

func (k Positives) Run(b kernel.Block) {
	for i := range b.Elements(len(k.X)) {
		if k.X[i] > 0 {
			k.List[kernel.Next(&k.Len[0])] = k.X[i]
		}
	}
}

func ExampleNext() {
	k := Positives{X: []int{3, -1, 4, -1, 5}, List: make([]int, 5), Len: make([]int, 1)}
	if err := queue.Run(context.Background(), len(k.X), k); err != nil {
		log.Fatal(err)
	}
	fmt.Println(slices.Sorted(slices.Values(k.List[:k.Len[0]])))
	// Output: [3 4 5]
}
