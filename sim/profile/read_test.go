package profile_test

import (
	"fmt"
	"io"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/sim/profile"
)

func ExampleRead() {
	ramp, err := profile.Read(strings.NewReader("y, density\n0, 0\n4e-6, 1e25\n"), 3)
	fmt.Println(ramp.At(0, 1e-6, 0), ramp.At(0, 5e-6, 0), err)
	// Output: 2.5e+24 0 <nil>
}

func TestTablesAsPeopleSaveThemGiveTheCleanResult(t *testing.T) {
	want := profile.Table{Counts: [3]int{2}, Data: []float64{-0.5, 2, 1.5e24, 3}}
	for _, text := range []string{
		"-0.5 1.5e24\n2 3",
		"\ufeffx,density\r\n-0.5,1.5E+24\r\n2,3\r\n,\r\n",
		"x\tn\r2\t3\r−0.5\t1.5e24\r",
		"Profile of run 7;\n\n\"X (m)\";\"n [m^-3]\"\n-0,5;1,5e24\n2;3\n",
		"# n (1/m³) x (m)\n1.5e24   -.5 # the edge\n3 2\n",
		"position_m | n_m3\n-0.5 | 1.5e24\n2 | 3\n",
		"1D profile\n2024-05-01, shot 7\n2024\nx,n\n-0.5,1.5e24\n2,3",
		"2024-05-01 profile of the jet\n-0.5 1.5D+24\n2 3",
		"# y axis\n# x n\n# from interferometry\n-0.5,\t1.5e24\n2,\t3",
		"# density along x\n-0,5 1,5e24\n2 3",
		"x,n\n\"-0,5\",\"1,5e24\"\n\"2\",\"3\"",
		"x,density,T,Remarks\n-0.5,1.5e24,7,\"edge, left; cold\"\n2,3,7,",
		",x,n\n0,-0.5,1.5e24\n1,2,3",
		";x;n;\n;-0,5;1,5e24;\n;2;3\n;;;",
		"x\t\tn\n-0.5\t1.5e24\n2\t\t3",
		"x\tn\nm\tm^-3\n-0.5\t1.5e24\n2\t3",
		"```\n| x in m | n |\n|---|---|\n| -0.5 | 1.5e24 |\n| 2 | 3 |\n```",
		"\xff\xfe2\x00 \x003\x00\n\x00-\x00.\x005\x00 \x001\x005\x00e\x002\x003\x00",
	} {
		if got, err := profile.Read(strings.NewReader(text), 1); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

func TestBadTablesAreRefusedWithTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "there are no rows of numbers",
		"0 1\n1 2":                          "line 1: has 2 columns, and a box of 2 axes needs 3",
		"y (um), n\n0,1":                    `line 1: the column "y(um)" is in another unit`,
		"y n_cm3\n0 1":                      `line 1: the column "n_cm3" is in another unit`,
		"r (mm), s (mm), n\n0,0,1":          `line 1: the column "r(mm)" is in another unit`,
		"y, ne, ni\n0,1,5":                  `line 2: the headings ["y" "ne" "ni"] do not say which column is which`,
		"y, n\nµm, cm-3\n0,1\n1,1":          `line 2: the column "y (µm)" is in another unit`,
		"a, b, c\num, mm, m-3\n0,1,1":       `line 2: the column "a (um)" is in another unit`,
		"y, n\n0,5,1e24\n1,1":               "line 2: has 3 columns, and the table has 2; where commas part the columns, decimals take a point",
		"y,n,note\n0,1,a\n0,5,1e24,":        "line 3: has 4 columns, and the table has 3; where commas",
		",y,n\n0,0,1\n1,5e-6,":              `line 3: "" is not a finite number`,
		"O,0,1\n1,0,1":                      `line 1: ["O" "0" "1"] is not a row`,
		"y, n\n0,-1\n1,1":                   "line 2: the density -1 is negative",
		"y, n\n0,nan\n1,1":                  `line 2: "nan" is not a finite number`,
		"y, n\n-1e308,1\n1e308,1":           `line 2: "-1e308" is not a finite number, up to 1e+100`,
		"\x89HDF\r\n\x1a\n\x00\x00":         "line 3: is not text",
		"z, n\n0,1":                         "line 1: the box has no axis z",
		"Y, y, n\n0,0,1":                    "line 1: there are two columns for y",
		"y, n\n0,1\n#DIV/0!,2\n2,1":         `line 3: "#DIV/0!" is not a finite number`,
		"y, n\nO,1\n1,2":                    `line 2: ["O" "1"] is not a row of coordinates and a density`,
		"y, n\n0,1\n1,-2":                   "line 3: the density -2 is negative",
		"y; n\n0;1\n1;2,000":                `line 3: the comma in "2,000" may mark decimals or thousands`,
		"y, n\n0,1\n1":                      `line 3: has 1 columns, and the table has 2`,
		"y, n\n0,1":                         "line 2: every row has this y",
		"y, n\n0,1\n1,2\n0,3":               "line 4: has the coordinates of line 2",
		"x, y, n\n0,0,1\n0,1,1\n1,0,1\n\n#": "line 4: the table ends after 3 rows, but its coordinates make a grid of 4 places",
	} {
		if _, err := profile.Read(strings.NewReader(text), 2); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

// endless yields the lines that a function makes, and counts their bytes.
type endless struct {
	line        func(i int) string
	rest        string
	next, bytes int
}

func (e *endless) Read(p []byte) (int, error) {
	if e.rest == "" {
		e.rest = e.line(e.next)
		e.next++
	}
	n := copy(p, e.rest)
	e.rest, e.bytes = e.rest[n:], e.bytes+n
	return n, nil
}

func TestEndlessInputThatIsNoTableIsRefusedWithinAMegabyte(t *testing.T) {
	for want, line := range map[string]func(int) string{
		"longer than the limit of 65536 bytes": func(int) string { return strings.Repeat("0 ", 1000) },
		"limit of 10000 lines above":           func(int) string { return "text\n" },
		"must fill a rectangular grid":         func(i int) string { return fmt.Sprintln(i, i, 1) },
	} {
		text := &endless{line: line}
		if _, err := profile.Read(io.LimitReader(text, 1<<20), 2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v after %d bytes, want %s", err, text.bytes, want)
		}
	}
}

func TestMemoryIsLinearInTheRows(t *testing.T) {
	for _, side := range []int{50, 200} {
		var text strings.Builder
		for i := range side * side {
			fmt.Fprintln(&text, i/side, i%side, i)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		table, err := profile.Read(strings.NewReader(text.String()), 2)
		runtime.ReadMemStats(&after)
		if err != nil || table.At(3, 7, 0) != float64(3*side+7) {
			t.Fatalf("%d² rows: %v", side, err)
		}
		if each := (after.TotalAlloc - before.TotalAlloc) / uint64(side*side); each > 400 {
			t.Errorf("%d² rows allocate %d bytes each", side, each)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("y, density\n0, 0\n4e-6, 1e25\n", uint8(2))
	f.Add("Title\r\n\"x (m)\";y;n;note\r\nm;m;m^-3;a\r\n0;0;1;\r\n0;1,5;2;\r\n1;0;3;\r\n1;1,5;4; # end", uint8(1))
	f.Add("-1 1D3\n1\t2", uint8(0))
	f.Fuzz(func(t *testing.T, text string, lastAxis uint8) {
		table, err := profile.Read(strings.NewReader(text), int(lastAxis%3)+1)
		if err != nil {
			return
		}
		var middle [3]float64
		for axis := range middle {
			if at := table.Coordinates(axis); len(at) > 0 {
				if middle[axis] = (at[0] + at[len(at)-1]) / 2; len(at) < 2 || !slices.IsSorted(at) || axis > int(lastAxis%3) {
					t.Fatalf("axis %d has the coordinates %v", axis, at)
				}
			}
		}
		if n := table.At(middle[0], middle[1], middle[2]); !(n >= 0 && n <= 2*table.Peak()+math.SmallestNonzeroFloat64) {
			t.Errorf("the density in the middle is %g, and the peak %g", n, table.Peak())
		}
	})
}
