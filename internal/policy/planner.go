package policy

import (
	"math"

	"tiercast/internal/forecast"
	"tiercast/internal/series"
)

// Planner takes the first step of the cheapest path through the hours ahead, where an hour on a
// size costs its price and a penalty for the chance of running short, and each resize has a fee.
// docs/planner.md derives it.
type Planner struct {
	// Restart and Recount are the fees of a change of tier and of count, in hours of the usual price.
	Restart, Recount float64
	// RestartAvoidable is the fee of a change of tier where the count could change instead.
	RestartAvoidable float64
	Shared, Own      Steering
}

// Steering turns an error budget into a penalty.
type Steering struct {
	Worth, Pace, Gain, Credit, Debt, Surge float64
}

// NewPlanner returns the planner with its shipped settings.
func NewPlanner() *Planner {
	return &Planner{
		Restart: 0.5, RestartAvoidable: 1, Recount: 0.02,
		Shared: Steering{Worth: 0.06, Pace: 0.6, Gain: 1.5, Credit: 0.3, Debt: 2, Surge: 0},
		Own:    Steering{Worth: 0.12, Pace: 0.5, Gain: 1, Credit: 0.3, Debt: 3, Surge: 0},
	}
}

// For returns the steering of a dimension.
func (p *Planner) For(d series.Dimension) *Steering {
	if d.Additive() {
		return &p.Shared
	}
	return &p.Own
}

// Rank implements Policy.
func (p *Planner) Rank(s *Situation, memory *Memory) []float64 {
	memory.Ledger.enter(s, p)
	if s.Forecast == nil {
		return growOnly(s)
	}
	if hour := s.Now.Floor(series.Hour); memory.UsualAt != hour {
		memory.Usual, memory.UsualAt = usualPrice(s), hour
	}
	var penalty, lift series.Load
	for d := range series.Dimensions {
		if k := p.For(d); s.Budget[d] > 0 && !s.History.Load[d].Empty() {
			penalty[d] = memory.Usual * k.Worth / s.Budget[d] * math.Exp(-k.Gain*memory.Ledger.Balance[d])
			lift[d] = math.Pow(surge(s, d), k.Surge)
		}
	}
	fee := fees{restart: p.Restart * memory.Usual, recount: p.Recount * memory.Usual}
	for i := range s.Options {
		if s.Allowed[i] && s.Options[i].Instances != s.Options[s.Current].Instances {
			fee.restart = p.RestartAvoidable * memory.Usual
			break
		}
	}

	paths, at := newPaths(s), moments(s)
	rates, chance := make([]float64, len(s.Options)), newOdds(s.Forecast.Levels)
	var rated forecast.Window
	for i := len(at) - 2; i >= 0; i-- {
		if window := s.Forecast.At(at[i]); window.To != rated.To {
			rated = window
			for o := range rates {
				rates[o] = s.Options[o].Price
			}
			for d := range series.Dimensions {
				if penalty[d] == 0 {
					continue
				}
				chance.set(window.Quantiles, d, lift[d])
				for o := range rates {
					if capacity := s.Options[o].Capacity[d]; capacity > 0 {
						rates[o] += penalty[d] * chance.above(capacity)
					}
				}
			}
		}
		paths.serve(rates, (at[i+1] - at[i]).Hours())
		if i > 0 {
			paths.move(fee.at(s, at[i]))
		}
	}

	median, now := s.Forecast.Quantile(at[0], 0.5), fee.at(s, at[0])
	for i := range paths.cost {
		if i != s.Current && !s.Unplaced {
			paths.cost[i] += now.between(&s.Options[s.Current], &s.Options[i])
		}
		paths.cost[i] += s.breach(&median, i)
	}
	return paths.cost
}

// usualPrice is the planner's unit of money: the mean, over the hours of the last three days, of the
// price of the cheapest size that held the hour's peak.
func usualPrice(s *Situation) float64 {
	sum, hours, end := 0.0, 0.0, s.History.End()
	for to := end; to > end-3*series.Day; to -= series.Hour {
		var peak series.Load
		measured := false
		for d, load := range &s.History.Load {
			if summary := load.Between(to-series.Hour, to).Summary(); summary.Count > 0 {
				peak[d], measured = summary.Peak, true
			}
		}
		if measured {
			sum, hours = sum+s.Options[s.Cheapest(peak)].Price, hours+1
		}
	}
	if hours == 0 {
		return s.Options[s.Current].Price
	}
	return sum / hours
}
