package formula_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/sim/formula"
)

// cases holds each formula's value at (2e-6, 3, -0.5).
var cases = map[string]float64{
	"1 + 2*y - 6/y":              5,
	"1/2":                        0.5,
	"1E25":                       1e25,
	"-y^2":                       -9,
	"-y**2":                      -9,
	"2^y^2":                      512,
	"y^-2 * 18":                  2,
	"z^3":                        -0.125,
	"y^0":                        1,
	"y^7":                        2187,
	"y^0.5":                      math.Sqrt(3),
	"z^100":                      0x1p-100,
	"pow(y, z)":                  1 / math.Sqrt(3),
	"x^8 / 1e-6^8":               256,
	"1e25 * exp(-(x/1e-6)^2)":    1e25 * math.Exp(-4),
	"(y > 3) + 2*(y >= 3)":       2,
	"(y < 3) + 2*(y <= 3)":       2,
	"(y == 3) + 2*(y != 3)":      1,
	"(1 < y < 2) + 2*(1<y<4)":    2,
	"(y and 0) + 2*(0 or z)":     2,
	"(not y) + 2*(!(y - 3))":     2,
	"where(z > 0, sqrt(z), 7)":   7,
	"where(z, y, log(z))":        3,
	"where(1 > 2, 0/0, y)":       3,
	"min(y, 5, z) + max(+y, 1)":  2.5,
	"mod(z, 2)":                  1.5,
	"abs(z)+floor(z)+8*ceil(-z)": 7.5,
	"Sin(PI * Z)":                -1,
	"round(y * z)":               -2,
	"log2(y)":                    math.Log2(3),
	"erf(z)":                     math.Erf(-0.5),
	"hypot(y, 4)":                5,
	"cos(y)":                     math.Cos(3),
	"tan(y)":                     math.Tan(3),
	"asin(z)":                    -math.Pi / 6,
	"acos(z)":                    2 * math.Pi / 3,
	"atan(y)":                    math.Atan(3),
	"atan2(y, z)":                math.Atan2(3, -0.5),
	"sinh(y)":                    math.Sinh(3),
	"cosh(y)":                    math.Cosh(3),
	"tanh(z)":                    math.Tanh(-0.5),
	"log(y)":                     math.Log(3),
	"log10(x / 2)":               -6,
	"y > 2 ? 1. : log(z)":        1,
	"!(y > 4) && (!z) * 2 == 0":  1,
	"2.*y − .5 × 1.e1":           1,
	"sqrt(y)\n  * 2":             math.Sqrt(12),
}

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-14*math.Abs(want) }

func TestFormulasHaveTheirUsualMeaning(t *testing.T) {
	for text, want := range cases {
		if got := formula.MustParse(text).At(2e-6, 3, -0.5); !near(got, want) {
			t.Errorf("%s = %v, want %v", text, got, want)
		}
	}
}

func TestNaNIsNotHiddenByMinOrMax(t *testing.T) {
	for _, text := range []string{"max(0, sqrt(x))", "min(sqrt(x), 1)"} {
		if got := formula.MustParse(text).At(-1, 0, 0); !math.IsNaN(got) {
			t.Errorf("%s = %v, want NaN", text, got)
		}
	}
}

func TestAFormulaKnowsWhatItVariesWith(t *testing.T) {
	if v, ok := formula.MustParse("where(1, 2^3, x)").Value(); !ok || v != 8 {
		t.Errorf("Value = %v, %v, want 8, true", v, ok)
	}
	if v, ok := (formula.Formula{}).Value(); !ok || v != 0 {
		t.Errorf("the zero Formula's Value = %v, %v, want 0, true", v, ok)
	}
	f := formula.MustParse("x * sin(z)")
	if _, ok := f.Value(); ok || !f.Uses(0) || f.Uses(1) || !f.Uses(2) {
		t.Errorf("x * sin(z): uniform %v, uses %v %v %v", ok, f.Uses(0), f.Uses(1), f.Uses(2))
	}
}

