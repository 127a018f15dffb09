package latency

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"tiercast/internal/regress"
)

// Kind names a family of models.
type Kind string

// The kinds.
const (
	Linear   Kind = "linear"
	Queueing Kind = "queueing"
	Gaussian Kind = "gaussian"
	Boosted  Kind = "trees"
	// Managed is whichever of them the manager of a sliding window has made active.
	Managed Kind = "managed"
)

// sample is features with their targets, in time order.
type sample struct {
	rows [][]float64
	y    []float64
}

func (s sample) pick(places []int) sample {
	return sample{regress.Pick(s.rows, places), regress.Pick(s.y, places)}
}

func (s sample) logs() []float64 {
	logs := make([]float64, len(s.y))
	for i, y := range s.y {
		logs[i] = math.Log(y)
	}
	return logs
}

// levels returns the sample with only the first features, one for each input.
func (s sample) levels(inputs int) sample {
	rows := make([][]float64, len(s.rows))
	for i, row := range s.rows {
		rows[i] = row[:inputs]
	}
	return sample{rows, s.y}
}

// split returns the places of the rows, with a random fifth of the runs of equal targets held out.
// A run is one measurement, so a split by row would score a model on what it has learnt.
func (s sample) split(random *rand.Rand) (fitted, held []int) {
	runs := runsOf(len(s.y), func(i, j int) bool { return s.y[i] == s.y[j] })
	if len(runs) < 5 { // a target that hardly changes has no runs to speak of
		runs = runsOf(len(s.y), func(int, int) bool { return false })
	}
	var places [2][]int
	for i, rank := range random.Perm(len(runs)) {
		for row := runs[i].from; row < runs[i].to; row++ {
			places[min(rank%5, 1)] = append(places[min(rank%5, 1)], row)
		}
	}
	return places[1], places[0]
}

func (s sample) mape(m regress.Model) float64 { return MAPE(predictions(m, s.rows), s.y) }

// predictor makes a model of a function.
type predictor func(row []float64) float64

func (p predictor) Predict(row []float64) float64 { return p(row) }

// fitter fits each kind of model to samples of one table.
type fitter struct {
	inputs []string
	Options
	random *rand.Rand
}

// kinds lists the kinds that the inputs allow, simplest first.
func (f *fitter) kinds() []Kind {
	if len(f.named("cpu", "util")) == 0 {
		return []Kind{Linear, Gaussian, Boosted}
	}
	return []Kind{Linear, Queueing, Gaussian, Boosted}
}

// named returns the inputs whose names hold one of some words.
func (f *fitter) named(words ...string) (inputs []int) {
	for j, name := range f.inputs {
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(name), word) }) {
			inputs = append(inputs, j)
		}
	}
	return inputs
}

func (f *fitter) fit(kind Kind, s sample) regress.Model {
	const mostRows = 40_000 // more make a model slower but hardly better
	s = s.pick(regress.Evenly(len(s.y), mostRows))
	levels := s.levels(len(f.inputs))
	var m regress.Model
	switch kind {
	case Linear:
		m = fitLine(levels)
	case Queueing:
		m = f.fitQueue(levels)
	case Gaussian:
		m = fitGaussian(levels.pick(regress.Evenly(len(s.y), gaussianPoints)))
	default:
		return f.fitTrees(s)
	}
	// A formula can reach any value on inputs unlike those that it was fitted to.
	low, high := slices.Min(s.y)/2, slices.Max(s.y)*10
	return predictor(func(row []float64) float64 { return min(max(m.Predict(row[:len(f.inputs)]), low), high) })
}

// fitLine returns the better of a line through the response times and one through their logarithms.
func fitLine(s sample) regress.Model {
	scale := regress.NewScale(s.rows)
	scaled := scale.Rows(s.rows)
	plain, logarithmic := regress.FitLinear(scaled, s.y), regress.FitLinear(scaled, s.logs())
	line := predictor(func(row []float64) float64 { return plain.Predict(scale.Row(row)) })
	curve := predictor(func(row []float64) float64 { return math.Exp(logarithmic.Predict(scale.Row(row))) })
	if s.mape(line) <= s.mape(curve) {
		return line
	}
	return curve
}

// fitQueue builds the network from the inputs' names: a processor for each CPU, and workers if there
// is a throughput. A CPU is a share, a percentage, or else taken to be nearly full at its peak.
func (f *fitter) fitQueue(s sample) regress.Model {
	peak := func(input int) float64 { return regress.Quantile(regress.Column(s.rows, input), 1) }
	q := &Queue{}
	for _, input := range f.named("cpu", "util") {
		p := Processor{Input: input, Full: 1}
		if peak(input) > 1.05 {
			p.Full = max(100, peak(input))
		}
		q.Processors = append(q.Processors, p)
	}
	if rates := f.named("req", "throughput", "rps", "qps", "tps", "rate"); len(rates) > 0 && peak(rates[0]) > 0 {
		q.Throughput, q.Workers = rates[0], 1
	}
	q.Calibrate(s.rows, s.y)
	return q
}
