package hostile

import (
	"os"
	"regexp"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/queue"
)

// mappings counts those of the process whose line in its map matches a pattern.
func mappings(t *testing.T, pattern string) int {
	maps, err := os.ReadFile("/proc/self/maps")
	must(t, err)
	return len(regexp.MustCompile(pattern).FindAll(maps, -1))
}

func TestCodeIsNeverWritableAndGoesWithItsDevice(t *testing.T) {
	const code, both = `(?m) r-xp 0+ 00:00 0 *$`, ` .wx. `
	before := mappings(t, code)
	eachPool(t, func(t *testing.T, dev *acc.Device) {
		must(t, launch(queue.Blocking(dev), 1, sized{N: 100, X: []int{0}}))
		if mappings(t, code) <= before || mappings(t, both) != 0 {
			t.Errorf("%d mappings hold code, and %d are writable and executable", mappings(t, code)-before, mappings(t, both))
		}
	})
	if left := mappings(t, code) - before; left != 0 {
		t.Errorf("%d mappings of code are left", left)
	}
}
