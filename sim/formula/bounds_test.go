package formula

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func randomText(r *rand.Rand, depth int) string {
	pick := func(words ...string) string { return words[r.IntN(len(words))] }
	if depth == 0 {
		return pick("x", "y", "z", "0", "1", "-2", "0.5", "3", "1e-200", "1e200")
	}
	a, b := randomText(r, depth-1), randomText(r, r.IntN(depth))
	name := pick(Functions()...)
	switch _, isUnary := unaryFunctions[name]; {
	case r.IntN(2) == 0:
		return fmt.Sprintf("((%s) %s (%s))", a, pick("+", "-", "*", "*", "/", "^", "<", "<=", ">", ">=", "==", "!=", "and", "or"), b)
	case r.IntN(8) == 0:
		return fmt.Sprintf(pick("(not (%s))", "(-(%s))", "((%[1]s) * (%[1]s))", "((%s)^2)", "((%s)^3)"), a)
	case isUnary:
		return fmt.Sprintf("%s(%s)", name, a)
	case name == "where":
		return fmt.Sprintf("where(%s, %s, %s)", a, b, randomText(r, depth-1))
	}
	return fmt.Sprintf("%s(%s, %s)", name, a, b)
}

func TestEveryValueLiesWithinItsBounds(t *testing.T) {
	r, known := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		text := randomText(r, 1+r.IntN(3))
		f, err := new(Scope).Parse(text)
		if err != nil {
			continue // it has a constant that is not finite
		}
		var box [Time + 1]interval
		for axis := range 3 {
			box[axis] = hull(float64(r.IntN(13)-6)/2, float64(r.IntN(13)-6)/2)
		}
		v := bounds(f.root, box)
		if !v.isKnown() {
			continue
		}
		known++
		for range 30 {
			var p [3]float64
			for axis := range p {
				lo, hi := box[axis].lo, box[axis].hi
				inside := lo + r.Float64()*(hi-lo)
				p[axis] = min(max([...]float64{lo, hi, inside, math.Round(inside)}[r.IntN(4)], lo), hi)
			}
			if got := f.At(p[0], p[1], p[2]); !(v.lo <= got && got <= v.hi) {
				t.Fatalf("%s is %g at %g, outside %g for the box %g", text, got, p, v, box)
			}
		}
	}
	if known < 10_000 {
		t.Errorf("only %d formulas have bounds", known)
	}
}

func TestUsualProfilesAreKnownToBeEmptyAwayFromThePlasma(t *testing.T) {
	lo, hi := [3]float64{2, -5, -5}, [3]float64{9, 5, 5}
	for text, want := range map[string]bool{
		"1e25 * (0 < x < 1)":                       true,
		"1e25 * (1 - (x > 1)) * (2 + sin(y))":      true,
		"where(sqrt(x*x + y^2) < 1, 1e25, 0)":      true,
		"1e25 * max(0, 1 - hypot(x, z))":           true,
		"1e25 * exp(-(x / 0.3)^2) * (mod(y, 2)<1)": true,
		"1e25 * exp(-x)":                           false,
		"1e25 * (x < 2.1)":                         false,
		"-1 * (x > 1)":                             false,
		"(x < 1) * sqrt(y)":                        false,
	} {
		f, err := new(Scope).Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := f.Below(1e10, lo, hi); got != want {
			t.Errorf("%s: Below is %t, want %t", text, got, want)
		}
	}
}
