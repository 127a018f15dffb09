package policy

import (
	"math"

	"tiercast/internal/series"
)

// odds gives the chance that a minute's load exceeds a capacity, from the load's quantiles.
//
// It interpolates the chance's inverse fourth root, which is straight for a generalised Pareto
// distribution of shape 1/4. Beyond the last quantile that gives the heavy tail that load has.
type odds struct {
	roots []float64 // (1 - level)^(-1/4) for each level
	loads []float64
}

func newOdds(levels []float64) odds {
	o := odds{make([]float64, len(levels)), make([]float64, len(levels))}
	for i, level := range levels {
		o.roots[i] = 1 / math.Sqrt(math.Sqrt(1-level))
	}
	return o
}

// set takes the quantiles of one dimension, times a factor.
func (o *odds) set(quantiles []series.Load, d series.Dimension, factor float64) {
	for i := range quantiles {
		o.loads[i] = factor * quantiles[i][d]
	}
}

func (o *odds) above(capacity float64) float64 {
	high := len(o.loads) - 1
	for high > 1 && o.loads[high-1] > capacity {
		high--
	}
	low := max(high-1, 0)
	if o.loads[high] <= o.loads[low] { // no spread: the load is certain
		if o.loads[high] > capacity {
			return 1
		}
		return 0
	}
	along := (capacity - o.loads[low]) / (o.loads[high] - o.loads[low])
	root := max(o.roots[low]+along*(o.roots[high]-o.roots[low]), 1)
	return 1 / (root * root * root * root)
}
