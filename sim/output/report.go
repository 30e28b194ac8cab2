package output

import (
	"cmp"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/guanaco-hpc/guanaco/sim/internal/durable"
	"github.com/guanaco-hpc/guanaco/sim/output/picture"
)

//go:embed report.html
var reportPage string

// maxReportPictures bounds the bytes of the pictures in a report, before base64 adds a third.
const maxReportPictures = 6 << 20

// A report is what report.html shows.
type report struct {
	*Summary
	Title, Reached, Peak, Plan string
	Settings                   map[string]string
	Costs                      []cost
	Pictures                   []inlinePicture
	// Omitted names the pictures for which there was no room.
	Omitted []string
}

type inlinePicture struct {
	Path string
	Data template.URL
}

// A cost is the time that the run spent on one thing.
type cost struct {
	Name             string
	Seconds, Percent float64
}

// spend adds the time since began to a cost.
func (r *run) spend(name string, began time.Time) {
	i := slices.IndexFunc(r.costs, func(c cost) bool { return c.Name == name })
	if i < 0 {
		i, r.costs = len(r.costs), append(r.costs, cost{Name: name})
	}
	r.costs[i].Seconds += time.Since(began).Seconds()
}

// writeReport draws the recorders' plots and writes the page. It does not need the simulation.
func (r *run) writeReport() error {
	if !r.root {
		return nil
	}
	began := time.Now()
	paths, err := r.writePlots()
	if err != nil {
		return err
	}
	r.spend("plots", began)
	s := &r.summary
	var plan strings.Builder
	if err := r.plan.write(&plan); err != nil {
		return err
	}
	page := report{
		Summary: s, Title: filepath.Base(r.dir), Reached: picture.Quantity(s.Time, "s"), Peak: bytesOf(s.PeakBytes),
		Plan: plan.String(), Settings: r.deck.Settings(), Costs: slices.Clone(r.costs),
	}
	s.WallSeconds = time.Since(r.Start).Seconds()
	rest := cost{Name: "all else", Seconds: s.WallSeconds}
	for _, c := range page.Costs {
		rest.Seconds -= c.Seconds
	}
	page.Costs = append(page.Costs, rest)
	// An output that is off takes next to none.
	page.Costs = slices.DeleteFunc(page.Costs, func(c cost) bool { return c.Seconds < 0.5e-3 })
	slices.SortStableFunc(page.Costs, func(a, b cost) int { return cmp.Compare(b.Seconds, a.Seconds) })
	for i, c := range page.Costs {
		page.Costs[i].Percent = 100 * c.Seconds / s.WallSeconds
	}
	if err := page.inline(paths); err != nil {
		return err
	}
	t, err := template.New(reportFile).Parse(reportPage)
	if err != nil {
		return err
	}
	return durable.Write(filepath.Join(r.dir, reportFile), func(w io.Writer) error { return t.Execute(w, page) })
}

// writePlots returns the paths, within the folder, of all the pictures that belong in the report.
func (r *run) writePlots() ([]string, error) {
	var paths []string
	for _, output := range r.recorders {
		switch output := output.recorder.(type) {
		case *painter:
			paths = append(paths, output.newest...)
		case plotter:
			plots, err := output.plots()
			if err != nil {
				return nil, err
			}
			for _, path := range slices.Sorted(maps.Keys(plots)) {
				if err := writePNG(filepath.Join(r.dir, path), plots[path]); err != nil {
					return nil, err
				}
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

// inline takes in the pictures for which there is room.
func (page *report) inline(paths []string) error {
	room := maxReportPictures
	for _, path := range paths {
		data, err := os.ReadFile(filepath.Join(page.Folder, path))
		switch {
		case err != nil && page.Status != Failed: // a failure may have cost a picture, and is no reason to have no report
			return err
		case err != nil || len(data) > room:
			page.Omitted = append(page.Omitted, path)
		default:
			room -= len(data)
			page.Pictures = append(page.Pictures, inlinePicture{path, template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(data))})
		}
	}
	return nil
}
