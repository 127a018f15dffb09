package latency

import (
	"math"

	"tiercast/internal/regress"
	"tiercast/internal/trees"
)

// candidate is one trial of the search for boosted trees.
type candidate struct {
	trees.Growth
	// plain leaves out what earlier rows tell, which is noise where rows are independent.
	plain bool
}

// candidate returns the nth to try: first a few that lie far apart, then random ones.
func (f *fitter) candidate(n int) candidate {
	first := []candidate{
		{Growth: trees.Growth{Depth: 7, Leaf: 5, Inputs: 0.2}},
		{Growth: trees.Growth{Depth: 4, Leaf: 3, Inputs: 0.7}, plain: true},
		{Growth: trees.Growth{Depth: 4, Leaf: 3, Inputs: 0.4}},
		{Growth: trees.Growth{Depth: 10, Leaf: 3, Inputs: 0.1}},
		{Growth: trees.Growth{Depth: 3, Leaf: 20, Inputs: 0.3}},
		{Growth: trees.Growth{Depth: 7, Leaf: 10, Inputs: 0.7}, plain: true},
	}
	if n < len(first) {
		return first[n]
	}
	growth := trees.Growth{Depth: 2 + f.random.IntN(9), Leaf: float64(int(2) << f.random.IntN(5)), Inputs: 0.1 + 0.5*f.random.Float64()}
	return candidate{growth, f.random.IntN(4) == 0}
}

// fitTrees tries as many candidates as the budget allows, each with a few large steps. It then fits
// the best to the whole sample with many small ones.
func (f *fitter) fitTrees(s sample) regress.Model {
	fitted, held := s.split(f.random)
	effort := 100
	if f.Window > 0 {
		effort = 40
	}
	var best candidate
	least := math.Inf(1)
	for n := range f.Trials {
		c := f.candidate(n)
		if mape := held.mape(f.boost(c, fitted, effort)); mape < least {
			best, least = c, mape
		}
	}
	return f.boost(best, s, 5*effort)
}

// boost fits so many trees to the logarithm of the response time, where an error is a relative one.
func (f *fitter) boost(c candidate, s sample, count int) regress.Model {
	const bins = 128
	if c.plain {
		s = s.levels(len(f.inputs))
	}
	recipe := trees.Gradient{Growth: c.Growth, Trees: count, Rate: 1.4 / math.Sqrt(float64(count)), Rows: 0.5}
	ensemble := recipe.Fit(trees.NewData(s.rows, bins), s.logs(), f.random)
	return predictor(func(row []float64) float64 { return math.Exp(ensemble.Predict(row)) })
}
