// Package latency models a response time from throughput and the use of CPU and memory: by a line, a
// layered queue, a Gaussian process or boosted trees, fitted once or on a sliding window.
package latency

import (
	"fmt"
	"math"

	"tiercast/internal/regress"
	"tiercast/internal/tabular"
)

// leastRows is the fewest rows with a target that models are scored on.
const leastRows = 30

// Columns names the parts of a table.
type Columns struct {
	Target string
	Inputs []string
	// Within, if set, is a column whose consecutive equal values make a run. A prediction then uses
	// the inputs of its whole run, and of no other row.
	Within string
}

// Data is measurements in time order, some of which may lack their target.
type Data struct {
	Columns
	// Notes are warnings about the table.
	Notes []string

	rows   [][]float64
	y      []float64 // NaN where it is unknown, or zero for want of any request
	within []run
}

// run is the rows in [from, to).
type run struct{ from, to int }

// runsOf splits n rows wherever one is not the same as the one before it.
func runsOf(n int, same func(i, j int) bool) (runs []run) {
	for i := range n {
		if i == 0 || !same(i-1, i) {
			runs = append(runs, run{from: i})
		}
		runs[len(runs)-1].to = i + 1
	}
	return runs
}

// Read takes the columns from a table.
func Read(t *tabular.Table, columns Columns) (*Data, error) {
	if err := regress.CheckColumns(t, columns.Inputs, []string{columns.Target}); err != nil {
		return nil, err
	}
	d := &Data{Columns: columns}
	var err error
	if d.y, err = t.Numbers(d.Target); err != nil {
		return nil, err
	}
	for row, y := range d.y {
		if y < 0 {
			return nil, t.Errorf(row, d.Target, "is negative: leave a response time that is not known empty")
		} else if y == 0 {
			d.y[row] = math.NaN()
		}
	}
	known := d.known()
	if len(known) < leastRows {
		return nil, fmt.Errorf("%s has too few rows: %d have a %s above zero, and a model needs %d", t.Name, len(known), d.Target, leastRows)
	}
	if d.rows, err = regress.Rows(t, d.Inputs, func(name string) ([]float64, error) { return t.Numbers(name) }); err != nil {
		return nil, err
	}
	for j, name := range d.Inputs {
		switch measured := len(regress.Column(regress.Pick(d.rows, known), j)); {
		case measured == 0:
			return nil, fmt.Errorf("%s: %s is empty wherever %s is known: leave it out of --inputs", t.Name, name, d.Target)
		case len(d.y)-len(known) >= leastRows && measured == len(regress.Column(d.rows, j)):
			d.Notes = append(d.Notes, fmt.Sprintf("%s is empty wherever %s is, so predictions will be worse than the scores: leave it out of --inputs", name, d.Target))
		}
	}
	if leak := regress.Leak(regress.Pick(d.rows, known), regress.Pick(d.y, known), d.Inputs, d.Target); leak != "" {
		d.Notes = append(d.Notes, leak)
	}
	if d.Within != "" {
		labels, err := t.Texts(d.Within)
		if err != nil {
			return nil, err
		}
		d.within = runsOf(t.Len(), func(i, j int) bool { return labels[i] == labels[j] })
	}
	return d, nil
}

// known returns the rows that have a target.
func (d *Data) known() (rows []int) {
	for i := range d.y {
		if !math.IsNaN(d.y[i]) {
			rows = append(rows, i)
		}
	}
	return rows
}
