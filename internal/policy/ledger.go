package policy

import (
	"math"

	"tiercast/internal/series"
)

// Ledger is an account of the error budget. Each measured minute pays in, and each saturated one
// draws out.
type Ledger struct {
	// Until is the first minute that is not entered yet.
	Until series.Minute `json:"until"`
	// Balance is in days of budget: negative when more was spent than the pace allows.
	Balance series.Load `json:"balance"`
}

// enter brings the ledger up to the end of the history. A new one opens now: it answers only for
// the sizes that the planner chose.
func (l *Ledger) enter(s *Situation, p *Planner) {
	if l.Until == 0 {
		l.Until = s.Now
	}
	l.Until = max(l.Until, s.History.Start())
	for end := s.History.End(); l.Until < end; l.Until++ {
		for d := range series.Dimensions {
			if s.Budget[d] == 0 || series.Missing(s.History.Load[d].At(l.Until)) {
				continue
			}
			k := p.For(d)
			change := k.Pace
			if s.saturated(d, l.Until) {
				change -= 1 / s.Budget[d]
			}
			l.Balance[d] = min(max(l.Balance[d]+change/float64(series.Day), -k.Debt), k.Credit)
		}
	}
}

// saturated reports whether a minute used up the size that served it. Start-up CPU does not count.
func (s *Situation) saturated(d series.Dimension, m series.Minute) bool {
	marks := s.History.Marks.At(m)
	if d == series.CPU && marks.Has(series.Starting) {
		return false
	}
	if served := s.Served(m); served.Tier != nil {
		return series.AtCapacity(s.History.Load[d].At(m), served.Capacity[d])
	}
	return marks.Has(series.Saturated(d))
}

// surge returns by how much demand is taken to exceed the latest readings, which hide it while they
// are saturated. The longer that has lasted, the larger the surge that must be behind it.
func surge(s *Situation, d series.Dimension) float64 {
	const longest = 8
	run, end := 0, s.History.End()
	for run < longest && s.History.Marks.At(end-1-series.Minute(run)).Has(series.Saturated(d)) {
		run++
	}
	most := 2.0
	if !d.Additive() {
		most = 1.3
	}
	return math.Pow(most, float64(run)/longest)
}