func TestBadFormulasAreRefusedWithTheCause(t *testing.T) {
	for text, want := range map[string]string{
		" ":                   "empty",
		"1e25 * (y":           "does not parse",
		"2 y":                 "at character 3",
		"1,5":                 "decimals take a point",
		"0.8 um":              "a number takes no unit",
		"5keV":                "a number takes no unit",
		"math::exp(y)":        "leave out C++'s namespaces",
		"1._X":                "leave out C++'s namespaces",
		"y = 1":               "equality is ==",
		"not y > 1":           "write (not a) > b, or not (a > b)",
		"2 * !(y > 1) * 1e25": "write (not a) * b, or not (a * b)",
		"y // 2":              "floor(a / b)",
		"y % 2":               "no operator %",
		"epx(y)":              `the nearest is "exp"`,
		"len(y)":              "unknown function",
		"pie":                 `the nearest is "pi"`,
		"sin(x, y)":           "takes 1 argument, not 2",
		"max(x)":              "2 arguments or more",
		"atan2(x)":            "takes 2 arguments, not 1",
		"where(x, 1)":         "takes 3 arguments",
		"x.y":                 "not a number",
		"'1'":                 "not a number",

		strings.Repeat("1+", formula.MaxLength) + "1":                  "the limit is 10000",
		strings.Repeat("x+", formula.MaxDepth+1) + "x":                 "nests more than 200",
		strings.Repeat("sin(x)*cos(x)+", formula.MaxCalls/2) + "x^0.5": "more than 200 times",
		strings.Repeat("(", 4999) + "x" + strings.Repeat(")", 4998):    "does not parse",
		strings.Repeat("(0<", 60) + "x" + strings.Repeat("<1)", 60):    "more than 1000 operands",
	} {
		if _, err := formula.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: error %v, want one with %q", text, err, want)
		}
	}
}

func doubling(first string, n int) map[string]string {
	texts := map[string]string{"c0": first}
	for i := range n {
		texts[fmt.Sprint("c", i+1)] = fmt.Sprintf("c%d + c%d", i, i)
	}
	return texts
}

func TestDoublingConstantsDoNotBlowUp(t *testing.T) {
	scope, err := formula.NewScope(doubling("1", 200))
	if err != nil {
		t.Fatal(err)
	}
	if f, err := scope.Parse("c200"); err != nil || f.At(0, 0, 0) != 0x1p200 {
		t.Errorf("c200 = %v, %v, want 2^200", f.At(0, 0, 0), err)
	}
	if _, err := formula.NewScope(doubling("x", 200)); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("2^200 copies of x: error %v, want the limit", err)
	}
}

func TestABadConstantIsNamed(t *testing.T) {
	for _, c := range []struct {
		texts      map[string]string
		name, want string
	}{
		{map[string]string{"a": "b", "b": "2*c", "c": "b"}, "b", "b -> c -> b"},
		{map[string]string{"a": "b", "b": "widht", "width": "1"}, "b", `the nearest is "width"`},
		{map[string]string{"x": "1"}, "x", "already"},
		{map[string]string{"ramp-up": "1"}, "ramp-up", "cannot use this name"},
		{map[string]string{"in": "1"}, "in", "cannot use this name"},
	} {
		_, err := formula.NewScope(c.texts)
		if bad := (*formula.ConstantError)(nil); !errors.As(err, &bad) || bad.Name != c.name || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: error %v, want one of %s with %q", c.texts, err, c.name, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range cases {
		f.Add("a * u + b", text)
	}
	f.Fuzz(func(t *testing.T, text, constant string) {
		scope, err := formula.NewScope(map[string]string{"a": constant, "b": "a - a"})
		if err != nil {
			return
		}
		parsed, err := scope.ParseWith(text, []string{"u"})
		if err != nil {
			return
		}
		if parsed.Size() > formula.MaxSize || parsed.Calls() > formula.MaxCalls {
			t.Errorf("%q has %d operands and %d calls", text, parsed.Size(), parsed.Calls())
		}
		got := parsed.With([3]float64{1, 2, 3}, 4, formula.Values{5})
		if v, ok := parsed.Value(); ok && math.Float64bits(v) != math.Float64bits(got) {
			t.Errorf("%q is %v everywhere but %v at (1, 2, 3)", text, v, got)
		}
	})
}

func ExampleScope() {
	scope, err := formula.NewScope(map[string]string{
		"ramp":   "min(1, y / length)",
		"length": "10e-6",
	})
	if err != nil {
		panic(err)
	}
	density, err := scope.Parse("1e25 * ramp")
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.3g\n", density.At(0, 2.5e-6, 0))
	// Output: 2.5e+24
}
