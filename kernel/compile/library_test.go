package compile

import (
	"fmt"
	"go/types"
	"reflect"
	"sync"
	"testing"

	"github.com/guanaco-hpc/guanaco/kernel"
)

func TestKernelsCompileSideBySideWhileAnotherIsHeldUp(t *testing.T) {
	f := newFuzzer(t)
	f.lib = newLibrary(nil)
	slow, err := f.job(fuzzedPath, "k.X[0] = kernel.Local[int](b, 3)[k.N]", 0)
	if err != nil {
		t.Fatal(err)
	}
	held := false
	slow.arrayOf(intType, 3).elem = sync.OnceValue(func() *typ {
		held = true
		var others sync.WaitGroup
		for i, body := range append(f.seeds, f.seeds...) {
			others.Go(func() {
				j, err := f.job(fmt.Sprint(fuzzedPath, i), body, 0)
				if err == nil {
					_, err = j.compile()
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		others.Wait()
		return intType
	})
	if _, err := slow.compile(); err != nil || !held {
		t.Errorf("the first kernel was held up: %t; its error is %v", held, err)
	}
}

type stage[T any] struct{ Value T }

func (s stage[T]) get() T { return s.Value }

type staged[T kernel.Number] struct {
	A stage[T]
	B stage[[]T]
	C stage[[1]T]
}

func (k staged[T]) Run(kernel.Block) { k.B.get()[0] = k.A.get() + k.C.get()[0] }

// Package go/types expands an instance's methods on demand, through the checker
// that made it unless that has let go. A shared one shows under the race detector.
func TestMethodsOfGenericTypesAreFoundSideBySide(t *testing.T) {
	b, err := Bind(staged[int]{})
	if err != nil {
		t.Fatal(err)
	}
	lib := newLibrary(nil)
	var all sync.WaitGroup
	// The library's lock would order whole translations by chance, so the look-ups go first.
	for _, f := range newTranslator(newJob(lib, b, Target{})).typeFor(reflect.TypeOf(b.Kernel)).fields {
		all.Go(func() {
			if method, _, _ := types.LookupFieldOrMethod(f.t.goType, true, f.t.goType.(*types.Named).Obj().Pkg(), "get"); method == nil {
				t.Errorf("%v has no method", f.t)
			}
		})
	}
	all.Wait()
	for range 4 {
		all.Go(func() {
			if _, err := newJob(lib, b, Target{}).compile(); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}
