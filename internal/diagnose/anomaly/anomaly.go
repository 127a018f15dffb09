// Package anomaly raises an alarm when a series does what it has not done in the past week.
//
// It watches three views of a series: the reading, its mean over a few rows, and that mean's
// departure from a forecast. A row is strange when a view is far from every earlier value of the
// same view, so the nightly backup that was seen before is not. It assumes no distribution, and a
// row is judged by earlier rows alone. Strange rows feed neither the forecast nor the precedents
// while an alarm is on, so the detector cannot adapt to a fault and hide it.
package anomaly

import (
	"math"
	"time"

	"tiercast/internal/diagnose/frame"
	"tiercast/internal/incident"
	"tiercast/internal/series"
)

const (
	// lasting is the number of rows that are averaged, and that make an alarm more than a blip.
	lasting = 3
	// recent is the number of rows that set the forecast's level. They are too new to be
	// precedents, or a fault that builds up would excuse itself.
	recent = 12
	// habit is the number of lasting alarms in a week from which they become precedents.
	habit = 3
	// FewestRows is the least history against which a row is judged.
	FewestRows = 40
)

// Alarm is a stretch of strange rows.
type Alarm struct {
	frame.Span
	// Severity is the largest distance from any precedent, as a share of the precedents' range.
	Severity float64
}

// Detector finds alarms in the series of one frame.
type Detector struct {
	days [][]int
	// In rows: before the first verdict, to look back, of calm that ends an alarm, and of alarm
	// that make a new level.
	warmUp, memory, calm, newLevel int
	// caution multiplies the margins, and the noise, by which a view must miss every precedent.
	caution float64
}

// New returns a detector that first learns for a day, or for a quarter of a shorter frame.
func New(f *frame.Frame) *Detector {
	const day = 24 * time.Hour
	return &Detector{
		days:     f.EarlierDays(),
		warmUp:   max(min(f.Rows(day, 0), len(f.Times)/4), FewestRows),
		memory:   f.Rows(7*day+time.Hour, 2000),
		calm:     f.Rows(time.Hour, 2*recent),
		newLevel: f.Rows(incident.Longest.Duration(), 2*recent),
		// Near the extremes of a week of normal noise, each further sigma is about e^3.5 times
		// rarer. This keeps the false alarms of a frame about level as series are added.
		caution: 1 + math.Log(float64(len(f.Series)))/3.5,
	}
}

// Alarms returns the alarms of one series, in order.
func (d *Detector) Alarms(values []float64) []Alarm {
	w := newWatch(d, values)
	var alarms []Alarm
	on := false
	for row := range values {
		severity := w.judge(row)
		if severity > 0 && !on {
			alarms, on = append(alarms, Alarm{Span: frame.Span{From: row}}), true
		}
		if !on {
			continue
		}
		alarm := &alarms[len(alarms)-1]
		if severity > 0 {
			alarm.To, alarm.Severity = row+1, max(alarm.Severity, severity)
		}
		on = row+1-alarm.To < d.calm
		if row+1-alarm.From >= d.newLevel && severity > 0 || !on && d.forgives(alarms) {
			clear(w.strange[alarm.From : row+1])
		}
	}
	return alarms
}

// forgives reports whether the last alarm, now over, becomes a precedent. One that lasted does not,
// so that tomorrow's outage is caught like today's, unless it has become a habit.
func (d *Detector) forgives(alarms []Alarm) bool {
	last, count := alarms[len(alarms)-1], 0
	for _, a := range alarms {
		if a.Len() > lasting && last.From-a.From < d.memory {
			count++
		}
	}
	return last.Len() <= lasting || count >= habit
}

// watch is the detector's work on one series.
type watch struct {
	*Detector
	values, means, departures []float64
	levels                    []float64 // the median of the recent calm rows before each mean
	strange                   []bool
	scratch                   []float64
}

func newWatch(d *Detector, values []float64) *watch {
	n := len(values)
	return &watch{
		Detector: d, values: values, strange: make([]bool, n),
		means: make([]float64, n), departures: make([]float64, n), levels: make([]float64, n),
	}
}

