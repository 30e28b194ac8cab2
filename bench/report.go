package bench

import (
	"fmt"
	"io"
	"math"
	"strings"
)

// The columns have fixed widths, so that each row can be printed when it is measured.
const columns = "%-24s %9s  %-10s %9s %6s %9s %16s %7s %7s %7s\n"

// WriteHeading writes the names of the columns of [WriteRows].
func WriteHeading(w io.Writer) error {
	_, err := fmt.Fprintf(w, columns, "benchmark", "size", "contestant", "best", "spread", "per item", "rate", "of peak", "× go", "× first")
	return err
}

// WriteRows writes results as rows of a table.
func WriteRows(w io.Writer, results []Result) error {
	var text strings.Builder
	for _, r := range results {
		var spread, perItem, rate string
		if len(r.Turns) > 1 {
			spread = fmt.Sprintf("%.0f%%", 100*r.Spread)
		}
		if r.Items > 0 {
			perItem = duration(r.Seconds / r.Items)
		}
		if rate = unlessZero("%.2f Gflop/s", r.Flops/r.Seconds/1e9); rate == "" {
			rate = unlessZero("%.2f GB/s", r.Bytes/r.Seconds/1e9)
		}
		row := fmt.Sprintf(columns, r.Name, fmt.Sprint(r.Size), r.Contestant, duration(r.Seconds), spread, perItem, rate,
			unlessZero("%.0f%%", 100*r.Share), unlessZero("%.2f", r.VersusGo), unlessZero("%.2f", r.VersusFirst))
		text.WriteString(strings.TrimRight(row, " \n") + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func unlessZero(format string, x float64) string {
	if x == 0 {
		return ""
	}
	return fmt.Sprintf(format, x)
}

// duration gives three digits and a unit.
func duration(seconds float64) string {
	for _, unit := range []string{"s", "ms", "µs", "ns"} {
		if seconds >= 0.9995 {
			return fmt.Sprintf("%.3g %s", seconds, unit)
		}
		seconds *= 1000
	}
	return fmt.Sprintf("%.3g ps", seconds)
}

// WriteBenchstat writes results as "go test -bench" does, a line for each turn.
// "benchstat -col /on" sets the contestants side by side.
func WriteBenchstat(w io.Writer, results []Result) error {
	var text strings.Builder
	for _, r := range results {
		// A name may hold no spaces. The size comes last, since an ending such as "-256" would be a number of cores.
		name := strings.Join(strings.Fields(fmt.Sprintf("BenchmarkGuanaco/name=%s/on=%s/size=%d", strings.ReplaceAll(r.Name, "/", "."), r.Contestant, r.Size)), "_")
		for _, seconds := range r.Turns {
			fmt.Fprintf(&text, "%s 1 %.6g ns/op%s\n", name, 1e9*seconds, unlessZero(" %.6g MB/s", r.Bytes/seconds/1e6))
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// Findings says where a device was slower than plain Go, and where its time grew
// faster than its work. The sizes of each benchmark must be in ascending order.
//
// Slower means by more than a tenth. Where that is less than 2 µs, the price of a
// few tasks, the cases are only counted. Time grows too fast if an item takes a
// quarter longer for each tenfold of work, and half as long again in all, unless the
// larger run is at half of the device's [Peak]: then it has only outgrown the caches.
func Findings(results []Result) (findings []string) {
	type series struct{ name, contestant string }
	before, barely := map[series]Result{}, 0
	for _, r := range results {
		if r.Backend == "" {
			continue
		}
		switch plain := r.Seconds * r.VersusGo; {
		case plain == 0 || r.VersusGo >= 0.9:
		case r.Seconds-plain < 2e-6:
			barely++
		default:
			findings = append(findings, fmt.Sprintf("%s at size %d on %s has %.2f of the speed of plain Go: %s against %s",
				r.Name, r.Size, r.Contestant, r.VersusGo, duration(r.Seconds), duration(plain)))
		}
		key := series{r.Name, r.Contestant}
		if small := before[key]; small.Items > 0 && r.Items > small.Items && r.Share < 0.5 {
			work, time := r.Items/small.Items, r.Seconds/small.Seconds
			if time > work*max(1.5, math.Pow(1.25, math.Log10(work))) {
				findings = append(findings, fmt.Sprintf("%s on %s takes %.1f times as long at size %d as at %d, for %.1f times the work",
					r.Name, r.Contestant, time, r.Size, small.Size, work))
			}
		}
		before[key] = r
	}
	if barely > 0 {
		findings = append(findings, fmt.Sprintf("runs that are slower than plain Go by less than 2 µs: %d", barely))
	}
	return findings
}
