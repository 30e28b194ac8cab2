package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/queue"
)

// All returns the built-in benchmarks. Those of the group "default" give an
// overview. The others are sweeps, whose names start with their group and a slash.
func All() []Benchmark {
	return slices.Concat(
		inGroups(streamsAndKernels(), "default"), inGroups(algorithms(), "algorithms", "default"),
		inGroups(latencies(), "latency", "default"), inGroups(compilations(), "compile", "default"),
		inGroups(newcomers(), "newcomer"),
		sweep("algo", everyAlgorithm()), sweep("copies", everyCopy()),
		sweep("math32", everyFunction[float32]()), sweep("math64", everyFunction[float64]()),
	)
}

func inGroups(benchmarks []Benchmark, groups ...string) []Benchmark {
	for i := range benchmarks {
		benchmarks[i].Groups = slices.Concat(benchmarks[i].Groups, groups)
	}
	return benchmarks
}

// sweep names a group of many benchmarks, and makes them brief.
func sweep(group string, benchmarks []Benchmark) []Benchmark {
	for i := range benchmarks {
		benchmarks[i].Name, benchmarks[i].Time = group+"/"+benchmarks[i].Name, 24*time.Millisecond
	}
	return inGroups(benchmarks, group)
}

// Names returns the names of the built-in benchmarks that are one kernel each, sweeps aside.
func Names() (names []string) {
	for _, b := range slices.Concat(streamsAndKernels(), newcomers()) {
		names = append(names, b.Name)
	}
	return names
}

// Lookup returns the built-in benchmark with the given name.
func Lookup(name string) (Benchmark, error) {
	for _, b := range All() {
		if b.Name == name {
			return b, nil
		}
	}
	return Benchmark{}, fmt.Errorf("no benchmark is called %q; there are %s", name, strings.Join(Names(), ", "))
}

// Select returns the benchmarks that have one of the names, or are in a group
// that has, in the order of the names.
func Select(from []Benchmark, names ...string) (chosen []Benchmark, err error) {
	seen := map[string]bool{}
	for _, name := range names {
		known := false
		for _, b := range from {
			if b.Name != name && !slices.Contains(b.Groups, name) {
				continue
			}
			if known = true; !seen[b.Name] {
				seen[b.Name], chosen = true, append(chosen, b)
			}
		}
		if !known {
			return nil, fmt.Errorf("no benchmark or group is called %q", name)
		}
	}
	return chosen, nil
}

// over returns the work of one launch over n elements.
func over(n int, k kernel.Kernel) Work {
	return Work{Kernel: k, Tasks: []queue.Task{queue.Over(n, k)}}
}

// with completes the work.
func (w Work) with(c Cost, checksum func() float64, plain func()) Work {
	w.Cost, w.Checksum, w.Go = c, checksum, plain
	return w
}

// each is the cost of n items that each move so many bytes.
func each(n, bytes int) Cost { return Cost{Items: float64(n), Bytes: float64(n) * float64(bytes)} }

// product multiplies the sides of a box, and fails rather than overflow.
func product(s *Setup, sides ...int) int {
	n := 1
	for _, side := range sides {
		if n > math.MaxInt/side {
			s.Check(fmt.Errorf("a box of %v elements is too large", sides))
		}
		n *= side
	}
	return n
}

// A generator is a linear congruential one, so that a program in any language
// can make the same inputs. It starts at 1.
type generator uint32

// next returns a number from 0 up to but not including 1.
func (g *generator) next() float32 {
	*g = *g*1664525 + 1013904223
	return float32(*g>>8) * 0x1p-24
}

// uniform returns an array of n numbers from lo up to hi.
func uniform[T kernel.Number](s *Setup, g *generator, n int, lo, hi float32) Array[T] {
	return Make(s, n, func(int) T { return T(lo + (hi-lo)*g.next()) })
}
