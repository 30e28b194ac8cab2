package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/bench"
	"github.com/guanaco-hpc/guanaco/bench/chart"
)

type reportFlags struct {
	JSON      bool   `xor:"format" help:"Print a list of JSON objects instead of a table."`
	Benchstat bool   `xor:"format" help:"Print in benchstat's format instead of a table."`
	Chart     string `placeholder:"FILE" help:"Draw the results too, in a .png, .svg or .pdf file."`
}

// A benchReport prints the table as results come, and the other forms at the end.
type benchReport struct {
	reportFlags
	out, table io.Writer
	results    []bench.Result
}

func (f reportFlags) chartFormat() string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(f.Chart), "."))
}

// start refuses a chart that could not be written, before the user has waited for it.
func (f reportFlags) start(con *console) (*benchReport, error) {
	if f.Chart != "" {
		if !slices.Contains([]string{"png", "svg", "pdf"}, f.chartFormat()) {
			return nil, fmt.Errorf("--chart %s: the name must end in .png, .svg or .pdf", f.Chart)
		}
		if _, err := os.Stat(filepath.Dir(f.Chart)); err != nil {
			return nil, fmt.Errorf("--chart: %w", err)
		}
	}
	r := &benchReport{reportFlags: f, out: con.out, table: con.out, results: []bench.Result{}}
	if f.JSON || f.Benchstat {
		r.table = io.Discard
	}
	return r, nil
}

func (r *benchReport) device(p acc.Properties, peak bench.Peak) {
	fmt.Fprintf(r.table, "%s: %s, engine %s, workers %d", p.Backend, p.Name, p.Engine, p.Workers)
	if peak != (bench.Peak{}) {
		fmt.Fprintf(r.table, ", peak %.1f GB/s and %.1f Gflop/s", peak.Bytes/1e9, peak.Flops/1e9)
	}
	fmt.Fprintln(r.table)
}

func (r *benchReport) heading() error {
	fmt.Fprintln(r.table)
	return bench.WriteHeading(r.table)
}

func (r *benchReport) add(results []bench.Result) error {
	r.results = append(r.results, results...)
	return bench.WriteRows(r.table, results)
}

func (r *benchReport) finish(chosen []bench.Benchmark) (err error) {
	switch {
	case r.JSON:
		encoder := json.NewEncoder(r.out)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(r.results)
	case r.Benchstat:
		err = bench.WriteBenchstat(r.out, r.results)
	default:
		r.section("Geometric means of the speeds, at the largest sizes", geometricMeans(chosen, r.results))
		r.section("Findings", bench.Findings(r.results))
	}
	if r.Chart != "" && len(r.results) > 0 {
		var picture bytes.Buffer
		if failed := chart.Write(&picture, r.chartFormat(), r.results); failed != nil {
			return errors.Join(err, failed)
		}
		err = errors.Join(err, os.WriteFile(r.Chart, picture.Bytes(), 0o666))
	}
	return err
}

func (r *benchReport) section(title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(r.table, "\n%s:\n  %s\n", title, strings.Join(lines, "\n  "))
	}
}

// geometricMeans has a line for each group and each pair of contestants that met more than once in it.
func geometricMeans(chosen []bench.Benchmark, results []bench.Result) (lines []string) {
	type pairing struct{ group, contestant, other string }
	logs := map[pairing][]float64{}
	meet := func(p pairing, speed float64) {
		if speed > 0 && p.group != "default" {
			logs[p] = append(logs[p], math.Log(speed))
		}
	}
	for _, b := range chosen {
		for _, r := range results {
			if r.Name != b.Name || r.Size != slices.Max(b.Sizes) {
				continue
			}
			for _, group := range b.Groups {
				meet(pairing{group, r.Contestant, "go"}, r.VersusGo)
				meet(pairing{group, r.Contestant, r.First}, r.VersusFirst)
			}
		}
	}
	for p, terms := range logs {
		var mean float64
		for _, term := range terms {
			mean += term / float64(len(terms))
		}
		if len(terms) > 1 {
			lines = append(lines, fmt.Sprintf("%s: %s is %.2f × %s, over %d benchmarks", p.group, p.contestant, math.Exp(mean), p.other, len(terms)))
		}
	}
	slices.Sort(lines)
	return lines
}

func listBenchmarks(w io.Writer, all []bench.Benchmark) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "benchmark\tgroups\tsizes")
	for _, b := range all {
		fmt.Fprintf(table, "%s\t%s\t%s\n", b.Name, strings.Join(b.Groups, " "), strings.Trim(fmt.Sprint(b.Sizes), "[]"))
	}
	return table.Flush()
}
