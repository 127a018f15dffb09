package policy

import (
	"math"
	"slices"

	"tiercast/internal/catalog"
	"tiercast/internal/series"
)

// fees are what a move between two sizes costs at one moment, besides running them.
type fees struct {
	restart, recount float64
	// grow and shrink are the hours for which the dearer size is billed though the cheaper serves.
	grow, shrink float64
}

// feesFor returns the fees of a resource whose load calls for a usual hourly price.
func feesFor(s *Situation, usual float64) fees {
	for i := range s.Options {
		if s.Allowed[i] && s.Options[i].Instances != s.Options[s.Current].Instances {
			return fees{restart: needless * restartFee * usual, recount: recountFee * usual}
		}
	}
	return fees{restart: restartFee * usual, recount: recountFee * usual}
}

// at returns the fees of a move whose new size serves from a minute. The dearer size is billed from
// the start of the period in which the move is ordered to the end of that in which it ends.
func (f fees) at(s *Situation, serves series.Minute) fees {
	f.shrink = s.Billing.Cost(1, serves-1, serves) - (serves - (serves - 1).Floor(s.Billing.Period)).Hours()
	f.grow = s.Billing.Cost(1, serves-s.ResizeTime, serves) - f.shrink
	return f
}

// planned is at for a move that lies ahead. A shrink that ends late costs a whole billing period,
// so a plan counts only on those that leave some slack.
func (f fees) planned(s *Situation, serves series.Minute) fees {
	late := f.at(s, serves+slack(s))
	f = f.at(s, serves)
	f.shrink = late.shrink + slack(s).Hours()
	return f
}

func slack(s *Situation) series.Minute { return s.Billing.Period / 12 }

// between returns the cost of moving from one option to another.
func (f fees) between(from, to *catalog.Option) float64 {
	fee := f.recount
	if from.Restarts(to.Size) {
		fee = f.restart
	}
	return fee + max(f.grow*(to.Price-from.Price), f.shrink*(from.Price-to.Price))
}

// moments lists, in order, the minutes from which a plan may have another size serve: the first
// that an order can reach, the ends of the forecast's windows, and near each of those the moments at
// which growing and shrinking waste least of a billing period. The last is the end of the plan.
func moments(s *Situation) []series.Minute {
	first, period := s.Now+s.ResizeTime, s.Billing.Period
	all := append(make([]series.Minute, 0, 3*len(s.Forecast.Windows)+3), first, first.Ceil(period)-slack(s))
	for _, w := range s.Forecast.Windows {
		all = append(all, w.To, w.To.Ceil(period)-slack(s), (w.To-s.ResizeTime).Floor(period)+s.ResizeTime)
	}
	all = append(all, max(slices.Max(all), first+series.Hour).Ceil(period))
	all = slices.DeleteFunc(all, func(m series.Minute) bool { return m < first })
	slices.Sort(all)
	return slices.Compact(all)
}

// paths finds the cheapest ways through time by dynamic programming, from the end of the plan back.
type paths struct {
	s *Situation
	// tier numbers each option's tier, and best is scratch space with one entry for each number.
	tier []int
	best []float64
	// cost is that of the cheapest path on which each option serves the stretch reached so far.
	cost, moved []float64
}

// newPaths returns empty paths over the first n options.
func newPaths(s *Situation, n int) *paths {
	p := &paths{s: s, tier: make([]int, n), cost: make([]float64, n, len(s.Options)), moved: make([]float64, n, len(s.Options))}
	tiers := make([]*catalog.Tier, 0, 32)
	for i := range n {
		if p.tier[i] = slices.Index(tiers, s.Options[i].Tier); p.tier[i] < 0 {
			p.tier[i], tiers = len(tiers), append(tiers, s.Options[i].Tier)
		}
	}
	p.best = make([]float64, len(tiers))
	return p
}

// serve puts a stretch of so many hours, at each option's hourly rate, before the paths. What
// follows it then lies further off, and fades.
func (p *paths) serve(rates []float64, hours float64) {
	fade := math.Exp(-hours / foresight)
	for i := range p.cost {
		p.cost[i] = fade*p.cost[i] + (1-fade)*foresight*rates[i]
	}
}

// move lets each path begin with a move to an allowed option. The options are in order of price, so
// one sweep each way finds the best shrink and the best growth for all of them.
func (p *paths) move(f fees) {
	copy(p.moved, p.cost)
	p.sweep(f, 0, 1, -f.shrink)
	p.sweep(f, len(p.cost)-1, -1, f.grow)
	p.cost, p.moved = p.moved, p.cost
}

// sweep offers each option a move to those before it, at a fee of hours times the rise in price.
func (p *paths) sweep(f fees, first, step int, hours float64) {
	anyTier := math.Inf(1)
	for t := range p.best {
		p.best[t] = math.Inf(1)
	}
	for i := first; i >= 0 && i < len(p.cost); i += step {
		billed, sameTier := hours*p.s.Options[i].Price, &p.best[p.tier[i]]
		if via := *sameTier + f.recount - billed; via < p.moved[i] {
			p.moved[i] = via
		}
		if via := anyTier + f.restart - billed; via < p.moved[i] {
			p.moved[i] = via
		}
		if arrive := p.cost[i] + billed; arrive < *sameTier && p.s.Allowed[i] {
			*sameTier, anyTier = arrive, min(anyTier, arrive)
		}
	}
}