// judge returns the severity of a row, which is zero unless it is strange.
func (w *watch) judge(row int) float64 {
	w.means[row] = math.NaN()
	if row+1 >= lasting {
		sum := 0.0
		for _, v := range w.values[row+1-lasting : row+1] {
			sum += v
		}
		w.means[row] = sum / lasting
	}
	w.departures[row] = w.departure(row)
	if row < w.warmUp {
		return 0
	}
	// A single reading is held to the narrower margin because it has the wider range.
	severity := max(w.novelty(w.values, row, 1, 0.05), w.novelty(w.means, row, lasting, 0.1), w.novelty(w.departures, row, lasting, 0.1))
	w.strange[row] = severity > 0
	return severity
}

// departure returns how far a row's mean is outside its forecast. The forecast is a band: from
// staying at the recent level, to changing from it as the series usually does at this time of day.
func (w *watch) departure(row int) float64 {
	w.scratch = w.scratch[:0]
	skipped := 0
	for r := row - lasting; r >= 0 && len(w.scratch) < recent; r-- {
		if !w.strange[r] {
			w.scratch = append(w.scratch, w.values[r])
		} else if len(w.scratch) < recent/2 {
			skipped++
		}
	}
	w.levels[row] = frame.Median(w.scratch)
	w.scratch = w.scratch[:0]
	for _, then := range w.days[row] {
		if then >= skipped && !w.strange[then] {
			w.scratch = append(w.scratch, w.means[then]-w.levels[then-skipped])
		}
	}
	change, usual := w.means[row]-w.levels[row], frame.Median(w.scratch)
	if series.Missing(usual) {
		return change
	}
	return change - min(max(change, min(usual, 0)), max(usual, 0))
}

// novelty returns the distance from a view's value to its nearest precedent, as a share of their
// range. It is zero if that is within the margin, or within the view's noise over so many rows.
func (w *watch) novelty(view []float64, row, rows int, margin float64) float64 {
	if series.Missing(view[row]) {
		return 0
	}
	first, last := max(row-w.memory, 0), row-recent
	nearest, lowest, highest, count, precedent := math.Inf(1), math.Inf(1), math.Inf(-1), 0, 0
	for r := last; r >= first; r-- {
		v := view[r]
		if w.strange[r] || series.Missing(v) {
			continue
		}
		if distance := math.Abs(v - view[row]); distance < nearest {
			nearest, precedent = distance, r
		}
		if lowest, highest, count = min(lowest, v), max(highest, v), count+1; nearest <= w.caution*margin*(highest-lowest) {
			return 0
		}
	}
	if count < w.warmUp/2 {
		return 0
	}
	// Noise grows with load, so it is also measured around the nearest precedent.
	around := view[max(precedent-recent, 0):min(precedent+recent, last)]
	if nearest <= w.caution*max(w.noise(view[first:last], rows), w.noise(around, rows), resolution(view[first:last])) {
		return 0
	}
	const most = 100 // the severity of any move by a series that never moved
	return min(nearest/(highest-lowest), most)
}

// noise estimates a standard deviation from the changes over so many rows, which neither a daily
// cycle nor a burst inflates.
func (w *watch) noise(view []float64, rows int) float64 {
	const perSigma = 0.954 // the median size of the difference of two standard normal values
	w.scratch = w.scratch[:0]
	for r := rows; r < len(view); r++ {
		w.scratch = append(w.scratch, math.Abs(view[r]-view[r-rows]))
	}
	if median := frame.Median(w.scratch); median > 0 {
		return median / perSigma
	}
	return 0
}

// resolution returns the smallest change, or 0. It stands for the noise of a count that is mostly
// level, so that two errors are no news where one has been seen.
func resolution(view []float64) (smallest float64) {
	for r := 1; r < len(view); r++ {
		if change := math.Abs(view[r] - view[r-1]); change > 0 && (smallest == 0 || change < smallest) {
			smallest = change
		}
	}
	return smallest
}
