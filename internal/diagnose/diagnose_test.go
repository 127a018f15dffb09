package diagnose

import (
	"encoding/json"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tiercast/internal/diagnose/cause"
	"tiercast/internal/importer"
	"tiercast/internal/series"
	"tiercast/internal/synthetic"
)

// awkward draws a column of stretches that are level, noisy, missing or huge.
func awkward(t *rapid.T, name string, step int64) importer.Series {
	s, row := importer.Series{Metric: name}, int64(0)
	for range rapid.IntRange(1, 4).Draw(t, "stretches") {
		level := rapid.SampledFrom([]float64{0, 1, -3, 1e-9, 1e15}).Draw(t, "level")
		noise, seed := rapid.SampledFrom([]float64{0, 1, math.NaN()}).Draw(t, "noise"), rapid.Uint64Range(0, 2).Draw(t, "seed")
		for range rapid.IntRange(1, 60).Draw(t, "rows") {
			if row++; !math.IsNaN(noise) || s.Points == nil {
				value := level
				if noise == 1 {
					value += synthetic.Noise(seed, series.Minute(row))
				}
				s.Points = append(s.Points, importer.Point{Unix: synthetic.Monday.Time().Unix() + row*step, Value: value})
			}
		}
	}
	return s
}

func TestAnyDataGivesTheSameWholeResultTwiceOrAnAdvice(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		step := rapid.SampledFrom([]int64{1, 300, 3600, 86400}).Draw(r, "step")
		var columns []importer.Series
		for _, name := range []string{"a_latency", "b_latency", "b_cpu", "b_requests"}[:rapid.IntRange(1, 4).Draw(r, "columns")] {
			columns = append(columns, awkward(r, name, step))
		}
		var options Options
		if rapid.Bool().Draw(r, "asked") {
			options.Incident = synthetic.Monday.Time().Add(time.Duration(rapid.Int64Range(1, 100).Draw(r, "row")*step) * time.Second)
		}
		if rapid.Bool().Draw(r, "graph") {
			options.Calls = []cause.Link{{From: "b", To: "a"}, {From: "a", To: "b"}}
		}
		var outputs [2]string
		for i := range outputs {
			var data Data
			data.AddFile(columns, "file")
			result, err := data.Diagnose(t.Context(), options)
			if err != nil {
				if !strings.Contains(err.Error(), "--incident") && !strings.Contains(err.Error(), "give a time column") {
					r.Fatal(err)
				}
				return
			}
			text, err := json.Marshal(result)
			if outputs[i] = string(text); err == nil && i == 0 {
				err = result.WritePage(io.Discard)
			}
			if err != nil {
				r.Fatal(err)
			}
		}
		if outputs[0] != outputs[1] {
			r.Fatalf("two runs differ:\n%s\n%s", outputs[0], outputs[1])
		}
	})
}
