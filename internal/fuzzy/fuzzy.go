// Package fuzzy is the tuner of the cascaded resource controller: rules with Gaussian memberships
// turn the error of a response time, and a class of service, into a step up or down.
package fuzzy

import (
	"math"

	"tiercast/internal/series"
)

// The grades of an error, and its two signs: a resource is under-provisioned when it is too slow.
const (
	grades                = 3 // low, medium and high
	under, over, statuses = 0, 1, 2
	classes               = 3
)

// Rules holds a step from -1 to 1 for each class (gold first), status and grade of error.
type Rules [classes][statuses][grades]float64

// The sizes of a step. The paper gives the medium one.
const small, middling, large = 0.2, 0.5, 0.9

// Standard returns the paper's 18 rules. The better the class, the sooner it is stepped up and the
// later down.
func Standard() Rules {
	return Rules{
		{under: {small, middling, large}, over: {0, -middling, -large}},
		{under: {0, middling, large}, over: {-small, -middling, -large}},
		{under: {0, 0, large}, over: {-small, -middling, -large}},
	}
}

// Error is the share of its target by which a response time is better: negative when it is missed.
func Error(target, observed float64) float64 { return (target - observed) / target }

// Step returns the mean of the rules' steps, weighted by how well each describes the error.
// Low, medium and high errors are centred on 0, 50% and 100%, and neighbours cross at a half.
func (r *Rules) Step(classRank int, err float64) float64 {
	const apart = 0.5
	deviation := apart / 2 / math.Sqrt(2*math.Ln2)
	status := over
	if err < 0 {
		status = under
	}
	var sum, weight float64
	for grade, step := range r[classRank][status] {
		distance := (min(math.Abs(err), 1) - apart*float64(grade)) / deviation
		membership := math.Exp(-distance * distance / 2)
		sum, weight = sum+membership*step, weight+membership
	}
	return sum / weight
}

// Weight is the share of a step that a dimension takes. The paper's third resource is disk latency.
func Weight(d series.Dimension) float64 {
	switch d {
	case series.CPU:
		return 1
	case series.Memory:
		return 0.5
	default:
		return 0.4
	}
}
