package scaler

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"tiercast/internal/catalog"
	"tiercast/internal/metrics"
	"tiercast/internal/series"
	"tiercast/internal/settings"
)

const (
	// unsettled is how many minutes a row may take to arrive or to be corrected.
	unsettled = 15
	// catchUp is the most that one tick reads after an outage. The rest stays a gap.
	catchUp = 6 * series.Hour
)

// read brings the shards' histories up to date.
func (t *tick) read(ctx context.Context, shards []*shard) {
	ctx, cancel := context.WithTimeout(ctx, 2*stepTime)
	defer cancel()
	each(shards, parallelShards, func(sh *shard) { t.readShard(ctx, sh) })
	if t.only == nil {
		t.backfill(ctx, shards)
	}
}

// readShard reads the minutes that are new or may still change. Resources that the workspace has
// no recent rows for are read from the Metrics API.
func (t *tick) readShard(ctx context.Context, sh *shard) {
	items := slices.DeleteFunc(slices.Clone(sh.items), func(it *item) bool { return it.Unscalable != "" })
	lag := series.Minute(unsettled)
	for _, it := range items {
		lag = max(lag, it.subject.Rules.StaleAfter.Minutes())
	}
	from := max(sh.Read-lag, t.now-catchUp)
	sh.Archived = min(sh.Archived, from) // late rows must reach the archive too

	err := errors.New("no source of metrics is configured")
	if t.Workspace != nil && (t.Settings.Metrics == settings.Workspace || t.MetricsAPI == nil) {
		first, cancel := context.WithTimeout(ctx, stepTime)
		defer cancel()
		var readings metrics.Readings
		if readings, err = t.readFrom(first, t.Workspace, items, from); err == nil {
			items = slices.DeleteFunc(items, func(it *item) bool {
				newest, _ := it.History.Load[series.CPU].Last() // rows of an unsure size are no readings
				return readings.Reported(it.Resource.Resource, t.now-unsettled) && newest >= t.now-unsettled
			})
		} else if t.MetricsAPI != nil {
			t.fail(err)
		}
	}
	if t.MetricsAPI != nil {
		_, err = t.readFrom(ctx, t.MetricsAPI, items, from)
	}
	if err != nil {
		t.fail(err)
		for _, it := range items {
			it.doubt("its latest metrics could not be read")
		}
	} else if t.only == nil {
		sh.Read = t.now
	}
}

func (t *tick) readFrom(ctx context.Context, source metrics.Source, items []*item, from series.Minute) (metrics.Readings, error) {
	if len(items) == 0 {
		return nil, nil
	}
	readings, err := source.Read(ctx, metrics.Request{Resources: resourcesOf(items), From: from, To: t.now})
	for _, it := range items {
		it.readings = readings
		served := it.subject.Served(it.Actual)
		readings.Apply(it.History, it.Resource.Resource, func(m series.Minute) catalog.Option {
			if it.Unsure.Holds(m) || m > it.Confirmed {
				return catalog.Option{}
			}
			return served(m)
		}, t.now-unsettled)
	}
	if err != nil {
		return readings, fmt.Errorf("reading metrics: %w", err)
	}
	return readings, nil
}
