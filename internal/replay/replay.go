// Package replay runs the scaler's decisions over a recorded demand, in closed loop, and scores them.
package replay

import (
	"context"
	"fmt"

	"tiercast/internal/catalog"
	"tiercast/internal/decide"
	"tiercast/internal/forecast"
	"tiercast/internal/series"
)

// Forecaster forecasts from the end of a history. It returns nil where there is too little.
type Forecaster func(*series.History) (*forecast.Forecast, error)

// Replay is a resource that meets a recorded demand during [From, To). The size of the subject's
// resource is its original one, which sets the ceiling.
type Replay struct {
	Subject decide.Subject
	// Forecaster is nil for a policy that needs no forecast.
	Forecaster Forecaster
	Demand     *series.History
	From, To   series.Minute
	// MetricDelay is the time from the end of a row until it can be read.
	MetricDelay series.Minute
	// Watch, if set, is told each minute of the newest forecast and the minute it was first of use for.
	Watch func(serves series.Minute, f *forecast.Forecast)
}

// Run starts on a size and decides each minute as the handler does, on what the metrics would have
// shown by then.
func (r Replay) Run(ctx context.Context, start catalog.Option) (*Schedule, error) {
	schedule := &Schedule{From: r.From, To: r.To, Start: start}
	state := decide.NewState(r.From, start.Size)
	state.Original = r.Subject.Resource.Size
	metrics, served := r.metrics(), r.Subject.Served(state)
	var latest *forecast.Forecast
	var ready series.Minute
	for now := r.From; now < r.To; now++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if state.Pending != nil && now >= ready {
			state.Finish(ready)
		}
		metrics.catchUp(now, served)
		resizeTime := r.Subject.ResizeTime(state, metrics.seen)
		if state.Pending == nil {
			state.MarkStartUps(metrics.seen, r.Subject.Traits.StartUp)
			var err error
			if latest, err = metrics.forecast(r.Forecaster); err != nil {
				return nil, fmt.Errorf("forecasting at %s: %w", now, err)
			}
			// One resource meets no limit on a fleet, so there is nothing for Admit to do.
			d := decide.Propose(&r.Subject, state, decide.Input{Now: now, History: metrics.seen, Forecast: latest})
			if d.Action == decide.Resize {
				to, err := r.Subject.Catalog.Find(d.To)
				if err != nil {
					return nil, err
				}
				state.Order(now, d.To)
				ready = now + resizeTime
				schedule.Resizes = append(schedule.Resizes, Resize{Ordered: now, Ready: ready, To: to, Reason: d.Reason})
			}
		}
		if r.Watch != nil && latest != nil {
			r.Watch(now+resizeTime, latest)
		}
	}
	return schedule, nil
}
