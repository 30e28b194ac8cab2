package compile

import (
	"fmt"
	"sync"
	"testing"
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
